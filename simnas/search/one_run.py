"""One call of `Search.run`: it trains the trials, and stops when the objective looks broken.

This is the other half of `Search`, and so it uses that class's private members.
"""

import logging
from functools import partial
from typing import TYPE_CHECKING

from simnas.algorithms.result import Result
from simnas.search.driver import Account, Budget, drive
from simnas.search.failure_row import describe_row, kind_of
from simnas.search.objective import Objective, Outcome, Reason, evaluate
from simnas.search.trials import Trial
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

    def __init__(self, search: "Search", objective: Objective, budget: Budget) -> None:
        self._search = search
        self._objective = objective
        self._budget = budget
        self._row = search._history.row
        search._fail_killers()
        self._retry_doubtful()
        self._account = self._account_of(search.trials)
        self._last_asked: Trial | None = None
        # A `Result` has no room for an error's text, so each outcome waits here for its `tell`.
        self._outcomes: dict[Trial, Outcome] = {}
        self._logged_kinds: set[tuple[str, ...]] = set()

    def spend(self) -> None:
        """Spend the budget. A trial that is cut off, as by Ctrl-C, will be offered again."""
        try:
            drive(self, self._account)
        except BaseException as error:
            self._abandon(is_death=isinstance(error, SystemExit))
            raise
        search = self._search
        if search.doubtful:
            DETAIL_LOG.warning("The run is over, but %s", describe_row(search.doubtful))
        elif self._last_asked is None and search.trials and search.best is None:
            _log.warning("Every trial has failed. Call retry_failed() to have them trained again")

    def ask(self) -> Trial:
        trial = self._last_asked = self._search.ask()
        self._search._in_run.add(self._search._number_of(trial))
        return trial

    def train(self, trial: Trial) -> Result:
        name, report = self._search.objective_name, partial(self._search.report, trial)
        outcome = self._outcomes[trial] = evaluate(self._objective, trial.cell, name, report)
        return self._search._history.result(outcome.value, outcome.seconds)

    def tell(self, trial: Trial, result: Result) -> None:
        search, outcome = self._search, self._outcomes.pop(trial)
        # The public methods are used, so that a subclass of `Search` sees every result.
        if outcome.metrics or outcome.value is not None:
            search.tell(trial, outcome.told, outcome.seconds)
        elif not outcome.stopped:
            search.fail(trial, Reason(outcome.error, outcome.traceback), outcome.seconds)
        if trial.error:
            self._report(trial)
        search._in_run.discard(search._number_of(trial))
        # Trials that other threads have told in the meantime count towards the limit too.
        self._account.queries = search._history.finished_count
        if trial.error and self._account.share_spent < 1 and self._row.is_long:
            raise InputError(f"the search has stopped, as {describe_row(search.doubtful)}")

    def _account_of(self, trials: list[Trial]) -> Account:
        return Account(self._budget, len(trials), sum(trial.seconds or 0 for trial in trials))

    def _retry_doubtful(self) -> None:
        """Retry a doubtful row, and a shorter one too if the run could only return None."""
        search, row = self._search, self._row
        trials = search.trials
        is_spent = self._account_of(trials).share_spent >= 1
        is_over = is_spent or len(search._history.by_cell) == search.space.size
        if not (row.is_doubtful or (row.is_all_there_is and is_over)):
            return
        in_row = set(row.trials)
        if self._account_of([trial for trial in trials if trial not in in_row]).share_spent < 1:
            _log.warning("The last %s trials had failed, so they are tried again", len(in_row))
            search.retry_failed(in_row)

    def _abandon(self, is_death: bool) -> None:
        """Have the trial that was cut off offered again. `sys.exit` counts as a death."""
        search, trial = self._search, self._last_asked
        if trial is None or trial.number is None:
            return
        search._in_run.discard(trial.number)
        if trial.number not in search._history.pending:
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
