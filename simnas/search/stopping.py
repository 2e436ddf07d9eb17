"""Keeping a stopper informed of a search's trials, in live calls and in a replay alike."""

from math import nan

from simnas.algorithms.stoppers import Stopper
from simnas.search.events import Report, Tell, TrialEvent
from simnas.search.history import History
from simnas.search.trials import Trial
from simnas.spaces.base import Cell


class Stopping:
    """Passes a search's events on to its stopper, if it has one."""

    def __init__(self, stopper: Stopper | None, steps: int | None) -> None:
        self.stopper = stopper
        self._steps = steps
        # A training that starts again repeats its steps, and the stopper hears each only once.
        self._last_heard: dict[Cell, int] = {}

    def hear(self, event: TrialEvent, trial: Trial, history: History) -> bool:
        """Pass on an event that `history` has taken in, and say whether its trial should stop."""
        if self.stopper is None or history.criteria.names != [history.objective_name]:
            return False
        if isinstance(event, Tell):
            self._last_heard.pop(trial.cell, None)
            self.stopper.finish(trial.cell, history.result_of(trial))
        if not isinstance(event, Report) or event.step <= self._last_heard.get(trial.cell, -1):
            return False
        self._last_heard[trial.cell] = event.step
        merit = nan if event.value is None else history.sign * event.value
        should_stop = bool(self.stopper.report(trial.cell, event.step, merit))
        return should_stop and (self._steps is None or event.step < self._steps)

    def estimate(self, trial: Trial, history: History) -> float:
        """Return the value with which a trial that is stopped now would probably have ended."""
        return history.sign * float(self.stopper.estimate(trial.cell)) if self.stopper else nan
