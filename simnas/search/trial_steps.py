"""The middle layer of `Search`: it takes a trial from its ask, through its reports, to its end."""

import logging
from typing import Any

from simnas.algorithms.base import Exhausted, Waiting
from simnas.search.core import SearchCore
from simnas.search.results.outcome import Outcome
from simnas.search.results.reading import SECONDS, checked_step
from simnas.search.state.events import Ask, Report, Tell, now
from simnas.search.state.trial import Trial
from simnas.support.errors import InputError

_log = logging.getLogger("simnas")


class TrialSteps(SearchCore):
    """Checks that each step is due, and makes the event that the core records for it."""

    def _offer_again(self) -> Trial | None:
        """Hand out the first pending trial that nobody is training, if there is one."""
        if self._sharing:
            return self._sharing.take_over()
        if not self._abandoned:
            return None
        number = min(self._abandoned)
        if self._journal:
            self._journal.check_held()
            self._journal.deaths.risk(number)
        self._restarted.add(number)
        trial = self._abandoned.pop(number)
        trial.started, trial.worker = now(), None
        return trial

    def _ask_anew(self) -> Trial:
        try:
            cell = self.algorithm.propose()
            number, sharing = self._history.next_number, self._sharing
            return self._record(
                sharing.ask_event(number, cell) if sharing else Ask(number, cell, now())
            )
        except (Waiting, Exhausted):
            raise
        except BaseException:
            self._algorithm = None  # It stopped halfway, so it starts anew from the results.
            raise

    def _report(
        self, trial: Trial, step: int, value: Any, seconds: float | None, may_stop: bool
    ) -> bool:
        step = checked_step(step)
        with self._turn():
            number = self._history.number_of(trial)
            own = self._history.asked[number]
            reading = self._judge.reading(own.cell, value, seconds)
            if number not in self._history.pending:
                if own.state == "stopped":
                    return True
                raise InputError(f"trial {number} has ended; report only on a pending trial")
            if own.curve and step < own.curve[-1][0] and number not in self._restarted:
                _log.warning(
                    "Trial %s reported step %s after step %s, so its curve starts again from there",
                    *(number, step, own.curve[-1][0]),
                )
            self._restarted.discard(number)
            is_timed = SECONDS in self._history.criteria.names
            so_far = reading.seconds if is_timed else None
            event = Report(number, step, reading.value, reading.metrics, so_far)
            should_stop = self._stopping.hear(event, self._record(event), self._history)
            trial.curve = own.curve
            if should_stop and may_stop:
                self._finish(trial, self._stopping.ending(own, reading, self._history))
            return should_stop and may_stop

    def _finish(self, trial: Trial, outcome: Outcome) -> None:
        with self._turn():
            number = self._history.number_of(trial)
            own = self._history.asked[number]
            if own.state == "stopped":
                raise InputError(
                    f"trial {number} was stopped; do not tell it once `report` is True"
                )
            if number not in self._history.pending:
                raise InputError(f"trial {number} has been told already; tell each trial once")
            event = Tell(
                *(number, outcome.value, outcome.seconds, outcome.error, outcome.traceback),
                in_run=outcome.error is not None and number in self._in_run,
                metrics=(outcome.metrics or {}) | self._history.criteria.computed(own.cell),
                estimate=outcome.estimate,
                started=None if trial.started is None else float(trial.started),
                ended=now(),
                worker=None if trial.worker is None else str(trial.worker),
            )
            self._record_result(event)
            self._abandoned.pop(number, None)
            self._restarted.discard(number)
            vars(trial).update(vars(own))  # The caller's copy gets the result too.
            if self._journal:
                self._journal.deaths.forget(number)
