"""Takes a trial from its start, through its reports, to its end, by recording each as an event."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

from msgspec.structs import replace

from simnas.algorithms.base import Algorithm, Exhausted
from simnas.search.direction import check_is_no_cost
from simnas.search.results.checking import ResultReader
from simnas.search.results.metrics import Metrics
from simnas.search.results.outcome import Outcome
from simnas.search.results.reading import checked_step
from simnas.search.scheduling.scheduler import Scheduler
from simnas.search.state.best_point import at_best_point
from simnas.search.state.events import Add, Ask, Claim, Discard, Enqueue, Report, Retry, Tell, now
from simnas.search.state.history import trial_seed
from simnas.search.state.trial import Trial
from simnas.search.storage.storage import Storage
from simnas.spaces.base import Cell
from simnas.spaces.parameters.defaults import default_cell
from simnas.support.errors import InputError

Repeats = Sequence[tuple[Cell, int]]
"""Cells to train again, each with the number of a repeat."""

_MOST_DEATHS = 3
_KILLED = "its training was cut off three times, as when the system kills it for lack of memory"

_log = logging.getLogger("simnas")


def log_failure(trial: Trial) -> None:
    _log.warning("Trial %s failed: %s. Its cell is %s", trial.number, trial.error, trial.cell)


class Dispatcher:
    """One worker's part in a search. A user's own loop and `Search.run` both go through it.

    It decides without keeping other workers waiting. If one of them was quicker, the storage
    refuses the event, and the decision is made again.
    """

    def __init__(self, storage: Storage, scheduler: Scheduler, assumes_score: bool = False) -> None:
        """It `assumes_score` if the search maximizes only by default."""
        self.storage, self.scheduler, self.history = storage, scheduler, storage.history
        self.reader = ResultReader(self.history.criteria)
        self._assumes_score = assumes_score
        self._held: set[int] = set()  # These trials have been handed out, and have not come back.
        self._times_enqueued: Counter[str] = Counter()
        defaults = default_cell(scheduler.space.unconstrained)
        self._default_text = None if defaults is None else str(defaults)

    @contextmanager
    def up_to_date(self) -> Iterator[None]:
        """Keep the other threads out, and first take in what the other workers have done."""
        with self.storage.lock:
            self.storage.catch_up()
            yield

    def algorithm(self) -> Algorithm:
        """Return the algorithm at work, which starts when it is first needed."""
        with self.up_to_date():
            if self.scheduler.algorithm is None:
                # A replay tells equal starts apart by their identity.
                self.storage.record(replace(self.scheduler.maker.start))
                self.scheduler.restart()
            assert self.scheduler.algorithm is not None
            return self.scheduler.algorithm

    def ask(
        self,
        in_run: bool = False,
        has_budget: Callable[[], bool] = lambda: True,
        repeats: Repeats = (),
    ) -> Trial:
        """Hand out a pending trial that nobody has, or else a new one, or only one of `repeats`."""
        with self.up_to_date():
            self.check_conditions()
            number = None
            while number is None:
                free = self._free_trial(repeats)
                if not has_budget():
                    raise Exhausted("the budget is spent")
                if free:
                    number = self._claim(free, in_run)
                else:
                    number = self._repeat(repeats) if repeats else self._begin(in_run, has_budget)
            self._held.add(number)
            if self.storage.journal:
                self.storage.journal.lease.note_sigterm()
            return self.history.asked[number]

    def report(
        self,
        number: int,
        step: Any,
        value: Any,
        seconds: Any,
        started: float | None = None,
        worker: str | None = None,
    ) -> bool:
        """Add an observation to a trial, and return True if the trial has been stopped."""
        step = checked_step(step)
        with self.up_to_date():
            trial = self.history.asked[number]
            reading = self.reader.reading(trial.cell, value, seconds)
            if trial.state == "pending" and step < trial.step:
                _log.warning(
                    "Trial %s reported step %s after step %s, so its curve starts again from there",
                    *(number, step, trial.step),
                )
            self._check_direction(reading.metrics)
            event = Report(number, step, reading.value, reading.metrics, reading.seconds)
            if not self.storage.record(event):
                if trial.state == "stopped":
                    return True
                raise InputError(f"trial {number} has ended; report only on a pending trial")
            if outcome := self.scheduler.verdict(trial):
                self.end(number, outcome, started, worker)
            return outcome is not None

    def end(
        self, number: int, outcome: Outcome, started: float | None = None, worker: str | None = None
    ) -> None:
        """Store how a trial ended. An executor may know better when and where it ran."""
        with self.up_to_date():
            trial = self.history.asked[number]
            if self.history.final == "best":
                outcome = at_best_point(outcome, trial, self.history)
            self._check_direction(outcome.metrics or {})
            self._forget_outputs()
            is_in_run = number in self._held and trial.attempts[-1].in_run
            event = Tell(
                *(number, outcome.value, outcome.seconds, outcome.error, outcome.traceback),
                in_run=outcome.error is not None and is_in_run,
                metrics=(outcome.metrics or {}) | self.history.criteria.computed(trial.cell),
                estimate=outcome.estimate,
                deviation=outcome.deviation,
                started=started,
                ended=now(),
                worker=worker and " ".join(filter(None, [self.storage.worker, worker])),
            )
            if not self.storage.record(event):
                raise InputError(
                    f"trial {number} was stopped; do not tell it once `report` is True"
                    if trial.state == "stopped"
                    else f"trial {number} has been told already; tell each trial once"
                )
            self._held.discard(number)

    def release(self, trial: Trial, is_death: bool = False) -> None:
        """Set a trial free whose training was cut off. A death counts against its cell."""
        with self.storage.lock:
            self._held.discard(trial.number)
            if trial.owner == self.storage.owner:
                number, deaths = self.history.number_of(trial), trial.deaths + is_death
                self.storage.record(Claim(number, deaths=deaths, after=len(trial.attempts)))

    def add(self, cell: Cell, value: Any, seconds: Any) -> bool:
        """Store a result from earlier work, or return False if the search has had that very one."""
        outcome = self.reader.outcome(cell, value, seconds)
        with self.up_to_date():
            known = self.history.by_cell.get(cell)
            discarded = [each.value for each in self.history.discarded if each.cell == cell]
            if outcome.value in discarded or (
                known and known.state != "pending" and known.value == outcome.value
            ):
                return False
            if known:
                raise InputError(
                    f"the search already has {cell} ({known.state}, value {known.value}); "
                    "tell a pending trial, and average repeats before you add them"
                )
            self.check_conditions()
            self._check_direction(outcome.metrics or {})
            return self.storage.record(
                Add(cell, outcome.value, outcome.seconds, outcome.metrics or {})
            )

    def enqueue(self, text: str) -> bool:
        """Put a cell's text in the queue, and say whether that will make a new trial."""
        with self.up_to_date():
            cells = self.scheduler.completions(text)
            if (first := next(cells, None)) is None:
                raise InputError(
                    f"no cell with {text} was found within the limits and conditions; give the "
                    "parameters that its values depend on too"
                )
            copy = self._times_enqueued[text]
            self._times_enqueued[text] += 1
            is_new = any(cell not in self.history.by_cell for cell in chain([first], cells))
            return is_new and self.storage.record(Enqueue(text, copy))

    def discard(self, trial: Trial) -> None:
        """Take an ended trial out of the search, unless that has been done."""
        with self.up_to_date():
            if trial.state == "pending":
                raise InputError(f"trial {trial.number} is pending; discard it once it has ended")
            self.storage.record(Discard(trial.number, trial.cell))

    def retry(self, trials: Iterable[Trial]) -> list[Trial]:
        """Make those failed trials pending again that are within the limits, and return them."""
        with self.up_to_date():
            numbers = sorted(set(map(self.history.number_of, trials)))
            for number in numbers:
                if not self.history.allows(Retry(number)):
                    raise InputError(f"trial {number} has not failed; retry only failed ones")
            asked = self.history.asked
            return [
                asked[number]
                for number in numbers
                if self.scheduler.admits(asked[number].cell) and self.storage.record(Retry(number))
            ]

    def check_conditions(self) -> None:
        """Record the steps and the objective, or refuse them if the results are of others."""
        if guard := self.storage.guard:
            with self.up_to_date():
                self._forget_outputs()
                history, is_training = self.history, bool(self.trials_under_way())
                if event := guard.conditions_to_record(history.steps, history.final, is_training):
                    self.storage.record(event)

    def trials_under_way(self, are_repeats: bool = False) -> list[Trial]:
        """Return the pending trials that a run of this worker has, or any other living worker."""
        return [
            trial
            for number, trial in self.history.pending.items()
            if bool(trial.repeat) == are_repeats
            if (number in self._held and trial.attempts[-1].in_run)
            or self.storage.is_with_another(trial)
        ]

    def _free_trial(self, repeats: Repeats) -> Trial | None:
        """Return the first trial to start again. Those that keep killing their process fail."""
        pending = self.history.pending
        for number in sorted(pending.keys() - self._held):
            trial = pending.get(number)
            if not trial or self.storage.is_with_another(trial):
                continue
            if (trial.cell, trial.repeat) not in repeats and (repeats or trial.repeat):
                continue
            if self.storage.deaths_of(trial) < _MOST_DEATHS:
                if self.scheduler.admits(trial.cell):
                    return trial
            elif self.storage.record(Tell(number, None, error=_KILLED, ended=now())):
                log_failure(trial)
        return None

    def _claim(self, trial: Trial, in_run: bool) -> int | None:
        storage, number = self.storage, self.history.number_of(trial)
        deaths, attempts = storage.deaths_of(trial), len(trial.attempts)
        claim = Claim(number, storage.owner, in_run, deaths, now(), storage.worker, attempts)
        return number if storage.record(claim) else None

    def _begin(self, in_run: bool, has_budget: Callable[[], bool]) -> int | None:
        """Begin a trial and return its number, or None if other workers took its cell or budget."""
        storage, history, seed = self.storage, self.history, self.scheduler.maker.start.seed
        self.algorithm()
        self._enqueue_defaults()
        place, cell = self.scheduler.next_in_queue() or (None, self.scheduler.propose())
        try:
            while cell not in history.by_cell and has_budget() and place in (None, *history.queue):
                # A worker may just have ended its trial and left, so that the budget missed it.
                if storage.is_shared and self._free_trial(()):
                    break
                number = history.next_number
                who = storage.worker, storage.owner
                if storage.record(
                    Ask(number, cell, now(), *who, in_run, trial_seed(seed, number), place)
                ):
                    return number
            return None
        finally:
            # The algorithm would wait for that result for ever.
            if place is None and cell not in history.by_cell:
                self.scheduler.algorithm = None

    def _repeat(self, repeats: Repeats) -> int | None:
        """Begin the first repeat that has no trial. All cells get the same seeds, to be fair."""
        storage, history = self.storage, self.history
        missing = [each for each in repeats if each not in history.repeats]
        if not missing:
            raise Exhausted("every repeat has begun")
        (cell, repeat), number = missing[0], history.next_number
        seed = trial_seed(self.scheduler.maker.start.seed, -repeat)
        ask = Ask(number, cell, now(), storage.worker, storage.owner, True, seed, repeat=repeat)
        return number if storage.record(ask) else None

    def _enqueue_defaults(self) -> None:
        if self._default_text not in (None, self.history.default_text):
            self.storage.record(Enqueue(self._default_text or "", is_default=True))
        self._default_text = None  # Workers with other defaults must not take turns for ever.

    def _forget_outputs(self) -> None:
        guard = self.storage.guard
        if guard and self.history.pending and (event := guard.conditions_without_outputs()):
            self.storage.record(event)

    def _check_direction(self, metrics: Metrics) -> None:
        """Refuse a first result that shows the built-in spaces' direction to be wrong."""
        history = self.history
        if self._assumes_score and all(each.value is None for each in history.by_cell.values()):
            check_is_no_cost(metrics.keys() - history.criteria.known.keys())
