"""Training in the search's own thread, one trial after another."""

from collections.abc import Iterator

from simnas.search.executors.base import Ending, Executor, Reporter
from simnas.search.executors.training import Task
from simnas.search.state.trial import Trial


class InlineExecutor(Executor):
    trains_here = True

    def __init__(self, task: Task) -> None:
        self._task = task
        self._waiting: list[tuple[Trial, Reporter]] = []

    def start(self, trial: Trial, report: Reporter) -> None:
        self._waiting.append((trial, report))

    def collect(self, patience: float) -> Iterator[Ending]:
        while self._waiting:
            yield self._task.train(*self._waiting.pop())
