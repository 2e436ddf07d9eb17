"""`Part`: a whole space as one parameter, whose values are its cells."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from simnas.spaces.base import NO_FEATURE, Cell, Coordinates, Gene, Space
from simnas.spaces.parameters.parameter import INACTIVE, Entry, Parameter, When
from simnas.support.arrays import Floats, Ints, Levels
from simnas.support.errors import InputError, excerpt


class Part(Parameter):
    """A space inside a `ParameterSpace`. A bare space will do, unless it needs a condition.

    Its only pick is 0, and its cell is the entry's exact value. In a list of `cells`, None stands
    for one in which the part is inactive.

    Args:
        space: Any space, such as `get_space("201")`.
        when: The values of other parameters at which this part is active, as {"name": [values]}.
        default: The cell that is used without a search, or its text.
    """

    def __init__(self, space: Space, *, when: When = None, default: Any = ...) -> None:
        if not isinstance(space, Space):
            raise InputError(f'a Part holds a space, like get_space("201"), not {excerpt(space)}')
        self.space, self.when = space, when
        self.size, self.has_ranges = space.size, space.has_ranges
        self.dimensions, self.feature_count = space.dimensions, space.feature_count
        numbers, categories, _ = self.coordinates([])
        self.number_count, self.category_count = numbers.shape[1], categories.shape[1]
        self._set_default(default)

    @cached_property
    def first_entry(self) -> Entry:
        return self.sample(np.random.default_rng(0))

    def entry_of(self, spelled: Any) -> Entry:
        return 0, self.space.cell(spelled)

    def hash_at(self, pick: int) -> int:
        return 0

    def entries(self) -> Iterable[Entry] | None:
        cells = self.space.cells()
        return None if cells is None else ((0, cell) for cell in cells)

    def sample(self, rng: np.random.Generator) -> Entry:
        return 0, self.space.sample(rng)

    def decode_many(self, vectors: Floats) -> list[Cell | None]:
        return self.space.decode_many(np.ascontiguousarray(vectors)) if len(vectors) else []

    def vector(self, entry: Entry, rng: np.random.Generator) -> Floats | None:
        return self.space.vector(entry[1], rng)

    def genes(self, name: str) -> list[Gene]:
        return [gene._replace(name=f"{name}.{gene.name}") for gene in self.space.genes()]

    def moves(self, entry: Entry) -> Sequence[Cell]:
        return _neighbours(self, entry[1])

    def moved(self, entry: Entry, move: Cell) -> Entry:
        return 0, move

    def feature_table(self, cells: Sequence[Cell | None]) -> Ints:
        return _rows(self.space.feature_table(self._filled(cells)), cells, NO_FEATURE)

    def feature_names(self, name: str, entry: Entry) -> list[str]:
        return [f"{name}: {feature}" for feature in self.space.feature_names(entry[1])]

    def measures(self, cells: Sequence[Cell | None]) -> Levels:
        return _rows(self.space.measures(self._filled(cells)), cells, 0)

    def coordinates(self, cells: Sequence[Cell | None]) -> Coordinates:
        numbers, categories, parts = self.space.coordinates(self._filled(cells))
        return Coordinates(
            _rows(numbers, cells, np.nan),
            _rows(categories, cells, INACTIVE),
            tuple(_rows(levels, cells, 0) for levels in parts),
        )

    def snapped(self, numbers: Floats) -> Floats:
        return self.space.snapped(numbers)

    def with_numbers(self, entry: Entry, numbers: Sequence[float]) -> Entry | None:
        cell = self.space.with_numbers(entry[1], np.array(numbers)) if numbers else entry[1]
        return None if cell is None else (0, cell)

    def __repr__(self) -> str:
        return self._spelled(self.space.identity)

    def _filled(self, cells: Sequence[Cell | None]) -> list[Cell]:
        """Return a cell in each place, and at least one, so that a table has its full width."""
        _, first = self.first_entry
        return [first if cell is None else cell for cell in cells] or [first]


def _rows(table: Any, cells: Sequence[Cell | None], blank: float) -> Any:
    """Return a row of `table` for each cell, blanked where the part is inactive."""
    rows = np.array(table[: len(cells)])
    rows[np.array([cell is None for cell in cells], bool)] = blank
    return rows


@lru_cache(maxsize=256)
def _neighbours(part: Part, cell: Cell) -> list[Cell]:
    """Remember a part's moves, as a search keeps coming back to the same few good cells."""
    return part.space.neighbours(cell)
