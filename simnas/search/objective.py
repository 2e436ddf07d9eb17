"""Calling a user's objective, and reading the numbers that come from it."""

from collections.abc import Callable
from contextlib import suppress
from math import isfinite
from time import perf_counter
from typing import Any, NamedTuple

from simnas.search.trials import NO_REASON, NOT_FINITE
from simnas.spaces.base import Cell
from simnas.support.errors import InputError, excerpt

Objective = Callable[[Cell], Any]


class Outcome(NamedTuple):
    """How a training ended, in the user's own terms. It has either a value or an error."""

    value: float | None
    seconds: float | None
    error: str | None

    @classmethod
    def of_value(cls, value: Any, seconds: Any) -> "Outcome":
        """Check what a user gave as a result. A value that is not finite makes it a failure."""
        number = checked_value(value)
        return cls(number, checked_seconds(seconds), NOT_FINITE if number is None else None)

    @classmethod
    def of_error(cls, error: object, seconds: Any) -> "Outcome":
        """Make a failure from an exception, or from any other object that says why."""
        reason = repr(error) if isinstance(error, BaseException) else str(error)
        # A file's name can bring in characters that UTF-8, and so the journal, cannot hold.
        storable_reason = reason.encode(errors="replace").decode()
        return cls(None, checked_seconds(seconds), storable_reason or NO_REASON)


def evaluate(objective: Objective, cell: Cell) -> Outcome:
    """Train one cell. An exception is a failure, but a return value of the wrong form is refused.

    The call is timed, unless the objective says itself how long the training took.
    """
    start = perf_counter()
    try:
        returned = objective(cell)
    except Exception as error:
        return Outcome.of_error(error, perf_counter() - start)
    value, seconds = _value_and_seconds(returned)
    return Outcome.of_value(value, perf_counter() - start if seconds is None else seconds)


def _value_and_seconds(returned: Any) -> tuple[Any, Any]:
    """Take apart a benchmark's `Score`, a (value, seconds) pair or a bare value."""
    if hasattr(returned, "valid"):
        return returned.valid, returned.seconds
    if isinstance(returned, tuple) and len(returned) == 2:
        return returned
    return returned, None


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


def _as_float(what: str, value: Any) -> float:
    """Convert any single number, such as a tensor of one element. Text is never a number."""
    if type(value) is float:  # This is by far the commonest case, so it skips the slower checks.
        return value
    if not isinstance(value, str | bytes):
        with suppress(TypeError, ValueError, OverflowError):
            return float(value)
    raise InputError(f"{what} must be one number, not the {type(value).__name__} {excerpt(value)}")
