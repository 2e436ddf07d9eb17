"""One run of a script: its log, what it prints, and its end."""

import os
import shlex
import subprocess
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from time import monotonic
from typing import IO

from simnas.search.executors.process_tree import Watchdog, new_mark
from simnas.search.executors.scripts.printed import Printed, visible_lines
from simnas.search.executors.scripts.text_lines import STDERR, STDOUT

SECONDS_OF_GRACE = 10
"""A script that is asked to end gets this long, to store a checkpoint or free its device."""
_SECONDS_BETWEEN_LOOKS = 0.05
_CHUNK_BYTES, _TAIL_BYTES = 2**16, 2**15

Parser = Callable[[Iterable[bytes], str], Iterable[Printed]]
"""Finds the results among the chunks of the stream that has that name."""


class Log:
    """A trial's log. Both streams go through here, so no failure to write goes unseen."""

    def __init__(self, path: Path, shown: list[str]) -> None:
        """It begins with `shown`, the command without its secrets, after any earlier attempt's."""
        self.path = path
        self.error: OSError | None = None
        self._file: IO[bytes] | None = None
        self._start = 0
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("ab")
            self.write(os.fsencode(f"$ {shlex.join(shown)}\n"))
            self._start = self._file.tell()
        except OSError as error:
            self.error = error

    def write(self, chunk: bytes) -> None:
        if self._file and not self.error:
            try:
                # A process that has escaped may still print after the log is closed.
                with suppress(ValueError):
                    self._file.write(chunk)
                    self._file.flush()
            except OSError as error:
                self.error = error

    def close(self) -> None:
        try:
            if self._file:
                self._file.close()
        except OSError as error:  # A network file system may only now find that it has no room.
            self.error = self.error or error

    def last_lines(self) -> list[str]:
        """Return the end of this attempt's output."""
        with suppress(OSError), self.path.open("rb") as file:
            file.seek(max(self._start, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            return visible_lines(file.read())
        return []


class ScriptProcess:
    """A running command. Its own threads read, time and end it, however busy the search is."""

    def __init__(
        self, words: list[str], variables: Mapping[str, str], log: Log, watchdog: Watchdog
    ) -> None:
        mark = new_mark()
        marking = watchdog.marking(mark)
        self._start = monotonic()
        self._process = subprocess.Popen(
            words,
            bufsize=0,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # Python would hold its lines back in a pipe, until it is too late to stop it.
            env={**os.environ, "PYTHONUNBUFFERED": "1", **variables, **marking},
            start_new_session=True,
        )
        self._tree = watchdog.watch(self._process.pid, mark)
        self._log, self._watchdog = log, watchdog
        self.printed: deque[tuple[Printed, float]] = deque()
        """The results that wait to be taken, each with the seconds after which it came."""
        self.seconds = 0.0
        """How long it ran, once it is over."""
        self.exit_code: int | None = None
        """Its code, if it has ended without being asked to."""
        self.is_halted = False
        """Setting this asks it to end."""
        self.is_over = Event()

    def watch(self, parse: Parser, timeout: float, news: Event) -> None:
        """Follow it from now on, and set `news` when it has printed a result or is over."""
        streams = {STDOUT: self._process.stdout, STDERR: self._process.stderr}
        readers = [
            Thread(
                target=self._read, args=(parse(self._logged_chunks(pipe), name), news), daemon=True
            )
            for name, pipe in streams.items()
        ]
        for reader in readers:
            reader.start()
        Thread(target=self._see_out, args=(timeout, readers, news), daemon=True).start()

    def _read(self, results: Iterable[Printed], news: Event) -> None:
        for found in results:
            self.printed.append((found, self.seconds or monotonic() - self._start))
            news.set()

    def _logged_chunks(self, stream: IO[bytes] | None) -> Iterator[bytes]:
        assert stream is not None
        with stream:
            while chunk := stream.read(_CHUNK_BYTES):
                self._log.write(chunk)
                yield chunk

    def _see_out(self, timeout: float, readers: list[Thread], news: Event) -> None:
        """Wait until the script ends or must end, and then end all that it has started."""
        try:
            while self.exit_code is None and not (self.is_halted or self._log.error):
                try:
                    self.exit_code = self._process.wait(_SECONDS_BETWEEN_LOOKS)
                except subprocess.TimeoutExpired:
                    if monotonic() - self._start > timeout:
                        break
            self.seconds = monotonic() - self._start
            if self.exit_code is not None:
                readers[0].join(1)  # A `tee` of the script's may still be passing its output on.
            self._tree.ask_to_end(SECONDS_OF_GRACE)
            self._tree.kill()
            self._process.wait()
            self._watchdog.forget(self._tree)
            for reader in readers:
                reader.join(SECONDS_OF_GRACE)
        finally:
            self.is_over.set()
            news.set()
