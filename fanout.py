"""Fans the seeds of every configuration out over processes, and stores runs as they arrive."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from math import ceil
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from benchmarks.base import Benchmark
from configurations import Configuration
from experiments import Budget, Experiment
from results import Store
from runner import Run, run_search

_SEEDS_A_TASK, _SECONDS_A_TASK = 50, 10  # at most
_WARM_UP = Budget(queries=45)  # enough to reach all but the rarely needed kernels
# Editing these cannot change a run, so stored runs outlive it.
_PRESENTATION = {
    *("run_all", "commands", "outputs", "report", "charts", "plots", "picture_style"),
    *("tables", "study_tables", "significance", "summaries", "simnas", "version"),
}
_thread_pools = cache(ThreadpoolController)


class Task(NamedTuple):
    configuration: Configuration
    seeds: range


def code_digest() -> str:
    """Runs are reused only by the code that made them."""
    root, digest = Path(__file__).parent, hashlib.sha256()
    for pattern in ("*.py", "spaces/*.py", "benchmarks/*.py"):
        for path in sorted(root.glob(pattern)):
            if path.stem not in _PRESENTATION:
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def fan_out(
    benchmark: Benchmark,
    experiment: Experiment,
    configurations: Sequence[Configuration],
    seeds: range,
    store: Store,
    jobs: int,
) -> None:
    """Run and store every seed of every configuration that the store does not yet have."""
    stored = {item: store.seeds(experiment, item) for item in configurations}
    unfinished = [item for item in configurations if not stored[item].issuperset(seeds)]
    if not unfinished:
        return
    workers = effective_n_jobs(jobs)
    algorithms = dict.fromkeys(item.algorithm for item in unfinished)
    costs = {name: _rehearse(benchmark, name, experiment.budget) for name in algorithms}
    tasks = []
    for item in unfinished:
        size = min(_SEEDS_A_TASK, _SECONDS_A_TASK / costs[item.algorithm], len(seeds) / workers)
        tasks += [Task(item, part) for part in _missing(seeds, stored[item], ceil(size))]
    seconds = sum(costs[task.configuration.algorithm] * len(task.seeds) for task in tasks) / workers
    if seconds > 60:
        print(
            f"With {workers} processes this will take about {_duration(seconds)}. "
            "Fewer --seeds or --figures take less, and finished runs are kept if you stop it.",
            file=sys.stderr,
        )
    tasks.sort(key=lambda task: task.seeds.start)  # mixed, so the bar's estimate is right early

    total = len(configurations) * len(seeds)
    done = total - sum(len(task.seeds) for task in tasks)
    calls = (delayed(_run_task)(benchmark, experiment.budget, task) for task in tasks)
    with (
        tqdm(total=total, initial=done, unit=" runs", smoothing=0.02, mininterval=1) as bar,
        Parallel(jobs, return_as="generator_unordered", batch_size=1) as parallel,
    ):
        for configuration, runs in parallel(calls):
            store.save_runs(experiment, configuration, runs)
            bar.update(len(runs))


def _rehearse(benchmark: Benchmark, algorithm: str, budget: Budget) -> float:
    """Compile an algorithm's kernels, so that workers need not. Return the seconds of one run."""
    run_search(benchmark, Configuration(algorithm), _WARM_UP, seed=0)
    start = perf_counter()
    run = run_search(benchmark, Configuration(algorithm), _WARM_UP, seed=0)
    return (perf_counter() - start) / max(budget.share_spent(run.queries, run.seconds), 1e-6)


def _missing(seeds: range, stored: set[int], size: int) -> Iterator[range]:
    """Stretches of at most `size` consecutive seeds that are not stored."""
    for is_stored, group in groupby(seeds, stored.__contains__):
        if not is_stored:
            stretch = list(group)
            for first in stretch[::size]:
                yield range(first, min(first + size, stretch[-1] + 1))


def _run_task(benchmark: Benchmark, budget: Budget, task: Task) -> tuple[Configuration, list[Run]]:
    configuration, seeds = task
    with _thread_pools().limit(limits=1):  # the matrices are small, and the cores are taken
        return configuration, [run_search(benchmark, configuration, budget, seed) for seed in seeds]


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
