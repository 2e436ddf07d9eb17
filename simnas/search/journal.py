"""A search's journal: JSON Lines that survive a crash. docs/search.md has the format."""

import os
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import msgspec
from filelock import FileLock, Timeout

from simnas.support.compatibility import JOURNAL
from simnas.support.errors import InputError

_FIRST_BYTES = b'{"event":"simnas journal"'


class Event(msgspec.Struct, tag_field="event", omit_defaults=True):
    pass


class Header(Event, tag="simnas journal"):
    version: int
    id: str
    space: str
    direction: str


class Start(Event, tag="start"):
    """An algorithm starts here, from all results so far."""

    algorithm: str
    seed: int
    settings: dict[str, Any]


class Ask(Event, tag="ask"):
    trial: int
    cell: str


class Tell(Event, tag="tell"):
    trial: int
    value: float | None  # None if the trial failed
    seconds: float | None = None
    error: str | None = None


class Add(Event, tag="add"):
    """A result from earlier work."""

    cell: str
    value: float | None
    seconds: float | None = None


class _Version(msgspec.Struct):
    version: int


_decode = msgspec.json.Decoder(Header | Start | Ask | Tell | Add).decode
_open_here: WeakValueDictionary[tuple[int, Path], "Journal"] = WeakValueDictionary()


class Journal:
    """Only one process may have it open. Opening it again in that process closes the older one."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        if older := _open_here.get((os.getpid(), self.path)):
            older.close()
        self._lock = FileLock(f"{self.path}.lock", thread_local=False)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(timeout=0)
            content = self.path.read_bytes() if self.path.exists() else b""
            self.events, self._end = self._parse(content)
        except Timeout:
            raise InputError(
                f"the journal {self.path} is in use by another process; stop it, or use another"
            ) from None
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise InputError(f"cannot open the journal: {error}. Check its path") from None
            raise
        self._separator = b"\n" if content[self._end - 1 : self._end] not in b"\n" else b""
        _open_here[os.getpid(), self.path] = self

    def append(self, event: Event) -> None:
        """Returns once the line is on the disk. A line that was cut short is written over."""
        if not self._lock.is_locked:
            raise InputError(f"{self.path} was closed, or opened by a newer Search; use a new one")
        line = self._separator + msgspec.json.encode(event) + b"\n"
        with self.path.open("r+b" if self._end else "wb") as file:
            file.seek(self._end)
            file.write(line)
            file.truncate()
            file.flush()
            os.fsync(file.fileno())
        self._end, self._separator = self._end + len(line), b""

    def close(self) -> None:
        self._lock.release(force=True)

    def _parse(self, content: bytes) -> tuple[list[Event], int]:
        """The events, and where the last whole one ends."""
        events: list[Event] = []
        end = 0
        for number, line in enumerate(content.splitlines(keepends=True), 1):
            if text := line.removeprefix(b"\xef\xbb\xbf").strip():
                try:
                    if not events:
                        JOURNAL.check(msgspec.json.decode(text, type=_Version).version, self.path)
                    event = _decode(text)
                except (msgspec.DecodeError, UnicodeDecodeError) as error:
                    cut_short = end + len(line) == len(content) and not line.endswith(b"\n")
                    if cut_short and (events or _FIRST_BYTES.startswith(text[: len(_FIRST_BYTES)])):
                        break
                    if events:
                        raise InputError(
                            f"line {number} of {self.path} is damaged ({error}); mend or delete it"
                        ) from None
                    event = None
                if not events and not isinstance(event, Header):
                    raise InputError(f"{self.path} is not a simnas journal; choose another file")
                events.append(event)
            end += len(line)
        return events, end
