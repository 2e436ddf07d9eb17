"""The trials of a search, and the one way in which they change."""

from collections.abc import Hashable, Iterable
from math import nan
from pathlib import Path
from typing import Any, Self

from simnas.algorithms.result import Result
from simnas.search.events import (
    Add,
    Ask,
    Claim,
    Event,
    Header,
    Report,
    Retry,
    Start,
    Tell,
    TrialEvent,
)
from simnas.search.failure_row import FailureRow
from simnas.search.metrics import SIGNS, UNNAMED, Metrics
from simnas.search.trials import NO_REASON, NOT_FINITE, Trial
from simnas.support.errors import InputError


class History:
    """Holds the trials that a search's events add up to. Only `apply` may change them.

    Live calls and a journal's lines go through that one method, so a resumed search has the same
    trials as an unbroken one. A history knows no space, algorithm or file, and takes no lock.
    """

    def __init__(self, search_id: str, objectives: dict[str, str]) -> None:
        self.search_id = search_id
        self.objectives = objectives
        """Each objective's direction, by its name. A trial's value is that of the first."""
        self.objective_name, self.direction = next(iter(objectives.items()))
        self.sign = SIGNS[self.direction]
        self.asked: dict[int, Trial] = {}
        """Every trial that was asked for, by its number."""
        self.pending: dict[int, Trial] = {}
        """Those of them that have not been told yet."""
        self.claims: dict[int, Claim] = {}
        """Who trains each pending trial. Only a shared search has owners."""
        self.earlier: list[Trial] = []
        """The results that were added from earlier work."""
        self.by_cell: dict[Hashable, Trial] = {}
        """The trial of each cell, whether it was asked for or added."""
        self.row = FailureRow()
        self.next_number = 0
        """The number that the next ask gets."""

    @classmethod
    def of_journal(cls, header: Header, events: Iterable[Event], path: Path) -> Self:
        """Add up a journal's events, and refuse those that cannot have happened in this order."""
        objectives = header.objectives or {UNNAMED: header.direction}
        if not SIGNS.keys() >= set(objectives.values()):
            raise InputError(f"the first line of {path} has an unknown direction; mend it")
        history = cls(header.id, objectives)
        for event in events:
            if isinstance(event, Start):
                continue
            kinds = (Ask, Claim, Report, Tell, Add, Retry)
            if not (isinstance(event, kinds) and history.allows(event)):
                raise InputError(f"{event} is out of place in {path}; delete its line")
            history.apply(event)
        return history

    def allows(self, event: TrialEvent) -> bool:
        """Say whether the event can come next: a trial is asked for once, and told once a try."""
        if isinstance(event, Ask):
            return event.trial not in self.asked
        if isinstance(event, Claim | Report | Tell):
            return event.trial in self.pending
        if isinstance(event, Retry):
            return event.trial in self.asked and self.asked[event.trial].state == "failed"
        return True

    def apply(self, event: TrialEvent) -> Trial:
        """Take in an event that `allows` accepts, and return the trial that it made or ended."""
        match event:
            case Ask():
                trial = Trial(event.trial, event.cell, search_id=self.search_id)
                trial.started, trial.worker = event.started, event.worker
                self.asked[event.trial] = trial
                self.pending[event.trial] = trial
                self.by_cell[event.cell] = trial
                self.claims[event.trial] = Claim(event.trial, event.owner, event.in_run)
                self.reserve(event.trial)
            case Claim():
                trial = self.pending[event.trial]
                self.claims[event.trial] = event
            case Report():
                trial = self.pending[event.trial]
                while trial.curve and trial.curve[-1][0] >= event.step:
                    trial.curve.pop()
                trial.curve.append((event.step, nan if event.value is None else event.value))
            case Tell():
                trial = self.pending.pop(event.trial)
                del self.claims[event.trial]
                self._end(trial, event)
            case Retry():
                trial = self.pending[event.trial] = self.asked[event.trial]
                trial.seconds = trial.error = trial.traceback = trial.ended = None
                trial.metrics, trial.curve = {}, []
                trial.retries += 1
                self.claims[event.trial] = Claim(event.trial)
                if trial in self.row.trials:
                    self.row.trials.remove(trial)
            case Add():
                error = NOT_FINITE if event.value is None else None
                trial = Trial(None, event.cell, event.value, event.seconds, error)
                trial.metrics = self._metrics_of(event)
                self.earlier.append(trial)
                self.by_cell[event.cell] = trial
        return trial

    def _end(self, trial: Trial, event: Tell) -> None:
        trial.value, trial.seconds, trial.estimate = event.value, event.seconds, event.estimate
        trial.metrics = self._metrics_of(event)
        trial.started, trial.ended, trial.worker = event.started, event.ended, event.worker
        if event.value is None and event.estimate is None:
            trial.error = event.error or NO_REASON
            trial.traceback = event.traceback
            if event.in_run:
                self.row.trials.append(trial)
        else:
            trial.error = None
            self.row.end()

    def _metrics_of(self, event: Tell | Add[Any]) -> Metrics:
        if not event.metrics and event.value is not None and self.objective_name != UNNAMED:
            return {self.objective_name: event.value}
        return {name: nan if metric is None else metric for name, metric in event.metrics.items()}

    def reserve(self, number: int | None) -> None:
        """Keep later asks from getting a number that the journal has used."""
        if number is not None:
            self.next_number = max(self.next_number, number + 1)

    @property
    def finished(self) -> list[Trial]:
        """The trials that have ended, in the order in which they were asked for."""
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
        return nan if value is None else self.sign * value

    def result(self, value: float | None, seconds: float | None) -> Result:
        """Return the end of a training in the form that algorithms and the driver take."""
        return Result.of(self._merit_of(value), seconds)

    def result_of(self, trial: Trial) -> Result:
        """Return what algorithms learn of an ended trial. Of a stopped one, it is the estimate."""
        if trial.estimate is None:
            return self.result(trial.value, trial.seconds)
        step = trial.curve[-1][0] if trial.curve else 0
        return Result(self._merit_of(trial.estimate), trial.seconds, step)
