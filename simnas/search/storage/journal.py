"""A search's journal: a file of events, in JSON Lines, that survives a crash."""

import os
import re
from codecs import BOM_UTF8
from pathlib import Path
from typing import BinaryIO
from weakref import WeakValueDictionary, finalize

import msgspec
from filelock import FileLock, Timeout

from simnas.search.state.events import (
    Add,
    Ask,
    Claim,
    Conditions,
    Event,
    Header,
    Limits,
    Report,
    Retry,
    Start,
    Tell,
)
from simnas.search.storage.deaths_file import Deaths
from simnas.search.storage.leases import folder_of_sharers, is_alive, joined
from simnas.support.compatibility import JOURNAL
from simnas.support.errors import InputError

FIRST_VERSION = 1
"""A journal has this version until one of its events needs a later one."""
SEVERAL_OBJECTIVES = 4
"""The version of a journal with several objectives."""
_VERSION_NEEDED: dict[type[Event], int] = {Retry: 2, Report: 3, Limits: 4, Conditions: 5}
_VERSION_FIELD = re.compile(rb'"version"\s*:\s*(\d)')
_START_OF_HEADER = b'{"event":"simnas journal"'

_decode = msgspec.json.Decoder(
    Header | Conditions | Limits | Start | Ask[str] | Claim | Report | Tell | Add[str] | Retry
).decode

# The key holds the process's id, since a forked child inherits this table.
_open_journals: WeakValueDictionary[tuple[int, Path], "Journal"] = WeakValueDictionary()


class _Versioned(msgspec.Struct):
    """The one field that the header of every version has."""

    version: int


class Journal:
    """A journal that is open for appending, which only one process may have at a time.

    Opening it again in that process closes the older one, so a notebook's cell can be run twice.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        if older := _open_journals.get((os.getpid(), self.path)):
            older.close()
        self._lock = FileLock(f"{self.path}.lock", thread_local=False)
        self.deaths = Deaths(Path(f"{self.path}.deaths"))
        self._close_deaths = finalize(self, self.deaths.close)  # It also runs when Python exits.
        try:
            content = self._lock_and_read()
            events, self._end = parse(content, self.path)
        except BaseException:
            self.close()
            raise
        self.header = events[0] if events and isinstance(events[0], Header) else None
        """The first line, or None if the journal is new."""
        self.events = events[1:]
        """The later lines that it had when it was opened. Their cells are text."""
        kept = content[: self._end]
        self._lacks_newline = bool(kept) and not kept.endswith(b"\n")
        # This is a line that a crash or a failed write cut short. Nothing else is ever removed.
        self._unfinished = content[self._end :]
        self._version = self.header.version if self.header else FIRST_VERSION
        self._register()

    def append(self, event: Event) -> None:
        """Return once the event is on the disk. Refuse if anyone else has changed the file."""
        self.check_held()
        line = msgspec.json.encode(event) + b"\n"
        if self._lacks_newline:
            line = b"\n" + line
        try:
            # In this mode every write goes to the end, so it cannot cover another process's line.
            with self.path.open("a+b") as file:
                self._drop_unfinished_line(file)
                self._raise_version(_VERSION_NEEDED.get(type(event), FIRST_VERSION))
                self._unfinished = line
                file.write(line)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            if error.errno and not error.filename:
                error.filename = str(self.path)
            raise
        self._end += len(line)
        self._unfinished, self._lacks_newline = b"", False

    def check_held(self) -> None:
        """Refuse to go on without the lock. If its file was deleted, take the lock anew."""
        if not self._lock.is_locked:
            raise InputError(f"{self.path} was closed, or opened by a newer Search; use a new one")
        lock_file = Path(self._lock.lock_file)
        if not (lock_file.exists() and os.path.samestat(lock_file.stat(), self._locked_file)):
            self._lock.release(force=True)
            self._acquire()

    def close(self) -> None:
        """Let another process open the file."""
        self._close_deaths()
        self._lock.release(force=True)

    def _drop_unfinished_line(self, file: BinaryIO) -> None:
        size = file.seek(0, os.SEEK_END)
        if size == self._end:
            return
        file.seek(self._end)
        if size < self._end or not self._unfinished.startswith(file.read()):
            raise InputError(
                f"another program has changed the journal {self.path}, so nothing was written; "
                "make a new Search on it"
            )
        file.truncate(self._end)

    def _raise_version(self, version: int) -> None:
        """Change the one digit in the header, so that older releases refuse the file."""
        if self._version >= version:
            return
        with self.path.open("r+b") as file:
            field = _VERSION_FIELD.search(file.read())
            if field and int(field[1]) < version:  # Another process may have raised it further.
                file.seek(field.start(1))
                file.write(str(version).encode())
                file.flush()
                os.fsync(file.fileno())
        self._version = version

    def _register(self) -> None:
        _open_journals[os.getpid(), self.path] = self

    def _acquire(self) -> None:
        self._take_sole_lock()
        folder = folder_of_sharers(self.path)
        if any(is_alive(folder, name) for name in joined(folder)):
            self._lock.release(force=True)
            raise InputError(
                f"the journal {self.path} is in use by a shared search; join it with shared=True"
            )

    def _take_sole_lock(self) -> None:
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"the journal {self.path} is in use by another process; stop it, or use another"
            ) from None
        self._locked_file = Path(self._lock.lock_file).stat()

    def _lock_and_read(self) -> bytes:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._acquire()
            return self.path.read_bytes() if self.path.exists() else b""
        except OSError as error:
            raise InputError(f"cannot open the journal: {error}. Check its path") from None


def parse(content: bytes, path: Path, is_continued: bool = False) -> tuple[list[Event], int]:
    """Return a file's events, from its header on, and the offset at which the last whole one ends.

    A crash can cut the last line short, and then it is left out. Any other damage is refused.
    Blank lines and byte order marks, which an editor may add, are skipped. If the content
    `is_continued` from an earlier reading, it has no header.
    """
    events: list[Event] = []
    end = 0
    for number, line in enumerate(content.splitlines(keepends=True), 1):
        if text := line.removeprefix(BOM_UTF8).strip():
            is_header = not (events or is_continued)
            try:
                events.append(_decode_header(text, path) if is_header else _decode(text))
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                is_cut_short = end + len(line) == len(content) and not line.endswith(b"\n")
                if is_cut_short and (not is_header or _could_begin_a_header(text)):
                    break
                if is_header:
                    raise _not_a_journal(path) from None
                line_name = "a new line" if is_continued else f"line {number}"
                raise InputError(
                    f"{line_name} of {path} is damaged ({error}); mend or delete it"
                ) from None
        end += len(line)
    return events, end


def _decode_header(text: bytes, path: Path) -> Header:
    # The version is checked first, since a later release's header may have other fields.
    JOURNAL.check(msgspec.json.decode(text, type=_Versioned).version, path)
    header = _decode(text)
    if not isinstance(header, Header):
        raise _not_a_journal(path)
    return header


def _could_begin_a_header(text: bytes) -> bool:
    return text.startswith(_START_OF_HEADER) or _START_OF_HEADER.startswith(text)


def _not_a_journal(path: Path) -> InputError:
    return InputError(f"{path} is not a simnas journal; choose another file")
