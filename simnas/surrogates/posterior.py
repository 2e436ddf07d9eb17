"""The linear algebra of a Gaussian process with the Jaccard kernel.

For counts we use Tanimoto's form of the similarity, x·y / (x·x + y·y − x·y), which is the paper's
Eq. 1 when the counts are bits. It predicts better than Eq. 1 on thermometer-coded counts.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular

from simnas.support.arrays import Floats, Ints, Singles, with_room
from simnas.support.jit import kernel

OFFSET = 1.0  # added to the kernel, for a mean that is not known
_NOISES = 0.02 * 2.0 ** np.arange(7)  # variances, relative to the signal's
_SPARE = 64  # room for observations to come


def covariance(left: Singles, right: Singles) -> Floats:
    """The prior's, between each row of `left` and each of `right`."""
    return _tanimoto(left @ right.T, np.vecdot(left, left), np.vecdot(right, right))


@kernel
def _tanimoto(products: Singles, left: Singles, right: Singles) -> Floats:
    result = np.empty(products.shape)
    for row in range(len(left)):
        for column in range(len(right)):
            shared = float(products[row, column]) + 1  # so that two empty rows are alike
            union = float(left[row]) + float(right[column]) + 2 - shared
            result[row, column] = shared / union + OFFSET
    return result


def likeliest_noise(rows: Singles, targets: Floats) -> float:
    """By marginal likelihood, with the signal's variance fitted for each."""
    eigenvalues, vectors = np.linalg.eigh(covariance(rows, rows))
    spread = np.maximum(eigenvalues, 0) + _NOISES[:, None]
    signal = ((targets @ vectors) ** 2 / spread).mean(axis=1)
    return float(_NOISES[np.argmin(np.log(signal + 1e-12) + np.log(spread).mean(axis=1))])


class Posterior:
    """Beliefs about a set of points, some of them observed. Deviations are in units of the signal.

    Observing one more costs (observations × points), and no new factorisation. The targets are
    given only when means are asked for, so they may be ranks that change with every observation.
    """

    def __init__(self, observed: Singles, noise: float) -> None:
        """The first points are those `observed`."""
        count, identity = len(observed), np.eye(len(observed))
        self.noise, self.size = noise, 0
        self.observed = list(range(count))
        self._observed_rows, self._observed_squares = observed.copy(), np.vecdot(observed, observed)
        factor = np.linalg.cholesky(covariance(observed, observed) + noise * identity)
        # L⁻¹, where L Lᵀ is the covariance of the observations.
        self._inverse = np.zeros((count + _SPARE, count + _SPARE))
        self._inverse[:count, :count] = solve_triangular(
            factor, identity, lower=True, check_finite=False
        )
        self._rows, self._squares = observed[:0], np.empty(0, np.float32)
        self._variances = np.empty(0)
        self._loadings = np.empty((0, count + _SPARE))  # row p is L⁻¹ k(observed, p)
        self.extend(observed)

    def extend(self, rows: Singles) -> range:
        """Add points, and return their numbers."""
        first, self.size = self.size, self.size + len(rows)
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

    def keep(self, points: Ints) -> None:
        """Drop all other points, and renumber these. They must ascend and include the observed."""
        self.size, self.observed = len(points), points.searchsorted(self.observed).tolist()
        for array in self._by_point():
            array[: self.size] = array[points]

    def observe(self, point: int) -> None:
        count = len(self.observed)
        if count == len(self._inverse):
            self._inverse = np.pad(self._inverse, (0, _SPARE))
            self._loadings = np.pad(self._loadings, ((0, 0), (0, _SPARE)))
        own, scale = self._loadings[point, :count], (self._variances[point] + self.noise) ** -0.5
        self._inverse[count, :count] = -scale * own @ self._inverse[:count, :count]
        self._inverse[count, count] = scale
        column = scale * self._covariances([point])[0]
        self._loadings[: self.size, count] = column
        self._variances[: self.size] -= column**2
        self._observed_rows = with_room(self._observed_rows, count + 1, count)
        self._observed_squares = with_room(self._observed_squares, count + 1, count)
        self._observed_rows[count], self._observed_squares[count] = (
            self._rows[point],
            self._squares[point],
        )
        self.observed.append(point)

    def whitened(self, targets: Floats) -> Floats:
        """L⁻¹ y. Its root mean square is the likeliest size of the signal."""
        return self._inverse[: len(targets), : len(targets)] @ targets

    def means(self, whitened: Floats) -> Floats:
        """Of every point."""
        return self._loadings[: self.size, : len(whitened)] @ whitened

    def deviations(self, pending: Sequence[int] = ()) -> Floats:
        """Of every point, as if `pending` had been observed too."""
        variances = self._variances[: self.size]
        if pending:
            covariances = self._covariances(pending)
            among = covariances[:, pending] + self.noise * np.eye(len(pending))
            variances = variances - (covariances * np.linalg.solve(among, covariances)).sum(axis=0)
        return np.sqrt(np.maximum(variances, 0))

    def at(self, rows: Singles, whitened: Floats) -> tuple[Floats, Floats]:
        """The means and deviations of points that are not added."""
        loadings = self._loadings_of(rows, np.vecdot(rows, rows))
        variances = 1 + OFFSET - np.vecdot(loadings, loadings)
        return loadings @ whitened, np.sqrt(np.maximum(variances, 0))

    def _by_point(self) -> tuple[np.ndarray, ...]:
        return self._rows, self._squares, self._variances, self._loadings

    def _loadings_of(self, rows: Singles, squares: Singles) -> Floats:
        count = len(self.observed)
        prior = _tanimoto(
            rows @ self._observed_rows[:count].T, squares, self._observed_squares[:count]
        )
        return prior @ self._inverse[:count, :count].T

    def _covariances(self, points: Sequence[int]) -> Floats:
        rows, squares = self._rows[: self.size], self._squares[: self.size]
        loadings = self._loadings[: self.size, : len(self.observed)]
        return (
            _tanimoto(rows[points] @ rows.T, squares[points], squares)
            - loadings[points] @ loadings.T
        )
