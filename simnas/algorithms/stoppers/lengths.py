"""Telling how long a training will be from its cell, where the length is itself searched."""

import re
from collections.abc import Mapping

from simnas.spaces.base import Cell

LIKE_A_LENGTH = re.compile(r"epoch|step|iter|round|estimators", re.IGNORECASE)


class Lengths:
    """Finds a parameter to which the lengths of all complete trainings are proportional."""

    def __init__(self) -> None:
        self._first: tuple[dict[str, float], int] | None = None
        """The numbers and the length of the first training, less the numbers ruled out since."""
        self._have_varied = False
        self._likeliest: list[str] = []

    def learn(self, cell: Cell, length: int) -> None:
        numbers = _positive_numbers(cell)
        self._first = self._first or (numbers, length)
        candidates, first_length = self._first
        self._have_varied |= length != first_length
        for name, first in list(candidates.items()):
            expected = first_length * numbers.get(name, 0) / first
            # Steps that count from 0, or that are rounded, are off by one.
            if abs(length - expected) > 1 + expected / first_length:
                del candidates[name]
        vouched = [name for name in candidates if LIKE_A_LENGTH.search(name)]
        if self._have_varied:
            self._likeliest = [*vouched, *candidates]
        else:  # Any number is proportional to a single length. Its name must then vouch for it.
            self._likeliest = [name for name in vouched if abs(candidates[name] - length) <= 1]

    def of(self, cell: Cell) -> float | None:
        """Return the length of a cell's training, or None if no parameter is known to set it."""
        if self._first is None:
            return None
        candidates, first_length = self._first
        numbers = _positive_numbers(cell) if self._likeliest else {}
        name = next((name for name in self._likeliest if name in numbers), None)
        return None if name is None else first_length * numbers[name] / candidates[name]


def _positive_numbers(cell: Cell) -> dict[str, float]:
    values = cell.items() if isinstance(cell, Mapping) else ()
    return {
        name: float(value) for name, value in values if isinstance(value, int | float) and value > 0
    }
