"""Replaying the learning curves of a table, in the place of trainings."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from simnas.search.executors.base import Ending, Executor, Reporter
from simnas.search.results.outcome import Outcome
from simnas.search.results.reading import Naming
from simnas.search.state.trial import Trial
from simnas.spaces.base import Cell

Curve = Sequence[tuple[Any, float | None]]
"""The value or the metrics after each step from 1, with the seconds so far."""


class TableExecutor(Executor):
    """The search sees a curve only as far as it lets its trial run."""

    trains_here = True

    def __init__(self, curve_of: Callable[[Cell], Curve], naming: Naming) -> None:
        self._curve_of, self._naming = curve_of, naming
        self._waiting: list[tuple[Trial, Reporter]] = []

    def start(self, trial: Trial, report: Reporter) -> None:
        self._waiting.append((trial, report))

    def collect(self, patience: float) -> Iterator[Ending]:
        while self._waiting:
            trial, report = self._waiting.pop()
            yield Ending(trial, self._replay(self._curve_of(trial.cell), report))

    def _replay(self, curve: Curve, report: Reporter) -> Outcome:
        for step, (result, seconds) in enumerate(curve, 1):
            if report(step, result, seconds):
                return Outcome(None, seconds, None)
        return Outcome.of_reading(self._naming.read(*curve[-1]))
