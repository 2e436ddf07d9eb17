"""An Optuna sampler for categorical parameters, on top of ask and tell."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import nan
from threading import RLock
from typing import Any

from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.search_space import intersection_search_space
from optuna.trial import FrozenTrial, TrialState

from simnas.algorithms.base import Exhausted, Waiting
from simnas.algorithms.catalogue import DEFAULT_ALGORITHM, MethodSpec, method
from simnas.search.ask_tell import Search
from simnas.search.trials import Trial
from simnas.spaces.categorical import CategoricalSpace
from simnas.support.errors import InputError

# Optuna's form of a search space: the distribution of each parameter, by its name.
Distributions = dict[str, Any]

# These cannot be pickled, or are of no use without the others. The study has all that they hold.
_NOT_PICKLED = ("_lock", "_search", "_asked")


class OptunaSampler(BaseSampler):
    """Lets a simnas algorithm choose the categorical parameters of an Optuna study.

    Other parameters are drawn at random. So is a whole trial for which the algorithm would have
    to wait for a running one.

    Args:
        algorithm: The algorithm, as for `Search`.
        seed: The seed of the algorithm and of the random draws.
        choices: The options of each parameter to search. By default, the categorical parameters
            that all complete trials share are searched.
        **options: Further keywords for `Search`.
    """

    def __init__(
        self,
        algorithm: MethodSpec = DEFAULT_ALGORITHM,
        *,
        seed: int = 0,
        choices: Mapping[str, Sequence[Any]] | None = None,
        **options: Any,
    ) -> None:
        method(algorithm)  # An unknown name is refused now, not in the middle of a study.
        self._algorithm, self._seed, self._options = algorithm, seed, options
        self._given = {
            name: CategoricalDistribution(items) for name, items in (choices or {}).items()
        }
        self._random = RandomSampler(seed)
        self._start_without_a_search()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _NOT_PICKLED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_without_a_search()

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> Distributions:
        """Return the parameters that the algorithm chooses: categorical ones that can vary."""
        if len(study.directions) > 1:
            raise InputError("simnas searches on one objective; give the study one direction")
        shared = self._given or intersection_search_space(study.get_trials(deepcopy=False))
        return {
            name: distribution
            for name, distribution in shared.items()
            if isinstance(distribution, CategoricalDistribution) and not distribution.single()
        }

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: Distributions
    ) -> dict[str, Any]:
        """Return the options that the algorithm asks for, or none if it cannot ask now."""
        if not search_space:
            return {}
        with self._lock:
            search = self._search_for(study, search_space)
            self._catch_up(search, study)
            try:
                asked = search.ask()
            except (Waiting, Exhausted):
                return {}
            self._asked[trial.number] = asked
        return {name: search_space[name].choices[pick] for name, pick in asked.cell.items()}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """Draw a parameter that `sample_relative` did not choose."""
        return self._random.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        """Stop the study once every combination has been tried, if nothing else varies."""
        varying = {
            name for name, distribution in trial.distributions.items() if not distribution.single()
        }
        with self._lock:
            search = self._search
            if search is None or varying != set(self._distributions):
                return
            if len(search.earlier + search.trials + search.pending) == search.space.size:
                with suppress(RuntimeError):  # Outside `optimize` there is nothing to stop.
                    study.stop()

    def _start_without_a_search(self) -> None:
        self._lock = RLock()
        self._search: Search | None = None
        # The search is of this study and of these parameters.
        self._study_name = ""
        self._distributions: Distributions = {}
        # By Optuna's numbers: the search's trials that await a result, and the trials taken in.
        self._asked: dict[int, Trial] = {}
        self._seen: set[int] = set()

    def _search_for(self, study: Study, distributions: Distributions) -> Search:
        """Return the search, which starts anew if the study or its parameters have changed.

        Its cells hold the position of each option, so the options may be any objects.
        """
        is_same = study.study_name == self._study_name and distributions == self._distributions
        if self._search is None or not is_same:
            positions = {name: range(len(each.choices)) for name, each in distributions.items()}
            self._search = Search(
                CategoricalSpace(positions),
                self._algorithm,
                seed=self._seed,
                direction=study.direction.name.lower(),
                **self._options,
            )
            self._study_name, self._distributions = study.study_name, distributions
            self._asked, self._seen = {}, set()
        return self._search

    def _catch_up(self, search: Search, study: Study) -> None:
        """Tell the search of every newly finished trial, whoever sampled it."""
        for trial in study.get_trials(deepcopy=False):
            if trial.number in self._seen or not trial.state.is_finished():
                continue
            self._seen.add(trial.number)
            picks = {
                name: int(distribution.to_internal_repr(trial.params[name]))
                for name, distribution in self._distributions.items()
                if trial.distributions.get(name) == distribution
            }
            value = _value_or_nan(trial)
            if asked := self._asked.pop(trial.number, None):
                # A queued trial overrides the options asked for, which then have no result.
                search.tell(asked, value if asked.cell == picks else nan)
            with suppress(InputError):  # The cell is known already, or lacks a parameter.
                search.add(picks, value)


def _value_or_nan(trial: FrozenTrial) -> float:
    """Return a complete trial's value. One that failed or was pruned counts as failed."""
    if trial.state == TrialState.COMPLETE and trial.value is not None:
        return trial.value
    return nan
