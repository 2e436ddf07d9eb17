"""Fans the seeds of every configuration out over workers, and stores runs as they arrive."""

import sys
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from math import ceil
from time import perf_counter
from typing import NamedTuple

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from simnas.benchmarks.base import Benchmark
from simnas.experiments.code_identity import code_digest
from simnas.experiments.configurations import Configuration
from simnas.experiments.runner import Run, run_search
from simnas.experiments.store import Store
from simnas.experiments.studies.paper import Budget, Experiment
from simnas.experiments.workers import importing
from simnas.support.errors import InputError

_SEEDS_A_TASK, _SECONDS_A_TASK = 100, 5  # at most
_WARM_UP = Budget(queries=45)  # enough to reach all but the rarely needed kernels
_thread_pools = cache(ThreadpoolController)


class Task(NamedTuple):
    configuration: Configuration
    seeds: range


def fan_out(
    benchmark: Benchmark,
    experiment: Experiment,
    configurations: Sequence[Configuration],
    seeds: range,
    store: Store,
    parallel: Parallel,
) -> None:
    """Run and store every seed of every configuration that the store does not yet have."""
    stored = {item: store.seeds(experiment, item) for item in configurations}
    unfinished = [item for item in configurations if not stored[item].issuperset(seeds)]
    if not unfinished:
        return
    workers = effective_n_jobs(parallel.n_jobs)
    with importing(parallel, _run_task), _thread_pools().limit(limits=1):
        costs = {item: _rehearse(benchmark, experiment, item) for item in unfinished}
    tasks = []
    for item in unfinished:
        size = min(_SEEDS_A_TASK, _SECONDS_A_TASK / costs[item], len(seeds) / workers)
        tasks += [Task(item, part) for part in _missing(seeds, stored[item], ceil(size))]
    seconds = sum(costs[task.configuration] * len(task.seeds) for task in tasks) / workers
    if seconds > 60:
        print(
            f"With {workers} processes this will take about {_duration(seconds)}. "
            "Fewer --seeds or --figures take less, and finished runs are kept if you stop it.",
            file=sys.stderr,
        )
    # Mixed, so that the bar's estimate is right early; and the slow ones first, so none ends late.
    tasks.sort(key=lambda task: (task.seeds.start // _SEEDS_A_TASK, -costs[task.configuration]))

    total = len(configurations) * len(seeds)
    done = total - sum(len(task.seeds) for task in tasks)
    calls = (delayed(_run_task)(benchmark, experiment, task) for task in tasks)
    with tqdm(total=total, initial=done, unit=" runs", smoothing=0, mininterval=1) as bar:
        for configuration, runs in parallel(calls):
            store.save_runs(experiment, configuration, runs)
            bar.update(len(runs))


def _rehearse(benchmark: Benchmark, experiment: Experiment, configuration: Configuration) -> float:
    """Compile its kernels and fill its caches, so that workers need not. Return a run's seconds."""
    configuration = configuration.with_encoder(experiment.encoder)
    run_search(benchmark, configuration, _WARM_UP, seed=0)
    start = perf_counter()
    run = run_search(benchmark, configuration, _WARM_UP, seed=0)
    share = experiment.budget.share_spent(run.queries, run.seconds)
    return (perf_counter() - start) / max(share, 1e-6)


def _missing(seeds: range, stored: set[int], size: int) -> Iterator[range]:
    """Stretches of at most `size` consecutive seeds that are not stored."""
    for is_stored, group in groupby(seeds, stored.__contains__):
        if not is_stored:
            stretch = list(group)
            for first in stretch[::size]:
                yield range(first, min(first + size, stretch[-1] + 1))


def _run_task(
    benchmark: Benchmark, experiment: Experiment, task: Task
) -> tuple[Configuration, list[Run]]:
    if code_digest(experiment.encoder) != experiment.code:
        raise InputError(
            "a worker has another simnas or encoder than this command; "
            "install the same one everywhere, and start the workers again"
        )
    configuration = task.configuration.with_encoder(experiment.encoder)
    with _thread_pools().limit(limits=1):  # the matrices are small, and the cores are taken
        runs = [run_search(benchmark, configuration, experiment.budget, s) for s in task.seeds]
    return task.configuration, runs


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
