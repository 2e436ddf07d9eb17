"""The stored runs of one experiment, summed up over their seeds."""

from collections.abc import Sequence
from functools import cache, lru_cache
from math import isnan, nan

import numpy as np

from simnas.experiments.configurations import Configuration
from simnas.experiments.plan import Experiment, Plan
from simnas.experiments.run_record import Checkpoint, Incumbent, Run
from simnas.experiments.store import Store
from simnas.reports.parts import Curve
from simnas.reports.significance import Estimate, estimate, margins
from simnas.support.arrays import Floats
from simnas.support.errors import InputError

_CURVE_POINTS = 200
_FINAL_NUMBERS = ("valid", "test", "kendall", "queries", "cpu_seconds", "fallback_share")


class Outcome:
    """The runs are read one configuration at a time, so that memory does not grow with a plan."""

    def __init__(
        self, store: Store, plan: Plan, experiment: Experiment, seeds: Sequence[int]
    ) -> None:
        self.store, self.experiment, self.seeds = store, experiment, seeds
        self.configurations = plan.configurations(experiment)
        self.setups = {
            setup.configuration: setup
            for setup in plan.setups
            if setup.benchmark == experiment.space
        }
        self.measure = "test" if experiment.source.has_test else "valid"
        """The score of a run's best cell that figures show."""
        self.measure_name = "test accuracy" if self.measure == "test" else "validation accuracy"
        self.finals = cache(self._finals)
        self.runs = lru_cache(maxsize=1)(self._runs)

    def accuracy(self, configuration: Configuration) -> Estimate:
        """Estimate the accuracy at the end of the budget, in percent."""
        return estimate(100 * self.finals(configuration)["accuracy"])

    def best_first(self, configurations: Sequence[Configuration]) -> list[Configuration]:
        return sorted(configurations, key=lambda item: -self.accuracy(item).mean)

    def used_best_worst(self, grid: Sequence[Configuration]) -> dict[str, Configuration]:
        """Pick out the settings of a grid that the paper used, and the best and worst ones."""
        ranked = self.best_first(grid)
        return {"used": Configuration(grid[0].algorithm), "best": ranked[0], "worst": ranked[-1]}

    def accuracy_curve(self, configuration: Configuration) -> Curve:
        """Return the mean in percent and its 95% interval, from when every run has a result."""
        runs = self.runs(configuration)
        x, values = self._sample(runs, [run.incumbents for run in runs], self.measure)
        complete = ~np.isnan(values).any(axis=0)
        mean = 100 * values[:, complete].mean(axis=0)
        margin = margins(100 * values[:, complete])
        return Curve(x[complete], mean, mean - margin, mean + margin)

    def correlation_curve(self, configuration: Configuration, name: str) -> Curve:
        """Return the mean and quartiles of the runs that have a correlation, where half do."""
        runs = self.runs(configuration)
        x, values = self._sample(runs, [run.checkpoints for run in runs], name)
        enough = np.isnan(values).mean(axis=0) <= 0.5
        if not enough.any():
            return Curve(*np.empty((4, 0)))
        low, high = np.nanquantile(values[:, enough], [0.25, 0.75], axis=0)
        return Curve(x[enough], np.nanmean(values[:, enough], axis=0), low, high)

    def half_ended(self, configuration: Configuration) -> float | None:
        """Return where on the curves' axis half of the runs have ended, unless at the budget."""
        axis = self.experiment.axis
        median = float(np.median([getattr(run, axis) for run in self.runs(configuration)]))
        limit = getattr(self.experiment.budget, axis)
        return median if limit is None or median < limit else None

    def _runs(self, configuration: Configuration) -> list[Run]:
        runs = self.store.runs(self.experiment, configuration, self.seeds)
        if empty := sum(not run.incumbents for run in runs):
            raise InputError(
                f"in {empty} of {len(runs)} runs not even one training fits into "
                f"{self.experiment.budget}; raise --seconds"
            )
        return runs

    def _finals(self, configuration: Configuration) -> dict[str, Floats]:
        """Return each run's last numbers by name. "accuracy" is the measure that figures show."""
        runs = self.runs(configuration)
        columns = {
            name: np.array([getattr(run, name) for run in runs], float) for name in _FINAL_NUMBERS
        }
        first_kendalls = np.array([_first_kendall(run) for run in runs])
        return columns | {"accuracy": columns[self.measure], "first_kendall": first_kendalls}

    def _sample(
        self, runs: list[Run], histories: Sequence[Sequence[Incumbent | Checkpoint]], name: str
    ) -> tuple[Floats, Floats]:
        """Return a grid over the budget, and each history's latest `name` at each of its points."""
        axis = self.experiment.axis
        end = self.experiment.budget.seconds or max(getattr(run, axis) for run in runs)
        x = np.linspace(0, end, _CURVE_POINTS + 1)[1:]
        if axis == "queries":
            x = np.unique(np.ceil(x))
        values = np.empty((len(runs), len(x)))
        for row, history in zip(values, histories, strict=True):
            moments = [getattr(event, axis) for event in history]
            known = np.array([nan, *(getattr(event, name) for event in history)])
            row[:] = known[np.searchsorted(moments, x, side="right")]
        return x, values


def _first_kendall(run: Run) -> float:
    """Return the run's earliest correlation, or NaN if it never had one."""
    return next((point.kendall for point in run.checkpoints if not isnan(point.kendall)), nan)
