"""What the results of an earlier search predict for any cell."""

from collections.abc import Sequence

import numpy as np

from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats
from simnas.surrogates.cell_process import CellProcess

_FAVOURITES = 24


class EarlierResults:
    """Scores cells by a model of those results' ranks. Higher is better, as for the merits."""

    def __init__(self, space: Space, cells: Sequence[Cell], merits: Floats) -> None:
        """At least two of the merits are finite. The others are failures, and rank last."""
        model, worked = CellProcess(space, forgets=True), np.isfinite(merits)
        model.learn(cells, np.where(worked, merits, merits[worked].min()))
        best_first = model.process.places[np.argsort(-model.process.denoised, kind="stable")]
        self.best_cells = [cells[place] for place in best_first[:_FAVOURITES].tolist()]
        self.scores = model.targets
