"""Arrays that are computed once, kept in the user's cache folder and then memory-mapped."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from platformdirs import user_cache_path

from simnas.support.errors import InputError
from simnas.support.files import expanded, replacing
from simnas.support.private_folders import temporary_folder

# This is part of each folder's name. Raise it when a conversion, an encoding or a space's keys
# change, so that what was cached before is not used.
FORMAT_VERSION = 4

Arrays = Mapping[str, NDArray[Any]]


class Cached(NamedTuple):
    """One entry of the cache: its folder, its facts from JSON, and its read-only arrays."""

    folder: Path
    facts: dict[str, Any]
    arrays: Arrays


def cache_folder() -> Path:
    """Return the folder that SIMNAS_CACHE names, or else the system's usual place for caches.

    A user who has no home to write to gets a private folder among the temporary files.
    """
    if named := os.environ.get("SIMNAS_CACHE"):
        return expanded(named).absolute()
    with suppress(OSError, RuntimeError):
        usual = user_cache_path("simnas")
        if usual.is_absolute():  # With no home at all, it starts with a bare ~.
            nearest = next(path for path in (usual, *usual.parents) if path.exists())
            if nearest == usual or os.access(nearest, os.W_OK):
                return usual
    if temporary := temporary_folder():
        return temporary
    raise InputError("there is no place for a cache; set SIMNAS_CACHE to a folder of your own")


def cached(identity: str, compute: Callable[[], tuple[dict[str, Any], Arrays]]) -> Cached:
    """Return the entry for `identity`, and compute it first if the cache has no whole one.

    `identity` is a text that names all that the entry depends on. `compute` returns its facts and
    its arrays. Of several processes that want the same entry, one computes and the others wait.
    """
    name = hashlib.sha256(os.fsencode(identity)).hexdigest()[:24]
    folder = cache_folder() / f"v{FORMAT_VERSION}-{name}"
    if found := _open_if_whole(folder):
        return found
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not _open_if_whole(folder):  # Another process may just have made it.
                _write(folder, *compute())
    except OSError as error:
        raise InputError(
            f"cannot write to the cache {folder.parent}: {error}. "
            "Free some space, or set SIMNAS_CACHE to a folder that you can write to"
        ) from None
    return open_cached(folder)


def open_cached(folder: Path) -> Cached:
    """Open an entry by its folder. Processes that do so share the memory of its arrays."""
    index = json.loads((folder / "index.json").read_text(encoding="utf-8"))
    arrays = {
        name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in index["arrays"]
    }
    return Cached(folder, index["facts"], arrays)


def _open_if_whole(folder: Path) -> Cached | None:
    """Return the entry in a folder, or None if it is missing or damaged."""
    try:
        return open_cached(folder)
    except (OSError, ValueError, EOFError):
        return None


def _write(folder: Path, facts: dict[str, Any], arrays: Arrays) -> None:
    """Store an entry. Its folder gets its name last, so an interrupted one is never trusted."""
    partial = folder.with_suffix(".partial")
    for leftover in (partial, folder):
        shutil.rmtree(leftover, ignore_errors=True)
    partial.mkdir()
    try:
        for name, array in arrays.items():
            with replacing(partial / f"{name}.npy") as temporary, temporary.open("wb") as file:
                np.save(file, array)
        with replacing(partial / "index.json") as temporary:
            index = {"facts": facts, "arrays": list(arrays)}
            temporary.write_text(json.dumps(index), encoding="utf-8")
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
