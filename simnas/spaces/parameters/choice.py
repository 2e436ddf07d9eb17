"""`Choice`: one option out of a list."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from simnas.spaces.base import NO_FEATURE, UNIT, Coordinates, Gene
from simnas.spaces.choices import MAX_OPTIONS
from simnas.spaces.options import is_number, label_of, normal_forms
from simnas.spaces.parameters.cell import Option
from simnas.spaces.parameters.parameter import When
from simnas.spaces.parameters.scalar import Scalar
from simnas.support.arrays import Ints, Levels
from simnas.support.errors import InputError, excerpt, unknown

_BITS_OF_AN_OPTION = 4  # A change of option then weighs about as much as a long move in a range.
_MOST_TOLD_APART = 256  # Further options share features with these.


class Choice(Scalar):
    """One of a list of options, each of which may be any object with a lasting text.

    Args:
        options: The options. A cell's text spells each by its `__name__` or its `str`.
        ordered: Whether options that stand close in the list are alike. By default, numbers are
            ordered by their values, and other options are not ordered.
        when: The values of other parameters at which this one is active, as {"name": [values]}.
    """

    def __init__(
        self, options: Iterable[Any], *, ordered: bool | None = None, when: When = None
    ) -> None:
        if isinstance(options, str | set | frozenset) or not isinstance(options, Iterable):
            raise InputError(f"give options as a list, in a fixed order, not {excerpt(options)}")
        values = list(islice(options, MAX_OPTIONS + 1))  # `options` may be endless.
        if len(values) > MAX_OPTIONS:
            raise InputError(f"a choice may have {MAX_OPTIONS:,} options; use an Int or a Float")
        values = [value.item() if _is_numpy_twin(value) else value for value in values]
        if ordered is None and (ordered := all(map(is_number, values))):
            values.sort()
        self._options, self.ordered, self.when = tuple(map(Option, values)), bool(ordered), when
        self._indices = {option.label: index for index, option in enumerate(self._options)}
        if not values or len(self._indices) < len(values):
            raise InputError("a choice needs one option or more, and no two that read the same")
        # A memory address differs between processes, so a journal could not find it again.
        if any(" at 0x" in label for label in self._indices):
            raise InputError("an option has no lasting name; use names as the options")
        super().__init__(len(values))
        if not self.ordered:
            self._kinds = min(len(values), _MOST_TOLD_APART)
            self.feature_count = self._kinds * _BITS_OF_AN_OPTION
            self.number_count, self.has_ranges = 0, False

    @property
    def options(self) -> tuple[Any, ...]:
        return tuple(option.value for option in self._options)

    def state_at(self, index: int) -> Option:
        return self._options[index]

    def index_of(self, state: Option) -> int:
        return self._indices[state.label]

    def state_of(self, spelled: Any) -> Option:
        """Find an option by its label, or else by its value, as 64 is found by 64.0."""
        label = label_of(spelled)
        if label in self._indices:
            return self._options[self._indices[label]]
        equal = {option for form in normal_forms(spelled) for option in self._by_form.get(form, ())}
        if len(equal) != 1:
            raise unknown("option", label, self._indices)
        return equal.pop()

    def genes(self, name: str) -> list[Gene]:
        return [Gene(name, self.size, self.ordered)]

    def moves(self, state: Option) -> Sequence[int]:
        """Without an order, a move goes any number of options on, round the end of the list."""
        return super().moves(state) if self.ordered else range(1, self._count)

    def moved(self, state: Option, move: int) -> Option:
        return self._options[move if self.ordered else (self.index_of(state) + move) % self._count]

    def feature_table(self, states: Sequence[Option | None]) -> Ints:
        if self.ordered:
            return super().feature_table(states)
        indices = self._index_column(states)
        bits = indices % self._kinds * _BITS_OF_AN_OPTION + np.arange(_BITS_OF_AN_OPTION)
        return np.where(indices < 0, NO_FEATURE, bits)

    def feature_names(self, name: str, state: Option) -> list[str]:
        return super().feature_names(name, state) if self.ordered else [f"{name} = {state}"]

    def measures(self, states: Sequence[Option | None]) -> Levels:
        if self.ordered:
            return super().measures(states)
        indices = self._index_column(states)
        is_picked = (indices >= 0) & (indices % self._kinds == np.arange(self._kinds))
        return np.where(is_picked, 2 * UNIT, 0).astype(np.uint8)

    def coordinates(self, states: Sequence[Option | None]) -> Coordinates:
        if self.ordered:
            return super().coordinates(states)
        return Coordinates(np.empty((len(states), 0)), self._index_column(states))

    def with_numbers(self, state: Option, numbers: Sequence[float]) -> Option:
        return super().with_numbers(state, numbers) if self.ordered else state

    def __repr__(self) -> str:
        options = (
            repr(option.label) if isinstance(option.value, str) else option.label
            for option in self._options
        )
        return self._spelled(f"[{', '.join(options)}]", f"ordered={self.ordered}")

    def _index_column(self, states: Sequence[Option | None]) -> Ints:
        indices = [-1 if state is None else self._indices[state.label] for state in states]
        return np.array(indices, np.int64)[:, None]

    @cached_property
    def _by_form(self) -> dict[str, list[Option]]:
        """The options that have each normal form. Text has only its spelling."""
        table: dict[str, list[Option]] = {}
        for option in self._options:
            for form in () if isinstance(option.value, str) else normal_forms(option.value):
                table.setdefault(form, []).append(option)
        return table


def _is_numpy_twin(value: Any) -> bool:
    """Say whether this is a NumPy scalar for which Python has a plain value that reads the same."""
    return isinstance(value, np.generic) and str(value.item()) == str(value)
