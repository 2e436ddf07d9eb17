"""Folders that no other user can write to, so that what is read from them can be trusted."""

import os
import stat
import tempfile
from pathlib import Path

_ROOT = 0
# Windows has no such numbers. There the access lists of a user's profile keep others out.
USER = os.geteuid() if hasattr(os, "geteuid") else None


def make_private(folder: Path) -> bool:
    """Make the folder if it is missing. Return whether this user, and no other, can write to it."""
    try:
        for missing in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
            missing.mkdir(mode=stat.S_IRWXU, exist_ok=True)
    except OSError:
        return False
    return is_private(folder) and os.access(folder, os.W_OK)


def is_private(folder: Path) -> bool:
    """Tell whether the folder exists, and no other user can write to it or swap it for another."""
    if USER is None:
        return folder.is_dir()
    try:
        own = folder.lstat()
        above = [parent.lstat() for parent in folder.parents]
    except OSError:
        return False
    if own.st_uid != USER or own.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        return False
    return stat.S_ISDIR(own.st_mode) and all(map(_protects_its_entries, above))


def temporary_folder() -> Path | None:
    """Return this user's folder among the temporary files, or None if there is no safe one."""
    try:
        folder = Path(tempfile.gettempdir()).resolve() / f"simnas-{USER or 0}"
    except OSError:
        return None
    return folder if make_private(folder) else None


def _protects_its_entries(folder: os.stat_result) -> bool:
    """Tell whether other users are kept from renaming what this user has in that folder."""
    if folder.st_uid not in (USER, _ROOT) or not stat.S_ISDIR(folder.st_mode):
        return False
    # Many systems give each user a group of their own, which has the user's number.
    has_own_group = folder.st_gid == USER != _ROOT
    others_write = stat.S_IWOTH if has_own_group else stat.S_IWOTH | stat.S_IWGRP
    return bool(folder.st_mode & stat.S_ISVTX) or not folder.st_mode & others_write
