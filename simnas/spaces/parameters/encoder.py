"""Turns a batch of a `ParameterSpace`'s cells into features, measures and coordinates.

Each parameter adds its own columns, in the order of the parameters. All choices are looked up at
once, so that their number hardly matters. Ranges and parts are encoded one parameter at a time.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from simnas.spaces.base import NO_FEATURE, Cell, Coordinates
from simnas.spaces.parameters.cell import Layout, OptionTable
from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.parameter import INACTIVE
from simnas.spaces.tallies import Tallies
from simnas.support.arrays import Ints, Levels

PartCells = Mapping[int, Sequence[Cell | None]]
"""For the column of each part, its cell in each row of a batch, or None where it is inactive."""


def spans(widths: Iterable[int]) -> list[slice]:
    """Return where each of several pieces of those widths lies, once they are put in a row."""
    return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]


class Encoder:
    """Its methods take `picks` (cells × parameters), and the cells of the parts."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._kinds = layout, layout.kinds
        self._bits = spans(kind.feature_count for kind in self._kinds)
        self.numbers = spans(kind.number_count for kind in self._kinds)
        """Where each parameter lies among the coordinates' numbers."""
        self._categories = spans(kind.category_count for kind in self._kinds)
        ordered = [at for at in layout.choices if self._kinds[at].ordered]
        unordered = [at for at in layout.choices if not self._kinds[at].ordered]
        self._ordered, self._unordered = np.array(ordered, int), np.array(unordered, int)
        self._ordered_numbers = np.array([self.numbers[at].start for at in ordered], int)
        self._unordered_categories = np.array([self._categories[at].start for at in unordered], int)

    def feature_table(self, picks: Ints, parts: PartCells) -> Ints:
        tables = [self._bits_of(at, parts.get(at, picks[:, at])) for at in self._layout.others]
        if choices := self._layout.choices:
            bits = self._option_bits(picks[:, choices])
            tables.append(bits.reshape(len(picks), len(choices) * bits.shape[2]))
        table = np.hstack(tables)
        # Sorting from high to low moves the padding to the end of each row.
        return -np.sort(-table, axis=1) if NO_FEATURE in table else table

    def measures(self, picks: Ints, parts: PartCells) -> Levels:
        kinds = enumerate(self._kinds)
        return np.hstack([kind.measures(parts.get(at, picks[:, at])) for at, kind in kinds])

    def coordinates(self, picks: Ints, parts: PartCells) -> Coordinates:
        numbers = np.empty((len(picks), self.numbers[-1].stop))
        categories = np.empty((len(picks), self._categories[-1].stop), np.int64)
        numbers[:, self._ordered_numbers] = self._option_positions(picks[:, self._ordered])
        categories[:, self._unordered_categories] = picks[:, self._unordered]
        levels: list[Levels] = []
        for at in self._layout.others:
            if at in parts:
                own = self._kinds[at].coordinates(parts[at])
                numbers[:, self.numbers[at]] = own.numbers
                categories[:, self._categories[at]] = own.categories
                levels += own.parts
            else:
                numbers[:, self.numbers[at].start] = self._kinds[at].positions(picks[:, at])
        return Coordinates(numbers, categories, (*levels, *self._tallies.of(picks)))

    def _bits_of(self, at: int, column: Any) -> Ints:
        bits = self._kinds[at].feature_table(column)
        return np.where(bits == NO_FEATURE, NO_FEATURE, bits + self._bits[at].start)

    @cached_property
    def _option_bits(self) -> OptionTable:
        tables = [self._bits_of(at, _all_picks(self._kinds[at])) for at in self._layout.choices]
        widest = max(table.shape[1] for table in tables)
        padded = [
            np.pad(table, [(0, 0), (0, widest - table.shape[1])], constant_values=NO_FEATURE)
            for table in tables
        ]
        return OptionTable(padded)

    @cached_property
    def _option_positions(self) -> OptionTable:
        choices = [self._kinds[at] for at in self._ordered]
        return OptionTable([choice.positions(_all_picks(choice)) for choice in choices])

    @cached_property
    def _tallies(self) -> Tallies:
        """Among ranges, numbers are varied without their cells, so they cannot be tallied."""
        has_ranges = any(kind.has_ranges for kind in self._kinds)
        choices = {at: self._kinds[at] for at in self._layout.choices}
        return Tallies(
            {
                at: (kind.labels, _ascends(kind))
                for at, kind in choices.items()
                if not (kind.ordered and has_ranges)
            }
        )


def _all_picks(choice: Choice) -> Ints:
    return np.append(np.arange(choice.count), INACTIVE)


def _ascends(choice: Choice) -> bool:
    return choice.ordered and bool((np.diff(choice.positions(np.arange(choice.count))) > 0).all())
