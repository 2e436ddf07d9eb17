"""Turning what a script prints into the points of its curve, and its result."""

from bisect import bisect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from json import dumps
from math import isfinite
from operator import attrgetter
from typing import Any

from simnas.search.executors.scripts.expected import EPOCH, OMISSION, Expected, ScriptFailed
from simnas.search.executors.scripts.layout import KnownLayout, Layout
from simnas.search.executors.scripts.printed import JsonLine, Printed
from simnas.search.executors.scripts.text_results import TextResults
from simnas.search.results.metrics import Metric, Metrics, masked_metrics, plain_metrics
from simnas.search.results.outcome import Outcome
from simnas.search.results.reading import SECONDS, STEP, Naming, checked_step
from simnas.support.errors import InputError, excerpt
from simnas.support.masking import Secrets

Report = tuple[int, Any, float | None]
"""A step, what was measured at it, and the training time so far."""

_SHOWN_COLUMNS = 300


class ScriptResults:
    """The results of one run of a script. For each name, JSON wins over free text."""

    def __init__(
        self, expected: Expected, cell: Mapping[str, Any], secrets: Secrets, known: KnownLayout
    ) -> None:
        self._expected, self._cell, self._secrets, self._known = expected, cell, secrets, known
        self._naming = Naming(tuple(expected.objectives))
        self._needed, self._curved = expected.needed, expected.objectives[0]
        self._counts_epochs = bool(expected.steps) and not expected.step_name and EPOCH not in cell
        self._latest: Metrics = {}
        self._unreported: Metrics = {}
        self._text = TextResults(expected)
        self._json_lines: dict[str, str] = {}  # Each name has the last line that gave it as JSON.
        self._last_step = -1

    def take(self, printed: Printed, seconds: float) -> Iterator[Report]:
        """Take in what was printed after those seconds, and yield the reports that it makes."""
        if isinstance(printed, JsonLine):
            metrics = self._metrics_in(printed.found)
            self._json_lines |= dict.fromkeys(metrics, printed.text)
            yield from self._take_metrics(self._with_named_step(metrics), seconds)
        else:
            self._text.take(printed, seconds)
            yield from self._take_text(self._known.layout, has_ended=False)

    def finish(self) -> Iterator[Report]:
        """Yield the reports that had to wait for the end of a script that has ended well."""
        self._text.compare_streams()
        names = self._text_names()
        self._refuse_doubts(names)
        layout = self._text.layout(names)
        if self._curved in (*names, *self._json_lines):
            self._known.learn(layout, self._json_lines)
        yield from self._take_text(layout, has_ended=True)

    def origins(self) -> Iterator[str]:
        """Yield sentences that say from which lines the result was read."""
        text_names = self._text_names()
        for name in dict.fromkeys([*self._needed, *self._expected.text_metrics]):
            line = self._text.last(name).line if name in text_names else self._json_lines.get(name)
            if line and isinstance(value := self._latest.get(name), int | float):
                yield f"read {name} = {value:g} from {self._quoted(line)}"
            if name in self._expected.patterns and name not in text_names:
                cause = "the script prints that name as JSON" if line else "no line matches it"
                yield f"the --pattern of {name} is not used, since {cause}"
        if curve := self._known.layout.curve:
            yield f"read a curve up to {curve[1]} {self._last_step}"
        elif self._expected.step_name and self._last_step < 0:
            counter = self._expected.step_name
            yield f"no curve was read, since no whole {counter} came with {self._curved}"

    def _text_names(self) -> list[str]:
        as_json = self._known.json_names | self._json_lines.keys()
        return [name for name in self._text.names if name not in as_json]

    def _take_text(self, layout: Layout, has_ended: bool) -> Iterator[Report]:
        names = [name for name in self._text_names() if name in layout.names]
        self._refuse_doubts(names)
        points = self._text.points(layout) if self._curved in names else []
        for point in points[bisect(points, self._last_step, key=attrgetter("step")) :]:
            if has_ended or not layout.revises_points or self._text.is_past(point, layout):
                values: Metrics = {
                    name: point.values[name] for name in names if name in point.values
                }
                yield from self._take_metrics(values | {STEP: point.step}, point.seconds)
        latest = {name: self._text.last(name).mention.value for name in names}
        self._latest |= latest
        self._unreported |= latest

    def _refuse_doubts(self, names: list[str]) -> None:
        for name in names:
            if doubt := self._text.doubt_about(name):
                cause, lines = doubt
                quoted = " and ".join(map(self._quoted, lines))
                raise ScriptFailed(
                    f"{OMISSION} clear number for {name!r}, since {cause}: {quoted}. Say which "
                    f"number counts with --pattern '{name}=TEXT BEFORE IT ([-+.\\de]+)', or print "
                    "it as JSON"
                )

    def _quoted(self, line: str) -> str:
        return excerpt(self._secrets.masked(line, self._cell), _SHOWN_COLUMNS)

    def _with_named_step(self, metrics: Metrics) -> Metrics:
        """Put the counter that the user has named in the place of any other."""
        if self._expected.step_name in (None, STEP):
            return metrics
        others = {name: metric for name, metric in metrics.items() if name != STEP}
        step = _whole_epoch(metrics.get(self._expected.step_name))
        return others if step is None else others | {STEP: step}

    def _take_metrics(self, printed: Metrics, seconds: float) -> Iterator[Report]:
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
            return  # A line without a number for the first objective is no point.
        if step is not None:
            self._counts_epochs, step = False, _whole_step(step)
        elif not self._counts_epochs or (step := _whole_epoch(printed.get(EPOCH))) is None:
            return
        self._last_step = step
        outcome, self._unreported = self._read(self._unreported, seconds), {}
        yield step, outcome.told, outcome.seconds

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
        numbers = (*self._needed, STEP, EPOCH, SECONDS, self._expected.step_name)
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
            f"{OMISSION} {what}.{others} It must print a line like '{missing[0]}: 0.31' with that "
            f"whole name, or JSON like {dumps(dict.fromkeys(wanted, 0.31))}. For any other form, "
            "give --pattern"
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
