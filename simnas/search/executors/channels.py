"""How a task in an executor's process asks the search whether to go on.

A `Channel` stays with the search, and its `address` goes to the tasks, which `connect` to it.
Questions and answers are JSON, so nothing that comes through a channel is ever unpickled.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Listener, answer_challenge, deliver_challenge
from threading import Thread
from time import monotonic
from typing import Any, NamedTuple
from uuid import uuid4

Ask = Callable[[Any], bool]
"""Takes a question, and returns True if the training should leave."""
UNREACHABLE = (OSError, EOFError, ValueError, AuthenticationError)
"""What connecting raises where the search is out of reach. ValueError is from another system."""

_MOST_WAITING = 512
_SECONDS_FOR_AN_ANSWER = 900  # A search that is silent for so long has been killed.


class LocalChannel:
    """A Unix socket or a named pipe, which only tasks of this machine that have its key can use."""

    def __init__(self, answer: Ask) -> None:
        self._answer, self._key = answer, os.urandom(32)
        # The key is checked in each caller's own thread, so a silent one holds up no other.
        self._listener = Listener(backlog=_MOST_WAITING)
        self.address = _LocalAddress(self._listener.address, self._key)
        self._is_closed = False
        self._thread = Thread(target=self._accept, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._is_closed = True
        with suppress(OSError):
            Client(self._listener.address).close()  # This wakes the thread.
            self._thread.join()
        with suppress(OSError):
            self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while not self._is_closed:
                Thread(target=self._serve, args=[self._listener.accept()], daemon=True).start()

    def _serve(self, connection: Any) -> None:
        # Some versions of Python check a caller's first message with an assertion.
        with connection, suppress(AssertionError, *UNREACHABLE):
            deliver_challenge(connection, self._key)
            answer_challenge(connection, self._key)
            while True:
                should_leave = self._answer(json.loads(connection.recv_bytes()))
                connection.send_bytes(json.dumps(should_leave).encode())


class _LocalAddress(NamedTuple):
    path: Any
    key: bytes

    @contextmanager
    def connect(self) -> Iterator[Ask]:
        def ask(question: Any) -> bool:
            try:
                connection.send_bytes(json.dumps(question).encode())
                return json.loads(connection.recv_bytes())
            except (OSError, EOFError):  # The search has died, so nobody needs the result.
                return True

        with Client(self.path, authkey=self.key) as connection:
            yield ask


class DaskChannel:
    """Queues on a Dask scheduler: one for the questions, and one for each task's answers."""

    def __init__(self, answer: Ask, client: Any) -> None:
        from distributed import Event, Queue

        self._answer, self._client = answer, client
        name = f"simnas-{uuid4().hex}"
        self.address = _DaskAddress(name)
        self._questions, self._is_open = Queue(name, client), Event(name, client)
        self._is_open.set()
        self._thread = Thread(target=self._serve, daemon=True)
        self._thread.start()

    def close(self) -> None:
        with suppress(Exception):  # Dask has many errors for a cluster that is gone.
            self._is_open.clear()
            self._questions.put("", timeout=_SECONDS_FOR_AN_ANSWER)
            self._thread.join()
            self._questions.close()

    def _serve(self) -> None:
        from distributed import Queue

        with suppress(Exception):  # If the cluster is gone, the futures say so.
            while message := self._questions.get():
                name, question = json.loads(message)
                with closing(Queue(name, self._client)) as answers:
                    answers.put(self._answer(question))


class _DaskAddress(NamedTuple):
    name: str

    @contextmanager
    def connect(self) -> Iterator[Ask]:
        from distributed import Event, Queue, get_client

        client, own_name = get_client(), f"{self.name}-{uuid4().hex}"
        is_open = Event(self.name, client)

        def ask(question: Any) -> bool:
            questions.put(json.dumps([own_name, question]))
            deadline = monotonic() + _SECONDS_FOR_AN_ANSWER
            while is_open.is_set() and monotonic() < deadline:
                with suppress(TimeoutError):
                    return answers.get(timeout=1)
            return True

        with (
            closing(Queue(self.name, client)) as questions,
            closing(Queue(own_name, client)) as answers,
        ):
            yield ask


Channel = LocalChannel | DaskChannel
Address = _LocalAddress | _DaskAddress
