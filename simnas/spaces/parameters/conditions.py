"""Reads the `when` of each parameter. A parameter that others depend on is their *parent*."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from simnas.spaces.choices import MAX_OPTIONS
from simnas.spaces.parameters.parameter import Parameter, State
from simnas.spaces.parameters.scalar import Scalar
from simnas.support.errors import InputError, excerpt, unknown

Condition = dict[str, frozenset[State]]
"""For each parent, the states that it must be in. An empty condition always holds."""


def conditions_of(parameters: Mapping[str, Parameter]) -> dict[str, Condition]:
    """Return each parameter's condition, in the order given, except that parents come first."""
    conditions = {}
    for name, parameter in parameters.items():
        try:
            conditions[name] = _condition(parameter.when, parameters)
        except InputError as error:
            raise InputError(f"the `when` of {name} is wrong: {error}") from None
    try:
        TopologicalSorter(conditions).prepare()
    except CycleError as error:
        circle = " → ".join(error.args[1])
        raise InputError(f"the conditions form a circle, {circle}; drop one `when`") from None
    ordered: dict[str, Condition] = {}

    def place(name: str) -> None:
        if name not in ordered:
            for parent in conditions[name]:
                place(parent)
            ordered[name] = conditions[name]

    for name in conditions:
        place(name)
    return ordered


def holds(condition: Condition, states: Mapping[str, State]) -> bool:
    """Say whether every parent is active, and in one of the states that the condition names."""
    return all(states.get(parent) in allowed for parent, allowed in condition.items())


def _condition(when: Any, parameters: Mapping[str, Parameter]) -> Condition:
    if when is None:
        return {}
    if not isinstance(when, Mapping):
        raise InputError(f'write it like {{"optimiser": ["sgd"]}}, not {excerpt(when)}')
    condition = {}
    for name, given in when.items():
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
        condition[name] = frozenset(map(parent.state_of, values))
    return condition
