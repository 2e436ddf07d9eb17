"""Calling a user's objective, and reading the numbers that come from it."""

import logging
from collections.abc import Callable, Generator, Mapping
from math import nan
from subprocess import CalledProcessError, TimeoutExpired
from time import perf_counter
from traceback import format_exception
from typing import Any, NamedTuple

from simnas.search.metrics import Metrics, Naming, Reading, checked_seconds, checked_step, storable
from simnas.search.trials import NO_REASON, NO_VALUE, NOT_FINITE
from simnas.spaces.base import Cell
from simnas.support.errors import InputError

Objective = Callable[[Cell], Any]
Reporter = Callable[[int, Any, float | None], bool]
"""Takes a step, a value or metrics, and the seconds so far, as `Search.report` does."""

STEP = "step"
"""The entry of a yielded mapping that holds its step. Without it, yields count from 1."""

_ONE_VALUE = Naming()

_log = logging.getLogger("simnas")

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
    """How a training ended, in the user's own terms. It has a value, or an error, or it stopped."""

    value: float | None
    seconds: float | None
    error: str | None
    traceback: str | None = None
    metrics: Metrics | None = None
    estimate: float | None = None
    """The value with which the stopper expects a stopped training to have ended."""

    @property
    def told(self) -> Any:
        """The value or the metrics, as `Search.tell` takes them."""
        return self.metrics or (nan if self.value is None else self.value)

    @classmethod
    def of_reading(cls, reading: Reading) -> "Outcome":
        """Make the end of a training. A value that is not finite makes it a failure."""
        number, seconds, metrics = reading
        return cls(number, seconds, NOT_FINITE if number is None else None, metrics=metrics or None)

    @classmethod
    def of_error(cls, error: object, seconds: Any) -> "Outcome":
        """Make a failure from an exception, or from any other object that says why."""
        seconds = checked_seconds(seconds)
        if not isinstance(error, BaseException):
            traceback = error.traceback if isinstance(error, Reason) else None
            return cls(None, seconds, storable(str(error)) or NO_REASON, traceback)
        reason = repr(error)
        if output := _output_of_subprocess(error):
            reason += f", after this output:\n{output}"
        traceback = None
        if error.__traceback__:
            traceback = storable("".join(format_exception(error))[-_KEPT_TRACEBACK:])
        return cls(None, seconds, storable(reason), traceback)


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


def evaluate(
    objective: Objective, cell: Cell, naming: Naming = _ONE_VALUE, report: Reporter | None = None
) -> Outcome:
    """Train one cell. An exception or None is a failure, but any other non-number is refused.

    The call is timed, unless the objective says itself how long the training took.

    Args:
        objective: A function of the cell, or a generator that yields after each step.
        cell: The cell to train.
        naming: Says which metrics are searched on.
        report: Gets each yield as plain numbers. If it returns True, the generator is closed.
    """
    training = _Training(cell, naming)
    try:
        returned = objective(cell)
    except Exception as error:
        return training.failure(error)
    if not isinstance(returned, Generator):
        return training.outcome(returned)
    try:
        return training.follow(returned, report)
    finally:
        _close(returned, cell)


class _Training:
    """One call of an objective, which is timed from the moment at which this is made."""

    def __init__(self, cell: Cell, naming: Naming) -> None:
        self._cell, self._naming = cell, naming
        self._start = perf_counter()

    def failure(self, error: object) -> Outcome:
        return Outcome.of_error(error, perf_counter() - self._start)

    def outcome(self, given: Any, is_final: bool = True) -> Outcome:
        """Read what the objective returned or yielded."""
        value, seconds = _value_and_seconds(given, self._naming)
        try:
            if value is None:
                outcome = Outcome.of_error(NO_VALUE, seconds)
            else:
                outcome = Outcome.of_reading(self._naming.read(value, seconds, is_final))
        except InputError as error:
            raise InputError(f"{error}; mend what the objective returns for {self._cell}") from None
        if outcome.seconds is None:
            return outcome._replace(seconds=perf_counter() - self._start)
        return outcome

    def follow(self, steps: Generator[Any, None, Any], report: Reporter | None) -> Outcome:
        """Run a generator until it ends or is stopped. Its result is what it gave last."""
        step, last = 0, None
        while True:
            try:
                yielded = next(steps)
            except StopIteration as end:
                return self.outcome(last if end.value is None else end.value)
            except Exception as error:
                return self.failure(error)
            step, last = _step_and_rest(yielded, step + 1)
            if last is None:
                raise InputError("the objective yielded None; yield its value after each step")
            outcome = self.outcome(last, is_final=False)
            paused = perf_counter()
            if report and report(step, outcome.told, outcome.seconds):
                # The search has recorded the trial's end, and needs no tell.
                return Outcome(None, outcome.seconds, None)
            self._start += perf_counter() - paused  # Waiting for the search is no training time.


def _step_and_rest(yielded: Any, next_step: int) -> tuple[int, Any]:
    if not isinstance(yielded, Mapping):
        return next_step, yielded
    rest = dict(yielded)
    return checked_step(rest.pop(STEP, next_step)), rest


def _close(steps: Generator[Any, None, Any], cell: Cell) -> None:
    """Let a generator clean up. Its trial has ended by now, so an error there is only logged."""
    try:
        steps.close()
    except Exception as error:
        _log.warning("The objective raised %r as it was closed. Its cell is %s", error, cell)


def _value_and_seconds(returned: Any, naming: Naming) -> tuple[Any, Any]:
    """Take apart a benchmark's `Score`, a (value, seconds) pair or a bare value."""
    if hasattr(returned, "valid"):
        return returned.valid, returned.seconds
    if isinstance(returned, tuple) and len(returned) == 2 and not naming.are_several:
        return returned
    return returned, None
