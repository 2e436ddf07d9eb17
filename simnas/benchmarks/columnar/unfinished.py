"""Refuses a table in which the last value of an unfinished run would pass for a final result."""

import shlex
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from simnas.benchmarks.columnar.choices import HOW_TO_NAME
from simnas.benchmarks.columnar.roles import Roles
from simnas.support.arrays import Flags
from simnas.support.errors import InputError
from simnas.tables import vocabulary
from simnas.tables.fields import Field, combined
from simnas.tables.states import refuse_unfinished


class Mends(NamedTuple):
    """How a refusal tells the user to keep the rows whose column {name} is {value}.

    {condition} is that as a word for the shell, and {column} is the name as one.
    """

    of_state: str
    of_length: str


_WHERE = "keep the finished runs with --where {condition} (where= in Python)"
WITH_OPTIONS = Mends(
    of_state=_WHERE + ". If {name} is a choice, " + HOW_TO_NAME,
    of_length=_WHERE + ". If every run's last value is final, say so with --step {column} (step=)",
)
_EDIT = "keep only the rows whose {name} is {value}"
BY_EDITING = Mends(_EDIT, _EDIT + ", or remove the column if every row is a final result")


def refuse_unfinished_runs(
    fields: Mapping[str, Field], roles: Roles, mends: Mends, step_is_given: bool = False
) -> None:
    """Refuse runs whose state is not finished, and runs that are shorter than the others."""
    is_end = _ends(fields, roles)
    has_value = np.isfinite(fields[roles.objective].numbers)
    for name in roles.states:
        ends = fields[name].column.select(is_end)
        refuse_unfinished(ends, has_value[is_end], partial(_filled, mends.of_state, ends.name))
    if not step_is_given:
        _refuse_short_runs(fields, roles, is_end & has_value, mends.of_length)


def _ends(fields: Mapping[str, Field], roles: Roles) -> Flags:
    """Say of each row whether it is the last one of its training."""
    start = np.zeros_like(fields[roles.objective].codes)
    if roles.step is None:
        return np.ones(len(start), bool)
    trials = [name for name in roles.unused if vocabulary.is_trial(name)]
    keys = combined([fields[name] for name in (*roles.choices, *roles.repeats, *trials)], start)
    distinct, trainings = np.unique(keys, return_inverse=True)
    steps, last = fields[roles.step].codes, np.zeros(len(distinct), np.int64)
    np.maximum.at(last, trainings, steps)
    return steps == last[trainings]


def _refuse_short_runs(
    fields: Mapping[str, Field], roles: Roles, is_result: Flags, mend: str
) -> None:
    """Refuse results that were taken after different numbers of steps.

    Whole curves may differ in length, as trainings converge, unless a scheduler has counted them.
    """
    counters = [
        field
        for name, field in fields.items()
        if field.is_numeric and name not in roles.choices and vocabulary.is_counter(name)
    ]
    scheduled = [field for field in counters if vocabulary.is_schedulers_counter(field.name)]
    if roles.step and not scheduled:
        return
    counters = scheduled or counters
    choices = [fields[name] for name in roles.choices]
    # Runs of equal epochs differ in steps if their batch sizes do, so one counter is enough.
    if not counters or any(_is_as_planned(field, choices, is_result) for field in counters):
        return
    name, lengths = counters[0].name, counters[0].numbers[is_result]
    shortest, longest = (f"{length:.15g}" for length in (np.nanmin(lengths), np.nanmax(lengths)))
    line = counters[0].column.lines[is_result][np.nanargmin(lengths)]
    raise InputError(
        f"its runs end at {name} {shortest} to {longest}, so some may have been stopped early, "
        f"such as that on line {line}; {_filled(mend, name, longest)}"
    )


def _is_as_planned(counter: Field, choices: list[Field], is_result: Flags) -> bool:
    """Say whether all runs have one length, or each has the length that a choice gives it."""
    rows = is_result & ~counter.blanks
    lengths = counter.numbers[rows]
    if len(np.unique(lengths)) <= 1:
        return True
    # A counter that starts at 0 ends one below the number of steps.
    return any(
        np.array_equal(choice.numbers[rows], lengths + first)
        for choice in choices
        if choice.is_numeric
        for first in (0, 1)
    )


def _filled(mend: str, name: str, value: str) -> str:
    condition = shlex.quote(f"{name}={value}")
    return mend.format(name=name, value=value, condition=condition, column=shlex.quote(name))
