"""`Choice`: one option out of a list."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from simnas.spaces.base import NO_FEATURE, UNIT, Gene
from simnas.spaces.options import (
    find_ignoring_case,
    hash_of_label,
    is_number,
    label_of,
    normal_forms,
    unshared,
)
from simnas.spaces.parameters.parameter import INACTIVE, Entry, Scalar, When
from simnas.spaces.wording import span_name
from simnas.support.arrays import Floats, Ints, Levels
from simnas.support.errors import InputError, excerpt

MAX_OPTIONS = 100_000
_BITS_OF_AN_OPTION = 4  # A change of option then weighs about as much as a long move in a range.
_MOST_TOLD_APART = 256  # Further options share features with these.


class Choice(Scalar):
    """One of a list of options, each of which may be any object with a lasting text.

    Args:
        options: The options. A cell's text spells each by its `__name__` or its `str`.
        ordered: Whether options that stand close in the list are alike. By default, numbers are
            ordered by their values, and other options are not ordered.
        when: The values of other parameters at which this one is active, as {"name": [values]}.
        default: The option that is used without a search.
    """

    def __init__(
        self,
        options: Iterable[Any],
        *,
        ordered: bool | None = None,
        when: When = None,
        default: Any = ...,
    ) -> None:
        if isinstance(options, str | set | frozenset) or not isinstance(options, Iterable):
            raise InputError(f"give options as a list, in a fixed order, not {excerpt(options)}")
        values = list(islice(options, MAX_OPTIONS + 1))  # `options` may be endless.
        if len(values) > MAX_OPTIONS:
            raise InputError(f"a choice may have {MAX_OPTIONS:,} options; use an Int or a Float")
        values = [value.item() if _is_numpy_twin(value) else unshared(value) for value in values]
        if ordered is None and (ordered := all(map(is_number, values))):
            values.sort()
        self.when = when
        self._set_options(values, bool(ordered))
        if not values or len(self._picks) < len(values):
            raise InputError("a choice needs one option or more, and no two that read the same")
        # A memory address differs between processes, so a journal could not find it again.
        if any(" at 0x" in label for label in self.labels):
            raise InputError("an option has no lasting name; use names as the options")
        self._set_default(default)

    def _set_options(self, options: Sequence[Any], ordered: bool) -> None:
        super().__init__(len(options))
        self.options, self.ordered = tuple(options), ordered
        self.number_count, self.category_count = (1, 0) if ordered else (0, 1)
        if not ordered:
            self._told_apart = min(self.count, _MOST_TOLD_APART)
            self.feature_count = self._told_apart * _BITS_OF_AN_OPTION
            self.has_ranges, self.has_constant_moves = False, True

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(map(label_of, self.options))

    @cached_property
    def numbers(self) -> Floats | None:
        """The options as an array, or None unless all of them are numbers."""
        return np.array(self.options, np.float64) if all(map(is_number, self.options)) else None

    def value_at(self, pick: int) -> Any:
        return unshared(self.options[pick])

    def label_at(self, pick: int) -> str:
        return self.labels[pick]

    def hash_at(self, pick: int) -> int:
        return self._hashes[pick]

    def entry_of(self, spelled: Any) -> Entry:
        """Find an option by its label, or else by its value, as 64 is found by 64.0."""
        label = label_of(spelled)
        if label not in self._picks:
            equal = {pick for form in normal_forms(spelled) for pick in self._by_form.get(form, ())}
            if len(equal) == 1:
                return equal.pop(), None
        return self._picks[find_ignoring_case("option", label, self._picks)], None

    def genes(self, name: str) -> list[Gene]:
        return [Gene(name, self.size, self.ordered)]

    def moves(self, entry: Entry) -> Sequence[int]:
        """Without an order, a move goes any number of options on, round the end of the list."""
        return super().moves(entry) if self.ordered else range(1, self.count)

    def moved(self, entry: Entry, move: int) -> Entry:
        return move if self.ordered else (entry[0] + move) % self.count, None

    def feature_table(self, picks: Ints) -> Ints:
        if self.ordered:
            return super().feature_table(picks)
        column = picks[:, None]
        bits = column % self._told_apart * _BITS_OF_AN_OPTION + np.arange(_BITS_OF_AN_OPTION)
        return np.where(column == INACTIVE, NO_FEATURE, bits)

    def feature_names(self, name: str, entry: Entry) -> list[str]:
        if self.ordered:
            return super().feature_names(name, entry)
        return [self._span_name(name, entry[0], entry[0])]

    def measures(self, picks: Ints) -> Levels:
        if self.ordered:
            return super().measures(picks)
        column = picks[:, None]
        is_picked = column % self._told_apart == np.arange(self._told_apart)
        return np.where(is_picked & (column != INACTIVE), 2 * UNIT, 0).astype(np.uint8)

    def __repr__(self) -> str:
        options = (
            repr(label) if isinstance(option, str) else label
            for option, label in zip(self.options, self.labels, strict=True)
        )
        return self._spelled(f"[{', '.join(options)}]", f"ordered={self.ordered}")

    def _span_name(self, name: str, low: int, high: int) -> str:
        return span_name(name, self.labels[low], self.labels[high])

    @cached_property
    def _hashes(self) -> list[int]:
        # A table may have very many numbers, and theirs need no labels.
        return [
            hash(option)
            if type(option) in (int, float) and option == option
            else hash_of_label(label_of(option))
            for option in self.options
        ]

    @cached_property
    def _picks(self) -> dict[str, int]:
        return {label: pick for pick, label in enumerate(self.labels)}

    @cached_property
    def _by_form(self) -> dict[str, list[int]]:
        """The picks that have each normal form. Text has only its spelling."""
        table: dict[str, list[int]] = {}
        for pick, option in enumerate(self.options):
            for form in () if isinstance(option, str) else normal_forms(option):
                table.setdefault(form, []).append(pick)
        return table


def _is_numpy_twin(value: Any) -> bool:
    """Say whether this is a NumPy scalar for which Python has a plain value that reads the same."""
    return isinstance(value, np.generic) and str(value.item()) == str(value)
