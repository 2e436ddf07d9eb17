"""What a search is after, beyond one merit, and what it knows before any training."""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from simnas.spaces.base import Cell
from simnas.support.arrays import Floats


class Hint(NamedTuple):
    """Cheap scores that may or may not foretell the first objective."""

    scores: Callable[[Sequence[Cell]], Floats]
    """Gives a score for each cell, or NaN if it has none."""
    is_directed: bool = False
    """Whether higher is expected to be better. The results can still show otherwise."""
    favourites: Sequence[Cell] = ()
    """Cells that it scores highly, and which a search might not come across by itself."""


class Goal(NamedTuple):
    """It says how to read a result's `numbers`: first the objectives, then the limits."""

    objectives: int = 1
    limits: int = 0
    known: Mapping[int, Callable[[Cell], float]] = MappingProxyType({})
    """Functions that give some of those numbers without any training, by their places."""
    hints: tuple[Hint, ...] = ()

    @property
    def is_plain(self) -> bool:
        """Whether a result is one number: one objective, and no limit that needs training."""
        return self.objectives == 1 and not self.limits
