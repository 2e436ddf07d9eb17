"""The trials of a search, and the one way in which they change."""

from math import nan

from simnas.algorithms.result import Result
from simnas.search.events import Add, Ask, Retry, Tell, TrialEvent
from simnas.search.failure_row import FailureRow
from simnas.search.trials import NO_REASON, NOT_FINITE, Trial
from simnas.spaces.base import Cell

SIGNS = {"maximize": 1, "minimize": -1}
"""For each direction, the factor that turns a value into a merit."""


class History:
    """Holds the trials that a search's events add up to. Only `apply` may change them.

    Live calls and a journal's lines go through that one method, so a resumed search has the same
    trials as an unbroken one. A history knows no space, algorithm or file, and takes no lock.
    """

    def __init__(self, search_id: str, direction: str) -> None:
        self.search_id = search_id
        self.direction = direction
        self.asked: dict[int, Trial] = {}
        """Every trial that was asked for, by its number."""
        self.pending: dict[int, Trial] = {}
        """Those of them that have not been told yet."""
        self.earlier: list[Trial] = []
        """The results that were added from earlier work."""
        self.by_cell: dict[Cell, Trial] = {}
        """The trial of each cell, whether it was asked for or added."""
        self.row = FailureRow()
        self.next_number = 0
        """The number that the next ask gets."""

    def allows(self, event: TrialEvent) -> bool:
        """Say whether the event can come next: a trial is asked for once, and told once a try."""
        if isinstance(event, Ask):
            return event.trial not in self.asked
        if isinstance(event, Tell):
            return event.trial in self.pending
        if isinstance(event, Retry):
            return event.trial in self.asked and self.asked[event.trial].state == "failed"
        return True

    def apply(self, event: TrialEvent) -> Trial:
        """Take in an event that `allows` accepts, and return the trial that it made or ended."""
        match event:
            case Ask():
                trial = Trial(event.trial, event.cell, search_id=self.search_id)
                self.asked[event.trial] = trial
                self.pending[event.trial] = trial
                self.by_cell[event.cell] = trial
                self.reserve(event.trial)
            case Tell():
                trial = self.pending.pop(event.trial)
                trial.value, trial.seconds = event.value, event.seconds
                if event.value is None:
                    trial.error = event.error or NO_REASON
                    trial.traceback = event.traceback
                    if event.in_run:
                        self.row.trials.append(trial)
                else:
                    trial.error = None
                    self.row.end()
            case Retry():
                trial = self.pending[event.trial] = self.asked[event.trial]
                trial.seconds = trial.error = trial.traceback = None
                trial.retries += 1
                if trial in self.row.trials:
                    self.row.trials.remove(trial)
            case Add():
                error = NOT_FINITE if event.value is None else None
                trial = Trial(None, event.cell, event.value, event.seconds, error)
                self.earlier.append(trial)
                self.by_cell[event.cell] = trial
        return trial

    def reserve(self, number: int | None) -> None:
        """Keep later asks from getting a number that the journal has used."""
        if number is not None:
            self.next_number = max(self.next_number, number + 1)

    @property
    def finished(self) -> list[Trial]:
        """The complete and the failed trials, in the order in which they were asked for."""
        return [trial for number, trial in self.asked.items() if number not in self.pending]

    @property
    def finished_count(self) -> int:
        return len(self.asked) - len(self.pending)

    @property
    def best(self) -> Trial | None:
        """The first trial or earlier result of the highest merit, if any is complete."""
        complete = (trial for trial in self.earlier + self.finished if trial.value is not None)
        return max(complete, key=self.merit, default=None)

    def merit(self, trial: Trial) -> float:
        """Return a trial's value with the sign that makes higher better, or NaN if it has none."""
        return self._merit_of(trial.value)

    def _merit_of(self, value: float | None) -> float:
        return nan if value is None else SIGNS[self.direction] * value

    def result(self, value: float | None, seconds: float | None) -> Result:
        """Return the end of a training in the form that algorithms and the driver take."""
        return Result.of(self._merit_of(value), seconds)
