"""Training one trial in this process, which is what every executor for Python comes down to."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from simnas.search.executors.base import Ending, Reporter
from simnas.search.executors.objective_call import Objective, ObjectiveCall
from simnas.search.results.outcome import Outcome
from simnas.search.results.reading import Naming
from simnas.search.state.trial import Trial


class RunningTrial(Trial):
    """A copy of a trial, through which its training talks to the search."""

    def __init__(self, trial: Trial, call: ObjectiveCall) -> None:
        super().__init__(**vars(trial))
        self._trial, self._call = trial, call

    @property
    def folder(self) -> Path:
        """The trial's own folder, which is made now and stays the same over its attempts."""
        self.search_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = self.search_folder / str(self.number)
        folder.mkdir(exist_ok=True)
        return folder

    def report(self, step: int, value: Any, seconds: float | None = None) -> bool:
        """Add a point to the trial's curve, and return True if the training should leave now.

        After that, later reports and whatever the objective returns or raises are ignored.

        Args:
            step: How many steps, such as epochs, it has been trained for.
            value: The objective's value at that step, or a mapping of metrics that has it.
            seconds: How long the training has taken so far. By default it is timed.
        """
        should_leave = self._call.report(step, value, seconds)
        self.step = self._call.step
        return should_leave

    def __deepcopy__(self, _: object) -> "RunningTrial":
        """Stay the same in a framework's copy of its callbacks."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Become a plain trial in a checkpoint."""
        return Trial, (self.number, self.cell), vars(self._trial)


_current: ContextVar[RunningTrial | None] = ContextVar("trial", default=None)
_running: list[RunningTrial] = []


def current_trial() -> RunningTrial | None:
    """Return the trial for which `Search.run` has called the objective, or None outside of one.

    It has `report`, `folder`, `seed`, `step` and `number`. A thread that the objective has started
    gets it too, unless the process trains several trials at once.
    """
    running = list(_running)
    return _current.get() or (running[0] if len(running) == 1 else None)


class Task(NamedTuple):
    """An objective, and the names of the metrics that are searched on."""

    objective: Objective
    naming: Naming

    def train(self, trial: Trial, report: Reporter) -> Ending:
        """Call the objective on a trial's cell, with that trial as the current one."""
        with _freeing_garbage():
            call = ObjectiveCall(trial.cell, self.naming, report)
            with _as_current(RunningTrial(trial, call)):
                return Ending(trial, call.run(self.objective))

    def train_apart(self, trial: Trial, report: Reporter) -> Ending:
        """Train in a worker, where `sys.exit` fails the trial and does not end the program."""
        start = perf_counter()
        try:
            return self.train(trial, report)
        except (SystemExit, KeyboardInterrupt) as error:
            return Ending(trial, Outcome.of_error(error, perf_counter() - start))


@contextmanager
def _as_current(trial: RunningTrial) -> Iterator[None]:
    token = _current.set(trial)
    _running.append(trial)
    try:
        yield
    finally:
        _running.remove(trial)
        _current.reset(token)


@contextmanager
def _freeing_garbage() -> Iterator[None]:
    """Free a training's model even if it is in a reference cycle, as hooks often put it.

    A full collection takes longer than a quick objective. It is needed only if the collector has
    meanwhile moved some of the training's objects into the oldest generation.
    """

    def promotions() -> int:
        return sum(generation["collections"] for generation in gc.get_stats()[1:])

    before = promotions()
    yield
    gc.collect(1 if promotions() == before else 2)
