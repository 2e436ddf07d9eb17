"""A search at one moment, as its table, its importances and its report read it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse
from math import inf, nan
from pathlib import Path

import numpy as np
import pandas as pd

from simnas.algorithms.criteria import Criteria
from simnas.search.results.metrics import Metrics, masked_metrics
from simnas.search.state.confirmation import Confirmation, confirmations, confirmed_best
from simnas.search.state.history import History
from simnas.search.state.trial import Trial
from simnas.search.views.frame import parameter_columns
from simnas.spaces.base import Cell, Space
from simnas.spaces.identities import scalars_of, space_of
from simnas.spaces.parameters.parameter import Parameter
from simnas.spaces.parameters.ranges import Range
from simnas.support.aims import Limit
from simnas.support.arrays import Flags, Floats
from simnas.support.errors import InputError, unknown
from simnas.support.masking import Secrets

_LEAST_LOG_RATIO = 8
_HUGE = 1e150  # Beyond this, the differences and squares of values could overflow.


@dataclass(frozen=True)
class Snapshot:
    """Every trial of a search, whether it comes from a `Search` or from a journal alone."""

    trials: Sequence[Trial]
    identity: str
    criteria: Criteria
    own_space: Space | None = None
    """Without it, the trials' cells are text."""
    confirmations: Sequence[Confirmation] = ()
    default_text: str | None = None
    """That of the cell of all defaults."""
    discarded_count: int = 0
    confirmed_cell: Cell | None = None
    """The best cell by its repeats, unless the search has since found a better value."""

    @classmethod
    def of(cls, history: History, identity: str, space: Space | None = None) -> "Snapshot":
        trials = history.earlier + [trial for trial in history.asked.values() if not trial.repeat]
        # Every trial has its known metrics by now, so their limits are judged like any others.
        criteria = Criteria(history.objectives, history.criteria.limits)
        # A journal of release 0.2.0 may hold secrets, which one error names and another echoes.
        secrets = Secrets(texts={trial.error for trial in trials if trial.error})
        snapshot = cls(
            trials,
            identity,
            criteria,
            space,
            confirmations(history),
            history.default_text,
            len(history.discarded),
            confirmed.cell if (confirmed := confirmed_best(history)) else None,
        ).masked(secrets)
        if history.journal:
            _free_orphans(snapshot.trials, history.journal)
        return snapshot

    def masked(self, secrets: Secrets) -> "Snapshot":
        """Return copies of the trials, without those secrets in their errors and metrics."""
        trials = list(map(copy, self.trials))
        for trial in trials:
            trial.observations = list(trial.observations)  # A running trial adds to its own.
            trial.metrics = masked_metrics(trial.metrics, trial.cell, secrets)
            trial.error = trial.error and secrets.masked(trial.error, trial.cell)
            trial.traceback = trial.traceback and secrets.masked(trial.traceback, trial.cell)
        return replace(self, trials=trials)

    @property
    def objectives(self) -> dict[str, str]:
        """Each objective's direction, by its name."""
        return self.criteria.objectives

    @property
    def limits(self) -> dict[str, Limit]:
        return self.criteria.limits

    @cached_property
    def objective(self) -> str:
        """The name of the metric that a trial's value is."""
        return next(iter(self.objectives))

    @property
    def direction(self) -> str:
        return self.objectives[self.objective]

    def metrics_of(self, trial: Trial) -> Metrics:
        """Return a trial's metrics with its value and its time among them."""
        return trial.numbers(self.objective)

    def is_within_limits(self, trial: Trial) -> bool:
        """Say whether a trial is known to meet every limit."""
        return self.criteria.is_within(self.metrics_of(trial))

    @cached_property
    def front(self) -> list[Trial]:
        """The trials of `ranking` that no other dominates, in its order."""
        places = self.criteria.front(list(map(self.metrics_of, self.ranking)))
        return [self.ranking[place] for place in places]

    @cached_property
    def confirmed(self) -> Trial | None:
        """The trial of `confirmed_cell`."""
        trials = self.trials if self.confirmed_cell is not None else ()
        return next((trial for trial in trials if trial.cell == self.confirmed_cell), None)

    @property
    def leader(self) -> Trial | None:
        """The best trial by its repeats or its value, or else the one nearest to the limits."""
        return self.confirmed or next(iter(self.ranking or self.over_a_limit), None)

    @cached_property
    def default(self) -> Trial | None:
        """The trial of the cell of all defaults, if it has been asked for."""
        trials = self.trials if self.default_text else ()
        return next((trial for trial in trials if str(trial.cell) == self.default_text), None)

    @cached_property
    def parameters(self) -> dict[str, pd.Series]:
        """The value of each parameter in each trial, as `to_frame` has them."""
        return parameter_columns([trial.cell for trial in self.trials], self.scalars)

    @cached_property
    def scalars(self) -> dict[str, Parameter | None]:
        """The range or the choice of each parameter, as far as the identity tells."""
        return scalars_of(self.identity)

    @cached_property
    def has_only_texts(self) -> bool:
        """Whether the one column of `parameters` holds whole cells, as it does for a graph."""
        texts = [str(trial.cell) for trial in self.trials[:1]]
        return list(self.parameters) == ["cell"] and self.parameters["cell"][:1].tolist() == texts

    @cached_property
    def parsed(self) -> tuple[Space, list[Cell]] | None:
        """The space and each trial's cell, or None if a journal does not suffice to make them.

        It is None too if `parameters` says all, since making a space from a journal loads Numba.
        """
        if self.own_space is not None:
            return self.own_space, [trial.cell for trial in self.trials]
        scalars = self.scalars.values()
        if (scalars and None not in scalars) or self.identity.startswith("CategoricalSpace "):
            return None
        if (space := space_of(self.identity)) is not None:
            with suppress(InputError):  # The space has changed since the journal was begun.
                return space, [space.cell(trial.cell) for trial in self.trials]
        return None

    @cached_property
    def ranking(self) -> list[Trial]:
        """The complete trials, from the best. Those over a limit are left out."""
        complete = [trial for trial in self.trials if trial.state == "complete"]
        return sorted(filter(self.is_within_limits, complete), key=self._merits, reverse=True)

    def _merits(self, trial: Trial) -> tuple[float, ...]:
        return self.criteria.merits(self.metrics_of(trial))

    @cached_property
    def final_values(self) -> Floats:
        """Each trial's value, or NaN. A stopped trial has its stopper's estimate of that."""
        values = [trial.estimate if trial.value is None else trial.value for trial in self.trials]
        return np.clip(np.array(values, np.float64), -_HUGE, _HUGE)

    @cached_property
    def over_a_limit(self) -> list[Trial]:
        """The complete trials that `ranking` leaves out, from the nearest to the limits."""
        complete = [trial for trial in self.trials if trial.state == "complete"]
        return sorted(filterfalse(self.is_within_limits, complete), key=self._violation)

    def _violation(self, trial: Trial) -> float:
        result = self.criteria.result(self.metrics_of(trial))
        return inf if result.failed else result.violation

    def flags(self, chosen: Iterable[Trial]) -> Flags:
        """Say of each trial whether it is among those."""
        among = set(chosen)
        return np.array([trial in among for trial in self.trials], bool)

    def values_of(self, metric: str) -> Floats:
        """Return a metric of each complete trial, or NaN. The first objective has estimates."""
        if metric == self.objective:
            return self.final_values
        rows = self._final_numbers
        names = dict.fromkeys([*self.criteria.names, *(name for row in rows for name in row)])
        if metric not in names:
            raise unknown("metric", metric, names)
        return np.clip(np.array([row.get(metric, nan) for row in rows], np.float64), -_HUGE, _HUGE)

    @cached_property
    def _final_numbers(self) -> list[dict[str, float]]:
        rows = [self.metrics_of(each) if each.state == "complete" else {} for each in self.trials]
        return [
            {name: value for name, value in row.items() if isinstance(value, (int, float))}
            for row in rows
        ]

    def is_logarithmic(self, name: str) -> bool:
        """Say whether a numeric parameter was declared so, or else is spread more evenly so."""
        if isinstance(scalar := self.scalars.get(name), Range):
            return scalar.log and bool((self.parameters[name].dropna() > 0).all())
        values = np.unique(self.parameters[name].dropna().to_numpy(np.float64))
        if len(values) < 3 or values[0] <= 0 or values[-1] < _LEAST_LOG_RATIO * values[0]:
            return False
        evenly = np.arange(len(values))
        return bool(np.corrcoef(evenly, np.log(values))[0, 1] > np.corrcoef(evenly, values)[0, 1])

    def numbers(self, name: str) -> Floats | None:
        """Return a parameter's values, with NaN where it is inactive, if they are all numbers."""
        column = self.parameters[name]
        if column.dtype.kind not in "if":
            return None
        numbers = column.to_numpy(np.float64, na_value=nan)
        return None if np.isinf(numbers).any() else numbers


def _free_orphans(copies: Sequence[Trial], journal: Path) -> None:
    """Show the trials of a killed worker as cut off, which it had no time to record."""
    if owners := {trial.owner for trial in copies if trial.owner}:
        from simnas.search.storage.leases import surely_gone  # filelock is slow to import.

        gone = surely_gone(journal, owners)
        for trial in copies:
            if trial.owner in gone:
                trial.owner = None
