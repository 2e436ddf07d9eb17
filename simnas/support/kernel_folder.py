"""Where compiled kernels are kept, and when old ones are removed.

Numba's files are pickles, and loading one runs code. So only a private folder will do.
"""

import os
import re
import shutil
import time
import warnings
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_dir

from simnas.support.private_folders import USER, make_private
from simnas.support.sources import PACKAGE, digest_of, source_files, source_text
from simnas.version import VERSION

_OWNER_LENGTH = 8
_NAME = re.compile(r"kernels-(?:(?P<owner>[0-9a-f]{8})-)?[0-9a-f]{16}")  # 0.1.0's had no owner.
_HAS_KERNEL = re.compile(rb"@(lean_)?kernel").search
_MOST_IDLE_SECONDS = 30 * 24 * 3600


def kernel_folder(numba_cache_dir: str, checks_bounds: bool) -> Path | None:
    """Return a private folder for the kernels of this code, or None if it cannot be made.

    It lies in NUMBA_CACHE_DIR, or else in the user's cache. It is named after the release and the
    source of all kernels, since Numba watches only a kernel's own file, and would miss a change to
    a kernel or a constant that it uses. It is also named after its owner: one user's install, with
    or without bounds checks.
    """
    owner = digest_of([os.fsencode(f"{PACKAGE} {USER} {checks_bounds}")])[:_OWNER_LENGTH]
    sources = [text for text in map(source_text, source_files().values()) if _HAS_KERNEL(text)]
    parent = numba_cache_dir or user_cache_dir("simnas")
    folder = Path(
        os.path.realpath(parent), f"kernels-{owner}-{digest_of([*sources, VERSION.encode()])}"
    )
    # For a user without a home, the cache's path starts with a bare ~.
    if parent.startswith("~") or not make_private(folder):
        warnings.warn(
            f"simnas cannot keep its compiled code in {parent}, so every run compiles it again; "
            "set NUMBA_CACHE_DIR to a folder that you, and no other user, can write to",
            stacklevel=2,
        )
        return None
    with suppress(OSError):
        os.utime(folder)  # This marks it as in use.
        _remove_old_beside(folder, owner)
    return folder


def _remove_old_beside(folder: Path, owner: str) -> None:
    """Remove the kernels of this owner's earlier code, and any that have long been unused.

    A process that still runs on a removed folder only compiles again what it has not yet loaded.
    """
    for other in folder.parent.iterdir():
        name = _NAME.fullmatch(other.name)
        if name is None or other == folder:
            continue
        if name["owner"] == owner or time.time() - other.stat().st_mtime > _MOST_IDLE_SECONDS:
            shutil.rmtree(other, ignore_errors=True)
