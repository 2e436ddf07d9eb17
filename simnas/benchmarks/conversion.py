"""Large sources of scores, converted once to cached arrays."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from simnas.benchmarks.base import Source
from simnas.support.disk_cache import Arrays, cached, open_cached
from simnas.support.errors import InputError


class Converted(NamedTuple):
    """A source's arrays, which are memory-mapped from a folder of the cache."""

    folder: Path
    source: Source
    arrays: Arrays

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the folder, so that workers map the same files and copy nothing."""
        return reopened, (self.folder,)


def file_identity(path: Path) -> str:
    """Return a text that changes whenever the file does, without reading the file."""
    status = path.stat()
    return f"{path.resolve()} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def file_digest(path: Path) -> str:
    """Return the SHA-256 of the file's contents, which is the same on every machine."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def converted(identity: str, convert: Callable[[], tuple[Source, Arrays]]) -> Converted:
    """Return what `convert` makes. It runs only if the cache has nothing under `identity`."""

    def compute() -> tuple[dict[str, Any], Arrays]:
        source, arrays = convert()
        return asdict(source), arrays

    folder, facts, arrays = cached(identity, compute)
    return Converted(folder, Source(**facts), arrays)


def shared(source: Source, arrays: Arrays) -> Converted:
    """Store a fresh conversion for workers to map. Its contents name it, so it is never stale."""
    digests = {name: hashlib.sha256(array.tobytes()).hexdigest() for name, array in arrays.items()}
    return converted(f"{source!r} {digests}", lambda: (source, arrays))


def reopened(folder: Path) -> Converted:
    """Map a conversion that another process has made."""
    try:
        _, facts, arrays = open_cached(folder)
    except OSError:
        raise InputError(
            f"a worker cannot read {folder}; set SIMNAS_CACHE to a folder that all machines share"
        ) from None
    return Converted(folder, Source(**facts), arrays)
