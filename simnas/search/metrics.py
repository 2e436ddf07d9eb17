"""Reading the numbers that come from a user: a value, a time, a step or a mapping of metrics."""

from collections.abc import Mapping
from contextlib import suppress
from math import isfinite
from numbers import Integral
from typing import Any, NamedTuple

from simnas.algorithms.criteria import Criteria
from simnas.support.errors import InputError, excerpt

UNNAMED = "value"
"""What the objective is called in a search that was given only a direction."""
SECONDS = "seconds"
"""The entry of a mapping that holds the training's time."""

Metrics = dict[str, int | float | str | None]
"""Each metric by its name. A number that is not finite is None."""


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
        if seconds is None:
            seconds = given.get(SECONDS)
        entries = {key: entry for key, entry in given.items() if key != SECONDS or key == name}
        metrics = {_checked_name(key): _checked_metric(key, entries[key]) for key in entries}
        value = None if name is None else metrics[objective_among(metrics, name)]
        return cls(
            None if value is None else checked_value(value), checked_seconds(seconds), metrics
        )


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
        """Check a number, a mapping of metrics, or the objectives' values in order.

        Before the end of a training, a lone number is the first objective that it measures.
        """
        if isinstance(given, Mapping) or self.objectives == (self.first_told,):
            return Reading.of(given, seconds, self.first_told)
        is_row = isinstance(given, tuple | list) or getattr(given, "ndim", 0) == 1
        values = list(given) if is_row else [given]
        told = [name for name in self.objectives if name not in self.known]
        untimed = [name for name in told if name != SECONDS]
        for names in (self.objectives, told, untimed) if told else ():
            if len(values) == len(names):
                return Reading.of(dict(zip(names, values, strict=True)), seconds, self.first_told)
        if untimed and not is_row and (not is_final or checked_value(given) is None):
            return Reading.of({untimed[0]: given}, seconds, self.first_told)
        wanted = f"a value for each of {told}, or a mapping" if told else "a mapping"
        raise InputError(f"give {wanted} of metrics, not {excerpt(given)}")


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


def checked_value(value: Any) -> float | None:
    """Return a user's value as a float, or None if it is not finite."""
    number = _as_float("a value", value)
    return number if isfinite(number) else None


def checked_seconds(seconds: Any) -> float | None:
    """Return a user's training time as a float, or None if there is none."""
    if seconds is None:
        return None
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


def storable(text: str) -> str:
    """Replace what UTF-8, and so the journal, cannot hold. A file's name can bring that in."""
    return text.encode(errors="replace").decode()


def _checked_name(name: Any) -> str:
    if not (isinstance(name, str) and name):
        raise InputError(f"a metric's name must be a text, not {excerpt(name)}")
    return storable(name)


def _checked_metric(name: str, metric: Any) -> int | float | str | None:
    if metric is None:
        return None
    if isinstance(metric, str):
        return storable(metric)
    number = _as_float(f"the metric {name!r}", metric)
    if not isfinite(number):
        return None
    return int(metric) if isinstance(metric, Integral) else number


def _as_float(what: str, value: Any) -> float:
    """Convert any single number, such as a tensor of one element. Text is never a number."""
    if type(value) is float:  # This is by far the commonest case, so it skips the slower checks.
        return value
    if not isinstance(value, str | bytes):
        with suppress(TypeError, ValueError, OverflowError):
            return float(value)
    raise InputError(f"{what} must be one number, not the {type(value).__name__} {excerpt(value)}")
