"""The charts and tables of a comparison: who finds the best cells, and how soon.

The functions import pandas and the frames themselves, so that other reports do not wait for them.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from simnas.experiments.plan import FigureSpec
from simnas.reports.curves import notes_on_ends
from simnas.reports.labels import (
    AXES,
    aims,
    all_sources,
    benchmark_heading,
    ranking_note,
    rounded_alike,
    source_note,
    sources_of,
    with_margin,
)
from simnas.reports.outcomes import Outcome
from simnas.reports.parts import Chart, Panel, RankDiagram, Series, Table, plain_line
from simnas.reports.significance import LEVEL, Estimate, critical_difference, friedman_p

if TYPE_CHECKING:
    import pandas as pd

_SHARES_OF_THE_BUDGET = np.linspace(0.05, 1, 20)
_LINES = {
    "value": "means",
    "rank": "geometric means of the best cell's true rank",
    "regret": "geometric means of the regret (the best value's distance from the optimum)",
    "missed": "means",
}
_PERCENTILES = "A hypervolume counts each objective as a percentile of the table."
_LEAST_PERCENT_SHOWN = 0.01


def progress_chart(figure: FigureSpec, outcomes: Sequence[Outcome]) -> Chart:
    """Show one measure of how good runs are over the budget, with a panel for each benchmark."""
    measure, _, axis = str(figure.chart).partition(" by ")
    panels = []
    for outcome in outcomes:
        source = outcome.experiment.source
        curve_of = outcome.value_curve if measure == "value" else outcome.shortfall_curve
        y_label = {
            "value": f"Best {source.objective} seen",
            "rank": _rank_heading(outcome),
            "regret": "Regret",
            "missed": "Hypervolume missed (%)",
        }[measure]
        series = [
            Series(
                arm.label,
                curve_of(arm.configuration, axis),
                arm.colour,
                half_ended=outcome.half_ended(arm.configuration, axis),
            )
            for arm in figure.arms_on(outcome.experiment)
        ]
        panels.append(
            Panel(
                benchmark_heading(outcome),
                AXES[axis],
                y_label,
                series,
                str(source),
                zoom=measure == "value",
                falls=source.direction == "minimize",
                log_y=measure != "value",
                least={"regret": source.tolerance, "missed": _LEAST_PERCENT_SHOWN}.get(measure, 1),
            )
        )
    method = f"Lines are {_LINES[measure]} over the seeds, and bars are 95% confidence intervals."
    if measure == "regret":
        method += f" {_floor(outcomes)}"
    if measure == "missed":
        method += f" {_PERCENTILES}"
    notes = [*sources_of(outcomes), method, *notes_on_ends(panels)]
    return Chart(figure.name, figure.title, panels, source_note(outcomes), notes)


def average_rank_chart(figure: FigureSpec, outcomes: Sequence[Outcome]) -> Chart:
    """Show each method's rank, averaged over the benchmarks, as the budget is spent."""
    import pandas as pd

    budget = outcomes[0].experiment.budget
    if budget.steps:  # The tables' budgets may differ, as their trainings differ in length.
        x = _SHARES_OF_THE_BUDGET
    elif budget.seconds:
        x = budget.seconds * _SHARES_OF_THE_BUDGET
    else:
        x = np.unique(np.ceil((budget.queries or 1) * _SHARES_OF_THE_BUDGET))
    ranks = []
    for outcome in outcomes:
        arms = figure.arms_on(outcome.experiment)
        spent = x * (outcome.experiment.budget.steps or 1)
        shortfalls = {
            arm.label: outcome.mean_shortfall_at(arm.configuration, spent) for arm in arms
        }
        ranks.append(pd.DataFrame(shortfalls).rank(axis=1))
    average = pd.concat(ranks).groupby(level=0).mean()
    series = [
        Series(arm.label, plain_line(x, average[arm.label].to_numpy()), arm.colour)
        for arm in sorted(arms, key=lambda arm: average[arm.label].iloc[-1])
    ]
    x_label = "Share of the budget" if budget.steps else AXES[outcomes[0].experiment.axis]
    panel = Panel("", x_label, "Average place (1 is best)", series, all_sources(outcomes))
    notes = [*sources_of(outcomes), ranking_note(outcomes)]
    return Chart(figure.name, figure.title, [panel], source_note(outcomes), notes)


def critical_difference_chart(figure: FigureSpec, outcomes: Sequence[Outcome]) -> Chart:
    """Show the average ranks, and which of them Nemenyi's test cannot tell apart."""
    from simnas.reports.frames import ranks_frame

    ranks = ranks_frame(outcomes)
    diagram = RankDiagram(ranks.mean(axis=1).to_dict(), critical_difference(*ranks.shape))
    method = "A bar joins methods that Nemenyi's test cannot tell apart at the 5% level."
    if not np.isnan(p := friedman_p(ranks.to_numpy())):
        method += f" Friedman's test that all are alike gives p = {p:.2g}."
    notes = [*sources_of(outcomes), f"{ranking_note(outcomes)} {method}"]
    return Chart(figure.name, figure.title, [], source_note(outcomes), notes, diagram)


def standings_table(outcome: Outcome, *_: FigureSpec) -> list[Table]:
    """List the methods on one benchmark from the best, each tested against the baseline."""
    from simnas.reports.frames import ranks_frame, stacked, summary_columns, tests_frame

    source = outcome.experiment.source
    summary = stacked(summary_columns, [outcome]).set_index("method")
    tests = tests_frame([outcome]).set_index("method")
    estimates = list(map(Estimate, summary["value"], summary["value_margin"]))
    values = dict(zip(summary.index, rounded_alike(estimates), strict=True))
    rows = []
    for method in ranks_frame([outcome]).index:
        numbers = summary.loc[method]
        row = {"Method": method, f"Best {source.objective}": values[method]}
        if outcome.has_front:
            missed = Estimate(100 * numbers["missed"], 100 * numbers["missed_margin"])
            row["Hypervolume missed (%)"] = with_margin(missed)
        if outcome.has_ranks:
            row[_rank_heading(outcome)] = f"{numbers['rank']:,.1f}"
        if outcome.has_regret:
            row["Regret"] = f"{numbers['regret']:.3g}"
        if outcome.experiment.budget.steps:
            row["Trainings"] = f"{numbers['queries']:,.1f}"
            row["Stopped"] = f"{numbers['stopped']:,.1f}"
        if len(tests):
            against = f"Against {tests['baseline'].iloc[0]}"
            row[against] = _verdict(tests.loc[method]) if method in tests.index else ""
        row["CPU (ms)"] = f"{1000 * numbers['cpu_seconds']:,.1f}"
        rows.append(row)
    note, tested = "Values are means with 95% confidence intervals", "the found cell's mean value"
    if outcome.has_ranks or outcome.has_regret:
        measure = "rank" if outcome.has_ranks else "regret"
        note += f", and {measure}s are geometric means"
        tested = f"the logarithm of the {measure}"
    if outcome.has_front:
        tested = "the share of the hypervolume that is missed"
    note += (
        f". The tests are Welch's, on {tested}, with p corrected for the table's rows "
        "(Benjamini-Yekutieli)."
    )
    if outcome.has_regret:
        note += f" {_floor([outcome])}"
    if outcome.has_front:
        note += f" {_PERCENTILES}"
    title = f"{benchmark_heading(outcome)}: {aims(source)}"
    return [Table.of_records(None, title, rows, str(source), note)]


def overall_table(outcomes: Sequence[Outcome]) -> Table:
    """List the methods by their average rank over all benchmarks."""
    from simnas.reports.frames import ranks_frame, stacked, summary_columns

    ranks, summary = ranks_frame(outcomes), stacked(summary_columns, outcomes)
    leads = (ranks == ranks.min()).sum(axis=1)
    rows = []
    for method, own_ranks in ranks.iterrows():
        own = summary[summary["method"] == method]
        row = {
            "Method": str(method),
            "Average place": f"{own_ranks.mean():.2f}",
            "First on": str(leads[method]),
        }
        if all(outcome.has_ranks for outcome in outcomes):
            row["Rank in the table"] = f"{np.exp(np.log(own['rank']).mean()):,.1f}"
        if all(outcome.has_regret for outcome in outcomes):
            row["Regret"] = f"{np.exp(np.log(own['regret']).mean()):.3g}"
        if all(outcome.has_front for outcome in outcomes):
            row["Hypervolume missed (%)"] = f"{100 * own['missed'].prod() ** (1 / len(own)):.2f}"
        row["CPU (ms)"] = f"{1000 * own['cpu_seconds'].mean():,.1f}"
        rows.append(row)
    measure = "share" if all(outcome.has_front for outcome in outcomes) else "rank or regret"
    note = (
        f"{ranking_note(outcomes)} A {measure} is the geometric mean over all benchmarks; "
        "CPU time is for one run."
    )
    title = f"Across {len(outcomes)} benchmarks"
    return Table.of_records(None, title, rows, all_sources(outcomes), note)


def _rank_heading(outcome: Outcome) -> str:
    return "Rank within the limits" if outcome.experiment.source.limits else "Rank in the table"


def _floor(outcomes: Sequence[Outcome]) -> str:
    tolerances = sorted({outcome.experiment.source.tolerance for outcome in outcomes})
    listed = " or ".join(f"{tolerance:g}" for tolerance in tolerances)
    return f"A regret below the benchmark's tolerance ({listed}) counts as that tolerance."


def _verdict(test: "pd.Series") -> str:
    if not test["p"] < LEVEL:
        return "not shown to differ"
    p = "p < 0.001" if test["p"] < 0.001 else f"p = {test['p']:.3f}"
    return f"better ({p})" if test["effect"] > 0 else f"worse ({p})"
