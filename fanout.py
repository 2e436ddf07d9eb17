"""Fans the seeds of every configuration out over processes, and stores runs as they arrive."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from joblib import Parallel, delayed, effective_n_jobs
from tqdm import tqdm

from benchmarks.base import Benchmark
from experiments import Budget, Configuration, Experiment
from results import Store
from runner import Run, run_search

_SEEDS_A_TASK = 50
_WARM_UP = Budget(queries=45)  # enough to reach every kernel
# Editing these cannot change a run, so stored runs outlive it.
_PRESENTATION = {
    "run_all",
    "commands",
    "outputs",
    "charts",
    "plots",
    "tables",
    "summaries",
    "simnas",
}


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
    size = min(_SEEDS_A_TASK, -(-len(seeds) // effective_n_jobs(jobs)))
    tasks = [
        Task(configuration, part)
        for configuration in configurations
        for part in _missing(seeds, store.seeds(experiment, configuration), size)
    ]
    if not tasks:
        return
    tasks.sort(key=lambda task: task.seeds.start)  # mixed, so the bar's estimate is right early

    # With a cold cache each worker would compile the kernels for itself.
    for algorithm in {task.configuration.algorithm for task in tasks}:
        run_search(benchmark, Configuration(algorithm), _WARM_UP, seed=0)

    total = len(configurations) * len(seeds)
    stored = total - sum(len(task.seeds) for task in tasks)
    calls = (delayed(_run_task)(benchmark, experiment.budget, task) for task in tasks)
    with (
        tqdm(total=total, initial=stored, unit=" runs", smoothing=0.02, mininterval=1) as bar,
        Parallel(jobs, return_as="generator_unordered", batch_size=1) as parallel,
    ):
        for configuration, runs in parallel(calls):
            store.save_runs(experiment, configuration, runs)
            bar.update(len(runs))


def _missing(seeds: range, stored: set[int], size: int) -> Iterator[range]:
    """Stretches of at most `size` consecutive seeds that are not stored."""
    for is_stored, group in groupby(seeds, stored.__contains__):
        if not is_stored:
            stretch = list(group)
            for first in stretch[::size]:
                yield range(first, min(first + size, stretch[-1] + 1))


def _run_task(benchmark: Benchmark, budget: Budget, task: Task) -> tuple[Configuration, list[Run]]:
    configuration, seeds = task
    return configuration, [run_search(benchmark, configuration, budget, seed) for seed in seeds]
