"""Which trials a running one may be stopped in favour of, when more than one metric counts."""

from bisect import bisect_right
from collections.abc import Callable
from operator import ge, itemgetter

from simnas.algorithms.result import Result
from simnas.search.results.metrics import Metrics
from simnas.search.results.reading import SECONDS
from simnas.search.state.events import Report
from simnas.search.state.history import History
from simnas.search.state.trial import Trial
from simnas.spaces.base import Cell

Merits = tuple[float, ...]


class Rivals:
    """A trial's *rivals* have ended within the limits, and are no worse in any further objective.

    So a trial that would end behind a rival in the first objective could not be on the front. A
    further objective may still be changing, so a rival must also have been no worse at that step.
    """

    def __init__(self) -> None:
        self._reported: dict[Cell, Metrics] = {}  # This spares a pass over each whole curve.
        self._latest: dict[Cell, tuple[int, Merits]] = {}
        # A size or a latency seldom changes in a training, so only the steps of changes are kept.
        self._changes: dict[Cell, list[tuple[int, Merits]]] = {}
        self._finals: dict[Cell, Merits] = {}

    def note(self, event: Report, trial: Trial, history: History) -> list[str]:
        """Take in a report, and return the metrics that the trial has yet to report."""
        reported = self._reported.setdefault(trial.cell, {})
        reported |= event.metrics
        seconds = history.full_seconds(event.seconds, event.step)
        numbers = {**reported, **trial.metrics, SECONDS: seconds, history.objective_name: 0.0}
        if lacking := history.criteria.lacking(numbers):
            return lacking
        further = history.criteria.merits(numbers)[1:]
        self._latest[trial.cell] = event.step, further
        changes = self._changes.setdefault(trial.cell, [])
        if not changes or changes[-1][1] != further:
            changes.append((event.step, further))
        return []

    def finish(self, trial: Trial, result: Result, history: History) -> None:
        self._reported.pop(trial.cell, None)
        self._latest.pop(trial.cell, None)
        if result.failed or result.violation or not history.criteria.admits(trial.cell):
            self._changes.pop(trial.cell, None)
        else:
            self._finals[trial.cell] = result.others

    def forget(self, cell: Cell) -> None:
        self._changes.pop(cell, None)
        self._finals.pop(cell, None)

    def shown_with(self, cell: Cell) -> Callable[[Cell], bool]:
        """Return a test for a running trial and its rivals, as of its latest whole report.

        It is no set, since a stopper mostly needs only the first few rivals of very many.
        """
        if cell not in self._latest:
            return lambda other: other == cell
        step, own = self._latest[cell]

        def is_shown(other: Cell) -> bool:
            if (final := self._finals.get(other)) is None:
                return other == cell
            return all(map(ge, final, own)) and all(map(ge, self._at(other, step), own))

        return is_shown

    def _at(self, cell: Cell, step: int) -> Merits:
        """Return an ended trial's further merits at a step, or else at the first that it has."""
        if not (changes := self._changes.get(cell)):
            return self._finals[cell]
        return changes[max(bisect_right(changes, step, key=itemgetter(0)) - 1, 0)][1]
