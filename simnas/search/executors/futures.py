"""The workers of a user's `concurrent.futures` executor, or of a Dask cluster."""

import logging
import os
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from threading import current_thread
from typing import Any
from uuid import uuid4

from simnas.search.executors.base import Ending, Executor, Reporter
from simnas.search.executors.channels import Channel, DaskChannel, LocalChannel
from simnas.search.executors.pickling import TaskPickler
from simnas.search.executors.process_tree import kill_all, marked, with_descendants
from simnas.search.executors.submission import (
    AT_HOME,
    HALTED,
    Finished,
    Submission,
    train_with_timeout,
)
from simnas.search.executors.training import Task
from simnas.search.results.outcome import Outcome
from simnas.search.state.trial import Trial
from simnas.support.errors import InputError

_log = logging.getLogger("simnas")


@dataclass
class _Training:
    trial: Trial
    reporter: Reporter
    is_halted: bool = False
    future: futures.Future[Finished] = field(default_factory=futures.Future)
    mark: str | None = None
    """That of its latest run in another process. The reports of an earlier run do not count."""

    def report(self, step: int, value: Any, seconds: float | None) -> bool:
        """Pass a step on, until the search says to halt or the executor is closed."""
        if not self.is_halted and self.reporter(step, value, seconds):
            self.is_halted = True
        return self.is_halted

    def kill_orphans(self) -> None:
        """Kill what that run has left on this machine, since its worker has died."""
        if self.mark:
            kill_all(with_descendants(marked(self.mark)))


class FuturesExecutor(Executor):
    """Keeps up to `size` tasks in an executor, which stays the user's to shut down."""

    def __init__(
        self, task: Task, executor: futures.Executor, jobs: int | None, timeout: float | None
    ) -> None:
        self.size = jobs or _size_of(executor)
        self._task, self._executor, self._timeout = task, executor, timeout
        self._has_threads = isinstance(executor, futures.ThreadPoolExecutor)
        self._pickler = None if self._has_threads and timeout is None else TaskPickler(task)
        self._id = uuid4().hex
        self._trainings: dict[str, _Training] = {}  # Each is under its ticket.
        self._channel: Channel | None = None
        self._error: Exception | None = None  # A report in the channel's thread has raised it.
        self._has_warned = False

    def start(self, trial: Trial, report: Reporter) -> None:
        ticket, training = uuid4().hex, _Training(trial, report)
        self._trainings[ticket] = training
        try:
            training.future = self._executor.submit(self._work(ticket, training))
        except RuntimeError as error:  # It is broken, or was shut down.
            raise _unusable(error) from error

    def collect(self, seconds: float) -> Iterator[tuple[Trial, Ending]]:
        tickets = {training.future: ticket for ticket, training in self._trainings.items()}
        futures.wait(tickets, seconds, futures.FIRST_COMPLETED)
        for ticket in [ticket for future, ticket in tickets.items() if future.done()]:
            training = self._forget(ticket)
            try:
                yield training.trial, self._ending_of(training)
            except InputError as error:  # The other results are handed in first.
                self._error = self._error or error
        if self._error:
            raise self._error

    def close(self) -> None:
        for training in map(self._forget, list(self._trainings)):
            training.is_halted = True
            training.future.cancel()
        if self._channel:
            self._channel.close()

    def _work(self, ticket: str, training: _Training) -> Callable[[], Finished]:
        if self._has_threads:
            return partial(self._train_here, training)
        assert self._pickler is not None
        AT_HOME[os.getpid(), ticket] = partial(self._train_here, training)
        if self._channel is None and (client := _dask_client(self._executor)):
            self._channel = DaskChannel(self._answer, client)
        elif self._channel is None:
            with suppress(OSError):  # The tasks then hand in their steps at the end.
                self._channel = LocalChannel(self._answer)
        task, trial = self._pickler.task, self._pickler.pickled(training.trial)
        address = self._channel.address if self._channel else None
        return Submission(ticket, self._id, task, trial, address, self._timeout).train

    def _train_here(self, training: _Training) -> Finished:
        if training.is_halted:
            return HALTED
        if self._pickler and self._timeout:
            task, trial = self._pickler.task, self._pickler.pickled(training.trial)
            ending = train_with_timeout(task, trial, training.report, self._timeout)
        else:
            ending = self._task.train(training.trial, training.report, is_apart=True)
        return Finished(ending._replace(worker=current_thread().name))

    def _answer(self, question: Any) -> bool:
        """Hear that a run begins, or has reached a step. Return True if it should leave."""
        ticket, mark, step = question
        if not (training := self._trainings.get(ticket)):
            return True
        if step is None:
            training.kill_orphans()
            training.mark = mark
            return training.is_halted
        try:
            return mark != training.mark or training.report(*step)
        except Exception as error:
            self._error = error
            return True

    def _forget(self, ticket: str) -> _Training:
        AT_HOME.pop((os.getpid(), ticket), None)
        return self._trainings.pop(ticket)

    def _ending_of(self, training: _Training) -> Ending:
        try:
            error = training.future.exception()
        except futures.CancelledError as cancelled:
            raise _unusable(cancelled) from cancelled
        if isinstance(error, InputError):
            raise error
        if error:
            training.kill_orphans()
            if isinstance(error, futures.BrokenExecutor):  # It does not say which trial did it.
                raise _unusable(error) from error
            # Dask, for one, gives up on a task whose workers have died, and does not say of what.
            return Ending(Outcome.of_error(error, None), hides_sigterm=True)
        ending, late_steps = training.future.result()
        if late_steps and not self._has_warned:
            self._has_warned = True
            _log.warning(
                "The executor's workers cannot reach the search, so trainings run to their end "
                "before their steps are judged. For early stopping across machines, use Dask"
            )
        for step in late_steps:
            training.report(*step)
        return ending


def _dask_client(executor: Any) -> Any:
    """Return the client behind one of Dask's executors, and None for any other."""
    is_of_dask = type(executor).__module__.startswith("distributed.")
    return executor._client if is_of_dask else None


def _size_of(executor: futures.Executor) -> int:
    """Return how many tasks it runs at once. No public attribute of an executor says so."""
    client = _dask_client(executor)
    size = sum(client.nthreads().values()) if client else getattr(executor, "_max_workers", None)
    if not size:
        raise InputError("this executor's number of workers is unknown; give it as jobs")
    return size


def _unusable(error: BaseException) -> InputError:
    return InputError(
        f"the executor takes no more trials: {error!r}. The unfinished ones stay pending, so run "
        "again with a new executor; with jobs and no executor, a crash fails only its own trial"
    )
