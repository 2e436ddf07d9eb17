"""`current_trial()`, through which a training talks to the search."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from simnas.search.executors.objective_call import ObjectiveCall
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


@contextmanager
def as_current(trial: RunningTrial) -> Iterator[None]:
    token = _current.set(trial)
    _running.append(trial)
    try:
        yield
    finally:
        _running.remove(trial)
        _current.reset(token)
