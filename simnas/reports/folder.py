"""Turns stored runs into the files of the output folder, and prints their tables."""

from collections.abc import Sequence

from filelock import FileLock
from joblib import Parallel, delayed
from tabulate import tabulate

from simnas.experiments.plan import Experiment, Plan
from simnas.experiments.store import Store
from simnas.experiments.workers import importing, meanwhile, workers
from simnas.reports.csv_files import write_chart_data, write_runs, write_tables
from simnas.reports.drawing import draw
from simnas.reports.exhibits import charts_of, tables_of
from simnas.reports.labels import provenance
from simnas.reports.outcomes import Outcome
from simnas.reports.page import write_report
from simnas.reports.parts import Chart, Table
from simnas.support.errors import InputError

_FEW_FIGURES = 2  # That many are drawn before a worker could even start.


def write_outputs(store: Store, plan: Plan, seeds: Sequence[int] | None, jobs: int) -> None:
    """Draw the plan from the runs of `seeds`, or else of all seeds that it has in full."""
    with workers(jobs if len(plan.exhibits) > _FEW_FIGURES else 1) as parallel:
        with importing(parallel, draw):
            outcomes = [
                Outcome(store, plan, experiment, seeds or _stored_seeds(store, plan, experiment))
                for experiment in plan.experiments
            ]
            charts = charts_of(plan.exhibits, outcomes)
            tables = {outcome: tables_of(plan.exhibits, outcome) for outcome in outcomes}
        with FileLock(store.root / "outputs.lock"):
            _write_files(store, plan, charts, tables, parallel)

    for outcome, own_tables in tables.items():
        for table in own_tables:
            print(f"\n{table.title}\n{tabulate(table.rows, table.columns, disable_numparse=True)}")
        if outcome.configurations:
            print(f"\n{provenance(outcome)}")
    drawn = ", ".join(["report.html", *(f"figure_{chart.name}" for chart in charts)])
    print(f"Wrote {drawn} to {store.out}")


def _write_files(
    store: Store,
    plan: Plan,
    charts: list[Chart],
    tables: dict[Outcome, list[Table]],
    parallel: Parallel,
) -> None:
    out, outcomes = store.out, list(tables)
    all_tables = [table for own_tables in tables.values() for table in own_tables]
    # Figures of two sources must never lie side by side. The runs behind the old ones are kept.
    if store.has_plan() and store.plan().experiments != plan.experiments:
        store.remove_outputs()
    store.save_plan(plan)
    # The names are noted first, so that an interruption leaves no file that is not on the list.
    names = ["report.html", "runs.csv", *(f"{table.name}.csv" for table in all_tables)]
    names += [f"figure_{chart.name}.{kind}" for chart in charts for kind in ("png", "pdf", "csv")]
    store.add_outputs(names)

    largest_first = sorted(charts, key=lambda chart: -len(chart.panels))
    drawings = (delayed(draw)(chart, out / f"figure_{chart.name}") for chart in largest_first)
    with meanwhile(parallel, drawings):
        if any(outcome.configurations for outcome in outcomes):
            write_runs(out / "runs.csv", outcomes)
        write_tables(out, all_tables)
        for chart in charts:
            write_chart_data(out / f"figure_{chart.name}.csv", chart)
    write_report(out, tables, charts)


def _stored_seeds(store: Store, plan: Plan, experiment: Experiment) -> list[int]:
    """List the seeds that are stored for every configuration of the experiment."""
    stored = [store.seeds(experiment, item) for item in plan.configurations(experiment)]
    if not stored:
        return []
    if not (common := set.intersection(*stored)):
        raise InputError(f"{store.out} lacks runs for those figures; run without --redraw")
    return sorted(common)
