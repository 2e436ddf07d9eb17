"""What every source of scores offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan
from typing import NamedTuple, Self

import numpy as np

from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats

VALID, TEST, SECONDS = range(3)  # the columns of a table of scores


class Score(NamedTuple):
    """Accuracies are fractions. What the source does not have is None."""

    valid: float
    test: float | None
    seconds: float | None

    @classmethod
    def of(cls, valid: float, test: float, seconds: float) -> "Score":
        known = (valid, None if isnan(test) else test, None if isnan(seconds) else seconds)
        return tuple.__new__(cls, known)  # a third of the time of `cls(...)`


@dataclass(frozen=True)
class Source:
    """Where scores come from, and which of them there are."""

    label: str
    digest: str
    builtin: bool = False
    has_valid: bool = True
    """If not, a score's `valid` repeats its `test`, and searches select on test accuracy."""
    has_test: bool = True
    has_seconds: bool = True
    warning: str = ""

    def __str__(self) -> str:
        return self.label


class Benchmark(ABC):
    def __init__(self, space: Space, source: Source) -> None:
        self.space, self.source = space, source
        self.noise_free = False
        self._rng = np.random.default_rng()

    def seeded(self, seed: int | None, stream: int = 1) -> Self:
        """The same scores with noise of their own. Stream 0 of a seed is the search's."""
        twin = object.__new__(type(self))  # `copy` takes as long as ten queries
        vars(twin).update(vars(self))
        twin._rng = np.random.default_rng(None if seed is None else (seed, stream))
        return twin

    def query(self, cell: Cell) -> Score:
        """One training of `cell`. Each call draws its noise anew."""
        return Score.of(*self.query_many([cell])[0].tolist())

    def query_many(self, cells: Sequence[Cell]) -> Floats:
        """A row of valid, test and seconds for each cell; NaN for what the source lacks."""
        return self.means(cells) if self.noise_free else self._draw(cells)

    def mean(self, cell: Cell) -> Score:
        """The score of `cell` without noise."""
        return Score.of(*self.means([cell])[0].tolist())

    @abstractmethod
    def means(self, cells: Sequence[Cell]) -> Floats:
        """Like `query_many`, without noise."""

    @abstractmethod
    def _draw(self, cells: Sequence[Cell]) -> Floats: ...

    def sample_cells(self, count: int, rng: np.random.Generator) -> list[Cell]:
        """Up to `count` distinct random cells that have a score."""
        return list(dict.fromkeys(self.space.sample(rng) for _ in range(count)))

    def require_whole_space(self) -> None:  # noqa: B027 (a model answers for every cell)
        """Raise `InputError` if a search could ask for a cell that has no score."""

    def __repr__(self) -> str:
        return f"<benchmark: {self.source}>"
