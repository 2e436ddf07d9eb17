"""What is submitted to a user's executor for a trial, and what that does wherever it runs."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from socket import gethostname
from typing import Any, NamedTuple

from simnas.search.executors.base import Ending, Reporter
from simnas.search.executors.channels import UNREACHABLE, Address
from simnas.search.executors.pickling import Pickled, TaskCopy
from simnas.search.executors.process_tree import new_mark
from simnas.search.executors.processes import ProcessExecutor
from simnas.search.results.outcome import Outcome
from simnas.search.state.trial import Trial

AT_HOME: dict[tuple[int, str], Callable[[], "Finished"]] = {}
"""Each training by its search's process and its ticket. In that process it needs no channel."""

_kept = threading.local()  # A worker keeps its copy of the task from one trial to the next.


class Finished(NamedTuple):
    """What a task returns. It has no trial, whose cell the executor may be unable to pickle."""

    ending: Ending
    late_steps: tuple[Any, ...] = ()
    """The reports of a task that could not reach the search."""


HALTED = Finished(Ending(Outcome(None, None, None)))


@dataclass(repr=False, eq=False)  # An executor may log its task, and hash it.
class Submission:
    """One trial for another process. Its questions are the ticket, a run's mark, and any step.

    Dask may run a task twice, so each run has a mark of its own, and first asks whether to begin.
    """

    ticket: str
    search_id: str
    task: Pickled
    trial: Pickled
    address: Address | None
    timeout: float | None

    def train(self) -> Finished:
        if train_at_home := AT_HOME.get((os.getpid(), self.ticket)):
            return train_at_home()
        mark = new_mark()
        with ExitStack() as stack:
            ask = None
            with suppress(*UNREACHABLE):
                ask = stack.enter_context(self.address.connect()) if self.address else None
            if ask is None:
                return self._train_alone(mark)
            if ask([self.ticket, mark, None]):
                return HALTED
            return Finished(self._train(lambda *step: ask([self.ticket, mark, step]), mark))

    def _train_alone(self, mark: str) -> Finished:
        steps = []

        def keep(*step: Any) -> bool:
            steps.append(step)
            return False

        ending = self._train(keep, mark)
        return Finished(ending, tuple(steps))

    def _train(self, report: Reporter, mark: str) -> Ending:
        if self.timeout is None:
            if getattr(_kept, "search_id", None) != self.search_id:
                _kept.task, _kept.search_id = TaskCopy(self.task), self.search_id
            ending = _kept.task.train(_kept.task.unpickled(self.trial), report, mark)
        else:
            ending = train_with_timeout(self.task, self.trial, report, self.timeout)
        return ending._replace(worker=f"{gethostname()}:{threading.get_native_id()}")


def train_with_timeout(task: Pickled, trial: Pickled, report: Reporter, timeout: float) -> Ending:
    """Train in a new worker process, since an executor cannot kill a task."""
    # Dask's workers are daemons, which may have no children lest those be orphaned. The watchdog
    # sees to it that ours is not.
    multiprocessing.current_process().daemon = False
    with closing(ProcessExecutor(task, lambda _: trial, [{}], timeout)) as workers:
        workers.start(Trial(None, trial.what), report)
        while True:
            for _, ending in workers.collect(seconds=0.1):
                return ending._replace(started=None)  # This host's clock may differ.
