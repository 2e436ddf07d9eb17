"""The cell and the result that one of Optuna's trials stands for.

A trial's plan is the cell that was chosen for it. It is stored with the trial, so other workers
know the whole cell before the objective has asked for every parameter.
"""

from collections.abc import Sequence
from statistics import fmean

from optuna import Study
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from simnas.algorithms.result import FAILED, Result
from simnas.search.optuna_sampler.axes import Positions, ShareAxis
from simnas.search.optuna_sampler.outline import Outline
from simnas.spaces.base import Cell
from simnas.support.errors import InputError

_PLAN = "simnas:plan:1"  # The key ends in the version of the plan's format.
_ENQUEUED = "fixed_params"  # Optuna keeps the values of `enqueue_trial` under this key.


def check_directions(study: Study) -> None:
    """Refuse a study whose values cannot be turned into results."""
    if len(study.directions) > 1:
        raise InputError("simnas searches on one objective; give the study one direction")


def result_of(trial: FrozenTrial, study: Study) -> Result:
    """Return a finished trial's result. One that failed or was pruned counts as failed."""
    if trial.state != TrialState.COMPLETE or trial.value is None:
        return Result(FAILED)
    return Result.of(trial.value if study.direction == StudyDirection.MAXIMIZE else -trial.value)


def merged(results: Sequence[Result]) -> Result:
    """Return one result for several trials of a cell: the mean of those that did not fail."""
    merits = [result.merit for result in results if not result.failed]
    return Result(fmean(merits) if merits else FAILED)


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
