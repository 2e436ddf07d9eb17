"""Ask and tell: any algorithm, on any space, with your own training function."""

import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from numbers import Integral, Real
from os import PathLike
from typing import Any

from simnas.algorithms.catalogue import (
    DEFAULT_ALGORITHM,
    MethodSpec,
)
from simnas.algorithms.stoppers import Stopper, make_stopper
from simnas.search.budget import Budget
from simnas.search.direction import stated_direction, usual_direction
from simnas.search.executors.choice import choose_workers
from simnas.search.executors.training import Task
from simnas.search.one_run import OneRun, log_failure
from simnas.search.parallel_run import ParallelRun
from simnas.search.results.outcome import Objective, Outcome
from simnas.search.results.reading import (
    checked_criteria,
)
from simnas.search.scheduling.stopping import Stopping
from simnas.search.state.events import (
    Add,
    Retry,
)
from simnas.search.state.history import History
from simnas.search.state.trial import NO_REASON, Trial
from simnas.search.storage.deaths_file import KILLED
from simnas.search.trial_steps import TrialSteps
from simnas.spaces import get_space
from simnas.spaces.base import Cell, Space
from simnas.support.aims import Limit
from simnas.support.errors import InputError

Value = float | Sequence[float] | Mapping[str, Any]
"""The objective's value, the values of several in order, or a mapping of metrics that has them."""


class Search(TrialSteps):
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
        hints: What may or may not foretell the first objective: earlier searches, their journals,
            fitted predictors, or cheap functions of a cell.
        steps: The last step of a full training, such as its number of epochs.
        stopper: What decides from reports that a training is hopeless: a name, a `Stopper`, or None
            to stop none.
        settings: "paper" for the settings of the paper's figures, or a dict of changes to the
            defaults. The defaults do not depend on the objective's scale.
        journal: A file in which every ask and tell is stored. A new `Search` on that file goes on
            where the last one stopped.
        shared: Whether other processes may work on the journal at the same time.
        accept_changes: Whether to go on although the journal's results are of other `steps`, or of
            an objective that has been edited since.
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
        hints: Sequence[Any] | None = None,
        steps: int | None = None,
        stopper: str | Stopper | None = "auto",
        settings: str | Mapping[str, Any] | None = None,
        journal: str | PathLike[str] | None = None,
        shared: bool = False,
        accept_changes: bool = False,
        **changes: Any,
    ) -> None:
        space = get_space(space)
        if not (steps is None or (isinstance(steps, Integral) and steps >= 1)):
            raise InputError(f"steps must be a whole number from 1, not {steps!r}")
        if not (isinstance(seed, Integral) and seed >= 0):
            raise InputError(f"the seed must be a whole number from 0, not {seed!r}")
        criteria = checked_criteria(objectives, direction, limits, metrics)
        steps = None if steps is None else int(steps)
        history = History(uuid.uuid4().hex, criteria, steps)
        stopping = Stopping(make_stopper(stopper, steps), steps)
        super().__init__(space, algorithm, int(seed), settings, changes, history, stopping)
        self._was_given_direction = direction is not None or objectives is not None
        self._has_direction = self._was_given_direction or bool(usual_direction(space))
        self._accepts_changes = accept_changes
        if hints:
            self._take_hints(hints)
        if len(criteria.objectives) > 1:
            self._new_algorithm()  # One that cannot take them is refused before a file is made.
        self._open(journal, shared)

    @property
    def doubtful(self) -> list[Trial]:
        """The latest failures, if they look like the objective's fault. `run` retries them."""
        with self._looking():
            row = self._history.row
            return list(row.trials) if row.is_doubtful else []

    @property
    def recommended(self) -> Trial | None:
        """The trial that the algorithm believes best. With noise, `best` is the luckiest one.

        It is `best` if the algorithm has no model, or favours a trial that is not complete.
        """
        with self._looking():
            cell = (self._algorithm or self._new_algorithm()).recommended()
            trial = self._history.by_cell.get(cell)
            is_fit = trial and trial.state == "complete" and self.is_within_limits(trial)
            return trial if is_fit else self.best

    def ask(self) -> Trial:
        """Return the next trial to train. After a resume, those that were never told come first.

        Raises `Waiting` if the algorithm needs a pending result, `Exhausted` if no cell is left.
        """
        with self._turn():
            self._keep_conditions()
            self._fail_killers()
            return self._offer_again() or self._ask_anew()

    def tell(self, trial: Trial, value: Value, seconds: float | None = None) -> None:
        """Give a pending trial its result.

        Args:
            trial: What `ask` returned, or a copy of it.
            value: The objective's value, or a mapping of metrics that has it. NaN or an infinity
                marks the trial as failed.
            seconds: How long the training took, if you know.
        """
        with self._turn():
            cell = self._history.asked[self._history.number_of(trial)].cell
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

    def fail(self, trial: Trial, error: object = NO_REASON, seconds: float | None = None) -> None:
        """Mark a pending trial as failed. It counts towards a budget, and is not asked for again.

        Args:
            trial: What `ask` returned, or a copy of it.
            error: An exception or a text that says why.
            seconds: How long the training ran, if you know.
        """
        with self._turn():
            cell = self._history.asked[self._history.number_of(trial)].cell
            self._finish(trial, Outcome.of_error(error, seconds, cell))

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
                self._keep_conditions()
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
            events = [Retry(number) for number in sorted(set(map(self._history.number_of, trials)))]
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
            objective: Takes a cell and returns its value, a mapping of metrics or a benchmark's
                `Score`. Or it yields one after each step, and is closed if its trial is stopped.
                An exception or None fails only that trial.
            queries: The number of trials at which to stop.
            seconds: The training time after which no trial starts. The trial that crosses this
                limit is finished, and its result counts.
            jobs: How many trials to keep going, each in a worker process. By default there is one
                for each device or each worker of the executor, or else this process trains.
            timeout: The seconds after which a trial is killed, and fails. It needs a worker
                process, even for one job.
            devices: GPUs, which the workers get in turn. Numbers count within CUDA_VISIBLE_DEVICES.
            executor: A `concurrent.futures` executor or a Dask client, whose workers train.
            progress: Whether to show a bar. By default, a terminal or a notebook gets one.
        """
        limits = [limit for limit in (queries, seconds) if limit is not None]
        are_valid = all(isinstance(limit, Real) and limit >= 0 for limit in limits)
        if not (callable(objective) and limits and are_valid):
            raise InputError("give a function of a cell, and queries or seconds of 0 or more")
        self._settle_direction(stated_direction(objective))
        task, budget = Task(objective, self._judge.naming), Budget(seconds, queries)
        workers = choose_workers(task, self.report, jobs, timeout, devices, executor)
        with self._training_with(objective):
            if seconds is not None:
                self._use_settings(self._settings_for_seconds())
            run = (
                ParallelRun(self, task, budget, workers) if workers else OneRun(self, task, budget)
            )
            run.spend(progress)
        return self.best

    def _fail_killers(self) -> None:
        """Fail the trials whose process has died time and again, instead of offering them."""
        with self._turn():
            if self._sharing:
                numbers = self._sharing.killers()
            else:
                numbers = self._journal.deaths.fatal if self._journal else []
                numbers = [number for number in numbers if number in self._abandoned]
            for number in numbers:
                self.fail(trial := self._history.pending[number], KILLED)
                log_failure(trial)
