"""The cells of a `ParameterSpace`."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any
from zlib import crc32

from simnas.spaces.base import Diagram
from simnas.spaces.options import label_of, unshared


class Option:
    """An option of a choice. It is compared by its label, as its value need not be hashable."""

    __slots__ = ("_hash", "label", "value")

    def __init__(self, value: Any) -> None:
        self.value, self.label = unshared(value), label_of(value)
        # Unlike Python's hash of a text, this one orders a set of cells alike in every process.
        self._hash = crc32(self.label.encode(errors="backslashreplace"))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Option) and self.label == other.label

    def __hash__(self) -> int:
        return self._hash

    def __str__(self) -> str:
        return self.label


def value_of(state: Any) -> Any:
    """Return what a user sees of a parameter's state."""
    return unshared(state.value) if isinstance(state, Option) else state


class Configuration(Mapping[str, Any]):
    """A cell: a read-only mapping from the name of each active parameter to its value.

    It keeps a *state* for each: a number, an `Option`, or the cell of a part.
    """

    __slots__ = ("_hash", "_states")

    def __init__(self, states: dict[str, Any]) -> None:
        self._states, self._hash = states, hash(tuple(states.values()))

    def state(self, name: str) -> Any:
        """Return the state of a parameter, or None if it is inactive."""
        return self._states.get(name)

    def diagrams(self) -> list[Diagram]:
        """Return the graphs of the parts that have any, each titled with its part's name."""
        return [
            diagram._replace(title=f"{name}: {diagram.title}" if diagram.title else name)
            for name, state in self._states.items()
            if hasattr(state, "diagrams")
            for diagram in state.diagrams()
        ]

    def __getitem__(self, name: str) -> Any:
        return value_of(self._states[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._states)

    def __len__(self) -> int:
        return len(self._states)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Configuration):
            return super().__eq__(other)
        return self._hash == other._hash and self._states == other._states

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        # The hash of a part's cell may differ in the process that reads this.
        return Configuration, (self._states,)

    def __str__(self) -> str:
        return shlex.join(f"{name}={state!s}" for name, state in self._states.items())

    def __repr__(self) -> str:
        return f"<cell {self}>"
