"""What each column of a table is: a choice, a repeat, the step, a metric, or none of these."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from simnas.benchmarks.columnar.choices import HOW_TO_NAME, ChoiceRule
from simnas.support.errors import InputError
from simnas.tables import vocabulary
from simnas.tables.exports import marked_parameters
from simnas.tables.fields import Field, count_combinations
from simnas.tables.states import is_state

_HOW_TO_PICK = "pick its rows with --where {0}=VALUE (where= in Python)"


class Roles(NamedTuple):
    """The names of the columns in each role. The objective is one of the metrics."""

    objective: str
    choices: list[str]
    repeats: list[str]
    step: str | None
    metrics: list[str]
    unused: list[str]
    states: list[str]
    """These say how each run ended. They are also among the metrics or the unused columns."""


def assign_roles(
    fields: Mapping[str, Field],
    objectives: Sequence[str],
    choices: Sequence[str] | None,
    step: str | None,
    fixed: Collection[str],
) -> Roles:
    """Complete the roles that the user gave. `fixed` names the columns that picked the rows."""
    objective = objectives[0]
    given = [objective, *(choices or ()), *([step] if step else ())]
    for name in given:
        if given.count(name) > 1:
            raise InputError(f"{name} is named twice as the objective, a choice or the step")
    varying = [name for name in fields if name not in given and len(fields[name].values) > 1]
    marked = marked_parameters(fields)
    _refuse_mixed_tasks(fields, [n for n in varying if vocabulary.is_task(marked.get(n, n))])
    repeats = [name for name in varying if vocabulary.is_repeat(marked.get(name, name))]
    steps = [step] if step else [name for name in varying if vocabulary.is_step(name)]
    states = _states(fields, [*given, *objectives, *marked])
    if choices is None:
        choices = [name for name in marked if name not in (objective, *repeats, *steps)]
    if not choices:
        # A choice that is named as a further objective gets its own refusal in `with_metrics`.
        measured = [n for n in objectives if n == objective or not vocabulary.is_choice(n)]
        choices = ChoiceRule(fields, measured, repeats, steps, states).choices()
    if not step:
        step = _inferred_step(fields, steps, [*choices, *repeats])
    elif not fields[step].is_numeric:
        raise InputError(
            f"the step {step} must hold numbers; name another --step (step= in Python)"
        )
    left = [name for name in fields if name not in (*choices, *repeats, step)]
    metrics = [
        name
        for name in left
        if name == objective or (name not in fixed and _is_measured(fields[name]))
    ]
    unused = [name for name in left if name not in metrics and name not in fixed]
    return Roles(objective, list(choices), repeats, step, metrics, unused, states)


def with_metrics(roles: Roles, names: Sequence[str]) -> Roles:
    """Make metrics of further objectives and of what has limits, unless they have other roles."""
    for name in names:
        if name in roles.choices:
            raise InputError(
                f"{name} is a choice, so it can have no direction or limit; "
                f"{_HOW_TO_PICK.format(name)}. If it is a metric, {HOW_TO_NAME}"
            )
        if name not in (*roles.metrics, *roles.unused):
            raise InputError(f"{name} is no metric, so it can have no direction or limit")
    return roles._replace(
        metrics=roles.metrics + [name for name in roles.unused if name in names],
        unused=[name for name in roles.unused if name not in names],
    )


def refuse_further_choices(
    fields: Mapping[str, Field], roles: Roles, objectives: Sequence[str]
) -> None:
    """Refuse a column that seems to be a choice, but that a given space has no place for."""
    steps = [roles.step] if roles.step else []
    rule = ChoiceRule(fields, objectives, roles.repeats, steps, roles.states)
    if name := rule.choice_beyond([fields[name] for name in roles.choices]):
        raise InputError(
            f"{name} seems to be a choice, but the space lacks it; "
            f"{_HOW_TO_PICK.format(name)}, or {HOW_TO_NAME}"
        )


def _refuse_mixed_tasks(fields: Mapping[str, Field], tasks: list[str]) -> None:
    """Refuse the rows of several tasks, whose values cannot be compared."""
    if tasks:
        name = tasks[0]
        raise InputError(
            f"it holds {len(fields[name].values)} values of {name}, such as "
            f"{fields[name].options()[0]}; {_HOW_TO_PICK.format(name)}. If {name} is a choice, "
            + HOW_TO_NAME
        )


def _states(fields: Mapping[str, Field], taken: Collection[str]) -> list[str]:
    """Return the columns that say how each run ended."""
    if "training_iteration" in fields:
        # Ray Tune's `done` is true of a stopped trial, and may be false of a finished one.
        taken = [*taken, "done"]
    return [name for name in fields if name not in taken and is_state(name, fields[name].column)]


def _inferred_step(fields: Mapping[str, Field], steps: list[str], known: list[str]) -> str | None:
    """Return the first of `steps` along which trainings have, on average, two rows or more."""
    trainings = [fields[name] for name in known]
    for name in steps:
        if count_combinations([*trainings, fields[name]]) >= 2 * count_combinations(trainings):
            if not fields[name].is_numeric:
                raise InputError(f"{name} must hold numbers to be the step; else {HOW_TO_NAME}")
            return name
    return None


def _is_measured(field: Field) -> bool:
    """Say whether a column that has no other role is a metric, and not a label or a constant."""
    if not field.is_numeric or vocabulary.is_record(field.name):
        return False
    return len(field.values) > 1 or vocabulary.is_metric(field.name)
