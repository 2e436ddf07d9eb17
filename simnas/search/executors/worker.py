"""What a worker process does, and the messages that it sends to the search.

It sends `Born` and gets the objective, then sends `Ready`. For each trial that it gets, it sends
`Begun`, any number of `Reported`s, each of which is answered, and then an `Ending`. None tells it
to leave. An `InputError` may take the place of any message, and ends the run.
"""

import multiprocessing
import os
import signal
import sys
from io import TextIOWrapper
from multiprocessing.connection import Connection
from time import monotonic
from typing import Any, NamedTuple

from simnas.search.executors.base import Ending
from simnas.search.executors.pickling import TaskCopy
from simnas.search.executors.process_tree import ProcessTree
from simnas.search.signals import SigtermWatch
from simnas.search.state.trial import Trial
from simnas.support.errors import InputError


class Born:
    """The worker is listening, so a large objective can be sent without a long wait."""


class Ready:
    """The worker has loaded the objective and its modules."""


class Begun:
    """The worker has loaded a trial, which may have needed further modules, and now trains it."""


class Reported(NamedTuple):
    """The worker has reached a step, and waits to hear whether to stop."""

    step: tuple[int, Any, float | None]
    seconds_at_work: float
    """How long it has trained. Its waits for a busy search do not count towards a timeout."""


def serve(connection: Connection, mark: str) -> None:
    """Train the trials that come through the connection, one after another."""
    _settle_in()
    try:
        try:
            connection.send(Born())
            with SigtermWatch():  # A handler may catch it between trials, and spoil the next.
                task = TaskCopy(connection.recv())
                connection.send(Ready())
                while pickled := connection.recv():
                    connection.send(_train(task, task.unpickled(pickled), connection))
        except InputError as error:
            connection.send(InputError(str(error)))
            connection.recv()
    except (EOFError, OSError):  # The search has died.
        ProcessTree(os.getpid(), mark).kill()


def _settle_in() -> None:
    """Make this process behave as a script of the user's would, but out of Ctrl-C's reach."""
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    else:
        os.setsid()
    # loky makes itself the default, which a PyTorch DataLoader's own workers do not expect.
    multiprocessing.set_start_method(None, force=True)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # A kill must not swallow what was printed.


def _train(task: TaskCopy, trial: Trial, connection: Connection) -> Ending:
    connection.send(Begun())
    resumed, seconds_at_work = monotonic(), 0.0

    def report(step: int, result: Any, seconds: float | None) -> bool:
        nonlocal resumed, seconds_at_work
        seconds_at_work += monotonic() - resumed
        connection.send(Reported((step, result, seconds), seconds_at_work))
        should_stop, resumed = connection.recv(), monotonic()
        return should_stop

    return task.train(trial, report)
