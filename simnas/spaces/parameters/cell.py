"""The cells of a `ParameterSpace`, and the layout that they share.

A search makes hundreds of cells for each one that it trains. So a cell holds only a row of picks,
and works out a value when it is asked for.
"""

import shlex
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import getitem
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from simnas.spaces.base import Diagram
from simnas.spaces.options import unshared
from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.parameter import INACTIVE, Entry
from simnas.support.arrays import Ints

Exact = Mapping[int, Any]
"""The exact values of a cell's entries, by column. Most cells have none."""

_NO_EXACT_VALUES: Exact = {}
_PRIME = 1_000_000_000_039  # Millions of terms below it add up within 64 bits.


class Configuration(Mapping[str, Any]):
    """A cell: a read-only mapping from the name of each active parameter to its value.

    An option that is a list, or another small container, is a new copy at every look-up. Cells that
    read the same are equal, even if their spaces differ.
    """

    __slots__ = ("_hash", "exact", "layout", "picks")

    def __init__(self, layout: "Layout", picks: "array[int]", exact: Exact, hashed: int) -> None:
        self.layout, self.picks, self.exact, self._hash = layout, picks, exact, hashed

    def entry(self, at: int) -> Entry:
        return self.picks[at], self.exact.get(at)

    def changed(self, at: int, entry: Entry) -> "Configuration":
        """Return the cell with another entry in one column, whatever the conditions say."""
        pick, value = entry
        layout, picks, exact = self.layout, self.picks[:], self.exact
        former, picks[at] = picks[at], pick
        if value is None and at not in exact:
            terms = layout.terms[at]
            return type(self)(layout, picks, exact, self._hash - terms[former] + terms[pick])
        others = {column: kept for column, kept in exact.items() if column != at}
        return layout.cell(picks, others if value is None else others | {at: value})

    @property
    def labels(self) -> list[str]:
        """How the text spells the value of each active parameter."""
        kinds, exact = self.layout.kinds, self.exact
        return [
            str(exact[at]) if at in exact else kinds[at].label_at(pick)
            for at, pick in enumerate(self.picks)
            if pick != INACTIVE
        ]

    def labels_by_name(self) -> dict[str, str]:
        return dict(zip(self, self.labels, strict=True))

    def diagrams(self) -> list[Diagram]:
        """Return the graphs of the parts that have any, each titled with its part's name."""
        parts = {self.layout.names[at]: value for at, value in sorted(self.exact.items())}
        return [
            diagram._replace(title=f"{name}: {diagram.title}" if diagram.title else name)
            for name, part in parts.items()
            if hasattr(part, "diagrams")
            for diagram in part.diagrams()
        ]

    def __getitem__(self, name: str) -> Any:
        at = self.layout.columns[name]
        if (pick := self.picks[at]) == INACTIVE:
            raise KeyError(name)
        return self.exact[at] if at in self.exact else self.layout.kinds[at].value_at(pick)

    def __iter__(self) -> Iterator[str]:
        picked = zip(self.layout.names, self.picks, strict=True)
        return (name for name, pick in picked if pick != INACTIVE)

    def __len__(self) -> int:
        return len(self.picks) - self.picks.count(INACTIVE)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Configuration):
            return super().__eq__(other)
        if self.layout is other.layout:
            return self.picks == other.picks and self.exact == other.exact
        return self._hash == other._hash and self.labels_by_name() == other.labels_by_name()

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        """Take along only this cell's values. The space may be large, or not fit to be pickled."""
        values = {}
        for at, (kind, pick) in enumerate(zip(self.layout.kinds, self.picks, strict=True)):
            is_picked = pick != INACTIVE and at not in self.exact
            values[self.layout.names[at]] = _Value.at(kind, pick) if is_picked else _Value()
        return _unpickled, (type(self), values, self.picks, dict(self.exact))

    def __str__(self) -> str:
        return shlex.join(map("{}={}".format, self, self.labels))

    def __repr__(self) -> str:
        return f"<cell {self}>"


class Layout:
    """The name and the kind of each *column*, which is a parameter's place in a row of picks.

    It makes the cells. A cell's hash is the sum of a term for each of its values, so a batch is
    hashed by one look-up in an array, and a move by one subtraction and one addition.
    """

    def __init__(self, kinds: Mapping[str, Any], cell_type: type[Configuration]) -> None:
        self.names, self.kinds, self._cell_type = tuple(kinds), tuple(kinds.values()), cell_type
        self.columns = {name: at for at, name in enumerate(kinds)}
        self.choices = [at for at, kind in enumerate(self.kinds) if isinstance(kind, Choice)]
        self.others = [at for at, kind in enumerate(self.kinds) if not isinstance(kind, Choice)]
        self._choice_columns = np.array(self.choices, np.int64)
        self._value_terms = [_Terms(name, kind) for name, kind in kinds.items()]

    @cached_property
    def terms(self) -> list[Any]:
        """For each column, what each pick adds to a cell's hash. Those of choices are listed."""
        terms: list[Any] = list(self._value_terms)
        for at in self.choices:
            terms[at] = [terms[at][pick] for pick in (*range(self.kinds[at].count), INACTIVE)]
        return terms

    def cell(self, picks: Iterable[int], exact: Exact) -> Configuration:
        row = array("q", picks)
        hashed = sum(map(getitem, self.terms, row))
        for at, value in exact.items():
            hashed += self._value_terms[at].of(hash(value)) - self.terms[at][row[at]]
        return self._cell_type(self, row, exact, hashed)

    def cells(self, picks: Ints) -> list[Configuration]:
        """Return a cell without exact values for each row of `picks`."""
        hashes = self._option_terms(picks.take(self._choice_columns, axis=1)).sum(axis=1)
        for at in self.others:
            hashes += np.fromiter(map(self.terms[at].__getitem__, picks[:, at].tolist()), np.int64)
        rows, width = array("q", picks.astype(np.int64, copy=False).tobytes()), len(self.names)
        return [
            self._cell_type(self, rows[start : start + width], _NO_EXACT_VALUES, hashed)
            for start, hashed in zip(range(0, len(rows), width), hashes.tolist(), strict=True)
        ]

    @cached_property
    def _option_terms(self) -> "OptionTable":
        return OptionTable([np.array(self.terms[at], np.int64) for at in self.choices])


class _Terms:
    """Works out what one parameter adds to a cell's hash, from its name and its value alone."""

    def __init__(self, name: str, kind: Any) -> None:
        self._weight, self._kind = crc32(name.encode(errors="backslashreplace")) + 1, kind

    def __getitem__(self, pick: int) -> int:
        return 0 if pick == INACTIVE else self.of(self._kind.hash_at(pick))

    def of(self, hash_of_value: int) -> int:
        return self._weight * (hash_of_value + 1) % _PRIME


class OptionTable:
    """Holds something for each option of several choices, so that one look-up serves them all."""

    def __init__(self, tables: Sequence[Any]) -> None:
        """Take an array for each choice, with a row for each pick and a last one for `INACTIVE`."""
        lengths = np.array(list(map(len, tables)), np.int64)
        self._first_rows = np.cumsum(lengths) - lengths - INACTIVE
        # With the last row in front, `INACTIVE` is one below the first pick.
        rolled = [np.roll(table, 1, axis=0) for table in tables]
        self._rows = np.concatenate(rolled) if tables else np.empty(0, np.int64)

    def __call__(self, picks: Ints) -> Any:
        """Return the row of each pick in an array of cells × choices."""
        return self._rows.take(picks + self._first_rows, axis=0)


class _Value(NamedTuple):
    """Stands in for a parameter in an unpickled cell, which has only one of its values."""

    value: Any = None
    label: str = ""
    hashed: int = 0

    @classmethod
    def at(cls, kind: Any, pick: int) -> "_Value":
        return cls(kind.value_at(pick), kind.label_at(pick), kind.hash_at(pick))

    def value_at(self, pick: int) -> Any:
        return unshared(self.value)

    def label_at(self, pick: int) -> str:
        return self.label

    def hash_at(self, pick: int) -> int:
        return self.hashed


def _unpickled(
    cell_type: type[Configuration], values: Mapping[str, Any], picks: Iterable[int], exact: Exact
) -> Configuration:
    # The hash is worked out anew, since that of a part's cell may differ between processes.
    return Layout(values, cell_type).cell(picks, exact)
