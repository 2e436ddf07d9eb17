"""Calling a user's objective, and reading the numbers that come from it."""

import logging
from collections.abc import Callable, Generator, Mapping
from math import nan
from subprocess import CalledProcessError, TimeoutExpired
from time import perf_counter
from traceback import format_exception
from typing import Any, NamedTuple

from simnas.search.results.metrics import Metrics, masked_metrics, storable
from simnas.search.results.reading import Naming, Reading, checked_seconds, checked_step
from simnas.search.state.trial import NO_REASON, NO_VALUE, NOT_FINITE
from simnas.spaces.base import Cell
from simnas.support.errors import InputError
from simnas.support.masking import Secrets

Objective = Callable[[Cell], Any]
Reporter = Callable[[int, Any, float | None], bool]
"""Takes a step, a value or metrics, and the seconds so far, as `Search.report` does."""

STEP = "step"
"""The entry of a yielded mapping that holds its step. Without it, yields count from 1."""

_ONE_VALUE = Naming()

_log = logging.getLogger("simnas")

# A failure keeps this many characters from the end of a subprocess's output, and of a traceback.
_KEPT_OUTPUT, _KEPT_TRACEBACK = 2000, 8000
_READ_OUTPUT = 2**15  # Only this much of a long output is searched for secrets.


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
    def of_error(cls, error: object, seconds: Any, cell: object = "") -> "Outcome":
        """Make a failure from an exception, or from any other object that says why.

        Its texts are masked before they are cut short, since half a secret is not recognised.
        """
        secrets = Secrets()

        def masked(text: str) -> str:
            return storable(secrets.masked(text, cell))

        if isinstance(error, BaseException):
            reason = masked(repr(error))
            if output := _output_of_subprocess(error):
                reason += f", after this output:\n{masked(output[-_READ_OUTPUT:])[-_KEPT_OUTPUT:]}"
            traceback = "".join(format_exception(error)) if error.__traceback__ else None
        else:
            reason = masked(str(error)) or NO_REASON
            traceback = error.traceback if isinstance(error, Reason) else None
        traceback = traceback and masked(traceback)[-_KEPT_TRACEBACK:]
        return cls(None, checked_seconds(seconds), reason, traceback)


def _output_of_subprocess(error: BaseException | None) -> str:
    """Return what a failed subprocess wrote, if one led to this error."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        if isinstance(error, CalledProcessError | TimeoutExpired):
            output = error.stderr or error.output or ""
            text = output.decode(errors="replace") if isinstance(output, bytes) else str(output)
            return text.strip()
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
        return Outcome.of_error(error, perf_counter() - self._start, self._cell)

    def outcome(self, given: Any, is_final: bool = True) -> Outcome:
        """Read what the objective returned or yielded."""
        if given is None:
            return self.failure(NO_VALUE)
        try:
            reading = self._naming.read(given, is_final=is_final)
        except InputError as error:
            raise InputError(f"{error}; mend what the objective returns for {self._cell}") from None
        # A worker on another machine has secrets that the search does not know.
        metrics = masked_metrics(reading.metrics, self._cell, Secrets())
        outcome = Outcome.of_reading(reading._replace(metrics=metrics))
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
    step = rest.pop(STEP, None)
    return next_step if step is None else checked_step(step), rest


def _close(steps: Generator[Any, None, Any], cell: Cell) -> None:
    """Let a generator clean up. Its trial has ended by now, so an error there is only logged."""
    try:
        steps.close()
    except Exception as error:
        reason = Secrets().masked(repr(error), cell)
        _log.warning("The objective raised %s as it was closed. Its cell is %s", reason, cell)
