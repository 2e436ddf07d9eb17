"""Turns stored runs into the files of the output folder."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from filelock import FileLock
from joblib import Parallel, delayed
from tabulate import tabulate

from simnas.experiments.store import Plan, Store
from simnas.experiments.studies.paper import ROBUSTNESS_FIGURES, Experiment
from simnas.experiments.studies.poster import TITLES
from simnas.experiments.workers import importing, meanwhile, workers
from simnas.reports.curves import papers_chart
from simnas.reports.drawing import draw
from simnas.reports.few_shot_ranking import cate_chart, few_shot_chart
from simnas.reports.labels import provenance
from simnas.reports.outcomes import Outcome
from simnas.reports.page import write_report
from simnas.reports.parts import Chart
from simnas.reports.summaries import (
    RUN_COLUMNS,
    Table,
    run_rows,
    summary,
    table_4,
    write_chart_data,
    write_csv,
)
from simnas.reports.verdicts import ablation_table, cate_tables, few_shot_table, leader_table
from simnas.support.errors import InputError

_FEW_FIGURES = 2  # are drawn before a worker could start


def write_outputs(store: Store, plan: Plan, seeds: Sequence[int] | None, jobs: int) -> None:
    """Draw `plan` from the runs of `seeds`; by default, of all seeds that it has in full."""
    with workers(jobs if len(plan.figures) > _FEW_FIGURES else 1) as parallel:
        with importing(parallel, draw):
            outcomes = [
                Outcome(store, experiment, seeds or _stored_seeds(store, plan, experiment))
                for experiment in plan.experiments
            ]
            charts = [_chart(name, plan, outcomes) for name in plan.figures if name != "ablation"]
            tables = [(outcome, _tables(plan, outcome)) for outcome in outcomes]
        with FileLock(store.out / "runs" / "outputs.lock"):
            _write_files(store, plan, charts, tables, parallel)

    for outcome, own in tables:
        for table in own:
            print(f"\n{table.title}\n{tabulate(table.rows, table.columns, disable_numparse=True)}")
        if plan.configurations(outcome.experiment):
            print(f"\n{provenance(outcome)}")
    drawn = ", ".join(["report.html", *(f"figure_{item.name}" for item in charts)])
    print(f"Wrote {drawn} to {store.out}")


def _write_files(
    store: Store,
    plan: Plan,
    charts: list[Chart],
    tables: list[tuple[Outcome, list[Table]]],
    parallel: Parallel,
) -> None:
    out, all_tables = store.out, [table for _, own in tables for table in own]
    _remove_outputs_of_other_experiments(store, plan)
    store.save_plan(plan)
    # Noted first, so that an interruption leaves no file that a later command would not know.
    store.add_outputs(
        ["report.html", "runs.csv", *(f"{table.name}.csv" for table in all_tables)]
        + [f"figure_{item.name}.{kind}" for item in charts for kind in ("png", "pdf", "csv")]
    )
    largest_first = sorted(charts, key=lambda item: -len(item.panels))
    with meanwhile(parallel, (delayed(draw)(c, out / f"figure_{c.name}") for c in largest_first)):
        if any(map(plan.configurations, plan.experiments)):
            rows = (row for outcome, _ in tables for row in run_rows(plan, outcome))
            write_csv(out / "runs.csv", RUN_COLUMNS, rows)
        _write_tables(out, all_tables)
        for item in charts:
            write_chart_data(out / f"figure_{item.name}.csv", item)
    write_report(out, plan, tables, charts)


def _stored_seeds(store: Store, plan: Plan, experiment: Experiment) -> list[int]:
    stored = [store.seeds(experiment, item) for item in plan.configurations(experiment)]
    if stored and not set.intersection(*stored):
        raise InputError(f"{store.out} lacks runs for those figures; run without --redraw")
    return sorted(set.intersection(*stored)) if stored else []


def _chart(figure: str, plan: Plan, outcomes: list[Outcome]) -> Chart:
    if figure == "few-shot":
        return few_shot_chart(outcomes)
    if figure in TITLES:
        return cate_chart(figure, outcomes)
    return papers_chart(figure, outcomes, plan.algorithms)


def _tables(plan: Plan, outcome: Outcome) -> list[Table]:
    if TITLES.keys() & plan.figures:
        return cate_tables(outcome, plan.figures)
    if "few-shot" in plan.figures:
        return [few_shot_table(outcome)]
    if "ablation" in plan.figures:
        return [ablation_table(outcome)]
    configurations = plan.configurations(outcome.experiment)
    defaults = [item for item in configurations if item.is_default]
    figures = set(plan.figures) & set(outcome.protocol.figures)
    gridded = sorted(name for figure, name in ROBUSTNESS_FIGURES.items() if figure in figures)
    tables = [table_4(outcome, gridded)] if gridded else []
    tables += [summary(outcome, defaults)] if defaults else []
    return tables + ([leader_table(outcome, defaults)] if len(defaults) > 1 else [])


def _write_tables(out: Path, tables: list[Table]) -> None:
    for name, group in groupby(sorted(tables, key=lambda table: table.name), lambda t: t.name):
        parts = list(group)
        columns = list(dict.fromkeys(column for part in parts for column in part.columns))
        rows = (
            [*(cells.get(column, "") for column in columns), part.source]
            for part in parts
            for cells in (dict(zip(part.columns, row, strict=True)) for row in part.rows)
        )
        write_csv(out / f"{name}.csv", [*columns, "Source"], rows)


def _remove_outputs_of_other_experiments(store: Store, plan: Plan) -> None:
    """Figures of two sources never lie side by side. The runs behind the old ones are kept."""
    if store.has_plan() and store.plan().experiments != plan.experiments:
        store.remove_outputs()
