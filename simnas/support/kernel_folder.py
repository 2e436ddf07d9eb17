"""Where compiled kernels are kept, and when old ones are removed.

Numba's files are pickles, and loading one runs code. So only a private folder will do.
"""

import os
import re
import shutil
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from simnas.support.disk_cache import cache_folder
from simnas.support.errors import InputError
from simnas.support.private_folders import USER, make_private, temporary_folder
from simnas.support.sources import PACKAGE, digest_of, source_files, source_text

_OWNER_LENGTH = 8
_NAME = re.compile(r"kernels-(?:(?P<owner>[0-9a-f]{8})-)?[0-9a-f]{16}")  # 0.1.0's had no owner.
_HAS_KERNEL = re.compile(rb"@(lean_)?kernel").search
_MOST_IDLE_SECONDS = 30 * 24 * 3600
_LONGEST_ON_WINDOWS = 190  # Its paths end at 260 characters, and a file's name takes up to 45.


def kernel_folder(users_place: str, checks_bounds: bool) -> Path | None:
    """Return a private folder for the kernels of this code, or None if there is no place for one.

    `users_place` is NUMBA_CACHE_DIR. The folder is named after the source of all kernels, since
    Numba watches only a kernel's own file, and would miss an edit to a kernel that it calls. It is
    also named after its owner, which is one user's install with or without bounds checks.
    """
    owner = digest_of([os.fsencode(f"{PACKAGE} {USER} {checks_bounds}")])[:_OWNER_LENGTH]
    sources = [text for text in map(source_text, source_files().values()) if _HAS_KERNEL(text)]
    name = f"kernels-{owner}-{digest_of(sources)}"
    for place in _places(users_place):
        folder = Path(os.path.realpath(place), name)
        too_long = os.name == "nt" and len(str(folder)) > _LONGEST_ON_WINDOWS
        if not too_long and make_private(folder):
            with suppress(OSError):
                os.utime(folder)  # This marks it as in use.
                _remove_old_beside(folder, owner)
            return folder
        with suppress(OSError):
            folder.rmdir()  # It may just have been made.
        if users_place and place == Path(users_place):
            warnings.warn(
                f"simnas keeps no kernels in NUMBA_CACHE_DIR={users_place}; name a folder with a "
                "short path that you, and no other user, can write to",
                stacklevel=2,
            )
    return None


def _places(users_place: str) -> Iterator[Path]:
    """Yield the folders that may hold the kernels' folder, the best first."""
    if users_place:
        yield Path(users_place)
    yield PACKAGE / "__pycache__"
    with suppress(InputError):
        yield cache_folder()
    if temporary := temporary_folder():
        yield temporary


def _remove_old_beside(folder: Path, owner: str) -> None:
    """Remove the kernels of this owner's earlier code, and any that have long been unused.

    A process that still runs on a removed folder only compiles again what it has not yet loaded.
    """
    is_in_package = folder.is_relative_to(PACKAGE.resolve())
    for other in folder.parent.iterdir():
        name = _NAME.fullmatch(other.name)
        if name is None or other == folder:
            continue
        is_replaced = name["owner"] == owner or (name["owner"] is None and is_in_package)
        if is_replaced or time.time() - other.stat().st_mtime > _MOST_IDLE_SECONDS:
            shutil.rmtree(other, ignore_errors=True)
