"""Regenerates the papers' figures: chooses the configurations, runs their seeds, and draws.

    python run_all.py --bench 101

A configuration is an algorithm (`suade.py`, `suals.py` or a baseline) with its settings. SuADE and
SuALS encode cells with `encoding.py`, link them in `network.py`, and guess their accuracy with
`predictors.py`. Each configuration runs for 500 seeds, which joblib spreads over the cores.

The imports stand inside the functions, so that --help and a wrong call do not wait for Numba.
"""

import shlex
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from simnas.commands.figure_options import check_redraw, make_parser
from simnas.support.errors import InputError

if TYPE_CHECKING:
    from simnas.benchmarks.base import Benchmark
    from simnas.experiments.methods import ComparedMethod
    from simnas.experiments.plan import Plan
    from simnas.experiments.store import Store
    from simnas.experiments.studies.study import Measure


def regenerate(options: Namespace, command: str) -> None:
    """Make every run that the figures need and the output folder lacks, then draw them."""
    from simnas.commands.defaults import data_by_space, folder_of, seeds_of
    from simnas.commands.planning import make_plan, measures_of
    from simnas.experiments.head_start import compiling_searches
    from simnas.experiments.store import Store
    from simnas.reports.folder import check_outputs, write_outputs

    with compiling_searches(next(iter(data_by_space(options))), options.jobs):
        # 1. Choose the configurations.
        plan, benchmarks, methods = make_plan(options, command)
        seeds, measures = seeds_of(options), measures_of(options, benchmarks)
        store = Store.create(folder_of(options), benchmarks)
        check_outputs(store, plan)

        # 2. Fan their seeds out with joblib.
        fan_out(plan, benchmarks, seeds, store, options.jobs, options.scheduler, methods, measures)

    # 3. Draw the figures.
    write_outputs(store, plan, seeds, options.jobs)


def fan_out(
    plan: "Plan",
    benchmarks: Sequence["Benchmark"],
    seeds: range,
    store: "Store",
    jobs: int,
    scheduler: str | None,
    own_methods: Sequence["ComparedMethod"] = (),
    measures: Mapping[str, "Measure"] | None = None,
) -> None:
    """Run and store every seed of the plan that is not stored yet. `compare` uses this too."""
    from joblib import delayed

    from simnas.experiments.fanout import missing_tasks, run_seeds, store_runs
    from simnas.experiments.plan import methods_of
    from simnas.experiments.workers import workers

    failures = []
    with workers(jobs, scheduler, plan.users_code) as parallel:
        for benchmark, experiment in zip(benchmarks, plan.experiments, strict=True):
            methods = methods_of(plan.configurations(experiment), own_methods)
            # A task is up to 100 seeds of one configuration, or of a few that share their runs.
            tasks = missing_tasks(benchmark, experiment, methods, seeds, store, parallel)
            batches = parallel(delayed(run_seeds)(benchmark, task) for task in tasks)
            failures += store_runs(batches, tasks, store)

            # Some figures show a measurement that is no search, such as distances between cells.
            for name in plan.measurements(experiment):
                assert measures, "a plan with measurements needs their functions"
                measured = measures[name](benchmark, experiment, seeds, parallel)
                store.save_measurement(experiment, name, measured)
    if failures:
        raise InputError(f"{failures[0]}. Mend that and run again; the finished runs are kept")


def redraw(options: Namespace) -> None:
    """Draw the figures from the stored runs: of the seeds asked for, or else of all."""
    from simnas.commands.defaults import folder_of, seeds_of
    from simnas.commands.planning import narrowed_plan
    from simnas.experiments.store import Store
    from simnas.reports.folder import write_outputs

    check_redraw(options)
    store = Store(folder_of(options))
    plan = narrowed_plan(store.plan(), options)
    all_seeds = options.seeds is None and options.first_seed is None
    write_outputs(store, plan, None if all_seeds else seeds_of(options), options.jobs)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command with those arguments, or else the process's. Return its exit status."""
    parser = make_parser()
    options = parser.parse_args(arguments)
    if options.redraw:
        return parser.status_of(lambda: redraw(options))
    command = shlex.join(["simnas", *(sys.argv[1:] if arguments is None else arguments)])
    return parser.status_of(lambda: regenerate(options, command))


if __name__ == "__main__":
    sys.exit(main())
