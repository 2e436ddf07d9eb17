"""The warping of the outputs, which turns values into a model's *targets*. Higher is better.

Ranks suit a predictor of cells' order, since no odd value can disturb them. A search must home in
on an optimum and add up the effects of choices, and for both it needs the values themselves.
Either way, the targets do not depend on the values' unit.
"""

from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from simnas.support.arrays import Floats

_TAIL = 0.05  # Normal scores leave out this share of the distribution at each end.
_INSET = 1e-3  # This share of the outermost gaps is kept for targets beyond the known ones.
_FIRST_RESULTS = 15  # The first results are nearly random, so they show what a typical gap is.
_DIVERGED = 1000.0  # A value so many typical gaps below the best is taken for an accident.


def normal_scores(values: Floats) -> Floats:
    """Return numbers in the same order as the values, spread like a standard normal sample."""
    ordered = np.sort(values)
    below = ordered.searchsorted(values, "left")
    below_or_equal = ordered.searchsorted(values, "right")
    percentiles = (below + below_or_equal) / (2 * len(values))
    return ndtri(_TAIL + (1 - 2 * _TAIL) * percentiles)


class RankWarping:
    """Targets are the normal quantiles of the values' ranks."""

    def __init__(self, values: Floats) -> None:
        self.targets = normal_scores(values)
        self._values = values

    def target_of(self, values: Floats | float) -> Floats:
        """Return the targets of any values, with 0 for NaN. Unheard-of values keep their order."""
        known, targets = self._ascending
        if len(known) < 2:
            return np.zeros(np.shape(values))
        # Each end goes on at the slope of the fifth of the values next to it, but levels off.
        inner = max(len(known) // 5, 1)
        with np.errstate(over="ignore", invalid="ignore"):
            above = np.maximum(values - known[-1], 0) / (known[-1] - known[-1 - inner])
            below = np.maximum(known[0] - values, 0) / (known[inner] - known[0])
            within = np.interp(values, known, targets)
            return np.nan_to_num(within + np.tanh(above) - np.tanh(below))

    def values_of(self, targets: Floats) -> Floats:
        """Return values within the known ones' range. Unheard-of targets keep their order."""
        known, known_targets = self._ascending
        # Dividing by a power of two is exact, and keeps the slopes between huge values finite.
        _, power = np.frexp(max(-known[0], known[-1]))
        knots = np.ldexp(np.concatenate([known[:1], known, known[-1:]]), -power)
        lower_gap, upper_gap = knots[2] - knots[1], knots[-2] - knots[-3]
        knots[1] += _INSET * lower_gap
        knots[-2] -= _INSET * upper_gap
        shares = np.concatenate([[0], ndtr(known_targets), [1]])
        return np.ldexp(np.interp(ndtr(targets), shares, knots), power).clip(known[0], known[-1])

    @cached_property
    def _ascending(self) -> tuple[Floats, Floats]:
        """The distinct values in ascending order, and their targets."""
        known, places = np.unique(self._values, return_index=True)
        return known, self.targets[places]


class LogWarping:
    """Targets are −log(1 + curvature · gap), where a *gap* is a distance below the best value.

    A smooth hill needs no curvature, and losses that span many powers of ten need much. See
    Snelson, Rasmussen and Ghahramani (2003), Warped Gaussian Processes.
    """

    def __init__(self, values: Floats, curvature: float) -> None:
        self._best, self._half_gap = values.max(), _half_of_a_typical_gap(values)
        self._curvature = curvature
        self.gaps = self._gaps_of(values)
        """These are in units of a typical gap."""
        self.targets = -np.log1p(curvature * self.gaps)

    def target_of(self, values: Floats | float) -> Floats:
        """Return the targets of any values. Above the best one, the warping goes on straight."""
        gaps = self._curvature * self._gaps_of(values)
        return -np.log1p(np.maximum(gaps, 0)) - np.minimum(gaps, 0)

    def values_of(self, targets: Floats) -> Floats:
        gaps = np.expm1(np.maximum(-targets, 0)) - np.maximum(targets, 0)
        return self._best - 2 * gaps / self._curvature * self._half_gap

    def _gaps_of(self, values: Floats | float) -> Floats:
        return (self._best / 2 - values / 2) / self._half_gap  # Halves cannot overflow.


def gaps_below_best(values: Floats) -> Floats:
    """Return how far each value lies below the best, in units of a typical gap."""
    return LogWarping(values, 1.0).gaps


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
