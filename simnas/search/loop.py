"""The one loop, which keeps an executor busy with a search's trials while the budget lasts."""

import logging
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from math import inf
from time import monotonic, sleep
from typing import Any

from simnas.algorithms.base import Exhausted, Waiting
from simnas.search.budget import Budget
from simnas.search.dispatcher import Dispatcher, Repeats
from simnas.search.executors.base import Ending, Executor
from simnas.search.goals import Goals
from simnas.search.signals import HeldInterrupt, SigtermWatch
from simnas.search.state.trial import Trial
from simnas.support.errors import InputError

SECONDS_OF_DOUBT = 2.25
"""A cluster's SIGTERM reaches all processes of a job within 2 s, in any order."""
_POLL_SECONDS = 0.1  # Timeouts, deaths, signals and other workers are noticed within this time.

_NO_GOALS = Goals()

_log = logging.getLogger("simnas")


class Loop:
    """One run of a search, with one job or many, alone or beside other workers.

    Args:
        on_end: Gets each trial that has ended. What it raises ends the run.
        on_news: Is called whenever something may have happened, as to draw a bar.
        repeats: If given, it trains these in the place of new cells.
    """

    def __init__(
        self,
        dispatcher: Dispatcher,
        executor: Executor,
        budget: Budget,
        on_end: Callable[[Trial], object],
        on_news: Callable[[], None] = lambda: None,
        goals: Goals = _NO_GOALS,
        repeats: Repeats = (),
    ) -> None:
        self._dispatcher, self._executor, self._budget = dispatcher, executor, budget
        self._history = dispatcher.history
        self._on_end, self._on_news = on_end, on_news
        self._goals, self._repeats = goals, repeats
        self._deadline = monotonic() + goals.deadline
        self.ended_by: str | None = None
        """Once it is over, one of `ENDINGS`."""
        self.running: dict[Trial, float] = {}
        """When each trial that takes up a job was started."""
        self._in_doubt: list[tuple[float, Trial, Ending]] = []  # The time is when the doubt ends.
        self._sigterm = SigtermWatch()
        self._is_over = False
        self._warnings: set[str] = set()

    def run(self) -> None:
        """Spend the budget. A trial that is cut off, as by Ctrl-C, stays pending."""
        is_death = False
        # A training in this very thread can be reached only by an interrupt that is not held.
        with self._sigterm, HeldInterrupt(not self._executor.trains_here) as interrupt:
            try:
                with closing(self._executor):
                    self._keep_busy(lambda: interrupt.is_due or self._sigterm.has_come)
            except SystemExit:
                is_death = self._executor.trains_here and not self._sigterm.has_come
                raise
            finally:
                self._let_go(is_death)
        if self._sigterm.has_come:
            self.ended_by = "sigterm"

    def share_spent(self, with_running: bool = False) -> float:
        """Return how much of the budget the ended trials have used, or those under way too."""
        history = self._history
        with self._dispatcher.storage.lock:
            queries, seconds = history.finished_count, history.seconds_spent
            if with_running:
                queries += len(self._dispatcher.trials_under_way())
                # A stopped trial is paid for, although its training may still be cleaning up.
                starts = [at for trial, at in self.running.items() if trial.state == "pending"]
                seconds += sum(monotonic() - start for start in starts)
        return self._budget.share_spent(queries, seconds)

    def share_of_deadline(self) -> float:
        seconds = self._goals.deadline
        return 1 - (self._deadline - monotonic()) / seconds if 0 < seconds < inf else 0.0

    def _keep_busy(self, is_interrupted: Callable[[], bool]) -> None:
        while not (is_interrupted() or self._is_past_deadline()):
            # Another worker may die just after this one has looked for trials to take over.
            had_company = not self.running and self._others_are_training()
            has_started = len(self.running) < self._executor.size and self._start_one()
            if not (has_started or self.running or had_company or self._others_are_training()):
                self.ended_by = self._reason_to_end() or "space"
                return
            self._take_endings(0 if has_started else _POLL_SECONDS)
            self._on_news()
        if not self._executor.trains_here:
            self._take_endings(0)
        if self._is_past_deadline():
            self.ended_by = "deadline"
            while self._in_doubt and not is_interrupted():
                sleep(_POLL_SECONDS)
                self._settle_doubts()

    def _is_past_deadline(self) -> bool:
        return monotonic() >= self._deadline

    def _reason_to_end(self) -> str | None:
        """Say why no further trial may start, if there is a reason."""
        if self.share_spent(with_running=True) >= 1:
            return "budget"
        return self._goals.reached(self._history)

    def _start_one(self) -> bool:
        try:
            trial = self._dispatcher.ask(True, lambda: not self._reason_to_end(), self._repeats)
        except Exhausted:
            return False
        except Waiting:
            if not self._dispatcher.trials_under_way():  # It waits for the user's own trial.
                raise
            if self.running:
                self._warn_once(
                    "The algorithm waits for results before it goes on, so some workers are idle. "
                    "'subo', 're' and 'rs' keep them all busy"
                )
            return False
        self.running[trial] = monotonic()
        self._on_news()
        self._executor.start(trial, partial(self._report, self._history.number_of(trial)))
        return True

    def _report(self, number: int, step: int, value: Any, seconds: float | None) -> bool:
        """Store an observation, and return True to halt the training. Any thread may call this."""
        with self._dispatcher.storage.lock:
            if self._is_over or number not in self._history.pending:
                return True
            if self._executor.trains_here:
                self._on_news()
            whereabouts = self._executor.whereabouts(self._history.pending[number])
            is_stopped = self._dispatcher.report(number, step, value, seconds, *whereabouts)
            return is_stopped or (self._is_past_deadline() and step != self._history.steps)

    def _take_endings(self, seconds: float) -> None:
        if len(self.running) > len(self._in_doubt):
            for trial, ending in self._executor.collect(seconds):
                if self._may_be_cut_off(trial, ending):
                    self._in_doubt.append((monotonic() + SECONDS_OF_DOUBT, trial, ending))
                else:
                    self._settle(trial, ending)
        else:
            sleep(seconds)
        self._settle_doubts()

    def _settle_doubts(self) -> None:
        while self._in_doubt and self._in_doubt[0][0] < monotonic() and not self._sigterm.has_come:
            _, trial, ending = self._in_doubt.pop(0)
            self._settle(trial, ending)

    def _may_be_cut_off(self, trial: Trial, ending: Ending) -> bool:
        """Say whether a SIGTERM, which may yet reach this process too, would explain an ending."""
        is_signalled = ending.got_sigterm or (self._executor.trains_here and self._sigterm.has_come)
        if trial.state != "pending" or not (is_signalled or ending.hides_sigterm):
            return False
        if ending.outcome.error:  # The next run retries a doubtful row anyway.
            return is_signalled or not self._history.row.is_doubtful
        return (is_signalled or bool(trial.step)) and not self._has_whole_curve(trial)

    def _has_whole_curve(self, trial: Trial) -> bool:
        if not trial.step:
            return False
        if steps := self._history.steps:
            counts_from_zero = trial.observations[0].step == 0
            return trial.step + counts_from_zero >= steps
        # Without `steps`, a length is that of a whole training once two others have had it.
        lengths = Counter(each.step for each in self._history.finished if each.value is not None)
        return lengths[trial.step] >= 2 and trial.step == max(lengths)

    def _settle(self, trial: Trial, ending: Ending) -> None:
        """Store an ending, and free its job."""
        # A stopped trial has ended already, even if its training crashed as it cleaned up.
        has_ended = trial.state != "pending" or self._store(trial, ending)
        del self.running[trial]
        if has_ended:
            self._on_end(trial)

    def _store(self, trial: Trial, ending: Ending) -> bool:
        """End a pending trial, or set it free and return False if it was cut off."""
        dispatcher, outcome = self._dispatcher, ending.outcome
        number = self._history.number_of(trial)
        if words := outcome.sign_of_full_disk:
            raise InputError(
                f"trial {number} could not write a file ({words}), and stays pending. Make "
                f"room on the disk, and run the search again. Its error was: {outcome.error}"
            )
        if ending.got_sigterm and (outcome.error or not self._has_whole_curve(trial)):
            # The signal was meant for this training alone, as when memory runs short.
            _log.warning("Trial %s was cut off by SIGTERM, and is pending again", number)
            dispatcher.release(trial, is_death=True)
            return False
        if outcome.value is None and not outcome.error:  # It was halted, as at the deadline.
            dispatcher.release(trial)
            return False
        if outcome.metrics or outcome.value is not None:
            outcome = dispatcher.reader.outcome(trial.cell, outcome.told, outcome.seconds)
        dispatcher.end(number, outcome, ending.started, ending.worker)
        return True

    def _let_go(self, is_death: bool) -> None:
        """Set the unfinished trials free. If that cannot be stored, the lease's end does it."""
        with self._dispatcher.storage.lock:
            self._is_over = True
        for trial in self.running:
            with suppress(InputError, OSError):
                self._dispatcher.release(trial, is_death)
        self.running.clear()

    def _others_are_training(self) -> bool:
        """Say whether to wait for other workers' runs, whose trials may yet need taking over."""
        storage = self._dispatcher.storage
        if not (storage.journal and storage.is_shared):
            return False
        with self._dispatcher.up_to_date():
            trials = self._dispatcher.trials_under_way(bool(self._repeats))
        owners = {trial.owner for trial in trials if trial.owner and trial.attempts[-1].in_run}
        suspended = set(filter(storage.journal.lease.is_suspended, owners))
        if suspended:
            self._warn_once("Another worker seems to be suspended. This run does not wait for it")
        return bool(owners - suspended - {storage.owner})

    def _warn_once(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            _log.warning(message)
