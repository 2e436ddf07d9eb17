"""The space that joins parameters. Its vectors, features and coordinates are theirs, in a row."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import accumulate
from types import MappingProxyType
from typing import Any

import numpy as np

from simnas.spaces.base import BatchedSpace, Coordinates, Gene, InfeasibleError, Space
from simnas.spaces.feasible_cells import FeasibleCells, Graded, Test, both
from simnas.spaces.options import find_ignoring_case, labels_by_name, refuse_pair_of_numbers
from simnas.spaces.parameters.backtracking import Backtracking
from simnas.spaces.parameters.cell import Configuration, Layout
from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.conditions import Conditions, parents_first
from simnas.spaces.parameters.counting import count_cells
from simnas.spaces.parameters.encoder import Encoder, PartCells, spans
from simnas.spaces.parameters.parameter import INACTIVE, Entry, Parameter, Scalar
from simnas.spaces.parameters.part import Part
from simnas.spaces.shuffling import shuffled_range
from simnas.support.arrays import Floats, Ints, Levels
from simnas.support.errors import InputError, excerpt

_MOST_LISTED = 5_000_000


class ParameterSpace(BatchedSpace):
    """Cells that give a value to each active parameter, like `rate=0.003 optimiser=adam`.

    A move changes one parameter. Any that it makes active start in the middle of their ranges.

    An algorithm can also change many values at once. `picks` turns cells into rows of whole numbers
    below `counts`, which it may change freely, and `cells_at` turns such rows into cells.

    Args:
        parameters: For each name a `Float`, an `Int`, a `Choice`, a list of options, or a space.
    """

    cell_type = Configuration

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        if not isinstance(parameters, Mapping) or not parameters:
            raise InputError('give the parameters as a dict, like {"depth": Int(1, 8)}')
        defined = parents_first(
            {name: self._defined(name, parameters[name]) for name in parameters}
        )
        self.layout = Layout(defined, self.cell_type)
        self._kinds, self._conditions = self.layout.kinds, Conditions(self.layout)
        self._encoder = Encoder(self.layout)
        self._genes = spans(kind.dimensions for kind in self._kinds)
        self._first_genes = np.array([span.start for span in self._genes])
        self._parts = [at for at, kind in enumerate(self._kinds) if isinstance(kind, Part)]
        self._drawn_unevenly = [
            at
            for at, kind in enumerate(self._kinds)
            if not (isinstance(kind, Part) or kind.is_drawn_evenly)
        ]
        self.counts: Ints = np.array([kind.count for kind in self._kinds])
        """How many picks each parameter has."""
        self.dimensions = self._genes[-1].stop
        self.feature_count = sum(kind.feature_count for kind in self._kinds)
        self.has_ranges = any(kind.has_ranges for kind in self._kinds)
        self.size = count_cells(self._kinds, self._conditions)
        self._feasible: FeasibleCells | None = None

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        """The `Float`, `Int`, `Choice` or `Part` of each name. Parents come before dependants."""
        return MappingProxyType(dict(zip(self.layout.names, self._kinds, strict=True)))

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """The default of each parameter that has one. A fixed value is its own."""
        kinds = self.parameters.items()
        fixed = {
            n: kind.value_at(0) for n, kind in kinds if isinstance(kind, Scalar) and kind.size == 1
        }
        return fixed | {name: kind.default for name, kind in kinds if kind.default is not ...}

    @property
    def identity(self) -> str:
        return f"{self.name} { ({name: repr(kind) for name, kind in self.parameters.items()}) }"

    @property
    def unconstrained(self) -> Space:
        return self._feasible.whole if self._feasible else self

    def where(self, feasible: Test) -> Space:
        narrowed = copy(self)
        narrowed._constrain(feasible)
        return narrowed

    @property
    def has_graded_limit(self) -> bool:
        """Whether `excess` can say how near a cell is to a limit."""
        return self._feasible is not None and isinstance(self._feasible.test, Graded)

    def excess(self, cell: Configuration) -> float:
        """Return how far a cell is over the limits that need no training. It is ≤ 0 if feasible.

        A plain `where` cannot say how far, so it gives 0 or infinity.
        """
        if self._feasible and isinstance(self._feasible.test, Graded):
            return self._feasible.test.excess(cell)
        return 0.0 if self._is_feasible(cell) else np.inf

    def picks(self, cells: Iterable[Configuration]) -> Ints:
        """Return a row for each cell, with the pick of each parameter, or `INACTIVE`."""
        layout = self.layout
        rows = [(cell if cell.layout is layout else self._own(cell)).picks for cell in cells]
        return np.frombuffer(bytearray().join(rows), np.int64).reshape(-1, len(self._kinds))

    def cells_at(self, picks: Ints, like: Configuration | None = None) -> list[Any]:
        """Return the cell of each row of picks, or None if it is infeasible.

        The conditions decide which parameters are active, and one without a pick starts anew.
        A row takes its parts from the cell `like`, and any exact number whose pick is unchanged.
        """
        picks = self._conditions.applied(picks)
        kept = {at: self._kinds[at].first_entry for at in self._parts}
        if like is not None:
            like = self._own(like)
            kept |= {at: like.entry(at) for at in like.exact}
        if not kept:
            return self._if_feasible(self.layout.cells(picks))
        cells = []
        for row in picks.tolist():
            exact = {at: value for at, (pick, value) in kept.items() if row[at] == pick}
            cells.append(self.layout.cell(row, exact))
        return self._if_feasible(cells)

    def parse(self, text: str) -> Configuration:
        try:
            return self._required(self._from_values(labels_by_name(text)))
        except ValueError as error:
            raise self._refusal(text, error) from None

    def cell(self, spelled: Any) -> Configuration:
        """Return the cell given as itself, its text or a mapping, less any inactive parameters."""
        if not isinstance(spelled, Mapping):
            return self.parse(str(spelled))
        try:
            if isinstance(spelled, Configuration) and spelled.layout is self.layout:
                return self._required(spelled)
            return self._required(self._from_values(spelled))
        except InputError as error:
            raise self._refusal(dict(spelled), error) from None

    def sample(self, rng: np.random.Generator) -> Configuration:
        if self._feasible:
            return self._feasible.sample(rng)
        if self._conditions or self._parts or self._drawn_unevenly:
            return self._conditions.built(lambda at, kind: kind.sample(rng))
        picks = (rng.random(self.dimensions) * self.counts).astype(np.int64)
        return self.layout.cell(picks.tolist(), {})

    def decode_many(self, vectors: Floats) -> list[Configuration | None]:
        shares = vectors[:, self._first_genes] if self._parts else vectors
        picks = np.minimum(shares * self.counts, self.counts - 1).astype(np.int64)
        for at in self._drawn_unevenly:
            picks[:, at] = list(map(self._kinds[at].pick_drawn, shares[:, at].tolist()))
        picks = self._conditions.applied(picks)
        if not self._parts:
            return self._if_feasible(self.layout.cells(picks))
        exacts: list[dict[int, Any]] = [{} for _ in picks]
        for at in self._parts:
            rows = np.flatnonzero(picks[:, at] != INACTIVE)
            parts = self._kinds[at].decode_many(vectors[rows, self._genes[at]])
            for row, part in zip(rows.tolist(), parts, strict=True):
                exacts[row][at] = part
        cells = [
            None if any(part is None for part in exact.values()) else self.layout.cell(row, exact)
            for row, exact in zip(picks.tolist(), exacts, strict=True)
        ]
        return self._if_feasible(cells)

    def vector(self, cell: Configuration, rng: np.random.Generator) -> Floats | None:
        vector = rng.random(self.dimensions)
        for at, kind, entry in self._active(cell):
            if (piece := kind.vector(entry, rng)) is None:
                return None
            vector[self._genes[at]] = piece
        return vector

    def genes(self) -> list[Gene]:
        genes: list[Gene] = []
        for at, (name, kind) in enumerate(self.parameters.items()):
            outer = self._gene_condition(at, genes)
            for gene in kind.genes(name):
                inner = ((self._genes[at].start + own, parts) for own, parts in gene.when)
                genes.append(gene._replace(when=(*outer, *inner)))
        return genes

    def neighbours(self, cell: Configuration) -> list[Configuration]:
        return list(self._neighbours(cell, range))

    def shuffled_neighbours(
        self, cell: Configuration, rng: np.random.Generator
    ) -> Iterator[Configuration]:
        return self._neighbours(cell, lambda count: shuffled_range(count, rng))

    def feature_table(self, cells: Sequence[Configuration]) -> Ints:
        return self._encoder.feature_table(self.picks(cells), self._part_cells(cells))

    def feature_names(self, cell: Configuration) -> list[str]:
        return [
            feature
            for at, kind, entry in self._active(cell)
            for feature in kind.feature_names(self.layout.names[at], entry)
        ]

    def measures(self, cells: Sequence[Configuration]) -> Levels:
        return self._encoder.measures(self.picks(cells), self._part_cells(cells))

    def coordinates(self, cells: Sequence[Configuration]) -> Coordinates:
        return self._encoder.coordinates(self.picks(cells), self._part_cells(cells))

    def snapped(self, numbers: Floats) -> Floats:
        snapped = np.clip(numbers, 0.0, 1.0)
        for kind, span in zip(self._kinds, self._encoder.numbers, strict=True):
            if kind.number_count:
                snapped[..., span] = kind.snapped(snapped[..., span])
        return snapped

    def with_numbers(self, cell: Configuration, numbers: Floats) -> Configuration | None:
        cell, positions = self._own(cell), np.clip(numbers, 0.0, 1.0).tolist()
        changed = self._conditions.built(
            lambda at, kind: kind.with_numbers(
                _entry_or_first(cell, at, kind), positions[self._encoder.numbers[at]]
            )
        )
        return self._if_feasible([changed])[0]

    def cells(self) -> Iterator[Configuration] | None:
        if self._feasible:
            return self._feasible.cells()
        if (self.size or 0) > _MOST_LISTED or any(kind.entries() is None for kind in self._kinds):
            return None
        return self._conditions.completions({})

    def _defined(self, name: Any, given: Any) -> Parameter:
        """Check one entry of the user's dict."""
        if not isinstance(name, str) or not name or "=" in name:
            raise InputError(f"a parameter's name is text without '=', not {excerpt(name)}")
        try:
            refuse_pair_of_numbers(given)
            return self._parameter(given)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def _parameter(self, given: Any) -> Parameter:
        """Spell out the shorthand for a parameter."""
        if isinstance(given, Parameter):
            return given
        if isinstance(given, Space):
            return Part(given)
        if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
            raise InputError(
                "give a Float, an Int, a Choice, a list of options or a space, "
                f"not {excerpt(given)}; a fixed value is a list of one"
            )
        return Choice(given)

    def _constrain(self, test: Test) -> FeasibleCells:
        """Narrow this very space to the cells that also pass a test."""
        whole = copy(self.unconstrained)
        test = both(self._feasible.test if self._feasible else None, test)
        finder = Backtracking(self.layout, self._conditions, test)
        self._feasible, self.size = FeasibleCells(whole, test, finder), None
        return self._feasible

    def _is_feasible(self, cell: Configuration) -> object:
        return self._feasible is None or self._feasible.test(cell)

    def _if_feasible(self, cells: list[Any]) -> list[Any]:
        return list(map(self._feasible.if_feasible, cells)) if self._feasible else cells

    def _required(self, cell: Configuration) -> Configuration:
        if not self._is_feasible(cell):
            raise InfeasibleError("that combination is not feasible")
        return cell

    def _own(self, cell: Configuration) -> Configuration:
        """Return a cell in this space's layout. One that was pickled, for example, has another."""
        return cell if cell.layout is self.layout else self._from_values(cell)

    def _active(self, cell: Configuration) -> list[tuple[int, Parameter, Entry]]:
        """Return the column, the kind and the entry of each active parameter."""
        cell = self._own(cell)
        return [
            (at, self._kinds[at], (pick, cell.exact.get(at)))
            for at, pick in enumerate(cell.picks)
            if pick != INACTIVE
        ]

    def _neighbours(
        self, cell: Configuration, order: Callable[[int], Iterable[int]]
    ) -> Iterator[Configuration]:
        """Number the moves parameter by parameter, and make each only when its turn comes."""
        cell = self._own(cell)
        constant, varying = self._constant_moves
        moves = constant.copy()
        for at in varying:
            moves[at] = () if cell.picks[at] == INACTIVE else self._kinds[at].moves(cell.entry(at))
        *starts, count = accumulate(map(len, moves), initial=0)
        for number in order(count):
            at = bisect_right(starts, number) - 1
            entry = self._kinds[at].moved(cell.entry(at), moves[at][number - starts[at]])
            moved = cell.changed(at, entry)
            if at in self._conditions.parents:
                moved = self._conditions.built(partial(_entry_or_first, moved))
            if self._feasible is None or self._feasible.test(moved):
                yield moved
            elif (other := self._instead_of_move(cell, at, entry)) is not None:
                yield other

    @cached_property
    def _constant_moves(self) -> tuple[list[Sequence[Any]], list[int]]:
        """The moves of each column if they are the same for all cells, and the other columns."""
        kinds = self._kinds
        varying = [at for at, kind in enumerate(kinds) if kind.when or not kind.has_constant_moves]
        moves = [kind.moves(kind.first_entry) if kind.has_constant_moves else () for kind in kinds]
        return moves, varying

    def _instead_of_move(self, cell: Configuration, at: int, entry: Entry) -> Configuration | None:
        """Return the neighbour that takes the place of an infeasible move, if there is one."""
        return None

    def _from_values(self, values: Mapping[str, Any]) -> Configuration:
        names = self.layout.columns
        given = {find_ignoring_case("parameter", name, names): values[name] for name in values}
        if len(given) < len(values):
            raise InputError("it gives a parameter twice")

        def entry_of(at: int, kind: Parameter) -> Entry:
            name = self.layout.names[at]
            if name not in given:
                raise InputError(f"it lacks {name}; give a value for every active parameter")
            try:
                return kind.entry_of(given[name])
            except InputError as error:
                raise type(error)(f"for {name}, {error}") from None

        return self._conditions.built(entry_of)

    def _refusal(self, spelled: Any, error: ValueError) -> InputError:
        kind = InfeasibleError if isinstance(error, InfeasibleError) else InputError
        return kind(f"{excerpt(spelled)} is not a cell of {self.title}: {error}")

    def _part_cells(self, cells: Sequence[Configuration]) -> PartCells:
        exacts = [self._own(cell).exact for cell in cells] if self._parts else []
        return {at: [exact.get(at) for exact in exacts] for at in self._parts}

    def _gene_condition(self, at: int, genes: list[Gene]) -> list[tuple[int, frozenset[int]]]:
        """Return a parameter's condition in terms of the earlier genes, as far as they can say."""
        terms = []
        for parent, allowed in self._conditions.of(at).items():
            gene = self._genes[parent].start
            if genes[gene].options is None:
                terms.extend(genes[gene].when)
            else:
                terms.append((gene, allowed))
        return terms


def _entry_or_first(cell: Configuration, at: int, kind: Parameter) -> Entry:
    return kind.first_entry if cell.picks[at] == INACTIVE else cell.entry(at)
