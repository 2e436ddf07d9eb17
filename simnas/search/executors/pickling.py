"""Pickling what goes to another process, with an error that says what could not go.

cloudpickle sends lambdas, closures and all that a script or a notebook defines by value. So a
worker never runs the user's script, which therefore needs no `__main__` guard.
"""

import pickle
from typing import Any, NamedTuple

import cloudpickle

from simnas.support.errors import InputError


class Parcel(NamedTuple):
    """A pickled object, and the words for it in a message."""

    name: str
    content: bytes

    @classmethod
    def of(cls, name: str, thing: Any) -> "Parcel":
        try:
            return cls(name, cloudpickle.dumps(thing))
        except Exception as error:
            raise InputError(
                f"{name} cannot be pickled, so it cannot go to another process: {error!r}. "
                "Open files, locks and connections inside the objective, and do not use the "
                "search there; or give a ThreadPoolExecutor as the executor, with no timeout"
            ) from error

    def open(self) -> Any:
        try:
            return pickle.loads(self.content)
        except Exception as error:
            raise InputError(
                f"a worker cannot unpickle {self.name}: {error!r}. "
                "Check that the workers can import every module that it uses"
            ) from error
