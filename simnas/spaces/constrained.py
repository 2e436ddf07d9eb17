"""What `Space.where` returns: the cells of another space that pass a test."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from simnas.spaces.base import Cell, InfeasibleError, Space
from simnas.spaces.feasible_cells import FeasibleCells, Test, both
from simnas.spaces.narrowed import NarrowedSpace
from simnas.support.arrays import Floats
from simnas.support.errors import excerpt


class ConstrainedSpace(NarrowedSpace):
    """The cells of `whole` for which `feasible` is true.

    It has the name and identity of the whole, so that tables and journals of that still open.
    """

    def __init__(self, whole: Space, feasible: Test) -> None:
        super().__init__(whole)
        self._feasible, self.has_ranges = both(None, feasible), whole.has_ranges
        self._cells = FeasibleCells(whole, feasible)

    @property
    def name(self) -> str:
        return self.whole.name

    @property
    def title(self) -> str:
        return self.whole.title

    @property
    def identity(self) -> str:
        return self.whole.identity

    @property
    def parameters(self) -> Any:
        """The definitions of the whole space's parameters, if it is a `ParameterSpace`."""
        return self.whole.parameters  # type: ignore[attr-defined]

    def where(self, feasible: Test) -> Space:
        return ConstrainedSpace(self.whole, both(self._feasible, feasible))

    def decode(self, vector: Floats) -> Cell | None:
        return self._if_feasible(self.whole.decode(vector))

    def decode_many(self, vectors: Floats) -> list[Cell | None]:
        return list(map(self._if_feasible, self.whole.decode_many(vectors)))

    def sample(self, rng: np.random.Generator) -> Cell:
        return self._cells.sample(rng)

    def samples(self, count: int, rng: np.random.Generator) -> list[Cell]:
        return list(filter(self._feasible, self.whole.samples(count, rng)))

    def cells(self) -> Iterator[Cell] | None:
        return self._cells.cells()

    def neighbours(self, cell: Cell) -> list[Cell]:
        return list(filter(self._feasible, self.whole.neighbours(cell)))

    def shuffled_neighbours(self, cell: Cell, rng: np.random.Generator) -> Iterator[Cell]:
        return filter(self._feasible, self.whole.shuffled_neighbours(cell, rng))

    def with_numbers(self, cell: Cell, numbers: Floats) -> Cell | None:
        return self._if_feasible(self.whole.with_numbers(cell, numbers))

    def parse(self, text: str) -> Cell:
        return self._required(self.whole.parse(text))

    def cell(self, spelled: Cell | str) -> Cell:
        return self._required(self.whole.cell(spelled))

    def features(self, cell: Cell) -> Iterable[Hashable]:
        return self.whole.features(cell)

    def snapped(self, numbers: Floats) -> Floats:
        return self.whole.snapped(numbers)

    def __repr__(self) -> str:
        return f"<{self.title} space, constrained>"

    def _if_feasible(self, cell: Cell | None) -> Cell | None:
        return cell if cell is not None and self._feasible(cell) else None

    def _required(self, cell: Cell) -> Cell:
        if not self._feasible(cell):
            raise InfeasibleError(f"{excerpt(str(cell))} is excluded by the space's `where`")
        return cell
