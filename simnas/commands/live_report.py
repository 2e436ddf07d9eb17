"""Keeps a search's report.html fresh while its journal grows.

Beside a search this runs in a process of its own, so that nothing in a report can harm the search.
"""

import logging
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from threading import Event, Thread
from time import process_time
from typing import TYPE_CHECKING

from simnas.support.sources import PACKAGE

# The rest is imported where it is used, so that a process beside a short search costs nothing.
if TYPE_CHECKING:
    from simnas.reports.search_page.analyses import Analyses
    from simnas.search.views.snapshot import Snapshot

REPORT = "report.html"
_LEAST_PAUSE = 2.0
_PAUSE_PER_CPU_SECOND = 30  # Refreshing then takes under a twentieth of a core.

_log = logging.getLogger("simnas")


class LiveReport:
    """The report of a journal, in the file or the folder `out`."""

    def __init__(self, journal: Path, out: Path, explained: str | None = None) -> None:
        self._journal, self._explained = journal, explained
        self._folder = out if out.is_dir() else None
        self.path = out / REPORT if self._folder else out
        self._analyses: Analyses | None = None
        self._shown: tuple[int, int] | None = None
        self._complaint = ""

    def read(self) -> "Snapshot":
        from simnas.commands.folder_secrets import secrets_of_folder
        from simnas.search.views.journal_view import read_journal

        with suppress(OSError):  # The reader has the better message.
            self._shown = self._state()
        snapshot = read_journal(self._journal).snapshot()
        return snapshot.masked(secrets_of_folder(self._journal.parent))

    def write(self, snapshot: "Snapshot", command: str | None = None) -> None:
        """Write the report. By default the command is the one in the leading trial's log."""
        from simnas.commands.folder_secrets import logged_command
        from simnas.reports.search_page.analyses import Analyses
        from simnas.reports.search_page.page import write_search_report
        from simnas.support.output_folder import OutputFolder

        self._analyses = self._analyses or Analyses(self._explained)
        self._analyses.update(snapshot)  # Others need not wait at the folder's lock for this.
        command = command or logged_command(self._journal.parent, snapshot.leader)
        guard: AbstractContextManager[None] = nullcontext()
        if self._folder:  # The name is then our choice, so it may be that of a user's file.
            guard = OutputFolder(self._folder, [self._journal]).writing([REPORT])
        with guard:
            write_search_report(snapshot, self.path, self._analyses, command)

    def attempt(self, work: Callable[[], None]) -> bool:
        """Do some work on the report, and say whether it succeeded. A failure is logged once."""
        try:
            work()
        except Exception as error:
            self._shown = None
            if str(error) != self._complaint:
                self._complaint = str(error)
                _log.warning("%s is not up to date: %s", self.path, error)
            return False
        return True

    def watch(self, until: Event) -> None:
        """Write the report anew whenever the journal has changed."""
        pause = _LEAST_PAUSE
        while not until.wait(pause):
            start, modules = process_time(), len(sys.modules)
            self.attempt(self.refresh)
            # Imports happen once, as does the compiling that follows them, so they earn no pause.
            cost = 0 if len(sys.modules) > modules else process_time() - start
            pause = max(_PAUSE_PER_CPU_SECOND * cost, _LEAST_PAUSE)

    def refresh(self) -> None:
        if self._state() != self._shown:
            self.write(self.read())

    def _state(self) -> tuple[int, int]:
        status = self._journal.stat()
        return status.st_size, status.st_mtime_ns


@contextmanager
def kept_fresh(journal: Path) -> Iterator[None]:
    """Keep the report beside a journal fresh during the block."""
    command = [sys.executable, "-m", __name__, str(journal.absolute())]
    try:
        watcher = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, cwd=PACKAGE.parent
        )
    except OSError as error:
        _log.warning("The report is written only at the end: %s", error)
        yield
        return
    with watcher:
        try:
            yield
        finally:
            watcher.terminate()


def _watch_for_parent(journal: Path) -> None:
    """Watch until the parent's pipe closes, which it does even if the parent is killed."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # This removes a half-written file.
    orphaned = Event()

    def wait_for_pipe() -> None:
        os.read(sys.stdin.fileno(), 1)
        orphaned.set()

    Thread(target=wait_for_pipe, daemon=True).start()
    LiveReport(journal, journal.parent).watch(orphaned)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        _watch_for_parent(Path(sys.argv[1]))
    os._exit(0)  # Ctrl-C is followed by the parent's signal, which would disturb a slow exit.
