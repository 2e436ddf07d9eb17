"""Ask and tell: any algorithm, on any space, with your own training function."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent import futures
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from numbers import Integral, Real
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from simnas.algorithms.base import Algorithm
from simnas.algorithms.catalogue import DEFAULT_ALGORITHM, MethodSpec
from simnas.algorithms.settings import Settings
from simnas.algorithms.stoppers import Stopper, make_stopper
from simnas.search.assembly import Parts, assemble, restore
from simnas.search.budget import Budget
from simnas.search.direction import NO_DIRECTION, stated_direction, usual_direction
from simnas.search.dispatcher import Dispatcher
from simnas.search.executors.base import Executor
from simnas.search.executors.choice import choose_executor
from simnas.search.executors.objective_call import Objective
from simnas.search.executors.training import Task
from simnas.search.goals import Goals
from simnas.search.results.outcome import NO_REASON, Outcome
from simnas.search.results.reading import checked_criteria
from simnas.search.scheduling.algorithm_choice import AlgorithmChoice
from simnas.search.scheduling.queue import queued_text
from simnas.search.scheduling.stopping import Stopping
from simnas.search.state.best_point import FINALS
from simnas.search.state.confirmation import confirmed_best
from simnas.search.state.history import History
from simnas.search.state.trial import Trial
from simnas.search.storage.conditions import Code, Wording
from simnas.search.storage.journal import Journal
from simnas.search.supervision import SupervisedRun
from simnas.search.views.viewable import Viewable
from simnas.spaces import get_space
from simnas.spaces.base import Cell, Space
from simnas.spaces.parameters.defaults import cell_with_defaults
from simnas.support.aims import Limit
from simnas.support.definitions import Definitions
from simnas.support.errors import InputError, check_seed, unknown

if TYPE_CHECKING:
    from pandas import DataFrame

    from simnas.search.views.snapshot import Snapshot

Value = float | Sequence[float] | Mapping[str, Any]
"""The objective's value, the values of several in order, or a mapping of metrics that has them."""


class Search(Viewable):
    """Chooses which cell to train next. No cell is asked for twice, unless it is retried.

    Either give `run` your training function, or call `ask` and `tell` from a loop of your own.
    Several threads may ask and tell at once. A search without a journal can be pickled.

    Args:
        space: The cells to choose from: a `Space`, a built-in one's name, or a dict of parameters.
        algorithm: The algorithm that chooses: its name, a subclass of `Algorithm`, or a text such
            as "mine.py:Mine".
        seed: The same seed and the same results lead to the same cells.
        direction: Whether to "maximize" or "minimize" the objective's value. It may be left out
            if the journal says which, or if `run` gets a benchmark or a `Trainer`. Otherwise only
            the built-in cell spaces have a default, which is to maximize.
        objectives: In place of `direction`, up to four metrics to search on and their directions,
            such as `{"loss": "minimize"}`. It is needed if results are mappings of several metrics.
        limits: The (least, most) of any metrics, such as `{"megabytes": (None, 4)}`. A trial over
            a limit is learnt from, but is never `best` or on the `front`.
        metrics: Functions of a cell that give metrics without training, by name. A limit on one of
            these costs no trial.
        screen: A slow test of a cell, such as a measurement. A cell that it refuses costs no trial.
        hints: What may or may not foretell the first objective: earlier searches, their journals,
            fitted predictors, or cheap functions of a cell.
        steps: The last step of a full training, such as its number of epochs.
        stopper: What decides from reports that a training is hopeless: a name, a `Stopper`, or None
            to stop none.
        final: Whether a curve's result is its "last" point or its "best", as it is if you keep the
            best checkpoint.
        settings: "paper" for the settings of the paper's figures, or a dict of changes to the
            defaults. The defaults do not depend on the objective's scale.
        journal: A file in which every ask and tell is stored. A new `Search` on that file goes on
            where the last one stopped.
        shared: Whether other processes may work on the journal at the same time.
        accept_changes: Whether to go on although the journal's results are of other `steps`, or of
            an objective that has been edited since.
        **changes: Further changes to the settings, by name.
    """

    _wording = Wording()
    ended_by: str | None = None
    """What ended the last run: "budget", "deadline", "target", "patience", "space" or "sigterm"."""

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
        screen: Callable[[Cell], bool] | None = None,
        hints: Sequence[Any] | None = None,
        steps: int | None = None,
        stopper: str | Stopper | None = "auto",
        final: str = "last",
        settings: str | Mapping[str, Any] | None = None,
        journal: str | PathLike[str] | None = None,
        shared: bool = False,
        accept_changes: bool = False,
        **changes: Any,
    ) -> None:
        self.space: Space = get_space(space)
        if not (steps is None or (isinstance(steps, Integral) and steps >= 1)):
            raise InputError(f"steps must be a whole number from 1, not {steps!r}")
        check_seed(seed)
        if final not in FINALS:
            raise unknown("final", final, FINALS)
        if shared and journal is None:
            raise InputError("shared=True needs a journal, through which the processes share")
        self.steps = None if steps is None else int(steps)
        criteria = checked_criteria(objectives, direction, limits, metrics)
        self._parts: Parts = Parts(
            self.space,
            criteria,
            self.steps,
            final,
            AlgorithmChoice(algorithm, self.space, int(seed), settings, changes),
            Stopping(make_stopper(stopper, self.steps), self.steps),
            screen=screen,
            was_given_direction=direction is not None or objectives is not None,
            accepts_changes=accept_changes,
            wording=self._wording,
        )
        if hints or len(criteria.objectives) > 1:  # An unfit algorithm is refused before any file.
            self._parts = self._parts.with_hints(hints)
        self._journal: Journal | None = None if journal is None else Journal(journal, shared)
        try:
            self._begin(usual_direction(self.space))
        except BaseException:
            self.close()
            raise

    @property
    def direction(self) -> str:
        """Whether the first objective is to "maximize" or to "minimize"."""
        return self._ready().history.direction

    @property
    def settings(self) -> Settings:
        """The algorithm's settings."""
        return self._parts.choice.settings

    @property
    def algorithm(self) -> Algorithm:
        """The algorithm at work, which starts when it is first needed. Its values are merits."""
        return self._ready().algorithm()

    @property
    def doubtful(self) -> list[Trial]:
        """The latest failures, if they look like the objective's fault. `run` retries them."""
        with self._looking():
            row = self._history.row
            return list(row.trials) if row.is_doubtful else []

    @property
    def recommended(self) -> Trial | None:
        """The trial that the algorithm believes best. With noise, `best` is the luckiest one.

        It is `best` if the algorithm has no model, or favours a trial that is not complete. Once
        `confirm` has repeated `best`, it is the best of the confirmed cells by their means.
        """
        with self._looking():
            if confirmed := confirmed_best(self._history):
                return confirmed
            scheduler = self._dispatcher.scheduler
            cell = (scheduler.algorithm or scheduler.new_algorithm()).recommended()
            trial = self._history.by_cell.get(cell)
            is_fit = trial and trial.state == "complete" and self.is_within_limits(trial)
            return trial if is_fit else self.best

    def ask(self) -> Trial:
        """Return the next trial to train. After a resume, those that were never told come first.

        Raises `Waiting` if the algorithm needs a pending result, `Exhausted` if no cell is left.
        """
        return self._ready().ask()

    def tell(self, trial: Trial, value: Value, seconds: float | None = None) -> None:
        """Give a pending trial its result.

        Args:
            trial: What `ask` returned, or a copy of it.
            value: The objective's value, or a mapping of metrics that has it. NaN or an infinity
                marks the trial as failed.
            seconds: How long the training took, if you know.
        """
        with self._own(trial) as (dispatcher, number):
            dispatcher.end(number, dispatcher.reader.outcome(trial.cell, value, seconds))

    def report(self, trial: Trial, step: int, value: Value, seconds: float | None = None) -> bool:
        """Add a point to a pending trial's curve, and return True if the search has stopped it.

        A stopped trial has ended, so leave its training and do not tell it.

        Args:
            trial: What `ask` returned, or a copy of it.
            step: How many steps, such as epochs, it has been trained for.
            value: The objective's value at that step, or a mapping of metrics that has it.
            seconds: How long the training has taken so far, if you know.
        """
        with self._own(trial) as (dispatcher, number):
            return dispatcher.report(number, step, value, seconds)

    def fail(self, trial: Trial, error: object = NO_REASON, seconds: float | None = None) -> None:
        """Mark a pending trial as failed. It counts towards a budget, and is not asked for again.

        Args:
            trial: What `ask` returned, or a copy of it.
            error: An exception or a text that says why.
            seconds: How long the training ran, if you know.
        """
        with self._own(trial) as (dispatcher, number):
            dispatcher.end(number, Outcome.of_error(error, seconds, trial.cell))

    def add(self, cell: Cell | str, value: Value, seconds: float | None = None) -> None:
        """Give the search a result from earlier work. Adding the same one again does nothing.

        Args:
            cell: A cell of the space, or its text. It will not be asked for.
            value: As for `tell`. NaN or an infinity says that the training failed.
            seconds: How long the training took. It does not count towards a budget.
        """
        self._ready().add(cell_with_defaults(cell, self.space), value, seconds)

    def add_table(self, table: Any, columns: Mapping[str, str] | None = None) -> int:
        """Add the results in a CSV file or a DataFrame, and return how many were new.

        A warning names the rows that do not fit, and says why.

        Args:
            table: It has a column for each parameter, objective and limited metric.
            columns: The search's name for each column that is named otherwise.
        """
        from simnas.search.transfer.earlier_table import add_table  # It is slow to import.

        return add_table(table, columns or {}, self.space, self._ready())

    def enqueue(self, cell: Mapping[str, Any] | Cell | str) -> bool:
        """Have a cell trained next, and to its end. The search fills in any missing parameters.

        It returns False and does nothing if the search has that cell already, or if an earlier run
        of the same script has enqueued it.
        """
        return self._ready().enqueue(queued_text(cell, self.space))

    def discard(self, trial: Trial | int) -> None:
        """Take a bogus result out of the model, `best` and the budget. It stays in the journal.

        Args:
            trial: An ended trial or its number, or one of `earlier`. Its cell may be tried again.
        """
        dispatcher = self._ready()
        with dispatcher.up_to_date():
            history = self._history
            if isinstance(trial, Integral):
                known = {each.number: each for each in history.discarded} | history.asked
                if trial not in known:
                    raise InputError(
                        f"there is no trial {trial}; the last is {history.next_number - 1}"
                    )
                trial = known[int(trial)]
            elif not isinstance(trial, Trial) or trial.search_id != history.search_id:
                raise InputError("that is not a trial of this search; pass one of its own")
            assert isinstance(trial, Trial)
            dispatcher.discard(trial)

    def retry_failed(self, trials: Iterable[Trial] | None = None) -> list[Trial]:
        """Make failed trials pending again, and return them. `ask` and `run` offer them first.

        Each keeps its number, and its failure no longer counts towards a budget. A cell that a
        limit rules out without training stays failed.

        Args:
            trials: The failed trials to retry. By default, all of them are.
        """
        dispatcher = self._ready()
        with dispatcher.up_to_date():
            failed = [trial for trial in self._history.finished if trial.state == "failed"]
            return dispatcher.retry(failed if trials is None else trials)

    def run(
        self,
        objective: Objective,
        queries: int | None = None,
        seconds: float | None = None,
        *,
        deadline: float | timedelta | None = None,
        target: float | None = None,
        patience: int | None = None,
        jobs: int | None = None,
        timeout: float | None = None,
        devices: Iterable[int | str] | None = None,
        executor: futures.Executor | None = None,
        progress: bool | None = None,
        callback: Callable[[Trial], object] | None = None,
    ) -> Trial | None:
        """Train cells until a limit is reached or none is left, and return the best trial.

        `ended_by` then says which. `queries` and `seconds` are totals: earlier calls' trials count,
        and so do failed and running ones. A long row of failures raises `InputError`,
        and the next run tries those cells again.

        Args:
            objective: Takes a cell and returns its value, a mapping of metrics or a benchmark's
                `Score`. It may give one after each step too, by `current_trial().report` or by a
                yield. A generator is closed if its trial is stopped.
                An exception or None fails only that trial.
            queries: The number of trials at which to stop.
            seconds: The training time after which no trial starts. The trial that crosses this
                limit is finished, and its result counts.
            deadline: The seconds from now after which to leave. Trials under way stay pending.
            target: A value of the first objective that is good enough.
            patience: How many trials in a row may bring no gain.
            jobs: How many trials to keep going, each in a worker process. By default there is one
                for each device or each worker of the executor, or else this process trains.
            timeout: The seconds after which a trial is killed, and fails. It needs a worker
                process, even for one job.
            devices: GPUs, which the workers get in turn. Numbers count within CUDA_VISIBLE_DEVICES.
            executor: A `concurrent.futures` executor or a Dask client, whose workers train.
            progress: Whether to show a bar. By default, a terminal or a notebook gets one.
            callback: Gets each trial that has ended, in this thread. What it raises ends the run.
        """
        limits = [limit for limit in (queries, seconds) if limit is not None]
        are_valid = all(isinstance(limit, Real) and limit >= 0 for limit in limits)
        goals = Goals.checked(deadline, target, patience)
        if not (callable(objective) and are_valid and (limits or goals != Goals())):
            raise InputError(
                "give a function of a cell, and queries or seconds of 0 or more, or a deadline, "
                "a target or patience"
            )
        with self._executing(objective, jobs, timeout, devices, executor) as chosen:
            self._spend(Budget(seconds, queries), goals, chosen, progress, callback)
        return self.best

    def confirm(
        self,
        objective: Objective,
        top: int = 3,
        repeats: int = 5,
        *,
        jobs: int | None = None,
        timeout: float | None = None,
        devices: Iterable[int | str] | None = None,
        executor: futures.Executor | None = None,
        progress: bool | None = None,
    ) -> "DataFrame":
        """Train the best cells again with new seeds, and return each one's mean and interval.

        `recommended` is then the best by that mean. Repeats that the search has are not trained
        again, and none counts towards a budget. The keywords are those of `run`.

        Args:
            objective: It should seed its training with `current_trial().seed`.
            top: How many of the best cells to train.
            repeats: How often to train each.
        """
        from simnas.search.views.frame import confirmation_frame  # It imports pandas.

        with self._executing(objective, jobs, timeout, devices, executor) as chosen:
            self._confirm(top, repeats, chosen, progress)
        return confirmation_frame(self.snapshot())

    def snapshot(self) -> "Snapshot":
        from simnas.search.views.snapshot import Snapshot  # It imports pandas, which is slow.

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
        """Keep the events in place of the trials and the algorithm, as a journal does."""
        if self._journal:
            raise InputError(
                f"a Search with a journal cannot be pickled; its journal {self._journal.path} "
                "holds all of it, so make a new Search on that file"
            )
        with self._looking():
            events = self._history.search_id, list(self._dispatcher.storage.events)
            return vars(self) | {"_dispatcher": None, "_events": events}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._dispatcher = restore(self._parts, *vars(self).pop("_events"))

    @property
    def _history(self) -> History:
        return self._dispatcher.history

    def _looking(self) -> AbstractContextManager[Any]:
        return self._dispatcher.up_to_date()

    def _begin(self, direction: str | None) -> None:
        """Begin or resume the search. Until it has a direction, it is empty and stores nothing."""
        if direction and not self._parts.was_given_direction:
            self._parts = self._parts.with_direction(direction)
        self._has_direction = self._parts.was_given_direction or direction is not None
        self._dispatcher = assemble(self._parts, self._journal, may_begin=self._has_direction)
        self._has_direction |= bool(self._journal and self._journal.header)

    def _ready(self, stated: str | None = None) -> Dispatcher:
        """Take the direction that an objective has `stated`, and refuse to go on without any."""
        if not self._parts.was_given_direction:
            has_begun = self._dispatcher.storage.events or self._dispatcher.storage.journal
            if not has_begun and (stated or not self._has_direction):
                self._begin(stated)  # Another worker may have begun the journal by now.
            if not self._has_direction:
                raise InputError(NO_DIRECTION)
            if stated not in (None, self._history.direction):
                raise InputError(
                    f"the objective is one to {stated}, but this search has begun to "
                    f'{self._history.direction}; start another with direction="{stated}"'
                )
        return self._dispatcher

    @contextmanager
    def _own(self, trial: Trial) -> Iterator[tuple[Dispatcher, int]]:
        """Give the number of a user's trial, and afterwards bring a copy of it up to date."""
        dispatcher = self._ready()
        with dispatcher.up_to_date():
            number = self._history.number_of(trial)
            yield dispatcher, number
            vars(trial).update(vars(self._history.asked[number]))

    @contextmanager
    def _training_with(self, code: Code | None) -> Iterator[None]:
        """Have the journal's conditions checked against this code, now and at every ask."""
        guard = self._dispatcher.storage.guard
        if guard is None:
            yield
            return
        guard.code = code
        try:
            self._dispatcher.check_conditions()
            yield
        finally:
            guard.code = None

    @contextmanager
    def _executing(self, objective: Objective, *workers: Any) -> Iterator[Executor]:
        """Give the executor that `run`'s arguments ask for, with the objective as the code."""
        task = Task(objective, self._ready(stated_direction(objective)).reader.naming)
        executor = choose_executor(task, *workers)
        with self._training_with(Code(Definitions(objective).digests) if self._journal else None):
            yield executor

    def _spend(
        self,
        budget: Budget,
        goals: Goals,
        executor: Executor,
        progress: bool | None,
        callback: Callable[[Trial], object] | None,
    ) -> None:
        if budget.seconds is not None and self._parts.choice.adapt_to_seconds():
            self._dispatcher.scheduler.algorithm = None
        self.ended_by = None
        run = SupervisedRun(self._dispatcher, executor, budget, callback, goals, repeats=())
        self.ended_by = run.spend(progress)

    def _confirm(
        self,
        top: int,
        repeats: int,
        executor: Executor,
        progress: bool | None,
        callback: Callable[[Trial], object] | None = None,
    ) -> None:
        if not all(isinstance(count, Integral) and count >= 1 for count in (top, repeats)):
            raise InputError(f"top and repeats must be whole numbers from 1, not {top}, {repeats}")
        with self._looking():
            cells = [trial.cell for trial in self._history.ranking[:top]]
        if not cells:
            raise InputError("no trial is complete within the limits; run the search first")
        # The cells take turns, so that they have equally many repeats if this is cut short.
        wanted = [(cell, repeat) for repeat in range(1, repeats + 1) for cell in cells]
        run = SupervisedRun(self._dispatcher, executor, Budget(), callback, Goals(), wanted)
        run.spend(progress)
