"""A call of `Search.run` whose trials are trained by workers, several at a time."""

import logging
from contextlib import closing
from time import sleep
from typing import TYPE_CHECKING

from simnas.algorithms.base import Exhausted, Waiting
from simnas.search.budget import Budget
from simnas.search.executors.base import Ending, Workers
from simnas.search.executors.training import Task
from simnas.search.one_run import OneRun
from simnas.search.sharing import SECONDS_BETWEEN_LOOKS, OthersAtWork
from simnas.search.signals import HeldInterrupt

if TYPE_CHECKING:
    from simnas.search.ask_tell import Search

_log = logging.getLogger("simnas")
_PATIENCE = 0.1  # Timeouts, deaths and Ctrl-C are noticed within this many seconds.
_IDLE = (
    "The algorithm waits for results before it goes on, so some workers are idle. "
    "'subo', 're' and 'rs' keep them all busy"
)
_NO_STOPPING = (
    "No trial is stopped early, since this executor hands in a trial's steps only at its end. "
    "Use jobs without an executor to stop trials, or stopper=None to silence this"
)


class ParallelRun(OneRun):
    """Asks and tells as `OneRun` does, but starts the next trial whenever a worker is idle."""

    def __init__(self, search: "Search", task: Task, budget: Budget, workers: Workers) -> None:
        super().__init__(search, task, budget)
        self._workers = workers
        self._said: set[str] = set()

    def _drive(self) -> None:
        with closing(self._workers), HeldInterrupt() as interrupt:
            may_ask = True  # An algorithm that had no cell is not asked again before a result.
            while not interrupt.is_due:
                if may_ask and self._has_room():
                    may_ask = self._start_one()
                    patience = 0.0
                elif self._running:
                    patience = _PATIENCE
                else:
                    return
                if self._tell_ended(patience):
                    may_ask = True
                    self._stop_at_long_row()
            self._tell_ended(patience=0)

    def _has_room(self) -> bool:
        """Say whether a worker is idle, and the running trials leave some of the budget."""
        return len(self._running) < self._workers.size and self._share_spent(with_running=True) < 1

    def _start_one(self) -> bool:
        """Start a trial, and say whether it is worth asking again before a result."""
        try:
            trial = self._ask_at_once()
        except OthersAtWork:
            if self._running:  # The workers' steps need their answers in the meantime.
                self._tell_ended(SECONDS_BETWEEN_LOOKS)
            else:
                sleep(SECONDS_BETWEEN_LOOKS)
            return True
        except Exhausted:
            return False
        except Waiting:
            if not self._running:  # It waits for a trial that the user has asked for.
                raise
            self._say_once(_IDLE)
            return False
        self._workers.start(trial)
        return True

    def _tell_ended(self, patience: float) -> bool:
        """Tell the results that have come in, and say whether there were any."""
        before = len(self._running)
        for ending in self._workers.collect(patience):
            self._keep_late_steps(ending)
            self._finish(ending.trial, ending.outcome)
        self._show_progress()
        return len(self._running) < before

    def _keep_late_steps(self, ending: Ending) -> None:
        """Store the curve of a trial that has run to its end, which it is too late to stop."""
        if ending.late_steps and self._search._stopping.stopper is not None:
            self._say_once(_NO_STOPPING)
        for step in ending.late_steps:
            self._search._report(ending.trial, *step, may_stop=False)

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            _log.warning(message)
