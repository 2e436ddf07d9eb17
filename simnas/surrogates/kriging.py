"""A Gaussian process that is given by its variogram, and whose mean is unknown.

Only differences between values can then be modelled. So the first point is the *anchor*, and the
process works on every other value's difference from the anchor's. Which point that is changes no
prediction. See Cressie (1993), Statistics for Spatial Data, on ordinary kriging.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from simnas.support.arrays import Floats
from simnas.surrogates.points import Points
from simnas.surrogates.variogram import Variogram

_LEAST_VARIANCE = 1e-14


class Forecast(NamedTuple):
    """A normal belief about the result of one more training of each of some cells."""

    means: Floats
    deviations: Floats


class Kriging:
    """The posterior, given a target for each of two or more points."""

    def __init__(
        self, variogram: Variogram, points: Points, targets: Floats, signal: float | None = None
    ) -> None:
        """`signal` is the targets' deviation at a variogram of 1. By default it is estimated."""
        self._variogram, self._points, self._targets = variogram, points, targets
        among = variogram.between(points, points)
        self._from_anchor = among[0, 1:]
        self._whitener, _ = dtrtri(factor_of_differences(among), lower=True, overwrite_c=True)
        self._whitened = self._whitener @ (targets[1:] - targets[0])
        self.signal = signal or sqrt(np.mean(self._whitened**2)) or 1.0

    def forecast(self, points: Points) -> Forecast:
        variogram = self._variogram.between(points, self._points)
        to_anchor = variogram[:, :1]
        loadings = (to_anchor + self._from_anchor - variogram[:, 1:]) @ self._whitener.T
        variances = np.maximum(2 * to_anchor[:, 0] - np.vecdot(loadings, loadings), _LEAST_VARIANCE)
        means = self._targets[0] + loadings @ self._whitened
        return Forecast(means, self.signal * np.sqrt(variances))

    def denoised(self) -> Floats:
        """Return the posterior mean of each known point, which leaves out its luck."""
        loadings = self._whitened @ self._whitener
        return self._targets - self._variogram.noise * np.append(-loadings.sum(), loadings)

    def assuming(self, points: Points, ceilings: Floats) -> "Kriging":
        """Return the posterior if those points turn out as predicted, or else at their ceilings."""
        targets = np.append(self._targets, np.minimum(self.forecast(points).means, ceilings))
        return Kriging(self._variogram, Points.joined([self._points, points]), targets, self.signal)


def factor_of_differences(among: Floats) -> Floats:
    """Return L, where L Lᵀ is the covariance of the differences from the anchor.

    `among` is the variogram of the points with each other, which has the noise on its diagonal.
    """
    noise = among[0, 0]
    while True:
        covariances = among[1:, :1] + among[:1, 1:] - among[1:, 1:]
        covariances.flat[:: len(covariances) + 1] += noise
        factor, failure = dpotrf(covariances.T, lower=True, overwrite_a=True)
        if not failure:
            return factor
        noise *= 10  # Rounding calls for more noise when points nearly coincide.
