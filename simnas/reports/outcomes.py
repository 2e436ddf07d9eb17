"""The stored runs of one experiment, summed up over their seeds."""

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from math import ceil, inf, isnan, nan
from operator import attrgetter
from sys import intern
from typing import NamedTuple

import numpy as np

from simnas.experiments.configurations import Configuration
from simnas.experiments.plan import Experiment, Plan
from simnas.experiments.run_record import Checkpoint, FrontChange, Incumbent, Run
from simnas.experiments.store import Store
from simnas.reports.parts import Curve
from simnas.reports.significance import Estimate, estimate, margins, quartiles
from simnas.support.arrays import Floats
from simnas.support.errors import InputError

_RUNS_FOR_A_MEAN = 10  # A mean of fewer correlations is mostly noise.
_CURVE_POINTS = 200
_NUMBERS_OF_A_RUN = (
    *("queries", "seconds", "steps", "stopped", "cpu_seconds"),
    *("valid", "test", "mean", "rank", "missed", "kendall", "fallback_share"),
)


class _Ends(NamedTuple):
    """How each run of a configuration ended."""

    numbers: dict[str, Floats]
    cells: list[str]


class Outcome:
    """The runs are read one configuration at a time, so that memory does not grow with a plan."""

    def __init__(
        self, store: Store, plan: Plan, experiment: Experiment, seeds: Sequence[int]
    ) -> None:
        self.store, self.experiment, self.seeds = store, experiment, sorted(seeds)
        self.configurations = plan.configurations(experiment)
        self.setups = {
            setup.configuration: setup
            for setup in plan.setups
            if setup.benchmark == experiment.name
        }
        self.baseline = plan.baseline if plan.baseline in self.configurations else None
        self.has_front = bool(experiment.true_front)
        self.has_ranks = experiment.cells is not None and not self.has_front
        """Whether methods are judged by the rank of their best cell."""
        self.has_regret = experiment.source.optimum is not None
        self.measure = "test" if experiment.source.has_test else "valid"
        """The score of a run's best cell that figures show."""
        self.measure_name = "test accuracy" if self.measure == "test" else "validation accuracy"
        self.least_correlations = min(_RUNS_FOR_A_MEAN, ceil(len(seeds) / 2))
        """How many runs must have a correlation where a curve shows their mean."""
        self._ends = cache(self._read_ends)
        self.runs = lru_cache(maxsize=1)(self._runs)

    def finals(self, configuration: Configuration) -> dict[str, Floats]:
        """Return each run's last numbers by name. "accuracy" is the measure that figures show."""
        return self._ends(configuration).numbers

    def final_cells(self, configuration: Configuration) -> list[str]:
        """Return the text of each run's best cell."""
        return self._ends(configuration).cells

    def accuracy(self, configuration: Configuration) -> Estimate:
        """Estimate the accuracy at the end of the budget, in percent."""
        return estimate(100 * self.finals(configuration)["accuracy"])

    def accuracies_after(self, configuration: Configuration, queries: int) -> Floats:
        """Return the accuracy of each run's best cell after that many queries, in percent."""
        return (
            100 * self._best_at(configuration, self.measure, "queries", np.array([queries]))[:, 0]
        )

    def best_first(self, configurations: Sequence[Configuration]) -> list[Configuration]:
        return sorted(configurations, key=lambda item: -self.accuracy(item).mean)

    def used_best_worst(self, grid: Sequence[Configuration]) -> dict[str, Configuration]:
        """Pick out the settings of a grid that the paper used, and the best and worst ones."""
        ranked = self.best_first(grid)
        return {"used": Configuration(grid[0].algorithm), "best": ranked[0], "worst": ranked[-1]}

    def accuracy_curve(self, configuration: Configuration) -> Curve:
        """Return the mean in percent and its 95% interval, from when every run has a result."""
        axis = self.experiment.axis
        x = self._grid(configuration, axis)
        return _mean_curve(x, 100 * self._best_at(configuration, self.measure, axis, x))

    def shortfalls(self, configuration: Configuration) -> Floats:
        """Return how badly each run ended, on the scale on which methods are placed and tested.

        It is the logarithm of the found cell's rank, which no outlier among the values can swamp.
        Without ranks it is the logarithm of the regret, and without a known optimum that cell's
        mean, with the sign that makes lower better. With several objectives it is the share of the
        hypervolume that was missed.
        """
        finals = self.finals(configuration)
        if self.has_front:
            return finals["missed"]
        if self.has_ranks:
            return np.log(finals["rank"])
        if self.has_regret:
            return self._log_regrets(finals["mean"])
        # Runs of release 0.1.0 hold no mean of the value that was searched on.
        means = np.where(np.isnan(finals["mean"]), finals["accuracy"], finals["mean"])
        return -self.experiment.source.sign * means

    def mean_shortfall(self, configuration: Configuration) -> float:
        # Rounding lets methods tie that found the same cells in another order of seeds.
        return round(estimate(self.shortfalls(configuration)).mean, 12)

    def mean_shortfall_at(self, configuration: Configuration, x: Floats) -> Floats:
        """Return the mean shortfall at those points of the budget."""
        return self._shortfalls_at(configuration, self.experiment.axis, x).mean(axis=0).round(12)

    def value_curve(self, configuration: Configuration, axis: str) -> Curve:
        """Return the mean of the best value seen, from when every run has one."""
        x = self._grid(configuration, axis)
        histories = [run.incumbents for run in self.runs(configuration) if run.incumbents]
        return _mean_curve(x, _latest(histories, "valid", axis, x))

    def shortfall_curve(self, configuration: Configuration, axis: str) -> Curve:
        """Return the mean percentage that is missed, or the geometric mean of rank or regret."""
        x = self._grid(configuration, axis)
        shortfalls = self._shortfalls_at(configuration, axis, x)
        if self.has_front:
            return _mean_curve(x, 100 * shortfalls)
        _, *logarithms = _mean_curve(x, shortfalls)
        return Curve(x, *np.exp(logarithms))

    def median_run(self, configuration: Configuration) -> Run:
        """Return the run in the middle by its shortfall, or the worse of two."""
        best_first = np.argsort(self.shortfalls(configuration), kind="stable")
        return self.runs(configuration)[best_first[len(best_first) // 2]]

    def regrets(self, means: Floats) -> Floats:
        """Return how far each mean falls short of the optimum, or NaN if that is unknown."""
        source = self.experiment.source
        return source.sign * ((nan if source.optimum is None else source.optimum) - means)

    def correlation_curve(self, configuration: Configuration, name: str) -> tuple[Curve, Floats]:
        """Return the mean and quartiles of the runs that have a correlation, and their share."""
        runs, axis = self.runs(configuration), self.experiment.axis
        x = self._grid(configuration, axis)
        values = _latest([run.checkpoints for run in runs], name, axis, x)
        counts = (~np.isnan(values)).sum(axis=0)
        enough = counts >= self.least_correlations
        curve = Curve(
            x[enough], np.nanmean(values[:, enough], axis=0), *quartiles(values[:, enough])
        )
        return curve, counts[enough] / len(runs)

    def half_ended(self, configuration: Configuration, axis: str | None = None) -> float | None:
        """Return where on the curves' axis half of the runs have ended, unless at the budget."""
        axis = axis or self.experiment.axis
        median = float(np.median(self.finals(configuration)[axis]))
        limit = getattr(self.experiment.budget, axis)
        return median if limit is None or median < limit else None

    def _runs(self, configuration: Configuration) -> list[Run]:
        runs = self.store.runs(self.experiment, configuration, self.seeds)
        empty = sum(not run.incumbents for run in runs)
        # In a comparison, a run may also have met nothing but failed trainings, and ranks last.
        if empty and not configuration.scale_free:
            raise InputError(
                f"in {empty} of {len(runs)} runs not even one training fits into "
                f"{self.experiment.budget}; raise --seconds"
            )
        return runs

    def _read_ends(self, configuration: Configuration) -> _Ends:
        runs = self.runs(configuration)
        columns = _columns(runs, _NUMBERS_OF_A_RUN)
        if self.experiment.cells:
            columns["rank"] = np.nan_to_num(columns["rank"], nan=self.experiment.cells)
        if self.has_front:
            columns["missed"] = np.nan_to_num(columns["missed"], nan=1)
        columns["accuracy"] = columns[self.measure]
        firsts = list(map(_first_correlation, runs))
        columns["first_kendall"] = np.array([first.kendall if first else nan for first in firsts])
        columns["first_kendall_at"] = np.array(
            [first.queries if first else inf for first in firsts]
        )
        return _Ends(columns, [intern(run.architecture) for run in runs])

    def _grid(self, configuration: Configuration, axis: str) -> Floats:
        """Return evenly spaced points up to the budget, or else to the end of the longest run."""
        limit = None if axis == "queries" else getattr(self.experiment.budget, axis)
        end = limit or max(getattr(run, axis) for run in self.runs(configuration))
        x = np.linspace(0, end, _CURVE_POINTS + 1)[1:]
        return np.unique(np.ceil(x)) if axis == "queries" else x

    def _best_at(self, configuration: Configuration, name: str, axis: str, x: Floats) -> Floats:
        """Return a row for each run, with the `name` of its best cell at each x."""
        return _latest([run.incumbents for run in self.runs(configuration)], name, axis, x)

    def _shortfalls_at(self, configuration: Configuration, axis: str, x: Floats) -> Floats:
        """Return a row for each run, with its shortfall at each x.

        A run that has no result yet misses the whole front, or has the table's worst rank.
        """
        if self.has_front:
            changes = [run.front_changes for run in self.runs(configuration)]
            return np.nan_to_num(_latest(changes, "missed", axis, x), nan=1)
        if self.has_ranks:
            ranks = self._best_at(configuration, "rank", axis, x)
            return np.log(np.nan_to_num(ranks, nan=self.experiment.cells or 1))
        means = self._best_at(configuration, "mean", axis, x)
        if self.has_regret:
            return self._log_regrets(means)
        return np.nan_to_num(-self.experiment.source.sign * means, nan=np.inf)

    def _log_regrets(self, means: Floats) -> Floats:
        """A run that has no result yet counts as having the worst first result of any run."""
        regrets = self.regrets(means)
        if np.isnan(regrets).any():
            regrets = np.nan_to_num(regrets, nan=self._worst_regret)
        return np.log(np.maximum(regrets + self._overshoot, self.experiment.source.tolerance))

    @cached_property
    def _overshoot(self) -> float:
        """How far the best run has beaten a wrong optimum. Without it, all such runs would tie."""
        means = np.concatenate([self.finals(item)["mean"] for item in self.configurations])
        overshoot = -float(np.nanmin(self.regrets(means), initial=0))
        return overshoot if overshoot > self.experiment.source.tolerance else 0.0

    @cached_property
    def _worst_regret(self) -> float:
        runs = (run for item in self.configurations for run in self.runs(item))
        firsts = np.array([run.incumbents[0].mean for run in runs if run.incumbents])
        return max(self.regrets(firsts), default=nan)


def outcomes_of(store: Store, plan: Plan, seeds: Sequence[int] | None = None) -> list[Outcome]:
    """Open each experiment's runs of `seeds`, or else of all seeds that it has in full."""
    return [
        Outcome(store, plan, experiment, seeds or _stored_seeds(store, plan, experiment))
        for experiment in plan.experiments
    ]


def _stored_seeds(store: Store, plan: Plan, experiment: Experiment) -> list[int]:
    """List the seeds that are stored for every configuration of the experiment."""
    stored = [store.seeds(experiment, item) for item in plan.configurations(experiment)]
    if not stored:
        return []
    if not (common := set.intersection(*stored)):
        raise InputError(f"{store.out} lacks runs for those figures; run without --redraw")
    return sorted(common)


def _columns(records: Sequence[object], names: Sequence[str]) -> dict[str, Floats]:
    return {name: np.fromiter(map(attrgetter(name), records), float) for name in names}


def _latest(
    histories: Sequence[Sequence[Incumbent | Checkpoint | FrontChange]],
    name: str,
    axis: str,
    x: Floats,
) -> Floats:
    """Return a row for each history, with its latest `name` at each x, and NaN before its first."""
    events = _columns([event for history in histories for event in history], (axis, name))
    rows = np.repeat(np.arange(len(histories)), list(map(len, histories)))
    # Each event is noted at the first x that it has reached, and is carried forward from there.
    latest = np.full((len(histories), len(x) + 1), -1)
    np.maximum.at(latest, (rows, x.searchsorted(events[axis])), np.arange(len(rows)))
    return np.append(events[name], nan)[np.maximum.accumulate(latest[:, :-1], axis=1)]


def _mean_curve(x: Floats, values: Floats) -> Curve:
    """Return the mean of the rows and its 95% interval, where every row has a value."""
    if not len(values):
        return Curve(*np.empty((4, 0)))
    complete = ~np.isnan(values).any(axis=0)
    mean, margin = values[:, complete].mean(axis=0), margins(values[:, complete])
    return Curve(x[complete], mean, mean - margin, mean + margin)


def _first_correlation(run: Run) -> Checkpoint | None:
    return next((point for point in run.checkpoints if not isnan(point.kendall)), None)
