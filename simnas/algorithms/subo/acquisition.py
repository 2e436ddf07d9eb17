"""The acquisition function: what training a candidate is worth, given all results so far.

A cell's *score* is the logarithm of the improvement that is expected of it, times its chance of
meeting every limit. The prices of its risk of failing and of its training time are taken off.
"""

from bisect import bisect, insort
from collections.abc import Sequence, Set
from math import nan

import numpy as np
from moocore import is_nondominated
from scipy.special import log_ndtr, ndtri

from simnas.algorithms.goal import Goal
from simnas.algorithms.result import FAILED, Result
from simnas.algorithms.settings import SuBOSettings
from simnas.algorithms.subo.features import Batch, Features
from simnas.algorithms.subo.hypervolume import HypervolumeImprovement
from simnas.spaces.base import Cell
from simnas.support.arrays import Floats, Ints, Singles
from simnas.surrogates.failures import FailureRisk
from simnas.surrogates.forecast import Forecast
from simnas.surrogates.gaussian_process import GaussianProcess
from simnas.surrogates.points import Points
from simnas.surrogates.priors import FOR_CHOICES, FOR_LIMITS, FOR_RANGES, FOR_RANKS
from simnas.surrogates.warping import gaps_below_best, without_accidents

FEWEST_RESULTS = 2
"""A model needs a difference to learn from."""

_LEAST_DEVIATION = 1e-6
_PRICE_OF_FAILURE = 30.0
# A model can be so sure of itself that it expects next to nothing of safe cells, and would run any
# risk. So log improvements below this count on a logarithmic scale again, as with heavy tails.
_HOPELESS = -8.0
_TYPICAL_CELLS = 80
_STALLED_TRIALS, _NEGLIGIBLE_GAP = 2, 0.02
_DECIMALS = 7  # Scores are rounded, so that the order of a sum's terms cannot break a tie.


class Acquisition:
    """Keeps the results, and a model of each objective and each limit."""

    def __init__(
        self, features: Features, goal: Goal, settings: SuBOSettings, has_ranges: bool
    ) -> None:
        self._features, self._goal, self._settings = features, goal, settings
        self._cells: list[Cell] = []
        self._seconds: list[float] = []
        self._numbers: list[Sequence[float]] = []
        self._noises: list[float] = []
        self._ascending: list[float] = []  # These are the merits so far.
        self._trained = self.tried = features.points_of([])
        """The points of the trained cells, and then of the pending ones."""
        priors = [FOR_RANGES if has_ranges else FOR_CHOICES] * goal.objectives
        self._models = list(map(GaussianProcess, priors + [FOR_LIMITS] * goal.limits))
        self._time = GaussianProcess(FOR_RANKS)
        self.successes, self.any_failed, self._is_timed = 0, False, False
        self.is_exploring = False
        """Whether this turn distrusts the model, which is too sure of the basin that it knows."""

    def learn(self, cell: Cell, result: Result) -> None:
        self._cells.append(cell)
        self._seconds.append(result.seconds or nan)
        self._numbers.append([nan] * len(self._models) if result.failed else result.numbers)
        if not result.failed:
            insort(self._ascending, result.merit)
        self._noises.append(0.0 if result.failed else self._noise_of(result))

    def update(self, pending: Set[Cell]) -> None:
        """Bring the models up to date, if there are enough successes."""
        points_of = self._features.points_of
        if new := self._cells[self._trained.size :]:
            self._trained = Points.joined([self._trained, points_of(new)])
        self.tried = self._trained
        if pending:
            self.tried = Points.joined([self.tried, points_of(sorted(pending, key=str))])
        numbers = np.array(self._numbers, np.float64).reshape(-1, len(self._models))
        has_failed = np.isnan(without_accidents(numbers[:, 0])) | ~np.isfinite(numbers).all(axis=1)
        numbers[has_failed] = nan
        self.successes, self.any_failed = int((~has_failed).sum()), bool(has_failed.any())
        if self.any_failed:
            outcomes = dict(enumerate(np.where(has_failed, FAILED, 0.0).tolist()))
            self._risk = FailureRisk(self._measures_at, outcomes)
        if self.successes >= FEWEST_RESULTS:
            self._models[0].update(self._with_noises(self.tried), numbers[:, 0])
            for model, column in zip(self._models[1:], numbers.T[1:], strict=True):
                model.update(self.tried, column)
            self._find_leaders(numbers, np.flatnonzero(~has_failed))
            # A front or a limit spreads the trials by itself.
            may_explore = self._goal.is_plain and self.tried.size % 2 == 0
            self.is_exploring = may_explore and _is_stalled(numbers[~has_failed, 0])
            self._update_time(np.where(has_failed, nan, self._seconds))

    def parents(self, count: int, rng: np.random.Generator) -> tuple[list[int], Batch]:
        """Return the places of the best trained cells, best first, or of some on the front."""
        leaders = rng.permutation(self._leaders) if self._hypervolume else self._leaders
        places = leaders[:count].tolist()
        return places, Batch([self._cells[at] for at in places], self._trained.taken(places))

    def drawn_gains(self, points: Points, count: int, rng: np.random.Generator) -> Floats:
        return self._models[0].drawn_gains(points, count, rng)

    def believed_best(self) -> Cell | None:
        """Return the trained cell within the limits that is likeliest to be best without luck."""
        places = self._models[0].places
        allowed = np.flatnonzero(np.isin(places, self._within))
        if not len(allowed):
            return None
        # A model takes for luck all that it cannot explain, although much of that is the cell's
        # own. So its result keeps half the say.
        model = GaussianProcess(FOR_RANKS._replace(curvature=FOR_RANGES.curvature))
        merits = np.array([self._numbers[place][0] for place in places.tolist()])
        model.update(self._trained.taken(places), merits)
        beliefs = model.denoised + model.warping.targets
        return self._cells[places[allowed[beliefs[allowed].argmax()]]]

    def predicted_merits(self, cells: Sequence[Cell]) -> Floats:
        return self._models[0].predict(self._features.points_of(cells))

    def risks(self, points: Points) -> Floats:
        """Return how much likelier each point is to fail than the cells that have worked."""
        return self._risk.at(points.measures())

    def of_cells(self, cells: Sequence[Cell]) -> Floats:
        return self.of_points(self._features.points_of(cells), cells)

    def of_points(self, points: Points, cells: Sequence[Cell] = ()) -> Floats:
        """Return the points' scores. Given their cells, known metrics are not modelled."""
        objectives = self._goal.objectives
        forecasts = [self._forecast(place, points, cells) for place in range(len(self._models))]
        scores = self._log_improvements(forecasts[:objectives])
        for model, (means, deviations) in zip(
            self._models[objectives:], forecasts[objectives:], strict=True
        ):
            scores += log_ndtr((means - model.warping.target_of(0.0)) / deviations)
        if self.any_failed:
            scores = np.maximum(scores, _HOPELESS) - np.log1p(np.maximum(_HOPELESS - scores, 0))
            scores -= _PRICE_OF_FAILURE * self.risks(points)
        if self._is_timed:
            doublings = self._time.predict(points)
            scores -= self._settings.cost_weight * doublings
        return scores.round(_DECIMALS)

    def _noise_of(self, result: Result) -> float:
        """Return the variance of an estimate's normal score, among the merits so far."""
        if not result.deviation:
            return 0.0
        ends = result.merit - result.deviation, result.merit + result.deviation
        ranks = np.array([bisect(self._ascending, end) for end in ends])
        low, high = ndtri((ranks + 0.5) / (len(self._ascending) + 1))
        return ((high - low) / 2) ** 2

    def _with_noises(self, points: Points) -> Points:
        if not any(self._noises):
            return points
        return points._replace(noises=np.pad(self._noises, (0, points.size - len(self._noises))))

    def _forecast(self, place: int, points: Points, cells: Sequence[Cell]) -> Forecast:
        model = self._models[place]
        if not (cells and place in self._goal.known):
            return model.forecast(points)
        targets = model.warping.target_of(np.array(list(map(self._goal.known[place], cells))))
        return Forecast(targets, np.full(len(cells), _LEAST_DEVIATION))

    def _log_improvements(self, forecasts: list[Forecast]) -> Floats:
        if not len(self._within):  # Until a cell fits, fitting is all that counts.
            return np.zeros(len(forecasts[0].means))
        exploration = self._settings.exploration
        if not self.is_exploring:
            exploration = min(exploration, 1.0)
        bold = [
            Forecast(means, np.maximum(exploration * deviations, _LEAST_DEVIATION))
            for means, deviations in forecasts
        ]
        if self._hypervolume:
            return self._hypervolume.logarithms(bold)
        return bold[0].log_expected_improvement(self._to_beat)

    def _find_leaders(self, numbers: Floats, worked: Ints) -> None:
        """Find the results that lead, and what a new one has to beat."""
        objectives = self._goal.objectives
        merits, margins = numbers[:, :objectives], numbers[worked, objectives:]
        self._within = within = worked[(margins >= 0).all(axis=1)]
        self._hypervolume: HypervolumeImprovement | None = None
        if not len(within):
            shortfalls = (np.minimum(margins, 0) / (margins.std(axis=0) + _LEAST_DEVIATION)).sum(1)
            self._leaders = worked[np.argsort(-shortfalls, kind="stable")]
        elif objectives == 1:
            self._leaders = within[np.argsort(-merits[within, 0], kind="stable")]
            merit = self._models[0]
            is_within = np.isin(merit.places, within) if self._goal.limits else slice(None)
            # A long search may have forgotten every result within the limits.
            beaten = merit.denoised[is_within]
            self._to_beat = (
                beaten.max() if len(beaten) else merit.warping.target_of(merits[within].max())
            )
        else:
            self._leaders = within[is_nondominated(merits[within], maximise=True)]
            models = self._models[:objectives]
            front = [
                model.warping.target_of(column)
                for model, column in zip(models, merits[self._leaders].T, strict=True)
            ]
            sample = self._features.sample_points
            typical = sample.taken(range(min(sample.size, _TYPICAL_CELLS)))
            self._hypervolume = HypervolumeImprovement(
                np.column_stack(front),
                [model.warping.targets for model in models],
                [model.forecast(typical) for model in models],
            )

    def _update_time(self, seconds: Floats) -> None:
        timed = np.flatnonzero(~np.isnan(seconds))
        self._is_timed = bool(self._settings.cost_weight) and len(timed) >= FEWEST_RESULTS
        if self._is_timed:
            self._time.update(self._trained.taken(timed), np.log2(seconds[timed]))

    def _measures_at(self, places: Sequence[int]) -> Singles:
        return self._trained.taken(places).measures()


def _is_stalled(merits: Floats) -> bool:
    """Say whether the last few results have gained next to nothing on the earlier ones."""
    return bool((gaps_below_best(merits)[:-_STALLED_TRIALS] <= _NEGLIGIBLE_GAP).any())
