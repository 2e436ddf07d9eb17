"""What a worker process does, and the messages that it sends to the search.

It sends `Born` and gets the objective, then sends `Ready`. For each trial that it gets, it sends
`Begun`, any number of `Paused`s, each of which is answered, and then an `Outcome`. None tells it to
leave. An `InputError` may take the place of any message, and ends the run.
"""

import multiprocessing
import os
import sys
from io import TextIOWrapper
from multiprocessing.connection import Connection
from time import monotonic
from typing import Any, NamedTuple

from simnas.search.executors.process_tree import ProcessTree
from simnas.search.executors.training import Task
from simnas.search.results.outcome import Outcome
from simnas.search.state.trial import Trial
from simnas.support.errors import InputError


class Born:
    """The worker is listening, so a large objective can be sent without a long wait."""


class Ready:
    """The worker has loaded the objective and its modules."""


class Begun:
    """The worker has loaded a trial, which may have needed further modules, and now trains it."""


class Paused(NamedTuple):
    """The worker has reached a step, and waits to hear whether to stop."""

    step: tuple[int, Any, float | None]
    seconds_at_work: float
    """How long it has trained. Its waits for a busy search do not count towards a timeout."""


def serve(connection: Connection) -> None:
    """Train the trials that come through the connection, one after another."""
    _settle_in()
    try:
        try:
            connection.send(Born())
            task = connection.recv().open()
            connection.send(Ready())
            while parcel := connection.recv():
                connection.send(_outcome_of(task, parcel.open(), connection))
        except InputError as error:
            connection.send(InputError(str(error)))
            connection.recv()
    except (EOFError, OSError):  # The search has died.
        ProcessTree(os.getpid()).kill()


def _settle_in() -> None:
    """Make this process behave as a script of the user's would, but out of Ctrl-C's reach."""
    if sys.platform != "win32":
        os.setsid()
    # loky makes itself the default, which a PyTorch DataLoader's own workers do not expect.
    multiprocessing.set_start_method(None, force=True)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # A kill must not swallow what was printed.


def _outcome_of(task: Task, trial: Trial, connection: Connection) -> Outcome:
    connection.send(Begun())
    resumed, seconds_at_work = monotonic(), 0.0

    def report(step: int, result: Any, seconds: float | None) -> bool:
        nonlocal resumed, seconds_at_work
        seconds_at_work += monotonic() - resumed
        connection.send(Paused((step, result, seconds), seconds_at_work))
        should_stop, resumed = connection.recv(), monotonic()
        return should_stop

    return task.train_apart(trial, report).outcome
