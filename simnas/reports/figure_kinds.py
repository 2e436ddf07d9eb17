"""The kinds of chart and table that a plan's figures may name.

Stored plans hold these names, so a kind can be added but never renamed or removed.
"""

from collections.abc import Callable, Sequence
from functools import partial

from simnas.experiments.plan import FigureSpec
from simnas.reports.curves import accuracy_chart, correlation_chart, robustness_chart
from simnas.reports.few_shot_ranking import few_shot_chart, few_shot_table
from simnas.reports.front_chart import front_chart
from simnas.reports.labels import AXES
from simnas.reports.outcomes import Outcome
from simnas.reports.pair_profiles import distance_chart
from simnas.reports.parts import Chart, Table
from simnas.reports.standings import (
    average_rank_chart,
    critical_difference_chart,
    progress_chart,
    standings_table,
)
from simnas.reports.summaries import (
    best_settings_table,
    early_summary_table,
    leader_table,
    summary_table,
)
from simnas.reports.verdicts import ablation_table, claims_table, early_claims_table, encoder_tables

CHARTS: dict[str, Callable[[FigureSpec, Sequence[Outcome]], Chart]] = {
    "curves": accuracy_chart,
    "panels": accuracy_chart,
    "robustness": robustness_chart,
    "correlations": correlation_chart,
    "hamming": distance_chart,
    "jaccard": distance_chart,
    "distributions": distance_chart,
    "few-shot": few_shot_chart,
    **{
        f"{measure} by {axis}": progress_chart
        for measure in ("value", "rank", "regret", "missed")
        for axis in AXES
    },
    "front": front_chart,
    "places": average_rank_chart,
    "critical difference": critical_difference_chart,
}
# Each of these is made once, from all the figures that name it.
SHARED_TABLES: dict[str, Callable[..., list[Table]]] = {
    "best settings": best_settings_table,
    "summary": summary_table,
    "summary at 50 queries": partial(early_summary_table, queries=50),
    "leader": leader_table,
    "standings": standings_table,
}
# Each of these is made for every figure that names it.
OWN_TABLES: dict[str, Callable[[Outcome, FigureSpec], list[Table]]] = {
    "claims": claims_table,
    "claims at 50 queries": partial(early_claims_table, queries=50),
    "ablation": ablation_table,
    "encoders": encoder_tables,
    "few-shot": few_shot_table,
}


def charts_of(figures: Sequence[FigureSpec], outcomes: Sequence[Outcome]) -> list[Chart]:
    charts = []
    for figure in figures:
        if figure.chart:
            shown = [outcome for outcome in outcomes if figure.comparisons_on(outcome.experiment)]
            charts.append(CHARTS[figure.chart](figure, shown))
    return charts


def tables_of(figures: Sequence[FigureSpec], outcome: Outcome) -> list[Table]:
    """Make the tables of one benchmark, the shared ones first."""
    figures = [figure for figure in figures if figure.comparisons_on(outcome.experiment)]
    tables = []
    for kind, make_shared in SHARED_TABLES.items():
        if contributors := [figure for figure in figures if kind in figure.tables]:
            tables += make_shared(outcome, *contributors)
    for figure in figures:
        for kind in figure.tables:
            if kind not in SHARED_TABLES:
                tables += OWN_TABLES[kind](outcome, figure)
    return tables
