"""Large sources, converted once to arrays in the user's cache folder and then memory-mapped."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from platformdirs import user_cache_path

from benchmarks.base import Source
from errors import InputError

# Part of each folder's name. Raise it when a conversion or a space's keys change.
FORMAT_VERSION = 1

Arrays = Mapping[str, NDArray[Any]]


class Converted(NamedTuple):
    folder: Path
    source: Source
    arrays: Arrays

    @classmethod
    def open(cls, folder: Path) -> Self:
        index = json.loads((folder / "index.json").read_text(encoding="utf-8"))
        arrays = {
            name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
            for name in index["arrays"]
        }
        return cls(folder, Source(**index["source"]), arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return Converted.open, (self.folder,)  # workers map the same files, and copy nothing


def cache_folder() -> Path:
    return Path(os.environ.get("SIMNAS_CACHE") or user_cache_path("simnas")).absolute()


def file_identity(path: Path) -> str:
    """Changes whenever the file does, and takes no time to compute."""
    status = path.stat()
    return f"{path.resolve()} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def converted(identity: str, convert: Callable[[], tuple[Source, Arrays]]) -> Converted:
    """What `convert` returns, which runs only if the cache has nothing whole under `identity`."""
    name = hashlib.sha256(os.fsencode(identity)).hexdigest()[:24]
    folder = cache_folder() / f"v{FORMAT_VERSION}-{name}"
    if found := _open_if_whole(folder):
        return found
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not _open_if_whole(folder):  # another process may just have made it
                _write(folder, *convert())
    except OSError as error:
        raise InputError(
            f"cannot convert the scores into {folder.parent}: {error}. "
            "Free some space, or set SIMNAS_CACHE to a folder that you can write to"
        ) from None
    return Converted.open(folder)


def _open_if_whole(folder: Path) -> Converted | None:
    try:
        return Converted.open(folder)
    except (OSError, ValueError, EOFError):
        return None


def _write(folder: Path, source: Source, arrays: Arrays) -> None:
    """The folder gets its name last, so an interrupted conversion is never trusted."""
    partial = folder.with_suffix(".partial")
    for leftover in (partial, folder):
        shutil.rmtree(leftover, ignore_errors=True)
    partial.mkdir()
    for name, array in arrays.items():
        np.save(partial / f"{name}.npy", array)
    index = {"source": asdict(source), "arrays": list(arrays)}
    (partial / "index.json").write_text(json.dumps(index), encoding="utf-8")
    partial.rename(folder)
