"""Knowing which of a journal's sharers are alive, on this host or on another.

Each sharer holds a lock on a file of its own, which the system releases when the process dies. So
no clock is involved, and a process that is merely slow is never taken for dead.
"""

import os
import uuid
from pathlib import Path

from filelock import FileLock, Timeout


def folder_of_sharers(journal: Path) -> Path:
    return Path(f"{journal}.sharers")


def is_alive(folder: Path, name: str) -> bool:
    """Say whether the sharer of that name still has the journal open."""
    # The name comes from a file, so it must not lead out of the folder.
    if not (name.isalnum() and (path := folder / f"{name}.lock").exists()):
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True


def has_died(folder: Path, name: str) -> bool:
    """Say whether a sharer that is no longer alive was cut off, and did not leave in good order."""
    return name.isalnum() and (folder / f"{name}.joined").exists()


def joined(folder: Path) -> list[str]:
    """Return the names of the sharers that have not left in good order."""
    return [path.stem for path in folder.glob("*.joined")]


def remove(folder: Path, name: str) -> None:
    """Delete the files of a sharer that is gone."""
    for suffix in ("lock", "joined"):
        (folder / f"{name}.{suffix}").unlink(missing_ok=True)


class Presence:
    """This process's own files among those of the sharers."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = uuid.uuid4().hex[:16]
        self._process = os.getpid()
        self._lock = FileLock(folder / f"{self.name}.lock", thread_local=False)

    @property
    def is_held(self) -> bool:
        return os.getpid() == self._process and self._lock.is_locked

    def join(self) -> None:
        self._lock.acquire()
        (self.folder / f"{self.name}.joined").touch()

    def leave(self) -> None:
        if self.is_held:
            remove(self.folder, self.name)
            self._lock.release(force=True)
