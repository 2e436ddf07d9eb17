"""The linear algebra of a Gaussian process with the Jaccard kernel.

For counts we use Tanimoto's form of the similarity, x·y / (x·x + y·y − x·y), which is the paper's
Eq. 1 when the counts are bits. It predicts better than Eq. 1 on thermometer-coded counts.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from simnas.support.arrays import Floats, Singles
from simnas.support.jit import kernel

OFFSET = 1.0  # This is added to the kernel, to allow for a mean that is not known.
_NOISES = 0.02 * 2.0 ** np.arange(7)  # These variances are tried, relative to the signal's.
_SPARE = 40  # The factor leaves room for this many observations to come.
_ROWS_AT_ONCE = 256  # This bounds the temporary arrays while the factor is filled.
_TINY = 1e-12  # This keeps the logarithm finite when all targets are zero.


def covariance(left: Singles, right: Singles) -> Floats:
    """Return the prior covariance between each row of `left` and each row of `right`."""
    return _tanimoto(left @ right.T, np.vecdot(left, left), np.vecdot(right, right))


@kernel
def _tanimoto(products: Singles, left: Singles, right: Singles) -> Floats:
    """Return the prior covariances between two sets of rows, in the shape of `products`.

    `products[i, j]` is the dot product of row i of one set with row j of the other. `left` and
    `right` hold the two sets' squared lengths. Every row counts as having one more entry of 1, so
    that two empty rows are alike.
    """
    result = np.empty(products.shape)
    for row in range(len(left)):
        for column in range(len(right)):
            shared = float(products[row, column]) + 1
            union = float(left[row]) + float(right[column]) + 2 - shared
            result[row, column] = shared / union + OFFSET
    return result


def likeliest_noise(rows: Singles, targets: Floats) -> float:
    """Return the noise with the highest marginal likelihood, fitting the signal for each."""
    eigenvalues, vectors = np.linalg.eigh(covariance(rows, rows))
    spread = np.maximum(eigenvalues, 0) + _NOISES[:, None]
    signal = ((targets @ vectors) ** 2 / spread).mean(axis=1)
    surprise = np.log(signal + _TINY) + np.log(spread).mean(axis=1)
    return float(_NOISES[surprise.argmin()])


class Posterior:
    """Beliefs about any row, given the observed ones.

    Observing one more costs the square of their number, and no new factorisation. The targets are
    given only with each question, so they may be ranks that change with every observation.
    """

    def __init__(self, rows: Singles, noise: float) -> None:
        self.noise, self._rows = noise, rows
        count = len(rows)
        # This becomes L, where L Lᵀ is the covariance of the observations. It is the one large
        # array, and is factorised in place. Its spare room is that of an identity matrix, so LAPACK
        # can take the whole of it without a copy.
        self._factor = np.identity(count + _SPARE)
        for first in range(0, count, _ROWS_AT_ONCE):
            stop = min(first + _ROWS_AT_ONCE, count)
            self._factor[first:stop, :stop] = covariance(rows[first:stop], rows[:stop])
        self._factor[np.diag_indices(count)] += noise
        self._factor = cholesky(self._factor.T, overwrite_a=True, check_finite=False).T

    def observe(self, rows: Singles) -> None:
        """Count more rows as observed. Their targets then come last among the targets."""
        count = len(self._rows)
        total = count + len(rows)
        loadings = self._loadings(rows)
        unexplained = covariance(rows, rows) - loadings.T @ loadings
        if total > len(self._factor):
            factor = np.identity(total + _SPARE)
            factor[:count, :count] = self._factor[:count, :count]
            self._factor = factor
        self._factor[count:total, :count] = loadings.T
        unexplained[np.diag_indices(len(rows))] += self.noise
        self._factor[count:total, count:total] = np.linalg.cholesky(unexplained)
        self._rows = np.vstack([self._rows, rows])

    def means(self, rows: Singles, targets: Floats) -> Floats:
        """Return the expected target at each row."""
        weights = self._solve(self._solve(targets), transposed=True)
        return np.vecdot(covariance(rows, self._rows), weights)

    def deviations(self, rows: Singles, targets: Floats) -> Floats:
        """Return the standard deviation of a new target at each row, with its noise."""
        loadings = self._loadings(rows)
        variances = np.maximum(1 + OFFSET - np.vecdot(loadings.T, loadings.T), 0)
        likeliest_signal = np.mean(self._solve(targets) ** 2)
        return np.sqrt(likeliest_signal * (variances + self.noise))

    def _loadings(self, rows: Singles) -> Floats:
        """Return a column for each row: L⁻¹ times its prior covariances with the observed ones."""
        return self._solve(covariance(rows, self._rows).T)

    def _solve(self, columns: Floats, transposed: bool = False) -> Floats:
        """Return L⁻¹, or else its transpose, times a vector or a matrix."""
        count = len(columns)
        padded = np.zeros((len(self._factor), *columns.shape[1:]), order="F")
        padded[:count] = columns
        solved = solve_triangular(
            self._factor, padded, int(transposed), lower=True, overwrite_b=True, check_finite=False
        )
        return solved[:count]
