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
from simnas.algorithms.catalogue import DEFAULT_ALGORITHM, method
from simnas.search.ask_tell import Search
from simnas.search.trials import Trial
from simnas.spaces.categorical import CategoricalSpace
from simnas.support.errors import InputError


class OptunaSampler(BaseSampler):
    """Searches the categorical parameters that all complete trials share, or those in `choices`.

    Other parameters are drawn at random. So is a trial for which the algorithm would have to wait
    for a running one. Further keywords go to `Search`.
    """

    def __init__(
        self,
        algorithm: str = DEFAULT_ALGORITHM,
        *,
        seed: int = 0,
        choices: Mapping[str, Sequence[Any]] | None = None,
        **options: Any,
    ) -> None:
        method(algorithm)
        self._algorithm, self._seed, self._options = algorithm, seed, options
        self._given = {
            name: CategoricalDistribution(items) for name, items in (choices or {}).items()
        }
        self._random = RandomSampler(seed)
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("_lock", "_search", "_asked")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._lock, self._subject = RLock(), ("", dict[str, Any]())
        self._search: Search | None = None
        self._asked: dict[int, Trial] = {}
        self._seen: set[int] = set()

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, Any]:
        if len(study.directions) > 1:
            raise InputError("simnas searches on one objective; give the study one direction")
        shared = self._given or intersection_search_space(study.get_trials(deepcopy=False))
        return {
            name: distribution
            for name, distribution in shared.items()
            if isinstance(distribution, CategoricalDistribution) and not distribution.single()
        }

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, Any]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        with self._lock:
            search = self._caught_up(study, search_space)
            try:
                asked = self._asked[trial.number] = search.ask()
            except (Waiting, Exhausted):
                return {}
        return {name: search_space[name].choices[pick] for name, pick in asked.cell.items()}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        return self._random.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        """Stop the study once every combination has been tried, and nothing else varies."""
        with self._lock:
            search, varying = (
                self._search,
                {n for n, d in trial.distributions.items() if not d.single()},
            )
            if search is None or varying != set(self._subject[1]):
                return
            if len(search.earlier + search.trials + search.pending) == search.space.size:
                with suppress(RuntimeError):  # outside `optimize` there is nothing to stop
                    study.stop()

    def _caught_up(self, study: Study, search_space: dict[str, Any]) -> Search:
        """The search of that space, told of every finished trial, whoever sampled it."""
        if self._search is None or self._subject != (study.study_name, search_space):
            space = CategoricalSpace(
                {name: range(len(d.choices)) for name, d in search_space.items()}
            )
            direction = study.direction.name.lower()
            self._search = Search(
                space, self._algorithm, seed=self._seed, direction=direction, **self._options
            )
            self._subject, self._asked, self._seen = (study.study_name, search_space), {}, set()
        for trial in study.get_trials(deepcopy=False):
            if trial.number in self._seen or not trial.state.is_finished():
                continue
            self._seen.add(trial.number)
            picks = {
                name: int(distribution.to_internal_repr(trial.params[name]))
                for name, distribution in search_space.items()
                if trial.distributions.get(name) == distribution
            }
            value = (
                trial.value
                if trial.state == TrialState.COMPLETE and trial.value is not None
                else nan
            )
            if asked := self._asked.pop(trial.number, None):
                self._search.tell(asked, value if asked.cell == picks else nan)
            with suppress(InputError):  # it is known already, or lacks a parameter
                self._search.add(picks, value)
        return self._search
