"""What the results of an earlier search predict for any cell."""

from collections.abc import Sequence

import numpy as np

from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats
from simnas.support.blas_threads import one_blas_thread
from simnas.surrogates.gaussian_process import GaussianProcess
from simnas.surrogates.points import Points
from simnas.surrogates.priors import FOR_RANKS

_FAVOURITES = 24


class EarlierResults:
    """Scores cells by a model of those results' ranks. Higher is better, as for the merits."""

    @one_blas_thread()
    def __init__(self, space: Space, cells: Sequence[Cell], merits: Floats) -> None:
        """At least two of the merits are finite. The others are failures, and rank last."""
        self._space = space
        self._model = GaussianProcess(FOR_RANKS)
        worst = merits[np.isfinite(merits)].min()
        self._model.update(self._points_of(cells), np.where(np.isfinite(merits), merits, worst))
        best_first = self._model.places[np.argsort(-self._model.denoised, kind="stable")]
        self.best_cells = [cells[place] for place in best_first[:_FAVOURITES].tolist()]

    def scores(self, cells: Sequence[Cell]) -> Floats:
        return self._model.means(self._points_of(cells))

    def _points_of(self, cells: Sequence[Cell]) -> Points:
        return Points.of(self._space.coordinates(cells))
