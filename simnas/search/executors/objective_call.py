"""One call of a user's objective, which may report its steps or yield them."""

import logging
from collections.abc import Callable, Generator, Mapping
from threading import RLock
from time import perf_counter
from typing import Any

from simnas.search.executors.base import Reporter
from simnas.search.results.metrics import Metrics, masked_metrics
from simnas.search.results.outcome import NO_VALUE, Outcome
from simnas.search.results.reading import STEP, Naming, checked_step
from simnas.spaces.base import Cell
from simnas.support.errors import InputError
from simnas.support.masking import Secrets

Objective = Callable[[Cell], Any]

_ONE_VALUE = Naming()
_log = logging.getLogger("simnas")


class ObjectiveCall:
    """It is timed from the moment at which it is made, unless the objective gives its own time."""

    def __init__(
        self, cell: Cell, naming: Naming = _ONE_VALUE, reporter: Reporter | None = None
    ) -> None:
        self._cell, self._naming, self._reporter = cell, naming, reporter
        self.step = 0
        """The last step that was reported."""
        self._start = perf_counter()
        self._lock = RLock()  # A framework may report from threads of its own.
        self._last_given: Any = None
        self._reported: Metrics = {}
        self._is_halted = False
        self._refusal: Exception | None = None

    def run(self, objective: Objective) -> Outcome:
        """Train the cell. An exception or None is a failure, and another non-number is refused."""
        try:
            returned = objective(self._cell)
        except Exception as error:
            return self._ending(None, error)
        if not isinstance(returned, Generator):
            return self._ending(self._with_reports(returned))
        try:
            return self._follow(returned)
        finally:
            self._close(returned)

    def report(self, step: Any, given: Any, seconds: float | None = None) -> bool:
        """Pass a step on to the search, and return True from when it first says to halt."""
        with self._lock:
            if not self._is_halted:
                try:
                    self._pass_on(checked_step(step), given, seconds)
                except Exception as error:
                    # This is no fault of the cell, so it ends the run even if the objective copes.
                    self._is_halted, self._refusal = True, error
                    raise
            return self._is_halted

    def _pass_on(self, step: int, given: Any, seconds: float | None) -> None:
        if given is None:
            raise InputError("the objective reported or yielded None; give its value at each step")
        outcome = self._read(given, seconds, is_final=False)
        self.step, self._last_given = step, given
        self._reported |= outcome.metrics or {}
        if self._reporter:
            paused = perf_counter()
            self._is_halted = self._reporter(step, outcome.told, outcome.seconds)
            self._start += perf_counter() - paused  # Waiting for the search is no training time.

    def _follow(self, steps: Generator[Any, None, Any]) -> Outcome:
        """Run a generator until it ends or is halted. Its result is what it gave last."""
        while not self._is_halted:
            try:
                yielded = next(steps)
            except StopIteration as end:
                return self._ending(self._last_given if end.value is None else end.value)
            except Exception as error:
                return self._ending(None, error)
            step = None
            if isinstance(yielded, Mapping):
                yielded = dict(yielded)
                step = yielded.pop(STEP, None)
            self.report(self.step + 1 if step is None else step, yielded)
        return self._ending(None)

    def _with_reports(self, returned: Any) -> Any:
        """Fill in a function's result from its reports, which often come from a callback."""
        if returned is None:
            returned = self._last_given
        if not self._reported or self._is_halted:
            return returned
        if isinstance(returned, Mapping):
            return self._reported | dict(returned)
        name = self._naming.first_told
        is_one_value = name in self._reported and not self._naming.are_several
        return self._reported | {name: returned} if is_one_value else returned

    def _ending(self, given: Any, error: Exception | None = None) -> Outcome:
        with self._lock:
            was_halted, self._is_halted = self._is_halted, True  # A late report changes nothing.
            self._last_given = None  # A tensor would keep its graph, and so the model, alive.
        if self._refusal:
            raise self._refusal
        if was_halted:
            return Outcome(None, perf_counter() - self._start, None)
        if error or given is None:
            return Outcome.of_error(error or NO_VALUE, perf_counter() - self._start, self._cell)
        return self._read(given, None, is_final=True)

    def _read(self, given: Any, seconds: float | None, is_final: bool) -> Outcome:
        try:
            reading = self._naming.read(given, seconds, is_final)
        except InputError as error:
            raise InputError(f"{error}; mend what the objective returns for {self._cell}") from None
        # A worker on another machine has secrets that the search does not know.
        metrics = masked_metrics(reading.metrics, self._cell, Secrets())
        outcome = Outcome.of_reading(reading._replace(metrics=metrics))
        if outcome.seconds is None:
            return outcome._replace(seconds=perf_counter() - self._start)
        return outcome

    def _close(self, steps: Generator[Any, None, Any]) -> None:
        """Let a generator clean up. Its trial has ended by now, so an error is only logged."""
        try:
            steps.close()
        except Exception as error:
            reason = Secrets().masked(repr(error), self._cell)
            _log.warning(
                "The objective raised %s as it was closed. Its cell is %s", reason, self._cell
            )
