"""Keeps a search away from cells that are likely to fail.

The best cells often lie beside a region that fails, so a search that only ranks a failure last
keeps running into it. This is in none of the algorithms' papers, and it changes no run without
failures.
"""

from collections.abc import Sequence

import numpy as np

from simnas.algorithms.base import Algorithm, Steps
from simnas.algorithms.result import FAILED
from simnas.spaces.base import Cell, Space
from simnas.surrogates.failures import FailureRisk

_TOLERATED_RISK = 0.2


class Cautious(Algorithm):
    """A search that passes over risky cells, unless it drew them at random.

    Random cells are trained whatever their risk, so that it goes on when no safe one is left.
    """

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        super().__init__(space, rng)
        self._risk = FailureRisk(space.measures, self.values)
        self._drawn: list[Cell] = []
        """The latest random cells."""

    def random_cells(self, count: int) -> list[Cell]:
        self._drawn = super().random_cells(count)
        return list(self._drawn)

    def is_risky(self, cell: Cell) -> bool:
        """Return whether the cell is untried, and much likelier to fail than those that worked."""
        if not self.any_failed or cell in self._drawn or not self.is_new(cell):
            return False
        return self._risk.of([cell]).item() > _TOLERATED_RISK

    def train_unless_risky(self, cells: Sequence[Cell]) -> Steps[list[float]]:
        """Return the cells' merits. A risky one counts as failed, without training."""
        if not self.any_failed:
            return (yield cells)
        yield [cell for cell in cells if not self.is_risky(cell)]
        return [self.values.get(cell, FAILED) for cell in cells]
