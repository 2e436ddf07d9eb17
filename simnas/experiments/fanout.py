"""Splits the seeds of every configuration into tasks for the workers, and stores their runs."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from math import ceil
from time import perf_counter
from typing import NamedTuple

from joblib import Parallel, effective_n_jobs
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from simnas.benchmarks.base import Benchmark
from simnas.experiments.code_identity import code_digest
from simnas.experiments.configurations import Configuration
from simnas.experiments.plan import Experiment
from simnas.experiments.run_record import Run
from simnas.experiments.runner import run_search
from simnas.experiments.store import Store
from simnas.experiments.workers import importing
from simnas.search.driver import Budget
from simnas.support.errors import InputError

_MOST_SEEDS_IN_A_TASK = 100
_MOST_SECONDS_IN_A_TASK = 5
_SECONDS_WORTH_A_WARNING = 60
_REHEARSAL = Budget(queries=45)  # That reaches all kernels but the rarely needed ones.
_thread_pools = cache(ThreadpoolController)


class Task(NamedTuple):
    """Consecutive seeds of one configuration, which one worker runs."""

    experiment: Experiment
    configuration: Configuration
    seeds: range


def missing_tasks(
    benchmark: Benchmark,
    experiment: Experiment,
    configurations: Sequence[Configuration],
    seeds: range,
    store: Store,
    parallel: Parallel,
) -> list[Task]:
    """List the tasks that make every run which the store lacks, in a good order to start them."""
    stored = {item: store.seeds(experiment, item) for item in configurations}
    unfinished = [item for item in configurations if not stored[item].issuperset(seeds)]
    if not unfinished:
        return []
    print(
        f"{experiment.title}: {len(configurations)} configurations × {len(seeds):,} seeds, "
        f"{experiment.budget} each. A first run compiles its kernels.",
        file=sys.stderr,
    )
    with importing(parallel, run_seeds), _thread_pools().limit(limits=1):
        seconds_a_run = {item: _rehearse(benchmark, experiment, item) for item in unfinished}

    worker_count = effective_n_jobs(parallel.n_jobs)
    tasks = []
    for item in unfinished:
        size = min(
            _MOST_SEEDS_IN_A_TASK,
            _MOST_SECONDS_IN_A_TASK / seconds_a_run[item],
            len(seeds) / worker_count,
        )
        stretches = _missing_stretches(seeds, stored[item], ceil(size))
        tasks += [Task(experiment, item, stretch) for stretch in stretches]
    work = sum(seconds_a_run[task.configuration] * len(task.seeds) for task in tasks)
    _warn_if_long(work / worker_count, worker_count)

    # Configurations are mixed, so that the progress bar's estimate is right early. Within each
    # round the slow ones go first, so that no worker is left alone with one at the end.
    def round_and_speed(task: Task) -> tuple[int, float]:
        return task.seeds.start // _MOST_SEEDS_IN_A_TASK, -seconds_a_run[task.configuration]

    return sorted(tasks, key=round_and_speed)


def run_seeds(benchmark: Benchmark, task: Task) -> tuple[Task, list[Run]]:
    """Do one task, in a worker. The task comes back too, since results arrive in any order."""
    experiment = task.experiment
    if code_digest(experiment.encoder) != experiment.code:
        raise InputError(
            "a worker has another simnas or encoder than this command; "
            "install the same one everywhere, and start the workers again"
        )
    configuration = task.configuration.with_encoder(experiment.encoder)
    # The matrices are small and every core has a worker, so threads would only get in the way.
    with _thread_pools().limit(limits=1):
        runs = [run_search(benchmark, configuration, experiment.budget, s) for s in task.seeds]
    return task, runs


def store_runs(
    results: Iterable[tuple[Task, list[Run]]], tasks: Sequence[Task], store: Store
) -> None:
    """Store the results of `tasks` as they arrive, so that an interruption loses little."""
    total = sum(len(task.seeds) for task in tasks)
    with tqdm(total=total, unit=" runs", smoothing=0, mininterval=1, disable=not total) as bar:
        for task, runs in results:
            store.save_runs(task.experiment, task.configuration, runs)
            bar.update(len(runs))


def _rehearse(benchmark: Benchmark, experiment: Experiment, configuration: Configuration) -> float:
    """Compile its kernels and fill its caches for the workers. Return what a run will take."""
    configuration = configuration.with_encoder(experiment.encoder)
    run_search(benchmark, configuration, _REHEARSAL, seed=0)
    start = perf_counter()
    run = run_search(benchmark, configuration, _REHEARSAL, seed=0)
    share_of_a_run = experiment.budget.share_spent(run.queries, run.seconds)
    return (perf_counter() - start) / max(share_of_a_run, 1e-6)


def _missing_stretches(seeds: range, stored: set[int], size: int) -> Iterator[range]:
    """Yield stretches of at most `size` consecutive seeds that are not stored."""
    for is_stored, group in groupby(seeds, stored.__contains__):
        if not is_stored:
            gap = list(group)
            for first in gap[::size]:
                yield range(first, min(first + size, gap[-1] + 1))


def _warn_if_long(seconds: float, worker_count: int) -> None:
    if seconds > _SECONDS_WORTH_A_WARNING:
        minutes = seconds / 60
        duration = f"{minutes:.0f} min" if minutes < 90 else f"{minutes / 60:.1f} hours"
        print(
            f"With {worker_count} processes this will take about {duration}. "
            "Fewer --seeds take less, and finished runs are kept if you stop it.",
            file=sys.stderr,
        )
