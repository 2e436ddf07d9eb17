"""The space of a table's own rows: a whole grid, one with holes or blanks, or sampled points.

A cell's *place* is its number among the table's cells, which are sorted by their codes. A *code* is
like a pick, but that of a blank comes after those of the options.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from simnas.spaces.base import Gene, Space
from simnas.spaces.options import labels_by_name
from simnas.spaces.parameters.cell import Configuration
from simnas.spaces.parameters.parameter import INACTIVE
from simnas.spaces.parameters.space import ParameterSpace
from simnas.spaces.tabular.axis import Axis, Option
from simnas.spaces.tabular.nearness import Nearness, near_rows
from simnas.support.arrays import Floats, Ints, Records
from simnas.support.errors import InputError, unknown

_ABSENT = -1
_CELLS_PROBED = 32  # So many cells show whether a table is sparse,
_FEWEST_MOVES = 2  # which it is if they have fewer rows one change away than this, on average.
_MARGIN = 1e-3  # A vector keeps this share of a part clear at each end, for rounding.


class TableSpace(ParameterSpace):
    """The distinct combinations of choices that a table has.

    A move changes one choice, together with those that this switches on or off. In a sparse table
    it goes to a near row. A vector decodes to the row with its options, or else to the nearest.
    """

    name = "table"
    title = "the table"
    size: int

    # Only rows are cells, so a table is narrowed and varied like a space without parameters.
    where, measures, with_numbers = Space.where, Space.measures, Space.with_numbers

    def __init__(self, options: Mapping[str, Sequence[Option]], codes: Ints) -> None:
        """`codes` (cells × choices) holds positions in `options`, in distinct and sorted rows."""
        self.options, self._codes = options, codes
        self._axes: list[Axis] = []
        for name, column in zip(options, np.ascontiguousarray(codes.T), strict=True):
            self._axes.append(Axis(name, options[name], column, self._axes))
        super().__init__({axis.name: axis for axis in self._axes})
        self.size = len(codes)
        self._is_whole_grid = prod(map(len, options.values())) == self.size
        self._rows: dict[int, Configuration] = {}
        self._places: dict[Configuration, int] = {}
        self._moves: dict[int, Ints] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return TableSpace, (self.options, self._codes)

    @cached_property
    def identity(self) -> str:
        contents = repr(dict(self.options)).encode() + self._keys.tobytes()
        return f"table of {', '.join(self.options)} ({hashlib.sha256(contents).hexdigest()[:16]})"

    def at(self, place: int) -> Configuration:
        """Return the cell at a place."""
        return self._rows[place] if place in self._rows else self._at_all([place])[0]

    def place(self, cell: Any) -> int:
        """Return the place of a cell that is given as itself, as a mapping or as its text."""
        if type(cell) is Configuration and (place := self._places.get(cell)) is not None:
            return place
        try:
            return self._place_of(cell if hasattr(cell, "keys") else labels_by_name(str(cell)))
        except ValueError as error:
            raise self._refusal(cell, error) from None

    def nearest(self, values: Mapping[str, Any]) -> Configuration:
        """Return the row with that combination of options, or else the nearest one."""
        codes = self._codes_of(values)
        return self._found_or_nearest(codes, codes)[0]

    def cell(self, spelled: Any) -> Configuration:
        """Return the cell given as itself, as its text or as a mapping like {"depth": 2}."""
        return self.at(self.place(spelled))

    def parse(self, text: str) -> Configuration:
        return self.cell(text)

    def key(self, cell: Configuration) -> int:
        return self.place(cell)

    def cells(self) -> Iterator[Configuration]:
        return iter(self._at_all(range(self.size)))

    def sample(self, rng: np.random.Generator) -> Configuration:
        """Return any of the cells with equal chance."""
        return self.at(int(rng.random() * self.size))

    def samples(self, count: int, rng: np.random.Generator) -> list[Configuration]:
        return self._at_all(rng.integers(self.size, size=count).tolist())

    def genes(self) -> list[Gene]:
        """An axis finds its own condition, and gives it in terms of the whole table's genes."""
        return [gene for axis in self._axes for gene in axis.genes(axis.name)]

    def decode_many(self, vectors: Floats) -> list[Any]:
        wanted = np.empty(vectors.shape, np.int64)
        for at, axis in enumerate(self._axes):
            wanted[:, at] = axis.edges[1:-1].searchsorted(vectors[:, at], side="right")
        codes = wanted.copy()
        for at, axis in enumerate(self._axes):
            for parent, enabling in axis.parents:
                is_off = [code not in enabling for code in codes[:, parent].tolist()]
                codes[is_off, at] = axis.parts  # The blank comes after the parts.
        return self._found_or_nearest(codes, wanted)

    def vector(self, cell: Configuration, rng: np.random.Generator) -> Floats:
        vector = rng.uniform(_MARGIN, 1 - _MARGIN, self.dimensions)
        for at, code in enumerate(self._codes[self.place(cell)].tolist()):
            axis = self._axes[at]
            if code < axis.parts:
                low, high = axis.edges[code : code + 2]
                vector[at] = low + vector[at] * (high - low)
        return vector

    def neighbours(self, cell: Configuration) -> list[Configuration]:
        return self._at_all(self._moves_from(self.place(cell)).tolist())

    def shuffled_neighbours(
        self, cell: Configuration, rng: np.random.Generator
    ) -> Iterator[Configuration]:
        return iter(self._at_all(rng.permutation(self._moves_from(self.place(cell))).tolist()))

    def feature_names(self, cell: Configuration) -> list[str]:
        blanks = [f"{name} is inactive" for name in self.options if name not in cell]
        return super().feature_names(cell) + blanks

    def _own(self, cell: Configuration) -> Configuration:
        return cell if cell.layout is self.layout else self.cell(cell)

    def _if_feasible(self, cells: list[Any]) -> list[Any]:
        places = self._find(self._as_codes(self.picks(cells))).tolist()
        return [None if place == _ABSENT else self.at(place) for place in places]

    def _at_all(self, places: Sequence[int]) -> list[Configuration]:
        """Return the cells at those places. Each is made once, and all new ones in one batch."""
        if new := [place for place in places if place not in self._rows]:
            codes = self._codes[new]
            cells = self.layout.cells(np.where(codes == self.counts, INACTIVE, codes))
            self._rows.update(zip(new, cells, strict=True))
            self._places.update((self._rows[place], place) for place in new)
        return list(map(self._rows.__getitem__, places))

    def _as_codes(self, picks: Ints) -> Ints:
        return np.where(picks == INACTIVE, self.counts, picks)

    def _codes_of(self, given: Any) -> Ints:
        """Return a batch of one row, with the codes of some values. A missing one is a blank."""
        values = dict(given)
        for name in values:
            if name not in self.options:
                raise unknown("choice", name, self.options)
        picks = [axis.entry_of(values.get(axis.name))[0] for axis in self._axes]
        return self._as_codes(np.array([picks]))

    def _place_of(self, given: Any) -> int:
        (place,) = self._find(self._codes_of(given)).tolist()
        if place == _ABSENT:
            raise InputError("no row has that combination")
        return place

    def _found_or_nearest(self, codes: Ints, wanted: Ints) -> list[Configuration]:
        """Return the row with each combination of codes, or else the nearest to the `wanted`."""
        places = self._find(codes)
        if (is_absent := places == _ABSENT).any():
            places[is_absent] = self._nearness.nearest(wanted[is_absent])
        return self._at_all(places.tolist())

    def _find(self, codes: Ints) -> Ints:
        """Return the place of each combination in `codes`, or _ABSENT."""
        keys = _sortable(codes)
        places = np.minimum(self._keys.searchsorted(keys), self.size - 1)
        return np.where(self._keys[places] == keys, places, _ABSENT)

    @cached_property
    def _keys(self) -> Records:
        return _sortable(self._codes)

    @cached_property
    def _nearness(self) -> Nearness:
        return Nearness(self._axes)

    def _moves_from(self, place: int) -> Ints:
        if place not in self._moves:
            moves = np.empty(0, np.int64) if self._is_sparse else self._one_change_from(place)
            if not len(moves):
                (distances,) = self._nearness.distances(self._codes[place : place + 1])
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
        coded = zip(self._axes, self._codes[place].tolist(), strict=True)
        if self._is_whole_grid:
            places, stride = [], self.size
            for axis, code in coded:
                stride //= axis.parts
                first = place - code * stride
                places += [first + other * stride for other in range(axis.parts) if other != code]
            return np.array(places, np.int64)
        changes = np.zeros(self.size, np.uint16)
        for axis, code in coded:
            if code < axis.parts:
                changes += (
                    (axis.codes != code) & axis.active if axis.parents else axis.codes != code
                )
        return np.flatnonzero(changes == 1)


def _sortable(codes: Ints) -> Records:
    """Return each row of codes as one string of bytes. These sort as the rows do."""
    big_endian = np.ascontiguousarray(codes, ">u4")
    return big_endian.view(f"S{big_endian.itemsize * codes.shape[1]}").ravel()
