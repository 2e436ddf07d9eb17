"""A space of named choices, each with a list of options.

A cell holds a *pick* for each choice: the position of its option in the list. An option's *label*
is how a cell's text spells it. A vector has a number for each choice, whose range is split evenly
among the options, and the encoding has a bit for each option.
"""

import ast
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property, partial
from itertools import product
from math import prod
from numbers import Real
from struct import Struct
from typing import Any

import numpy as np

from simnas.spaces.base import UNIT, BatchedSpace, Coordinates, Gene, InfeasibleError
from simnas.spaces.choices import Choices, layout_of
from simnas.spaces.feasible_cells import FeasibleCells, Test, both
from simnas.spaces.options import label_of, labels_by_name, normal_forms, unshared
from simnas.spaces.patterns import Domain, Pattern
from simnas.spaces.repairs import Repairs, changed
from simnas.spaces.shuffling import shuffled_range
from simnas.spaces.tallies import Tallies
from simnas.support.arrays import Floats, Ints, Levels
from simnas.support.errors import InputError, excerpt, unknown

_MOST_LISTED = 5_000_000  # A space with more combinations does not list its cells.
_MOST_MOVES_LISTED = 300  # With more, only the neighbours that are asked for are made.
_DRAWS_FOR_REPAIRS = 500
_UNPICKED = -1


class CategoricalSpace(BatchedSpace):
    """Cells that pick one option for each name. `feasible`, if given, says which are allowed.

    An option may be any object. A cell's text, like `depth=2 activation=relu`, spells it by its
    `__name__` or its `str`. A move changes one choice, and others only if `feasible` demands it.
    """

    cell_type = Choices

    def __init__(
        self,
        choices: Mapping[str, Iterable[Any]],
        feasible: Callable[[Any], bool] | None = None,
    ) -> None:
        self.layout = layout_of(choices)
        self._feasible: Test | None = None
        self._counts = np.array(list(map(len, self.layout.options)))
        self._first_bits = np.cumsum(self._counts) - self._counts
        self._first_moves = [0, *np.cumsum(self._counts - 1).tolist()]
        self.dimensions, self.feature_count = len(self._counts), int(self._counts.sum())
        self.size = prod(self._counts.tolist())
        if feasible:
            self._constrain(feasible)

    @property
    def identity(self) -> str:
        return f"{self.name} {dict(zip(self.layout.names, self.layout.labels, strict=True))}"

    def has_names_of(self, identity: str) -> bool:
        """Say whether the space with that identity is of this kind, and makes the same choices."""
        return set(self._labels_in(identity)) == set(self.layout.names)

    def overlaps(self, identity: str) -> bool:
        """Say whether each choice shares an option with the space that has that identity."""
        theirs = self._labels_in(identity)
        return all(
            any(label in labels or self._equal_picks(at, label) for label in theirs.get(name, ()))
            for at, (name, labels) in enumerate(
                zip(self.layout.names, self.layout.labels, strict=True)
            )
        )

    def _labels_in(self, identity: str) -> dict[str, tuple[str, ...]]:
        """Return the labels of each choice in an identity, or none if it is of another kind."""
        prefix = f"{self.name} "
        if type(self).identity is CategoricalSpace.identity and identity.startswith(prefix):
            with suppress(SyntaxError, ValueError, TypeError):
                return dict(ast.literal_eval(identity.removeprefix(prefix)))
        return {}

    def parse(self, text: str) -> Choices:
        try:
            return self._from_labels(labels_by_name(text))
        except ValueError as error:
            kind = InfeasibleError if isinstance(error, InfeasibleError) else InputError
            raise kind(f"{excerpt(text)} is not a cell of {self.title}: {error}") from None

    def cell(self, spelled: Any) -> Choices:
        """Return the cell given as itself, as its text or as a mapping like {"depth": 2}."""
        if isinstance(spelled, Mapping):
            return self._from_labels(spelled)
        return self.parse(str(spelled))

    def decode_many(self, vectors: Floats) -> list[Choices | None]:
        picks = np.minimum(vectors * self._counts, self._counts - 1).astype(np.int64)
        return [self._if_feasible(tuple(row)) for row in picks.tolist()]

    def vector(self, cell: Choices, rng: np.random.Generator) -> Floats:
        return (cell.picks + rng.random(self.dimensions)) / self._counts

    def genes(self) -> list[Gene]:
        """Return a gene for each choice. One whose options are all numbers is ordered by value."""
        return list(map(_gene, self.layout.names, self.layout.options))

    def where(self, feasible: Test) -> "CategoricalSpace":
        narrowed = copy(self)
        vars(narrowed).pop("_repairs", None)
        narrowed._constrain(both(self._feasible, feasible))
        return narrowed

    def sample(self, rng: np.random.Generator) -> Choices:
        return self._feasible_cells.sample(rng) if self._feasible else super().sample(rng)

    def neighbours(self, cell: Choices) -> list[Choices]:
        return list(self._moved(cell, range(self._first_moves[-1])))

    def shuffled_neighbours(self, cell: Choices, rng: np.random.Generator) -> Iterator[Choices]:
        if self._first_moves[-1] <= _MOST_MOVES_LISTED:
            return super().shuffled_neighbours(cell, rng)
        return self._moved(cell, shuffled_range(self._first_moves[-1], rng))

    def _moved(self, cell: Choices, moves: Iterable[int]) -> Iterator[Choices]:
        """Yield the cell that each move leads to, if any. Moves are numbered choice by choice."""
        picks = cell.picks
        for move in moves:
            at = bisect_right(self._first_moves, move) - 1
            pick = move - self._first_moves[at]
            pick += pick >= picks[at]  # This skips the option that the cell has.
            if (neighbour := self._if_feasible(changed(picks, at, pick))) is not None:
                yield neighbour
            elif repaired := self._repairs.repaired(picks, at, pick):
                yield self.cell_type(self.layout, repaired)

    @cached_property
    def _repairs(self) -> Repairs:
        examples = self._feasible_cells.examples(_DRAWS_FOR_REPAIRS)
        return Repairs((cell.picks for cell in examples), self._if_feasible)

    def picks(self, cells: Sequence[Choices]) -> Ints:
        """Return a row for each cell, with the position of each option picked."""
        pack = Struct(f"{self.dimensions}q").pack  # NumPy reads tuples at a third of the speed.
        packed = bytearray().join([pack(*cell.picks) for cell in cells])
        return np.frombuffer(packed, np.int64).reshape(-1, self.dimensions)

    def feature_table(self, cells: Sequence[Choices]) -> Ints:
        return self.picks(cells) + self._first_bits

    def feature_names(self, cell: Choices) -> list[str]:
        return list(map("{} = {}".format, self.layout.names, cell.labels))

    def measures(self, cells: Sequence[Choices]) -> Levels:
        """Return the options picked, and how high and how low each number ranks in its choice."""
        picks = self.picks(cells)
        columns = [super().measures(cells)]
        for at, heights in self._heights.items():
            height = heights[picks[:, at]]
            levels = 2 * UNIT * np.column_stack([height, 1 - height])
            columns.append(np.rint(levels).astype(np.uint8))
        return np.hstack(columns)

    def coordinates(self, cells: Sequence[Choices]) -> Coordinates:
        """Return the choices whose options are all numbers as numbers, spaced by their ranks."""
        picks = self.picks(cells)
        numbers = np.empty((len(cells), len(self._heights)))
        for column, (at, heights) in enumerate(self._heights.items()):
            numbers[:, column] = heights[picks[:, at]]
        categories = np.delete(picks, list(self._heights), axis=1)
        return Coordinates(numbers, categories, self._tallies.of(picks))

    @cached_property
    def _tallies(self) -> Tallies:
        ascends = {at: all(np.diff(heights) > 0) for at, heights in self._heights.items()}
        return Tallies(
            self.layout.labels, [ascends.get(at, False) for at in range(self.dimensions)]
        )

    @cached_property
    def _heights(self) -> dict[int, Floats]:
        """For each ordered choice, by its position, where each option lies from 0 to 1."""
        return {
            at: np.argsort(np.argsort(options)) / (len(options) - 1)
            for at, options in enumerate(self.layout.options)
            if len(options) > 2 and all(isinstance(option, Real) for option in options)
        }

    def snapped(self, numbers: Floats) -> Floats:
        steps = self._counts[list(self._heights)] - 1
        return np.rint(np.clip(numbers, 0, 1) * steps) / steps

    def with_numbers(self, cell: Choices, numbers: Floats) -> Choices | None:
        picks = list(cell.picks)
        for (at, heights), number in zip(self._heights.items(), numbers, strict=False):
            picks[at] = int(np.abs(heights - number).argmin())
        return self._if_feasible(tuple(picks))

    def cells(self) -> Iterator[Choices] | None:
        if self._feasible:
            return self._feasible_cells.cells()
        if prod(self._counts.tolist()) > _MOST_LISTED:
            return None
        all_picks = product(*(range(count) for count in self._counts))
        return (self.cell_type(self.layout, picks) for picks in all_picks)

    def domains(self) -> dict[str, Domain]:
        return {
            name: Domain(len(options), partial(_option_at, options))
            for name, options in zip(self.layout.names, self.layout.options, strict=True)
        }

    def fitting(self, pattern: Pattern, rng: np.random.Generator) -> Choices:
        drawn = zip(self.layout.names, rng.integers(self._counts).tolist(), strict=True)
        return self.cell_type(self.layout, tuple(pattern.get(name, pick) for name, pick in drawn))

    def _constrain(self, feasible: Test) -> None:
        whole = copy(self)
        whole._feasible, whole.size = None, prod(self._counts.tolist())
        self._feasible, self.size = feasible, None
        self._feasible_cells = FeasibleCells(whole, feasible)

    def _if_feasible(self, picks: tuple[int, ...]) -> Choices | None:
        """Return the cell with those picks, or None if `feasible` excludes it."""
        cell = self.cell_type(self.layout, picks)
        return cell if self._feasible is None or self._feasible(cell) else None

    def _from_labels(self, picked: Mapping[str, Any]) -> Choices:
        """Return the cell with that label or option for each name, or say why there is none."""
        names, places = self.layout.names, self.layout.places
        picks = [_UNPICKED] * self.dimensions
        for name, spelled in picked.items():
            at = places[name] if name in places else _position("choice", name, names)
            picks[at] = self.pick(at, spelled)
        if _UNPICKED in picks:
            missing = names[picks.index(_UNPICKED)]
            raise InputError(f"it lacks {missing}; write name=option for every choice")
        cell = self._if_feasible(tuple(picks))
        if cell is None:
            raise InfeasibleError("that combination is not feasible")
        return cell

    def pick(self, at: int, spelled: Any) -> int:
        """Find an option of a choice by its label, or else by its value, as 64 is found by 64.0."""
        label, labels = label_of(spelled), self.layout.labels[at]
        if label not in labels and len(equal := self._equal_picks(at, spelled)) == 1:
            return equal.pop()
        return _position(self.layout.names[at], label, labels)

    def _equal_picks(self, at: int, spelled: Any) -> set[int]:
        picks_by_form = self._picks_by_form[at]
        return {pick for form in normal_forms(spelled) for pick in picks_by_form.get(form, ())}

    @cached_property
    def _picks_by_form(self) -> list[dict[str, list[int]]]:
        """For each choice, the options that have each normal form. Text has only its spelling."""
        tables: list[dict[str, list[int]]] = [{} for _ in self.layout.names]
        for table, options in zip(tables, self.layout.options, strict=True):
            for pick, option in enumerate(options):
                for form in () if isinstance(option, str) else normal_forms(option):
                    table.setdefault(form, []).append(pick)
        return tables


def _option_at(options: Sequence[Any], pick: int) -> Any:
    return unshared(options[pick])


def _gene(name: str, options: Sequence[Any]) -> Gene:
    if not all(isinstance(option, Real) and not isinstance(option, bool) for option in options):
        return Gene(name, len(options), ordered=False)
    picks = list(range(len(options)))
    ascending = sorted(picks, key=options.__getitem__)
    return Gene(name, len(options), ascending=() if ascending == picks else tuple(ascending))


def _position(kind: str, word: str, known: Sequence[str]) -> int:
    """Find `word` among the `known` ones. Letter case counts only where it tells two apart."""
    if word in known:
        return known.index(word)
    alike = [at for at, other in enumerate(known) if other.lower() == str(word).lower()]
    if len(alike) != 1:
        raise unknown(kind, word, known)
    return alike[0]
