"""A parameter with a single value, out of a row of them.

A value's *index* is its place in that row, and its *position* is where it lies from 0 to 1 on the
parameter's own scale. Even a continuous range has such a row, but a very fine one.
"""

from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from math import nan
from typing import Any

import numpy as np

from simnas.spaces.base import NO_FEATURE, UNIT, Coordinates, Gene
from simnas.spaces.parameters.parameter import Parameter, State
from simnas.spaces.wording import span_name
from simnas.support.arrays import Floats, Ints, Levels

_MOST_HALVINGS = 6  # The finest bin that is a feature is a 64th of the range.
_MOST_TRIED_BY_MOVES = 16
_MEASURED_BINS = 4


class Scalar(Parameter):
    """Ordered values. A move goes 1, 2, 4, … steps up or down, and features are nested bins."""

    dimensions = number_count = 1
    _shortest_move = 1

    def __init__(self, count: int) -> None:
        self._count, self._last = count, count - 1
        self.size, self.has_ranges = count, count > _MOST_TRIED_BY_MOVES
        self._halvings = min(max(self._last.bit_length(), 1), _MOST_HALVINGS)
        self.feature_count = 2 ** (self._halvings + 1) - 2

    @abstractmethod
    def state_at(self, index: int) -> State: ...

    @abstractmethod
    def index_of(self, state: State) -> int: ...

    def position(self, state: State) -> float:
        return self.index_of(state) / max(self._last, 1)

    def _index_near(self, position: float) -> int:
        return round(position * self._last)

    def _index_drawn(self, share: float) -> int:
        """Return the index whose part of [0, 1] holds `share`."""
        return min(int(share * self._count), self._last)

    @cached_property
    def default(self) -> State:
        return self.state_at(self._index_near(0.5))

    def states(self) -> Iterable[State] | None:
        return None if self.size is None else map(self.state_at, range(self.size))

    def sample(self, rng: np.random.Generator) -> State:
        return self.state_at(self._index_drawn(rng.random()))

    def decode_many(self, vectors: Floats) -> list[State | None]:
        return [self.state_at(self._index_drawn(share)) for share in vectors[:, 0].tolist()]

    def vector(self, state: State, rng: np.random.Generator) -> Floats:
        # The margin keeps rounding from carrying the number into the next value's part.
        return (self.index_of(state) + rng.uniform(0.001, 0.999, 1)) / self._count

    def genes(self, name: str) -> list[Gene]:
        return [Gene(name, self.size)]

    def moves(self, state: State) -> Sequence[int]:
        """Return the indices to move to. A move that would overshoot an end stops there."""
        index = self.index_of(state)
        targets = []
        for direction, room in ((-1, index), (1, self._last - index)):
            length = self._shortest_move
            while length < room:
                targets.append(index + direction * length)
                length *= 2
            if room:
                targets.append(index + direction * room)
        return targets

    def moved(self, state: State, move: Any) -> State:
        return self.state_at(move)

    def feature_table(self, states: Sequence[State | None]) -> Ints:
        """Return the half, the quarter, the eighth and so on in which each value lies."""
        positions = self._positions(states)
        bins = 2 << np.arange(self._halvings)
        bits = bins - 2 + np.minimum(np.floor(positions * bins), bins - 1)
        return np.where(np.isnan(bits), NO_FEATURE, bits).astype(np.int64)

    def feature_names(self, name: str, state: State) -> list[str]:
        """Name each of a value's bins by the least and the greatest value in it."""

        def first_index_from(position: float) -> int:
            indices = range(self._count)
            return bisect_left(indices, position, key=lambda at: self.position(self.state_at(at)))

        names = []
        for halvings in range(1, self._halvings + 1):
            bins = 2**halvings
            own = min(int(self.position(state) * bins), bins - 1)
            low = first_index_from(own / bins)
            high = self._last if own == bins - 1 else first_index_from((own + 1) / bins) - 1
            names.append(span_name(name, self.state_at(low), self.state_at(high)))
        return list(dict.fromkeys(names))

    def measures(self, states: Sequence[State | None]) -> Levels:
        """Return how much of each stretch of the range lies below the value, and how much above."""
        below = np.clip(self._positions(states) * _MEASURED_BINS - np.arange(_MEASURED_BINS), 0, 1)
        return np.rint(UNIT * np.nan_to_num(np.hstack([below, 1 - below]))).astype(np.uint8)

    def coordinates(self, states: Sequence[State | None]) -> Coordinates:
        return Coordinates(self._positions(states), np.empty((len(states), 0), np.int64))

    def snapped(self, numbers: Floats) -> Floats:
        return np.rint(numbers * self._last) / max(self._last, 1)

    def with_numbers(self, state: State, numbers: Sequence[float]) -> State:
        index = self._index_near(numbers[0])
        # A user's own value may lie between two of the row, and is kept as it is.
        return state if index == self.index_of(state) else self.state_at(index)

    def _positions(self, states: Sequence[State | None]) -> Floats:
        """Return a column with the position of each state."""
        positions = [nan if state is None else self.position(state) for state in states]
        return np.array(positions, np.float64)[:, None]
