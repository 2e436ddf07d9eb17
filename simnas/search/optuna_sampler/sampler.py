"""`OptunaSampler`, which answers Optuna's calls from the plans of one of our algorithms."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from secrets import randbits
from threading import RLock
from typing import Any
from zlib import crc32

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.trial import FrozenTrial, TrialState

from simnas.algorithms.base import Algorithm
from simnas.algorithms.catalogue import (
    DEFAULT_ALGORITHM,
    MethodSpec,
    choose_settings,
    make_algorithm,
    method,
)
from simnas.algorithms.goal import Goal
from simnas.search.optuna_sampler.axes import ShareAxis
from simnas.search.optuna_sampler.follower import Follower, all_trials
from simnas.search.optuna_sampler.translation import check_directions, plan_of, store_constraints
from simnas.spaces.base import Space
from simnas.spaces.parameters.space import ParameterSpace
from simnas.support.aims import MOST_OBJECTIVES
from simnas.support.errors import InputError, check_seed
from simnas.support.users_code import with_full_path

_log = logging.getLogger("simnas")

# Optuna's form of a search space: the distribution of each parameter, by its name.
Distributions = dict[str, BaseDistribution]

# The study holds all that these know, so a copy of the sampler starts without them.
_NOT_PICKLED = ("_lock", "_follower", "_study_key", "_offered", "_held")


class OptunaSampler(BaseSampler):
    """Lets a simnas algorithm choose the parameters of an Optuna study, all together.

    It learns the ranges, and when each parameter exists, from the trials. A parameter is drawn at
    random when it first comes up. Running trials are not repeated, whichever worker has them.

    Args:
        algorithm: The algorithm, as for `Search`.
        seed: The seed of the algorithm and of the random draws, or None for a fresh one.
        choices: The options of some categorical parameters. If it is given, only they are
            searched, and the others are drawn at random.
        constraints_func: As for Optuna's samplers, it gives a list of numbers for a finished
            trial, which is within its limits if none is above 0.
        **options: The algorithm's `settings`, and changes to them by name, as for `Search`.
    """

    _held: Distributions  # A sampler around this one chooses these parameters.
    _constraints_func: Callable[[FrozenTrial], Sequence[float]] | None = None

    def __init__(
        self,
        algorithm: MethodSpec = DEFAULT_ALGORITHM,
        *,
        seed: int | None = 0,
        choices: Mapping[str, Sequence[Any]] | None = None,
        constraints_func: Callable[[FrozenTrial], Sequence[float]] | None = None,
        **options: Any,
    ) -> None:
        if not (constraints_func is None or callable(constraints_func)):
            raise InputError("constraints_func must be a function of a trial")
        self._constraints_func = constraints_func
        if seed is not None:
            check_seed(seed)
        self._seed = randbits(64) if seed is None else int(seed)
        self._algorithm = with_full_path(algorithm)
        self._given = {name: _categorical(name, items) for name, items in (choices or {}).items()}
        self._settings, self._changes = options.pop("settings", None), options
        # A wrong name or setting is refused now, not in the middle of a study.
        choose_settings(method(self._algorithm), _any_space(), self._settings, self._changes)
        self._start_without_a_study()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _NOT_PICKLED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_options" in state:  # Release 0.1.0 pickled it.
            choices = {name: each.choices for name, each in state["_given"].items()}
            options = {"seed": state["_seed"], "choices": choices, **state["_options"]}
            options.pop("journal", None)  # That release stored every keyword, even this one.
            state = OptunaSampler(state["_algorithm"], **options).__getstate__()
        vars(self).update(state)
        self._start_without_a_study()

    def reseed_rng(self) -> None:
        """Go on with fresh randomness. Optuna calls this for each trial that has its own thread."""
        with self._lock:
            self._seed = randbits(64)
            if algorithm := self._follower.algorithm:
                algorithm.rng.bit_generator.state = np.random.PCG64(self._seed).state

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> Distributions:
        """Return the parameters that the trials so far have shown, and that can vary."""
        with self._lock:
            axes = self._caught_up(study).outline.axes
            offered = {name: axis.distribution for name, axis in axes.items()} | self._held
            self._offered[trial.number] = offered
            return dict(offered)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: Distributions
    ) -> dict[str, Any]:
        """Plan the trial, and return the values of those parameters whose ranges are known."""
        with self._lock:
            follower = self._caught_up(study)
            # A sampler around this one, such as `PartialFixedSampler`, may keep some for itself.
            offered = self._offered.pop(trial.number, {})
            self._held = {name: offered[name] for name in offered if name not in search_space}
            follower.hold(self._held)
            plan = follower.plan(study, trial)
            axes = follower.outline.axes
            return {
                name: axes[name].value(plan[name], distribution)
                for name, distribution in search_space.items()
                if name in plan
                and axes[name].serves(distribution)
                and not isinstance(axes[name], ShareAxis)
            }

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """Return the planned value in a range that is known only now, or else a random one."""
        check_directions(study)
        with self._lock:
            outline = self._follower.outline
            position = plan_of(trial, outline).get(param_name)
            if position is not None and outline.axes[param_name].serves(param_distribution):
                return outline.axes[param_name].value(position, param_distribution)
            random = RandomSampler(self._seed_for(trial.number, crc32(param_name.encode())))
        return random.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        """Store the trial's constraints, and stop the study once every combination is tried."""
        if self._constraints_func and state in (TrialState.COMPLETE, TrialState.PRUNED):
            store_constraints(self._constraints_func(_ended(trial, state, values)), trial, study)
        with self._lock:
            self._offered.pop(trial.number, None)
            if len(study.directions) > MOST_OBJECTIVES or not self._follower.may_end_soon():
                return
            follower = self._caught_up(study)
            ended = _ended(trial, state, values)
            trials = [ended if each.number == trial.number else each for each in all_trials(study)]
            follower.catch_up(study, trials)
            if follower.has_tried_everything():
                with suppress(RuntimeError):  # Outside `optimize` there is nothing to stop.
                    study.stop()
                    _log.warning(
                        "All %s combinations have been tried, so the study stops.",
                        f"{follower.outline.space.size:,}",
                    )

    def _start_without_a_study(self) -> None:
        self._lock = RLock()
        self._turn_to(None)

    def _turn_to(self, study_key: object) -> None:
        self._study_key = study_key
        self._follower = Follower(self._new_algorithm, self._given)
        self._offered: dict[int, Distributions] = {}  # Its keys are the numbers of trials.
        self._held = {}

    def _caught_up(self, study: Study) -> Follower:
        """Return the follower of that study, which has taken in all its trials."""
        check_directions(study)
        trials = all_trials(study)
        # The time tells a study from a deleted one of the same name.
        started = trials[0].datetime_start if trials else None
        if (key := (study._storage, study.study_name, started)) != self._study_key:
            if len(study.directions) > 1:  # An algorithm that cannot take them is refused now.
                self._new_algorithm(_any_space(), 0, Goal(len(study.directions)))
            self._turn_to(key)
        self._follower.catch_up(study, trials)
        return self._follower

    def _new_algorithm(self, space: Space, number: int, goal: Goal) -> Algorithm:
        settings = choose_settings(self._algorithm, space, self._settings, self._changes)
        return make_algorithm(self._algorithm, space, self._seed_for(number), settings, goal)

    def _seed_for(self, *keys: int) -> int:
        """Return a seed for a trial's number, so that equal samplers of one study draw apart."""
        return int(np.random.SeedSequence(self._seed, spawn_key=keys).generate_state(1)[0])


def _any_space() -> Space:
    return ParameterSpace({"any": [False, True]})


def _ended(trial: FrozenTrial, state: TrialState, values: Sequence[float] | None) -> FrozenTrial:
    """Return a trial as it has ended. The storage has it as running until `after_trial` returns."""
    ended = copy(trial)
    ended.state, ended.values = state, values
    return ended


def _categorical(name: str, options: Sequence[Any]) -> CategoricalDistribution:
    try:
        return CategoricalDistribution(options)
    except (TypeError, ValueError):
        raise InputError(
            f"choices[{name!r}] must list one option or more, not {options!r}"
        ) from None
