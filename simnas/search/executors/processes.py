"""Worker processes on this machine.

Each worker is a loky process with a pipe of its own. A pool's shared queues would not do, since
one death breaks such a pool for all its trials, and since a step needs an answer.
"""

import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import inf
from multiprocessing.connection import wait
from time import monotonic
from typing import Any

from joblib.externals.loky.backend import get_context

from simnas.search.executors.base import Ending, Executor, Reporter
from simnas.search.executors.child import Begun, Born, Paused, Ready, serve
from simnas.search.executors.pickling import Parcel
from simnas.search.executors.process_tree import Keeper, ProcessTree
from simnas.search.results.outcome import Outcome
from simnas.search.state.events import now
from simnas.search.state.trial import Trial
from simnas.support.errors import InputError
from simnas.support.grant import cores

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",  # PyTorch reads this one.
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)
_SECONDS_TO_LOAD = 300  # Imports do not count towards a timeout, unless they hang.
_SECONDS_TO_LEAVE = 5  # An idle worker gets this long to run its exit handlers.
_SECONDS_BETWEEN_LOOKS = 1
_MOST_FALSE_STARTS = 3


def environments(jobs: int, devices: Sequence[str] = ()) -> list[dict[str, str]]:
    """Return each worker's own variables: its share of the cores, and its device."""
    # A limit that the user has set stays, and most libraries fall back on OpenMP's.
    threads = os.environ.get("OMP_NUM_THREADS", "").split(",")[0] or max(cores() // jobs, 1)
    limits = {name: str(threads) for name in _THREAD_LIMITS if name not in os.environ}
    if not devices:
        return [limits] * jobs
    return [limits | {"CUDA_VISIBLE_DEVICES": devices[job % len(devices)]} for job in range(jobs)]


class _Worker:
    """One process, and the trial that it has been given."""

    def __init__(self, environment: dict[str, str], keeper: Keeper) -> None:
        context = get_context("loky")
        self.connection, childs_end = context.Pipe()
        self.process = context.Process(target=serve, args=(childs_end,), env=environment)
        self.process.start()
        childs_end.close()
        self.tree = ProcessTree(self.process.pid)
        self._keeper = keeper
        keeper.watch(self.process.pid)
        self.is_ready = False
        self.trial: Trial | None = None
        self.started: float | None = None
        self.has_begun = False
        """Whether it has loaded its trial."""
        self.since = monotonic()
        """From when its loading, or else its training, is timed."""
        self.false_starts = 0
        """How many workers before it have died before they could begin its trial."""

    def send(self, message: Any) -> None:
        with suppress(OSError):  # A death is noticed when the messages are read.
            self.connection.send(message)

    def begin(self) -> None:
        assert self.trial is not None
        self.started = now()
        self.send(Parcel.of(f"the cell {self.trial.cell}", self.trial))
        self.has_begun, self.since = False, monotonic()

    def kill(self) -> None:
        self.tree.kill()
        self.process.join()
        self.connection.close()
        self._keeper.forget(self.process.pid)


class ProcessExecutor(Executor):
    """Workers that start when they are first needed, and are replaced only when they die."""

    def __init__(
        self,
        task: Parcel,
        environments: list[dict[str, str]],
        timeout: float | None,
    ) -> None:
        self.size = len(environments)
        self._task = task
        self._reporters: dict[Trial, Reporter] = {}
        self._environments = environments
        self._timeout = inf if timeout is None else timeout
        self._keeper: Keeper | None = None
        self._has_loaded = False  # Once one worker is ready, the objective is known to load.
        self._workers: dict[int, _Worker] = {}  # A worker's place decides its device.
        self._last_look = monotonic()

    def start(self, trial: Trial, report: Reporter) -> None:
        self._reporters[trial] = report
        place = min(set(range(self.size)) - set(self._busy()))
        if place in self._workers and not self._workers[place].process.is_alive():
            self._workers.pop(place).kill()
        worker = self._workers.get(place) or self._hire(place)
        worker.trial = trial
        if worker.is_ready:
            worker.begin()

    def collect(self, patience: float) -> Iterator[Ending]:
        busy = self._busy()
        wait([worker.connection for worker in busy.values()], patience)
        for place, worker in busy.items():
            trial = worker.trial
            if trial and (outcome := self._attend(place, worker)):
                worker.trial = None
                del self._reporters[trial]
                yield Ending(trial, outcome, self._name_of(place), worker.started)
        if monotonic() - self._last_look > _SECONDS_BETWEEN_LOOKS:
            self._look()

    def close(self) -> None:
        try:
            for place in self._busy():
                self._workers.pop(place).kill()
            self._look()
            for worker in self._workers.values():
                worker.send(None)
            deadline = monotonic() + _SECONDS_TO_LEAVE
            for worker in self._workers.values():
                worker.process.join(max(deadline - monotonic(), 0))
        finally:
            while self._workers:
                self._workers.popitem()[1].kill()
            if self._keeper:
                self._keeper.close()

    def _look(self) -> None:
        ProcessTree.look_at_all(worker.tree for worker in self._workers.values())
        self._last_look = monotonic()

    def _busy(self) -> dict[int, _Worker]:
        return {place: worker for place, worker in self._workers.items() if worker.trial}

    def _name_of(self, place: int) -> str:
        device = self._environments[place].get("CUDA_VISIBLE_DEVICES")
        return f"worker {place + 1}" + (f" (GPU {device})" if device else "")

    def _hire(self, place: int) -> _Worker:
        self._keeper = self._keeper or Keeper()
        self._workers[place] = _Worker(self._environments[place], self._keeper)
        return self._workers[place]

    def _attend(self, place: int, worker: _Worker) -> Outcome | None:
        """Answer a worker's next message, and return its trial's outcome if there is one."""
        # A child of the worker may hold the pipe open, so a death need not close it.
        is_alive = worker.process.is_alive()
        try:
            message = worker.connection.recv() if worker.connection.poll() else None
        except (EOFError, OSError):
            worker.process.join(1)  # It is about to end, and its exit code says why.
            message, is_alive = None, False
        if isinstance(message, Outcome):
            return message
        if message is not None:
            self._answer(worker, message)
        elif not is_alive:
            return self._after_death(place)
        seconds = monotonic() - worker.since
        if seconds > self._timeout + (0 if worker.has_begun else _SECONDS_TO_LOAD):
            self._workers.pop(place).kill()
            return Outcome.of_error(f"it ran past the timeout of {self._timeout:g} s", seconds)
        return None

    def _answer(self, worker: _Worker, message: Born | Ready | Begun | Paused | InputError) -> None:
        assert worker.trial is not None
        match message:
            case Born():
                worker.send(self._task)
            case Ready():
                worker.is_ready = self._has_loaded = True
                worker.begin()
            case Begun():
                worker.has_begun, worker.since = True, monotonic()
            case Paused():
                worker.send(self._reporters[worker.trial](*message.step))
                worker.since = monotonic() - message.seconds_at_work
            case InputError():
                raise message

    def _after_death(self, place: int) -> Outcome | None:
        """Fail a dead worker's trial. If it had not begun, give it to a new worker instead."""
        dead = self._workers.pop(place)
        dead.kill()
        how = _describe_exit(dead.process.exitcode)
        is_last_start = dead.false_starts + 1 >= _MOST_FALSE_STARTS
        if dead.is_ready or (is_last_start and self._has_loaded):
            return Outcome.of_error(f"its process {how}", monotonic() - dead.since)
        if is_last_start:
            raise InputError(
                f"{_MOST_FALSE_STARTS} workers in a row died while they loaded the objective, and "
                f"the last {how}. Check what its modules do on import, or use fewer jobs"
            )
        successor = self._hire(place)
        successor.trial, successor.false_starts = dead.trial, dead.false_starts + 1
        return None


def _describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    name = next((known.name for known in signal.Signals if known == -code), f"signal {-code}")
    hint = ", as when the system runs out of memory" if name == "SIGKILL" else ""
    return f"was killed by {name}{hint}"
