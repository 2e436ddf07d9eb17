"""Pickling what goes to another process, so that it behaves there as it does here.

cloudpickle sends lambdas, closures and all that a script or a notebook defines by value. So a
worker never runs the user's script, which therefore needs no `__main__` guard. Two things would get
lost that way: that a cell's option *is* an object of the objective's, and that pickle finds the
script's classes in `__main__`.
"""

import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from threading import Lock
from types import FunctionType
from typing import Any, NamedTuple

import cloudpickle

from simnas.search.executors.base import Ending, Reporter
from simnas.search.executors.training import Task
from simnas.search.state.trial import Trial
from simnas.support.errors import InputError

_BUFFERS = (bytes, bytearray, pickle.PickleBuffer)


class Pickled(NamedTuple):
    what: str
    """The words for it in a message."""
    content: bytes
    script_names: dict[str, int]
    """The classes and functions of `__main__` that it has, each with its place in the memo."""


class TaskPickler:
    """Pickles a task once. The pickles of its trials then refer to the objects in that one."""

    def __init__(self, task: Task) -> None:
        self._known: dict[int, tuple[int, Any]] = {}  # This is pickle's memo: id -> place, object.
        self._globals: dict[int, Any] = {}  # With these, a script's functions share their globals.
        self.task, memo = self._dump("the objective", task)
        self._known = {key: entry for key, entry in memo.items() if not _is_raw_data(entry[1])}

    def pickled(self, trial: Trial) -> Pickled:
        return self._dump(f"the cell {trial.cell}", trial)[0]

    def _dump(self, what: str, thing: Any) -> tuple[Pickled, dict[int, tuple[int, Any]]]:
        file, known = BytesIO(), self._known

        class Referring(cloudpickle.Pickler):
            def persistent_id(self, part: Any) -> int | None:
                return known[id(part)][0] if id(part) in known else None

        pickler = (Referring if known else cloudpickle.Pickler)(file)
        pickler.globals_ref = self._globals if not known else dict(self._globals)
        try:
            pickler.dump(thing)
        except Exception as error:
            raise InputError(
                f"{what} cannot be pickled, so it cannot go to another process: {error!r}. "
                "Open files, locks and connections inside the objective, and do not use the "
                "search there; or give a ThreadPoolExecutor as the executor, with no timeout"
            ) from error
        memo = pickler.memo.copy()
        script_names = {
            name: memo[id(part)][0]
            for name, part in list(vars(sys.modules["__main__"]).items())
            if id(part) in memo and _is_definition(part)
        }
        return Pickled(what, file.getvalue(), script_names), memo


class TaskCopy:
    """A worker's copy of a task."""

    def __init__(self, pickled: Pickled) -> None:
        self._known: dict[int, Any] = {}
        self._script: dict[str, Any] = {}
        self._task: Task
        self._task, memo = self._load(pickled)
        self._known = {place: part for place, part in memo.items() if not _is_raw_data(part)}

    def unpickled(self, trial: Pickled) -> Trial:
        return self._load(trial)[0]

    def train(self, trial: Trial, report: Reporter, mark: str | None = None) -> Ending:
        with _MAIN.defining(self._script):
            return self._task.train(trial, report, is_apart=True, mark=mark)

    def _load(self, pickled: Pickled) -> tuple[Any, dict[int, Any]]:
        known = self._known

        class Resolving(pickle.Unpickler):
            def persistent_load(self, place: int) -> Any:
                return known[place]

        unpickler = Resolving(BytesIO(pickled.content))
        try:
            thing = unpickler.load()
        except Exception as error:
            raise InputError(
                f"a worker cannot unpickle {pickled.what}: {error!r}. "
                "Check that the workers can import every module that it uses"
            ) from error
        memo = unpickler.memo.copy()
        self._script |= {name: memo[place] for name, place in pickled.script_names.items()}
        return thing, memo


class _Main:
    """A worker's `__main__`. A pool has its own names there, which it gets back after training."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._trainings = 0
        self._replaced: dict[str, Any] = {}

    @contextmanager
    def defining(self, definitions: dict[str, Any]) -> Iterator[None]:
        names = vars(sys.modules["__main__"])
        with self._lock:
            self._trainings += 1
            for name in definitions.keys() & names.keys():
                self._replaced.setdefault(name, names[name])
            names.update(definitions)
        try:
            yield
        finally:
            with self._lock:
                self._trainings -= 1
                if not self._trainings:
                    names.update(self._replaced)
                    self._replaced.clear()


_MAIN = _Main()


def _is_definition(part: Any) -> bool:
    return isinstance(part, type | FunctionType) and part.__module__ == "__main__"


def _is_raw_data(part: Any) -> bool:
    """Say whether this is a tensor's or an array's data on its way, which must not stay twice."""
    return any(type(each) in _BUFFERS for each in (part if type(part) is tuple else [part]))
