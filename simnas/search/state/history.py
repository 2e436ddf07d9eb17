"""The trials of a search, and the one way in which they change."""

from collections.abc import Hashable, Sequence
from math import nan
from pathlib import Path
from tempfile import gettempdir
from typing import Any, Self
from zlib import crc32

from simnas.algorithms.criteria import Criteria
from simnas.algorithms.result import Result
from simnas.search.results.metrics import Metrics
from simnas.search.results.outcome import NO_REASON, NOT_FINITE
from simnas.search.results.reading import SECONDS, UNNAMED
from simnas.search.state.events import (
    Add,
    Ask,
    Claim,
    Conditions,
    Discard,
    Enqueue,
    Event,
    Header,
    Limits,
    Report,
    Respell,
    Retry,
    SetAside,
    Start,
    Tell,
    respelled,
)
from simnas.search.state.failure_row import FailureRow
from simnas.search.state.trial import Attempt, Observation, Trial
from simnas.support.aims import SIGNS
from simnas.support.errors import InputError


def trial_seed(search_seed: int, number: int) -> int:
    """Return the seed of a trial's training. Some libraries take only 31 bits."""
    return crc32(f"{search_seed} {number}".encode()) >> 1


class History:
    """Holds the trials that a search's events add up to. Only `apply` may change them.

    Live calls and a journal's lines go through that one method, so a resumed search has the same
    trials as an unbroken one. A history knows no space or algorithm, and touches no file.
    """

    def __init__(
        self,
        search_id: str,
        criteria: Criteria,
        steps: int | None = None,
        journal: Path | None = None,
        final: str = "last",
    ) -> None:
        self.search_id = search_id
        self.criteria = criteria
        self.steps = steps
        """The last step of a full training, if that is known."""
        self.final = final
        """Whether a curve's result is its "last" point or its "best"."""
        self.journal = journal
        # With the id in its name, no search finds the checkpoints of an earlier one there.
        mark = "".join(filter(str.isalnum, search_id))
        self.folder = (
            journal.parent / f"trials-{mark[:8]}"
            if journal
            else Path(gettempdir(), f"simnas-trials-{mark}")
        )
        self.objectives = criteria.objectives
        """Each objective's direction, by its name. A trial's value is that of the first."""
        self.objective_name, self.direction = next(iter(self.objectives.items()))
        self.sign = SIGNS[self.direction]
        self.asked: dict[int, Trial] = {}
        """Every trial that was asked for, by its number."""
        self.pending: dict[int, Trial] = {}
        """Those of them that have not ended."""
        self.earlier: list[Trial] = []
        """The results that were added from earlier work."""
        self.by_cell: dict[Hashable, Trial] = {}
        """The trial of each cell, whether it was asked for or added."""
        self.repeats: dict[tuple[Hashable, int], Trial] = {}
        """The trials that train a cell again, by it and their `repeat`. They are not `finished`."""
        self.discarded: list[Trial] = []
        self.enqueued: list[Enqueue] = []
        self.queue: dict[int, Enqueue] = {}
        """Those of them that no trial has taken, by their places."""
        self.default_text: str | None = None
        """That of the cell of all defaults."""
        self.finished_count = 0
        self.row = FailureRow()
        self.seconds_spent = 0.0
        """The training time of the trials that have ended."""
        self.next_number = 0
        """The number that the next ask gets."""
        self._furthest_steps: dict[int, int] = {}

    @classmethod
    def of_journal(cls, header: Header, events: Sequence[Event], path: Path) -> Self:
        """Add up a journal's events, and refuse those that cannot have happened in this order."""
        if not SIGNS.keys() >= set(header.directions.values()):
            raise InputError(f"the first line of {path} has an unknown direction; mend it")
        limits = [event.limits for event in events if isinstance(event, Limits)]
        criteria = Criteria(header.directions, limits[-1] if limits else None)
        history = cls(header.id, criteria, journal=path)
        for event in respelled(events):
            if history.allows(event):
                history.apply(event)
            elif not history._has_lost_a_race(event):
                raise InputError(f"{event} is out of place in {path}; delete its line")
        return history

    def allows(self, event: Event) -> bool:
        """Say whether the event can come next: a cell is asked for once, and told once a try."""
        match event:
            case Report() | Tell():
                return event.trial in self.pending
            case Ask() if event.repeat:
                is_new = (event.cell, event.repeat) not in self.repeats
                return is_new and event.trial >= self.next_number
            case Ask() if event.queued is not None and event.queued not in self.queue:
                return False
            case Enqueue():
                return event.is_default or event not in self.enqueued
            case Discard():
                trial = self._discardable(event)
                return trial is not None and trial.state != "pending"
            case Ask():
                is_new_cell = event.cell not in self.by_cell
                # Earlier releases could ask again for a cell whose text they had set aside.
                return event.trial not in self.asked and (is_new_cell or event.seed is None)
            case Add():
                return event.cell not in self.by_cell
            case Claim():
                trial = self.pending.get(event.trial)
                return trial is not None and event.after in (None, len(trial.attempts))
            case Retry():
                return event.trial in self.asked and self.asked[event.trial].state == "failed"
        return isinstance(event, Start | Conditions | Limits | Respell | SetAside)

    def apply(self, event: Event) -> Trial | None:
        """Take in an event that `allows` accepts, and return the trial that it made or changed."""
        match event:
            case Report():  # It comes first, since most events of a search with curves are reports.
                return self._observe(event)
            case Ask():
                return self._begin(event)
            case Tell():
                return self._end(event)
            case Claim():
                return self._hand_over(event)
            case Retry():
                return self._reopen(event)
            case Add():
                return self._add(event)
            case Discard():
                return self._discard(event)
            case Enqueue():
                self.queue[len(self.enqueued)] = event
                self.enqueued.append(event)
                self.default_text = event.cell if event.is_default else self.default_text
            case Limits():
                for text in event.computed.keys() & self.by_cell.keys():
                    self.by_cell[text].metrics |= event.computed[text]
            case SetAside():
                self._reserve(event.trial)
                self.queue.pop(-1 if event.queued is None else event.queued, None)
        return None

    def _has_lost_a_race(self, event: Event) -> bool:
        """Say whether a worker wrote the event although another had just taken its trial."""
        if isinstance(event, Add):
            return True
        if isinstance(event, Ask) and event.owner:
            winner = self.asked.get(event.trial)
            return winner is None or winner.attempts[0].owner != event.owner
        return isinstance(event, Claim) and event.after is not None and event.trial in self.asked

    def _begin(self, event: Ask[Any]) -> Trial:
        trial = Trial(
            event.trial,
            event.cell,
            metrics=self.criteria.computed(event.cell),
            seed=trial_seed(0, event.trial) if event.seed is None else event.seed,
            attempts=[Attempt(event.owner, event.worker, event.started, in_run=event.in_run)],
            owner=event.owner,
            is_queued=event.queued is not None,
            repeat=event.repeat,
            search_id=self.search_id,
            search_folder=self.folder,
        )
        self.asked[event.trial] = self.pending[event.trial] = trial
        if event.repeat:
            self.repeats[event.cell, event.repeat] = trial
        else:
            self.by_cell[event.cell] = trial
        if event.queued is not None:
            del self.queue[event.queued]
        self._reserve(event.trial)
        return trial

    def _hand_over(self, event: Claim) -> Trial:
        trial = self.pending[event.trial]
        trial.owner, trial.deaths = event.owner, event.deaths
        if event.owner:
            attempt = Attempt(event.owner, event.worker, event.started, in_run=event.in_run)
            trial.attempts.append(attempt)
            trial.step = 0
        return trial

    def _observe(self, event: Report) -> Trial:
        trial, metrics = self.pending[event.trial], event.metrics
        observations = trial.observations
        while observations and observations[-1].step >= event.step:
            if (replaced := observations.pop()).step == event.step:
                metrics = replaced.metrics | metrics
        value = nan if event.value is None else event.value
        observations.append(Observation(event.step, value, metrics, event.seconds))
        trial.step = event.step
        if event.step > self._furthest_steps.get(event.trial, -1):
            self._furthest_steps[event.trial], trial.deaths = event.step, 0
        return trial

    def _end(self, event: Tell) -> Trial:
        trial = self.pending.pop(event.trial)
        self._furthest_steps.pop(event.trial, None)
        trial.value, trial.seconds, trial.estimate = event.value, event.seconds, event.estimate
        trial.metrics, trial.owner = self._metrics_of(event, trial), None
        trial.deviation = event.deviation
        attempt = trial.attempts[-1]
        attempt.started, attempt.ended = event.started or attempt.started, event.ended
        attempt.worker = event.worker or attempt.worker
        if event.value is None and event.estimate is None:
            trial.error, trial.traceback = event.error or NO_REASON, event.traceback
        if not trial.repeat:
            self.finished_count += 1
            self.seconds_spent += event.seconds or 0
            if not trial.error:
                self.row.end()
            elif event.in_run:
                self.row.trials.append(trial)
        return trial

    def _refund(self, trial: Trial) -> None:
        """Take an ended trial out of the budget, and out of any row of failures."""
        if not trial.repeat:
            self.finished_count -= 1
            self.seconds_spent -= trial.seconds or 0
        if trial in self.row.trials:
            self.row.trials.remove(trial)

    def _discardable(self, event: Discard[Any]) -> Trial | None:
        trial = self.by_cell.get(event.cell) if event.trial is None else self.asked.get(event.trial)
        return trial if trial and trial.number == event.trial else None

    def _discard(self, event: Discard[Any]) -> Trial:
        trial = self._discardable(event)
        assert trial is not None
        if trial.number is None:
            self.earlier.remove(trial)
        else:
            self._refund(self.asked.pop(trial.number))
        if trial.repeat:
            del self.repeats[trial.cell, trial.repeat]
        elif self.by_cell.get(trial.cell) is trial:
            del self.by_cell[trial.cell]
        self.discarded.append(trial)
        return trial

    def _reopen(self, event: Retry) -> Trial:
        trial = self.pending[event.trial] = self.asked[event.trial]
        self._refund(trial)
        trial.seconds = trial.error = trial.traceback = None
        trial.metrics, trial.observations = self.criteria.computed(trial.cell), []
        trial.step = trial.deaths = 0
        trial.retries += 1
        return trial

    def _add(self, event: Add[Any]) -> Trial:
        error = NOT_FINITE if event.value is None else None
        trial = Trial(None, event.cell, event.value, event.seconds, error, search_id=self.search_id)
        trial.metrics = self._metrics_of(event, trial)
        self.earlier.append(trial)
        self.by_cell[event.cell] = trial
        return trial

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

    def _reserve(self, number: int | None) -> None:
        """Keep later asks from getting a number that the journal has used."""
        if number is not None:
            self.next_number = max(self.next_number, number + 1)

    @property
    def finished(self) -> list[Trial]:
        """The trials that have ended, in the order in which they were asked for."""
        return [
            trial
            for number, trial in self.asked.items()
            if not (number in self.pending or trial.repeat)
        ]

    @property
    def best(self) -> Trial | None:
        """The first complete trial or earlier result of the highest merit within the limits."""
        if len(self.objectives) > 1:  # A tie goes to the trial that is better otherwise.
            return next(iter(self.front), None)
        return max(self._eligible, key=self.merit, default=None)

    @property
    def ranking(self) -> list[Trial]:
        """The complete trials and earlier results within the limits, the best first."""
        merits = self.criteria.merits
        return sorted(self._eligible, key=lambda trial: merits(self.numbers(trial)), reverse=True)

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
        step = None if trial.estimate is None else trial.step
        result = self.criteria.result(self._final_numbers(trial), trial.seconds, step)
        return result._replace(deviation=trial.deviation) if trial.deviation else result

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
            numbers[SECONDS] = self.full_seconds(trial.seconds, trial.step)
            numbers[self.objective_name] = trial.estimate
        return numbers
