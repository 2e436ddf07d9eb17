"""What every search space offers. A space knows cells, and nothing of scores."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Final

import numpy as np

from arrays import Floats, Ints
from errors import InputError, excerpt

# Any hashable value whose `str` the space can parse. Equal cells are the same network.
Cell = Any

NO_FEATURE = -1


class Space(ABC):
    name: str
    title: str
    size: int
    """How many cells there are."""
    dimensions: int
    """The length of the vectors that differential evolution works on."""
    feature_count: int
    """The length of the binary encoding."""

    @abstractmethod
    def parse(self, text: str) -> Cell:
        """The cell that `text` spells; `InputError` if it spells none."""

    @abstractmethod
    def decode_many(self, vectors: Floats) -> list[Cell | None]:
        """The cell at each row, a point of [0, 1]^dimensions; None where it is infeasible."""

    @abstractmethod
    def vector(self, cell: Cell, rng: np.random.Generator) -> Floats:
        """A random point that decodes to `cell`."""

    @abstractmethod
    def neighbours(self, cell: Cell) -> list[Cell]:
        """The distinct feasible cells one move away."""

    @abstractmethod
    def feature_table(self, cells: Sequence[Cell]) -> Ints:
        """A row for each cell: the bits that it sets, in any order, padded with `NO_FEATURE`."""

    @abstractmethod
    def key(self, cell: Cell) -> int:
        """A 64-bit number that only this cell has, by which tables find it."""

    def keys(self, cells: Sequence[Cell]) -> Ints:
        return np.array([self.key(cell) for cell in cells], np.int64)

    def decode(self, vector: Floats) -> Cell | None:
        """The cell at one point of [0, 1]^dimensions; None if it is infeasible."""
        return self.decode_many(np.asarray(vector, np.float64).reshape(1, self.dimensions))[0]

    def features(self, cell: Cell) -> list[int]:
        """The bits that `cell` sets, ascending."""
        return sorted(set(self.feature_table([cell])[0].tolist()) - {NO_FEATURE})

    def sample(self, rng: np.random.Generator) -> Cell:
        """The cell at a uniform point, redrawn until it is feasible."""
        while (cell := self.decode_many(rng.random((1, self.dimensions)))[0]) is None:
            pass
        return cell

    def shuffled_neighbours(self, cell: Cell, rng: np.random.Generator) -> Iterator[Cell]:
        """The neighbours, in the random order in which a local search tries them."""
        neighbours = self.neighbours(cell)
        return map(neighbours.__getitem__, rng.permutation(len(neighbours)).tolist())

    def cells(self) -> Iterator[Cell]:
        """Every cell once. A space that is too large to list raises `NotImplementedError`."""
        raise NotImplementedError(f"{self.title} is too large to list")

    def __repr__(self) -> str:
        return f"<{self.title} space of {self.size:,} cells>"


class KeyedCell:
    """A cell that one number describes whole, so that kernels can work on it."""

    __slots__ = ("key",)  # not a frozen dataclass, which takes four times as long to make

    def __init__(self, key: int) -> None:
        self.key: Final = key

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.key == self.key

    def __hash__(self) -> int:
        return self.key

    def __repr__(self) -> str:
        return f"<cell {self}>"


class KeyedSpace(Space):
    cell_type: type[KeyedCell]

    def key(self, cell: KeyedCell) -> int:
        if type(cell) is not self.cell_type:
            raise InputError(f"{excerpt(cell)} is not a {self.title} cell; use space.parse(text)")
        return cell.key
