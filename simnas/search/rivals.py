"""Which trials a running one may be stopped in favour of, when more than one metric counts."""

from simnas.algorithms.result import Result
from simnas.search.events import Report
from simnas.search.history import History
from simnas.search.metrics import SECONDS, Metrics
from simnas.search.trials import Trial
from simnas.spaces.base import Cell

Merits = tuple[float, ...]


class Rivals:
    """A trial's *rivals* have ended within the limits, and are no worse in any further objective.

    So a trial that would end behind a rival in the first objective could not be on the front. A
    further objective may still be changing, so a rival must also have been no worse at that step.
    """

    def __init__(self) -> None:
        self.reported: dict[Cell, Metrics] = {}
        """The latest value of each metric that a running trial has reported."""
        self._by_step: dict[Cell, dict[int, Merits]] = {}
        self._finals: dict[Cell, Merits] = {}

    def note(self, event: Report, trial: Trial, history: History) -> list[str]:
        """Take in a report, and return the metrics that the trial has yet to report."""
        reported = self.reported[trial.cell] = self.reported.get(trial.cell, {}) | event.metrics
        seconds = history.full_seconds(event.seconds, event.step)
        numbers = reported | trial.metrics | {SECONDS: seconds, history.objective_name: 0.0}
        if not (lacking := history.criteria.lacking(numbers)):
            self._by_step.setdefault(trial.cell, {})[event.step] = history.criteria.merits(numbers)[
                1:
            ]
        return lacking

    def finish(self, trial: Trial, result: Result, history: History) -> None:
        self.reported.pop(trial.cell, None)
        if result.failed or result.violation or not history.criteria.admits(trial.cell):
            self._by_step.pop(trial.cell, None)
        else:
            self._finals[trial.cell] = result.others

    def of(self, cell: Cell) -> set[Cell]:
        """Return the rivals of a running trial, at its latest report that lacked no metric."""
        if cell not in self._by_step:
            return set()
        step, own = next(reversed(self._by_step[cell].items()))
        return {
            other
            for other, final in self._finals.items()
            if _no_worse(final, own) and _no_worse(self._at(other, step), own)
        }

    def _at(self, cell: Cell, step: int) -> Merits:
        by_step = self._by_step.get(cell, {})
        if step not in by_step:
            step = max((at for at in by_step if at < step), default=min(by_step, default=step))
        return by_step.get(step, self._finals[cell])


def _no_worse(merits: Merits, others: Merits) -> bool:
    return all(merit >= other for merit, other in zip(merits, others, strict=True))
