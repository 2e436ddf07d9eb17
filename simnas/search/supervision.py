"""What `Search.run` does around the loop: it shows progress, and watches for a broken objective."""

import logging
from collections.abc import Callable

from simnas.search.budget import Budget
from simnas.search.dispatcher import Dispatcher, Repeats, log_failure
from simnas.search.executors.base import Executor
from simnas.search.goals import ENDINGS, Goals
from simnas.search.loop import Loop
from simnas.search.progress import Progress, is_watched
from simnas.search.results.outcome import words_of
from simnas.search.state.failure_row import describe_row
from simnas.search.state.trial import Trial
from simnas.support.errors import InputError

_log = logging.getLogger("simnas")
DETAIL_LOG = logging.getLogger("simnas.details")
"""It gets tracebacks and advice, which a command replaces with one message of its own."""
_WORDS_OF_A_KIND = 3  # Errors are of one kind if they share their type and first words.


class SupervisedRun:
    """One call of `Search.run`."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        executor: Executor,
        budget: Budget,
        callback: Callable[[Trial], object] | None,
        goals: Goals,
        repeats: Repeats,
    ) -> None:
        self._dispatcher, self._budget, self._callback = dispatcher, budget, callback
        self._history = dispatcher.history
        self._loop = Loop(
            dispatcher, executor, budget, self._take_note, self._show_progress, goals, repeats
        )
        self._repeats = repeats
        self._progress: Progress | None = None
        self._has_trained = False
        self._logged_kinds: set[tuple[str, ...]] = set()

    def spend(self, progress: bool | None) -> str | None:
        """Run the loop, and return which of `ENDINGS` has ended it."""
        if not self._repeats:
            with self._dispatcher.up_to_date():
                self._retry_doubtful()
        if is_watched() if progress is None else progress:
            self._progress = Progress(self._dispatcher.storage, self._budget, self._share_done)
        try:
            self._loop.run()
        finally:
            if self._progress:
                self._progress.close()
        if not self._repeats:
            with self._dispatcher.up_to_date():
                self._advise()
        return self._loop.ended_by

    def _share_done(self) -> float:
        if not self._repeats:
            return max(self._loop.share_spent(), self._loop.share_of_deadline())
        trials = map(self._history.repeats.get, self._repeats)
        ended = [trial for trial in trials if trial and trial.state != "pending"]
        return len(ended) / len(self._repeats)

    def _retry_doubtful(self) -> None:
        """Retry a doubtful row, and a shorter one too if the run could only return None."""
        history, scheduler = self._history, self._dispatcher.scheduler
        row = history.row
        is_over = self._loop.share_spent() >= 1 or len(history.by_cell) == scheduler.space.size
        if not (row.is_doubtful or (row.is_all_there_is and is_over)):
            return
        queries = history.finished_count - len(row.trials)
        seconds = history.seconds_spent - sum(trial.seconds or 0 for trial in row.trials)
        has_room = self._budget.share_spent(queries, seconds) < 1
        if has_room and (retried := self._dispatcher.retry(list(row.trials))):
            _log.warning("The last %s trials had failed, so they are tried again", len(retried))

    def _take_note(self, trial: Trial) -> None:
        self._has_trained = True
        if trial.error:
            log_failure(trial)
            kind = tuple(words_of(trial.error)[:_WORDS_OF_A_KIND])
            if trial.traceback and kind not in self._logged_kinds:
                self._logged_kinds.add(kind)
                DETAIL_LOG.warning("%s", trial.traceback.rstrip())
        if self._callback:
            self._callback(trial)
        row = self._history.row
        if trial.error and not trial.repeat and row.is_long and self._loop.share_spent() < 1:
            raise InputError(f"the search has stopped, as {describe_row(row.trials)}")

    def _show_progress(self) -> None:
        if self._progress:
            self._progress.update(running=len(self._loop.running))

    def _advise(self) -> None:
        history, ended_by = self._history, self._loop.ended_by
        if ended_by and ended_by not in ("budget", "space"):
            DETAIL_LOG.warning("The run has ended, as %s", ENDINGS[ended_by])
        if history.row.is_doubtful:
            DETAIL_LOG.warning("The run is over, but %s", describe_row(history.row.trials))
        elif history.best is not None:
            return
        elif any(trial.state == "complete" for trial in history.finished):
            DETAIL_LOG.warning("No trial is within the limits yet. Run more, or loosen them")
        elif history.finished and not self._has_trained:
            _log.warning("Every trial has failed. Call retry_failed() to have them trained again")
