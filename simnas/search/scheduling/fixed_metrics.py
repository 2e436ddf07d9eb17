"""Which limited metrics training does not change, such as a size. A breach of those is final."""

from simnas.algorithms.criteria import Criteria
from simnas.search.results.metrics import Metrics
from simnas.search.results.reading import SECONDS
from simnas.search.state.events import Report
from simnas.search.state.trial import Trial
from simnas.spaces.base import Cell

_FEWEST_TRAININGS, _FEWEST_REPORTS = 2, 3


class FixedMetrics:
    """A metric is *fixed* if a few whole trainings, and all others so far, have left it as it was.

    An accuracy also stands still in a training that learns nothing. So a running trial's own first
    reports must bear that out too.
    """

    def __init__(self) -> None:
        self._changing = {SECONDS}
        self._whole_trainings = 0
        self._firsts: dict[Cell, Metrics] = {}
        self._report_counts: dict[Cell, int] = {}

    def note(self, event: Report, trial: Trial, criteria: Criteria) -> None:
        self._report_counts[trial.cell] = self._report_counts.get(trial.cell, 0) + 1
        self._compare(trial.cell, event.metrics, criteria)

    def finish(self, trial: Trial, criteria: Criteria) -> None:
        is_curve = self._report_counts.pop(trial.cell, 0) >= _FEWEST_REPORTS
        if trial.state == "complete":
            self._compare(trial.cell, trial.metrics, criteria)
            self._whole_trainings += is_curve
        self._firsts.pop(trial.cell, None)

    def rule_out(self, cell: Cell, criteria: Criteria) -> bool:
        """Say whether a running trial breaks a limit on a fixed metric."""
        if self._whole_trainings < _FEWEST_TRAININGS or self._report_counts[cell] < _FEWEST_REPORTS:
            return False
        fixed = self._firsts[cell].keys() - self._changing
        return any(criteria.breaks(name, self._firsts[cell]) for name in fixed)

    def _compare(self, cell: Cell, metrics: Metrics, criteria: Criteria) -> None:
        firsts = self._firsts.setdefault(cell, {})
        for name in criteria.limits.keys() & metrics.keys():
            if firsts.setdefault(name, metrics[name]) != metrics[name]:
                self._changing.add(name)
