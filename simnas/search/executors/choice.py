"""Checking `run`'s arguments about workers, and making the executor that they ask for."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from simnas.search.executors.base import Executor
from simnas.search.executors.inline import InlineExecutor
from simnas.search.executors.training import Task
from simnas.support.errors import InputError, excerpt
from simnas.support.grant import gpus, is_gpu

_MOST_PROCESSES = 512


def choose_executor(
    task: Task,
    jobs: int | None,
    timeout: float | None,
    devices: Iterable[int | str] | None,
    executor: Any,
) -> Executor:
    """Return an executor that has started nothing yet."""
    if jobs is not None and not (isinstance(jobs, Integral) and jobs >= 1):
        raise InputError(f"jobs must be a whole number from 1, not {excerpt(jobs)}")
    if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
        raise InputError(f"timeout must be a number of seconds above 0, not {excerpt(timeout)}")
    if jobs in (None, 1) and timeout is None and devices is None and executor is None:
        return InlineExecutor(task)

    # These load joblib, which a search in one process does without.
    from simnas.search.executors.futures import FuturesExecutor
    from simnas.search.executors.pickling import Parcel
    from simnas.search.executors.processes import ProcessExecutor, environments

    if executor is not None:
        if devices is not None:
            raise InputError("devices cannot reach an executor's workers; give those their GPUs")
        executor = _checked_executor(executor)
        return FuturesExecutor(task, executor, jobs or _size_of(executor), timeout)
    names = [] if devices is None else _device_names(devices)
    jobs = jobs or len(names) or 1
    if jobs > _MOST_PROCESSES:
        raise InputError(f"jobs may be up to {_MOST_PROCESSES}, not {jobs:,}; for more, use Dask")
    if jobs < len(names):
        raise InputError(
            f"jobs={jobs} would leave some of the {len(names)} devices idle; leave jobs out, or "
            "give a worker several devices in one text, such as '0,1'"
        )
    parcel = Parcel.of("the objective", task)
    return ProcessExecutor(parcel, environments(jobs, names), timeout)


def _device_names(devices: Any) -> list[str]:
    """Return each worker's value of CUDA_VISIBLE_DEVICES."""
    is_list = isinstance(devices, Iterable) and not isinstance(devices, str)
    given = list(devices) if is_list else []
    wanted = [
        [part.strip().removeprefix("cuda:") for part in str(device).split(",")] for device in given
    ]
    if not wanted or not all(is_gpu(part) for parts in wanted for part in parts):
        raise InputError(
            f"devices must list GPUs by number or UUID, such as [0, 1], not {excerpt(devices)}"
        )
    return gpus(wanted)


def _checked_executor(executor: Any) -> Any:
    if hasattr(executor, "get_executor"):  # A Dask client's own futures are of another kind.
        return executor.get_executor(pure=False)
    if isinstance(executor, type) or not hasattr(executor, "submit"):
        raise InputError(
            "executor must be a concurrent.futures executor or a Dask client, "
            f"such as ThreadPoolExecutor(4), not {excerpt(executor)}"
        )
    return executor


def _size_of(executor: Any) -> int:
    """Return how many tasks it runs at once. No public attribute of an executor says so."""
    size = getattr(executor, "_max_workers", None)
    if hasattr(executor, "_client"):
        size = sum(executor._client.nthreads().values())
    if not size:
        raise InputError("this executor's number of workers is unknown; give it as jobs")
    return size
