"""What every search space offers. A space knows cells, and nothing of scores.

A *cell* is one point of a space, and each kind of algorithm sees it in its own way. Differential
evolution works on *vectors* of numbers from 0 to 1, which decode to cells. Local search walks to
*neighbours*, one small change (a *move*) away. The similarity network compares *features*, the
parts that a cell has or lacks. The Gaussian process compares *measures*, which are counts. Tables
find a cell by its *key*, and journals store its text.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np

from simnas.spaces.feasible_cells import FeasibleCells, Test, both, first_feasible
from simnas.spaces.wording import plain_name
from simnas.support.arrays import Floats, Ints, Levels
from simnas.support.errors import InputError, excerpt

# Any hashable value whose `str` the space can parse. Equal cells are the same network.
Cell = Any

NO_FEATURE = -1  # This pads the rows of a feature table.
UNIT = 8  # A measure is stored as a whole *level*, and this is the level of a count of one.
_MOST_FOLDED = 1024  # The default measures fold all features into this many columns.


class InfeasibleError(InputError):
    """A cell that is spelled correctly, but that the space's `where` or `feasible` excludes."""


class Diagram(NamedTuple):
    """A cell to be drawn, as a graph whose edges run from earlier to later nodes."""

    title: str
    nodes: Sequence[str]  # the label of each
    edges: Sequence[tuple[int, int, str]]  # the source, target and label of each


class Gene(NamedTuple):
    """What one number of a space's vectors stands for. Other libraries' samplers need to know."""

    name: str
    options: int | None = None
    """The number of equal parts of [0, 1] that decode differently, or None if it is continuous."""
    ordered: bool = True
    """Whether neighbouring parts stand for similar things, as numbers do and names do not."""
    when: tuple[tuple[int, frozenset[int]], ...] = ()
    """The earlier genes, by position, that must be active and in those parts for it to matter."""
    ascending: tuple[int, ...] = ()
    """The parts of an ordered gene from least to greatest, if they do not lie in that order."""


class Coordinates(NamedTuple):
    """Cells as points, for a model that knows near numbers to be alike. Each has a row of each."""

    numbers: Floats
    """Where each ordered parameter lies in its range, from 0 to 1, or NaN if it is inactive."""
    categories: Ints
    """The number of each unordered choice's option, or -1 if it is inactive."""
    parts: tuple[Levels, ...] = ()
    """The measures of each part that is neither, such as a graph; zeros if it is inactive."""


class Space(ABC):
    """A set of cells to search.

    To make your own, set `dimensions` and write the four abstract methods in plain Python.
    """

    dimensions: int
    """The length of the vectors that `decode` takes."""
    size: int | None = None
    """How many cells there are, if that is known."""
    has_ranges = False
    """Whether numbers vary too finely to try them by moves, so that `with_numbers` is needed."""
    feature_count = 4096
    """The length of the binary encoding."""
    path_features: range | None = None
    """The bits of the encoding that stand for paths, if any."""

    @abstractmethod
    def decode(self, vector: Floats) -> Cell | None:
        """Return the cell at a point of [0, 1]^dimensions, 1 included; None if it is infeasible."""

    @abstractmethod
    def neighbours(self, cell: Cell) -> list[Cell]:
        """Return the distinct feasible cells one move away."""

    @abstractmethod
    def features(self, cell: Cell) -> Iterable[Hashable]:
        """Return what `cell` has, such as ("layer", 2, "relu"). Similar cells share many.

        A number below `feature_count` is that bit; the `repr` of anything else is hashed to one.
        """

    @abstractmethod
    def parse(self, text: str) -> Cell:
        """Return the cell whose `str` is `text`, or raise `ValueError` if there is none."""

    def feature_names(self, cell: Cell) -> list[str]:
        """Return the features of `cell` in words, such as "path conv3x3 → conv1x1".

        This is optional. By default, the feature ("layer", 2, "relu") is named "layer 2 relu".
        """
        return sorted(set(map(plain_name, self.features(cell))))

    def vector(self, cell: Cell, rng: np.random.Generator) -> Floats | None:
        """Return a random point that decodes to `cell`, or None if the space cannot.

        This is optional. It lets differential evolution start from a known cell.
        """
        return None

    def genes(self) -> list[Gene]:
        """Describe each number of a vector. This is optional, and by default all are continuous."""
        return [Gene(f"x{position}") for position in range(self.dimensions)]

    def cells(self) -> Iterator[Cell] | None:
        """Return every cell once, or None if the space cannot list them.

        This is optional. It lets a search find the last untried cells.
        """
        return None

    @property
    def name(self) -> str:
        """The space's short name, which stored files use."""
        return type(self).__name__

    @property
    def title(self) -> str:
        """The space's name in messages and pictures."""
        return self.name

    @property
    def identity(self) -> str:
        """Spaces with the same identity have the same cells. Journals and caches check it."""
        return self.name

    @property
    def unconstrained(self) -> "Space":
        """This space without the tests that `where` or `feasible` added."""
        return self

    def where(self, feasible: Test) -> "Space":
        """Return the space of those cells for which `feasible(cell)` is true.

        No other cell is ever proposed, so this is for limits that are known before training.
        """
        return ConstrainedSpace(self, feasible)

    def sample(self, rng: np.random.Generator) -> Cell:
        """Return the cell at a uniformly random point, redrawn until it is feasible."""
        shape = (1, self.dimensions)
        return first_feasible(lambda: self.decode_many(rng.random(shape))[0], self.title)

    def sample_many(self, count: int, rng: np.random.Generator) -> list[Cell]:
        """Return what that many calls of `sample` would."""
        return [self.sample(rng) for _ in range(count)]

    def samples(self, count: int, rng: np.random.Generator) -> list[Cell]:
        """Draw that many random cells at once, and return those that are feasible."""
        cells = self.decode_many(rng.random((count, self.dimensions)))
        return [cell for cell in cells if cell is not None]

    def shuffled_neighbours(self, cell: Cell, rng: np.random.Generator) -> Iterator[Cell]:
        """Return the neighbours in random order, with every order equally likely.

        An override must keep that promise, because algorithms take the first few as a fair sample.
        """
        neighbours = list(self.neighbours(cell))
        rng.shuffle(neighbours)
        return iter(neighbours)

    def decode_many(self, vectors: Floats) -> list[Cell | None]:
        """Decode each row of `vectors` (cells × dimensions)."""
        return [self.decode(vector) for vector in vectors]

    def feature_table(self, cells: Sequence[Cell]) -> Ints:
        """Return a row for each cell: the bits that it sets, in any order, then `NO_FEATURE`s."""
        rows = [[_bit(item, self.feature_count) for item in self.features(cell)] for cell in cells]
        table = np.full((len(rows), max(map(len, rows), default=0)), NO_FEATURE, np.int64)
        for padded, row in zip(table, rows, strict=True):
            padded[: len(row)] = row
        return table

    def measures(self, cells: Sequence[Cell]) -> Levels:
        """Return a row of levels from 0 to 255 for each cell, for the Gaussian process.

        By default they are its features. Counts that say more make a better predictor.
        """
        width = min(self.feature_count, _MOST_FOLDED)
        table = self.feature_table(cells)
        levels = np.zeros((len(cells), width), np.uint8)
        rows, columns = np.nonzero(table != NO_FEATURE)
        levels[rows, table[rows, columns] % width] = UNIT
        return levels

    def coordinates(self, cells: Sequence[Cell]) -> Coordinates:
        """Return the cells as SuBO's model sees them. By default, that is by their measures."""
        nothing = (len(cells), 0)
        return Coordinates(np.empty(nothing), np.empty(nothing, np.int64), (self.measures(cells),))

    def snapped(self, numbers: Floats) -> Floats:
        """Move each row of coordinates' numbers to values that exist, such as whole numbers."""
        return numbers

    def with_numbers(self, cell: Cell, numbers: Floats) -> Cell | None:
        """Return the cell that is like `cell` but has those numbers, or None if it is infeasible.

        No number is NaN, so that there is one for any parameter that becomes active.
        """
        return cell

    def key(self, cell: Cell) -> int:
        """Return the 64-bit number by which tables find the cell."""
        return _digest(str(cell))

    def keys(self, cells: Sequence[Cell]) -> Ints:
        return np.array([self.key(cell) for cell in cells], np.int64)

    def cell(self, spelled: Cell | str) -> Cell:
        """Return the cell of this space that is given as itself or as its text."""
        try:
            return self.parse(str(spelled))
        except InputError:
            raise
        except (ValueError, LookupError) as error:
            raise InputError(f"{str(spelled)!r} is not a cell of {self.title}: {error}") from None

    def __repr__(self) -> str:
        if self.size:
            return f"<{self.title} space of {self.size:,} cells>"
        return f"<{self.title} space>"


class BatchedSpace(Space):
    """A space that works on many cells at once, in arrays, and treats one as a batch of one."""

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
        """Return the bits that `cell` sets, in ascending order."""
        return sorted(set(self.feature_table([cell])[0].tolist()) - {NO_FEATURE})


class NarrowedSpace(Space):
    """Some cells of `whole`. Each keeps its vector, features, measures and key."""

    def __init__(self, whole: Space) -> None:
        self.whole, self.dimensions = whole, whole.dimensions
        self.feature_count, self.path_features = whole.feature_count, whole.path_features

    def vector(self, cell: Cell, rng: np.random.Generator) -> Floats | None:
        return self.whole.vector(cell, rng)

    def genes(self) -> list[Gene]:
        return self.whole.genes()

    def features(self, cell: Cell) -> Iterable[Hashable]:
        return self.whole.features(cell)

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


class ConstrainedSpace(NarrowedSpace):
    """The cells of `whole` for which `feasible` is true.

    It has the name and identity of the whole, so that tables and journals of that still open. It
    lives beside `Space` because each of the two needs the other.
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
    def unconstrained(self) -> Space:
        return self.whole

    def where(self, feasible: Test) -> Space:
        return ConstrainedSpace(self.whole, both(self._feasible, feasible))

    def decode(self, vector: Floats) -> Cell | None:
        return self._cells.if_feasible(self.whole.decode(vector))

    def decode_many(self, vectors: Floats) -> list[Cell | None]:
        return list(map(self._cells.if_feasible, self.whole.decode_many(vectors)))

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
        return self._cells.if_feasible(self.whole.with_numbers(cell, numbers))

    def parse(self, text: str) -> Cell:
        return self._required(self.whole.parse(text))

    def cell(self, spelled: Cell | str) -> Cell:
        return self._required(self.whole.cell(spelled))

    def snapped(self, numbers: Floats) -> Floats:
        return self.whole.snapped(numbers)

    def __repr__(self) -> str:
        return f"<{self.title} space, constrained>"

    def _required(self, cell: Cell) -> Cell:
        if not self._feasible(cell):
            raise InfeasibleError(f"{excerpt(str(cell))} is excluded by the space's `where`")
        return cell


def _digest(text: str) -> int:
    """Hash text to a signed 64-bit number. Unlike `hash`, it is the same in every process."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


@lru_cache(maxsize=1 << 16)
def _bit(feature: Hashable, count: int) -> int:
    """Return the feature's place among `count` bits: itself if it is such a number, else a hash."""
    if isinstance(feature, int | np.integer) and 0 <= feature < count:
        return int(feature)
    return _digest(repr(feature)) % count
