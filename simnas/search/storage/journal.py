"""A search's journal: a file of events that survives a crash, and that workers may share."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from weakref import WeakValueDictionary, finalize

import msgspec
from filelock import FileLock, Timeout

from simnas.search.state.events import Event, Header, Report
from simnas.search.storage.journal_format import parse
from simnas.search.storage.leases import Lease
from simnas.search.storage.lock_check import check_locks
from simnas.support.compatibility import JOURNAL
from simnas.support.errors import InputError
from simnas.support.files import expanded

_VERSION_FIELD = re.compile(rb'"version"\s*:\s*(\d)')
_SECONDS_BETWEEN_TRIES = 0.005
_SECONDS_TO_JOIN = 1  # Another worker may be looking at the sole lock just now.
_SECONDS_FOR_A_WRITE = 10  # A worker that holds the lock for longer is suspended.

# The key holds the process's id, since a forked child inherits this table.
_lone_journals: WeakValueDictionary[tuple[int, Path], "Journal"] = WeakValueDictionary()


class Journal:
    """A journal that one worker has open. Unless it `is_shared`, that worker keeps others out.

    Opening a lone one again in its process closes the older, so a notebook's cell can run twice.
    """

    def __init__(self, path: str | os.PathLike[str], is_shared: bool) -> None:
        self.path = expanded(path).resolve()
        self.is_shared = is_shared
        self.header: Header | None = None
        """The first line, once that has been read or written."""
        self._end = 0  # This is the offset up to which the events are known.
        self._lacks_newline = False
        # This is a line that a crash or a failed write cut short. Nothing else is ever removed.
        self._unfinished = b""
        if older := _lone_journals.get((os.getpid(), self.path)):
            older.close()
        self._sole_lock = FileLock(f"{self.path}.lock", thread_local=False)
        try:
            self._join()
        except OSError as error:
            self.close()
            raise InputError(f"cannot open the journal: {error}. Check its path") from None
        except BaseException:
            self.close()
            raise

    @property
    def is_open(self) -> bool:
        return hasattr(self, "lease") and self.lease.is_held

    def read_new(self) -> list[Event]:
        """Return the events after the header that this worker has neither read nor written."""
        try:
            with self.path.open("rb") as file:
                if file.seek(0, os.SEEK_END) < self._end:
                    raise self._changed_by_another()
                file.seek(self._end)
                content = file.read()
        except FileNotFoundError:
            if self._end:
                raise self._changed_by_another() from None
            return []
        except OSError as error:
            raise InputError(f"cannot open the journal: {error}. Check its path") from None
        events, length = parse(content, self.path, is_continued=self.header is not None)
        if length:
            self._lacks_newline = not content[:length].endswith(b"\n")
        self._end, self._unfinished = self._end + length, content[length:]
        if events and isinstance(events[0], Header) and not self.header:
            self.header = events[0]
            return events[1:]
        return events

    def append(self, event: Event) -> bool:
        """Store an event, or return False if another worker's events have to be read first.

        All but a report are on the disk by then. A report survives only the death of the process,
        since a training may give thousands.
        """
        self.check_open()
        line = (b"\n" if self._lacks_newline else b"") + msgspec.json.encode(event) + b"\n"
        try:
            # In this mode every write goes to the end, so it cannot cover another process's line.
            with self.path.open("a+b") as file:
                with self._write_lock():
                    is_next = self._write(line, file)
                if is_next and not isinstance(event, Report):
                    os.fsync(file.fileno())
        except OSError as error:
            if error.errno and not error.filename:
                error.filename = str(self.path)
            raise
        if is_next:
            self._end += len(line)
            self._unfinished, self._lacks_newline = b"", False
            self.header = event if isinstance(event, Header) else self.header
        elif not self.is_shared:
            raise self._changed_by_another()
        return is_next

    def check_open(self) -> None:
        """Refuse to go on without the lease. If the sole lock's file was deleted, take it anew."""
        if not self.is_open:
            raise InputError(
                f"{self.path} was closed, or opened by a newer Search or another process; "
                "make a new Search on it"
            )
        if not self.is_shared:
            lock_file = Path(self._sole_lock.lock_file)
            if not (lock_file.exists() and os.path.samestat(lock_file.stat(), self._locked_file)):
                self._sole_lock.release(force=True)
                self._take_sole_lock()

    def close(self) -> None:
        """Let go of this worker's trials, and let another process open the file."""
        if self.is_open:
            self.lease.leave()
        self._sole_lock.release(force=True)

    def _join(self) -> None:
        """Take a lease, and then make sure that no lone worker has company."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if self.is_shared:
            check_locks(self.path.parent)
        else:
            self._take_sole_lock()
            _lone_journals[os.getpid(), self.path] = self
        self.lease = Lease(self.path, has_heartbeat=self.is_shared)
        finalize(self, self.lease.leave)  # It also runs when Python exits.
        self._turn = FileLock(
            self.lease.folder / "turn", thread_local=False, poll_interval=_SECONDS_BETWEEN_TRIES
        )
        if self.is_shared:
            self._take_sole_lock()
            self._sole_lock.release()
        elif self.lease.living_others():
            raise InputError(
                f"the journal {self.path} is in use by a shared search; join it with shared=True"
            )

    def _take_sole_lock(self) -> None:
        try:
            seconds = _SECONDS_TO_JOIN if self.is_shared else 0
            self._sole_lock.acquire(seconds, _SECONDS_BETWEEN_TRIES)
        except Timeout:
            raise InputError(
                f"the journal {self.path} is in use by another process; stop it, or use another"
            ) from None
        self._locked_file = Path(self._sole_lock.lock_file).stat()

    @contextmanager
    def _write_lock(self) -> Iterator[None]:
        """Keep the other workers from writing, since appending is not atomic across hosts."""
        while self.is_shared and not self._turn.is_locked:
            try:
                self._turn.acquire(_SECONDS_FOR_A_WRITE)
            except Timeout:
                with suppress(OSError):  # The suspended worker keeps a lock that nobody needs.
                    Path(self._turn.lock_file).unlink()
        try:
            yield
        finally:
            self._turn.release(force=True)

    def _write(self, line: bytes, file: BinaryIO) -> bool:
        """Write a line if nothing has been added to the file, and say whether it came next."""
        size = file.seek(0, os.SEEK_END)
        if size != self._end:
            file.seek(self._end)
            if size < self._end or not self._unfinished.startswith(file.read()):
                return False
            file.truncate(self._end)
        if self.header and self.header.version < JOURNAL.version:
            self._raise_version(self.header)
        # The others may have read a whole line of ours already, so only a part of it may go again.
        self._unfinished = line[:-2] if self.is_shared else line
        file.write(line)
        file.flush()
        return file.tell() == self._end + len(line)

    def _raise_version(self, header: Header) -> None:
        """Change the one digit in the header, so that earlier releases refuse the file."""
        with self.path.open("r+b") as file:
            if field := _VERSION_FIELD.search(file.read()):
                file.seek(field.start(1))
                file.write(str(JOURNAL.version).encode())
        header.version = JOURNAL.version

    def _changed_by_another(self) -> InputError:
        return InputError(
            f"another program has changed the journal {self.path}, so nothing was written; "
            "make a new Search on it"
        )
