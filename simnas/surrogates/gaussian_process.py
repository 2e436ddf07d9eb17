"""The GP predictor: a Gaussian process on the ranks of cells' values, updated result by result."""

from collections.abc import Iterable, Sequence
from math import ceil, nan

import numpy as np
from scipy.special import ndtr

from simnas.network import PREDICTED, TRUE, Network
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats, Ints, Singles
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
        self.space, self.memory, self.overshoots = space, memory, overshoots
        self.values: dict[Cell, float] = {}
        self.posterior: Posterior
        self.cells: list[Cell] = []
        """The cell of each point of the posterior."""
        self.points: dict[Cell, int] = {}
        """The point of each of those cells."""
        self.observed_values = np.empty(0)
        """The values of the observed points, in the order of `posterior.observed`."""
        self._waiting: list[Cell] = []
        self._next_refit = 0

    def add(self, cell: Cell, value: float) -> None:
        """Note a new cell's result. It takes effect at the next `predict`."""
        self.values[cell] = value
        self._waiting.append(cell)

    def revalue(self, values: Iterable[tuple[Cell, float]]) -> None:
        """Replace the values of known cells."""
        self.values.update(values)
        observed = self.posterior.observed if self.cells else []
        self.observed_values = np.array([self.values[self.cells[point]] for point in observed])

    def _update(self) -> None:
        """Take in the new results."""
        waiting, self._waiting = self._waiting, []
        if len(self.values) >= self._next_refit:
            self._refit()
            return
        self._track(waiting)
        for cell in waiting:
            self.posterior.observe(self.points[cell])
        new_values = [self.values[cell] for cell in waiting]
        self.observed_values = np.append(self.observed_values, new_values)

    def _track(self, cells: Iterable[Cell]) -> None:
        """Make them points of the posterior, so that each later update is cheap for them."""
        new = [cell for cell in dict.fromkeys(cells) if cell not in self.points]
        if new:
            points = self.posterior.extend(self._rows(new))
            self.points.update(zip(new, points, strict=True))
            self.cells += new

    def predict(self, cells: Sequence[Cell]) -> tuple[Floats, Floats]:
        """Return the median of each cell's next value, and half the width of its central 68%.

        They are read off the known values by rank, so they stay within those values' range.
        """
        self._update()
        whitened = self.posterior.whitened(normal_scores(self.observed_values))
        means, deviations = self.posterior.at(self._rows(cells), whitened)
        spread = np.sqrt(np.mean(whitened**2) * (deviations**2 + self.posterior.noise))
        low, middle, high = self._values_of(np.array([means - spread, means, means + spread]))
        return middle, high / 2 - low / 2  # Halving first cannot overflow.

    def _values_of(self, scores: Floats) -> Floats:
        """Turn normal scores back into values, by interpolating between the known ones.

        The map rises strictly, so cells that are predicted beyond the known ones keep their order.
        """
        known, places = np.unique(self.observed_values, return_index=True)
        known_shares = ndtr(normal_scores(self.observed_values)[places])
        shares = np.concatenate([[0], known_shares, [1]])
        # Dividing by a power of two is exact, and keeps the slopes between huge values finite.
        _, power = np.frexp(np.abs(known).max())
        known = np.ldexp(known, -power)
        values = np.pad(known, 1, mode="edge")  # These are the values at `shares`.
        if self.overshoots:
            margin = (known[-1] - known[0]) / _OVERSHOOT_PARTS
            values[0] -= margin
            values[-1] += margin
            return np.ldexp(np.interp(ndtr(scores), shares, values), power)
        if len(known) > 1:
            values[1] += (known[1] - known[0]) / _INSET_PARTS
            values[-2] -= (known[-1] - known[-2]) / _INSET_PARTS
        predictions = np.ldexp(np.interp(ndtr(scores), shares, values), power)
        return predictions.clip(self.observed_values.min(), self.observed_values.max())

    def _rows(self, cells: Sequence[Cell]) -> Singles:
        """Return the row of numbers by which the kernel compares each cell."""
        return self.space.measures(cells).astype(np.float32)

    def _number(self, cells: list[Cell]) -> None:
        """Make those cells the points, in that order."""
        self.cells = cells
        self.points = {cell: point for point, cell in enumerate(cells)}

    def _refit(self) -> None:
        """Choose the noise anew, and factorise from scratch."""
        cells = list(self.values)
        self._next_refit = int(_GROWTH_BETWEEN_REFITS * len(cells)) + 1
        if self.memory:
            self._next_refit = min(self._next_refit, len(cells) + _MOST_BETWEEN_REFITS)
            kept = remembered(np.fromiter(self.values.values(), float), self.memory)
            cells = [cells[place] for place in kept.tolist()]
        self._number(cells)
        self.observed_values = np.array([self.values[cell] for cell in cells])
        rows, scores = self._rows(cells), normal_scores(self.observed_values)
        stride = ceil(len(cells) / _MOST_FOR_NOISE)
        self.posterior = Posterior(rows, likeliest_noise(rows[::stride], scores[::stride]))


def remembered(values: Floats, memory: int) -> Ints:
    """Return the places of about `memory` values: two thirds are the best, a third is spread."""
    places = np.arange(len(values))
    if len(values) <= memory:
        return places
    best = np.argsort(-values, kind="stable")[: memory * 2 // 3]
    spread_from_newest = places[:: -ceil(3 * len(values) / memory)]
    return np.append(best, np.setdiff1d(spread_from_newest, best, assume_unique=True))


class NetworkGaussianProcess:
    """Puts the GP in the place of WA or RG. It learns from all true nodes, neighbours or not."""

    def __init__(self, space: Space, cells: list[Cell]) -> None:
        """`cells` holds the cell of each node, and grows with the network."""
        # In SuADE, a cell that is predicted to beat the best one must be able to replace it.
        self._process = GaussianProcess(space, SEARCH_MEMORY, overshoots=True)
        self._cells = cells
        self._learnt: dict[int, Cell] = {}
        """The cell of each true node that the process knows."""

    def predict(self, network: Network, nodes: Sequence[int] | Ints) -> Floats:
        """Update the predicted nodes among `nodes`, and return the values of all of `nodes`."""
        self._learn_true_nodes(network)
        targets = [node for node in nodes if network.kinds[node] == PREDICTED]
        if targets and self._process.values:
            medians, _ = self._process.predict([self._cells[node] for node in targets])
            network.values[targets] = medians
        return network.values.take(nodes)

    def _learn_true_nodes(self, network: Network) -> None:
        true_nodes = np.flatnonzero(network.kinds[: network.size] == TRUE)
        if len(true_nodes) <= len(self._learnt):
            return
        for node in true_nodes.tolist():
            if node not in self._learnt:
                self._learnt[node] = self._cells[node]
                self._process.add(self._cells[node], nan)
        # All values are set anew, since a network of ranks changes them with each result.
        values = network.values.take(list(self._learnt)).tolist()
        self._process.revalue(zip(self._learnt.values(), values, strict=True))
