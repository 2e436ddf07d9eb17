"""Arrays that are computed once, kept in the user's cache folder and then memory-mapped."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from platformdirs import user_cache_path

from simnas.support.errors import InputError

# Part of each folder's name. Raise it when a conversion, an encoding or a space's keys change.
FORMAT_VERSION = 3

Arrays = Mapping[str, NDArray[Any]]


class Cached(NamedTuple):
    folder: Path
    facts: dict[str, Any]
    arrays: Arrays


def cache_folder() -> Path:
    return Path(os.environ.get("SIMNAS_CACHE") or user_cache_path("simnas")).absolute()


def cached(identity: str, compute: Callable[[], tuple[dict[str, Any], Arrays]]) -> Cached:
    """What `compute` returns, which runs only if the cache has nothing whole under `identity`."""
    name = hashlib.sha256(os.fsencode(identity)).hexdigest()[:24]
    folder = cache_folder() / f"v{FORMAT_VERSION}-{name}"
    if found := _open_if_whole(folder):
        return found
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not _open_if_whole(folder):  # another process may just have made it
                _write(folder, *compute())
    except OSError as error:
        raise InputError(
            f"cannot write to the cache {folder.parent}: {error}. "
            "Free some space, or set SIMNAS_CACHE to a folder that you can write to"
        ) from None
    return open_cached(folder)


def open_cached(folder: Path) -> Cached:
    index = json.loads((folder / "index.json").read_text(encoding="utf-8"))
    arrays = {
        name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in index["arrays"]
    }
    return Cached(folder, index["facts"], arrays)


def _open_if_whole(folder: Path) -> Cached | None:
    try:
        return open_cached(folder)
    except (OSError, ValueError, EOFError):
        return None


def _write(folder: Path, facts: dict[str, Any], arrays: Arrays) -> None:
    """The folder gets its name last, so an interrupted one is never trusted."""
    partial = folder.with_suffix(".partial")
    for leftover in (partial, folder):
        shutil.rmtree(leftover, ignore_errors=True)
    partial.mkdir()
    for name, array in arrays.items():
        np.save(partial / f"{name}.npy", array)
    index = {"facts": facts, "arrays": list(arrays)}
    (partial / "index.json").write_text(json.dumps(index), encoding="utf-8")
    partial.rename(folder)
