"""Scales on which values become the *targets* of a Gaussian process. Higher is better in both.

Ranks suit a space of separate cells, since no odd value can disturb them. With ranges a search must
home in on an optimum, and needs the shape of the hill, which only the values themselves have.
"""

from functools import cached_property

import numpy as np

from simnas.support.arrays import Floats
from simnas.surrogates.ranks import NormalScores, normal_scores

_FIRST_RESULTS = 15  # The first results are nearly random, so they show what a typical gap is.
_DIVERGED = 1000.0  # A value so many typical gaps below the best is taken for an accident.


class RankScale:
    """Targets are the normal quantiles of the values' ranks."""

    def __init__(self, values: Floats) -> None:
        self.targets = normal_scores(values)
        self._values = values

    def target_of(self, values: Floats | float) -> Floats:
        return self._scores.of(values)

    @cached_property
    def _scores(self) -> NormalScores:
        return NormalScores(self._values)

    def values_of(self, targets: Floats) -> Floats:
        return 2 * np.interp(targets, *self._halves_by_target)  # Halves cannot overflow.

    @cached_property
    def _halves_by_target(self) -> tuple[Floats, Floats]:
        known, places = np.unique(self._values, return_index=True)
        return self.targets[places], known / 2


class BentScale:
    """Targets are −log(1 + bend · gap), where a *gap* is a distance below the best value.

    A smooth hill needs no bend, and losses that span many powers of ten need much. See Snelson,
    Rasmussen and Ghahramani (2003), Warped Gaussian Processes.
    """

    def __init__(self, values: Floats, bend: float) -> None:
        self._best, self._half_gap = values.max(), _half_of_a_typical_gap(values)
        self._bend = bend
        self.gaps = self._gaps_of(values)
        """These are in units of a typical gap."""
        self.targets = -np.log1p(bend * self.gaps)

    def target_of(self, values: Floats | float) -> Floats:
        """Return the targets of any values. Above the best one, the scale goes on straight."""
        gaps = self._bend * self._gaps_of(values)
        return -np.log1p(np.maximum(gaps, 0)) - np.minimum(gaps, 0)

    def values_of(self, targets: Floats) -> Floats:
        gaps = np.expm1(np.maximum(-targets, 0)) - np.maximum(targets, 0)
        return self._best - 2 * gaps / self._bend * self._half_gap

    def _gaps_of(self, values: Floats | float) -> Floats:
        return (self._best / 2 - values / 2) / self._half_gap  # Halves cannot overflow.


def without_accidents(values: Floats) -> Floats:
    """Return the values with NaN for each that is absurdly bad, such as a diverged loss."""
    known = values[~np.isnan(values)]
    if not len(known):
        return values
    half_gaps = known.max() / 2 - values / 2
    return np.where(half_gaps / _DIVERGED > _half_of_a_typical_gap(known), np.nan, values)


def _half_of_a_typical_gap(values: Floats) -> float:
    half_gaps = values.max() / 2 - values / 2
    first = np.sort(half_gaps[half_gaps > 0][:_FIRST_RESULTS])
    return float(first[len(first) // 2]) if len(first) else 1.0
