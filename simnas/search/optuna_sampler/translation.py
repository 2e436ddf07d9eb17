"""The cell and the result that one of Optuna's trials stands for.

A trial's plan is the cell that was chosen for it. It is stored with the trial, so other workers
know the whole cell before the objective has asked for every parameter.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import isnan, nan
from statistics import fmean

from optuna import Study
from optuna.trial import FrozenTrial, TrialState

from simnas.algorithms.criteria import Criteria
from simnas.algorithms.result import FAILED, Result
from simnas.algorithms.stoppers import Stopper
from simnas.search.optuna_sampler.axes import Positions, ShareAxis
from simnas.search.optuna_sampler.outline import Outline
from simnas.spaces.base import Cell
from simnas.support.aims import MOST_OBJECTIVES, SIGNS
from simnas.support.errors import InputError, excerpt

_PLAN = "simnas:plan:1"  # The key ends in the version of the plan's format.
_CONSTRAINTS = "constraints"  # Optuna keeps a list under this key, and named ones after a colon.
_ENQUEUED = "fixed_params"  # Optuna keeps the values of `enqueue_trial` under this key.


def check_directions(study: Study) -> None:
    """Refuse a study whose values cannot be turned into results."""
    if len(study.directions) > MOST_OBJECTIVES:
        raise InputError(
            f"simnas searches on up to {MOST_OBJECTIVES} objectives; make the others constraints"
        )


def criteria_of(study: Study, constraints: Iterable[str]) -> Criteria:
    """Return a study's criteria. Its objectives are named by their places."""
    directions = {str(place): way.name.lower() for place, way in enumerate(study.directions)}
    return Criteria(directions, dict.fromkeys(sorted(constraints), (None, 0)))


def constraints_of(trial: FrozenTrial) -> dict[str, float]:
    """Return what `constraints_func` or `set_constraint` stored. Up to 0 is within the limit."""
    attributes = trial.system_attrs
    listed = enumerate(attributes.get(_CONSTRAINTS) or ())
    named = {key: value for key, value in attributes.items() if key.startswith(f"{_CONSTRAINTS}:")}
    return {f"{_CONSTRAINTS}:{place}": value for place, value in listed} | named


def store_constraints(values: Sequence[float], trial: FrozenTrial, study: Study) -> None:
    """Store what `constraints_func` returned, where Optuna's own samplers do."""
    try:
        numbers = [float(value) for value in values]
    except (TypeError, ValueError):
        numbers = [nan]
    if any(map(isnan, numbers)):
        raise InputError(f"constraints_func must return a list of numbers, not {excerpt(values)}")
    study._storage.set_trial_system_attr(trial._trial_id, _CONSTRAINTS, numbers)


def result_of(
    trial: FrozenTrial, criteria: Criteria, curves: Stopper, assumed: Mapping[str, float]
) -> Result:
    """Return a finished trial's result, and add its intermediate values to `curves`.

    A pruned trial gets an estimate of its final value. If it reported none, it counts as failed.
    The constraints that it lacks have their `assumed` values.
    """
    first, direction = next(iter(criteria.objectives.items()))
    sign = SIGNS[direction]
    key = (trial.number,)  # Several trials may have one cell, and each has its own curve.
    for step, value in sorted(trial.intermediate_values.items()):
        curves.note(key, step, sign * value)
    metrics = {**assumed, **constraints_of(trial)}
    if trial.state == TrialState.PRUNED:
        metrics[first] = sign * curves.estimate(key)
        result = criteria.result(metrics, step=trial.last_step)
    elif trial.state == TrialState.COMPLETE and trial.values is not None:
        metrics |= zip(criteria.objectives, trial.values, strict=True)
        result = criteria.result(metrics)
    else:
        result = Result(FAILED)
    curves.finish(key, result)
    return result


def merged(results: Sequence[Result]) -> Result:
    """Return one result for a cell's trials: the mean of the complete, or else the pruned, ones."""
    worked = [result for result in results if not result.failed]
    chosen = [result for result in worked if result.step is None] or worked
    if not chosen:
        return Result(FAILED)
    merit, *rest = map(fmean, zip(*(result.numbers for result in chosen), strict=True))
    others = len(chosen[0].others)
    return Result(merit, None, chosen[0].step, tuple(rest[:others]), tuple(rest[others:]))


def store_plan(plan: Positions, trial: FrozenTrial, study: Study) -> None:
    """Store a running trial's plan. Optuna has no public call for it, and its samplers do this."""
    study._storage.set_trial_system_attr(trial._trial_id, _PLAN, plan)


def plan_of(trial: FrozenTrial, outline: Outline) -> Positions:
    """Return those of a trial's planned positions that are on today's axes."""
    return {
        name: position
        for name, position in trial.system_attrs.get(_PLAN, {}).items()
        if name in outline.axes and outline.axes[name].holds(position)
    }


def cell_of(trial: FrozenTrial, outline: Outline, plan: Positions | None = None) -> Cell | None:
    """Return the cell that a trial has, or will have, or None if it has none in that outline.

    What the objective was given counts first, then what was enqueued, and last the plan. That is
    the stored one, unless another is passed.
    """
    taken = outline.positions(trial)
    if taken is None:
        return None
    plan = plan_of(trial, outline) if plan is None else plan
    # Many shares of a stepped range give one value, and the algorithm awaits the one that it chose.
    taken |= {
        name: plan[name] for name in taken.keys() & plan if _gives(plan, name, trial, outline)
    }
    positions = plan | _enqueued(trial, outline) | taken
    return outline.cell(positions) if positions else None


def would_repeat(plan: Positions, trial: FrozenTrial, outline: Outline) -> bool:
    """Return whether a plan would give the objective all the values that a trial gave it."""
    searched = (name for name in trial.params if name in outline.axes)
    return all(name in plan and _gives(plan, name, trial, outline) for name in searched)


def _gives(plan: Positions, name: str, trial: FrozenTrial, outline: Outline) -> bool:
    """Return whether a planned position stands for the value that a trial has."""
    axis, value, distribution = outline.axes[name], trial.params[name], trial.distributions[name]
    if isinstance(axis, ShareAxis):
        return axis.serves(distribution) and float(axis.value(plan[name], distribution)) == value
    return axis.position(value, distribution) == plan[name]


def _enqueued(trial: FrozenTrial, outline: Outline) -> Positions:
    """Return the positions of the enqueued values. A share is not known before its range is."""
    positions = {}
    for name, value in trial.system_attrs.get(_ENQUEUED, {}).items():
        axis = outline.axes.get(name)
        if axis is not None and not isinstance(axis, ShareAxis):
            positions[name] = axis.position(value, axis.distribution)
    return {name: position for name, position in positions.items() if position is not None}
