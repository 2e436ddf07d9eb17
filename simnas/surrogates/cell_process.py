"""The `gp` predictor: the Gaussian process on the ranks of cells' values."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from simnas.network import PREDICTED, TRUE, Network
from simnas.predictors import NetworkPredictor
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats, Ints
from simnas.support.blas_threads import one_blas_thread
from simnas.surrogates.gaussian_process import GaussianProcess
from simnas.surrogates.points import Points
from simnas.surrogates.priors import FOR_RANKS

_OVERSHOOT = 1e-6  # This is a share of the known values' range.


class CellProcess:
    """Predicts cells' values within the range of the known ones, and says how sure it is."""

    def __init__(self, space: Space, forgets: bool) -> None:
        self._space = space
        self.process = GaussianProcess(FOR_RANKS, forgets)
        self._points = self._points_of([])

    @one_blas_thread()
    def learn(self, new_cells: Sequence[Cell], values: Floats) -> None:
        """Add cells, and set the values of all cells so far."""
        self._points = Points.joined([self._points, self._points_of(new_cells)])
        self.process.update(self._points, values)

    @one_blas_thread()
    def predict(self, cells: Sequence[Cell]) -> Floats:
        """Return the median of each cell's next value."""
        return self.process.predict(self._points_of(cells))

    @one_blas_thread()
    def predict_with_uncertainty(self, cells: Sequence[Cell]) -> tuple[Floats, Floats]:
        """Return those medians, and half the width of each next value's central 68%."""
        means, deviations = self.process.forecast(self._points_of(cells))
        low, middle, high = self.process.warping.values_of(means + np.outer([-1, 0, 1], deviations))
        return middle, high / 2 - low / 2  # Halving first cannot overflow.

    def targets(self, cells: Sequence[Cell]) -> Floats:
        """Return the posterior mean of each cell's normal score."""
        return self.process.means(self._points_of(cells))

    def distances_from(self, cell: Cell) -> Floats:
        """Return the cell's distance from each known one, as the kernel measures it."""
        return self.process.distances(self._points_of([cell]), self._points)[0]

    def _points_of(self, cells: Sequence[Cell]) -> Points:
        return Points.of(self._space.coordinates(cells))


class NetworkGaussianProcess(NetworkPredictor):
    """Puts the GP in the place of WA or RG. It learns from all true nodes, neighbours or not."""

    def __init__(self, space: Space, cells_of: Callable[[Iterable[int]], list[Cell]]) -> None:
        """`cells_of` gives the cells of nodes."""
        self._model, self._cells_of = CellProcess(space, forgets=True), cells_of
        self._learnt = np.empty(0, np.int64)
        """The true nodes that the process knows, in the order in which it got them."""

    @one_blas_thread()
    def update(self, network: Network, targets: Ints) -> None:
        targets = targets[network.kinds[targets] == PREDICTED]
        is_new = network.kinds[: network.size] == TRUE
        if not (len(targets) and is_new.any()):
            return
        is_new[self._learnt] = False
        if len(new := np.flatnonzero(is_new)):
            self._learnt = np.append(self._learnt, new)
            # All values are set anew, since a network of ranks changes them with each result.
            self._model.learn(self._cells_of(new), network.values[self._learnt])
        process = self._model.process
        means = self._model.targets(self._cells_of(targets))
        # In SuADE, a cell that is predicted to beat the best one must be able to replace it.
        known = network.values[self._learnt]
        leads = means - process.warping.targets.max()
        overshoot = _OVERSHOOT * known.max() - _OVERSHOOT * known.min()  # This cannot overflow.
        beyond_the_best = known.max() + leads * overshoot
        within = process.warping.values_of(means)
        network.values[targets] = np.where(leads > 0, beyond_the_best, within)
