"""The Gaussian process, which follows one metric as its results come in."""

from math import ceil

import numpy as np

from simnas.support.arrays import Floats, Ints
from simnas.surrogates.forecast import Forecast
from simnas.surrogates.likelihood import Hyperparameters, likeliest_hyperparameters
from simnas.surrogates.points import Points
from simnas.surrogates.posterior import Posterior
from simnas.surrogates.priors import Priors

_MEMORY = 250  # This keeps a search's steps quick, however long it runs.
_RESULTS_BETWEEN_SELECTIONS = 25
_GROWTH_BETWEEN_FITS = 1.2
_MOST_ASSUMED = 100


class GaussianProcess:
    """Predicts *targets*, which its `warping` turns into values.

    Most results are a cheap update, and now and then the hyperparameters are fitted anew. What it
    predicts depends on the results alone, and not on when it was updated.

    If it `forgets`, it learns from a selection of the results, as a search must. Otherwise it
    learns from all, and the time of an update may change the last digits.
    """

    def __init__(self, priors: Priors, forgets: bool = True) -> None:
        self._priors, self._forgets = priors, forgets
        self._hyperparameters: Hyperparameters
        self._fitted_on = self._selected = np.empty(0, np.int64)
        self.places: Ints = np.empty(0, np.int64)
        """The places of the results that it has learnt."""

    def update(self, points: Points, values: Floats) -> None:
        """Learn from all results so far. A failure has NaN, and points without a value are pending.

        At least one value must be known, and higher ones are better. Values may change from call
        to call, but the point of a result may not.
        """
        known = np.flatnonzero(~np.isnan(values))
        self._fit(points, values, known[: _results_at_last_fit(len(known))])
        self._observe(points, values, known)
        self.warping = self._hyperparameters.warping(values[self.places])
        self._observed.set_targets(self.warping.targets)
        self.denoised = self._observed.denoised()
        """For each of `places`, the target that is expected of another training."""
        self._posterior = self._observed
        if len(known) < points.size:
            # There is no use in being curious about failed or pending cells. A pending one also
            # collects whatever gain lies there, so that further trials go elsewhere.
            unknown = np.setdiff1d(np.arange(points.size), known)[-_MOST_ASSUMED:]
            ceilings = np.where(unknown < len(values), np.inf, self.denoised.max())
            self._posterior = self._observed.assuming(points.taken(unknown), ceilings)

    def forecast(self, points: Points) -> Forecast:
        """Return the mean and the deviation of each point's target."""
        return self._posterior.forecast(points)

    def means(self, points: Points) -> Floats:
        """Return the mean of each point's target."""
        return self._posterior.means(points)

    def drawn_gains(self, points: Points, count: int, rng: np.random.Generator) -> Floats:
        """Return `count` rows of guesses at how much each later point's target beats the first's.

        They range from what is expected to a full draw from the posterior (Thompson sampling).
        """
        means, errors = self._posterior.gains(points, rng.standard_normal((count, points.size - 1)))
        return means + rng.random((count, 1)) * errors

    def predict(self, points: Points) -> Floats:
        """Return the median of each point's value."""
        return self.warping.values_of(self.means(points))

    def distances(self, left: Points, right: Points) -> Floats:
        """Return how far apart the kernel takes each left and each right point to be: 0 to 1."""
        return self._hyperparameters.kernel.distances(left, right)

    def _fit(self, points: Points, values: Floats, places: Ints) -> None:
        """Fit the hyperparameters to the results at those places, unless that has been done."""
        if not np.array_equal(places, self._fitted_on):
            kept = places[_selection(values[places])]
            self._hyperparameters = likeliest_hyperparameters(
                points.taken(kept), values[kept], self._priors
            )
            self._fitted_on = places
            self._selected = np.empty(0, np.int64)  # The factor is that of the old kernel.

    def _observe(self, points: Points, values: Floats, known: Ints) -> None:
        """Factorise the results up to the last fit or selection at once, and add the later ones."""
        settled = len(self._fitted_on)
        selected = known[:settled]
        if self._forgets and len(known) > _MEMORY:
            settled = max(settled, len(known) - len(known) % _RESULTS_BETWEEN_SELECTIONS)
            selected = known[_selection(values[known[:settled]])]
        places = np.append(selected, known[settled:])
        goes_on = np.array_equal(places[: len(self.places)], self.places)
        if not (goes_on and np.array_equal(selected, self._selected)):
            at_once = selected if self._forgets else places  # This spares a copy of a large factor.
            self._observed = Posterior(self._hyperparameters.kernel, points.taken(at_once))
            self._selected = selected
        new = places[self._observed.points.size :]
        if self._forgets:
            # One at a time, they are rounded in a resumed search just as they were at first.
            for place in new.tolist():
                self._observed = self._observed.with_points(points.taken([place]))
        elif len(new):
            self._observed = self._observed.with_points(points.taken(new))
        self.places = places


def _selection(values: Floats) -> Ints:
    """Return the places of about `_MEMORY` values: two thirds are the best, a third is spread."""
    places = np.arange(len(values))
    if len(values) <= _MEMORY:
        return places
    best = np.argsort(-values, kind="stable")[: _MEMORY * 2 // 3]
    stride = ceil(3 * len(values) / _MEMORY)
    spread_from_newest = places[::-stride]
    return np.append(best, np.setdiff1d(spread_from_newest, best, assume_unique=True))


def _results_at_last_fit(count: int) -> int:
    """Return how many results there were when a fit was last due. Fits grow ever rarer."""
    last = 1
    while (due := ceil(_GROWTH_BETWEEN_FITS * last)) <= count:
        last = due
    return last
