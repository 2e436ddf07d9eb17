"""Spaces in which one number describes a whole cell, so that kernels can work on it."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from simnas.spaces.base import BatchedSpace, Cell
from simnas.support.arrays import Ints
from simnas.support.errors import InputError, excerpt


class KeyedCell:
    __slots__ = ("key",)  # not a frozen dataclass, which is several times slower to make

    def __init__(self, key: int) -> None:
        self.key: Final = key

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.key == self.key

    def __hash__(self) -> int:
        return self.key

    def __repr__(self) -> str:
        return f"<cell {self}>"


class KeyedSpace(BatchedSpace):
    cell_type: type[KeyedCell]

    def key(self, cell: KeyedCell) -> int:
        if type(cell) is not self.cell_type:
            raise InputError(f"{excerpt(cell)} is not a {self.title} cell; use space.parse(text)")
        return cell.key

    def keys(self, cells: Sequence[KeyedCell]) -> Ints:
        own = self.cell_type
        return np.array([c.key if type(c) is own else self.key(c) for c in cells], np.int64)

    def cell(self, spelled: Cell | str) -> Cell:
        return spelled if type(spelled) is self.cell_type else super().cell(spelled)
