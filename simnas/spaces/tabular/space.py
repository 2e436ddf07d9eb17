"""The space of a table's own rows: a whole grid, one with holes or blanks, or sampled points.

A cell's *place* is its number among the table's cells, which are sorted by their picks.
"""

import hashlib
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from simnas.spaces.base import NO_FEATURE, BatchedSpace, Coordinates, Gene
from simnas.spaces.options import labels_by_name
from simnas.spaces.tabular.axis import Axis, Option
from simnas.spaces.tabular.nearness import Nearness, near_rows
from simnas.spaces.tallies import Tallies
from simnas.support.arrays import Floats, Ints, Records
from simnas.support.errors import InputError, excerpt, unknown

_ABSENT = -1
_CELLS_PROBED = 32  # So many cells show whether a table is sparse,
_FEWEST_MOVES = 2  # which it is if they have fewer rows one change away than this, on average.
_MARGIN = 1e-3  # A vector keeps this share of a part clear at each end, for rounding.


class Row(Mapping[str, Any]):
    """A cell: a read-only mapping from each active choice to its value."""

    __slots__ = ("_hash", "_values", "place")

    def __init__(self, values: dict[str, Option], place: int) -> None:
        self._values, self.place, self._hash = values, place, hash(frozenset(values.items()))

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        return self._values == other._values if isinstance(other, Row) else super().__eq__(other)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave the hash out, since that of a text differs between processes."""
        return Row, (self._values, self.place)

    def __str__(self) -> str:
        return shlex.join(f"{name}={value}" for name, value in self._values.items())

    def __repr__(self) -> str:
        return f"<cell {self}>"


class TableSpace(BatchedSpace):
    """The distinct combinations of choices that a table has.

    A move changes one choice, together with those that this switches on or off. In a sparse table
    it goes to a near row. A vector decodes to the row with its options, or else to the nearest.
    """

    name = "table"
    title = "the table"
    size: int

    def __init__(self, options: Mapping[str, Sequence[Option]], picks: Ints) -> None:
        """`picks` (cells × choices) holds positions in `options`, in distinct and sorted rows."""
        self.options, self._picks = options, picks
        self.size, self.dimensions = picks.shape
        self._axes: list[Axis] = []
        for name, column in zip(options, np.ascontiguousarray(picks.T), strict=True):
            self._axes.append(Axis(name, options[name], column, self._axes))
        counts = np.array([len(axis.options) for axis in self._axes])
        self._is_whole_grid = prod(counts.tolist()) == self.size
        self._first_options = np.cumsum(counts) - counts
        self._bits = self._bits_of_options()
        self.feature_count = int(self._bits.max()) + 1
        self._rows: dict[int, Row] = {}
        self._moves: dict[int, Ints] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return TableSpace, (self.options, self._picks)

    @cached_property
    def identity(self) -> str:
        contents = repr(dict(self.options)).encode() + self._keys.tobytes()
        return f"table of {', '.join(self.options)} ({hashlib.sha256(contents).hexdigest()[:16]})"

    def at(self, place: int) -> Row:
        """Return the cell at a place."""
        if place not in self._rows:
            picked = zip(self._axes, self._picks[place].tolist(), strict=True)
            values = {axis.name: axis.options[pick] for axis, pick in picked if pick != axis.blank}
            self._rows[place] = Row(values, place)
        return self._rows[place]

    def place(self, cell: Any) -> int:
        """Return the place of a cell that is given as itself, as a mapping or as its text."""
        if type(cell) is Row and cell.place < self.size:
            own = self.at(cell.place)
            if own is cell or own == cell:
                return cell.place
        try:
            return self._place_of(cell if hasattr(cell, "keys") else labels_by_name(str(cell)))
        except ValueError as error:
            raise InputError(f"{excerpt(cell)} is not a cell of {self.title}: {error}") from None

    def cell(self, spelled: Any) -> Row:
        """Return the cell given as itself, as its text or as a mapping like {"depth": 2}."""
        return self.at(self.place(spelled))

    def parse(self, text: str) -> Row:
        return self.cell(text)

    def key(self, cell: Row) -> int:
        return self.place(cell)

    def cells(self) -> Iterator[Row]:
        return map(self.at, range(self.size))

    def sample(self, rng: np.random.Generator) -> Row:
        """Return any of the cells with equal chance."""
        return self.at(int(rng.random() * self.size))

    def samples(self, count: int, rng: np.random.Generator) -> list[Row]:
        return list(map(self.at, rng.integers(self.size, size=count).tolist()))

    def genes(self) -> list[Gene]:
        return [axis.gene for axis in self._axes]

    def decode_many(self, vectors: Floats) -> list[Row | None]:
        wanted = np.empty(vectors.shape, np.int64)
        for at, axis in enumerate(self._axes):
            wanted[:, at] = axis.edges[1:-1].searchsorted(vectors[:, at], side="right")
        picks = wanted.copy()
        for at, axis in enumerate(self._axes):
            for parent, enabling in axis.when:
                is_off = [pick not in enabling for pick in picks[:, parent].tolist()]
                picks[is_off, at] = axis.parts  # The blank comes after the parts.
        places = self._find(picks)
        if (is_absent := places == _ABSENT).any():
            places[is_absent] = self._nearness.nearest(wanted[is_absent])
        return list(map(self.at, places.tolist()))

    def vector(self, cell: Row, rng: np.random.Generator) -> Floats:
        vector = rng.uniform(_MARGIN, 1 - _MARGIN, self.dimensions)
        for at, pick in enumerate(self._picks[self.place(cell)].tolist()):
            axis = self._axes[at]
            if pick < axis.parts:
                low, high = axis.edges[pick : pick + 2]
                vector[at] = low + vector[at] * (high - low)
        return vector

    def neighbours(self, cell: Row) -> list[Row]:
        return list(map(self.at, self._moves_from(self.place(cell)).tolist()))

    def shuffled_neighbours(self, cell: Row, rng: np.random.Generator) -> Iterator[Row]:
        return map(self.at, rng.permutation(self._moves_from(self.place(cell))).tolist())

    def feature_table(self, cells: Sequence[Row]) -> Ints:
        picks = self._picks[list(map(self.place, cells))]
        width = self.dimensions * self._bits.shape[1]
        return self._bits[picks + self._first_options].reshape(len(cells), width)

    def feature_names(self, cell: Row) -> list[str]:
        picked = zip(self._axes, self._picks[self.place(cell)].tolist(), strict=True)
        return [name for axis, pick in picked for name in axis.feature_names(pick)]

    def coordinates(self, cells: Sequence[Row]) -> Coordinates:
        places = list(map(self.place, cells))
        numbers, categories, parts = self._coordinates
        return Coordinates(
            numbers[places], categories[places], tuple(part[places] for part in parts)
        )

    @cached_property
    def _coordinates(self) -> Coordinates:
        """The coordinates of every cell, in the order of their places."""
        numbers = [axis.heights[axis.picks] for axis in self._axes if axis.is_ordered]
        picks = np.column_stack(
            [np.where(axis.picks == axis.blank, -1, axis.picks) for axis in self._axes]
        )
        are_ordered = [axis.is_ordered for axis in self._axes]
        tallies = Tallies([axis.options[: axis.blank] for axis in self._axes], are_ordered)
        return Coordinates(
            np.array(numbers, np.float64).reshape(-1, self.size).T.copy(),
            picks[:, np.logical_not(are_ordered)].astype(np.int64),
            tallies.of(picks),
        )

    def _bits_of_options(self) -> Ints:
        """Return the features of all options of all choices, numbered through."""
        tables, first_bit = [], 0
        for axis in self._axes:
            bits = axis.features()
            tables.append(np.where(bits == NO_FEATURE, NO_FEATURE, bits + first_bit))
            first_bit += bits.max() + 1
        return np.vstack(tables)

    def _place_of(self, given: Any) -> int:
        values = dict(given)
        for name in values:
            if name not in self.options:
                raise unknown("choice", name, self.options)
        picks = [axis.pick(values.get(axis.name)) for axis in self._axes]
        (place,) = self._find(np.array([picks])).tolist()
        if place == _ABSENT:
            raise InputError("no row has that combination")
        return place

    def _find(self, picks: Ints) -> Ints:
        """Return the place of each combination in `picks`, or _ABSENT."""
        keys = _sortable(picks)
        places = np.minimum(self._keys.searchsorted(keys), self.size - 1)
        return np.where(self._keys[places] == keys, places, _ABSENT)

    @cached_property
    def _keys(self) -> Records:
        return _sortable(self._picks)

    @cached_property
    def _nearness(self) -> Nearness:
        return Nearness(self._axes)

    def _moves_from(self, place: int) -> Ints:
        if place not in self._moves:
            moves = np.empty(0, np.int64) if self._is_sparse else self._one_change_from(place)
            if not len(moves):
                (distances,) = self._nearness.distances(self._picks[place : place + 1])
                moves = near_rows(distances, place)
            self._moves[place] = moves
        return self._moves[place]

    @cached_property
    def _is_sparse(self) -> bool:
        if self._is_whole_grid:
            return False
        probed = np.linspace(0, self.size - 1, _CELLS_PROBED).astype(int).tolist()
        moves = sum(len(self._one_change_from(place)) for place in probed)
        return moves < _FEWEST_MOVES * _CELLS_PROBED

    def _one_change_from(self, place: int) -> Ints:
        """Return the places of the rows that differ in one of the choices that both have active."""
        picked = zip(self._axes, self._picks[place].tolist(), strict=True)
        if self._is_whole_grid:
            places, stride = [], self.size
            for axis, pick in picked:
                stride //= axis.parts
                first = place - pick * stride
                places += [first + other * stride for other in range(axis.parts) if other != pick]
            return np.array(places, np.int64)
        changes = np.zeros(self.size, np.uint16)
        for axis, pick in picked:
            if pick < axis.parts:
                changes += (axis.picks != pick) & axis.active if axis.when else axis.picks != pick
        return np.flatnonzero(changes == 1)


def _sortable(picks: Ints) -> Records:
    """Return each row of picks as one string of bytes. These sort as the rows do."""
    big_endian = np.ascontiguousarray(picks, ">u4")
    return big_endian.view(f"S{big_endian.itemsize * picks.shape[1]}").ravel()
