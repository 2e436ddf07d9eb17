"""Finds the variogram, and the bend of the scale, that are most probable given some results."""

from math import log
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotri
from scipy.optimize import fmin_l_bfgs_b

from simnas.support.arrays import Floats
from simnas.surrogates.kriging import factor_of_differences
from simnas.surrogates.points import Points
from simnas.surrogates.scales import BentScale, RankScale
from simnas.surrogates.variogram import Variogram, part_distances

_LEAST_NOISE, _LEAST_VARIANCE = 1e-11, 1e-30
_WIDEST_SURPRISE = 10.0  # The fit stays within this many deviations of each prior.
_MOST_STEPS = 25
_TOLERANCE = 1e-4 / np.finfo(float).eps  # This is a relative change of 0.01%, in SciPy's unit.


class Belief(NamedTuple):
    """A log-normal prior."""

    median: float
    deviation: float
    """That of the logarithm."""


class Priors(NamedTuple):
    """What is believed before any result. Weights are further divided by the number of terms."""

    number: Belief
    category: Belief
    part: Belief
    trend: Belief
    noise: Belief
    bend: Belief | None
    """Without one, the process works on ranks."""


FOR_RANKS = Priors(
    number=Belief(16.0, 1.1),
    category=Belief(1.0, 1.1),
    part=Belief(6.0, 1.1),
    trend=Belief(0.8, 1.5),
    noise=Belief(0.05, 1.5),
    bend=None,
)
FOR_RANGES = Priors(
    number=Belief(6.0, 1.8),
    category=Belief(1.0, 1.8),
    part=Belief(3.0, 1.8),
    trend=Belief(0.05, 1.5),
    noise=Belief(1e-5, 5.0),
    bend=Belief(1.0, 2.0),
)
# A limit needs the values themselves. What it limits, such as a size, is mostly a sum of parts.
FOR_LIMITS = FOR_RANGES._replace(
    number=Belief(2.0, 1.8), trend=Belief(1.0, 2.0), noise=Belief(1e-3, 3.0)
)
_TRUST = Belief(0.2, 2.0)


class Fit(NamedTuple):
    variogram: Variogram
    bend: float | None

    def scale(self, values: Floats) -> RankScale | BentScale:
        return RankScale(values) if self.bend is None else BentScale(values, self.bend)


def likeliest_fit(points: Points, values: Floats, priors: Priors) -> Fit:
    """Return the fit of the highest posterior probability, for two or more finite values."""
    evidence = Evidence(points, values, priors)
    surprises = np.zeros(evidence.dimensions)
    if values.min() < values.max():
        bounds = [(-_WIDEST_SURPRISE, _WIDEST_SURPRISE)] * evidence.dimensions
        surprises, _, _ = fmin_l_bfgs_b(
            evidence.cost, surprises, bounds=bounds, maxfun=_MOST_STEPS, factr=_TOLERANCE
        )
    return evidence.fit_at(surprises)


class Evidence:
    """How probable each fit is. A fit is given by its *surprises*, in deviations of the priors."""

    def __init__(self, points: Points, values: Floats, priors: Priors) -> None:
        self._points, self._is_bent = points, priors.bend is not None
        self._parts = part_distances(points, points)
        if self._is_bent:
            self._gaps = BentScale(values, 1.0).gaps
        else:
            self._ranked = RankScale(values).targets
        beliefs = [priors.number] * points.number_count
        beliefs += [priors.category] * (len(points.axes) - points.number_count)
        beliefs += [priors.part] * len(points.parts)
        beliefs += [priors.trend, priors.noise, *[_TRUST] * len(points.hints)]
        beliefs += [priors.bend] if priors.bend else []
        self._medians, self._deviations = map(np.array, zip(*beliefs, strict=True))
        # Random cells lie further apart in more dimensions (Hvarfner et al., 2024).
        self._medians[: points.term_count] /= points.term_count
        self.dimensions = len(beliefs)

    def fit_at(self, surprises: Floats) -> Fit:
        numbers = self._medians * np.exp(self._deviations * surprises)
        terms, hints = self._points.term_count, len(self._points.hints)
        trend, noise = numbers[terms : terms + 2].tolist()
        trusts = numbers[terms + 2 : terms + 2 + hints]
        variogram = Variogram(numbers[:terms], trend, noise + _LEAST_NOISE, trusts)
        return Fit(variogram, float(numbers[-1]) if self._is_bent else None)

    def cost(self, surprises: Floats) -> tuple[float, Floats]:
        """Return the negative logarithm of a fit's posterior probability, and its slopes.

        The signal takes its likeliest size, which has a closed form. See Rasmussen and Williams
        (2006), Gaussian Processes for Machine Learning, Eqs. 5.8 and 5.9.
        """
        points, (variogram, bend) = self._points, self.fit_at(surprises)
        squares = variogram.squared_distances(points, points, self._parts)
        factor = factor_of_differences(variogram.at(squares, points, points))
        precision = _precision_of_all(factor)
        targets = self._ranked if bend is None else -np.log1p(bend * self._gaps)
        loadings = precision @ targets
        variance = max(float(targets @ loadings) / len(factor), _LEAST_VARIANCE)
        cost = len(factor) / 2 * log(variance) + np.log(factor.diagonal()).sum()
        pulls = (np.outer(loadings / variance, loadings) - precision) / 2
        slopes = variogram.slopes(points, self._parts, squares, pulls)
        if bend is not None:
            # A scale that stretches the gaps makes any given spread of values less probable.
            # Ties with the best count as the least gap, or an endless bend would be likeliest.
            others = np.sort(np.maximum(self._gaps, self._gaps[self._gaps > 0].min()))[1:]
            cost += np.log(1 / bend + others).sum()
            by_bend = loadings @ np.expm1(targets) / variance - (1 / (1 + bend * others)).sum()
            slopes = np.append(slopes, by_bend)
        return cost + surprises @ surprises / 2, slopes * self._deviations + surprises


def _precision_of_all(factor: Floats) -> Floats:
    """Return the precision matrix of all targets, from the factor of their differences."""
    triangle, _ = dpotri(factor, lower=True)
    precision = np.empty((len(factor) + 1,) * 2)
    inner = np.add(triangle, triangle.T, out=precision[1:, 1:])
    np.fill_diagonal(inner, triangle.diagonal())
    # Adding a constant to all targets changes nothing, so every row adds up to zero.
    precision[0, 1:] = precision[1:, 0] = -inner.sum(axis=0)
    precision[0, 0] = -precision[0, 1:].sum()
    return precision
