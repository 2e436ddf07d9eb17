"""A journal to which several processes append: take a short lock, read what is new, append."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import finalize

from filelock import FileLock

from simnas.search.state.events import Event
from simnas.search.storage.journal import Journal, parse
from simnas.search.storage.leases import Presence, folder_of_sharers
from simnas.search.storage.lock_check import check_locks
from simnas.support.errors import InputError

_VERSION_WITH_SHARING = 3  # Release 0.1.0 would write over the lines of the other processes.
_SECONDS_BETWEEN_TRIES = 0.005


class SharedJournal(Journal):
    """It is opened with the lock held, so that only one process can give it a header."""

    presence: Presence

    def end_opening(self) -> None:
        """Release the lock with which the journal was opened."""
        self._raise_version(_VERSION_WITH_SHARING)
        self._turn.release()

    @contextmanager
    def turn(self) -> Iterator[list[Event]]:
        """Hold the lock, and give the events that others have appended since the last turn."""
        self.check_held()
        with self._turn:
            yield self._read_new()

    def check_held(self) -> None:
        if not self.presence.is_held:
            raise InputError(
                f"{self.path} was closed, or opened by another process; make a new Search on it"
            )

    def close(self) -> None:
        super().close()
        if hasattr(self, "presence"):
            self.presence.leave()
            self._turn.release(force=True)

    def _register(self) -> None:
        """Leave other sharers in this process alone, which a lone journal would close."""

    def _acquire(self) -> None:
        check_locks(self.path.parent)
        folder = folder_of_sharers(self.path)
        folder.mkdir(exist_ok=True)
        self._turn = FileLock(
            folder / "turn", thread_local=False, poll_interval=_SECONDS_BETWEEN_TRIES
        )
        self.presence = Presence(folder)
        finalize(self, self.presence.leave)
        self._turn.acquire()
        self.presence.join()
        # A process that does not share holds this lock for good, and then looks for sharers.
        self._take_sole_lock()
        self._lock.release()

    def _read_new(self) -> list[Event]:
        with self.path.open("rb") as file:
            if file.seek(0, os.SEEK_END) < self._end:
                raise InputError(
                    f"another program has cut the journal {self.path} short; make a new Search"
                )
            file.seek(self._end)
            content = file.read()
        events, length = parse(content, self.path, is_continued=True)
        if length:
            self._lacks_newline = not content[:length].endswith(b"\n")
        # Nobody else can be writing now, so half a line is that of a process that has died.
        self._end, self._unfinished = self._end + length, content[length:]
        return events
