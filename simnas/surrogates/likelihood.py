"""Fits the Gaussian process's hyperparameters, by their marginal likelihood and their priors."""

from math import log
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotri
from scipy.optimize import fmin_l_bfgs_b

from simnas.support.arrays import Floats
from simnas.surrogates.kernel import Kernel, part_distances
from simnas.surrogates.points import Points
from simnas.surrogates.posterior import noisy_cholesky
from simnas.surrogates.priors import Priors
from simnas.surrogates.warping import LogWarping, RankWarping, gaps_below_best

_LEAST_NOISE, _LEAST_VARIANCE = 1e-11, 1e-30
_WIDEST_Z_SCORE = 10.0  # The fit stays within this many deviations of each prior.
_MOST_STEPS = 25
_TOLERANCE = 1e-4 / np.finfo(float).eps  # This is a relative change of 0.01%, in SciPy's unit.


class Hyperparameters(NamedTuple):
    kernel: Kernel
    curvature: float | None
    """That of a logarithmic warping, or None for ranks."""

    def warping(self, values: Floats) -> RankWarping | LogWarping:
        if self.curvature is None:
            return RankWarping(values)
        return LogWarping(values, self.curvature)


def likeliest_hyperparameters(points: Points, values: Floats, priors: Priors) -> Hyperparameters:
    """Return the hyperparameters of the highest posterior probability, for finite values."""
    likelihood = MarginalLikelihood(points, values, priors)
    z_scores = np.zeros(likelihood.dimensions)
    if values.min() < values.max():
        bounds = [(-_WIDEST_Z_SCORE, _WIDEST_Z_SCORE)] * likelihood.dimensions
        z_scores, _, _ = fmin_l_bfgs_b(
            likelihood.cost, z_scores, bounds=bounds, maxfun=_MOST_STEPS, factr=_TOLERANCE
        )
    return likelihood.hyperparameters_at(z_scores)


class MarginalLikelihood:
    """How probable any hyperparameters are. Each is given by its z-score under its prior."""

    def __init__(self, points: Points, values: Floats, priors: Priors) -> None:
        self._points, self._is_ranked = points, priors.curvature is None
        self._parts = part_distances(points, points)
        if self._is_ranked:
            self._ranked = RankWarping(values).targets
        else:
            self._gaps = gaps_below_best(values)
        each = [priors.number] * points.number_count
        each += [priors.category] * (len(points.axes) - points.number_count)
        each += [priors.part] * len(points.parts)
        each += [priors.trend, priors.noise, *[priors.trust] * len(points.hints)]
        self._is_rough = bool(priors.roughness and points.number_count)
        self._skew_count = points.number_count if priors.skew else 0
        each += [priors.roughness] if priors.roughness and self._is_rough else []
        each += [priors.skew] * self._skew_count if priors.skew else []
        each += [priors.curvature] if priors.curvature else []
        self._medians, self._deviations = map(np.array, zip(*each, strict=True))
        # Random cells lie further apart in more dimensions (Hvarfner et al., 2024).
        self._medians[: points.term_count] /= points.term_count
        self.dimensions = len(each)

    def hyperparameters_at(self, z_scores: Floats) -> Hyperparameters:
        numbers = self._medians * np.exp(self._deviations * z_scores)
        terms, hints = self._points.term_count, len(self._points.hints)
        trend, noise = numbers[terms : terms + 2].tolist()
        trusts, rest = numbers[terms + 2 :][:hints], numbers[terms + 2 + hints :]
        roughness, rest = (float(rest[0]), rest[1:]) if self._is_rough else (0.0, rest)
        skews = rest[: self._skew_count]
        kernel = Kernel(numbers[:terms], trend, noise + _LEAST_NOISE, trusts, roughness, skews)
        return Hyperparameters(kernel, None if self._is_ranked else float(numbers[-1]))

    def cost(self, z_scores: Floats) -> tuple[float, Floats]:
        """Return the negative logarithm of the likelihood times the priors, and its gradient.

        The signal takes its likeliest size, which has a closed form. See Rasmussen and Williams
        (2006), Gaussian Processes for Machine Learning, Eqs. 5.8 and 5.9.
        """
        points, (kernel, curvature) = self._points, self.hyperparameters_at(z_scores)
        squares = kernel.squared_distances(points, points, self._parts)
        among = kernel.at(squares, points, points)
        # As in the posterior, these are the covariances of the differences from the first point.
        noises = kernel.noise + points.own_noises[1:]
        factor = noisy_cholesky(among[1:, :1] + among[:1, 1:] - among[1:, 1:], noises)
        precision = _precision_of_all(factor)
        targets = self._ranked if curvature is None else -np.log1p(curvature * self._gaps)
        loadings = precision @ targets
        variance = max(float(targets @ loadings) / len(factor), _LEAST_VARIANCE)
        cost = len(factor) / 2 * log(variance) + np.log(factor.diagonal()).sum()
        pulls = (np.outer(loadings / variance, loadings) - precision) / 2
        slopes = kernel.slopes(points, self._parts, squares, pulls)
        if curvature is not None:
            # A warping that stretches the gaps makes any given spread of values less probable.
            # Ties with the best count as the least gap, or an endless curvature would be likeliest.
            others = np.sort(np.maximum(self._gaps, self._gaps[self._gaps > 0].min()))[1:]
            cost += np.log(1 / curvature + others).sum()
            by_stretch = (1 / (1 + curvature * others)).sum()
            slopes = np.append(slopes, loadings @ np.expm1(targets) / variance - by_stretch)
        return cost + z_scores @ z_scores / 2, slopes * self._deviations + z_scores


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
