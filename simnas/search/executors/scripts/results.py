"""Turning what a script prints into the points of its curve, and its result."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from json import dumps
from math import isfinite
from typing import Any, NamedTuple

from simnas.search.results.metrics import Metric, Metrics, masked_metrics, plain_metrics
from simnas.search.results.outcome import Outcome
from simnas.search.results.reading import SECONDS, STEP, Naming, checked_step
from simnas.support.errors import InputError, excerpt
from simnas.support.masking import Secrets

EPOCH = "epoch"
"""It counts the steps of a script that prints no `step`, if a full training's length is given."""
OMISSION = "the script printed no"
"""How the error begins if a script ends well, but leaves out a needed metric."""


class ScriptFailed(Exception):
    """A trial's script gave no result."""


class Expected(NamedTuple):
    """What a search needs from its script."""

    objectives: Sequence[str]
    """A curve is that of the first."""
    limited: Sequence[str] = ()
    steps: int | None = None


class ScriptResults:
    """The results of one run of a script."""

    def __init__(self, expected: Expected, cell: Mapping[str, Any], secrets: Secrets) -> None:
        self._cell, self._secrets = cell, secrets
        self._naming = Naming(tuple(expected.objectives))
        self._needed = list(dict.fromkeys([*expected.objectives, *expected.limited]))
        self._curved = expected.objectives[0]
        self._counts_epochs = expected.steps is not None and EPOCH not in cell
        self._latest: Metrics = {}
        self._unreported: Metrics = {}

    def take(self, found: dict[str, Any], seconds: float) -> tuple[int, Any, float | None] | None:
        """Take in what was printed after those seconds, and return any report that it makes."""
        printed = self._metrics_in(found)
        numbers = {
            name: _unquoted(printed[name])
            for name in (*self._needed, STEP, SECONDS)
            if name in printed
        }
        news = {name: printed[name] for name in printed if not _is_setting(name, self._cell)}
        news |= numbers
        step = None if isinstance(news.get(STEP), str) else news.pop(STEP, None)
        self._latest |= news
        self._unreported |= news
        if isinstance(numbers.get(self._curved, ""), str):
            return None  # A line without a number for the first objective is no point.
        if step is not None:
            self._counts_epochs, step = False, _whole_step(step)
        elif not self._counts_epochs or (step := _whole_epoch(printed.get(EPOCH))) is None:
            return None
        outcome, self._unreported = self._read(self._unreported, seconds), {}
        return step, outcome.told, outcome.seconds

    def outcome(self, seconds: float) -> Outcome:
        """Return the last value of every metric, for a script that has ended well."""
        self._check_result(self._latest)
        return self._read(self._latest, seconds)

    def _read(self, metrics: Metrics, seconds: float) -> Outcome:
        """The script's own `seconds` count, if it has printed any."""
        timed = {SECONDS: self._latest.get(SECONDS, seconds)} | metrics
        outcome = Outcome.of_reading(self._naming.read(timed))
        return outcome._replace(seconds=seconds) if outcome.seconds is None else outcome

    def _metrics_in(self, found: dict[str, Any]) -> Metrics:
        """Leave a list to the log, unless it stands for a number, as R prints one in brackets."""
        numbers = (*self._needed, STEP, EPOCH, SECONDS)
        kept = [name for name in found if name in numbers or not isinstance(found[name], list)]
        metrics = plain_metrics({name: found[name] for name in kept})
        return masked_metrics(metrics, self._cell, self._secrets)

    def _check_result(self, metrics: Metrics) -> None:
        wanted = [name for name in self._needed if name != SECONDS]
        missing = [name for name in wanted if name not in metrics]
        if metrics.get(self._curved, 0) is None:  # Diverging is reason enough.
            return
        if texts := [name for name in self._needed if isinstance(metrics.get(name), str)]:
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
            f"{dumps(dict.fromkeys(wanted, 0.31))} on a line of its own, to its standard output"
        )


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
