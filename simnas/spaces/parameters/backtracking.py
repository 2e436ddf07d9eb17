"""Finds the cells that pass a user's test when too few do for random draws to meet them.

A test mostly refuses a cell after reading only some of its values, and would then refuse every cell
with the same ones. So only the values that it reads are varied, by backtracking, as in Korat
(Boyapati, Khurshid and Marinov, 2002).
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from math import log, prod
from typing import Any

import numpy as np

from simnas.spaces.feasible_cells import MOST_LISTED, Test
from simnas.spaces.parameters.cell import Configuration, Layout
from simnas.spaces.parameters.conditions import Conditions
from simnas.spaces.parameters.parameter import Scalar

Assignment = dict[int, int]
"""The picks of some columns, in the order in which the test read them."""

_FIRST_TESTS, _MOST_TESTS = 1000, 500_000


class Backtracking:
    """Its methods return None if the test reads too much, a part or a continuous range."""

    def __init__(self, layout: Layout, conditions: Conditions, test: Test) -> None:
        self._layout, self._conditions, self._test = layout, conditions, test

    @property
    def seems_hopeless(self) -> bool:
        """Whether the test soon reads more values than could be varied in every way."""
        cell, kinds = _PartialCell(self._layout, self._conditions), self._layout.kinds
        try:
            for _ in range(_FIRST_TESTS):
                self._test(cell)
                if prod(kinds[at].count for at in cell.assignment) > _MOST_TESTS:
                    return True
                if not cell.advance():
                    break
        except _NeedsRealCell:
            return True
        return False

    def sample(self, rng: np.random.Generator) -> Configuration | None:
        if not self._passing:
            return None
        fixed = self._passing[rng.choice(len(self._passing), p=self._chances)]
        return self._conditions.built(
            lambda at, kind: (fixed[at], None) if at in fixed else kind.sample(rng)
        )

    def cells(self) -> list[Configuration] | None:
        if self._passing is None:
            return None
        kinds, count = self._layout.kinds, 0
        for fixed in self._passing:
            free = [kind for at, kind in enumerate(kinds) if at not in fixed]
            if any(kind.size is None or kind.entries() is None for kind in free):
                return None
            if (count := count + prod(kind.size for kind in free)) > MOST_LISTED:
                return None
        return [cell for fixed in self._passing for cell in self._conditions.completions(fixed)]

    @cached_property
    def _chances(self) -> Any:
        """The chance that a random feasible cell has each passing assignment."""
        kinds = self._layout.kinds
        logs = np.array([-sum(log(kinds[at].count) for at in own) for own in self._passing or ()])
        weights = np.exp(logs - logs.max())
        return weights / weights.sum()

    @cached_property
    def _passing(self) -> list[Assignment] | None:
        """The assignments with which a cell passes, whatever its other values are."""
        passing, cell = [], _PartialCell(self._layout, self._conditions)
        with suppress(_NeedsRealCell):
            for _ in range(_MOST_TESTS):
                if self._test(cell):
                    passing.append(dict(cell.assignment))
                if not cell.advance():
                    return passing
        return None


class _NeedsRealCell(BaseException):
    """The test wants what a partial cell lacks. A user's `except Exception` must not catch this."""


class _PartialCell(Mapping[str, Any]):
    """Stands in for a cell. A parameter gets its first pick when the test first reads it."""

    def __init__(self, layout: Layout, conditions: Conditions) -> None:
        self._layout, self._conditions = layout, conditions
        self.assignment: Assignment = {}

    def advance(self) -> bool:
        """Give the next pick to the value read last that has one. Say whether any has."""
        while self.assignment:
            at, pick = self.assignment.popitem()
            if pick + 1 < self._layout.kinds[at].count:
                self.assignment[at] = pick + 1
                return True
        return False

    def _is_active(self, at: int) -> bool:
        needs = self._conditions.of(at).items()
        return all(self._is_active(parent) and self._pick(parent) in own for parent, own in needs)

    def _pick(self, at: int) -> int:
        kind = self._layout.kinds[at]
        if not isinstance(kind, Scalar) or kind.size is None:
            raise _NeedsRealCell
        return self.assignment.setdefault(at, 0)

    def __getitem__(self, name: str) -> Any:
        if not self._is_active(at := self._layout.columns[name]):
            raise KeyError(name)
        pick = self._pick(at)
        return self._layout.kinds[at].value_at(pick)

    def __iter__(self) -> Iterator[str]:
        return (name for at, name in enumerate(self._layout.names) if self._is_active(at))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _refuse(self, *_: object) -> Any:
        raise _NeedsRealCell

    __getattr__ = __hash__ = __eq__ = __repr__ = _refuse
