"""The numbers of stored runs as DataFrames. A comparison's tables are made from these."""

from collections.abc import Iterable, Sequence
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simnas.experiments.configurations import Configuration
from simnas.reports.outcomes import Outcome
from simnas.reports.significance import differences, estimate
from simnas.support.arrays import Floats


def runs_frame(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Return a row for each run."""
    parts = []
    for outcome, configuration in _pairs(outcomes):
        runs, finals = outcome.runs(configuration), outcome.finals(configuration)
        columns = {
            "seed": [run.seed for run in runs],
            "queries": [run.queries for run in runs],
            **_in_steps(
                outcome, steps=[run.steps for run in runs], stopped=[run.stopped for run in runs]
            ),
            "value": finals["valid"],
            "rank": finals["rank"],
            **_regret_column(outcome, finals["mean"]),
            **({"missed": finals["missed"]} if outcome.has_front else {}),
            "mean": finals["mean"],
            "test": finals["test"],
            "seconds": [run.seconds for run in runs],
            "cpu_seconds": finals["cpu_seconds"],
            "cell": [run.architecture for run in runs],
        }
        parts.append(_frame(outcome, configuration, columns))
    return pd.concat(parts, ignore_index=True)


def curves_frame(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Return a row for each time that a run found a better cell."""
    parts = []
    for outcome, configuration in _pairs(outcomes):
        steps = [(run.seed, best) for run in outcome.runs(configuration) for best in run.incumbents]
        has_seconds = outcome.experiment.source.has_seconds
        columns = {
            "seed": [seed for seed, _ in steps],
            "queries": [best.queries for _, best in steps],
            **_in_steps(outcome, steps=[best.steps for _, best in steps]),
            "seconds": [best.seconds if has_seconds else nan for _, best in steps],
            "value": [best.valid for _, best in steps],
            "rank": [best.rank for _, best in steps],
            **_regret_column(outcome, [best.mean for _, best in steps]),
            "mean": [best.mean for _, best in steps],
        }
        parts.append(_frame(outcome, configuration, columns))
    return pd.concat(parts, ignore_index=True)


def fronts_frame(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Return a row for each cell on the last front of each run."""
    parts = []
    for outcome, configuration in _pairs([item for item in outcomes if item.has_front]):
        found = [(run.seed, cell) for run in outcome.runs(configuration) for cell in run.front]
        columns = {"seed": [seed for seed, _ in found], "cell": [cell.text for _, cell in found]}
        for at, name in enumerate(outcome.experiment.source.objectives):
            columns[f"mean_{name}"] = [cell.means[at] for _, cell in found]
        parts.append(_frame(outcome, configuration, columns))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def front_curves_frame(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Return a row for each time that a cell joined a run's front."""
    parts = []
    for outcome, configuration in _pairs([item for item in outcomes if item.has_front]):
        runs, has_seconds = outcome.runs(configuration), outcome.experiment.source.has_seconds
        changes = [change for run in runs for change in run.front_changes]
        columns = {
            "seed": [run.seed for run in runs for _ in run.front_changes],
            "queries": [change.queries for change in changes],
            **_in_steps(outcome, steps=[change.steps for change in changes]),
            "seconds": [change.seconds if has_seconds else nan for change in changes],
            "missed": [change.missed for change in changes],
        }
        parts.append(_frame(outcome, configuration, columns))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def summary_frame(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Return a row for each benchmark and method, with the means over its seeds."""
    parts = []
    for outcome, configuration in _pairs(outcomes):
        finals = outcome.finals(configuration)
        value = estimate(finals["valid"])
        row = {
            "seeds": len(outcome.seeds),
            "value": value.mean,
            "value_margin": value.margin,
            **_geometric_mean("rank", np.log(finals["rank"])),
            **_mean_regret(outcome, configuration),
            **_mean_missed(outcome, configuration),
            "mean": estimate(finals["mean"]).mean,
            "test": estimate(finals["test"]).mean,
            "queries": finals["queries"].mean(),
            **_in_steps(outcome, stopped=finals["stopped"].mean()),
            "cpu_seconds": finals["cpu_seconds"].mean(),
        }
        parts.append(_frame(outcome, configuration, {name: [x] for name, x in row.items()}))
    return pd.concat(parts, ignore_index=True)


def tests_frame(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Test each method against the baseline, or else against its benchmark's leader.

    A positive effect means that the method is the better of the two.
    """
    rows = []
    for outcome in outcomes:
        reference = outcome.baseline or min(outcome.configurations, key=outcome.mean_shortfall)
        others = [item for item in outcome.configurations if item != reference]
        pairs = [(outcome.shortfalls(reference), outcome.shortfalls(item)) for item in others]
        for item, test in zip(others, differences(pairs), strict=True):
            against = outcome.setups[reference].full_label
            values = [estimate(outcome.finals(side)["valid"]).mean for side in (item, reference)]
            numbers = (values[0] - values[1], test.effect, test.p)
            rows.append((*_identity(outcome, item).values(), against, *numbers))
    columns = [*_IDENTITY, "baseline", "value_difference", "effect", "p"]
    return pd.DataFrame(rows, columns=columns)


def ranks_frame(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Return each method's rank on each benchmark, with 1 for the best. Ties share their ranks.

    Its rows are the methods that ran on every benchmark, from the best average rank.
    """
    shortfalls = {
        outcome.experiment.name: {
            outcome.setups[item].full_label: outcome.mean_shortfall(item)
            for item in outcome.configurations
        }
        for outcome in outcomes
    }
    ranks = pd.DataFrame(shortfalls).dropna().rank().rename_axis("method")
    return ranks.loc[ranks.mean(axis=1).sort_values(kind="stable").index]


def _in_steps(outcome: Outcome, **columns: Any) -> dict[str, Any]:
    """Return those columns if the budget is in steps, and otherwise none."""
    return columns if outcome.experiment.budget.steps else {}


def _regret_column(outcome: Outcome, means: ArrayLike) -> dict[str, Floats]:
    return {"regret": outcome.regrets(np.asarray(means, float))} if outcome.has_regret else {}


def _geometric_mean(name: str, logarithms: Floats) -> dict[str, float]:
    """Return the columns of a geometric mean and its 95% interval."""
    mean, margin = estimate(logarithms)
    ends = {name: mean, f"{name}_low": mean - margin, f"{name}_high": mean + margin}
    return {column: np.exp(logarithm) for column, logarithm in ends.items()}


def _mean_regret(outcome: Outcome, item: Configuration) -> dict[str, float]:
    return _geometric_mean("regret", outcome.shortfalls(item)) if outcome.has_regret else {}


def _mean_missed(outcome: Outcome, configuration: Configuration) -> dict[str, float]:
    if not outcome.has_front:
        return {}
    missed = estimate(outcome.finals(configuration)["missed"])
    return {"missed": missed.mean, "missed_margin": missed.margin}


_IDENTITY = ("benchmark", "algorithm", "settings", "method")


def _identity(outcome: Outcome, configuration: Configuration) -> dict[str, str]:
    setup = outcome.setups[configuration]
    names = (outcome.experiment.name, configuration.algorithm, setup.description, setup.full_label)
    return dict(zip(_IDENTITY, names, strict=True))


def _frame(outcome: Outcome, configuration: Configuration, columns: dict[str, Any]) -> pd.DataFrame:
    source = str(outcome.experiment.source)
    return pd.DataFrame(_identity(outcome, configuration) | columns | {"source": source})


def _pairs(outcomes: Sequence[Outcome]) -> Iterable[tuple[Outcome, Configuration]]:
    return ((outcome, item) for outcome in outcomes for item in outcome.configurations)
