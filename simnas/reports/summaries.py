"""The tables that sum up all figures of a plan: final means, the leader, and the best settings."""

from collections.abc import Sequence
from math import isnan

from simnas.experiments.configurations import Configuration
from simnas.experiments.plan import FigureSpec
from simnas.reports.labels import pretty_settings, with_margin
from simnas.reports.outcomes import Outcome
from simnas.reports.parts import Table
from simnas.reports.significance import LEVEL, METHOD, differences, estimate
from simnas.reports.verdicts import TEST_COLUMNS, describe_test, goes_beyond

_PAPERS_BEST = {
    "101": {
        "suade-wa": "δ = 0.3, K = 1.0",
        "suade-rg": "δ = 0.3, n_min = 35",
        "suals-wa": "δ = 0.7, K = 1.0",
        "suals-rg": "δ = 0.5, n_min = 25",
    },
    "301": {
        "suade-wa": "δ = 0.5, K = 1.6",
        "suade-rg": "δ = 0.4, n_min = 30",
        "suals-wa": "δ = 0.5, K = 1.4",
        "suals-rg": "δ = 0.3, n_min = 40",
    },
}


def summary_table(outcome: Outcome, *figures: FigureSpec) -> list[Table]:
    """List each algorithm's final means, from the best."""
    source = outcome.experiment.source
    rows = []
    for item in ranked_configurations(outcome, figures):
        finals = outcome.finals(item)
        row = {
            "Algorithm": outcome.setups[item].full_label,
            _accuracy_column(outcome): with_margin(outcome.accuracy(item)),
        }
        if source.has_valid and source.has_test:
            row["Validation accuracy (%)"] = with_margin(estimate(100 * finals["valid"]))
        row["Final Kendall"] = with_margin(estimate(finals["kendall"]))
        row["RG fall-back"] = _fallback_share(outcome, item)
        row["Queries"] = f"{finals['queries'].mean():.1f}"
        row["CPU (ms)"] = f"{1000 * finals['cpu_seconds'].mean():.1f}"
        rows.append(row)
    title = "Means at the end of the budget, with 95% confidence intervals"
    return [Table.of_records("summary", title, rows, str(source))]


def early_summary_table(outcome: Outcome, *figures: FigureSpec, queries: int) -> list[Table]:
    """List each algorithm's mean after the first `queries` of the same runs, from the best."""
    if not goes_beyond(outcome, queries):
        return []
    means = {
        item: estimate(outcome.accuracies_after(item, queries))
        for item in ranked_configurations(outcome, figures)
    }
    best_first = sorted(means, key=lambda item: -means[item].mean)
    rows = [[outcome.setups[item].full_label, with_margin(means[item])] for item in best_first]
    title = f"Means after {queries} queries, with 95% confidence intervals"
    columns = ["Algorithm", _accuracy_column(outcome)]
    return [Table(f"summary_at_{queries}", title, columns, rows, str(outcome.experiment.source))]


def leader_table(outcome: Outcome, *figures: FigureSpec) -> list[Table]:
    """Test the baseline, or else the best algorithm, against each of the others."""
    ranked = ranked_configurations(outcome, figures)
    leader = outcome.baseline or ranked[0]
    others = [item for item in ranked if item != leader]
    if not others:
        return []
    best = 100 * outcome.finals(leader)["accuracy"]
    tests = differences([(best, 100 * outcome.finals(item)["accuracy"]) for item in others])
    rows = []
    for item, test in zip(others, tests, strict=True):
        verdict = "not shown to differ"
        if test.p < LEVEL:
            verdict = "behind" if test.effect > 0 else "ahead"
        rows.append([outcome.setups[item].full_label, *describe_test(test), verdict])
    title = (
        f"How far {outcome.setups[leader].full_label} leads, in points of {outcome.measure_name}"
    )
    columns = ["Algorithm", *TEST_COLUMNS, "Verdict"]
    return [Table("tests", title, columns, rows, str(outcome.experiment.source), METHOD)]


def best_settings_table(outcome: Outcome, *figures: FigureSpec) -> list[Table]:
    """Make the paper's Table 4: the used, best and worst settings of each figure's grid."""
    experiment = outcome.experiment
    grids = [[arm.configuration for arm in figure.arms_on(experiment)] for figure in figures]
    rows = []
    for grid in sorted(grids, key=lambda grid: grid[0].algorithm):
        papers_best = _PAPERS_BEST.get(experiment.name, {}).get(grid[0].algorithm, "")
        for role, item in outcome.used_best_worst(grid).items():
            rows.append(
                [
                    outcome.setups[item].label,
                    role if role == "used" else f"{role} of {len(grid)}",
                    pretty_settings(item, outcome),
                    with_margin(outcome.accuracy(item)),
                    _fallback_share(outcome, item),
                    papers_best if role == "best" else "",
                ]
            )
    accuracy = _accuracy_column(outcome)
    columns = ["Algorithm", "Setting", "Values", accuracy, "RG fall-back", "The paper's best"]
    title = "Table 4: settings of the predictors"
    return [Table("table_4", title, columns, rows, str(experiment.source))]


def ranked_configurations(outcome: Outcome, figures: Sequence[FigureSpec]) -> list[Configuration]:
    """List the figures' configurations from the best. Of a grid, only the paper's own counts."""
    configurations = (
        arm.configuration
        for figure in figures
        for arm in figure.arms_on(outcome.experiment)
        if figure.chart != "robustness" or arm.configuration.is_default
    )
    return outcome.best_first(list(dict.fromkeys(configurations)))


def _accuracy_column(outcome: Outcome) -> str:
    return f"{outcome.measure_name.capitalize()} (%)"


def _fallback_share(outcome: Outcome, configuration: Configuration) -> str:
    share = estimate(outcome.finals(configuration)["fallback_share"]).mean
    return "" if isnan(share) else f"{share:.1%}"
