"""Running a script for each trial, with no Python worker in between."""

import errno
import logging
import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from math import inf
from pathlib import Path
from threading import Event
from typing import NamedTuple

from simnas.search.executors.base import Ending, Executor, Reporter, is_of_sigterm
from simnas.search.executors.process_tree import Watchdog
from simnas.search.executors.resources import job_name
from simnas.search.executors.scripts.expected import Expected, ScriptFailed
from simnas.search.executors.scripts.layout import KnownLayout
from simnas.search.executors.scripts.printed import Printed, results_in
from simnas.search.executors.scripts.process import Log, ScriptProcess
from simnas.search.executors.scripts.results import Report, ScriptResults
from simnas.search.executors.scripts.text_lines import LineReader
from simnas.search.results.outcome import Outcome
from simnas.search.state.events import now
from simnas.search.state.trial import Trial
from simnas.support.errors import InputError
from simnas.support.masking import Secrets

_RESULTS_IN_A_TURN = 200  # A script that prints many must not keep the others waiting.
_TAIL_LINES, _TAIL_COLUMNS = 12, 300
_log = logging.getLogger("simnas")


class Command(NamedTuple):
    words: list[str]
    variables: dict[str, str]
    settings: Sequence[str] = ()
    """What else the script gets, as `name=value`, so that secrets among it can be masked."""


class Script(NamedTuple):
    """How to run a trial, and how to read its output."""

    command_of: Callable[[Trial], Command]
    expected: Expected
    logs: Path
    """The folder in which each trial's output is kept under its number."""


class _Run:
    """One attempt at a trial."""

    def __init__(
        self, script: Script, known: KnownLayout, trial: Trial, report: Reporter, worker: str
    ) -> None:
        self.trial, self._report, self.worker, self.started = trial, report, worker, now()
        self.command = script.command_of(trial)
        self._expected, self._known = script.expected, known
        self._secrets = Secrets([*self.command.words, *self.command.settings])
        shown = self._secrets.masked_command(self.command.words, trial.cell)
        self.log = Log(script.logs / f"{trial.number}.log", shown)
        self._results = ScriptResults(script.expected, trial.cell, self._secrets, known)
        self.process: ScriptProcess | None = None
        self.fault: str | None = None
        """Why it has failed, if that is known before its end."""

    def halt(self) -> None:
        if self.process:
            self.process.is_halted = True

    def parse(self, chunks: Iterable[bytes], stream: str) -> Iterator[Printed]:
        reader = LineReader(self._expected, stream, self.trial.cell, self.command.words)
        return results_in(chunks, reader)

    def pass_on_steps(self) -> None:
        """Pass on a turn's worth of results, or all if the script is over: Ctrl-C may be next."""
        if not (process := self.process):
            return
        is_over, waiting = process.is_over.is_set(), len(process.printed)
        for _ in range(waiting if is_over else min(waiting, _RESULTS_IN_A_TURN)):
            printed, seconds = process.printed.popleft()
            if not process.is_halted:
                self._pass_on(self._results.take(printed, seconds))

    def _pass_on(self, reports: Iterator[Report]) -> None:
        try:
            if any(self._report(*report) for report in reports):
                self.halt()
        except ScriptFailed as error:
            self.fault = str(error)
            self.halt()

    def ending(self, timeout: float) -> Ending | None:
        """Return how it has ended, once all its processes are gone and its steps are passed on."""
        process = self.process
        if process and (not process.is_over.is_set() or process.printed):
            return None
        self.log.close()
        if process and process.exit_code == 0 and not (process.is_halted or self.log.error):
            self._pass_on(self._results.finish())
        got_sigterm = is_of_sigterm(process.exit_code if process else None)
        outcome = self._outcome(timeout)
        return Ending(outcome, self.worker, self.started, got_sigterm, bool(process))

    def _outcome(self, timeout: float) -> Outcome:
        process, cell = self.process, self.trial.cell
        seconds = process.seconds if process else 0
        if error := self.log.error:
            reason = f"the log {self.log.path} cannot be written: {error.strerror}"
            outcome = Outcome.of_error(reason, seconds)
            if not outcome.sign_of_full_disk:  # This is no more the cell's fault than a full disk.
                raise InputError(f"{reason}. Mend that, and run the search again")
            return outcome
        if process is None:
            return Outcome.of_error(self.fault, seconds, cell)
        if process.is_halted and not self.fault:
            return Outcome(None, seconds, None)
        if not (fault := self.fault or _fault_of_exit(process.exit_code, timeout)):
            try:
                outcome = self._results.outcome(seconds)
            except ScriptFailed as error:
                fault = str(error)
            else:
                self._show_origins()
                return outcome
        return Outcome.of_error(f"{fault}. {self._end_of_log()}", seconds, cell)

    def _show_origins(self) -> None:
        """Show where the first result was read, so that the user can check it."""
        if not self._known.is_shown:
            self._known.is_shown = True
            for sentence in self._results.origins():
                _log.warning("Trial %s: %s", self.trial.number, sentence)

    def _end_of_log(self) -> str:
        if not (lines := self.log.last_lines()[-_TAIL_LINES:]):
            return f"It wrote nothing to {self.log.path}"
        masked = (self._secrets.masked(line, self.trial.cell) for line in lines)
        quoted = "".join(f"  | {line[:_TAIL_COLUMNS]}\n" for line in masked)
        return f"Its output ends:\n{quoted}The whole log is {self.log.path}"


class ScriptExecutor(Executor):
    """Has a job for each environment. Closing it gives the scripts time to end."""

    def __init__(
        self, script: Script, environments: list[dict[str, str]], timeout: float | None = None
    ) -> None:
        self.size = len(environments)
        self._script, self._environments, self._timeout = script, environments, timeout or inf
        self._runs: dict[int, _Run] = {}  # A run's place decides its device.
        self._known = KnownLayout(script.logs / ".layout.json")
        self._watchdog = Watchdog()
        self._news = Event()

    def start(self, trial: Trial, report: Reporter) -> None:
        place = min(set(range(self.size)) - set(self._runs))
        environment = self._environments[place]
        self._known.refresh()
        worker = job_name(place, environment)
        run = self._runs[place] = _Run(self._script, self._known, trial, report, worker)
        if run.log.error:
            return
        words, variables, _ = run.command
        try:
            run.process = ScriptProcess(words, environment | variables, run.log, self._watchdog)
        except (OSError, ValueError) as error:
            run.fault = f"the script could not be started: {error}"
        else:
            run.process.watch(run.parse, self._timeout, self._news)

    def collect(self, seconds: float) -> Iterator[tuple[Trial, Ending]]:
        if not any(process.printed for process in self._processes()):
            self._news.wait(seconds)
        self._news.clear()
        for place, run in list(self._runs.items()):
            run.pass_on_steps()
            if ending := run.ending(self._timeout):
                del self._runs[place]
                yield run.trial, ending
        self._watchdog.look()

    def whereabouts(self, trial: Trial) -> tuple[float | None, str | None]:
        runs = [run for run in self._runs.values() if run.trial is trial]
        return (runs[0].started, runs[0].worker) if runs else (None, None)

    def close(self) -> None:
        try:
            for run in self._runs.values():
                run.halt()
            for process in self._processes():
                while not process.is_over.wait(0.1):  # On Windows, Ctrl-C cannot end a long wait.
                    pass
        finally:
            self._watchdog.close()  # After a second Ctrl-C, it kills those that are left.
            for run in self._runs.values():
                run.log.close()

    def _processes(self) -> list[ScriptProcess]:
        return [run.process for run in self._runs.values() if run.process]


def _fault_of_exit(code: int | None, timeout: float) -> str | None:
    if code is None:
        return f"the script ran past the timeout of {timeout:g} s"
    if code >= 0:
        return f"the script exited with code {code}" if code else None
    name = None
    with suppress(ValueError):
        # The signal for a file that is too large is worded as the error, which blames the disk.
        name = os.strerror(errno.EFBIG) if -code == signal.SIGXFSZ else signal.strsignal(-code)
    return f"the script was ended by signal {-code} ({name})"
