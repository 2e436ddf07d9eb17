"""Reading the numbers that come from a user: a value, a time, a step or a mapping of metrics."""

from collections.abc import Mapping
from datetime import timedelta
from math import isfinite
from typing import Any, NamedTuple

from simnas.algorithms.criteria import Criteria
from simnas.search.results.metrics import Metrics, as_number, plain_metrics, storable
from simnas.support.errors import InputError, excerpt

UNNAMED = "value"
"""What the objective is called in a search that was given only a direction."""
SECONDS = "seconds"
"""The entry of a mapping that holds the training's time."""
STEP = "step"
"""The entry of a yielded mapping that holds its step. Without it, yields count from 1."""


class Reading(NamedTuple):
    """What a training measured, at its end or after a step."""

    value: float | None
    """The objective's value, or None if it is not finite."""
    seconds: float | None
    metrics: Metrics
    """The user's mapping without its time. It is empty if a bare number was given."""

    @classmethod
    def of(cls, given: Any, seconds: Any = None, name: str | None = UNNAMED) -> "Reading":
        """Check a number, or a mapping in which `name` is the objective's entry, if it has one."""
        if not isinstance(given, Mapping):
            return cls(checked_value(given), checked_seconds(seconds), {})
        entries = dict(given)
        own_seconds = entries.get(SECONDS) if name == SECONDS else entries.pop(SECONDS, None)
        try:
            own_seconds = checked_seconds(own_seconds)
        except InputError:  # A time like "3 min" is kept as a text, and does not cost the result.
            entries.setdefault(SECONDS, str(own_seconds))
            own_seconds = None
        metrics, value = plain_metrics(entries), None
        if name is not None and (metric := metrics[objective_among(metrics, name)]) is not None:
            value = checked_value(metric, f"the metric {objective_among(metrics, name)!r}")
        return cls(value, own_seconds if seconds is None else checked_seconds(seconds), metrics)


class Naming(NamedTuple):
    """Says which metrics a training's bare numbers are. It has no functions, so it can travel."""

    objectives: tuple[str, ...] = (UNNAMED,)
    known: tuple[str, ...] = ()
    """The metrics that the search computes itself."""

    @property
    def are_several(self) -> bool:
        return len(self.objectives) > 1

    @property
    def first_told(self) -> str | None:
        """The first objective, unless the search can know that without being told."""
        first = self.objectives[0]
        return None if first in self.known or (first == SECONDS and self.are_several) else first

    def read(self, given: Any, seconds: Any = None, is_final: bool = True) -> Reading:
        """Check a number, a `Score`, a mapping of metrics, or the objectives' values in order.

        Before the end of a training, a lone number is the first objective that it measures.
        """
        if isinstance(given, float) and self.objectives == (self.first_told,):
            return Reading.of(given, seconds)  # The commonest case skips the slower checks.
        told = [name for name in self.objectives if name not in self.known]
        untimed = [name for name in told if name != SECONDS]
        if _is_score(given):
            given, seconds = given.valid, given.seconds if seconds is None else seconds
        elif (labelled := _by_label(given)) and labelled.keys() >= set(untimed):
            given = labelled
        if isinstance(given, Mapping):
            return Reading.of(given, seconds, self.first_told)
        is_row = isinstance(given, tuple | list) or getattr(given, "ndim", 0) == 1
        values = list(given) if is_row else [given]
        if self.objectives == (self.first_told,):
            if len(values) != 1:
                raise self._not_one_value(given)
            return Reading.of(values[0], seconds)
        for names in (self.objectives, told, untimed) if told else ():
            if len(values) == len(names):
                return Reading.of(dict(zip(names, values, strict=True)), seconds, self.first_told)
        if untimed and not is_row and (not is_final or checked_value(given) is None):
            return Reading.of({untimed[0]: given}, seconds, self.first_told)
        wanted = f"a value for each of {told}, or a mapping" if told else "a mapping"
        raise InputError(f"give {wanted} of metrics, not {excerpt(given)}")

    def _not_one_value(self, given: Any) -> InputError:
        return InputError(
            f"the search has one objective, so it cannot tell what the numbers {excerpt(given)} "
            f'are. Give a mapping that names each, like {{"{self.first_told}": 0.31, '
            f'"other": 0.9, "{SECONDS}": 60}}'
        )


def _is_score(given: Any) -> bool:
    """Recognise a benchmark's `Score` without importing the benchmarks, which load Numba."""
    return hasattr(given, "valid") and hasattr(given, SECONDS) and not isinstance(given, Mapping)


def _by_label(given: Any) -> dict[Any, Any]:
    """Return a named tuple or a pandas series as a dict, since labels are surer than an order."""
    if hasattr(given, "_asdict"):
        return given._asdict()
    return given.to_dict() if getattr(given, "ndim", 0) == 1 and hasattr(given, "to_dict") else {}


def checked_criteria(objectives: Any, direction: Any, limits: Any, metrics: Any) -> Criteria:
    """Return the criteria that those arguments of a `Search` stand for."""
    if objectives is None:
        objectives = {UNNAMED: "maximize" if direction is None else direction}
    elif direction is not None:
        raise InputError("give objectives or a direction, not both")
    criteria = Criteria(objectives, limits, metrics)
    if SECONDS in criteria.known:
        raise InputError(f"{SECONDS!r} is the training's time; give your metric another name")
    for name in [*criteria.names, *criteria.known]:
        if name != storable(name):
            raise InputError(f"a metric's name must be valid Unicode, which {name!r} is not")
    return criteria


def objective_among(metrics: Metrics, name: str) -> str:
    """Return the name of the metric to search on. A lone metric needs no name."""
    if name in metrics:
        return name
    if name != UNNAMED:
        raise InputError(f"the metrics {excerpt(list(metrics))} lack the objective, {name!r}")
    if len(metrics) != 1:
        raise InputError(
            f"it is not clear which of the metrics {excerpt(list(metrics))} to search on; name it, "
            'as Search(space, objectives={"loss": "minimize"}) does'
        )
    return next(iter(metrics))


def checked_value(value: Any, what: str = "a value") -> float | None:
    """Return a user's value as a float, or None if it is not finite."""
    number = _as_float(what, value)
    return number if isfinite(number) else None


def checked_seconds(seconds: Any) -> float | None:
    """Return a user's training time as a float, or None if there is none."""
    if seconds is None:
        return None
    if isinstance(seconds, timedelta):
        seconds = seconds.total_seconds()
    number = _as_float("seconds", seconds)
    if not (isfinite(number) and number >= 0):
        raise InputError(f"seconds must be finite and 0 or more, not {seconds}")
    return number


def checked_step(step: Any) -> int:
    """Return a user's step as an int."""
    number = _as_float("a step", step)
    if not (number.is_integer() and number >= 0):
        raise InputError(f"a step must be a whole number from 0, not {step}")
    return int(number)


def _as_float(what: str, value: Any) -> float:
    if (number := as_number(value)) is None:
        shown = excerpt(value)
        raise InputError(f"{what} must be one number, not the {type(value).__name__} {shown}")
    return float(number)
