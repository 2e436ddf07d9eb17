"""One run of a script: its log, the JSON objects that it prints, and its end."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import inf
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic, sleep
from typing import Any, Self

import psutil

from simnas.commands.tune.printed import objects_in
from simnas.search.executors.process_tree import ProcessTree

SECONDS_OF_GRACE = 10
"""A script that is asked to end gets this long, to store a checkpoint or free its device."""
_SECONDS_BETWEEN_LOOKS = 0.05
_CHUNK_BYTES = 2**16


class ScriptProcess:
    """A running command. Leaving its `with` block ends it, and all that it has started."""

    def __init__(
        self, command: list[str], variables: Mapping[str, str], log: Path, shown: list[str]
    ) -> None:
        """Start the command. Its log begins with `shown`, the command without its secrets."""
        log.parent.mkdir(parents=True, exist_ok=True)
        # A trial that is tried again keeps the log of its earlier attempt.
        self._log = log.open("ab", buffering=0)
        try:
            self._log.write(os.fsencode(f"$ {shlex.join(shown)}\n"))
            self.log_start = self._log.tell()
            """The place in the log at which this run's output begins."""
            self._process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=self._log,
                # Python would hold its lines back in a pipe, until it is too late to stop it.
                env={**os.environ, "PYTHONUNBUFFERED": "1", **variables},
                start_new_session=True,
            )
        except BaseException:
            self._log.close()
            raise
        self._tree = ProcessTree(self._process.pid)
        self._has_ended = False
        self._news: SimpleQueue[dict[str, Any] | OSError | None] = SimpleQueue()
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def exit_code(self) -> int | None:
        return self._process.returncode

    def objects(self, timeout: float | None) -> Iterator[dict[str, Any]]:
        """Yield the objects as they are printed, until the script ends or `TimeoutExpired`."""
        seconds = timeout or inf
        deadline = monotonic() + seconds
        while self._process.poll() is None:
            if monotonic() > deadline:
                raise subprocess.TimeoutExpired(self._process.args, seconds)
            with suppress(Empty):
                yield from _unpacked(self._news.get(timeout=_SECONDS_BETWEEN_LOOKS))
        self._end()  # A child that the script left behind would hold its output open.
        while not self._news.empty():
            yield from _unpacked(self._news.get())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end()

    def _read(self) -> None:
        try:
            with self._log:
                for found in objects_in(self._chunks()):
                    self._news.put(found)
            self._news.put(None)  # This wakes `objects`, as the script has probably ended.
        except OSError as error:
            self._news.put(error)

    def _chunks(self) -> Iterator[bytes]:
        assert self._process.stdout is not None
        with self._process.stdout as output:
            while chunk := output.read(_CHUNK_BYTES):
                self._log.write(chunk)
                yield chunk

    def _end(self) -> None:
        """Ask the script and its descendants to end, and kill those that do not."""
        if self._has_ended:
            return
        self._has_ended = True
        try:
            self._tree.look()
            if self._process.poll() is None:
                _ask_to_end(psutil.Process(self._process.pid))
            else:
                self._reader.join(1)  # A `tee` of the script's may still be passing its output on.
        finally:
            self._tree.kill()
            self._process.wait()
        self._reader.join(SECONDS_OF_GRACE)


def _unpacked(news: dict[str, Any] | OSError | None) -> list[dict[str, Any]]:
    if isinstance(news, OSError):
        raise news
    return [] if news is None else [news]


def _ask_to_end(script: psutil.Process) -> None:
    """Send SIGTERM to the script and its descendants, since a shell would not pass it on."""
    processes = [script, *script.children(recursive=True)]
    for process in processes:
        with suppress(psutil.Error):
            process.terminate()
    deadline = monotonic() + SECONDS_OF_GRACE
    while any(map(_is_at_work, processes)) and monotonic() < deadline:
        sleep(_SECONDS_BETWEEN_LOOKS)


def _is_at_work(process: psutil.Process) -> bool:
    # `psutil.wait_procs` would wait for zombies too, which nothing clears away in a container.
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
