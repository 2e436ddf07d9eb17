"""The numbers of stored runs as DataFrames. A comparison's tables are made from these."""

from collections.abc import Callable, Sequence
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simnas.experiments.configurations import Configuration
from simnas.experiments.run_record import FrontChange, Incumbent
from simnas.reports.outcomes import Outcome
from simnas.reports.significance import differences, estimate
from simnas.support.arrays import Floats

Columns = dict[str, Any]

_IDENTITY = ("benchmark", "algorithm", "settings", "method")


def stacked(
    columns_of: Callable[[Outcome, Configuration], Columns], outcomes: Sequence[Outcome]
) -> pd.DataFrame:
    """Return the rows of every method on every benchmark, with columns that say whose they are."""
    parts = [
        pd.DataFrame(
            _identity(outcome, item)
            | columns_of(outcome, item)
            | {"source": str(outcome.experiment.source)}
        )
        for outcome in outcomes
        for item in outcome.configurations
    ]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def run_columns(outcome: Outcome, configuration: Configuration) -> Columns:
    """Return a row for each run."""
    runs, finals = outcome.runs(configuration), outcome.finals(configuration)
    return {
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
        "seconds": finals["seconds"],
        "cpu_seconds": finals["cpu_seconds"],
        "cell": outcome.final_cells(configuration),
    }


def curve_columns(outcome: Outcome, configuration: Configuration) -> Columns:
    """Return a row for each time that a run found a better cell."""
    found = [(run.seed, best) for run in outcome.runs(configuration) for best in run.incumbents]
    means = [best.mean for _, best in found]
    return _budget_columns(outcome, found) | {
        "value": [best.valid for _, best in found],
        "rank": [best.rank for _, best in found],
        **_regret_column(outcome, means),
        "mean": means,
    }


def front_columns(outcome: Outcome, configuration: Configuration) -> Columns:
    """Return a row for each cell on the last front of each run."""
    found = [(run.seed, cell) for run in outcome.runs(configuration) for cell in run.front]
    columns: Columns = {
        "seed": [seed for seed, _ in found],
        "cell": [cell.text for _, cell in found],
    }
    for at, name in enumerate(outcome.experiment.source.objectives):
        columns[f"mean_{name}"] = [cell.means[at] for _, cell in found]
    return columns


def front_curve_columns(outcome: Outcome, configuration: Configuration) -> Columns:
    """Return a row for each time that a cell joined a run's front."""
    found = [(run.seed, each) for run in outcome.runs(configuration) for each in run.front_changes]
    return _budget_columns(outcome, found) | {"missed": [change.missed for _, change in found]}


def summary_columns(outcome: Outcome, configuration: Configuration) -> Columns:
    """Return one row, with the means over the seeds."""
    finals = outcome.finals(configuration)
    row: Columns = {"seeds": [len(outcome.seeds)]}
    row["value"], row["value_margin"] = estimate(finals["valid"])
    row |= _geometric_mean("rank", np.log(finals["rank"]))
    if outcome.has_regret:
        row |= _geometric_mean("regret", outcome.shortfalls(configuration))
    if outcome.has_front:
        row["missed"], row["missed_margin"] = estimate(finals["missed"])
    return row | {
        "mean": estimate(finals["mean"]).mean,
        "test": estimate(finals["test"]).mean,
        "queries": finals["queries"].mean(),
        **_in_steps(outcome, stopped=finals["stopped"].mean()),
        "cpu_seconds": finals["cpu_seconds"].mean(),
    }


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


def _budget_columns(
    outcome: Outcome, events: Sequence[tuple[int, Incumbent | FrontChange]]
) -> Columns:
    """Return the seed of each event's run, and what that run had spent by then."""
    has_seconds = outcome.experiment.source.has_seconds
    return {
        "seed": [seed for seed, _ in events],
        "queries": [event.queries for _, event in events],
        **_in_steps(outcome, steps=[event.steps for _, event in events]),
        "seconds": [event.seconds if has_seconds else nan for _, event in events],
    }


def _in_steps(outcome: Outcome, **columns: Any) -> Columns:
    """Return those columns if the budget is in steps, and otherwise none."""
    return columns if outcome.experiment.budget.steps else {}


def _regret_column(outcome: Outcome, means: ArrayLike) -> dict[str, Floats]:
    return {"regret": outcome.regrets(np.asarray(means, float))} if outcome.has_regret else {}


def _geometric_mean(name: str, logarithms: Floats) -> dict[str, float]:
    """Return the columns of a geometric mean and its 95% interval."""
    mean, margin = estimate(logarithms)
    ends = {name: mean, f"{name}_low": mean - margin, f"{name}_high": mean + margin}
    return {column: np.exp(logarithm) for column, logarithm in ends.items()}


def _identity(outcome: Outcome, configuration: Configuration) -> dict[str, str]:
    setup = outcome.setups[configuration]
    names = (outcome.experiment.name, configuration.algorithm, setup.description, setup.full_label)
    return dict(zip(_IDENTITY, names, strict=True))
