"""Stored runs, summed up over their seeds."""

from collections.abc import Sequence
from functools import cache, lru_cache
from math import nan
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from simnas.experiments.configurations import Configuration, grid
from simnas.experiments.runner import Run
from simnas.experiments.store import Store
from simnas.experiments.studies.paper import PROTOCOLS, Experiment
from simnas.reports.parts import Curve
from simnas.support.arrays import Floats
from simnas.support.errors import InputError

_CURVE_POINTS = 200


class Estimate(NamedTuple):
    mean: float
    margin: float
    """Half the width of the 95% confidence interval."""


def estimate(values: Sequence[float] | Floats) -> Estimate:
    """Of the values that are not missing."""
    known = np.asarray(values)[~np.isnan(values)]
    return Estimate(float(known.mean()) if len(known) else nan, float(_margins(known)))


def _margins(values: Floats) -> Floats:
    """Of the mean of each column."""
    if len(values) < 2:
        return np.full(values.shape[1:], nan)
    return stdtrit(len(values) - 1, 0.975) * values.std(axis=0, ddof=1) / len(values) ** 0.5


class Outcome:
    """The runs of one experiment. They are read one configuration at a time, to save memory."""

    def __init__(self, store: Store, experiment: Experiment, seeds: Sequence[int]) -> None:
        self.store, self.experiment, self.seeds = store, experiment, seeds
        self.protocol = PROTOCOLS[experiment.space]
        self.measure = "test" if experiment.source.has_test else "valid"
        self.measure_name = "test accuracy" if self.measure == "test" else "validation accuracy"
        # The paper plots against time, even where its budget is in queries.
        as_in_paper = self.protocol.in_paper and experiment.budget == self.protocol.budget
        as_in_paper &= experiment.source.has_seconds
        self.axis = "seconds" if experiment.budget.seconds or as_in_paper else "queries"
        self.finals = cache(self._finals)
        self.runs = lru_cache(maxsize=1)(self._runs)

    def _runs(self, configuration: Configuration) -> list[Run]:
        runs = self.store.runs(self.experiment, configuration, self.seeds)
        if late := sum(not run.incumbents for run in runs):
            raise InputError(
                f"in {late} of {len(runs)} runs not even one training fits into "
                f"{self.experiment.budget}; raise --seconds"
            )
        return runs

    def _finals(self, configuration: Configuration) -> dict[str, Floats]:
        """Each run's last numbers, by name. "accuracy" is the measure that figures show."""
        runs = self.runs(configuration)
        names = ("valid", "test", "kendall", "queries", "cpu_seconds", "fallback_share")
        columns = {name: np.array([getattr(run, name) for run in runs], float) for name in names}
        return columns | {"accuracy": columns[self.measure]}

    def accuracy(self, configuration: Configuration) -> Estimate:
        """At the end of the budget, in percent."""
        return estimate(100 * self.finals(configuration)["accuracy"])

    def used_best_worst(self, algorithm: str) -> dict[str, Configuration]:
        ranked = sorted(grid(algorithm), key=lambda point: -self.accuracy(point).mean)
        return {"used": Configuration(algorithm), "best": ranked[0], "worst": ranked[-1]}

    def accuracy_curve(self, configuration: Configuration) -> Curve:
        """The mean in percent and its 95% interval, from when every run has a result."""
        runs = self.runs(configuration)
        x, values = self._sample(runs, [run.incumbents for run in runs], self.measure)
        complete = ~np.isnan(values).any(axis=0)
        mean, margin = 100 * values[:, complete].mean(axis=0), _margins(100 * values[:, complete])
        return Curve(x[complete], mean, mean - margin, mean + margin)

    def correlation_curve(self, configuration: Configuration, name: str) -> Curve:
        """The mean and the quartiles of the runs that have a correlation, where half of them do."""
        runs = self.runs(configuration)
        x, values = self._sample(runs, [run.checkpoints for run in runs], name)
        enough = np.isnan(values).mean(axis=0) <= 0.5
        if not enough.any():
            return Curve(*np.empty((4, 0)))
        low, high = np.nanquantile(values[:, enough], [0.25, 0.75], axis=0)
        return Curve(x[enough], np.nanmean(values[:, enough], axis=0), low, high)

    def _sample(
        self, runs: list[Run], histories: Sequence[Sequence[Any]], name: str
    ) -> tuple[Floats, Floats]:
        """A grid over the budget, and each history's latest value at each point of it."""
        end = self.experiment.budget.seconds or max(getattr(run, self.axis) for run in runs)
        x = np.linspace(0, end, _CURVE_POINTS + 1)[1:]
        if self.axis == "queries":
            x = np.unique(np.ceil(x))
        values = np.empty((len(runs), len(x)))
        for row, history in zip(values, histories, strict=True):
            moments = [getattr(event, self.axis) for event in history]
            known = np.array([nan, *(getattr(event, name) for event in history)])
            row[:] = known[np.searchsorted(moments, x, side="right")]
        return x, values
