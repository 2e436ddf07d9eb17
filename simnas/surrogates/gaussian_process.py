"""The GP predictor: a Gaussian process on the ranks of cells' values, updated result by result."""

from collections.abc import Callable, Iterable, Sequence
from math import ceil

import numpy as np
from scipy.special import ndtr

from simnas.network import PREDICTED, TRUE, Network
from simnas.predictors import NetworkPredictor
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats, Ints, Singles
from simnas.support.blas_threads import one_blas_thread
from simnas.surrogates.posterior import Posterior, likeliest_noise
from simnas.surrogates.ranks import normal_scores

SEARCH_MEMORY = 250
"""A search refits on about this many results, so that its steps stay quick however long it runs."""

_MOST_FOR_NOISE = 500  # The noise is estimated from at most this many results.
_GROWTH_BETWEEN_REFITS = 1.4
_MOST_BETWEEN_REFITS = 40  # With a memory, it refits at least once in this many results.
_INSET_PARTS = 1000  # One part in this many of the outermost gaps is kept for extreme predictions.
_OVERSHOOT_PARTS = 1e6  # An overshoot is at most one part in this many of the known values' range.


class GaussianProcess:
    """Predicts cells' values from the results so far, and says how sure it is.

    Each result is a cheap update, and now and then the process is refitted from scratch. With a
    `memory`, a refit uses only about that many results. If it `overshoots`, a cell that it ranks
    beyond all known ones is predicted just outside their range, and otherwise just inside.
    """

    def __init__(self, space: Space, memory: int | None = None, overshoots: bool = False) -> None:
        self._space, self._memory, self._overshoots = space, memory, overshoots
        self._cells: list[Cell] = []
        self._values = np.empty(0)
        self._posterior: Posterior
        self._observed = np.empty(0, np.int64)
        """The place among the cells of each row that the posterior has observed."""
        self._taken_in = self._next_refit = 0

    def learn(self, new_cells: Iterable[Cell], values: Floats) -> None:
        """Add cells, and set the values of all cells so far. The work waits for a prediction."""
        self._cells += new_cells
        self._values = values

    @one_blas_thread()
    def predict(self, cells: Sequence[Cell]) -> Floats:
        """Return the median of each cell's next value.

        It is read off the known values by rank, so it stays within those values' range.
        """
        observed, scores = self._update()
        return self._values_of(self._posterior.means(self._rows(cells), scores), observed, scores)

    @one_blas_thread()
    def predict_with_uncertainty(self, cells: Sequence[Cell]) -> tuple[Floats, Floats]:
        """Return those medians, and half the width of each next value's central 68%."""
        observed, scores = self._update()
        rows = self._rows(cells)
        means = self._posterior.means(rows, scores)
        spread = self._posterior.deviations(rows, scores)
        low, middle, high = self._values_of(means + np.outer([-1, 0, 1], spread), observed, scores)
        return middle, high / 2 - low / 2  # Halving first cannot overflow.

    def _update(self) -> tuple[Floats, Floats]:
        """Take in the new cells. Return the observed values, and their normal scores."""
        count = len(self._cells)
        if count >= self._next_refit:
            self._refit()
        elif count > self._taken_in:
            self._posterior.observe(self._rows(self._cells[self._taken_in :]))
            self._observed = np.append(self._observed, range(self._taken_in, count))
        self._taken_in = count
        observed = self._values[self._observed]
        return observed, normal_scores(observed)

    def _refit(self) -> None:
        """Choose the noise anew, and factorise from scratch."""
        count = len(self._cells)
        self._next_refit = int(_GROWTH_BETWEEN_REFITS * count) + 1
        if self._memory:
            self._next_refit = min(self._next_refit, count + _MOST_BETWEEN_REFITS)
        self._observed = remembered(self._values, self._memory or count)
        rows = self._rows([self._cells[place] for place in self._observed.tolist()])
        scores = normal_scores(self._values[self._observed])
        stride = ceil(len(rows) / _MOST_FOR_NOISE)
        self._posterior = Posterior(rows, likeliest_noise(rows[::stride], scores[::stride]))

    def _values_of(self, scores: Floats, observed: Floats, observed_scores: Floats) -> Floats:
        """Turn normal scores back into values, by interpolating between the known ones.

        The map rises strictly, so cells that are predicted beyond the known ones keep their order.
        """
        known, places = np.unique(observed, return_index=True)
        known_shares = ndtr(observed_scores[places])
        shares = np.concatenate([[0], known_shares, [1]])
        # Dividing by a power of two is exact, and keeps the slopes between huge values finite.
        _, power = np.frexp(np.abs(known).max())
        known = np.ldexp(known, -power)
        values = np.pad(known, 1, mode="edge")  # These are the values at `shares`.
        if self._overshoots:
            margin = (known[-1] - known[0]) / _OVERSHOOT_PARTS
            values[0] -= margin
            values[-1] += margin
            return np.ldexp(np.interp(ndtr(scores), shares, values), power)
        if len(known) > 1:
            values[1] += (known[1] - known[0]) / _INSET_PARTS
            values[-2] -= (known[-1] - known[-2]) / _INSET_PARTS
        predictions = np.ldexp(np.interp(ndtr(scores), shares, values), power)
        return predictions.clip(observed.min(), observed.max())

    def _rows(self, cells: Sequence[Cell]) -> Singles:
        """Return the row of numbers by which the kernel compares each cell."""
        return self._space.measures(cells).astype(np.float32)


def remembered(values: Floats, memory: int) -> Ints:
    """Return the places of about `memory` values: two thirds are the best, a third is spread."""
    places = np.arange(len(values))
    if len(values) <= memory:
        return places
    best = np.argsort(-values, kind="stable")[: memory * 2 // 3]
    spread_from_newest = places[:: -ceil(3 * len(values) / memory)]
    return np.append(best, np.setdiff1d(spread_from_newest, best, assume_unique=True))


class NetworkGaussianProcess(NetworkPredictor):
    """Puts the GP in the place of WA or RG. It learns from all true nodes, neighbours or not."""

    def __init__(self, space: Space, cells_of: Callable[[Iterable[int]], list[Cell]]) -> None:
        """`cells_of` gives the cells of nodes."""
        # In SuADE, a cell that is predicted to beat the best one must be able to replace it.
        self._process = GaussianProcess(space, SEARCH_MEMORY, overshoots=True)
        self._cells_of = cells_of
        self._learnt = np.empty(0, np.int64)
        """The true nodes that the process knows, in the order in which it got them."""

    def update(self, network: Network, targets: Ints) -> None:
        self._learn_true_nodes(network)
        targets = targets[network.kinds[targets] == PREDICTED]
        if len(targets) and len(self._learnt):
            network.values[targets] = self._process.predict(self._cells_of(targets))

    def _learn_true_nodes(self, network: Network) -> None:
        is_new = network.kinds[: network.size] == TRUE
        is_new[self._learnt] = False
        new = np.flatnonzero(is_new)
        self._learnt = np.append(self._learnt, new)
        # All values are set anew, since a network of ranks changes them with each result.
        self._process.learn(self._cells_of(new), network.values[self._learnt])
