"""Turns stored runs into the files of the output folder, and prints their tables."""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock
from joblib import Parallel, delayed, effective_n_jobs
from tabulate import tabulate

from simnas.experiments.plan import COMPARE, Plan
from simnas.experiments.store import Store
from simnas.experiments.workers import meanwhile, workers
from simnas.reports.comparison_page import Report, write_report
from simnas.reports.csv_files import write_chart_data, write_frame, write_runs, write_tables
from simnas.reports.figure_kinds import charts_of, tables_of
from simnas.reports.headline import headlines
from simnas.reports.labels import provenance
from simnas.reports.outcomes import Outcome, outcomes_of
from simnas.reports.parts import Table
from simnas.reports.picture_files import draw, prepare_to_draw
from simnas.reports.standings import overall_table
from simnas.support.files import replacing

_FEW_FIGURES = 2  # That many are drawn before a worker could even start.
_FILES_OF_A_COMPARISON = (
    *("runs.csv", "curves.csv", "summary.csv", "tests.csv", "ranks.csv"),
    *("table_value.tex", "table_rank.tex", "table_regret.tex"),
    *("fronts.csv", "front_curves.csv", "table_missed.tex"),
)


def check_outputs(store: Store, plan: Plan) -> None:
    """Refuse a plan whose outputs would replace a user's file, before its runs are made."""
    store.output_folder().check(_known_names(plan))


def write_outputs(
    store: Store, plan: Plan, seeds: Sequence[int] | None, jobs: int, quiet: bool = False
) -> None:
    """Draw the plan from the runs of `seeds`, or else of all seeds that it has in full."""
    jobs = jobs if len(plan.figures) > _FEW_FIGURES else 1
    with workers(jobs, users_code=plan.users_code) as parallel:
        with meanwhile(parallel, [delayed(prepare_to_draw)()] * effective_n_jobs(jobs)):
            report = _report(plan, outcomes_of(store, plan, seeds))
        with FileLock(store.root / "outputs.lock"):
            _write_files(store, plan, report, parallel)
    if not quiet:
        _print(report, store.out)


def _report(plan: Plan, outcomes: list[Outcome]) -> Report:
    has_overall = plan.study == COMPARE and len(outcomes) > 1
    return Report(
        headlines=headlines(plan.figures, outcomes),
        overall=overall_table(outcomes) if has_overall else None,
        charts=charts_of(plan.figures, outcomes),
        tables={outcome: tables_of(plan.figures, outcome) for outcome in outcomes},
        command=plan.command,
    )


def _write_files(store: Store, plan: Plan, report: Report, parallel: Parallel) -> None:
    tables = [table for own_tables in report.tables.values() for table in own_tables]
    names = {*_known_names(plan), *(f"{table.name}.csv" for table in tables if table.name)}
    folder = store.output_folder()
    folder.check(sorted(names))
    # Figures of two sources must never lie side by side, and a comparison's figures are all of the
    # same methods. The runs behind the old ones are kept.
    is_comparison = plan.study == COMPARE
    if store.has_plan() and (is_comparison or store.plan().experiments != plan.experiments):
        store.remove_outputs()
    store.save_plan(plan)
    # The names are noted first, so that an interruption leaves no file that is not on the list.
    store.add_outputs(names)

    out, outcomes = store.out, list(report.tables)
    largest_first = sorted(report.charts, key=lambda chart: -len(chart.panels))
    drawings = (delayed(draw)(chart, out / f"figure_{chart.name}") for chart in largest_first)
    with folder.writing(names):
        with meanwhile(parallel, drawings):
            if is_comparison:
                _write_numbers(out, outcomes)
            elif any(outcome.configurations for outcome in outcomes):
                write_runs(out / "runs.csv", outcomes)
            write_tables(out, tables)
            for chart in report.charts:
                write_chart_data(out / f"figure_{chart.name}.csv", chart)
        write_report(out, report)


def _known_names(plan: Plan) -> list[str]:
    """List the outputs that can be named before any run is made: all but a study's tables."""
    names = ["report.html"]
    if any(map(plan.configurations, plan.experiments)):
        names.append("runs.csv")
    for figure in plan.figures:
        if figure.chart:
            names += [f"figure_{figure.name}.{kind}" for kind in ("png", "pdf", "csv")]
    return [*names, *_FILES_OF_A_COMPARISON] if plan.study == COMPARE else names


def _write_numbers(out: Path, outcomes: list[Outcome]) -> None:
    """Write what `load_results` gives, as CSV and LaTeX."""
    from simnas.reports.results import Results  # Only a comparison waits for pandas.

    results = Results(outcomes)
    for name in ("runs", "curves", "summary", "tests"):
        write_frame(out / f"{name}.csv", getattr(results, name))
    write_frame(out / "ranks.csv", results.ranks().reset_index())
    measures = ["value"]
    if any(outcome.has_ranks for outcome in outcomes):
        measures.append("rank")
    if any(outcome.has_regret for outcome in outcomes):
        measures.append("regret")
    if any(outcome.has_front for outcome in outcomes):
        measures.append("missed")
        write_frame(out / "fronts.csv", results.fronts)
        write_frame(out / "front_curves.csv", results.front_curves)
    for measure in measures:
        with replacing(out / f"table_{measure}.tex") as temporary:
            temporary.write_text(results.to_latex(measure), encoding="utf-8")


def _print(report: Report, out: Path) -> None:
    for outcome, tables in report.tables.items():
        for table in tables:
            _print_table(table)
        if outcome.configurations:
            print(f"\n{provenance(outcome)}")
    if report.overall:
        _print_table(report.overall)
    for headline in report.headlines:
        for sentence in headline.sentences:
            print(f"\n{sentence}")
    drawn = ", ".join(["report.html", *(f"figure_{chart.name}" for chart in report.charts)])
    print(f"Wrote {drawn} to {out}")


def _print_table(table: Table) -> None:
    print(f"\n{table.title}\n{tabulate(table.rows, table.columns, disable_numparse=True)}")
