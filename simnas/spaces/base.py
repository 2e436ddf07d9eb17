"""What every search space offers. A space knows cells, and nothing of scores."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np

from simnas.support.arrays import Floats, Ints, Levels
from simnas.support.errors import InputError

# Any hashable value whose `str` the space can parse. Equal cells are the same network.
Cell = Any

NO_FEATURE = -1
UNIT = 8  # the level of a measure that counts one
_MOST_FOLDED = 1024
_MOST_INFEASIBLE_DRAWS = 100_000


class Diagram(NamedTuple):
    """A cell as a graph whose edges run from earlier to later nodes."""

    title: str
    nodes: Sequence[str]
    edges: Sequence[tuple[int, int, str]]


class Space(ABC):
    """To make your own, set `dimensions` and write the four abstract methods in plain Python."""

    dimensions: int
    """The length of the vectors that `decode` takes."""
    size: int | None = None
    """How many cells there are, if that is known."""
    feature_count = 4096
    """The length of the binary encoding."""
    path_features: range | None = None
    """The bits of the encoding that stand for paths, if any."""

    @abstractmethod
    def decode(self, vector: Floats) -> Cell | None:
        """The cell at a point of [0, 1]^dimensions, 1 included; None if it is infeasible."""

    @abstractmethod
    def neighbours(self, cell: Cell) -> list[Cell]:
        """The distinct feasible cells one move away."""

    @abstractmethod
    def features(self, cell: Cell) -> Iterable[Hashable]:
        """What `cell` has, such as ("layer", 2, "relu"). Cells that share much are similar.

        A number below `feature_count` is that bit; the `repr` of anything else is hashed to one.
        """

    @abstractmethod
    def parse(self, text: str) -> Cell:
        """The cell whose `str` is `text`; `ValueError` if there is none."""

    def vector(self, cell: Cell, rng: np.random.Generator) -> Floats | None:
        """Optional: a random point that decodes to `cell`, so that DE can start from it."""
        return None

    def cells(self) -> Iterator[Cell] | None:
        """Optional: every cell once, so that a search can find the last untried ones."""
        return None

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def title(self) -> str:
        return self.name

    @property
    def identity(self) -> str:
        """Spaces with the same identity have the same cells. Journals and caches check it."""
        return self.name

    def sample(self, rng: np.random.Generator) -> Cell:
        """The cell at a uniform point, redrawn until it is feasible."""
        for _ in range(_MOST_INFEASIBLE_DRAWS):
            if (cell := self.decode_many(rng.random((1, self.dimensions)))[0]) is not None:
                return cell
        raise InputError(
            f"none of {_MOST_INFEASIBLE_DRAWS:,} random cells of {self.title} is feasible; "
            "loosen its limits"
        )

    def shuffled_neighbours(self, cell: Cell, rng: np.random.Generator) -> Iterator[Cell]:
        """The neighbours, in the random order in which a local search tries them."""
        neighbours = list(self.neighbours(cell))
        rng.shuffle(neighbours)
        return iter(neighbours)

    def decode_many(self, vectors: Floats) -> list[Cell | None]:
        return [self.decode(vector) for vector in vectors]

    def feature_table(self, cells: Sequence[Cell]) -> Ints:
        """A row for each cell: the bits that it sets, in any order, padded with `NO_FEATURE`."""
        rows = [[_bit(item, self.feature_count) for item in self.features(cell)] for cell in cells]
        table = np.full((len(rows), max(map(len, rows), default=0)), NO_FEATURE, np.int64)
        for padded, row in zip(table, rows, strict=True):
            padded[: len(row)] = row
        return table

    def measures(self, cells: Sequence[Cell]) -> Levels:
        """For the Gaussian process: a row of levels from 0 to 255 for each cell.

        By default they are its features. Counts that say more make a better predictor.
        """
        width, table = min(self.feature_count, _MOST_FOLDED), self.feature_table(cells)
        levels = np.zeros((len(cells), width), np.uint8)
        rows, columns = np.nonzero(table != NO_FEATURE)
        levels[rows, table[rows, columns] % width] = UNIT
        return levels

    def key(self, cell: Cell) -> int:
        """A 64-bit number by which tables find a cell."""
        return _digest(str(cell))

    def keys(self, cells: Sequence[Cell]) -> Ints:
        return np.array([self.key(cell) for cell in cells], np.int64)

    def cell(self, spelled: Cell | str) -> Cell:
        """A cell of this space, from itself or from its text."""
        try:
            cell = self.parse(str(spelled))
        except InputError:
            raise
        except (ValueError, LookupError) as error:
            raise InputError(f"{str(spelled)!r} is not a cell of {self.title}: {error}") from None
        return cell

    def __repr__(self) -> str:
        return f"<{self.title} space{f' of {self.size:,} cells' if self.size else ''}>"


class BatchedSpace(Space):
    """A space that works on many cells at once, in arrays."""

    @abstractmethod
    def decode_many(self, vectors: Floats) -> list[Cell | None]: ...

    @abstractmethod
    def feature_table(self, cells: Sequence[Cell]) -> Ints: ...

    def decode(self, vector: Floats) -> Cell | None:
        point = np.array(vector, np.float64)
        if point.shape != (self.dimensions,) or not ((point >= 0) & (point <= 1)).all():
            raise InputError(f"a vector of {self.title} is {self.dimensions} numbers from 0 to 1")
        return self.decode_many(point[None])[0]

    def features(self, cell: Cell) -> list[int]:
        """The bits that `cell` sets, ascending."""
        return sorted(set(self.feature_table([cell])[0].tolist()) - {NO_FEATURE})


def _digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


@lru_cache(maxsize=1 << 16)
def _bit(feature: Hashable, count: int) -> int:
    if isinstance(feature, int | np.integer) and 0 <= feature < count:
        return int(feature)
    return _digest(repr(feature)) % count  # not `hash`, which differs between processes
