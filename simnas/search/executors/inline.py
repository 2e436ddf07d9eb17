"""Training in the search's own thread, one trial after another."""

from collections import deque
from collections.abc import Iterator

from simnas.search.executors.base import Ending, Executor, HaltableReporter, Reporter
from simnas.search.executors.training import Task
from simnas.search.state.trial import Trial


class InlineExecutor(Executor):
    trains_here = True

    def __init__(self, task: Task) -> None:
        self._task = task
        self._waiting: deque[Trial] = deque()
        self._reporters: dict[Trial, HaltableReporter] = {}

    def start(self, trial: Trial, report: Reporter) -> None:
        self._waiting.append(trial)
        self._reporters[trial] = HaltableReporter(report)

    def collect(self, patience: float) -> Iterator[Ending]:
        while self._waiting:
            trial = self._waiting.popleft()
            ending = self._task.train(trial, self._reporters[trial])
            del self._reporters[trial]
            yield ending

    def halt(self, trial: Trial) -> None:
        if reporter := self._reporters.get(trial):
            reporter.is_halted = True
