"""What each column of a table is: a choice, a repeat, the step, a metric, or none of these."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from simnas.benchmarks.columnar import vocabulary
from simnas.benchmarks.columnar.fields import Field, count_combinations
from simnas.benchmarks.columnar.inference import HOW_TO_NAME, infer_choices
from simnas.support.errors import InputError

_HOW_TO_PICK = "pick its rows with --where {0}=VALUE (where= in Python)"
_UNFINISHED = {"PRUNED", "RUNNING", "WAITING"}  # These are states of Optuna's trials.


class Roles(NamedTuple):
    """The names of the columns in each role. The objective is one of the metrics."""

    objective: str
    choices: list[str]
    repeats: list[str]
    step: str | None
    metrics: list[str]
    unused: list[str]


def assign_roles(
    fields: Mapping[str, Field],
    objective: str,
    choices: Sequence[str] | None,
    step: str | None,
    fixed: Collection[str],
) -> Roles:
    """Complete the roles that the user gave. `fixed` names the columns that picked the rows."""
    given = [objective, *(choices or ()), *([step] if step else ())]
    for name in given:
        if given.count(name) > 1:
            raise InputError(f"{name} is named twice as the objective, a choice or the step")
    varying = [name for name in fields if name not in given and len(fields[name].values) > 1]
    _refuse_mixtures(fields, varying)
    repeats = [name for name in varying if vocabulary.is_repeat(name)]
    steps = [step] if step else [name for name in varying if vocabulary.is_step(name)]
    if choices is None:
        choices = _inferred(fields, objective, repeats + steps)
    if not step:
        step = _inferred_step(fields, steps, [*choices, *repeats])
    elif not fields[step].is_numeric:
        raise InputError(f"the step {step} must hold numbers; check --step (step= in Python)")
    left = [name for name in fields if name not in (*choices, *repeats, step)]
    metrics = [
        name
        for name in left
        if name == objective or (name not in fixed and _is_measured(fields[name]))
    ]
    unused = [name for name in left if name not in metrics and name not in fixed]
    return Roles(objective, list(choices), repeats, step, metrics, unused)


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


def refuse_further_choices(fields: Mapping[str, Field], roles: Roles) -> None:
    """Refuse a column that seems to be a choice, but that a given space has no place for."""
    known = [*roles.choices, *roles.repeats, *([roles.step] if roles.step else ())]
    combinations = count_combinations([fields[name] for name in known])
    if combinations == len(fields[roles.objective].codes):
        return
    keys = [fields[name] for name in known]
    others = [field for name, field in fields.items() if name not in known]
    for name in infer_choices(others, roles.objective, keys):
        if count_combinations([*keys, fields[name]]) > combinations:
            raise InputError(
                f"{name} seems to be a choice, but the space lacks it; "
                f"{_HOW_TO_PICK.format(name)}, or {HOW_TO_NAME}"
            )


def _refuse_mixtures(fields: Mapping[str, Field], varying: list[str]) -> None:
    """Refuse rows whose values cannot be compared: those of several tasks, or unfinished ones."""
    for name in filter(vocabulary.is_task, varying):
        raise InputError(
            f"it holds {len(fields[name].values)} values of {name}, such as "
            f"{fields[name].options()[0]}; {_HOW_TO_PICK.format(name)}. If {name} is a choice, "
            + HOW_TO_NAME
        )
    if "state" in varying and _UNFINISHED.intersection(fields["state"].column.texts):
        raise InputError(
            "some of its trials did not run to the end; keep the others with "
            "--where state=COMPLETE (where= in Python)"
        )


def _inferred(fields: Mapping[str, Field], objective: str, keys: list[str]) -> list[str]:
    free = [name for name in fields if name not in keys]
    choices = [name for name in vocabulary.marked_choices(free) if name != objective]
    if not choices:
        choices = infer_choices(
            [fields[name] for name in free], objective, [fields[name] for name in keys]
        )
    if not choices:
        raise InputError(
            f"none of its columns {', '.join(fields)} seems to be a choice; {HOW_TO_NAME}, or "
            "give the space whose cells one of them spells with --space (space=)"
        )
    return choices


def _inferred_step(fields: Mapping[str, Field], steps: list[str], known: list[str]) -> str | None:
    """Return the first of `steps` along which trainings have several rows, if there is one."""
    trainings = [fields[name] for name in known]
    for name in steps:
        is_curve = count_combinations([*trainings, fields[name]]) > count_combinations(trainings)
        if is_curve and not fields[name].is_numeric:
            raise InputError(f"{name} must hold numbers to be the step; else {HOW_TO_NAME}")
        if is_curve:
            return name
    return None


def _is_measured(field: Field) -> bool:
    """Say whether a column that has no other role is a metric, and not a label or a constant."""
    if not field.is_numeric or vocabulary.is_record(field.name):
        return False
    return len(field.values) > 1 or vocabulary.is_metric(field.name)
