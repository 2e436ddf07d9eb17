"""Ask and tell: any algorithm, on any space, with your own training function."""

import logging
import uuid
from collections.abc import Mapping
from dataclasses import asdict
from numbers import Integral, Real
from os import PathLike
from threading import RLock
from typing import Any, Self

from msgspec.structs import replace

from simnas.algorithms.base import Algorithm, Exhausted, Waiting
from simnas.algorithms.catalogue import (
    DEFAULT_ALGORITHM,
    choose_settings,
    for_budget,
    make_algorithm,
)
from simnas.algorithms.result import Result
from simnas.algorithms.settings import Settings
from simnas.search.driver import Account, Budget, drive
from simnas.search.events import Add, Ask, Header, Start, Tell, TrialEvent
from simnas.search.history import SIGNS, History
from simnas.search.journal import Journal
from simnas.search.objective import Objective, Outcome, evaluate
from simnas.search.replay import check_same_search, replay
from simnas.search.trials import NO_REASON, Trial
from simnas.spaces import get_space
from simnas.spaces.base import Cell, Space
from simnas.support.compatibility import JOURNAL
from simnas.support.errors import InputError, unknown

_log = logging.getLogger("simnas")


class Search:
    """Chooses which cell to train next. No cell is asked for twice.

    Either give `run` your training function, or call `ask` and `tell` from a loop of your own.
    Several threads may ask and tell at once.

    Args:
        space: The cells to choose from: a `Space`, or the name of a built-in one.
        algorithm: The name of the algorithm that chooses.
        seed: The same seed and the same results lead to the same cells.
        direction: Whether to "maximize" or "minimize" the objective's value.
        settings: "paper" for the settings of the paper's figures, or a dict of changes to the
            defaults. The defaults do not depend on the objective's scale.
        journal: A file in which every ask and tell is stored. A new `Search` on that file goes on
            where the last one stopped.
        **changes: Further changes to the settings, by name.
    """

    def __init__(
        self,
        space: Space | str,
        algorithm: str = DEFAULT_ALGORITHM,
        *,
        seed: int = 0,
        direction: str = "maximize",
        settings: str | Mapping[str, Any] | None = None,
        journal: str | PathLike[str] | None = None,
        **changes: Any,
    ) -> None:
        self.space = get_space(space)
        self.direction = str(direction).replace("ise", "ize")  # British spelling is accepted.
        if self.direction not in SIGNS:
            raise unknown("direction", direction, SIGNS)
        if not (isinstance(seed, Integral) and seed >= 0):
            raise InputError(f"the seed must be a whole number from 0, not {seed!r}")
        self.settings: Settings = choose_settings(algorithm, self.space, settings, changes)
        self._start: Start = Start(algorithm, int(seed), asdict(self.settings))
        self._history: History = History(uuid.uuid4().hex, self.direction)
        self._lock: RLock = RLock()
        # The algorithm can always be made anew from the history, so None is a safe state for it.
        self._algorithm: Algorithm | None = None
        # These trials are pending, but nobody is training them, so `ask` offers them again.
        self._abandoned: dict[int, Trial] = {}
        self._journal: Journal | None = None if journal is None else Journal(journal)
        if self._journal:
            try:
                self._begin_or_resume(self._journal)
            except BaseException:
                self.close()
                raise

    @property
    def trials(self) -> list[Trial]:
        """The complete and the failed trials, in the order in which they were asked for."""
        with self._lock:
            return self._history.finished

    @property
    def pending(self) -> list[Trial]:
        """The trials that have been asked for and not yet told."""
        with self._lock:
            return list(self._history.pending.values())

    @property
    def earlier(self) -> list[Trial]:
        """The results that were given to `add`."""
        with self._lock:
            return list(self._history.earlier)

    @property
    def best(self) -> Trial | None:
        """The best of the trials and the earlier results, or None until one is complete."""
        with self._lock:
            return self._history.best

    @property
    def algorithm(self) -> Algorithm:
        """The algorithm at work, which starts when it is first needed. Its values are merits."""
        with self._lock:
            if self._algorithm is None:
                if self._journal:
                    self._journal.append(self._start)
                self._algorithm = self._new_algorithm()
            return self._algorithm

    def merit(self, trial: Trial) -> float:
        """Return a trial's value with the sign that makes higher better, or NaN if it has none."""
        return self._history.merit(trial)

    def ask(self) -> Trial:
        """Return the next trial to train. After a resume, those that were never told come first.

        Raises `Waiting` if the algorithm needs a pending result, `Exhausted` if no cell is left.
        """
        with self._lock:
            if self._abandoned:
                return self._abandoned.pop(min(self._abandoned))
            try:
                cell = self.algorithm.propose()
                return self._record(Ask(self._history.next_number, cell))
            except (Waiting, Exhausted):
                raise
            except BaseException:
                self._algorithm = None  # It stopped halfway, so it starts anew from the results.
                raise

    def tell(self, trial: Trial, value: float, seconds: float | None = None) -> None:
        """Give a pending trial its result.

        Args:
            trial: What `ask` returned, or a copy of it.
            value: The objective's value. NaN or an infinity marks the trial as failed.
            seconds: How long the training took, if you know.
        """
        self._finish(trial, Outcome.of_value(value, seconds))

    def fail(self, trial: Trial, error: object = NO_REASON, seconds: float | None = None) -> None:
        """Mark a pending trial as failed. It counts towards a budget, and is not asked for again.

        Args:
            trial: What `ask` returned, or a copy of it.
            error: An exception or a text that says why.
            seconds: How long the training ran, if you know.
        """
        self._finish(trial, Outcome.of_error(error, seconds))

    def add(self, cell: Cell | str, value: float, seconds: float | None = None) -> None:
        """Give the search a result from earlier work. Adding the same one again does nothing.

        Args:
            cell: A cell of the space, or its text. It will not be asked for.
            value: The objective's value. NaN or an infinity says that the training failed.
            seconds: How long the training took. It does not count towards a budget.
        """
        cell = self.space.cell(cell)
        outcome = Outcome.of_value(value, seconds)
        with self._lock:
            known = self._history.by_cell.get(cell)
            if known is None:
                self._record_result(Add(cell, outcome.value, outcome.seconds))
            elif known.state == "pending" or known.value != outcome.value:
                raise InputError(
                    f"the search already has {cell} ({known.state}, value {known.value}); "
                    "tell a pending trial, and average repeats before you add them"
                )

    def run(
        self, objective: Objective, queries: int | None = None, seconds: float | None = None
    ) -> Trial | None:
        """Train cells until a limit is reached or none is left, and return the best trial.

        Both limits are totals: trials from before this call count, and so do failed ones.

        Args:
            objective: Takes a cell and returns its value, a (value, seconds) pair or a benchmark's
                `Score`. If it raises an exception, that trial has failed and the run goes on.
            queries: The number of trials at which to stop.
            seconds: The training time after which no trial starts. The trial that crosses this
                limit is finished, and its result counts.
        """
        limits = [limit for limit in (queries, seconds) if limit is not None]
        are_valid = all(isinstance(limit, Real) and limit >= 0 for limit in limits)
        if not (callable(objective) and limits and are_valid):
            raise InputError("give a function of a cell, and queries or seconds of 0 or more")
        self._use_settings(for_budget(self._start.algorithm, self.settings, seconds is not None))
        _Run(self, objective, Budget(seconds=seconds, queries=queries)).spend()
        return self.best

    def close(self) -> None:
        """Let another process open the journal. Ending the process does so too."""
        if self._journal:
            self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _begin_or_resume(self, journal: Journal) -> None:
        """Give a new journal its header, or take over the search that an older one holds."""
        if journal.header is None:
            search_id = self._history.search_id
            journal.append(Header(JOURNAL.version, search_id, self.space.identity, self.direction))
            return
        check_same_search(journal.header, journal.path, self.space, self.direction)
        history = self._history = History(journal.header.id, self.direction)
        self._algorithm = replay(journal, self.space, history, self._start, self._new_algorithm)
        self._abandoned = dict(history.pending)

    def _new_algorithm(self) -> Algorithm:
        """Make an algorithm that knows every result so far, and which cells are pending."""
        start, history = self._start, self._history
        algorithm = make_algorithm(start.algorithm, self.space, start.seed, self.settings)
        for trial in history.earlier + history.finished:
            algorithm.learn(trial.cell, history.result(trial.value, trial.seconds))
        algorithm.pending.update(trial.cell for trial in history.pending.values())
        return algorithm

    def _use_settings(self, settings: Settings) -> None:
        """If these settings are new, have the algorithm start anew with them."""
        if settings != self.settings:
            self.settings = settings
            self._start = replace(self._start, settings=asdict(settings))
            self._algorithm = None

    def _finish(self, trial: Trial, outcome: Outcome) -> None:
        with self._lock:
            number = self._pending_number(trial)
            self._record_result(Tell(number, outcome.value, outcome.seconds, outcome.error))
            self._abandoned.pop(number, None)
            if trial is not self._history.asked[number]:  # The caller's copy gets the result too.
                trial.value, trial.seconds, trial.error = outcome

    def _pending_number(self, trial: Trial) -> int:
        """Return the number of a user's trial, and refuse one that this search does not await."""
        history = self._history
        # It is found by its number, since it may come back from another process as a copy.
        is_ours = isinstance(trial, Trial) and trial.search_id == history.search_id
        number = trial.number if is_ours else None
        if number not in history.asked or history.asked[number].cell != trial.cell:
            raise InputError("that is not a trial of this search; pass what its `ask` returned")
        if number not in history.pending:
            raise InputError(f"trial {number} has been told already; tell each trial once")
        return number

    def _record_result(self, event: Tell | Add[Cell]) -> None:
        # An algorithm that started after the event would learn its result twice.
        algorithm = self.algorithm
        trial = self._record(event)
        algorithm.learn(trial.cell, self._history.result(trial.value, trial.seconds))

    def _record(self, event: TrialEvent) -> Trial:
        """Store an event and then apply it, so that a failed write leaves the trials unchanged."""
        if self._journal:
            self._journal.append(self._with_cell_as_text(event))
        return self._history.apply(event)

    def _with_cell_as_text(self, event: TrialEvent) -> TrialEvent:
        if isinstance(event, Tell):
            return event
        text = str(event.cell)
        if isinstance(event, Ask) and self.space.cell(text) != event.cell:
            raise InputError(
                f"a journal needs `parse(str(cell)) == cell`, which fails for {event.cell!r}"
            )
        return replace(event, cell=text)


class _Run:
    """One call of `Search.run`, in the three steps that the driver takes."""

    def __init__(self, search: Search, objective: Objective, budget: Budget) -> None:
        self._search = search
        self._objective = objective
        trials = search.trials
        self._account = Account(budget, len(trials), sum(trial.seconds or 0 for trial in trials))
        self._last_asked: Trial | None = None
        # A `Result` has no room for an error's text, so each outcome waits here for its `tell`.
        self._outcomes: dict[Trial, Outcome] = {}

    def spend(self) -> None:
        """Spend the budget. A trial that is cut off, as by Ctrl-C, will be offered again."""
        try:
            drive(self, self._account)
        finally:
            trial = self._last_asked
            if trial and trial.number in self._search._history.pending:
                self._search._abandoned[trial.number] = trial

    def ask(self) -> Trial:
        self._last_asked = self._search.ask()
        return self._last_asked

    def train(self, trial: Trial) -> Result:
        outcome = self._outcomes[trial] = evaluate(self._objective, trial.cell)
        return self._search._history.result(outcome.value, outcome.seconds)

    def tell(self, trial: Trial, result: Result) -> None:
        outcome = self._outcomes.pop(trial)
        # The public methods are used, so that a subclass of `Search` sees every result.
        if outcome.value is None:
            self._search.fail(trial, outcome.error, outcome.seconds)
            _log.warning(
                "Trial %s failed: %s. Its cell is %s", trial.number, trial.error, trial.cell
            )
        else:
            self._search.tell(trial, outcome.value, outcome.seconds)
        # Trials that other threads have told in the meantime count towards the limit too.
        self._account.queries = self._search._history.finished_count
