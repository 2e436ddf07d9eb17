"""What a `ParameterSpace` asks of each of its parameters.

A parameter's values stand in a row, and a *pick* is the index of one of them. Even a continuous
range has such a row, but a very fine one. A value's *position* is where it lies from 0 to 1 on the
parameter's own scale.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from simnas.spaces.base import NO_FEATURE, UNIT, Gene
from simnas.spaces.wording import span_name
from simnas.support.arrays import Floats, Ints, Levels
from simnas.support.errors import InputError

INACTIVE = -1
"""The pick of a parameter whose condition fails."""

Entry = tuple[int, Any]
"""What a cell keeps for a parameter: its pick, and its *exact* value if the pick does not say it.

That is the cell of a part, or a user's number between two of the row. Otherwise it is None.
"""
When = Mapping[str, Any] | None

_MOST_HALVINGS = 6  # The finest bin that is a feature is a 64th of the range.
_MOST_TRIED_BY_MOVES = 16
_MEASURED_BINS = 4


class Parameter(ABC):
    """One entry of a `ParameterSpace`."""

    when: When = None
    """For each parameter that this one depends on, the values at which this one is active."""
    default: Any = ...
    """The value that is used without a search, or `...` if it has none."""
    size: int | None
    """How many values there are, or None if they are continuous or uncounted."""
    count = 1
    """How many picks there are."""
    dimensions: int
    feature_count: int
    number_count: int
    """How many of the coordinates' numbers are this parameter's."""
    category_count: int
    has_ranges: bool
    has_constant_moves = False
    """Whether `moves` gives the same handles for every entry."""

    @property
    @abstractmethod
    def first_entry(self) -> Entry:
        """What the parameter starts as when a move makes it active."""

    @abstractmethod
    def entry_of(self, spelled: Any) -> Entry:
        """Return the entry for a value or its text, or raise an `InputError` that says why not."""

    @abstractmethod
    def hash_at(self, pick: int) -> int:
        """Return a hash that is the same in every process, and in every space with that value."""

    @abstractmethod
    def entries(self) -> Iterable[Entry] | None:
        """Return every entry, or None if they cannot be listed."""

    @abstractmethod
    def sample(self, rng: np.random.Generator) -> Entry: ...

    @abstractmethod
    def vector(self, entry: Entry, rng: np.random.Generator) -> Floats | None: ...

    @abstractmethod
    def genes(self, name: str) -> list[Gene]: ...

    @abstractmethod
    def moves(self, entry: Entry) -> Sequence[Any]:
        """Return a handle on each entry that is one move away, which `moved` turns into it."""

    @abstractmethod
    def moved(self, entry: Entry, move: Any) -> Entry: ...

    @abstractmethod
    def feature_names(self, name: str, entry: Entry) -> list[str]: ...

    @abstractmethod
    def snapped(self, numbers: Floats) -> Floats: ...

    @abstractmethod
    def with_numbers(self, entry: Entry, numbers: Sequence[float]) -> Entry | None: ...

    def _set_default(self, default: Any) -> None:
        try:
            if default is not ...:
                self.entry_of(default)
        except InputError as error:
            raise InputError(f"the default is wrong: {error}") from None
        self.default = default

    def _spelled(self, *arguments: str) -> str:
        """Return the call that makes this parameter, for its `repr`."""
        condition = [f"when={self.when!r}"] if self.when else []
        return f"{type(self).__name__}({', '.join([*arguments, *condition])})"


class Scalar(Parameter):
    """Single values in order. A move goes 1, 2, 4, … steps, and features are nested bins.

    A method that takes `picks` works on one column of a batch, in which some may be `INACTIVE`.
    """

    dimensions = number_count = 1
    category_count = 0
    is_drawn_evenly = True
    """Whether each pick has an equal part of a vector's range."""
    _shortest_move = 1

    def __init__(self, count: int) -> None:
        self.count, self._last = count, count - 1
        self.size, self.has_ranges = count, count > _MOST_TRIED_BY_MOVES
        self._halvings = min(max(self._last.bit_length(), 1), _MOST_HALVINGS)
        self.feature_count = 2 ** (self._halvings + 1) - 2

    @abstractmethod
    def value_at(self, pick: int) -> Any: ...

    def label_at(self, pick: int) -> str:
        """Return how a cell's text spells the value."""
        return str(self.value_at(pick))

    def hash_at(self, pick: int) -> int:
        return hash(self.value_at(pick))

    def positions(self, picks: Ints) -> Floats:
        """Return the position of each pick, or NaN where it is inactive."""
        return np.where(picks == INACTIVE, np.nan, picks / max(self._last, 1))

    def pick_near(self, position: float) -> int:
        return round(position * self._last)

    def pick_drawn(self, share: float) -> int:
        """Return the pick whose part of [0, 1] holds `share`."""
        return min(int(share * self.count), self._last)

    @cached_property
    def first_entry(self) -> Entry:
        return self.pick_near(0.5), None

    def entries(self) -> Iterable[Entry] | None:
        return None if self.size is None else ((pick, None) for pick in range(self.size))

    def sample(self, rng: np.random.Generator) -> Entry:
        return self.pick_drawn(rng.random()), None

    def vector(self, entry: Entry, rng: np.random.Generator) -> Floats:
        # The margin keeps rounding from carrying the number into the next value's part.
        return (entry[0] + rng.uniform(0.001, 0.999, 1)) / self.count

    def genes(self, name: str) -> list[Gene]:
        return [Gene(name, self.size)]

    def moves(self, entry: Entry) -> Sequence[int]:
        """Return the picks to move to. A move that would overshoot an end stops there."""
        pick, _ = entry
        targets = []
        for direction, room in ((-1, pick), (1, self._last - pick)):
            length = self._shortest_move
            while length < room:
                targets.append(pick + direction * length)
                length *= 2
            if room:
                targets.append(pick + direction * room)
        return targets

    def moved(self, entry: Entry, move: int) -> Entry:
        return move, None

    def feature_table(self, picks: Ints) -> Ints:
        """Return the half, the quarter, the eighth and so on in which each value lies."""
        bins = 2 << np.arange(self._halvings)
        bits = bins - 2 + np.minimum(np.floor(self.positions(picks)[:, None] * bins), bins - 1)
        return np.where(np.isnan(bits), NO_FEATURE, bits).astype(np.int64)

    def feature_names(self, name: str, entry: Entry) -> list[str]:
        """Name each of a value's bins by the least and the greatest value in it."""

        def position_of(pick: int) -> float:
            return self.positions(np.array([pick])).item()

        def first_pick_from(position: float) -> int:
            return bisect_left(range(self.count), position, key=position_of)

        names = []
        for halvings in range(1, self._halvings + 1):
            bins = 2**halvings
            own = min(int(position_of(entry[0]) * bins), bins - 1)
            low = first_pick_from(own / bins)
            high = self._last if own == bins - 1 else first_pick_from((own + 1) / bins) - 1
            names.append(self._span_name(name, low, high))
        return list(dict.fromkeys(names))

    def measures(self, picks: Ints) -> Levels:
        """Return how much of each stretch of the range lies below the value, and how much above."""
        stretches = self.positions(picks)[:, None] * _MEASURED_BINS
        below = np.clip(stretches - np.arange(_MEASURED_BINS), 0, 1)
        return np.rint(UNIT * np.nan_to_num(np.hstack([below, 1 - below]))).astype(np.uint8)

    def snapped(self, numbers: Floats) -> Floats:
        return np.rint(numbers * self._last) / max(self._last, 1)

    def with_numbers(self, entry: Entry, numbers: Sequence[float]) -> Entry:
        pick = self.pick_near(numbers[0]) if numbers else entry[0]
        return entry if pick == entry[0] else (pick, None)  # A user's exact value is kept.

    def _span_name(self, name: str, low: int, high: int) -> str:
        return span_name(name, self.value_at(low), self.value_at(high))
