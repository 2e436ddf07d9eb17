"""A Gaussian process that follows one metric through a search."""

from math import ceil

import numpy as np

from simnas.support.arrays import Floats, Ints
from simnas.surrogates.evidence import Fit, Priors, likeliest_fit
from simnas.surrogates.gaussian_process import SEARCH_MEMORY, remembered
from simnas.surrogates.kriging import Forecast, Kriging
from simnas.surrogates.points import Points

_GROWTH_BETWEEN_FITS = 1.2
_MOST_ASSUMED = 100


class MetricModel:
    """What it predicts depends on the results alone, and not on when it was updated."""

    def __init__(self, priors: Priors) -> None:
        self._priors = priors
        self._fit: Fit
        self._fitted_on = np.empty(0, np.int64)
        self.places: Ints
        """The places of the results that the process has learnt."""

    def update(self, points: Points, values: Floats) -> None:
        """Learn from all results so far. A failure has NaN, and points without a value are pending.

        At least two values must be known, and higher ones are better.
        """
        known = np.flatnonzero(~np.isnan(values))
        self._refit(points, values, known[: _results_at_last_fit(len(known))])
        self.places = known[remembered(values[known], SEARCH_MEMORY)]
        self.scale = self._fit.scale(values[self.places])
        self._process = Kriging(self._fit.variogram, points.taken(self.places), self.scale.targets)
        self.denoised = self._process.denoised()
        """For each of `places`, the target that is expected of another training."""
        if len(known) < points.size:
            # There is no use in being curious about failed or pending cells. A pending one also
            # collects whatever gain lies there, so that further trials go elsewhere.
            unknown = np.setdiff1d(np.arange(points.size), known)[-_MOST_ASSUMED:]
            ceilings = np.where(unknown < len(values), np.inf, self.denoised.max())
            self._process = self._process.assuming(points.taken(unknown), ceilings)

    def forecast(self, points: Points) -> Forecast:
        """Predict the points' targets, which `scale` turns into values."""
        return self._process.forecast(points)

    def _refit(self, points: Points, values: Floats, places: Ints) -> None:
        if not np.array_equal(places, self._fitted_on):
            kept = places[remembered(values[places], SEARCH_MEMORY)]
            self._fit = likeliest_fit(points.taken(kept), values[kept], self._priors)
            self._fitted_on = places


def _results_at_last_fit(count: int) -> int:
    """Return how many results there were when a fit was last due. Fits grow ever rarer."""
    last = 2
    while (due := ceil(_GROWTH_BETWEEN_FITS * last)) <= count:
        last = due
    return last
