"""Knowing which of a journal's workers are alive, on this host or on another.

Each holds a *lease*: a lock on a file of its own, which the system releases when the process dies.
So no two clocks are compared, and a process that is merely slow is never taken for dead. A second
file stays behind unless the worker leaves in good order. If it is empty, the worker has died,
and not of SIGTERM.
"""

import os
import uuid
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from time import monotonic

from filelock import FileLock, Timeout

from simnas.search.signals import SigtermNote
from simnas.search.storage.lock_check import fault_of_mount

_SECONDS_BETWEEN_HEARTBEATS = 1
_SECONDS_OF_SILENCE = 15


class Lease:
    """This worker's lease, from which it also looks at those of the others."""

    def __init__(self, journal: Path, has_heartbeat: bool) -> None:
        self.folder = _folder_of(journal)
        self.folder.mkdir(exist_ok=True)
        self.name = uuid.uuid4().hex[:16]
        self._process = os.getpid()
        self._lock = FileLock(self._path(self.name, "lock"), thread_local=False)
        self._lock.acquire()
        self._record = self._path(self.name, "joined").open("wb")
        self._has_left = Event()
        self._heartbeats: dict[str, tuple[int, float]] = {}  # Each has the time when it was seen.
        if has_heartbeat:
            Thread(target=self._beat, daemon=True).start()

    @property
    def is_held(self) -> bool:
        return os.getpid() == self._process and not self._has_left.is_set()

    def note_sigterm(self) -> None:
        """Let the other workers know, should SIGTERM be what ends this process."""
        SigtermNote.write_to(self._record)

    def leave(self) -> None:
        if self.is_held:
            self._has_left.set()
            SigtermNote.stop(self._record)
            self._record.close()
            self._remove_record()
            self._lock.release(force=True)
            with suppress(OSError):  # Others may have files in the folder, or one of ours open.
                self._path(self.name, "lock").unlink(missing_ok=True)
                self.folder.rmdir()

    def living_others(self) -> list[str]:
        return [name for name in self._others() if self.is_alive(name)]

    def is_alive(self, name: str) -> bool:
        """Say whether the worker of that name still has the journal open."""
        return _is_held(self.folder, name)

    def has_died(self, name: str) -> bool:
        """Say whether a worker that is gone was killed by something other than SIGTERM."""
        record = self._record_of(name)
        return record is not None and record.st_size == 0

    def is_suspended(self, name: str) -> bool:
        """Say whether a living worker has had no heartbeat for a while, in which it was watched."""
        record = self._record_of(name)
        heartbeat = record.st_mtime_ns if record else 0
        if name not in self._heartbeats or self._heartbeats[name][0] != heartbeat:
            self._heartbeats[name] = heartbeat, monotonic()
        return monotonic() - self._heartbeats[name][1] > _SECONDS_OF_SILENCE

    def tidy(self, owners: Collection[str | None]) -> None:
        """Delete the files of the dead workers that own no trial."""
        for name in self._others():
            if name not in owners and not self.is_alive(name):
                for kind in ("joined", "lock"):
                    with suppress(OSError):
                        self._path(name, kind).unlink()

    def _remove_record(self) -> None:
        record = self._path(self.name, "joined")
        try:
            record.unlink(missing_ok=True)
        except PermissionError:  # Windows refuses while another worker looks at the heartbeat.
            with suppress(OSError):
                record.write_bytes(b"left")  # An empty one would be taken for a death.

    def _others(self) -> list[str]:
        return [path.stem for path in self.folder.glob("*.joined") if path.stem != self.name]

    def _path(self, name: str, kind: str) -> Path:
        return self.folder / f"{name}.{kind}"

    def _record_of(self, name: str) -> os.stat_result | None:
        # A network file system may show an old state of a file until that is opened.
        if name.isalnum():
            with suppress(OSError), self._path(name, "joined").open("rb") as file:
                return os.fstat(file.fileno())
        return None

    def _beat(self) -> None:
        while not self._has_left.wait(_SECONDS_BETWEEN_HEARTBEATS):
            with suppress(OSError):
                os.utime(self._path(self.name, "joined"))


def surely_gone(journal: Path, names: Collection[str]) -> set[str]:
    """Return those of a journal's workers that have no lease, as far as a mere reader can tell."""
    folder = _folder_of(journal.resolve())
    try:
        gone = {name for name in names if not _is_held(folder, name)}
        return set() if gone and fault_of_mount(folder) else gone
    except OSError:  # Only those who may write to a lock's file can try it.
        return set()


def _folder_of(journal: Path) -> Path:
    return Path(f"{journal}.sharers")


def _is_held(folder: Path, name: str) -> bool:
    # The name comes from a file, so it must not lead out of the folder.
    if not (name.isalnum() and (path := folder / f"{name}.lock").exists()):
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True
