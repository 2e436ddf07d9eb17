"""`CategoricalSpace`: a `ParameterSpace` of plain choices, with a bit for each option."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from simnas.spaces.base import UNIT, Gene, Space
from simnas.spaces.feasible_cells import FeasibleCells, Test
from simnas.spaces.options import is_number
from simnas.spaces.parameters.cell import Configuration
from simnas.spaces.parameters.choice import MAX_OPTIONS, Choice
from simnas.spaces.parameters.parameter import Entry
from simnas.spaces.parameters.space import ParameterSpace
from simnas.spaces.repairs import Repairs
from simnas.support.arrays import Floats, Ints, Levels
from simnas.support.errors import InputError


class OneHotChoice(Choice):
    """Options in the order given, each with one bit and one move from every other.

    Only a model sees numbers as ordered, and it spaces them by their ranks.
    """

    def __init__(self, options: Iterable[Any]) -> None:
        super().__init__(options, ordered=False)
        are_numbers = all(isinstance(option, Real) for option in self.options)
        self._set_options(self.options, ordered=are_numbers and self.count > 2)
        self.feature_count, self.has_ranges = self.count, False
        self.has_constant_moves = True

    def positions(self, picks: Ints) -> Floats:
        return self._ranks[picks] / self._last

    def pick_near(self, position: float) -> int:
        return int(np.abs(self._ranks - position * self._last).argmin()) if self.ordered else 0

    def genes(self, name: str) -> list[Gene]:
        if not all(map(is_number, self.options)):
            return [Gene(name, self.count, ordered=False)]
        ascending = tuple(np.argsort(self._ranks).tolist())
        is_sorted = ascending == tuple(range(self.count))
        return [Gene(name, self.count, ascending=() if is_sorted else ascending)]

    def moves(self, entry: Entry) -> Sequence[int]:
        return range(self._last)

    def moved(self, entry: Entry, move: int) -> Entry:
        """Count the options in their order, and skip the one that the cell has."""
        return move if move < entry[0] else move + 1, None

    def feature_table(self, picks: Ints) -> Ints:
        return picks[:, None]

    def feature_names(self, name: str, entry: Entry) -> list[str]:
        return [self._span_name(name, entry[0], entry[0])]

    @cached_property
    def _ranks(self) -> Ints:
        return np.argsort(np.argsort(self.options, kind="stable"))


class CategoricalSpace(ParameterSpace):
    """Cells that pick one option for each name. `feasible`, if given, says which are allowed.

    An option may be any object. A cell's text, like `depth=2 activation=relu`, spells it by its
    `__name__` or its `str`. A move changes one choice, and others only if `feasible` demands it.
    """

    def __init__(
        self,
        choices: Mapping[str, Iterable[Any]],
        feasible: Callable[[Any], bool] | None = None,
    ) -> None:
        super().__init__(choices)
        if self.feature_count > MAX_OPTIONS:
            raise InputError(f"a space may have {MAX_OPTIONS:,} options in all; give it fewer")
        if feasible:
            self._constrain(feasible)

    @property
    def identity(self) -> str:
        labels = (kind.labels for kind in self._kinds)
        return f"{self.name} {dict(zip(self.layout.names, labels, strict=True))}"

    def vector(self, cell: Configuration, rng: np.random.Generator) -> Floats:
        return (self.picks([cell])[0] + rng.random(self.dimensions)) / self.counts

    def measures(self, cells: Sequence[Configuration]) -> Levels:
        """Return the options picked, and how high and how low each number ranks in its choice."""
        numbers = self.coordinates(cells).numbers
        heights = np.dstack([numbers, 1 - numbers]).reshape(len(cells), 2 * numbers.shape[1])
        return np.hstack(
            [Space.measures(self, cells), np.rint(2 * UNIT * heights).astype(np.uint8)]
        )

    def _parameter(self, given: Any) -> Choice:
        return OneHotChoice(given)

    def _constrain(self, test: Test) -> FeasibleCells:
        feasible = super()._constrain(test)
        self._repairs = Repairs(feasible)
        return feasible

    def _instead_of_move(self, cell: Configuration, at: int, entry: Entry) -> Configuration | None:
        return self._repairs.repaired(cell, at, entry[0])
