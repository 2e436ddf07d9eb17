"""Spaces in which one integer, the *key*, describes a whole cell.

Kernels work on arrays of keys, and a cell object only wraps its key. Each space's `graph` module
says how its keys are packed.
"""

from collections.abc import Sequence
from typing import Final

import numpy as np

from simnas.spaces.base import BatchedSpace, Cell
from simnas.support.arrays import Ints
from simnas.support.errors import InputError, excerpt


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
    """A space whose cells are all of the class `cell_type`. It refuses those of other spaces."""

    cell_type: type[KeyedCell]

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
