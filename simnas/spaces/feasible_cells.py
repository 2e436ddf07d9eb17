"""Draws and lists those cells of a space that pass a user's test, however few they are."""

from collections.abc import Callable, Iterator
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np

from simnas.support.errors import InputError

if TYPE_CHECKING:
    from simnas.spaces.base import Space
    from simnas.spaces.parameters.backtracking import Backtracking

Test = Callable[[Any], object]

MOST_LISTED = 1_000_000
_DRAWS_BEFORE_RARE = 2000
_MOST_DRAWS = 100_000
_MOST_DESCENTS = 10
_MOST_REMEMBERED = 4096


def first_feasible(draw: Callable[[], Any], title: str) -> Any:
    """Return the first cell that `draw` gives. It gives None in place of an infeasible one."""
    for _ in range(_MOST_DRAWS):
        if (cell := draw()) is not None:
            return cell
    raise InputError(
        f"none of {_MOST_DRAWS:,} random cells of {title} is feasible; loosen its limits"
    )


class Graded:
    """A test that also says by how much a cell fails it, which shows the way to those that pass."""

    def __init__(self, excess_of: Callable[[Any], float]) -> None:
        self._excess_of = excess_of
        self._remembered: dict[Any, float] = {}

    def __call__(self, cell: Any) -> object:
        return self.excess(cell) <= 0

    def excess(self, cell: Any) -> float:
        """Return how far the cell is over the limit. A search asks about some cells many times."""
        if (excess := self._remembered.get(cell)) is None:
            if len(self._remembered) == _MOST_REMEMBERED:
                self._remembered.clear()
            excess = self._remembered[cell] = self._excess_of(cell)
        return excess


def both(first: Test | None, second: Test) -> Test:
    """Return the test that a cell passes if it passes each of the two."""
    if not callable(second):
        raise InputError("`where` takes a function of a cell, like lambda cell: cell['depth'] < 9")
    if first is None:
        return second
    if not isinstance(second, Graded):
        return lambda cell: first(cell) and second(cell)
    # The second test may have no answer for a cell that the first one refuses.
    return Graded(lambda cell: second.excess(cell) if first(cell) else inf)


class FeasibleCells:
    """The cells of the space `whole` that pass `test`.

    Where random draws do not meet them, they come from `finder`, or else from a list of the whole.
    If there are too many for either, and the test is `Graded`, they come from a descent.
    """

    def __init__(self, whole: "Space", test: Test, finder: "Backtracking | None" = None) -> None:
        self.whole, self.test, self._finder = whole, test, finder

    def examples(self, draws: int) -> Iterator[Any]:
        """Return those that pass of some random cells, which are the same at every call."""
        rng = np.random.default_rng(0)
        return filter(self.test, (self.whole.sample(rng) for _ in range(draws)))

    def sample(self, rng: np.random.Generator) -> Any:
        if self.test(cell := self.whole.sample(rng)):
            return cell
        if self._descends and (cell := self._descended(rng)) is not None:
            return cell
        if self._are_rare:
            if self._finder and (cell := self._finder.sample(rng)) is not None:
                return cell
            if self._listed:
                return self._listed[rng.integers(len(self._listed))]
            if self._listed is not None:
                raise InputError(f"no cell of {self.whole.title} is feasible; loosen its limits")
        return first_feasible(lambda: self.if_feasible(self.whole.sample(rng)), self.whole.title)

    def if_feasible(self, cell: Any) -> Any:
        """Return the cell if there is one and it passes, and else None."""
        return cell if cell is not None and self.test(cell) else None

    def cells(self) -> Iterator[Any] | None:
        if self._descends:
            return None
        if (self.whole.size or 0) > MOST_LISTED or self._are_rare:
            return None if self._listed is None else iter(self._listed)
        cells = self.whole.cells()
        return None if cells is None else filter(self.test, cells)

    def _descended(self, rng: np.random.Generator) -> Any:
        """Make moves from a random cell that lower its excess, until it passes or none does."""
        assert isinstance(self.test, Graded)
        grade = self.test.excess
        for _ in range(_MOST_DESCENTS):
            excess = grade(cell := self.whole.sample(rng))
            while excess > 0:
                moves = ((each, grade(each)) for each in self.whole.shuffled_neighbours(cell, rng))
                cell, excess = next((move for move in moves if move[1] < excess), (None, 0))
            if cell is not None:
                return cell
        return None

    @cached_property
    def _descends(self) -> bool:
        """A descent ends near the limit, so the ways that draw all cells alike come first."""
        return (
            isinstance(self.test, Graded)
            and self._are_rare
            and (self._finder is None or self._finder.seems_hopeless)
            and self.whole.cells() is None
            and self._descended(np.random.default_rng(0)) is not None
        )

    @cached_property
    def _are_rare(self) -> bool:
        return next(self.examples(_DRAWS_BEFORE_RARE), None) is None

    @cached_property
    def _listed(self) -> list[Any] | None:
        if self._finder and (found := self._finder.cells()) is not None:
            return list(found)
        cells = self.whole.cells()
        return None if cells is None else list(filter(self.test, cells))
