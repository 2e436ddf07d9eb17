"""A call of `Search.run` whose trials are trained by workers, several at a time."""

import logging
from contextlib import closing
from time import monotonic
from typing import TYPE_CHECKING

from simnas.algorithms.base import Exhausted, Waiting
from simnas.search.driver import Budget
from simnas.search.objective import Objective
from simnas.search.one_run import OneRun
from simnas.search.trials import Trial
from simnas.search.workers.base import Workers
from simnas.search.workers.interrupts import HeldInterrupt

if TYPE_CHECKING:
    from simnas.search.ask_tell import Search

_log = logging.getLogger("simnas")
_PATIENCE = 0.1  # Timeouts, deaths and Ctrl-C are noticed within this many seconds.


class ParallelRun(OneRun):
    """Asks and tells as `OneRun` does, but starts the next trial whenever a worker is idle."""

    def __init__(
        self, search: "Search", objective: Objective, budget: Budget, workers: Workers
    ) -> None:
        super().__init__(search, objective, budget)
        self._workers = workers
        self._has_said_idle = False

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
        if len(self._running) >= self._workers.size:
            return False
        with self._search._lock:
            spent = self._account_of(self._search.trials)
            elapsed = sum(monotonic() - start for start in self._running.values())
            spent.pay(elapsed, queries=len(self._search._in_run))
        return spent.share_spent < 1

    def _start_one(self) -> bool:
        """Start a trial, and say whether the algorithm had one."""
        try:
            trial: Trial = self.ask()
        except Exhausted:
            return False
        except Waiting:
            if not self._running:  # It waits for a trial that the user has asked for.
                raise
            self._say_idle()
            return False
        self._workers.start(trial)
        return True

    def _tell_ended(self, patience: float) -> bool:
        """Tell the results that have come in, and say whether there were any."""
        before = len(self._running)
        for ending in self._workers.collect(patience):
            self._finish(ending.trial, ending.outcome)
        self._show_progress()
        return len(self._running) < before

    def _say_idle(self) -> None:
        if not self._has_said_idle:
            self._has_said_idle = True
            _log.warning(
                "The algorithm waits for results before it goes on, so some workers are idle. "
                "'subo', 're' and 'rs' keep them all busy"
            )
