"""The processes that work is spread over: this machine's, or those of a Dask cluster."""

import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from threading import Thread
from time import sleep
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend
from tqdm import tqdm

from simnas.support.errors import InputError, require_extra
from simnas.support.garbage import collect_rarely
from simnas.support.grant import cores

Value = TypeVar("Value")

_SECONDS_FOR_A_SCHEDULER = 15


@contextmanager
def workers(jobs: int, scheduler: str | None = None, users_code: str = "") -> Iterator[Parallel]:
    """Open a `Parallel` that yields results as they arrive.

    It has `jobs` processes on this machine, or else the workers of the Dask `scheduler`. Processes
    are reused from an earlier call only if `users_code`, a digest, is the same, since they would
    otherwise keep an older version of a user's module.
    """
    options = {"return_as": "generator_unordered", "batch_size": 1}
    # Neither of these warnings helps a user. In the first, joblib has taken mapped arrays for a
    # leak and replaced the worker, which loses no work. The second counts cancelled tasks.
    warnings.filterwarnings(
        "ignore", "A worker stopped while some jobs|[0-9]+ tasks", module="joblib"
    )
    if scheduler is None:
        arguments = (os.getpid(), users_code)
        count = cores() if jobs == -1 else jobs
        with Parallel(count, initializer=_serve, initargs=arguments, **options) as parallel:
            yield parallel
        return
    require_extra("dask", "--scheduler")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_SECONDS_FOR_A_SCHEDULER)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {scheduler} ({error}); start it, or check the address"
        ) from None
    with client, parallel_config("dask"):
        if not client.nthreads():
            print(f"Waiting for a worker to join {scheduler}.", file=sys.stderr)
            client.wait_for_workers(1)
        # While the cluster has only one thread, joblib would do all the work in this process.
        backend, _ = get_active_backend()
        count_threads = backend.effective_n_jobs
        backend.effective_n_jobs = lambda n_jobs: max(count_threads(n_jobs), 2)
        # All tasks are sent at once, so that workers who join later find work.
        with Parallel(-1, pre_dispatch="all", **options) as parallel:
            yield parallel


@contextmanager
def meanwhile(parallel: Parallel, calls: Iterable[Any]) -> Iterator[None]:
    """Have the workers make those calls while the block runs."""
    results = parallel(list(calls))
    yield
    list(results)


def importing(parallel: Parallel, function: object) -> AbstractContextManager[None]:
    """Have the workers start and import that function while the block runs."""
    # Unpickling the function imports its module, and `callable` then does next to nothing.
    calls = [delayed(callable)(function)] * effective_n_jobs(parallel.n_jobs)
    return meanwhile(parallel, calls)


def by_seed(
    parallel: Parallel, measure: Callable[[int], dict[str, Value]], seeds: Sequence[int]
) -> dict[str, list[Value]]:
    """Call `measure` for each seed, and list each value that it names in the seeds' order."""
    calls = (delayed(_with_seed)(measure, seed) for seed in seeds)
    found = dict(tqdm(parallel(calls), total=len(seeds), unit=" draws"))
    return {name: [found[seed][name] for seed in seeds] for name in found[seeds[0]]}


def _with_seed(measure: Callable[[int], Value], seed: int) -> tuple[int, Value]:
    return seed, measure(seed)


def _serve(parent: int, _: str) -> None:
    """Leave Ctrl-C to the parent, which ends its workers, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            sleep(0.5)
        os._exit(1)

    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows a launcher stands between the two, so the parent cannot be watched in this way.
    if os.getppid() == parent:
        Thread(target=watch, daemon=True).start()
