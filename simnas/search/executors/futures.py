"""The workers of a user's `concurrent.futures` executor.

An executor can neither kill a task nor talk to it. So a task with a timeout trains in a worker
process of its own, which it can kill, and a task in another process hands in its steps at the end.
"""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import closing
from socket import gethostname
from threading import current_thread, get_native_id
from typing import Any, NamedTuple

from simnas.search.executors.base import Ending, Reporter
from simnas.search.executors.base import Executor as Base
from simnas.search.executors.pickling import Parcel
from simnas.search.executors.processes import ProcessExecutor
from simnas.search.executors.training import Task
from simnas.search.results.outcome import Outcome
from simnas.search.state.trial import Trial
from simnas.support.errors import InputError


class _Finished(NamedTuple):
    outcome: Outcome
    worker: str
    late_steps: list[Any]


class FuturesExecutor(Base):
    """Keeps up to `size` tasks in an executor, which stays the user's to shut down."""

    def __init__(
        self,
        task: Task,
        executor: Executor,
        size: int,
        timeout: float | None,
    ) -> None:
        self.size = size
        self._reporters: dict[Trial, Reporter] = {}
        self._executor = executor
        self._timeout = timeout
        self._has_threads = isinstance(executor, ThreadPoolExecutor)
        stays_here = self._has_threads and timeout is None
        self._task = task if stays_here else Parcel.of("the objective", task)
        self._running: dict[Future[_Finished], Trial] = {}

    def start(self, trial: Trial, report: Reporter) -> None:
        self._reporters[trial] = report
        try:
            if self._has_threads:
                future = self._executor.submit(self._train_in_thread, trial)
            else:
                assert isinstance(self._task, Parcel)
                parcel = Parcel.of(f"the cell {trial.cell}", trial)
                future = self._executor.submit(_train_afar, self._task, parcel, self._timeout)
        except RuntimeError as error:  # It is broken, or was shut down.
            raise _unusable(error) from error
        self._running[future] = trial

    def collect(self, patience: float) -> Iterator[Ending]:
        wait(self._running, patience, FIRST_COMPLETED)
        refusal = None
        for future in [future for future in self._running if future.done()]:
            trial = self._running.pop(future)
            try:
                yield self._ending_of(trial, future)
            except InputError as error:  # The other results are handed in first.
                refusal = error
        if refusal:
            raise refusal

    def close(self) -> None:
        for future in self._running:
            future.cancel()

    def _ending_of(self, trial: Trial, future: Future[_Finished]) -> Ending:
        try:
            error = future.exception()
        except CancelledError as cancelled:
            raise _unusable(cancelled) from cancelled
        if isinstance(error, BrokenExecutor):  # It does not say which trial is to blame.
            raise _unusable(error) from error
        if isinstance(error, InputError):
            raise error
        if error:  # Dask, for one, gives up on a task that has killed several workers.
            return Ending(trial, Outcome.of_error(error, None))
        outcome, worker, late_steps = future.result()
        for step in late_steps:
            self._reporters[trial](*step)
        return Ending(trial, outcome, worker)

    def _train_in_thread(self, trial: Trial) -> _Finished:
        outcome = _train(self._task, trial, self._reporters[trial], self._timeout)
        return _Finished(outcome, current_thread().name, [])


def _unusable(error: BaseException) -> InputError:
    return InputError(
        f"the executor takes no more trials: {error!r}. The unfinished ones stay pending, so run "
        "again with a new executor; with jobs and no executor, a crash fails only its own trial"
    )


def _train_afar(task: Parcel, trial: Parcel, timeout: float | None) -> _Finished:
    steps: list[Any] = []

    def keep(step: int, result: Any, seconds: float | None) -> bool:
        steps.append((step, result, seconds))
        return False

    outcome = _train(task, trial.open(), keep, timeout)
    return _Finished(outcome, f"{gethostname()}:{get_native_id()}", steps)


def _train(task: Task | Parcel, trial: Trial, report: Reporter, timeout: float | None) -> Outcome:
    if isinstance(task, Task):
        return task.train_apart(trial, report).outcome
    if timeout is None:
        return task.open().train_apart(trial, report).outcome
    # Dask's workers are daemons, which may have no children lest those be orphaned. The keeper
    # sees to it that ours is not.
    multiprocessing.current_process().daemon = False
    with closing(ProcessExecutor(task, [{}], timeout)) as workers:
        workers.start(trial, report)
        while True:
            for ending in workers.collect(patience=0.1):
                return ending.outcome
