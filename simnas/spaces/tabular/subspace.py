"""The part of a space that a table covers."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from simnas.spaces.base import NO_FEATURE, BatchedSpace, Cell, NarrowedSpace, Space
from simnas.spaces.tabular.nearness import near_rows
from simnas.support.arrays import Floats, Ints
from simnas.support.errors import InputError, excerpt


class Subspace(NarrowedSpace, BatchedSpace):
    """The listed cells of a whole space.

    A vector of any other cell decodes to the nearest one by the Jaccard distance. A move is one of
    the whole space's. If the table has none of those, it goes to a near cell.
    """

    size: int
    features = BatchedSpace.features

    def __init__(self, whole: Space, cells: Sequence[Cell]) -> None:
        super().__init__(whole)
        self._cells, self._members, self.size = cells, set(cells), len(cells)

    def __reduce__(self) -> tuple[Any, ...]:
        return Subspace, (self.whole, self._cells)

    @property
    def name(self) -> str:
        return f"{self.whole.name}-part"

    @property
    def title(self) -> str:
        return f"the table's part of {self.whole.title}"

    @cached_property
    def identity(self) -> str:
        digest = hashlib.sha256(np.sort(self.whole.keys(self._cells)).tobytes()).hexdigest()
        return f"part of {self.whole.identity} ({digest[:16]})"

    def cell(self, spelled: Any) -> Cell:
        cell = self.whole.cell(spelled)
        if cell not in self._members:
            raise InputError(f"the table has no row for {excerpt(cell)}")
        return cell

    def parse(self, text: str) -> Cell:
        return self.cell(text)

    def cells(self) -> Iterator[Cell]:
        return iter(self._cells)

    def sample(self, rng: np.random.Generator) -> Cell:
        """Return any of the cells with equal chance."""
        return self._cells[int(rng.random() * self.size)]

    def samples(self, count: int, rng: np.random.Generator) -> list[Cell]:
        return [self._cells[place] for place in rng.integers(self.size, size=count).tolist()]

    def decode_many(self, vectors: Floats) -> list[Cell | None]:
        return [
            None if cell is None else self.nearest(cell) for cell in self.whole.decode_many(vectors)
        ]

    def neighbours(self, cell: Cell) -> list[Cell]:
        if moves := [other for other in self.whole.neighbours(cell) if other in self._members]:
            return moves
        places = near_rows(self._distances(cell), self._cells.index(cell))
        return [self._cells[place] for place in places.tolist()]

    def nearest(self, cell: Cell) -> Cell:
        """Return the listed cell that is most like any cell of the whole space."""
        return cell if cell in self._members else self._cells[int(self._distances(cell).argmin())]

    def _distances(self, cell: Cell) -> Floats:
        """Return the Jaccard distance from any cell of the whole space to each of this one."""
        owners, counts = self._index
        bits = set(self.whole.feature_table([cell])[0].tolist()) - {NO_FEATURE}
        sharing = np.concatenate([np.empty(0, np.int64), *(owners[bit] for bit in bits)])
        shared = np.bincount(sharing, minlength=self.size)
        return 1 - shared / np.maximum(counts + len(bits) - shared, 1)

    @cached_property
    def _index(self) -> tuple[list[Ints], Ints]:
        """The places of the cells that have each feature, and each cell's count of features."""
        table = self.whole.feature_table(self._cells)
        places, columns = np.nonzero(table != NO_FEATURE)
        bits, places = np.divmod(np.unique(table[places, columns] * self.size + places), self.size)
        owners = np.split(places, bits.searchsorted(np.arange(1, self.feature_count)))
        return owners, np.bincount(places, minlength=self.size)
