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
from tqdm import tqdm

from simnas.support.errors import InputError, require_extra
from simnas.support.garbage import collect_rarely

Figure = TypeVar("Figure")

_PATIENCE = 15  # seconds, for a scheduler to answer


@contextmanager
def workers(jobs: int, scheduler: str | None = None) -> Iterator[Parallel]:
    """A `Parallel` that yields results as they arrive."""
    options = {"return_as": "generator_unordered", "batch_size": 1}
    # joblib takes mapped arrays for a leak and replaces the worker, which loses no work. It also
    # counts the tasks that an error or Ctrl-C cancelled.
    warnings.filterwarnings(
        "ignore", "A worker stopped while some jobs|[0-9]+ tasks", module="joblib"
    )
    if scheduler is None:
        with Parallel(jobs, initializer=_serve, initargs=(os.getpid(),), **options) as parallel:
            yield parallel
        return
    require_extra("dask", "--scheduler")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_PATIENCE)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {scheduler} ({error}); start it, or check the address"
        ) from None
    with client, parallel_config("dask"):
        if not client.nthreads():
            print(f"Waiting for a worker to join {scheduler}.", file=sys.stderr)
            client.wait_for_workers(1)
        # All at once, so that workers who join later find work.
        with Parallel(-1, pre_dispatch="all", **options) as parallel:
            yield parallel


@contextmanager
def meanwhile(parallel: Parallel, calls: Iterable[Any]) -> Iterator[None]:
    """The workers make those calls while the block runs."""
    results = parallel(list(calls))
    yield
    list(results)


def importing(parallel: Parallel, function: object) -> AbstractContextManager[None]:
    """The workers start and import that function while the block runs."""
    calls = [delayed(callable)(function)] * effective_n_jobs(parallel.n_jobs)
    return meanwhile(parallel, calls)


def by_seed(
    parallel: Parallel, measure: Callable[[int], dict[str, Figure]], seeds: Sequence[int]
) -> dict[str, list[Figure]]:
    """Each figure that `measure` names, in the order of the seeds."""
    calls = (delayed(_with_seed)(measure, seed) for seed in seeds)
    found = dict(tqdm(parallel(calls), total=len(seeds), unit=" draws"))
    return {name: [found[seed][name] for seed in seeds] for name in found[seeds[0]]}


def _with_seed(measure: Callable[[int], Figure], seed: int) -> tuple[int, Figure]:
    return seed, measure(seed)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, which ends its workers, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            sleep(0.5)
        os._exit(1)

    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:  # not on Windows, where a launcher stands between them
        Thread(target=watch, daemon=True).start()
