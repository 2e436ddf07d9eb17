"""The one kernel decorator: `numba.njit`, with a disk cache that cannot go stale."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock

from simnas.support.sources import PACKAGE, digest_of, source_files, source_text

Function = TypeVar("Function", bound=Callable[..., object])


def _cache_folder() -> Path:
    """Return a folder for compiled kernels that is named after the source of them all.

    Numba watches only a kernel's own file, and would miss an edit to a kernel that it calls.
    Nor may one file imported under two names, or with and without bounds checks, share a cache.
    """
    setting = f"{__name__} {vars(numba.config)['BOUNDSCHECK']}".encode()
    sources = [text for text in map(source_text, source_files().values()) if b"@kernel" in text]
    return PACKAGE / "__pycache__" / f"kernels-{digest_of([setting, *sources])}"


_CACHE_FOLDER = _cache_folder()
# No kernel is passed as a C function, and compiling is quicker without that wrapper.
_OPTIONS: dict[str, Any] = {"cache": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Have a function compiled at its first call, or loaded from the disk if it has been before.

    Numba's fastmath stays off, since it breaks tests for NaN and changes ties.
    """
    config = vars(numba.config)
    users_folder = config["CACHE_DIR"]
    # Numba reads the folder when it decorates, so the user's own kernels are not affected.
    config["CACHE_DIR"] = str(
        Path(users_folder, _CACHE_FOLDER.name) if users_folder else _CACHE_FOLDER
    )
    try:
        compiled = numba.njit(**_OPTIONS)(function)
    finally:
        config["CACHE_DIR"] = users_folder
    # Two processes that saved two signatures at once could give both the same file.
    if cache := getattr(compiled, "_cache", None):
        cache.save_overload = partial(_save_under_lock, cache.cache_path, cache.save_overload)
    return cast(Function, compiled)


def _save_under_lock(folder: str, save: Callable[..., None], *arguments: object) -> None:
    """Call Numba's `save` while no other process saves to that folder."""
    with FileLock(Path(folder, "saving.lock")):
        save(*arguments)
