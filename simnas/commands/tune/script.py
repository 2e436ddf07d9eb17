"""A user's script as an objective. It yields the points of the curve that the script prints."""

import os
import signal
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from subprocess import TimeoutExpired
from time import perf_counter
from typing import Any

from simnas.commands.tune.printed import visible_lines
from simnas.commands.tune.process import ScriptProcess
from simnas.commands.tune.template import Template, as_json
from simnas.search.executors.training import current_trial
from simnas.search.results.metrics import Metric, Metrics, masked_metrics, plain_metrics
from simnas.search.results.reading import SECONDS, STEP, checked_step
from simnas.support.errors import InputError, excerpt
from simnas.support.masking import Secrets

EPOCH = "epoch"
"""It counts the steps of a script that prints no `step`, if a full training's length is given."""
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
    steps: int | None = None

    def __call__(self, cell: Mapping[str, Any]) -> Generator[Metrics, None, Metrics]:
        trial = current_trial()
        assert trial is not None
        log = self.out / "logs" / f"{trial.number}.log"
        command = self.template.filled(cell, trial.number)
        variables = {"SIMNAS_CELL": as_json(dict(cell)), "SIMNAS_TRIAL": str(trial.number)}
        secrets = Secrets(command)
        start = perf_counter()
        try:
            process = ScriptProcess(command, variables, log, secrets.masked_command(command, cell))
        except OSError as error:
            raise ScriptFailed(f"the script could not be started: {error}") from None
        try:
            with process:
                printed = map(self._metrics_in, process.objects(self.timeout))
                masked = (masked_metrics(each, cell, secrets) for each in printed)
                metrics = yield from self._follow(masked, cell, start)
            _check_exit(process.exit_code or 0)
            self._check_result(metrics)
        except TimeoutExpired:
            reason = f"the script ran past the timeout of {self.timeout:g} s"
        except (ScriptFailed, OSError) as error:
            reason = str(error)
        else:
            return _timed(metrics, start)
        raise ScriptFailed(f"{reason}. {_end_of(log, process.log_start, secrets, cell)}")

    def _metrics_in(self, printed: dict[str, Any]) -> Metrics:
        """Leave a list to the log, unless it stands for a number, as R prints one in brackets."""
        numbers = (*self.needed, STEP, EPOCH, SECONDS)
        kept = [name for name in printed if name in numbers or not isinstance(printed[name], list)]
        return plain_metrics({name: printed[name] for name in kept})

    def _follow(
        self, objects: Iterable[Metrics], cell: Mapping[str, Any], start: float
    ) -> Generator[Metrics, None, Metrics]:
        """Yield each point of the curve, and return the last value of every metric."""
        metrics: Metrics = {}
        counts_epochs = self.steps is not None and EPOCH not in cell
        for printed in objects:
            numbers = {
                name: _unquoted(printed[name])
                for name in (*self.needed, STEP, SECONDS)
                if name in printed
            }
            metrics |= {name: printed[name] for name in printed if not _is_setting(name, cell)}
            metrics |= numbers
            step = None if isinstance(metrics.get(STEP), str) else metrics.pop(STEP, None)
            if isinstance(numbers.get(self._curved, ""), str):
                continue  # A line without a number for the first objective is no point.
            if step is not None:
                counts_epochs = False
                yield _timed(metrics, start) | {STEP: _whole_step(step)}
            elif counts_epochs and (epoch := _whole_epoch(printed.get(EPOCH))) is not None:
                yield _timed(metrics, start) | {STEP: epoch}
        return metrics

    @property
    def _curved(self) -> str:
        return self.needed[0]

    def _check_result(self, metrics: Metrics) -> None:
        wanted = [name for name in self.needed if name != SECONDS]
        missing = [name for name in wanted if name not in metrics]
        if metrics.get(self._curved, 0) is None:  # Diverging is reason enough.
            return
        if texts := [name for name in self.needed if isinstance(metrics.get(name), str)]:
            raise ScriptFailed(
                f"{OMISSION} number for {texts[0]!r}: it must be one number, "
                f"not {excerpt(metrics[texts[0]])}"
            )
        if not missing:
            return
        what = "result" if missing == wanted else " or ".join(map(repr, missing))
        others = f" It printed only {excerpt(', '.join(metrics))}." if metrics else ""
        raise ScriptFailed(
            f"{OMISSION} {what}.{others} It must print JSON like "
            f"{as_json(dict.fromkeys(wanted, 0.31))} on a line of its own, to its standard output"
        )


def _timed(metrics: Metrics, start: float) -> Metrics:
    """Add the time so far. The search would leave out its own pauses, but a script runs on."""
    return {SECONDS: perf_counter() - start} | metrics


def _is_setting(name: str, cell: Mapping[str, Any]) -> bool:
    """Say whether a script only echoes a parameter, or an entry of one that is a table."""
    return name in cell or isinstance(cell.get(name.partition(".")[0]), Mapping)


def _unquoted(metric: Metric) -> Metric:
    """Read the number in a text like "0.31" or "NaN", as shells and some loggers print it."""
    if isinstance(metric, str):
        with suppress(ValueError):
            return float(metric) if isfinite(float(metric)) else None
    return metric


def _whole_step(step: Metric) -> int:
    try:
        return checked_step(step)
    except InputError as error:
        raise ScriptFailed(f"a printed result is wrong: {error}") from None


def _whole_epoch(epoch: Metric) -> int | None:
    """Return an epoch as a step. Loggers also print fractions of one, which are no points."""
    with suppress(InputError):
        return checked_step(_unquoted(epoch))
    return None


def _check_exit(code: int) -> None:
    if code > 0:
        raise ScriptFailed(f"the script exited with code {code}")
    if code < 0:
        raise ScriptFailed(f"the script was ended by signal {-code} ({signal.strsignal(-code)})")


def _end_of(log: Path, start: int, secrets: Secrets, cell: object) -> str:
    """Return the sentences that show the last lines of a log, of those from `start` on."""
    with log.open("rb") as file:
        file.seek(max(start, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        lines = visible_lines(file.read())[-_TAIL_LINES:]
    if not lines:
        return f"It wrote nothing to {log}"
    quoted = "".join(f"  | {secrets.masked(line, cell)[:_TAIL_COLUMNS]}\n" for line in lines)
    return f"Its output ends:\n{quoted}The whole log is {log}"
