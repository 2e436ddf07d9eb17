"""Ask and tell: any algorithm, on any space, with your own training function."""

import logging
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from math import isfinite
from numbers import Integral, Real
from os import PathLike
from threading import RLock
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import replace

from simnas.algorithms.base import Algorithm, Exhausted, Waiting
from simnas.algorithms.catalogue import (
    DEFAULT_ALGORITHM,
    Method,
    MethodSpec,
    choose_settings,
    for_budget,
    lasting_name,
    make_algorithm,
    method,
)
from simnas.algorithms.settings import Settings
from simnas.algorithms.stoppers import Stopper, make_stopper
from simnas.search.changed_space import events_in_space
from simnas.search.deaths import KILLED
from simnas.search.driver import Budget
from simnas.search.events import (
    Add,
    Ask,
    Event,
    Limits,
    Report,
    Retry,
    Start,
    Tell,
    TrialEvent,
    now,
    stored_settings,
)
from simnas.search.history import History
from simnas.search.journal import Journal
from simnas.search.judging import Judge
from simnas.search.metrics import (
    Reading,
    checked_criteria,
    checked_step,
    objective_among,
)
from simnas.search.objective import Objective, Outcome
from simnas.search.one_run import OneRun, log_failure
from simnas.search.opening import changed_limits, new_header, resumed_criteria
from simnas.search.parallel_run import ParallelRun
from simnas.search.replay import last_start, replay, taught
from simnas.search.shared_journal import SharedJournal
from simnas.search.sharing import Sharing
from simnas.search.stopping import Stopping
from simnas.search.trials import NO_REASON, NOT_FINITE, Trial
from simnas.search.viewing import Viewable
from simnas.search.workers.choice import choose_workers
from simnas.search.workers.task import Task
from simnas.spaces import get_space
from simnas.spaces.base import Cell, Space
from simnas.support.aims import Limit
from simnas.support.errors import InputError
from simnas.support.users_code import with_full_path

if TYPE_CHECKING:
    from simnas.search.snapshot import Snapshot

Value = float | Sequence[float] | Mapping[str, Any]
"""The objective's value, the values of several in order, or a mapping of metrics that has them."""

_log = logging.getLogger("simnas")


class Search(Viewable):
    """Chooses which cell to train next. No cell is asked for twice, unless it is retried.

    Either give `run` your training function, or call `ask` and `tell` from a loop of your own.
    Several threads may ask and tell at once. A search without a journal can be pickled.

    Args:
        space: The cells to choose from: a `Space`, a built-in one's name, or a dict of parameters.
        algorithm: The algorithm that chooses: its name, a subclass of `Algorithm`, or a text such
            as "mine.py:Mine".
        seed: The same seed and the same results lead to the same cells.
        direction: Whether to "maximize" or "minimize" the objective's value. It is maximized
            by default.
        objectives: In place of `direction`, up to four metrics to search on and their directions,
            such as `{"loss": "minimize"}`. It is needed if results are mappings of several metrics.
        limits: The (least, most) of any metrics, such as `{"megabytes": (None, 4)}`. A trial over
            a limit is learnt from, but is never `best` or on the `front`.
        metrics: Functions of a cell that give metrics without training, by name. A limit on one of
            these costs no trial.
        steps: The last step of a full training, such as its number of epochs.
        stopper: What decides from reports that a training is hopeless: a name, a `Stopper`, or None
            to stop none.
        settings: "paper" for the settings of the paper's figures, or a dict of changes to the
            defaults. The defaults do not depend on the objective's scale.
        journal: A file in which every ask and tell is stored. A new `Search` on that file goes on
            where the last one stopped.
        shared: Whether other processes may work on the journal at the same time.
        **changes: Further changes to the settings, by name.
    """

    def __init__(
        self,
        space: Space | str | Mapping[str, Any],
        algorithm: MethodSpec = DEFAULT_ALGORITHM,
        *,
        seed: int = 0,
        direction: str | None = None,
        objectives: Mapping[str, str] | None = None,
        limits: Mapping[str, Limit] | None = None,
        metrics: Mapping[str, Callable[[Cell], float]] | None = None,
        steps: int | None = None,
        stopper: str | Stopper | None = "auto",
        settings: str | Mapping[str, Any] | None = None,
        journal: str | PathLike[str] | None = None,
        shared: bool = False,
        **changes: Any,
    ) -> None:
        self.space = get_space(space)
        if not (steps is None or (isinstance(steps, Integral) and steps >= 1)):
            raise InputError(f"steps must be a whole number from 1, not {steps!r}")
        if not (isinstance(seed, Integral) and seed >= 0):
            raise InputError(f"the seed must be a whole number from 0, not {seed!r}")
        self._spec: MethodSpec = with_full_path(algorithm)
        # It is looked up once, so that an edit to a user's file cannot change a search under way.
        self._method: Method = method(algorithm)
        self.settings: Settings = choose_settings(self._method, self.space, settings, changes)
        # The kind of budget may change other settings, but never those that the user chose.
        given = settings if isinstance(settings, Mapping) else {}
        self._chosen: dict[str, Any] = {**given, **changes}
        self._start: Start = Start(
            lasting_name(algorithm), int(seed), stored_settings(self.settings)
        )
        self.steps = None if steps is None else int(steps)
        criteria = checked_criteria(objectives, direction, limits, metrics)
        self._history: History = History(uuid.uuid4().hex, criteria, self.steps)
        self._judge: Judge = Judge(criteria)
        self._open_space: Space = criteria.narrowed(self.space)
        self.direction: str = self._history.direction
        if len(criteria.objectives) > 1:
            self._new_algorithm()  # One that cannot take them is refused before a file is made.
        self._stopping: Stopping = Stopping(make_stopper(stopper, self.steps), self.steps)
        self._restarted: set[int] = set()  # These trials may go back to an earlier step, once.
        self._lock: RLock = RLock()
        # The algorithm can always be made anew from the history, so None is a safe state for it.
        self._algorithm: Algorithm | None = None
        # These trials are pending, but nobody is training them, so `ask` offers them again.
        self._abandoned: dict[int, Trial] = {}
        self._in_run: set[int] = set()  # These are the numbers of the trials that `run` trains.
        self._events: list[Event] = []  # They are kept here only if there is no journal.
        self._sharing: Sharing | None = None
        self._journal: Journal | None = None
        if shared and journal is None:
            raise InputError("shared=True needs a journal, through which the processes share")
        if journal is not None:
            self._journal = SharedJournal(journal) if shared else Journal(journal)
            try:
                self._begin_or_resume(self._journal)
            except BaseException:
                self.close()
                raise

    @property
    def objectives(self) -> dict[str, str]:
        """Each objective's direction, by its name."""
        return dict(self._history.objectives)

    @property
    def limits(self) -> dict[str, Limit]:
        """The (least, most) of each limited metric."""
        return dict(self._history.criteria.limits)

    @property
    def objective_name(self) -> str:
        """The name of the metric that a trial's `value` is, or "value" if it has none."""
        return self._history.objective_name

    @property
    def trials(self) -> list[Trial]:
        """The trials that have ended, in the order in which they were asked for."""
        with self._looking():
            return self._history.finished

    @property
    def pending(self) -> list[Trial]:
        """The trials that have been asked for and not yet told."""
        with self._looking():
            return list(self._history.pending.values())

    @property
    def earlier(self) -> list[Trial]:
        """The results that were given to `add`."""
        with self._looking():
            return list(self._history.earlier)

    @property
    def doubtful(self) -> list[Trial]:
        """The latest failures, if they look like the objective's fault. `run` retries them."""
        with self._looking():
            row = self._history.row
            return list(row.trials) if row.is_doubtful else []

    @property
    def best(self) -> Trial | None:
        """The best complete trial or earlier result within the limits, by the first objective."""
        with self._looking():
            return self._history.best

    @property
    def front(self) -> list[Trial]:
        """The complete trials within the limits that no other beats in every objective.

        They are ordered by the first objective, so `best` comes first.
        """
        with self._looking():
            return self._history.front

    def is_within_limits(self, trial: Trial) -> bool:
        """Say whether a trial is known to meet every limit."""
        return self._history.is_within(trial)

    @property
    def algorithm(self) -> Algorithm:
        """The algorithm at work, which starts when it is first needed. Its values are merits."""
        with self._turn():
            if self._algorithm is None:
                self._store(replace(self._start))  # A replay tells equal starts apart by identity.
                self._algorithm = self._new_algorithm()
            return self._algorithm

    def merit(self, trial: Trial) -> float:
        """Return a trial's value with the sign that makes higher better, or NaN if it has none."""
        return self._history.merit(trial)

    def ask(self) -> Trial:
        """Return the next trial to train. After a resume, those that were never told come first.

        Raises `Waiting` if the algorithm needs a pending result, `Exhausted` if no cell is left.
        """
        with self._turn():
            self._fail_killers()
            if self._sharing and (orphan := self._sharing.take_over()):
                return orphan
            if self._abandoned:
                if self._journal:
                    self._journal.check_held()
                    self._journal.deaths.risk(min(self._abandoned))
                number = min(self._abandoned)
                self._restarted.add(number)
                trial = self._abandoned.pop(number)
                trial.started, trial.worker = now(), None
                return trial
            try:
                cell = self.algorithm.propose()
                number, sharing = self._history.next_number, self._sharing
                return self._record(
                    sharing.ask_event(number, cell) if sharing else Ask(number, cell, now())
                )
            except (Waiting, Exhausted):
                raise
            except BaseException:
                self._algorithm = None  # It stopped halfway, so it starts anew from the results.
                raise

    def tell(self, trial: Trial, value: Value, seconds: float | None = None) -> None:
        """Give a pending trial its result.

        Args:
            trial: What `ask` returned, or a copy of it.
            value: The objective's value, or a mapping of metrics that has it. NaN or an infinity
                marks the trial as failed.
            seconds: How long the training took, if you know.
        """
        with self._turn():
            cell = self._history.asked[self._number_of(trial)].cell
            self._finish(trial, self._judge.outcome(cell, value, seconds))

    def report(self, trial: Trial, step: int, value: Value, seconds: float | None = None) -> bool:
        """Add a point to a pending trial's curve, and return True if the search has stopped it.

        A stopped trial has ended, so leave its training and do not tell it.

        Args:
            trial: What `ask` returned, or a copy of it.
            step: How many steps, such as epochs, it has been trained for.
            value: The objective's value at that step, or a mapping of metrics that has it.
            seconds: How long the training has taken so far, if you know.
        """
        return self._report(trial, step, value, seconds, may_stop=True)

    def _report(
        self, trial: Trial, step: int, value: Value, seconds: float | None, may_stop: bool
    ) -> bool:
        step = checked_step(step)
        with self._turn():
            number = self._number_of(trial)
            own = self._history.asked[number]
            reading = self._judge.reading(own.cell, value, seconds)
            if number not in self._history.pending:
                if own.state == "stopped":
                    return True
                raise InputError(f"trial {number} has ended; report only on a pending trial")
            if own.curve and step < own.curve[-1][0] and number not in self._restarted:
                _log.warning(
                    "Trial %s reported step %s after step %s, so its curve starts again from there",
                    *(number, step, own.curve[-1][0]),
                )
            self._restarted.discard(number)
            event = Report(number, step, reading.value, reading.metrics)
            should_stop = self._stopping.hear(event, self._record(event), self._history)
            trial.curve = own.curve
            if should_stop and may_stop:
                self._stop(trial, reading)
            return should_stop and may_stop

    def fail(self, trial: Trial, error: object = NO_REASON, seconds: float | None = None) -> None:
        """Mark a pending trial as failed. It counts towards a budget, and is not asked for again.

        Args:
            trial: What `ask` returned, or a copy of it.
            error: An exception or a text that says why.
            seconds: How long the training ran, if you know.
        """
        self._finish(trial, Outcome.of_error(error, seconds))

    def add(self, cell: Cell | str, value: Value, seconds: float | None = None) -> None:
        """Give the search a result from earlier work. Adding the same one again does nothing.

        Args:
            cell: A cell of the space, or its text. It will not be asked for.
            value: As for `tell`. NaN or an infinity says that the training failed.
            seconds: How long the training took. It does not count towards a budget.
        """
        cell = self.space.cell(cell)
        outcome = self._judge.outcome(cell, value, seconds)
        with self._turn():
            known = self._history.by_cell.get(cell)
            if known is None:
                self._record_result(
                    Add(cell, outcome.value, outcome.seconds, outcome.metrics or {})
                )
            elif known.state == "pending" or known.value != outcome.value:
                raise InputError(
                    f"the search already has {cell} ({known.state}, value {known.value}); "
                    "tell a pending trial, and average repeats before you add them"
                )

    def retry_failed(self, trials: Iterable[Trial] | None = None) -> list[Trial]:
        """Make failed trials pending again, and return them. `ask` and `run` offer them first.

        Each keeps its number, and its failure no longer counts towards a budget.

        Args:
            trials: The failed trials to retry. By default, all of them are.
        """
        with self._turn():
            if trials is None:
                trials = [trial for trial in self.trials if trial.state == "failed"]
            events = [Retry(number) for number in sorted(set(map(self._number_of, trials)))]
            for event in events:
                if not self._history.allows(event):
                    raise InputError(f"trial {event.trial} has not failed; retry only failed ones")
            for event in events:
                trial = self._record(event)
                if not self._sharing:  # Sharers find it among the trials that have no owner.
                    self._abandoned[event.trial] = trial
            return [self._history.asked[event.trial] for event in events]

    def run(
        self,
        objective: Objective,
        queries: int | None = None,
        seconds: float | None = None,
        *,
        jobs: int | None = None,
        timeout: float | None = None,
        devices: Iterable[int | str] | None = None,
        executor: Executor | None = None,
        progress: bool | None = None,
    ) -> Trial | None:
        """Train cells until a limit is reached or none is left, and return the best trial.

        Both limits are totals: earlier calls' trials count, and so do failed and running ones.
        A long row of failures raises `InputError`, and the next run tries those cells again.

        Args:
            objective: Takes a cell and returns its value, a (value, seconds) pair, a mapping of
                metrics or a benchmark's `Score`. Or it yields one after each step, and is closed
                if its trial is stopped. An exception or None fails only that trial.
            queries: The number of trials at which to stop.
            seconds: The training time after which no trial starts. The trial that crosses this
                limit is finished, and its result counts.
            jobs: How many trials to keep going, each in a worker process. By default there is one
                for each device or each worker of the executor, or else this process trains.
            timeout: The seconds after which a trial is killed, and fails. It needs a worker
                process, even for one job.
            devices: GPUs, which the workers get in turn as their CUDA_VISIBLE_DEVICES.
            executor: A `concurrent.futures` executor or a Dask client, whose workers train.
            progress: Whether to show a bar. By default, a terminal or a notebook gets one.
        """
        limits = [limit for limit in (queries, seconds) if limit is not None]
        are_valid = all(isinstance(limit, Real) and limit >= 0 for limit in limits)
        if not (callable(objective) and limits and are_valid):
            raise InputError("give a function of a cell, and queries or seconds of 0 or more")
        task, budget = Task(objective, self._judge.naming), Budget(seconds, queries)
        workers = choose_workers(task, self.report, jobs, timeout, devices, executor)
        if seconds is not None:
            self._use_settings(self._settings_for_seconds())
        run = ParallelRun(self, task, budget, workers) if workers else OneRun(self, task, budget)
        run.spend(progress)
        return self.best

    def snapshot(self) -> "Snapshot":
        from simnas.search.snapshot import Snapshot  # It imports pandas, which is slow.

        with self._looking():
            return Snapshot.of(self._history, self.space.identity, self.space)

    def close(self) -> None:
        """Let another process open the journal. Ending the process does so too."""
        if self._journal:
            self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what cannot be pickled. The events bring it back, as those of a journal do."""
        if self._journal:
            raise InputError(
                f"a Search with a journal cannot be pickled; its journal {self._journal.path} "
                "holds all of it, so make a new Search on that file"
            )
        with self._lock:
            empty = History(self._history.search_id, self._history.criteria, self.steps)
            left_out: dict[str, Any] = {
                "_lock": None,
                "_method": None,
                "settings": vars(self.settings),
                "_algorithm": None,
                "_abandoned": {},
                "_in_run": set(),
            }
            return vars(self) | left_out | {"_history": empty, "_events": list(self._events)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._lock = RLock()
        self._method = method(self._spec)
        self.settings = self._method.settings.updated(state["settings"])
        self._replay(self._events, Stopping(None, None))  # The stopper came whole in the pickle.

    def _begin_or_resume(self, journal: Journal) -> None:
        """Give a new journal its header, or take over the search that an older one holds."""
        header, path, criteria = journal.header, journal.path, self._history.criteria
        if header is None:
            journal.append(new_header(self._history, self.space.identity))
            limits = Limits(criteria.limits) if criteria.limits else None
        else:
            criteria = resumed_criteria(header, criteria, path)
            self._judge = Judge(criteria)
            stored = History.of_journal(header, journal.events, path)
            events = events_in_space(header, journal.events, self.space, path)
            for_seconds = self._settings_for_seconds()
            if last_start(events) == replace(self._start, settings=stored_settings(for_seconds)):
                self._use_settings(for_seconds)
            self._history = History(header.id, criteria, self.steps)
            self._replay(events, self._stopping)
            limits = changed_limits(stored, self._history)
        if limits:
            journal.append(limits)
        if isinstance(journal, SharedJournal):
            self._abandoned.clear()  # Other processes may well be training these trials.
            self._sharing = Sharing(self, journal)
            self._sharing.tidy()
            journal.end_opening()
        else:
            journal.deaths.resume(self._history.search_id, set(self._history.pending))

    def _turn(self) -> AbstractContextManager[Any]:
        """Keep other threads and processes out, and catch up with what they have done."""
        return self._sharing.turn() if self._sharing else self._lock

    def _looking(self) -> AbstractContextManager[Any]:
        """Take a turn only to read, which a closed search can do too."""
        return self._turn() if self._sharing and self._sharing.presence.is_held else self._lock

    def _replay(self, events: list[Event], stopping: Stopping) -> None:
        self._algorithm = replay(events, self._history, stopping, self._start, self._new_algorithm)
        self._abandoned = dict(self._history.pending)

    def _fail_killers(self) -> None:
        """Fail the trials whose process has died time and again, instead of offering them."""
        with self._turn():
            for killer in self._sharing.fail_killers() if self._sharing else ():
                log_failure(killer)
            for number in self._journal.deaths.fatal if self._journal else ():
                if trial := self._abandoned.get(number):
                    self.fail(trial, KILLED)
                    log_failure(trial)

    def _settings_for_seconds(self) -> Settings:
        adapted = for_budget(self._method, self.settings, in_seconds=True)
        return adapted.updated(self._chosen)

    def _new_algorithm(self) -> Algorithm:
        """Make an algorithm that knows every result so far, and which cells are pending."""
        history = self._history
        space, admits = self._open_space, history.criteria.admits
        trials = [trial for trial in history.earlier + history.finished if admits(trial.cell)]
        if unjudged := {trial.cell for trial in trials if history.cannot_be_judged(trial)}:
            space = space.where(lambda cell: cell not in unjudged)
        goal = history.criteria.goal()
        algorithm = make_algorithm(self._method, space, self._start.seed, self.settings, goal)
        for trial in trials:
            if trial.cell not in unjudged:
                algorithm.learn(trial.cell, history.result_of(trial))
        algorithm.pending.update(filter(admits, (trial.cell for trial in history.pending.values())))
        return algorithm

    def _use_settings(self, settings: Settings) -> None:
        """If these settings are new, have the algorithm start anew with them."""
        if settings != self.settings:
            self.settings = settings
            self._start = replace(self._start, settings=stored_settings(settings))
            self._algorithm = None

    def _stop(self, trial: Trial, reading: Reading) -> None:
        """End a trial at its last report. If it has diverged by then, it has failed."""
        estimate = self._stopping.estimate(trial, self._history)
        if reading.value is None or not isfinite(estimate):
            self._finish(trial, Outcome.of_error(NOT_FINITE, reading.seconds))
            return
        known = self._history.criteria.known
        others = {name: metric for name, metric in reading.metrics.items() if name not in known}
        if (
            others and self._judge.naming.first_told
        ):  # An early value must not pass for a final one.
            del others[objective_among(others, self.objective_name)]
        self._finish(trial, Outcome(None, reading.seconds, None, metrics=others), estimate)

    def _finish(self, trial: Trial, outcome: Outcome, estimate: float | None = None) -> None:
        with self._turn():
            number = self._number_of(trial)
            own = self._history.asked[number]
            if own.state == "stopped":
                raise InputError(
                    f"trial {number} was stopped; do not tell it once `report` is True"
                )
            if number not in self._history.pending:
                raise InputError(f"trial {number} has been told already; tell each trial once")
            event = Tell(
                *(number, outcome.value, outcome.seconds, outcome.error, outcome.traceback),
                in_run=outcome.error is not None and number in self._in_run,
                metrics=(outcome.metrics or {}) | self._history.criteria.computed(own.cell),
                estimate=estimate,
                started=None if trial.started is None else float(trial.started),
                ended=now(),
                worker=None if trial.worker is None else str(trial.worker),
            )
            self._record_result(event)
            self._abandoned.pop(number, None)
            self._restarted.discard(number)
            vars(trial).update(vars(own))  # The caller's copy gets the result too.
            if self._journal:
                self._journal.deaths.forget(number)

    def _number_of(self, trial: Trial) -> int:
        """Return the number of a user's trial, and refuse one that this search did not ask for."""
        history = self._history
        # It is found by its number, since it may come back from another process as a copy.
        is_ours = isinstance(trial, Trial) and trial.search_id == history.search_id
        number = trial.number if is_ours else None
        if number not in history.asked or history.asked[number].cell != trial.cell:
            raise InputError("that is not a trial of this search; pass what its `ask` returned")
        return number

    def _record_result(self, event: Tell | Add[Cell]) -> None:
        # An algorithm that started after the event would learn its result twice. None is started
        # for a retried trial, whose success may well end it again.
        is_retry = isinstance(event, Tell) and self._history.asked[event.trial].retries
        algorithm = self._algorithm if is_retry else self.algorithm
        trial = self._record(event)
        self._algorithm = taught(algorithm, trial, self._history)
        self._stopping.hear(event, trial, self._history)

    def _record(self, event: TrialEvent) -> Trial:
        """Store an event and then apply it, so that a failed write leaves the trials unchanged."""
        self._store(event)
        return self._history.apply(event)

    def _store(self, event: Event) -> None:
        if self._journal:
            self._journal.append(self._with_cell_as_text(event))
        else:
            self._events.append(event)

    def _with_cell_as_text(self, event: Event) -> Event:
        if not isinstance(event, Ask | Add):
            return event
        text = str(event.cell)
        if isinstance(event, Ask) and self.space.cell(text) != event.cell:
            raise InputError(
                f"a journal needs `parse(str(cell)) == cell`, which fails for {event.cell!r}"
            )
        return replace(event, cell=text)
