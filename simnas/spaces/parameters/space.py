"""The space that joins parameters. Its vectors, features and coordinates are theirs, in a row."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from types import MappingProxyType
from typing import Any, cast

import numpy as np

from simnas.spaces.base import NO_FEATURE, BatchedSpace, Coordinates, Gene, InfeasibleError, Space
from simnas.spaces.options import is_pair_of_numbers, label_of, labels_by_name, two_spellings
from simnas.spaces.parameters.cell import Configuration, value_of
from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.conditions import conditions_of, holds
from simnas.spaces.parameters.counting import count_cells
from simnas.spaces.parameters.parameter import Parameter, State
from simnas.spaces.parameters.part import Part
from simnas.spaces.parameters.scalar import Scalar
from simnas.spaces.patterns import Domain, Pattern
from simnas.spaces.shuffling import shuffled_range
from simnas.spaces.tallies import Tallies
from simnas.support.arrays import Floats, Ints, Levels
from simnas.support.errors import InputError, excerpt, unknown

_MOST_LISTED = 5_000_000


class ParameterSpace(BatchedSpace):
    """Cells that give a value to each active parameter, like `rate=0.003 optimiser=adam`.

    A move changes one parameter. Any that it makes active start in the middle of their ranges.

    Args:
        parameters: For each name a `Float`, an `Int`, a `Choice`, a list of options, or a space.
    """

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        if not isinstance(parameters, Mapping) or not parameters:
            raise InputError('give the parameters as a dict, like {"depth": Int(1, 8)}')
        defined = {name: _parameter(name, given) for name, given in parameters.items()}
        self._conditions = conditions_of(defined)
        self._parameters = {name: defined[name] for name in self._conditions}
        self._genes = self._spans(lambda parameter: parameter.dimensions)
        self._bits = self._spans(lambda parameter: parameter.feature_count)
        self._numbers = self._spans(lambda parameter: parameter.number_count)
        self.dimensions = sum(parameter.dimensions for parameter in defined.values())
        self.feature_count = sum(parameter.feature_count for parameter in defined.values())
        self.has_ranges = any(parameter.has_ranges for parameter in defined.values())
        self.size = count_cells(self._parameters, self._conditions)

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        """The `Float`, `Int`, `Choice` or `Part` of each name. Parents come before dependants."""
        return MappingProxyType(self._parameters)

    @cached_property
    def identity(self) -> str:
        return f"{self.name} { ({name: repr(kind) for name, kind in self._parameters.items()}) }"

    def parse(self, text: str) -> Configuration:
        try:
            return self._from_values(labels_by_name(text))
        except ValueError as error:
            raise self._refusal(text, error) from None

    def cell(self, spelled: Any) -> Configuration:
        """Return the cell given as itself, its text or a mapping, less any inactive parameters."""
        if not isinstance(spelled, Mapping):
            return self.parse(str(spelled))
        try:
            return self._from_values(spelled)
        except InputError as error:
            raise self._refusal(dict(spelled), error) from None

    def sample(self, rng: np.random.Generator) -> Configuration:
        return self._built(lambda name, parameter: parameter.sample(rng))

    def decode_many(self, vectors: Floats) -> list[Configuration | None]:
        columns = {
            name: parameter.decode_many(vectors[:, self._genes[name]])
            for name, parameter in self._parameters.items()
        }
        return [
            self._built(lambda name, _, row=row: columns[name][row]) for row in range(len(vectors))
        ]

    def vector(self, cell: Configuration, rng: np.random.Generator) -> Floats | None:
        vector = rng.random(self.dimensions)
        for name in cell:
            if (piece := self._parameters[name].vector(cell.state(name), rng)) is None:
                return None
            vector[self._genes[name]] = piece
        return vector

    def genes(self) -> list[Gene]:
        genes: list[Gene] = []
        for name, parameter in self._parameters.items():
            outer = self._gene_condition(name, genes)
            for gene in parameter.genes(name):
                inner = ((self._genes[name].start + at, parts) for at, parts in gene.when)
                genes.append(gene._replace(when=(*outer, *inner)))
        return genes

    def neighbours(self, cell: Configuration) -> list[Configuration]:
        return [
            self._moved(cell, name, move)
            for name in cell
            for move in self._parameters[name].moves(cell.state(name))
        ]

    def shuffled_neighbours(
        self, cell: Configuration, rng: np.random.Generator
    ) -> Iterator[Configuration]:
        names = list(cell)
        moves = [self._parameters[name].moves(cell.state(name)) for name in names]
        *starts, count = accumulate(map(len, moves), initial=0)
        for number in shuffled_range(count, rng):
            at = bisect_right(starts, number) - 1
            yield self._moved(cell, names[at], moves[at][number - starts[at]])

    def feature_table(self, cells: Sequence[Configuration]) -> Ints:
        tables = []
        for name, parameter, states in self._columns(cells):
            bits = parameter.feature_table(states)
            tables.append(np.where(bits == NO_FEATURE, NO_FEATURE, bits + self._bits[name].start))
        # Sorting from high to low moves the padding to the end of each row.
        return -np.sort(-np.hstack(tables), axis=1)

    def feature_names(self, cell: Configuration) -> list[str]:
        return [
            feature
            for name in cell
            for feature in self._parameters[name].feature_names(name, cell.state(name))
        ]

    def measures(self, cells: Sequence[Configuration]) -> Levels:
        return np.hstack([kind.measures(states) for _, kind, states in self._columns(cells)])

    def coordinates(self, cells: Sequence[Configuration]) -> Coordinates:
        pieces = [parameter.coordinates(states) for _, parameter, states in self._columns(cells)]
        return Coordinates(
            np.hstack([piece.numbers for piece in pieces]),
            np.hstack([piece.categories for piece in pieces]),
            (*(levels for piece in pieces for levels in piece.parts), *self._tallied(cells)),
        )

    def _tallied(self, cells: Sequence[Configuration]) -> tuple[Levels, ...]:
        choices, tallies = self._tallies
        if not tallies:
            return ()
        picks = [
            [kind.index_of(cell.state(name)) if name in cell else -1 for name, kind in choices]
            for cell in cells
        ]
        return tallies.of(np.array(picks, np.int64).reshape(-1, len(choices)))

    @cached_property
    def _tallies(self) -> tuple[list[tuple[str, Choice]], Tallies]:
        """The choices that are tallied. Among ranges, numbers are varied without their cells."""
        choices = [
            (name, kind)
            for name, kind in self._parameters.items()
            if isinstance(kind, Choice) and not (kind.ordered and self.has_ranges)
        ]
        labels = [list(map(label_of, kind.options)) for _, kind in choices]
        return choices, Tallies(labels, [kind.ordered for _, kind in choices])

    def snapped(self, numbers: Floats) -> Floats:
        snapped = np.clip(numbers, 0.0, 1.0)
        for name, span in self._numbers.items():
            if span.stop > span.start:
                snapped[..., span] = self._parameters[name].snapped(snapped[..., span])
        return snapped

    def with_numbers(self, cell: Configuration, numbers: Floats) -> Configuration | None:
        positions = np.clip(numbers, 0.0, 1.0).tolist()
        return self._built(
            lambda name, parameter: parameter.with_numbers(
                _state_or_default(cell, name, parameter), positions[self._numbers[name]]
            )
        )

    def cells(self) -> Iterator[Configuration] | None:
        if (self.size or 0) > _MOST_LISTED:
            return None
        if any(parameter.states() is None for parameter in self._parameters.values()):
            return None
        return self._completions({}, list(self._parameters))

    def domains(self) -> dict[str, Domain]:
        return {name: self._domain(name) for name in self._parameters}

    def fitting(self, pattern: Pattern, rng: np.random.Generator) -> Configuration:
        return self._built(
            lambda name, kind: kind.state_at(pattern[name]) if name in pattern else kind.sample(rng)
        )

    def _domain(self, name: str) -> Domain:
        parameter, when = self._parameters[name], self._indices_needed(name)
        if not isinstance(parameter, Scalar):
            return Domain(0, int, when)
        return Domain(parameter.size or 0, lambda at: value_of(parameter.state_at(at)), when)

    def _indices_needed(self, name: str) -> dict[str, frozenset[int]]:
        """Return a parameter's condition, with the index of each state in place of the state."""
        return {
            parent: frozenset(map(cast(Scalar, self._parameters[parent]).index_of, allowed))
            for parent, allowed in self._conditions[name].items()
        }

    def _completions(self, states: dict[str, State], names: list[str]) -> Iterator[Configuration]:
        """Yield every cell that has those states, with any values for the remaining names."""
        if not names:
            yield Configuration(states)
        elif not holds(self._conditions[names[0]], states):
            yield from self._completions(states, names[1:])
        else:
            for state in self._parameters[names[0]].states() or ():
                yield from self._completions({**states, names[0]: state}, names[1:])

    def _built(self, state_of: Callable[..., State | None]) -> Any:
        """Ask for the state of each active parameter. Return the cell, or None if one has none."""
        states: dict[str, State] = {}
        for name, condition in self._conditions.items():
            if not condition or holds(condition, states):
                if (state := state_of(name, self._parameters[name])) is None:
                    return None
                states[name] = state
        return Configuration(states)

    def _moved(self, cell: Configuration, changed: str, move: Any) -> Configuration:
        state = self._parameters[changed].moved(cell.state(changed), move)
        return self._built(
            lambda name, kind: state if name == changed else _state_or_default(cell, name, kind)
        )

    def _from_values(self, values: Mapping[str, Any]) -> Configuration:
        for name in values:
            if name not in self._parameters:
                raise unknown("parameter", name, self._parameters)

        def state_of(name: str, parameter: Parameter) -> State:
            if name not in values:
                raise InputError(f"it lacks {name}; give a value for every active parameter")
            try:
                return parameter.state_of(values[name])
            except InputError as error:
                raise type(error)(f"for {name}, {error}") from None

        return self._built(state_of)

    def _refusal(self, spelled: Any, error: ValueError) -> InputError:
        kind = InfeasibleError if isinstance(error, InfeasibleError) else InputError
        return kind(f"{excerpt(spelled)} is not a cell of {self.title}: {error}")

    def _gene_condition(self, name: str, genes: list[Gene]) -> list[tuple[int, frozenset[int]]]:
        """Return a parameter's condition in terms of the earlier genes, as far as they can say."""
        terms = []
        for parent, allowed in self._indices_needed(name).items():
            at = self._genes[parent].start
            if genes[at].options is None:
                terms.extend(genes[at].when)
            else:
                terms.append((at, allowed))
        return terms

    def _columns(
        self, cells: Sequence[Configuration]
    ) -> Iterator[tuple[str, Parameter, list[State | None]]]:
        for name, parameter in self._parameters.items():
            yield name, parameter, [cell.state(name) for cell in cells]

    def _spans(self, width: Callable[[Parameter], int]) -> dict[str, slice]:
        """Return each parameter's place in a row to which each adds that many columns."""
        edges = pairwise(accumulate(map(width, self._parameters.values()), initial=0))
        return {name: slice(*ends) for name, ends in zip(self._parameters, edges, strict=True)}


def _state_or_default(cell: Configuration, name: str, parameter: Parameter) -> State:
    state = cell.state(name)
    return parameter.default if state is None else state


def _parameter(name: Any, given: Any) -> Parameter:
    """Check one entry of the user's dict, and spell out its shorthand."""
    if not isinstance(name, str) or not name or "=" in name:
        raise InputError(f"a parameter's name is text without '=', not {excerpt(name)}")
    if isinstance(given, Parameter):
        return given
    if isinstance(given, Space):
        return Part(given)
    if is_pair_of_numbers(given):
        raise InputError(f"{name}: {given} is ambiguous; {two_spellings(given)}")
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise InputError(
            f"{name} must be a Float, an Int, a Choice, a list of options or a space, "
            f"not {excerpt(given)}; a fixed value is a list of one"
        )
    try:
        return Choice(given)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
