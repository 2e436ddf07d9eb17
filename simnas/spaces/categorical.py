"""A space of named categorical choices."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from simnas.spaces.base import UNIT, BatchedSpace
from simnas.support.arrays import Floats, Ints, Levels
from simnas.support.errors import InputError, excerpt, unknown

MAX_OPTIONS = 100_000  # of all choices together
_MOST_LISTED = 1_000_000


class Layout(NamedTuple):
    names: tuple[str, ...]
    labels: tuple[tuple[str, ...], ...]
    options: tuple[tuple[Any, ...], ...]


class Choices(Mapping[str, Any]):
    """A cell: a read-only mapping from each name to the option picked for it."""

    __slots__ = ("_hash", "layout", "picks")

    def __init__(self, layout: Layout, picks: tuple[int, ...]) -> None:
        self.layout, self.picks, self._hash = layout, picks, hash(picks)

    def __getitem__(self, name: str) -> Any:
        if name not in self.layout.names:
            raise KeyError(name)
        at = self.layout.names.index(name)
        return self.layout.options[at][self.picks[at]]

    def __iter__(self) -> Iterator[str]:
        return iter(self.layout.names)

    def __len__(self) -> int:
        return len(self.picks)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Choices):
            return super().__eq__(other)
        return self.picks == other.picks and self.layout[:2] == other.layout[:2]

    def __hash__(self) -> int:
        return self._hash

    @property
    def labels(self) -> list[str]:
        return [labels[pick] for labels, pick in zip(self.layout.labels, self.picks, strict=True)]

    def __str__(self) -> str:
        return shlex.join(map("{}={}".format, self.layout.names, self.labels))

    def __repr__(self) -> str:
        return f"<cell {self}>"


class CategoricalSpace(BatchedSpace):
    """One option for each name. `feasible`, if given, says which combinations are allowed.

    An option may be any object. A cell's text, like `depth=2 activation=relu`, spells it by its
    `__name__` or its `str`. A move changes one choice.
    """

    cell_type = Choices

    def __init__(
        self,
        choices: Mapping[str, Iterable[Any]],
        feasible: Callable[[Any], bool] | None = None,
    ) -> None:
        self.layout, self._feasible = _layout(choices), feasible
        self._counts = np.array(list(map(len, self.layout.options)))
        self._first_bits = np.cumsum(self._counts) - self._counts
        self._combinations = prod(self._counts.tolist())
        self.dimensions, self.feature_count = len(self._counts), int(self._counts.sum())
        self.size = None if feasible else self._combinations

    @property
    def identity(self) -> str:
        return f"{self.name} {dict(zip(self.layout.names, self.layout.labels, strict=True))}"

    def parse(self, text: str) -> Choices:
        try:
            pairs = [word.partition("=")[::2] for word in shlex.split(text)]
            if len(dict(pairs)) < len(pairs):
                raise InputError("it makes one choice twice")
            return self._from_labels(dict(pairs))
        except ValueError as error:
            raise InputError(f"{excerpt(text)} is not a cell of {self.title}: {error}") from None

    def cell(self, spelled: Any) -> Choices:
        """From itself, from its text, or from a mapping like {"depth": 2, "activation": "relu"}."""
        if isinstance(spelled, Mapping):
            return self._from_labels({name: _label(option) for name, option in spelled.items()})
        return self.parse(str(spelled))

    def decode_many(self, vectors: Floats) -> list[Choices | None]:
        picks = np.minimum(vectors * self._counts, self._counts - 1).astype(np.int64)
        return [self._if_feasible(tuple(row)) for row in picks.tolist()]

    def vector(self, cell: Choices, rng: np.random.Generator) -> Floats:
        return (cell.picks + rng.random(self.dimensions)) / self._counts

    def neighbours(self, cell: Choices) -> list[Choices]:
        picks = cell.picks
        changed = (
            (*picks[:at], pick, *picks[at + 1 :])
            for at, options in enumerate(self.layout.options)
            for pick in range(len(options))
            if pick != picks[at]
        )
        return list(filter(None, map(self._if_feasible, changed)))

    def picks(self, cells: Sequence[Choices]) -> Ints:
        """A row for each cell, with the number of each option picked."""
        return np.array([cell.picks for cell in cells], np.int64).reshape(-1, self.dimensions)

    def feature_table(self, cells: Sequence[Choices]) -> Ints:
        return self.picks(cells) + self._first_bits

    def measures(self, cells: Sequence[Choices]) -> Levels:
        """The options picked, and for numbers how high and how low they rank among theirs."""
        picks, columns = self.picks(cells), [super().measures(cells)]
        for at, options in enumerate(self.layout.options):
            if len(options) > 2 and all(isinstance(option, Real) for option in options):
                height = np.argsort(np.argsort(options))[picks[:, at]] / (len(options) - 1)
                columns.append(
                    np.rint(2 * UNIT * np.column_stack([height, 1 - height])).astype(np.uint8)
                )
        return np.hstack(columns)

    def cells(self) -> Iterator[Choices] | None:
        if self._combinations > _MOST_LISTED:
            return None
        return filter(None, map(self._if_feasible, product(*map(range, self._counts))))

    def _if_feasible(self, picks: tuple[int, ...]) -> Choices | None:
        cell = self.cell_type(self.layout, picks)
        return cell if self._feasible is None or self._feasible(cell) else None

    def _from_labels(self, picked: Mapping[str, str]) -> Choices:
        names, picks = self.layout.names, [-1] * self.dimensions
        for name, label in picked.items():
            at = _position("choice", name, names)
            picks[at] = _position(name, label, self.layout.labels[at])
        if -1 in picks:
            raise InputError(
                f"it lacks {names[picks.index(-1)]}; write name=option for every choice"
            )
        if (cell := self._if_feasible(tuple(picks))) is None:
            raise InputError("that combination is not feasible")
        return cell


def _position(kind: str, word: str, known: Sequence[str]) -> int:
    """Letter case counts only where it tells two apart."""
    if word in known:
        return known.index(word)
    alike = [at for at, other in enumerate(known) if other.lower() == str(word).lower()]
    if len(alike) != 1:
        raise unknown(kind, word, known)
    return alike[0]


def _label(option: Any) -> str:
    return str(getattr(option, "__name__", option))


def _layout(choices: Mapping[str, Iterable[Any]]) -> Layout:
    if not isinstance(choices, Mapping) or not choices:
        raise InputError('give the choices as a dict, like {"depth": [1, 2, 3]}')
    labels, options, room = [], [], MAX_OPTIONS
    for name, given in choices.items():
        if not isinstance(name, str) or not name or "=" in name:
            raise InputError(f"a choice's name is text without '=', not {excerpt(name)}")
        if isinstance(given, str | set | frozenset) or not isinstance(given, Iterable):
            raise InputError(f"give the options of {name} as a list, which has a fixed order")
        options.append(tuple(option for _, option in zip(range(room + 1), given, strict=False)))
        if (room := room - len(options[-1])) < 0:
            raise InputError(f"a space may have {MAX_OPTIONS:,} options in all; give {name} fewer")
        labels.append(tuple(map(_label, options[-1])))
        if not labels[-1] or len(set(labels[-1])) < len(labels[-1]):
            raise InputError(f"{name} needs one option or more, and no two that read the same")
        if any(" at 0x" in label for label in labels[-1]):
            raise InputError(f"an option of {name} has no lasting name; use names as the options")
    return Layout(tuple(choices), tuple(labels), tuple(options))
