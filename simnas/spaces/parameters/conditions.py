"""Reads the `when` of each parameter, and makes cells that obey them.

A parameter that others depend on is their *parent*.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import Any

import numpy as np

from simnas.spaces.parameters.cell import Configuration, Layout
from simnas.spaces.parameters.choice import MAX_OPTIONS
from simnas.spaces.parameters.parameter import INACTIVE, Entry, Parameter, Scalar
from simnas.support.arrays import Ints
from simnas.support.errors import InputError, excerpt, unknown

Condition = tuple[tuple[int, frozenset[int]], ...]


class Conditions:
    """The conditions of a layout's parameters, by column. It is false if there are none."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        parameters = dict(zip(layout.names, layout.kinds, strict=True))
        self._by_column = {
            layout.columns[name]: {layout.columns[parent]: picks for parent, picks in own.items()}
            for name in parameters
            if (own := _condition_of(name, parameters))
        }
        self.parents = frozenset(chain.from_iterable(self._by_column.values()))

    def __bool__(self) -> bool:
        return bool(self._by_column)

    def of(self, at: int) -> Mapping[int, frozenset[int]]:
        """Return the picks that each parent must have for a parameter to be active."""
        return self._by_column.get(at, {})

    def applied(self, picks: Ints) -> Ints:
        """Return rows of picks with `INACTIVE` where a condition fails, and a pick elsewhere."""
        picks = picks.copy() if self else picks
        for columns, first_picks, condition in self._groups:
            own = picks[:, columns]
            np.copyto(own, first_picks, where=own == INACTIVE)
            for parent, allowed in condition:
                own[[pick not in allowed for pick in picks[:, parent].tolist()]] = INACTIVE
            picks[:, columns] = own
        return picks

    @cached_property
    def _groups(self) -> list[tuple[Ints, Ints, Condition]]:
        """The columns that share a condition, their first picks, and that condition."""
        groups: dict[Condition, list[int]] = {}
        for at, condition in self._by_column.items():
            groups.setdefault(tuple(condition.items()), []).append(at)
        kinds = self._layout.kinds
        return [
            (np.array(columns), np.array([kinds[at].first_entry[0] for at in columns]), condition)
            for condition, columns in groups.items()
        ]

    def built(self, entry_of: Callable[[int, Parameter], Entry | None]) -> Any:
        """Ask for the entry of each active parameter. Return the cell, or None if one has none."""
        picks: list[int] = []
        exact = {}
        for at, kind in enumerate(self._layout.kinds):
            entry = entry_of(at, kind) if self._holds(at, picks) else (INACTIVE, None)
            if entry is None:
                return None
            picks.append(entry[0])
            if entry[1] is not None:
                exact[at] = entry[1]
        return self._layout.cell(picks, exact)

    def completions(self, fixed: Mapping[int, int]) -> Iterator[Configuration]:
        """Yield every cell with those picks, by column. The other parameters must be listable."""
        kinds = self._layout.kinds
        unfinished: list[tuple[tuple[int, ...], dict[int, Any]]] = [((), {})]
        while unfinished:
            picks, exact = unfinished.pop()
            if (at := len(picks)) == len(kinds):
                yield self._layout.cell(picks, exact)
            elif at in fixed or not self._holds(at, picks):
                unfinished.append(((*picks, fixed.get(at, INACTIVE)), exact))
            else:
                unfinished += [
                    ((*picks, pick), exact if value is None else {**exact, at: value})
                    for pick, value in reversed(list(kinds[at].entries()))
                ]

    def _holds(self, at: int, picks: Sequence[int]) -> bool:
        condition = self._by_column.get(at)
        return not condition or all(picks[parent] in own for parent, own in condition.items())


def parents_first(parameters: Mapping[str, Parameter]) -> dict[str, Parameter]:
    """Return the parameters in the order given, except that parents come before dependants."""
    parents = {name: list(_condition_of(name, parameters)) for name in parameters}
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        circle = " → ".join(error.args[1])
        raise InputError(f"the conditions form a circle, {circle}; drop one `when`") from None
    ordered: dict[str, Parameter] = {}

    def place(name: str) -> None:
        if name not in ordered:
            for parent in parents[name]:
                place(parent)
            ordered[name] = parameters[name]

    for name in parameters:
        place(name)
    return ordered


def _condition_of(name: str, parameters: Mapping[str, Parameter]) -> dict[str, frozenset[int]]:
    """Return the picks that each parent of a parameter must have."""
    if (when := parameters[name].when) is None:
        return {}
    try:
        if not isinstance(when, Mapping):
            raise InputError(f'write it like {{"optimiser": ["sgd"]}}, not {excerpt(when)}')
        return {parent: _allowed(parent, when[parent], parameters) for parent in when}
    except InputError as error:
        raise InputError(f"the `when` of {name} is wrong: {error}") from None


def _allowed(name: str, given: Any, parameters: Mapping[str, Parameter]) -> frozenset[int]:
    if name not in parameters:
        raise unknown("parameter", name, parameters)
    parent = parameters[name]
    if not isinstance(parent, Scalar) or parent.size is None:
        raise InputError(f"{name} is not a choice, an Int or a Float with a step; use `where`")
    if isinstance(given, tuple) and parent.number_count and len(given) == 2:
        raise InputError(f"{given} may be two values of {name} or a range; list all the values")
    values = given if isinstance(given, list | tuple | set | frozenset | range) else [given]
    if not 0 < len(values) <= MAX_OPTIONS:
        raise InputError(f"list from 1 to {MAX_OPTIONS:,} values of {name}")
    return frozenset(pick for pick, _ in map(parent.entry_of, values))
