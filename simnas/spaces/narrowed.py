"""What all spaces share that hold only some cells of another."""

from collections.abc import Sequence

import numpy as np

from simnas.spaces.base import Cell, Coordinates, Gene, Space
from simnas.support.arrays import Floats, Ints, Levels


class NarrowedSpace(Space):
    """Some cells of `whole`. Each keeps its vector, features, measures and key."""

    def __init__(self, whole: Space) -> None:
        self.whole, self.dimensions = whole, whole.dimensions
        self.feature_count, self.path_features = whole.feature_count, whole.path_features

    def vector(self, cell: Cell, rng: np.random.Generator) -> Floats | None:
        return self.whole.vector(cell, rng)

    def genes(self) -> list[Gene]:
        return self.whole.genes()

    def feature_names(self, cell: Cell) -> list[str]:
        return self.whole.feature_names(cell)

    def feature_table(self, cells: Sequence[Cell]) -> Ints:
        return self.whole.feature_table(cells)

    def measures(self, cells: Sequence[Cell]) -> Levels:
        return self.whole.measures(cells)

    def coordinates(self, cells: Sequence[Cell]) -> Coordinates:
        return self.whole.coordinates(cells)

    def key(self, cell: Cell) -> int:
        return self.whole.key(cell)

    def keys(self, cells: Sequence[Cell]) -> Ints:
        return self.whole.keys(cells)
