"""The GP predictor: a Gaussian process on the ranks of cells' values, updated result by result."""

from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import filterfalse
from math import nan

import numpy as np
from scipy.special import ndtr, ndtri

from simnas.network import PREDICTED, TRUE, Network
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats, Ints, Singles
from simnas.surrogates.posterior import Posterior, likeliest_noise

_TAIL = 0.05  # of the normal distribution, left out at each end
_MOST_FOR_NOISE = 500
SEARCH_MEMORY = 250


def percentiles(values: Floats) -> Floats:
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / (
        2 * len(values)
    )


def normal_scores(values: Floats) -> Floats:
    return ndtri(_TAIL + (1 - 2 * _TAIL) * percentiles(values))


class GaussianProcess:
    """With a `memory`, a refit uses only that many results: the best, and a spread of the rest."""

    def __init__(self, space: Space, memory: int | None = None) -> None:
        self.space, self.memory = space, memory
        self.values: dict[Cell, float] = {}
        self.posterior: Posterior
        self.cells: list[Cell] = []
        """The cell of each point of the posterior."""
        self.points: dict[Cell, int] = {}
        self.observed_values = np.empty(0)
        self._waiting: list[Cell] = []
        self._next_refit = 0

    def add(self, cell: Cell, value: float) -> None:
        """A new cell's result. It takes effect at the next `update`."""
        self.values[cell] = value
        self._waiting.append(cell)

    def revalue(self, values: Iterable[tuple[Cell, float]]) -> None:
        """Replace the values of known cells."""
        self.values.update(values)
        observed = self.posterior.observed if self.cells else []
        self.observed_values = np.array([self.values[self.cells[point]] for point in observed])

    def update(self) -> bool:
        """Take in the new results. Return whether it was refitted, which drops tracked cells."""
        waiting, self._waiting = self._waiting, []
        if len(self.values) >= self._next_refit:
            self._refit()
            return True
        self.track(waiting)
        for cell in waiting:
            self.posterior.observe(self.points[cell])
        self.observed_values = np.append(self.observed_values, [self.values[c] for c in waiting])
        return False

    def track(self, cells: Iterable[Cell]) -> None:
        """Make them points of the posterior, so that each later update is cheap for them."""
        if new := [cell for cell in dict.fromkeys(cells) if cell not in self.points]:
            self.points.update(zip(new, self.posterior.extend(self._rows(new)), strict=True))
            self.cells += new

    def keep(self, points: Ints) -> None:
        """Stop tracking all but those points and the observed ones."""
        kept = np.union1d(points, self.posterior.observed)
        self.posterior.keep(kept)
        self._number([self.cells[point] for point in kept.tolist()])

    def predict(self, cells: Sequence[Cell]) -> tuple[Floats, Floats]:
        """The median of each cell's next value, and half the width of its central 68%.

        They are read off the known values by rank, so they stay within those values' range.
        """
        self.update()
        return self.peek(cells)

    def peek(self, cells: Sequence[Cell]) -> tuple[Floats, Floats]:
        """`predict`, without taking in new results."""
        whitened = self.posterior.whitened(normal_scores(self.observed_values))
        means, deviations = self.posterior.at(self._rows(cells), whitened)
        spread = np.sqrt(np.mean(whitened**2) * (deviations**2 + self.posterior.noise))
        low, middle, high = self._unscored(means + spread * np.array([[-1], [0], [1]]))
        return middle, high / 2 - low / 2

    def _unscored(self, scores: Floats) -> Floats:
        """Strictly increasing, so that cells predicted beyond the known ones keep their order."""
        known, at = np.unique(self.observed_values, return_index=True)
        shares = np.concatenate([[0], ndtr(normal_scores(self.observed_values)[at]), [1]])
        _, power = np.frexp(np.abs(known).max())  # scaled, the slopes between them cannot overflow
        known = np.ldexp(known, -power)
        step = (known[-1] - known[0]) / 1e6
        ends = [known[0] - step, *known, known[-1] + step]
        return np.ldexp(np.interp(ndtr(scores), shares, ends), power)

    def _rows(self, cells: Sequence[Cell]) -> Singles:
        return self.space.measures(cells).astype(np.float32)

    def _number(self, cells: list[Cell]) -> None:
        self.cells, self.points = cells, {cell: point for point, cell in enumerate(cells)}

    def _refit(self) -> None:
        """Choose the noise anew, and factorise from scratch."""
        cells = list(self.values)
        self._next_refit = min(int(1.4 * len(cells)) + 1, len(cells) + 40 if self.memory else 2**62)
        if self.memory and len(cells) > self.memory:
            best = nlargest(self.memory * 2 // 3, cells, key=self.values.__getitem__)
            cells = list(dict.fromkeys(best + cells[:: -3 * len(cells) // self.memory]))
        self._number(cells)
        self.observed_values = np.array([self.values[cell] for cell in cells])
        rows, some = self._rows(cells), slice(None, None, -(-len(cells) // _MOST_FOR_NOISE))
        self.posterior = Posterior(
            rows, likeliest_noise(rows[some], normal_scores(self.observed_values)[some])
        )


class NetworkGaussianProcess:
    """The GP in the place of WA or RG. It learns from all true nodes, neighbours or not."""

    def __init__(self, space: Space, cells: list[Cell]) -> None:
        self._process, self._cells = GaussianProcess(space, SEARCH_MEMORY), cells
        self._taken: dict[int, Cell] = {}  # by node

    def predict(self, network: Network, nodes: Sequence[int] | Ints) -> Floats:
        process, true = self._process, np.flatnonzero(network.kinds[: network.size] == TRUE)
        if len(true) > len(self._taken):
            for node in filterfalse(self._taken.__contains__, true.tolist()):
                self._taken[node] = self._cells[node]
                process.add(self._cells[node], nan)
            # All of them again, since a network of ranks changes its values with each result.
            values = network.values.take(list(self._taken)).tolist()
            process.revalue(zip(self._taken.values(), values, strict=True))
        targets = [node for node in nodes if network.kinds[node] == PREDICTED]
        if targets and process.values:
            network.values[targets] = process.predict([self._cells[node] for node in targets])[0]
        return network.values.take(nodes)
