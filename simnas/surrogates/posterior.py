"""The linear algebra of a Gaussian process whose mean is unknown.

Only differences between values can then be modelled. So the first point is the *anchor*, and the
process works on every other value's difference from the anchor's. Which point that is changes no
prediction. See Cressie (1993), Statistics for Spatial Data, on ordinary kriging.
"""

from copy import copy
from math import sqrt
from typing import Self

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from simnas.support.arrays import Floats
from simnas.surrogates.forecast import Forecast
from simnas.surrogates.kernel import Kernel
from simnas.surrogates.points import Points

_LEAST_VARIANCE, _JITTER = 1e-14, 1e-9
_POINTS_AT_ONCE = 256  # This bounds the temporary arrays, so that the factor is the one large one.


class Posterior:
    """Beliefs about any point, given a target for each observed one.

    The targets are kept apart from the factorisation, so they may be ranks that change with every
    observation. `set_targets` must follow any change of the points.
    """

    def __init__(self, kernel: Kernel, points: Points) -> None:
        self.kernel, self.points = kernel, points
        self._factor = np.empty((0, 0))
        """L, where L Lᵀ is the covariance of the differences from the anchor."""
        self._from_anchor = np.empty(0)
        """The anchor's dissimilarity to each other point."""
        self._extend_factor()

    def with_points(self, points: Points) -> Self:
        """Return a posterior that has observed those too. Each costs O(n²), and not O(n³)."""
        extended = copy(self)
        extended.points = Points.joined([self.points, points])
        extended._extend_factor()
        return extended

    def set_targets(self, targets: Floats, signal: float | None = None) -> None:
        """`signal` is the targets' deviation at a dissimilarity of 1. By default it is fitted."""
        self._targets = targets
        self._whitened = self._solve(targets[1:] - targets[0])
        self._weights = self._solve(self._whitened, transposed=True)
        likeliest = sqrt(self._whitened @ self._whitened / max(len(self._whitened), 1))
        self._signal = signal or likeliest or 1.0

    def means(self, points: Points) -> Floats:
        """Return the expected target of each point, which is far cheaper than its deviation."""
        covariances = self._covariances(self.kernel.between(points, self.points))
        return self._targets[0] + np.vecdot(covariances, self._weights)

    def forecast(self, points: Points) -> Forecast:
        dissimilarities = self.kernel.between(points, self.points)
        covariances = self._covariances(dissimilarities)
        loadings = self._solve(covariances.T).T
        variances = 2 * dissimilarities[:, 0] - np.vecdot(loadings, loadings)
        return Forecast(
            self._targets[0] + np.vecdot(covariances, self._weights),
            self._signal * np.sqrt(np.maximum(variances, _LEAST_VARIANCE)),
        )

    def gains(self, points: Points, normals: Floats) -> tuple[Floats, Floats]:
        """Return how much each later point is expected to beat the first, and errors of that.

        Each row of standard `normals` becomes a joint draw of the errors.
        """
        dissimilarities = self.kernel.between(points, self.points)
        covariances = self._covariances(dissimilarities)
        covariances = covariances[1:] - covariances[0]
        loadings = self._solve(covariances.T).T
        among = self.kernel.between(points, points) - self.kernel.noise
        unexplained = among[1:, :1] + among[:1, 1:] - among[1:, 1:] - loadings @ loadings.T
        factor = noisy_cholesky(unexplained, _JITTER)
        return np.vecdot(covariances, self._weights), self._signal * normals @ factor.T

    def denoised(self) -> Floats:
        """Return the posterior mean of each observed point, which leaves out its luck."""
        weights = np.append(-self._weights.sum(), self._weights)
        return self._targets - self.kernel.noises(self.points) * weights

    def assuming(self, points: Points, ceilings: Floats) -> Self:
        """Return the posterior if those points turn out as predicted, or else at their ceilings.

        In batch Bayesian optimisation this is known as the kriging believer.
        """
        assumed = self.with_points(points)
        outcomes = np.minimum(self.means(points), ceilings)
        assumed.set_targets(np.append(self._targets, outcomes), self._signal)
        return assumed

    def _extend_factor(self) -> None:
        """Add the rows of the points that the factor lacks, by a block Cholesky update."""
        known, size = len(self._factor), self.points.size - 1
        factor = np.zeros((size, size), order="F")
        factor[:known, :known] = self._factor
        self._factor = factor
        for first in range(known, size, _POINTS_AT_ONCE):
            stop = min(first + _POINTS_AT_ONCE, size)
            new = self.points.taken(np.arange(first, stop) + 1)
            dissimilarities = self.kernel.between(new, self.points)[:, : stop + 1]
            self._from_anchor = np.append(self._from_anchor, dissimilarities[:, 0])
            covariances = self._covariances(dissimilarities)
            loadings = self._solve(covariances[:, :first].T).T
            unexplained = covariances[:, first:] - loadings @ loadings.T
            factor[first:stop, :first] = loadings
            factor[first:stop, first:stop] = noisy_cholesky(unexplained, self.kernel.noises(new))

    def _covariances(self, dissimilarities: Floats) -> Floats:
        """Turn dissimilarities to the observed points into covariances with their differences."""
        return dissimilarities[:, :1] + self._from_anchor - dissimilarities[:, 1:]

    def _solve(self, columns: Floats, transposed: bool = False) -> Floats:
        """Return L⁻¹, or else its transpose, times the columns. Short ones use L's first rows."""
        if not columns.size:
            return columns
        solved, _ = dtrtrs(self._factor[:, : len(columns)], columns, lower=True, trans=transposed)
        return solved


def noisy_cholesky(covariances: Floats, noise: Floats | float) -> Floats:
    """Return the lower Cholesky factor of the covariances, with the noise on their diagonal."""
    while True:
        noisy = covariances.copy()
        noisy.flat[:: len(noisy) + 1] += noise
        factor, failure = dpotrf(noisy.T, lower=True, overwrite_a=True)
        if not failure:
            return factor
        noise = 10 * noise  # Rounding calls for more noise when points nearly coincide.
