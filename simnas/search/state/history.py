"""The trials of a search, and the one way in which they change."""

from collections.abc import Hashable, Sequence
from math import nan
from pathlib import Path
from typing import Any, Self

from simnas.algorithms.criteria import Criteria
from simnas.algorithms.result import Result
from simnas.search.results.metrics import Metrics
from simnas.search.results.reading import SECONDS, UNNAMED
from simnas.search.state.events import (
    Add,
    Ask,
    Claim,
    Conditions,
    Event,
    Header,
    Limits,
    Report,
    Retry,
    Start,
    Tell,
    TrialEvent,
)
from simnas.search.state.failure_row import FailureRow
from simnas.search.state.trial import NO_REASON, NOT_FINITE, Trial
from simnas.support.aims import SIGNS
from simnas.support.errors import InputError


class History:
    """Holds the trials that a search's events add up to. Only `apply` may change them.

    Live calls and a journal's lines go through that one method, so a resumed search has the same
    trials as an unbroken one. A history knows no space, algorithm or file, and takes no lock.
    """

    def __init__(self, search_id: str, criteria: Criteria, steps: int | None = None) -> None:
        self.search_id = search_id
        self.criteria = criteria
        self.steps = steps
        """The last step of a full training, if that is known."""
        self.objectives = criteria.objectives
        """Each objective's direction, by its name. A trial's value is that of the first."""
        self.objective_name, self.direction = next(iter(self.objectives.items()))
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
    def of_journal(cls, header: Header, events: Sequence[Event], path: Path) -> Self:
        """Add up a journal's events, and refuse those that cannot have happened in this order."""
        objectives = header.directions
        if not SIGNS.keys() >= set(objectives.values()):
            raise InputError(f"the first line of {path} has an unknown direction; mend it")
        limits = [event.limits for event in events if isinstance(event, Limits)]
        history = cls(header.id, Criteria(objectives, limits[-1] if limits else None))
        for event in events:
            if isinstance(event, Limits):
                for text in event.computed.keys() & history.by_cell.keys():
                    history.by_cell[text].metrics |= event.computed[text]
                continue
            if isinstance(event, Start | Conditions):
                continue
            kinds = (Ask, Claim, Report, Tell, Add, Retry)
            if not (isinstance(event, kinds) and history.allows(event)):
                raise InputError(f"{event} is out of place in {path}; delete its line")
            history.apply(event)
        return history

    def allows(self, event: TrialEvent) -> bool:
        """Say whether the event can come next: a trial is asked for once, and told once a try."""
        match event:
            case Report() | Claim() | Tell():
                return event.trial in self.pending
            case Ask():
                return event.trial not in self.asked
            case Retry():
                return event.trial in self.asked and self.asked[event.trial].state == "failed"
        return True

    def apply(self, event: TrialEvent) -> Trial:
        """Take in an event that `allows` accepts, and return the trial that it made or ended."""
        match event:
            case Report():  # It comes first, since most events of a search with curves are reports.
                trial = self.pending[event.trial]
                while trial.curve and trial.curve[-1][0] >= event.step:
                    trial.curve.pop()
                trial.curve.append((event.step, nan if event.value is None else event.value))
            case Ask():
                trial = Trial(event.trial, event.cell, search_id=self.search_id)
                trial.started, trial.worker = event.started, event.worker
                trial.metrics = self.criteria.computed(event.cell)
                self.asked[event.trial] = trial
                self.pending[event.trial] = trial
                self.by_cell[event.cell] = trial
                self.claims[event.trial] = Claim(event.trial, event.owner, event.in_run)
                self.reserve(event.trial)
            case Claim():
                trial = self.pending[event.trial]
                self.claims[event.trial] = event
            case Tell():
                trial = self.pending.pop(event.trial)
                del self.claims[event.trial]
                self._end(trial, event)
            case Retry():
                trial = self.pending[event.trial] = self.asked[event.trial]
                trial.seconds = trial.error = trial.traceback = trial.ended = None
                trial.metrics, trial.curve = self.criteria.computed(trial.cell), []
                trial.retries += 1
                self.claims[event.trial] = Claim(event.trial)
                if trial in self.row.trials:
                    self.row.trials.remove(trial)
            case Add():
                error = NOT_FINITE if event.value is None else None
                trial = Trial(None, event.cell, event.value, event.seconds, error)
                trial.metrics = self._metrics_of(event, trial)
                self.earlier.append(trial)
                self.by_cell[event.cell] = trial
        return trial

    def _end(self, trial: Trial, event: Tell) -> None:
        trial.value, trial.seconds, trial.estimate = event.value, event.seconds, event.estimate
        trial.metrics = self._metrics_of(event, trial)
        trial.started, trial.ended, trial.worker = event.started, event.ended, event.worker
        if event.value is None and event.estimate is None:
            trial.error = event.error or NO_REASON
            trial.traceback = event.traceback
            if event.in_run:
                self.row.trials.append(trial)
        else:
            trial.error = None
            self.row.end()

    def _metrics_of(self, event: Tell | Add[Any], trial: Trial) -> Metrics:
        """Return the stored metrics. Known ones are computed anew, as functions may change."""
        metrics = {
            name: nan if metric is None else metric for name, metric in event.metrics.items()
        }
        if event.value is not None and self.objective_name != UNNAMED:
            metrics.setdefault(self.objective_name, event.value)
        return {**metrics, **self.criteria.computed(trial.cell)}

    def number_of(self, trial: Trial) -> int:
        """Return the number of a user's trial, and refuse one that this search did not ask for."""
        # It is found by its number, since it may come back from another process as a copy.
        is_ours = isinstance(trial, Trial) and trial.search_id == self.search_id
        number = trial.number if is_ours else None
        if number not in self.asked or self.asked[number].cell != trial.cell:
            raise InputError("that is not a trial of this search; pass what its `ask` returned")
        return number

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
        """The first complete trial or earlier result of the highest merit within the limits."""
        if len(self.objectives) > 1:  # A tie goes to the trial that is better otherwise.
            return next(iter(self.front), None)
        return max(self._eligible, key=self.merit, default=None)

    @property
    def front(self) -> list[Trial]:
        """The complete trials within the limits that no other such one dominates."""
        trials = self._eligible
        return [trials[place] for place in self.criteria.front(list(map(self.numbers, trials)))]

    @property
    def _eligible(self) -> list[Trial]:
        complete = [trial for trial in self.earlier + self.finished if trial.value is not None]
        return list(filter(self.is_within, complete)) if self.criteria.limits else complete

    def is_within(self, trial: Trial) -> bool:
        """Say whether a trial is known to meet every limit."""
        return self.criteria.is_within(self.numbers(trial))

    def numbers(self, trial: Trial) -> Metrics:
        """Return a trial's metrics with its value and its time among them."""
        return trial.numbers(self.objective_name)

    def merit(self, trial: Trial) -> float:
        """Return a trial's value with the sign that makes higher better, or NaN if it has none."""
        return nan if trial.value is None else self.sign * trial.value

    def result_of(self, trial: Trial) -> Result:
        """Return what algorithms learn of an ended trial. Of a stopped one, it is the estimate."""
        step = None if trial.estimate is None else _last_step(trial)
        return self.criteria.result(self._final_numbers(trial), trial.seconds, step)

    def cannot_be_judged(self, trial: Trial) -> bool:
        """Say whether a trial lacks a metric that has been given a limit since it ended."""
        has_result = trial.state in ("complete", "stopped")
        return has_result and bool(self.criteria.lacking(self._final_numbers(trial)))

    def full_seconds(self, seconds: float | None, step: int) -> float | None:
        """Return how long a whole training takes, at the pace at which it reached that step."""
        return seconds * max(1, self.steps / step) if seconds and self.steps and step else seconds

    def _final_numbers(self, trial: Trial) -> Metrics:
        numbers = self.numbers(trial)
        if trial.estimate is not None:
            numbers[SECONDS] = self.full_seconds(trial.seconds, _last_step(trial))
            numbers[self.objective_name] = trial.estimate
        return numbers


def _last_step(trial: Trial) -> int:
    return trial.curve[-1][0] if trial.curve else 0
