"""`Part`: a whole space as one parameter, whose values are its cells."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from simnas.spaces.base import NO_FEATURE, Cell, Coordinates, Gene, Space
from simnas.spaces.parameters.parameter import Parameter, When
from simnas.support.arrays import Floats, Ints, Levels
from simnas.support.errors import InputError, excerpt


class Part(Parameter):
    """A space inside a `ParameterSpace`. A bare space will do, unless it needs a condition.

    Args:
        space: Any space, such as `get_space("201")`.
        when: The values of other parameters at which this part is active, as {"name": [values]}.
    """

    def __init__(self, space: Space, *, when: When = None) -> None:
        if not isinstance(space, Space):
            raise InputError(f'a Part holds a space, like get_space("201"), not {excerpt(space)}')
        self.space, self.when = space, when
        self.size, self.has_ranges = space.size, space.has_ranges
        self.dimensions, self.feature_count = space.dimensions, space.feature_count
        self.number_count = space.coordinates([self.default]).numbers.shape[1]

    @cached_property
    def default(self) -> Cell:
        return self.space.sample(np.random.default_rng(0))

    def state_of(self, spelled: Any) -> Cell:
        return self.space.cell(spelled)

    def states(self) -> Iterable[Cell] | None:
        return self.space.cells()

    def sample(self, rng: np.random.Generator) -> Cell:
        return self.space.sample(rng)

    def decode_many(self, vectors: Floats) -> list[Cell | None]:
        return self.space.decode_many(np.ascontiguousarray(vectors))

    def vector(self, state: Cell, rng: np.random.Generator) -> Floats | None:
        return self.space.vector(state, rng)

    def genes(self, name: str) -> list[Gene]:
        return [gene._replace(name=f"{name}.{gene.name}") for gene in self.space.genes()]

    def moves(self, state: Cell) -> Sequence[Cell]:
        return _neighbours(self, state)

    def moved(self, state: Cell, move: Cell) -> Cell:
        return move

    def feature_table(self, states: Sequence[Cell | None]) -> Ints:
        return _rows(self.space.feature_table(self._filled(states)), states, NO_FEATURE)

    def feature_names(self, name: str, state: Cell) -> list[str]:
        return [f"{name}: {feature}" for feature in self.space.feature_names(state)]

    def measures(self, states: Sequence[Cell | None]) -> Levels:
        return _rows(self.space.measures(self._filled(states)), states, 0)

    def coordinates(self, states: Sequence[Cell | None]) -> Coordinates:
        numbers, categories, parts = self.space.coordinates(self._filled(states))
        return Coordinates(
            _rows(numbers, states, np.nan),
            _rows(categories, states, -1),
            tuple(_rows(levels, states, 0) for levels in parts),
        )

    def snapped(self, numbers: Floats) -> Floats:
        return self.space.snapped(numbers)

    def with_numbers(self, state: Cell, numbers: Sequence[float]) -> Cell | None:
        return self.space.with_numbers(state, np.array(numbers)) if numbers else state

    def __repr__(self) -> str:
        return self._spelled(self.space.identity)

    def _filled(self, states: Sequence[Cell | None]) -> list[Cell]:
        """Return a cell for each state, and at least one, so that a table has its full width."""
        return [self.default if state is None else state for state in states] or [self.default]


def _rows(table: Any, states: Sequence[Cell | None], blank: float) -> Any:
    """Return a row of `table` for each state, blanked where the part is inactive."""
    rows = np.array(table[: len(states)])
    rows[np.array([state is None for state in states], bool)] = blank
    return rows


@lru_cache(maxsize=256)
def _neighbours(part: Part, cell: Cell) -> list[Cell]:
    """Remember a part's moves, as a search keeps coming back to the same few good cells."""
    return part.space.neighbours(cell)
