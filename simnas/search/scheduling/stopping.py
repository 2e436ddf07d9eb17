"""Keeping a stopper informed of a search's trials, in live calls and in a replay alike."""

import logging
from contextlib import AbstractContextManager
from math import isfinite, nan

from simnas.algorithms.stoppers import Stopper
from simnas.search.results.outcome import NOT_FINITE, Outcome
from simnas.search.results.reading import SECONDS, UNNAMED
from simnas.search.scheduling.rivals import Rivals
from simnas.search.state.events import Discard, Event, Report, Tell
from simnas.search.state.history import History
from simnas.search.state.trial import Trial
from simnas.spaces.base import Cell

_log = logging.getLogger("simnas")


class Stopping:
    """Passes a search's events on to its stopper, if it has one."""

    def __init__(self, stopper: Stopper | None, steps: int | None) -> None:
        self.stopper = stopper
        self._steps = steps
        # A training that starts again repeats its steps, and the stopper hears each only once.
        self._last_heard: dict[Cell, int] = {}
        self._best_heard: dict[Cell, float] = {}
        self._rivals = Rivals()
        self._has_warned = False

    def hear(self, event: Event, trial: Trial, history: History, is_settled: bool = False) -> bool:
        """Pass on an event that `history` has taken in, and say whether its trial should stop.

        In a replay, a trial `is_settled` if later events end it, so that it needs no decision.
        """
        if self.stopper is None:
            return False
        if isinstance(event, Discard):
            self.stopper.forget(trial.cell)
            self._rivals.forget(trial.cell)
        if isinstance(event, Tell):
            self._last_heard.pop(trial.cell, None)
            self._best_heard.pop(trial.cell, None)
            result = history.result_of(trial)
            self.stopper.finish(trial.cell, result)
            if _has_more_criteria(history):
                self._rivals.finish(trial, result, history)
        if not isinstance(event, Report) or event.step <= self._last_heard.get(trial.cell, -1):
            return False
        self._last_heard[trial.cell] = event.step
        should_stop = self._decide(self.stopper, event, trial, history, is_settled)
        return should_stop and (self._steps is None or event.step < self._steps)

    def ending(self, trial: Trial, history: History) -> Outcome:
        """Return the end of a trial that is stopped now. One that has diverged fails."""
        assert self.stopper is not None
        with self._among_rivals(self.stopper, trial, history):
            estimate = history.sign * float(self.stopper.estimate(trial.cell))
            deviation = float(self.stopper.deviation(trial.cell))
        last = trial.observations[-1]
        if not (isfinite(last.value) and isfinite(estimate)):
            return Outcome.of_error(NOT_FINITE, last.seconds)
        told = trial.reported
        others = {name: told[name] for name in told if name not in history.criteria.known}
        # An early value must not pass for a final one. A lone metric is the unnamed objective.
        is_lone = history.objective_name == UNNAMED and len(others) == 1
        others.pop(next(iter(others)) if is_lone else history.objective_name, None)
        known = deviation if isfinite(deviation) and deviation > 0 else None
        return Outcome(None, last.seconds, None, None, others, estimate, known)

    def _decide(
        self, stopper: Stopper, event: Report, trial: Trial, history: History, is_settled: bool
    ) -> bool:
        name = history.objective_name
        if name in history.criteria.known or (name == SECONDS and len(history.objectives) > 1):
            self._warn_once(f"as {name} has no learning curve. Put another objective first")
            return False
        merit = nan if event.value is None else history.sign * event.value
        if history.final == "best" and event.value is not None:
            merit = self._best_heard[trial.cell] = max(
                self._best_heard.get(trial.cell, merit), merit
            )
        if _has_more_criteria(history) and (lacking := self._rivals.note(event, trial, history)):
            self._warn_once(f"before it has reported {' and '.join(lacking)}. Report that early")
            stopper.note(trial.cell, event.step, merit)
            return event.value is None
        if trial.is_queued or (is_settled and not stopper.needs_replay):
            stopper.note(trial.cell, event.step, merit)
            return event.value is None
        with self._among_rivals(stopper, trial, history):
            return bool(stopper.report(trial.cell, event.step, merit))

    def _among_rivals(
        self, stopper: Stopper, trial: Trial, history: History
    ) -> AbstractContextManager[None]:
        is_shown = self._rivals.shown_with(trial.cell) if _has_more_criteria(history) else None
        return stopper.among(is_shown)

    def _warn_once(self, reason: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            _log.warning(
                "No trial is stopped early %s, or use stopper=None to silence this", reason
            )


def _has_more_criteria(history: History) -> bool:
    return len(history.objectives) > 1 or bool(history.criteria.limits)
