"""Training in the search's own thread, one trial after another."""

from collections.abc import Callable, Iterator

from simnas.search.executors.base import Ending, Executor, Reporter
from simnas.search.state.trial import Trial


class InlineExecutor(Executor):
    trains_here = True

    def __init__(self, train: Callable[[Trial, Reporter], Ending]) -> None:
        self._train = train
        self._waiting: list[tuple[Trial, Reporter]] = []

    def start(self, trial: Trial, report: Reporter) -> None:
        self._waiting.append((trial, report))

    def collect(self, seconds: float) -> Iterator[tuple[Trial, Ending]]:
        while self._waiting:
            trial, report = self._waiting.pop(0)
            yield trial, self._train(trial, report)
