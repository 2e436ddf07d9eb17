"""Checking `run`'s arguments about workers, and making the executor that they ask for."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from simnas.search.executors.base import Executor
from simnas.search.executors.inline import InlineExecutor
from simnas.search.executors.resources import environments
from simnas.search.executors.training import Task
from simnas.support.errors import InputError, excerpt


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
        return InlineExecutor(task.train)

    # These load joblib, which a search in one process does without.
    from simnas.search.executors.futures import FuturesExecutor
    from simnas.search.executors.pickling import TaskPickler
    from simnas.search.executors.processes import ProcessExecutor

    if executor is not None:
        if devices is not None:
            raise InputError("devices cannot reach an executor's workers; give those their GPUs")
        return FuturesExecutor(task, _checked_executor(executor), jobs, timeout)
    variables, pickler = environments(jobs, devices), TaskPickler(task)
    return ProcessExecutor(pickler.task, pickler.pickled, variables, timeout)


def _checked_executor(executor: Any) -> Any:
    if hasattr(executor, "get_executor"):  # A Dask client's own futures are of another kind.
        return executor.get_executor(pure=False)
    if isinstance(executor, type) or not hasattr(executor, "submit"):
        raise InputError(
            "executor must be a concurrent.futures executor or a Dask client, "
            f"such as ThreadPoolExecutor(4), not {excerpt(executor)}"
        )
    return executor
