"""Calling a user's objective, and reading the numbers that come from it."""

from collections.abc import Callable
from contextlib import suppress
from math import isfinite
from subprocess import CalledProcessError, TimeoutExpired
from time import perf_counter
from traceback import format_exception
from typing import Any, NamedTuple

from simnas.search.trials import NO_REASON, NO_VALUE, NOT_FINITE
from simnas.spaces.base import Cell
from simnas.support.errors import InputError, excerpt

Objective = Callable[[Cell], Any]

# A failure keeps this many characters from the end of a subprocess's output, and of a traceback.
_KEPT_OUTPUT, _KEPT_TRACEBACK = 2000, 8000


class Reason(str):
    """The text of a failure, which takes its traceback along through `Search.fail`."""

    traceback: str | None

    def __new__(cls, text: str | None, traceback: str | None = None) -> "Reason":
        reason = super().__new__(cls, text)
        reason.traceback = traceback
        return reason


class Outcome(NamedTuple):
    """How a training ended, in the user's own terms. It has either a value or an error."""

    value: float | None
    seconds: float | None
    error: str | None
    traceback: str | None = None

    @classmethod
    def of_value(cls, value: Any, seconds: Any) -> "Outcome":
        """Check what a user gave as a result. A value that is not finite makes it a failure."""
        number = checked_value(value)
        return cls(number, checked_seconds(seconds), NOT_FINITE if number is None else None)

    @classmethod
    def of_error(cls, error: object, seconds: Any) -> "Outcome":
        """Make a failure from an exception, or from any other object that says why."""
        seconds = checked_seconds(seconds)
        if not isinstance(error, BaseException):
            traceback = error.traceback if isinstance(error, Reason) else None
            return cls(None, seconds, _storable(str(error)) or NO_REASON, traceback)
        reason = repr(error)
        if output := _output_of_subprocess(error):
            reason += f", after this output:\n{output}"
        traceback = None
        if error.__traceback__:
            traceback = _storable("".join(format_exception(error))[-_KEPT_TRACEBACK:])
        return cls(None, seconds, _storable(reason), traceback)


def _storable(text: str) -> str:
    """Replace what UTF-8, and so the journal, cannot hold. A file's name can bring that in."""
    return text.encode(errors="replace").decode()


def _output_of_subprocess(error: BaseException | None) -> str:
    """Return the end of what a failed subprocess wrote, if one led to this error."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        if isinstance(error, CalledProcessError | TimeoutExpired):
            output = error.stderr or error.output or ""
            text = output.decode(errors="replace") if isinstance(output, bytes) else str(output)
            return text.strip()[-_KEPT_OUTPUT:]
        error = error.__cause__ or error.__context__
    return ""


def evaluate(objective: Objective, cell: Cell) -> Outcome:
    """Train one cell. An exception or None is a failure, but any other non-number is refused.

    The call is timed, unless the objective says itself how long the training took.
    """
    start = perf_counter()
    try:
        returned = objective(cell)
    except Exception as error:
        return Outcome.of_error(error, perf_counter() - start)
    value, seconds = _value_and_seconds(returned)
    if seconds is None:
        seconds = perf_counter() - start
    try:
        if value is None:
            return Outcome.of_error(NO_VALUE, seconds)
        return Outcome.of_value(value, seconds)
    except InputError as error:
        raise InputError(f"{error}; mend what the objective returns for {cell}") from None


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
