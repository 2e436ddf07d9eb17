"""A search's journal: a file of events, in JSON Lines, that survives a crash."""

import os
from codecs import BOM_UTF8
from pathlib import Path
from weakref import WeakValueDictionary

import msgspec
from filelock import FileLock, Timeout

from simnas.search.events import Add, Ask, Event, Header, Start, Tell
from simnas.support.compatibility import JOURNAL
from simnas.support.errors import InputError

_START_OF_HEADER = b'{"event":"simnas journal"'

_decode = msgspec.json.Decoder(Header | Start | Ask[str] | Tell | Add[str]).decode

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
        try:
            content = self._lock_and_read()
            events, self._end = _parse(content, self.path)
        except BaseException:
            self.close()
            raise
        self.header = events[0] if events and isinstance(events[0], Header) else None
        """The first line, or None if the journal is new."""
        self.events = events[1:]
        """The later lines that it had when it was opened. Their cells are text."""
        kept = content[: self._end]
        self._lacks_newline = bool(kept) and not kept.endswith(b"\n")
        _open_journals[os.getpid(), self.path] = self

    def append(self, event: Event) -> None:
        """Return once the event is on the disk. A line that was cut short is written over."""
        if not self._lock.is_locked:
            raise InputError(f"{self.path} was closed, or opened by a newer Search; use a new one")
        line = msgspec.json.encode(event) + b"\n"
        if self._lacks_newline:
            line = b"\n" + line
        with self.path.open("r+b" if self._end else "wb") as file:
            file.seek(self._end)
            file.write(line)
            file.truncate()
            file.flush()
            os.fsync(file.fileno())
        self._end += len(line)
        self._lacks_newline = False

    def close(self) -> None:
        """Let another process open the file."""
        self._lock.release(force=True)

    def _lock_and_read(self) -> bytes:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(timeout=0)
            return self.path.read_bytes() if self.path.exists() else b""
        except Timeout:
            raise InputError(
                f"the journal {self.path} is in use by another process; stop it, or use another"
            ) from None
        except OSError as error:
            raise InputError(f"cannot open the journal: {error}. Check its path") from None


def _parse(content: bytes, path: Path) -> tuple[list[Event], int]:
    """Return a file's events, from its header on, and the offset at which the last whole one ends.

    A crash can cut the last line short, and then it is left out. Any other damage is refused.
    Blank lines and byte order marks, which an editor may add, are skipped.
    """
    events: list[Event] = []
    end = 0
    for number, line in enumerate(content.splitlines(keepends=True), 1):
        if text := line.removeprefix(BOM_UTF8).strip():
            try:
                events.append(_decode(text) if events else _decode_header(text, path))
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                is_cut_short = end + len(line) == len(content) and not line.endswith(b"\n")
                if is_cut_short and (events or _could_begin_a_header(text)):
                    break
                if not events:
                    raise _not_a_journal(path) from None
                raise InputError(
                    f"line {number} of {path} is damaged ({error}); mend or delete it"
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
