"""A user's script as an objective. It yields the points of the curve that the script prints."""

import os
import signal
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from pathlib import Path
from subprocess import TimeoutExpired
from time import perf_counter
from typing import Any

from simnas.commands.tune.printed import visible_lines
from simnas.commands.tune.process import ScriptProcess
from simnas.commands.tune.template import Template, as_json
from simnas.search.metrics import SECONDS, Reading, checked_step
from simnas.search.objective import STEP
from simnas.search.workers.task import current_trial
from simnas.support.errors import InputError, excerpt

Printed = dict[str, Any]

OMISSION = "the script printed no"
"""How the error begins if a script ends well, but leaves out a needed metric."""
_TAIL_BYTES, _TAIL_LINES, _TAIL_COLUMNS = 2**15, 12, 300


class ScriptFailed(Exception):
    """A trial's script gave no result."""

    def __repr__(self) -> str:
        """Return the bare message, as this is what a failed trial keeps."""
        return str(self)


@dataclass(frozen=True)
class Script:
    """Runs the command for each cell, and keeps its output in a log under the trial's number."""

    template: Template
    needed: Sequence[str]
    """The objectives, and then the limited metrics. A curve is that of the first."""
    out: Path
    timeout: float | None = None

    def __call__(self, cell: Mapping[str, Any]) -> Generator[Printed, None, Printed]:
        trial = current_trial()
        assert trial is not None
        log = self.out / "logs" / f"{trial.number}.log"
        command = self.template.filled(cell, trial.number)
        variables = {"SIMNAS_CELL": as_json(dict(cell)), "SIMNAS_TRIAL": str(trial.number)}
        start = perf_counter()
        try:
            process = ScriptProcess(command, variables, log)
        except OSError as error:
            raise ScriptFailed(f"the script could not be started: {error}") from None
        try:
            with process:
                metrics = yield from self._follow(process.objects(self.timeout), cell, start)
            _check_exit(process.exit_code or 0)
            self._check_result(metrics)
        except TimeoutExpired:
            reason = f"the script ran past the timeout of {self.timeout:g} s"
        except (ScriptFailed, OSError) as error:
            reason = str(error)
        else:
            return _timed(metrics, start)
        raise ScriptFailed(f"{reason}. {_end_of(log, process.log_start)}")

    def _follow(
        self, objects: Iterable[Printed], cell: Mapping[str, Any], start: float
    ) -> Generator[Printed, None, Printed]:
        """Yield each point of the curve, and return the last value of every metric."""
        metrics: Printed = {}
        for printed in objects:
            # Scripts often echo their settings, which are no metrics.
            metrics |= {
                name: value
                for name, value in printed.items()
                if name not in ("", STEP, *cell) and _is_plain(value)
            }
            try:
                metrics |= {name: _number(name, printed) for name in self.needed if name in printed}
                if self._curved not in printed:
                    continue
                Reading.of(metrics, name=self._curved)
                point = {STEP: checked_step(printed[STEP])} if STEP in printed else None
            except InputError as error:
                raise ScriptFailed(f"a printed result is wrong: {error}") from None
            if point:
                yield _timed(metrics, start) | point
        return metrics

    @property
    def _curved(self) -> str:
        return self.needed[0]

    def _check_result(self, metrics: Printed) -> None:
        wanted = [name for name in self.needed if name != SECONDS]
        missing = [name for name in wanted if name not in metrics]
        if not missing or isnan(metrics.get(self._curved, 0)):  # Diverging is reason enough.
            return
        what = "result" if missing == wanted else " or ".join(map(repr, missing))
        others = f" It printed only {excerpt(', '.join(metrics))}." if metrics else ""
        raise ScriptFailed(
            f"{OMISSION} {what}.{others} It must print JSON like "
            f"{as_json(dict.fromkeys(wanted, 0.31))} on a line of its own, to its standard output"
        )


def _timed(metrics: Printed, start: float) -> Printed:
    """Add the time so far. The search would leave out its own pauses, but a script runs on."""
    return {SECONDS: perf_counter() - start} | metrics


def _number(name: str, printed: Printed) -> float:
    """Return a metric that has to be a number. JavaScript and others write NaN as null."""
    value = printed[name]
    return nan if value is None or Reading.of({name: value}, name=name).value is None else value


def _is_plain(value: Any) -> bool:
    return not isinstance(value, list | dict)


def _check_exit(code: int) -> None:
    if code > 0:
        raise ScriptFailed(f"the script exited with code {code}")
    if code < 0:
        raise ScriptFailed(f"the script was ended by signal {-code} ({signal.strsignal(-code)})")


def _end_of(log: Path, start: int) -> str:
    """Return the sentences that show the last lines of a log, of those from `start` on."""
    with log.open("rb") as file:
        file.seek(max(start, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        lines = visible_lines(file.read())[-_TAIL_LINES:]
    if not lines:
        return f"It wrote nothing to {log}"
    quoted = "".join(f"  | {line[:_TAIL_COLUMNS]}\n" for line in lines)
    return f"Its output ends:\n{quoted}The whole log is {log}"
