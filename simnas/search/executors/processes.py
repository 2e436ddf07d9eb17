"""Worker processes on this machine.

Each worker is a loky process with a pipe of its own. A pool's shared queues would not do, since
one death breaks such a pool for all its trials, and since a step needs an answer.
"""

import signal
from collections.abc import Callable, Iterator
from contextlib import suppress
from math import inf
from multiprocessing.connection import wait
from time import monotonic
from typing import Any

from joblib.externals.loky.backend import get_context

from simnas.search.executors.base import Ending, Executor, Reporter, is_of_sigterm
from simnas.search.executors.pickling import Pickled
from simnas.search.executors.process_tree import Watchdog, new_mark
from simnas.search.executors.resources import job_name
from simnas.search.executors.worker import Begun, Born, Ready, Reported, serve
from simnas.search.results.outcome import Outcome
from simnas.search.state.events import now
from simnas.search.state.trial import Trial
from simnas.support.errors import InputError

SECONDS_TO_HALT = 60
"""A training that is told to leave gets this long to clean up, and is then killed."""
_SECONDS_TO_LOAD = 300  # Imports do not count towards a timeout, unless they hang.
_SECONDS_TO_LEAVE = 5  # An idle worker gets this long to run its exit handlers.
_MOST_FALSE_STARTS = 3


class _Worker:
    """One process, and the trial that it has been given."""

    def __init__(self, environment: dict[str, str], watchdog: Watchdog) -> None:
        context = get_context("loky")
        self.connection, childs_end = context.Pipe()
        mark = new_mark()
        variables = environment | watchdog.marking(mark)
        self.process = context.Process(target=serve, args=(childs_end, mark), env=variables)
        self.process.start()
        childs_end.close()
        self._tree = watchdog.watch(self.process.pid, mark)
        self._watchdog = watchdog
        self.is_ready = False
        self.trial: Trial | None = None
        self.started: float | None = None
        self.has_begun = False
        """Whether it has loaded its trial."""
        self.since = monotonic()
        """From when its loading, or else its training, is timed."""
        self.halt_at = inf
        """When it is killed, if it has been told to leave its training and has not."""
        self.false_starts = 0
        """How many workers before it have died before they could begin its trial."""

    def send(self, message: Any) -> None:
        with suppress(OSError):  # A death is noticed when the messages are read.
            self.connection.send(message)

    def receive(self) -> Any:
        """Return its next message, if any. `Begun` is only noted, as a result may follow it."""
        while self.connection.poll():
            if not isinstance(message := self.connection.recv(), Begun):
                return message
            self.has_begun, self.since = True, monotonic()
        return None

    def begin(self, trial: Pickled) -> None:
        self.started = now()
        self.send(trial)
        self.since = monotonic()

    def kill(self) -> None:
        self._tree.kill()
        self.process.join()
        self.connection.close()
        self._watchdog.forget(self._tree)


class ProcessExecutor(Executor):
    """Workers that start when they are first needed, and are replaced only when they die."""

    def __init__(
        self,
        task: Pickled,
        pickle_trial: Callable[[Trial], Pickled],
        environments: list[dict[str, str]],
        timeout: float | None,
    ) -> None:
        self.size = len(environments)
        self._task, self._pickle_trial = task, pickle_trial
        self._reporters: dict[Trial, Reporter] = {}
        self._environments = environments
        self._timeout = inf if timeout is None else timeout
        self._watchdog = Watchdog()
        self._has_loaded = False  # Once one worker is ready, the objective is known to load.
        self._workers: dict[int, _Worker] = {}  # A worker's place decides its device.

    def start(self, trial: Trial, report: Reporter) -> None:
        self._reporters[trial] = report
        place = min(set(range(self.size)) - set(self._busy()))
        if place in self._workers and not self._workers[place].process.is_alive():
            self._workers.pop(place).kill()
        worker = self._workers.get(place) or self._spawn(place)
        worker.trial, worker.has_begun, worker.halt_at = trial, False, inf
        worker.false_starts = 0
        if worker.is_ready:
            worker.begin(self._pickle_trial(trial))

    def collect(self, seconds: float) -> Iterator[tuple[Trial, Ending]]:
        busy = self._busy()
        wait([worker.connection for worker in busy.values()], seconds)
        for place, worker in busy.items():
            trial = worker.trial
            if trial and (ending := self._attend(place, worker)):
                worker.trial = None
                del self._reporters[trial]
                name = job_name(place, self._environments[place])
                yield trial, ending._replace(worker=name, started=worker.started)
        self._watchdog.look()

    def whereabouts(self, trial: Trial) -> tuple[float | None, str | None]:
        for place, worker in self._workers.items():
            if worker.trial is trial:
                return worker.started, job_name(place, self._environments[place])
        return None, None

    def close(self) -> None:
        try:
            for place in self._busy():
                self._workers.pop(place).kill()
            self._watchdog.look(at_once=True)
            for worker in self._workers.values():
                worker.send(None)
            deadline = monotonic() + _SECONDS_TO_LEAVE
            for worker in self._workers.values():
                worker.process.join(max(deadline - monotonic(), 0))
        finally:
            while self._workers:
                self._workers.popitem()[1].kill()
            self._watchdog.close()

    def _busy(self) -> dict[int, _Worker]:
        return {place: worker for place, worker in self._workers.items() if worker.trial}

    def _spawn(self, place: int) -> _Worker:
        self._workers[place] = _Worker(self._environments[place], self._watchdog)
        return self._workers[place]

    def _attend(self, place: int, worker: _Worker) -> Ending | None:
        """Answer a worker's next message, and return the end of its trial if that has come."""
        # A child of the worker may hold the pipe open, so a death need not close it.
        is_alive = worker.process.is_alive()
        try:
            message = worker.receive()
        except (EOFError, OSError):
            worker.process.join(1)  # It is about to end, and its exit code says why.
            message, is_alive = None, False
        if isinstance(message, Ending):
            if message.got_sigterm:  # Its handler may make every later training leave at once.
                self._workers.pop(place).kill()
            return message
        if monotonic() > worker.halt_at:
            self._workers.pop(place).kill()
            return Ending(Outcome(None, monotonic() - worker.since, None))
        if message is not None:
            self._answer(worker, message)
        elif not is_alive:
            return self._after_death(place)
        seconds = monotonic() - worker.since
        if seconds > self._timeout + (0 if worker.has_begun else _SECONDS_TO_LOAD):
            self._workers.pop(place).kill()
            reason = f"it ran past the timeout of {self._timeout:g} s"
            return Ending(Outcome.of_error(reason, seconds))
        return None

    def _answer(self, worker: _Worker, message: Born | Ready | Reported | InputError) -> None:
        assert worker.trial is not None
        match message:
            case Born():
                worker.send(self._task)
            case Ready():
                worker.is_ready = self._has_loaded = True
                worker.begin(self._pickle_trial(worker.trial))
            case Reported():
                should_leave = self._reporters[worker.trial](*message.step)
                worker.send(should_leave)
                worker.since = monotonic() - message.seconds_at_work
                if should_leave:
                    worker.halt_at = min(worker.halt_at, monotonic() + SECONDS_TO_HALT)
            case InputError():
                raise message

    def _after_death(self, place: int) -> Ending | None:
        """End a dead worker's trial. If it had not begun, give it to a new worker instead."""
        dead = self._workers.pop(place)
        dead.kill()
        code = dead.process.exitcode
        how, got_sigterm = _describe_exit(code), is_of_sigterm(code)
        is_last_start = dead.false_starts + 1 >= _MOST_FALSE_STARTS
        if dead.has_begun or (is_last_start and (self._has_loaded or got_sigterm)):
            outcome = Outcome.of_error(f"its process {how}", monotonic() - dead.since)
            # Nobody is left to say whether it had children, or a handler that ended it.
            return Ending(outcome, got_sigterm=got_sigterm, hides_sigterm=True)
        if is_last_start:
            raise InputError(
                f"{_MOST_FALSE_STARTS} workers in a row died while they loaded the objective, and "
                f"the last {how}. Check what its modules do on import, or use fewer jobs"
            )
        successor = self._spawn(place)
        successor.trial, successor.false_starts = dead.trial, dead.false_starts + 1
        return None


def _describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    name = next((known.name for known in signal.Signals if known == -code), f"signal {-code}")
    hint = ", as when the system runs out of memory" if name == "SIGKILL" else ""
    return f"was killed by {name}{hint}"
