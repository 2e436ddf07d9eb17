"""One call of `Search.run`: it trains the trials, and stops when the objective looks broken.

This is a part of `Search`, and so it uses that class's private members.
"""

import logging
from contextlib import suppress
from time import monotonic, sleep
from typing import TYPE_CHECKING, Any

from simnas.algorithms.base import Exhausted, Waiting
from simnas.algorithms.result import FAILED, Result
from simnas.search.budget import Account, Budget, drive
from simnas.search.executors.training import Task
from simnas.search.progress import Progress, is_watched
from simnas.search.results.outcome import Outcome, Reason
from simnas.search.sharing import SECONDS_BETWEEN_LOOKS, OthersAtWork, Sharing
from simnas.search.state.failure_row import describe_row, kind_of
from simnas.search.state.trial import Trial
from simnas.support.errors import InputError

if TYPE_CHECKING:
    from simnas.search.ask_tell import Search

_log = logging.getLogger("simnas")
DETAIL_LOG = logging.getLogger("simnas.details")
"""It gets tracebacks and advice, which a command replaces with one message of its own."""


def log_failure(trial: Trial) -> None:
    _log.warning("Trial %s failed: %s. Its cell is %s", trial.number, trial.error, trial.cell)


class OneRun:
    """One call of `Search.run`, in the three steps that the driver takes."""

    def __init__(self, search: "Search", task: Task, budget: Budget) -> None:
        self._search = search
        self._task = task
        self._budget = budget
        self._row = search._history.row
        with search._turn():
            search._fail_killers()
            self._retry_doubtful()
        self._account = self._account_of(search.trials)
        self._has_asked = False
        self._running: dict[Trial, float] = {}  # Each has the time at which it was asked for.
        # A `Result` has no room for an error's text, so each outcome waits here for its `tell`.
        self._outcomes: dict[Trial, Outcome] = {}
        self._logged_kinds: set[tuple[str, ...]] = set()
        self._progress: Progress | None = None

    def spend(self, progress: bool | None) -> None:
        """Spend the budget. A trial that is cut off, as by Ctrl-C, will be offered again."""
        search = self._search
        if is_watched() if progress is None else progress:
            self._progress = Progress(search, self._budget, self._share_spent)
        try:
            self._drive()
        except BaseException as error:
            for trial in self._running:
                self._abandon(trial, is_death=isinstance(error, SystemExit))
            raise
        finally:
            if self._progress:
                self._progress.close()
        if search.doubtful:
            DETAIL_LOG.warning("The run is over, but %s", describe_row(search.doubtful))
        elif search.best is None and any(trial.state == "complete" for trial in search.trials):
            DETAIL_LOG.warning("No trial is within the limits yet. Run more, or loosen them")
        elif not self._has_asked and search.trials and search.best is None:
            _log.warning("Every trial has failed. Call retry_failed() to have them trained again")

    def ask(self) -> Trial:
        while True:
            with suppress(OthersAtWork):
                return self._ask_at_once()
            self._show_progress()
            sleep(SECONDS_BETWEEN_LOOKS)

    def _ask_at_once(self) -> Trial:
        sharing = self._search._sharing
        trial = self._ask_among_others(sharing) if sharing else self._search.ask()
        self._running[trial] = monotonic()
        self._search._in_run.add(self._search._history.number_of(trial))
        self._has_asked = True
        self._show_progress()
        return trial

    def _ask_among_others(self, sharing: Sharing) -> Trial:
        """Check the budget and ask in one turn, so that the processes never overshoot together."""
        with sharing.turn():
            self._search._fail_killers()
            others = sharing.claims_of_others()
            try:
                if self._share_spent(with_running=True, of_others=len(others)) >= 1:
                    raise Exhausted
                sharing.asks_for_run = True
                return self._search.ask()
            except (Exhausted, Waiting):
                # The run stays until the others' trials have ended, since their process may die.
                if any(claim.in_run for claim in others):
                    raise OthersAtWork from None
                raise
            finally:
                sharing.asks_for_run = False

    def train(self, trial: Trial) -> Result:
        def report(step: int, result: Any, seconds: float | None) -> bool:
            self._show_progress()
            return self._search.report(trial, step, result, seconds)

        outcome = self._outcomes[trial] = self._task.train(trial, report)
        return Result(FAILED, outcome.seconds)  # The driver reads only the time.

    def tell(self, trial: Trial, result: Result) -> None:
        self._finish(trial, self._outcomes.pop(trial))
        # Trials that other threads or processes have told in the meantime count too.
        if self._search._history.finished_count != self._account.queries:
            spent = self._spent()
            self._account.set_totals(spent.queries, spent.seconds)
        if trial.error:
            self._stop_at_long_row()

    def _drive(self) -> None:
        drive(self, self._account)

    def _finish(self, trial: Trial, outcome: Outcome) -> None:
        search = self._search
        # A stopped trial has ended already, even if its worker crashed as it cleaned up.
        if trial.state == "pending":
            # The public methods are used, so that a subclass of `Search` sees every result.
            if outcome.metrics or outcome.value is not None:
                search.tell(trial, outcome.told, outcome.seconds)
            else:
                search.fail(trial, Reason(outcome.error, outcome.traceback), outcome.seconds)
        search._in_run.discard(search._history.number_of(trial))
        del self._running[trial]
        if trial.error:
            self._report(trial)

    def _show_progress(self) -> None:
        if self._progress:
            self._progress.update(running=len(self._running))

    def _stop_at_long_row(self) -> None:
        if self._row.is_long and self._share_spent() < 1:
            raise InputError(f"the search has stopped, as {describe_row(self._search.doubtful)}")

    def _spent(self) -> Account:
        """Return what the finished trials have cost. It is read from the history each time."""
        with self._search._lock:
            if self._budget.seconds is None:  # This spares a long search a sum for each trial.
                return Account(self._budget, self._search._history.finished_count)
            return self._account_of(self._search.trials)

    def _share_spent(self, with_running: bool = False, of_others: int = 0) -> float:
        search = self._search
        with search._lock:
            spent = self._spent()
            if with_running:
                # A stopped trial is paid for, although its worker may still be cleaning up.
                starts = [at for trial, at in self._running.items() if trial.state == "pending"]
                count = len(search._in_run & search._history.pending.keys())
                spent.pay(sum(monotonic() - start for start in starts), queries=count + of_others)
        return spent.share_spent

    def _account_of(self, trials: list[Trial]) -> Account:
        return Account(self._budget, len(trials), sum(trial.seconds or 0 for trial in trials))

    def _retry_doubtful(self) -> None:
        """Retry a doubtful row, and a shorter one too if the run could only return None."""
        search, row = self._search, self._row
        trials = search.trials
        is_spent = self._account_of(trials).share_spent >= 1
        is_over = is_spent or len(search._history.by_cell) == search._open_space.size
        if not (row.is_doubtful or (row.is_all_there_is and is_over)):
            return
        in_row = set(row.trials)
        if self._account_of([trial for trial in trials if trial not in in_row]).share_spent < 1:
            _log.warning("The last %s trials had failed, so they are tried again", len(in_row))
            search.retry_failed(in_row)

    def _abandon(self, trial: Trial, is_death: bool) -> None:
        """Have the trial that was cut off offered again. `sys.exit` counts as a death."""
        search = self._search
        assert trial.number is not None
        search._in_run.discard(trial.number)
        if trial.number not in search._history.pending:
            return
        if search._sharing:
            # If this cannot be written, the trial is set free by the end of this process.
            with suppress(InputError, OSError), search._turn():
                search._sharing.release(trial.number, is_death)
            return
        search._abandoned[trial.number] = trial
        if search._journal and is_death:
            search._journal.deaths.confirm(trial.number)
        elif search._journal:
            search._journal.deaths.take_back(trial.number)

    def _report(self, trial: Trial) -> None:
        """Log a failure, and its traceback if it is the first of its kind in this run."""
        log_failure(trial)
        kind = kind_of(trial.error)
        if trial.traceback and kind not in self._logged_kinds:
            self._logged_kinds.add(kind)
            DETAIL_LOG.warning("%s", trial.traceback.rstrip())
