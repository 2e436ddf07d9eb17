"""Replaying the learning curves of a table, in the place of trainings."""

from collections.abc import Callable, Sequence
from typing import Any

from simnas.search.executors.base import Ending, Reporter
from simnas.search.executors.inline import InlineExecutor
from simnas.search.results.outcome import Outcome
from simnas.search.results.reading import Naming
from simnas.search.state.trial import Trial
from simnas.spaces.base import Cell

Curve = Sequence[tuple[Any, float | None]]
"""The value or the metrics after each step from 1, with the seconds so far."""


class TableExecutor(InlineExecutor):
    """The search sees a curve only as far as it lets its trial run."""

    def __init__(self, curve_of: Callable[[Cell], Curve], naming: Naming) -> None:
        super().__init__(self._replay)
        self._curve_of, self._naming = curve_of, naming

    def _replay(self, trial: Trial, report: Reporter) -> Ending:
        curve = self._curve_of(trial.cell)
        for step, (result, seconds) in enumerate(curve, 1):
            if report(step, result, seconds):
                return Ending(Outcome(None, seconds, None))
        return Ending(Outcome.of_reading(self._naming.read(*curve[-1])))
