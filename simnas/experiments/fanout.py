"""Splits the seeds of every configuration into tasks for the workers, and stores their runs."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, groupby
from math import ceil
from operator import attrgetter
from time import perf_counter
from typing import NamedTuple

from joblib import Parallel, effective_n_jobs
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from simnas.benchmarks.base import Benchmark
from simnas.experiments.code_identity import code_digest
from simnas.experiments.configurations import Configuration
from simnas.experiments.contenders import Contender
from simnas.experiments.plan import Experiment
from simnas.experiments.run_record import Run
from simnas.experiments.runner import run_searches
from simnas.experiments.shared_runs import Family, families, holds_for_greater_n_min
from simnas.experiments.store import Store
from simnas.experiments.workers import importing
from simnas.search.budget import Budget
from simnas.support.errors import InputError
from simnas.support.users_code import describe_error

_MOST_SEEDS_IN_A_TASK = 100
_MOST_SECONDS_IN_A_TASK = 5
_SECONDS_WORTH_A_WARNING = 60
_REHEARSED_QUERIES = 45  # That many reach all kernels but the rarely needed ones.
_thread_pools = cache(ThreadpoolController)


class Task(NamedTuple):
    """Consecutive seeds of one family of contenders, which one worker runs."""

    experiment: Experiment
    family: Family
    seeds: range


class Batch(NamedTuple):
    """One contender's runs from a task. It says what it is of, since tasks end in any order."""

    experiment: Experiment
    configuration: Configuration
    runs: list[Run]
    failure: str | None = None
    """Why a user's code ended the task before its last seed."""


def missing_tasks(
    benchmark: Benchmark,
    experiment: Experiment,
    contenders: Sequence[Contender],
    seeds: range,
    store: Store,
    parallel: Parallel,
) -> list[Task]:
    """List the tasks that make every run which the store lacks, in a good order to start them."""
    lacking: dict[frozenset[int], list[Contender]] = {}
    for contender in contenders:
        if missing := frozenset(seeds) - store.seeds(experiment, contender.configuration):
            lacking.setdefault(missing, []).append(contender)
    if not lacking:
        return []
    print(
        f"{experiment.title}: {sum(map(len, lacking.values()))} × {len(seeds):,} runs "
        f"(configurations × seeds), {experiment.budget} each.",
        file=sys.stderr,
    )
    unfinished = {
        family: missing
        for missing, alike in lacking.items()
        for family in families(alike, benchmark.space, experiment.budget)
    }
    stand_in = benchmark.stand_in()
    with importing(parallel, run_seeds), _thread_pools().limit(limits=1):
        # The paper's algorithms are listed first. A head start may still be compiling those.
        seconds_a_seed = {
            family: _rehearse(stand_in, Task(experiment, family, seeds[:1]))
            for family in reversed(unfinished)
        }

    worker_count = effective_n_jobs(parallel.n_jobs)
    tasks = []
    for family, missing in unfinished.items():
        size = min(
            # A rehearsal on a stand-in does not tell how long a run will take.
            _MOST_SEEDS_IN_A_TASK if stand_in is benchmark else 1,
            _MOST_SECONDS_IN_A_TASK / seconds_a_seed[family],
            len(seeds) / worker_count,
        )
        stretches = _missing_stretches(seeds, missing, ceil(size))
        tasks += [Task(experiment, family, stretch) for stretch in stretches]
    work = sum(seconds_a_seed[task.family] * len(task.seeds) for task in tasks)
    _warn_if_long(work / worker_count, worker_count)

    # Configurations are mixed, so that the progress bar's estimate is right early. Within each
    # round the slow ones go first, so that no worker is left alone with one at the end.
    def round_and_speed(task: Task) -> tuple[int, float]:
        return task.seeds.start // _MOST_SEEDS_IN_A_TASK, -seconds_a_seed[task.family]

    return sorted(tasks, key=round_and_speed)


def run_seeds(benchmark: Benchmark, task: Task) -> list[Batch]:
    """Do one task, in a worker."""
    experiment = task.experiment
    if code_digest(experiment.encoder) != experiment.code:
        raise InputError(
            "a worker has another simnas or encoder than this command; "
            "install the same one everywhere, and start the workers again"
        )
    for contender in task.family:
        contender.check_files()
    # The matrices are small and every core has a worker, so threads would only get in the way.
    with _thread_pools().limit(limits=1):
        return _run(benchmark, task, experiment.budget)


def store_runs(results: Iterable[list[Batch]], tasks: Sequence[Task], store: Store) -> list[str]:
    """Store the runs of `tasks` as they arrive, so that an interruption loses little.

    Return the first failure of each configuration that had one.
    """
    failures: dict[Configuration, str] = {}
    total = sum(len(task.family) * len(task.seeds) for task in tasks)
    with tqdm(total=total, unit=" runs", smoothing=0, mininterval=1, disable=not total) as bar:
        for experiment, configuration, runs, failure in chain.from_iterable(results):
            if runs:
                store.save_runs(experiment, configuration, runs)
                bar.update(len(runs))
            if failure and configuration not in failures:
                failures[configuration] = failure
                bar.write(f"{failure}. The other runs go on.", file=sys.stderr)
    return list(failures.values())


def _run(benchmark: Benchmark, task: Task, budget: Budget) -> list[Batch]:
    """Run each contender on those of the task's seeds for which no earlier one's run holds."""
    batches: list[Batch] = []
    shared: dict[int, Run] = {}
    for contender in task.family:
        seeds = [seed for seed in task.seeds if seed not in shared]
        batch = _run_one(benchmark, task.experiment, contender, seeds, budget)
        runs = sorted([*shared.values(), *batch.runs], key=attrgetter("seed"))
        batches.append(batch._replace(runs=runs))
        shared |= {run.seed: run for run in batch.runs if holds_for_greater_n_min(run)}
    return batches


def _run_one(
    benchmark: Benchmark,
    experiment: Experiment,
    contender: Contender,
    seeds: Sequence[int],
    budget: Budget,
) -> Batch:
    """Run those seeds. An exception in a user's method ends them, with the runs so far."""
    runs: list[Run] = []
    try:
        for run in run_searches(benchmark, contender, budget, seeds, experiment.encoder):
            runs.append(run)
    except Exception as error:
        if not contender.configuration.code:
            if isinstance(error, InputError):
                raise InputError(f"{contender.label} on {experiment.name}: {error}") from error
            raise
        where = f"on {experiment.name} with seed {seeds[len(runs)]}"
        failure = f"{contender.label} failed {where}: {describe_error(error)}"
        return Batch(experiment, contender.configuration, runs, failure)
    return Batch(experiment, contender.configuration, runs)


def _rehearse(benchmark: Benchmark, task: Task) -> float:
    """Compile a task's kernels and fill its caches for the workers. Return a seed's seconds."""
    budget = task.experiment.budget
    queries = min(_REHEARSED_QUERIES, budget.queries or _REHEARSED_QUERIES)
    rehearsal = Budget(queries=queries, steps=budget.steps)
    if not task.family[0].configuration.code:
        # Compiling must not be timed. Another's method may be too slow to be rehearsed twice.
        _run(benchmark, task, rehearsal)
    start = perf_counter()
    runs = _run(benchmark, task, rehearsal)[0].runs
    spent = [budget.share_spent(run.queries, run.seconds, run.steps) for run in runs]
    share_of_a_run = spent[0] if spent else 1
    return (perf_counter() - start) / max(share_of_a_run, 1e-6)


def _missing_stretches(seeds: range, missing: frozenset[int], size: int) -> Iterator[range]:
    """Yield stretches of at most `size` consecutive seeds that are missing."""
    for is_missing, group in groupby(seeds, missing.__contains__):
        if is_missing:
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
