"""The linear algebra of a Gaussian process with the Jaccard kernel.

For counts we use Tanimoto's form of the similarity, x·y / (x·x + y·y − x·y), which is the paper's
Eq. 1 when the counts are bits. It predicts better than Eq. 1 on thermometer-coded counts.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular

from simnas.support.arrays import Floats, Singles, with_room
from simnas.support.jit import kernel

OFFSET = 1.0  # This is added to the kernel, to allow for a mean that is not known.
_NOISES = 0.02 * 2.0 ** np.arange(7)  # These variances are tried, relative to the signal's.
_SPARE = 64  # Arrays leave room for this many observations to come.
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
    """Beliefs about a set of points, some of them observed. Deviations are in units of the signal.

    Observing one more costs (observations × points), and no new factorisation. The targets are
    given only when means are asked for, so they may be ranks that change with every observation.
    """

    def __init__(self, observed: Singles, noise: float) -> None:
        """Start with a point for each row of `observed`, all of them observed."""
        count, identity = len(observed), np.eye(len(observed))
        self.noise, self.size = noise, 0
        self.observed = list(range(count))
        """The observed points, in the order in which their targets are given."""
        self._observed_rows = observed.copy()
        self._observed_squares = np.vecdot(observed, observed)
        factor = np.linalg.cholesky(covariance(observed, observed) + noise * identity)
        # This is L⁻¹, where L Lᵀ is the covariance of the observations.
        self._inverse = np.zeros((count + _SPARE, count + _SPARE))
        self._inverse[:count, :count] = solve_triangular(
            factor, identity, lower=True, check_finite=False
        )
        # These hold each point's row, its squared length, its variance and its loadings, which
        # are L⁻¹ times its prior covariances with the observed points.
        self._rows = observed[:0]
        self._squares = np.empty(0, np.float32)
        self._variances = np.empty(0)
        self._loadings = np.empty((0, count + _SPARE))
        self.extend(observed)

    def extend(self, rows: Singles) -> range:
        """Add points, and return their numbers."""
        first = self.size
        self.size += len(rows)
        if self.size > len(self._squares):
            self._rows, self._squares, self._variances, self._loadings = (
                with_room(array, self.size, first) for array in self._by_point()
            )
        new, squares = slice(first, self.size), np.vecdot(rows, rows)
        loadings = self._loadings_of(rows, squares)
        self._rows[new], self._squares[new] = rows, squares
        self._loadings[new, : len(self.observed)] = loadings
        self._variances[new] = 1 + OFFSET - np.vecdot(loadings, loadings)
        return range(first, self.size)

    def observe(self, point: int) -> None:
        """Count a point as observed. Its target then comes last among the targets."""
        count = len(self.observed)
        if count == len(self._inverse):
            self._inverse = np.pad(self._inverse, (0, _SPARE))
            self._loadings = np.pad(self._loadings, ((0, 0), (0, _SPARE)))
        # L⁻¹ gains a row.
        own = self._loadings[point, :count]
        scale = (self._variances[point] + self.noise) ** -0.5
        self._inverse[count, :count] = -scale * own @ self._inverse[:count, :count]
        self._inverse[count, count] = scale
        # Each point gains a loading, which explains a part of its variance.
        column = scale * self._covariances([point])[0]
        self._loadings[: self.size, count] = column
        self._variances[: self.size] -= column**2
        self._observed_rows = with_room(self._observed_rows, count + 1, count)
        self._observed_squares = with_room(self._observed_squares, count + 1, count)
        self._observed_rows[count] = self._rows[point]
        self._observed_squares[count] = self._squares[point]
        self.observed.append(point)

    def whitened(self, targets: Floats) -> Floats:
        """Return L⁻¹ times the targets, whose root mean square is the signal's likeliest size."""
        return self._inverse[: len(targets), : len(targets)] @ targets

    def at(self, rows: Singles, whitened: Floats) -> tuple[Floats, Floats]:
        """Return the means and deviations at those rows, without adding them as points."""
        loadings = self._loadings_of(rows, np.vecdot(rows, rows))
        variances = 1 + OFFSET - np.vecdot(loadings, loadings)
        return loadings @ whitened, np.sqrt(np.maximum(variances, 0))

    def _by_point(self) -> tuple[np.ndarray, ...]:
        """Return the arrays that have an entry for each point."""
        return self._rows, self._squares, self._variances, self._loadings

    def _loadings_of(self, rows: Singles, squares: Singles) -> Floats:
        """Return the loadings of those rows, whose squared lengths are `squares`."""
        count = len(self.observed)
        prior = _tanimoto(
            rows @ self._observed_rows[:count].T, squares, self._observed_squares[:count]
        )
        return prior @ self._inverse[:count, :count].T

    def _covariances(self, points: Sequence[int]) -> Floats:
        """Return the posterior covariance between each of those points and every point."""
        rows, squares = self._rows[: self.size], self._squares[: self.size]
        loadings = self._loadings[: self.size, : len(self.observed)]
        prior = _tanimoto(rows[points] @ rows.T, squares[points], squares)
        return prior - loadings[points] @ loadings.T
