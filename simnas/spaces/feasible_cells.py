"""Draws and lists those cells of a space that pass a user's test, however few they are."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, product
from math import log, prod

import numpy as np

from simnas.spaces.base import Cell, Space
from simnas.spaces.patterns import Pattern, feasible_patterns
from simnas.support.arrays import Floats
from simnas.support.errors import InputError

Test = Callable[[Cell], object]

_DRAWS_BEFORE_RARE = 2000
_MOST_DRAWS = 100_000
_MOST_LISTED = 1_000_000


def both(first: Test | None, second: Test) -> Test:
    """Return the test that a cell passes if it passes each of the two."""
    if not callable(second):
        raise InputError("`where` takes a function of a cell, like lambda cell: cell['depth'] < 9")
    return second if first is None else lambda cell: first(cell) and second(cell)


class FeasibleCells:
    """The cells of `whole` that pass `test`."""

    def __init__(self, whole: Space, test: Test) -> None:
        self._whole, self._test = whole, test

    def examples(self, draws: int) -> Iterator[Cell]:
        """Return those that pass of some random cells, which are the same at every call."""
        rng = np.random.default_rng(0)
        return filter(self._test, (self._whole.sample(rng) for _ in range(draws)))

    def sample(self, rng: np.random.Generator) -> Cell:
        if self._test(cell := self._whole.sample(rng)):
            return cell
        if self._are_rare:
            if self._patterns:
                at = rng.choice(len(self._patterns), p=self._shares)
                return self._whole.fitting(self._patterns[at], rng)
            if self._listed:
                return self._listed[rng.integers(len(self._listed))]
            if self._listed is not None:
                raise InputError(f"no cell of {self._whole.title} is feasible; loosen its limits")
        for _ in range(_MOST_DRAWS):
            if self._test(cell := self._whole.sample(rng)):
                return cell
        raise InputError(
            f"none of {_MOST_DRAWS:,} random cells of {self._whole.title} is feasible; "
            "loosen its limits"
        )

    def cells(self) -> Iterator[Cell] | None:
        if (self._whole.size or 0) > _MOST_LISTED or self._are_rare:
            return None if self._listed is None else iter(self._listed)
        cells = self._whole.cells()
        return None if cells is None else filter(self._test, cells)

    @cached_property
    def _are_rare(self) -> bool:
        return next(self.examples(_DRAWS_BEFORE_RARE), None) is None

    @cached_property
    def _shares(self) -> Floats:
        """The chance that a random feasible cell fits each pattern."""
        domains = self._whole.domains()
        logs = [-sum(log(domains[name].size) for name in known) for known in self._patterns or ()]
        shares = np.exp(np.array(logs) - max(logs))
        return shares / shares.sum()

    @cached_property
    def _patterns(self) -> list[Pattern] | None:
        domains = self._whole.domains()
        return feasible_patterns(domains, self._test) if domains else None

    @cached_property
    def _listed(self) -> list[Cell] | None:
        if (listed := self._listed_by_patterns()) is not None:
            return listed
        cells = self._whole.cells()
        return None if cells is None else list(filter(self._test, cells))

    def _listed_by_patterns(self) -> list[Cell] | None:
        if self._patterns is None:
            return None
        domains = self._whole.domains()
        indices = [
            [[known[name]] if name in known else range(each.size) for name, each in domains.items()]
            for known in self._patterns
        ]
        counts = [prod(map(len, row)) for row in indices]
        if 0 in counts or sum(counts) > _MOST_LISTED:
            return None
        rng = np.random.default_rng(0)  # Nothing is drawn, as every name has its index.
        rows = chain.from_iterable(product(*row) for row in indices)
        cells = (self._whole.fitting(dict(zip(domains, row, strict=True)), rng) for row in rows)
        return list(dict.fromkeys(cells))  # Rows that differ only where inactive are one cell.
