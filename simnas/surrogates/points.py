"""Cells in the form in which the Gaussian process reads them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simnas.spaces.base import UNIT, Coordinates
from simnas.support.arrays import Flags, Floats, Ints, Singles

# An inactive number counts as the middle of its range. The hair's breadth tells it from any other.
_INACTIVE = 0.5 + 2.0**-50
_OPTIONS_TOLD_APART = 16  # In `measures`, further options share columns with these.


class Points(NamedTuple):
    """Some cells' coordinates, and what the hints say of them."""

    axes: Floats
    """A row for each number and then for each unordered choice, and a column for each cell."""
    number_count: int
    parts: tuple[Singles, ...]
    """For each graph or other part, a row of measures for each cell."""
    hints: Floats
    """A row for each hint, and a column for each cell."""
    noises: Floats | None = None
    """Each result's own further noise, such as that of an estimate. Mostly there is none."""

    @classmethod
    def of(cls, coordinates: Coordinates, hints: Floats | None = None) -> "Points":
        numbers, categories, parts = coordinates
        axes = np.hstack([np.where(np.isnan(numbers), _INACTIVE, numbers), categories]).T
        singles = tuple(part.astype(np.float32) for part in parts)
        hints = np.empty((0, len(numbers))) if hints is None else hints
        return cls(np.ascontiguousarray(axes), numbers.shape[1], singles, hints)

    @classmethod
    def of_numbers(cls, rows: Floats) -> "Points":
        """Take rows of numbers from 0 to 1. The kernel gives each column a weight of its own."""
        return cls(np.ascontiguousarray(rows.T), rows.shape[1], (), np.empty((0, len(rows))))

    @classmethod
    def of_vectors(cls, rows: Singles) -> "Points":
        """Take rows that the kernel compares as wholes, by their Jaccard distance."""
        nothing = np.empty((0, len(rows)))
        return cls(nothing, 0, (rows,), nothing)

    @classmethod
    def joined(cls, groups: Sequence["Points"]) -> "Points":
        axes, _, parts, hints, noises = zip(*groups, strict=True)
        has_noises = any(each is not None for each in noises)
        return groups[0]._replace(
            axes=np.concatenate(axes, axis=1),
            parts=tuple(map(np.concatenate, zip(*parts, strict=True))),
            hints=np.concatenate(hints, axis=1),
            noises=np.concatenate([each.own_noises for each in groups]) if has_noises else None,
        )

    @property
    def size(self) -> int:
        return self.axes.shape[1]

    @property
    def own_noises(self) -> Floats:
        return np.zeros(self.size) if self.noises is None else self.noises

    @property
    def term_count(self) -> int:
        """The number of axes and parts, each of which adds a term to a distance."""
        return len(self.axes) + len(self.parts)

    @property
    def numbers(self) -> Floats:
        """A view with a row of numbers for each cell."""
        return self.axes[: self.number_count].T

    @property
    def is_active(self) -> Flags:
        """For each of `numbers`, whether its parameter is active in that cell."""
        return self.numbers != _INACTIVE

    def taken(self, places: Ints | Sequence[int]) -> "Points":
        """Return a copy of the points at those places."""
        parts = tuple(part.take(places, axis=0) for part in self.parts)
        axes, hints = self.axes.take(places, axis=1), self.hints.take(places, axis=1)
        noises = None if self.noises is None else self.noises.take(places)
        return Points(axes, self.number_count, parts, hints, noises)

    def measures(self) -> Singles:
        """Return a row for each cell: how high and low its numbers are, its options, its parts."""
        categories = self.axes[self.number_count :].T
        options = categories[:, :, None] % _OPTIONS_TOLD_APART == np.arange(_OPTIONS_TOLD_APART)
        columns = [2 * self.numbers, 2 * (1 - self.numbers), options.reshape(self.size, -1)]
        return np.hstack([UNIT * np.hstack(columns), *self.parts], dtype=np.float32)
