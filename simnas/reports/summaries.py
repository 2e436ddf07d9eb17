"""The tables that a command writes and prints."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import isnan
from pathlib import Path

from simnas.algorithms.catalogue import method
from simnas.experiments.configurations import Configuration, grid
from simnas.experiments.store import Plan
from simnas.reports.labels import pretty_settings
from simnas.reports.outcomes import Estimate, Outcome, estimate
from simnas.reports.parts import Chart
from simnas.support.files import replacing

Value = str | int | float

RUN_COLUMNS = (
    *("algorithm", "settings", "seed", "queries", "seconds", "valid", "test", "kendall"),
    *("cpu_seconds", "architecture", "benchmark", "source"),
)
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


@dataclass(frozen=True)
class Table:
    """For people to read: every value is text."""

    name: str
    title: str
    columns: list[str]
    rows: list[list[str]]
    source: str
    note: str = ""


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Value]]) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        for row in rows:
            writer.writerow([_number(item) if isinstance(item, float) else item for item in row])


def _number(value: float) -> str:
    return "" if isnan(value) else f"{value:.9g}"


def run_rows(plan: Plan, outcome: Outcome) -> Iterator[Sequence[Value]]:
    space, source = outcome.experiment.space, str(outcome.experiment.source)
    for configuration in plan.configurations(outcome.experiment):
        algorithm, settings = configuration.algorithm, configuration.describe(space)
        for run in outcome.runs(configuration):
            spent = (run.seed, run.queries, run.seconds)
            found = (run.valid, run.test, run.kendall, round(run.cpu_seconds, 6), run.architecture)
            yield algorithm, settings, *spent, *found, space, source


def write_chart_data(path: Path, chart: Chart) -> None:
    rows = (
        (panel.title, series.label, *(round(value, 5) for value in point), panel.source)
        for panel in chart.panels
        for series in panel.series
        for point in zip(*(column.tolist() for column in series.curve), strict=True)
    )
    write_csv(path, ("panel", "series", "x", "y", "low", "high", "source"), rows)


def with_margin(value: Estimate, digits: int = 2) -> str:
    if isnan(value.mean):
        return ""
    margin = "" if isnan(value.margin) else f" ± {value.margin:.{digits}f}"
    return f"{value.mean:.{digits}f}{margin}"


def _share(outcome: Outcome, configuration: Configuration) -> str:
    share = estimate(outcome.finals(configuration)["fallback_share"]).mean
    return "" if isnan(share) else f"{share:.1%}"


def summary(outcome: Outcome, configurations: Sequence[Configuration]) -> Table:
    has_both = outcome.experiment.source.has_valid and outcome.experiment.source.has_test
    rows = [
        [
            method(item.algorithm).label,
            with_margin(outcome.accuracy(item)),
            *[with_margin(estimate(100 * outcome.finals(item)["valid"]))] * has_both,
            with_margin(estimate(outcome.finals(item)["kendall"])),
            _share(outcome, item),
            f"{outcome.finals(item)['queries'].mean():.1f}",
            f"{1000 * outcome.finals(item)['cpu_seconds'].mean():.1f}",
        ]
        for item in sorted(configurations, key=lambda item: -outcome.accuracy(item).mean)
    ]
    accuracy = f"{outcome.measure_name.capitalize()} (%)"
    columns = ["Algorithm", accuracy, *["Validation accuracy (%)"] * has_both]
    columns += ["Final Kendall", "RG fall-back", "Queries", "CPU (ms)"]
    title = "Means at the end of the budget, with 95% confidence intervals"
    return Table("summary", title, columns, rows, str(outcome.experiment.source))


def table_4(outcome: Outcome, algorithms: Sequence[str]) -> Table:
    rows = [
        [
            method(algorithm).label,
            f"{role} of {len(grid(algorithm))}" if role != "used" else role,
            pretty_settings(item, outcome),
            with_margin(outcome.accuracy(item)),
            _share(outcome, item),
            _PAPERS_BEST[outcome.experiment.space][algorithm] if role == "best" else "",
        ]
        for algorithm in algorithms
        for role, item in outcome.used_best_worst(algorithm).items()
    ]
    accuracy = f"{outcome.measure_name.capitalize()} (%)"
    columns = ["Algorithm", "Setting", "Values", accuracy, "RG fall-back", "The paper's best"]
    title = "Table 4: settings of the predictors"
    return Table("table_4", title, columns, rows, str(outcome.experiment.source))
