"""What training a candidate is worth, in the light of all results so far.

A cell's *promise* is the logarithm of the improvement that is expected of it, less the prices of
its risk of failing and of its training time.
"""

from collections.abc import Sequence, Set
from math import nan

import numpy as np

from simnas.algorithms.result import FAILED, Result
from simnas.algorithms.settings import SuBOSettings
from simnas.algorithms.subo.improvement import log_expected_improvement
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats, Singles
from simnas.surrogates.evidence import FOR_RANGES, FOR_RANKS
from simnas.surrogates.failures import FailureRisk
from simnas.surrogates.metric_model import MetricModel
from simnas.surrogates.points import Points
from simnas.surrogates.scales import without_accidents

FEWEST_RESULTS = 2
"""A model needs a difference to learn from."""

_LEAST_EXPLORATION = 1e-3
_PRICE_OF_FAILURE = 30.0
_DECIMALS = 7  # Promises are rounded, so that the order of a sum's terms cannot break a tie.


class Promise:
    """Keeps the results, and the models of them."""

    def __init__(self, space: Space, settings: SuBOSettings) -> None:
        self._space, self._settings = space, settings
        self._cells: list[Cell] = []
        self._results: list[Result] = []
        self._trained = self.tried = self.points_of([])
        """The points of the trained cells, and then of the pending ones."""
        self._merit = MetricModel(FOR_RANGES if space.has_ranges else FOR_RANKS)
        self._time = MetricModel(FOR_RANKS)
        self._exploration = max(settings.exploration, _LEAST_EXPLORATION)
        self.successes, self.any_failed, self._is_timed = 0, False, False

    def learn(self, cell: Cell, result: Result) -> None:
        self._cells.append(cell)
        self._results.append(result)

    def points_of(self, cells: Sequence[Cell]) -> Points:
        return Points.of(self._space.coordinates(cells))

    def update(self, pending: Set[Cell]) -> None:
        """Bring the models up to date, if there are at least two successes."""
        if new := self._cells[self._trained.size :]:
            self._trained = Points.joined([self._trained, self.points_of(new)])
        self.tried = self._trained
        if pending:
            self.tried = Points.joined([self.tried, self.points_of(sorted(pending, key=str))])
        merits = np.array([nan if result.failed else result.merit for result in self._results])
        merits = without_accidents(merits)
        has_failed = np.isnan(merits)
        self.successes, self.any_failed = int((~has_failed).sum()), bool(has_failed.any())
        if self.any_failed:
            outcomes = dict(enumerate(np.where(has_failed, FAILED, 0.0).tolist()))
            self._risk = FailureRisk(self._measures_at, outcomes)
        if self.successes >= FEWEST_RESULTS:
            self._merit.update(self.tried, np.append(merits, [nan] * len(pending)))
        if self._settings.cost_weight:
            seconds = np.array([result.seconds or nan for result in self._results])
            timed = np.flatnonzero(~np.isnan(seconds) & ~has_failed)
            self._is_timed = len(timed) >= FEWEST_RESULTS
            if self._is_timed:
                self._time.update(self._trained.taken(timed), np.log2(seconds[timed]))

    def best_cells(self, count: int) -> list[Cell]:
        """Return the best trained cells, the very best first."""
        model = self._merit
        best_first = np.argsort(-model.scale.targets, kind="stable")[:count]
        return [self._cells[place] for place in model.places[best_first].tolist()]

    def predicted_merits(self, cells: Sequence[Cell]) -> Floats:
        return self._merit.scale.values_of(self._merit.forecast(self.points_of(cells)).means)

    def risks(self, points: Points) -> Floats:
        """Return how much likelier each point is to fail than the cells that have worked."""
        return self._risk.at(points.measures())

    def of_cells(self, cells: Sequence[Cell]) -> Floats:
        return self.of_points(self.points_of(cells))

    def of_points(self, points: Points) -> Floats:
        means, deviations = self._merit.forecast(points)
        promises = log_expected_improvement(
            means - self._merit.denoised.max(), self._exploration * deviations
        )
        if self.any_failed:
            promises -= _PRICE_OF_FAILURE * self.risks(points)
        if self._is_timed:
            doublings = self._time.scale.values_of(self._time.forecast(points).means)
            promises -= self._settings.cost_weight * doublings
        return promises.round(_DECIMALS)

    def _measures_at(self, places: Sequence[int]) -> Singles:
        return self._trained.taken(places).measures()
