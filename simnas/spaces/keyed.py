"""Spaces in which one integer, the *key*, describes a whole cell.

Kernels work on arrays of keys, and a cell object only wraps its key. Each space's `graph` module
says how its keys are packed.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Final

import numpy as np

from simnas.spaces.base import BatchedSpace, Cell
from simnas.support.arrays import Floats, Ints
from simnas.support.errors import InputError, excerpt

INFEASIBLE = -1
"""This stands in the place of a key where there is no feasible cell."""


class KeyedCell:
    """A cell that equals another of its class if their keys are equal."""

    __slots__ = ("key",)  # A frozen dataclass would be several times slower to make.

    def __init__(self, key: int) -> None:
        self.key: Final = key

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.key == self.key

    def __hash__(self) -> int:
        return self.key

    def __repr__(self) -> str:
        return f"<cell {self}>"


class KeyedSpace(BatchedSpace):
    """A space whose cells are all of the class `cell_type`. It refuses those of other spaces.

    A subclass works on keys alone, and this class wraps them as cells.
    """

    cell_type: type[KeyedCell]

    @abstractmethod
    def decode_keys(self, vectors: Floats) -> Ints:
        """Return the key for each row of `vectors`, or `INFEASIBLE`."""

    @abstractmethod
    def neighbour_keys(self, key: int) -> Ints:
        """Return the distinct keys one move away."""

    @abstractmethod
    def features_of_keys(self, keys: Ints) -> Ints:
        """Return the `feature_table` of those keys' cells, with an empty row for `INFEASIBLE`."""

    def shuffled_keys(self, key: int, rng: np.random.Generator) -> Ints:
        keys = self.neighbour_keys(key)
        rng.shuffle(keys)
        return keys

    def keys_in_turn(self, key: int, rng: np.random.Generator) -> Ints:
        """Return the neighbours in the random order in which SuALS tries them."""
        return self.shuffled_keys(key, rng)

    def decode_many(self, vectors: Floats) -> list[Cell | None]:
        keys, cell_type = self.decode_keys(vectors).tolist(), self.cell_type
        return [None if key == INFEASIBLE else cell_type(key) for key in keys]

    def sample_many(self, count: int, rng: np.random.Generator) -> list[Cell]:
        cells: list[Cell] = []
        while missing := count - len(cells):  # No more is drawn than one at a time would be.
            keys = self.decode_keys(rng.random((missing, self.dimensions))).tolist()
            cells += [self.cell_type(key) for key in keys if key != INFEASIBLE]
        return cells

    def sample(self, rng: np.random.Generator) -> Cell:
        return self.sample_many(1, rng)[0]

    def neighbours(self, cell: Cell) -> list[Cell]:
        return list(map(self.cell_type, self.neighbour_keys(cell.key).tolist()))

    def shuffled_neighbours(self, cell: Cell, rng: np.random.Generator) -> Iterator[Cell]:
        return map(self.cell_type, self.shuffled_keys(cell.key, rng).tolist())

    def feature_table(self, cells: Sequence[Cell]) -> Ints:
        return self.features_of_keys(self.keys(cells))

    def key(self, cell: KeyedCell) -> int:
        if type(cell) is not self.cell_type:
            raise InputError(f"{excerpt(cell)} is not a {self.title} cell; use space.parse(text)")
        return cell.key

    def keys(self, cells: Sequence[KeyedCell]) -> Ints:
        # This is a hot path, so `key` is called only to refuse a cell of another space.
        own_type = self.cell_type
        keys = [cell.key if type(cell) is own_type else self.key(cell) for cell in cells]
        return np.array(keys, np.int64)

    def cell(self, spelled: Cell | str) -> Cell:
        return spelled if type(spelled) is self.cell_type else super().cell(spelled)
