"""What a `ParameterSpace` asks of each of its parameters.

A *state* is a parameter's value as a cell keeps it. In a list of states, None stands for a cell in
which the parameter is inactive.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from simnas.spaces.base import Coordinates, Gene
from simnas.support.arrays import Floats, Ints, Levels

State = Any
When = Mapping[str, Any] | None


class Parameter(ABC):
    """One entry of a `ParameterSpace`. Its methods are those of a `Space`, but on states."""

    when: When
    """For each parameter that this one depends on, the values at which this one is active."""
    size: int | None
    """How many values there are, or None if they are continuous or uncounted."""
    dimensions: int
    feature_count: int
    number_count: int
    """How many of the coordinates' numbers are this parameter's."""
    has_ranges: bool

    @property
    @abstractmethod
    def default(self) -> State:
        """The state that the parameter starts in when a move makes it active."""

    @abstractmethod
    def state_of(self, spelled: Any) -> State:
        """Return the state for a value or its text, or raise an `InputError` that says why not."""

    @abstractmethod
    def states(self) -> Iterable[State] | None:
        """Return every state, or None if they cannot be listed."""

    @abstractmethod
    def sample(self, rng: np.random.Generator) -> State: ...

    @abstractmethod
    def decode_many(self, vectors: Floats) -> list[State | None]: ...

    @abstractmethod
    def vector(self, state: State, rng: np.random.Generator) -> Floats | None: ...

    @abstractmethod
    def genes(self, name: str) -> list[Gene]: ...

    @abstractmethod
    def moves(self, state: State) -> Sequence[Any]:
        """Return a handle on each state that is one move away, which `moved` turns into it."""

    @abstractmethod
    def moved(self, state: State, move: Any) -> State: ...

    @abstractmethod
    def feature_table(self, states: Sequence[State | None]) -> Ints: ...

    @abstractmethod
    def feature_names(self, name: str, state: State) -> list[str]: ...

    @abstractmethod
    def measures(self, states: Sequence[State | None]) -> Levels: ...

    @abstractmethod
    def coordinates(self, states: Sequence[State | None]) -> Coordinates: ...

    @abstractmethod
    def snapped(self, numbers: Floats) -> Floats: ...

    @abstractmethod
    def with_numbers(self, state: State, numbers: Sequence[float]) -> State | None: ...

    def _spelled(self, *arguments: str) -> str:
        """Return the call that makes this parameter, for its `repr`."""
        condition = [f"when={self.when!r}"] if self.when else []
        return f"{type(self).__name__}({', '.join([*arguments, *condition])})"
