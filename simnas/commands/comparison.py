"""`compare`: any algorithms on any benchmarks, through the runner and reports of `run_all.py`."""

import re
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from numbers import Integral, Real
from os import PathLike
from tempfile import TemporaryDirectory
from typing import Any

from simnas.algorithms.catalogue import make_algorithm
from simnas.algorithms.goal import Goal
from simnas.benchmarks.base import Benchmark
from simnas.benchmarks.loading import load_benchmark
from simnas.commands.defaults import MAX_QUERIES, check_seconds
from simnas.commands.shared_options import MAX_SEEDS
from simnas.experiments.methods import ComparedMethod, Sweeps, check_sweeps, swept
from simnas.experiments.plan import COMPARE, Arm, Experiment, Plan
from simnas.experiments.store import Store
from simnas.experiments.studies.comparison_figures import comparison_figures
from simnas.reports.folder import check_outputs, write_outputs
from simnas.reports.outcomes import outcomes_of
from simnas.reports.results import Results
from simnas.run_all import fan_out
from simnas.search.budget import Budget
from simnas.support.errors import InputError
from simnas.support.files import expanded

DEFAULT_QUERIES, DEFAULT_SEEDS = 100, 50


def compare(
    benchmarks: Mapping[str, Benchmark | str] | Benchmark | str,
    algorithms: Iterable[Any],
    *,
    queries: int | None = None,
    seconds: float | None = None,
    steps: int | str | None = None,
    seeds: int | range = DEFAULT_SEEDS,
    settings: Sweeps | None = None,
    baseline: str | type | None = None,
    noise_free: bool = False,
    out: str | PathLike[str] | None = None,
    jobs: int = -1,
    scheduler: str | None = None,
    command: str | None = None,
) -> Results:
    """Run every algorithm on every benchmark for many seeds, and return the results.

    Args:
        benchmarks: The benchmarks by the names that the results are to use, or a single one.
            Each is what `load_table` or `load_benchmark` returns, a `FunctionBenchmark`, or a
            built-in one's name.
        algorithms: Names such as "subo", "optuna:TPESampler" or "mine.py:Mine", or subclasses of
            `Algorithm`. A pair such as ("re", {"population": 10}) changes that one's settings.
            "subo+auto" or ("subo", {"stopper": "auto"}) adds a stopper.
        queries: A run's budget in trainings, which is 100 unless another budget is given.
        seconds: A run's budget in training time, on benchmarks that have times.
        steps: A run's budget in steps, on tables of learning curves. "10x" is as many steps as
            10 full trainings take on each table.
        seeds: How many seeds to run from 0, or a range of them.
        settings: Changes such as {"re.population": [10, 30]}. Every value in a list is tried.
        baseline: The algorithm that the others are tested against; by default each leader.
        noise_free: Whether a query gives the mean of a cell's repeats, and not one of them.
        out: A folder for the runs, charts and report. Runs that it holds are not made again.
        jobs: The number of processes, or -1 for one on each core.
        scheduler: The address of a Dask cluster to run on instead.
        command: The command line that the report shows; by default this process's.
    """
    seed_range, budget = checked_seeds(seeds), _checked_budget(queries, seconds)
    if steps is not None and (queries, seconds) != (None, None):
        raise InputError("give one budget: queries, seconds or steps")
    methods = _methods(algorithms, settings or {})
    opened = opened_benchmarks(benchmarks, noise_free)
    for benchmark in opened.values():
        benchmark.require_whole_space()
    experiments = [
        experiment_of(name, benchmark, budget if steps is None else _in_steps(steps, benchmark))
        for name, benchmark in opened.items()
    ]
    arms = [Arm.of(method) for method in methods]
    _refuse_namesakes(arms)
    plan = Plan.of(
        COMPARE,
        experiments,
        comparison_figures(experiments, arms),
        [benchmark.space for benchmark in opened.values()],
        methods,
        baseline=baseline.__name__ if isinstance(baseline, type) else baseline,
        command=command,
    )
    for benchmark, experiment in zip(opened.values(), experiments, strict=True):
        _refuse_single_minded(methods, benchmark, experiment.budget)
    with TemporaryDirectory() if out is None else nullcontext(out) as folder:
        store = Store.create(expanded(folder), opened.values())
        check_outputs(store, plan)
        fan_out(plan, list(opened.values()), seed_range, store, jobs, scheduler, methods)
        if out is not None:
            write_outputs(store, plan, seed_range, jobs, quiet=command is None)
        return Results(outcomes_of(store, plan, seed_range))


def checked_seeds(seeds: int | range) -> range:
    chosen = range(seeds) if isinstance(seeds, Integral) else seeds
    is_valid = isinstance(chosen, range) and chosen.step == 1 and chosen.start >= 0
    if not (is_valid and 1 <= len(chosen) <= MAX_SEEDS):  # type: ignore[arg-type]
        raise InputError(
            f"seeds is a number from 1 to {MAX_SEEDS:,}, or a range such as range(1000, 1050), "
            f"not {seeds!r}"
        )
    return chosen  # type: ignore[return-value]


def _checked_budget(queries: int | None, seconds: float | None) -> Budget:
    if seconds is not None:
        if queries is not None or not (isinstance(seconds, Real) and seconds > 0):
            raise InputError("give either queries, or seconds above 0")
        return Budget(seconds=float(seconds))
    queries = DEFAULT_QUERIES if queries is None else queries
    if not (isinstance(queries, Integral) and 1 <= queries <= MAX_QUERIES):
        raise InputError(f"queries is a whole number from 1 to {MAX_QUERIES:,}, not {queries!r}")
    return Budget(queries=int(queries))


def _in_steps(steps: int | str, benchmark: Benchmark) -> Budget:
    """Return a budget of that many steps, or for "10x" of 10 trainings of the mean length."""
    if not (parts := re.fullmatch(r"([1-9][0-9]{0,8})(x?)", str(steps))):
        raise InputError(
            f"steps is a whole number from 1, or a number of full trainings like 10x, not {steps!r}"
        )
    lengths = benchmark.curve_lengths()
    if benchmark.noise_free:
        raise InputError("a budget in steps replays single trainings; leave out --noise-free")
    count = round(int(parts[1]) * (lengths.mean() if parts[2] else 1))
    if count < lengths.min():
        raise InputError(
            f"no training of {benchmark.source} ends within {count:,} steps, and the budget is "
            f"for all trainings together; for {count:,} full trainings, write {count}x"
        )
    return Budget(steps=count)


def _methods(algorithms: Iterable[Any], sweeps: Sweeps) -> list[ComparedMethod]:
    is_one = isinstance(algorithms, str | type)
    listed = [algorithms] if is_one else list(algorithms)
    if not listed or isinstance(algorithms, Mapping):
        raise InputError('give the algorithms as a list, such as ["subo", "rs"]')
    for entry in listed:
        if isinstance(entry, tuple) and not (len(entry) == 2 and isinstance(entry[1], Mapping)):
            raise InputError('a pair is an algorithm and its changes: ("re", {"population": 10})')
    check_sweeps(listed, sweeps)
    return swept(listed, sweeps, scale_free=True)


def opened_benchmarks(benchmarks: Any, noise_free: bool) -> dict[str, Benchmark]:
    """Return copies of the benchmarks by name, so that the user's own keep their noise."""
    if isinstance(benchmarks, Benchmark | str):
        benchmarks = {benchmarks if isinstance(benchmarks, str) else benchmarks.name: benchmarks}
    if not (isinstance(benchmarks, Mapping) and benchmarks):
        raise InputError('give the benchmarks by name, such as {"mine": load_table(...)}')
    opened = {}
    for name, given in benchmarks.items():
        benchmark = load_benchmark(given) if isinstance(given, str) else given
        if not isinstance(benchmark, Benchmark):
            mend = "wrap it in FunctionBenchmark" if callable(given) else "open it with load_table"
            raise InputError(f"{name} is a {type(given).__name__}; {mend} first")
        opened[str(name)] = benchmark.seeded(0)
        opened[str(name)].noise_free |= noise_free
    return opened


def experiment_of(name: str, benchmark: Benchmark, budget: Budget) -> Experiment:
    if budget.seconds:
        check_seconds(budget.seconds, benchmark)
    title = benchmark.space.title if benchmark.source.builtin else name
    axis = "steps" if budget.steps else "seconds" if budget.seconds else "queries"
    return Experiment.of(name, title, benchmark, budget, axis)


def _refuse_namesakes(arms: list[Arm]) -> None:
    labels = [arm.label for arm in arms]
    for label in labels:
        if labels.count(label) > 1:
            raise InputError(
                f"two different methods are called {label}; rename one class, or give the objects "
                "in their settings a __repr__ that tells them apart"
            )


def _refuse_single_minded(
    methods: list[ComparedMethod], benchmark: Benchmark, budget: Budget
) -> None:
    """Refuse a method that cannot weigh the benchmark's objectives, before the others have run."""
    goal = Goal(len(benchmark.source.objectives))
    for method in methods if goal.objectives > 1 else ():
        settings = method.settings(benchmark.space, budget)
        try:
            make_algorithm(method.algorithm, benchmark.space, 0, settings, goal).close()
        except InputError:
            raise
        except Exception:
            continue  # The runner reports a fault in a user's class, and goes on with the others.
