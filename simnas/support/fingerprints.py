"""The digest under which `compare` stores the runs of a user's code.

A needless change only repeats some runs. So this takes in more than the `Definitions` by which a
journal knows its objective: their whole files, and the values that they reach.
"""

import inspect
import sys
import uuid
from argparse import Namespace
from collections import deque
from dataclasses import is_dataclass
from enum import Enum
from pathlib import Path, PurePath
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from simnas.support.definitions import PLAIN, Definitions, file_defining, is_simnas, is_users
from simnas.support.sources import digest_of, source_text

# A container that was empty when first seen is taken for a log or a cache, which runs only fill.
# Each is kept here under its `id`, so that no other object can get that `id`.
_logs: dict[int, object] = {}


def fingerprint(thing: Any) -> str:
    """Return a digest that changes when a user's class, function or object does.

    It covers no file that the code reads. Code without a file, as in a notebook, gets a new digest
    each time.
    """
    if isinstance(thing, PLAIN):
        return ""
    found = _WithValues(thing)
    parts = [repr(found.digests), *found.texts]
    owner = thing.__self__ if inspect.ismethod(thing) else thing
    if not isinstance(owner, type | FunctionType):
        parts.append(_digest_of_state(owner))
    return digest_of([ascii(parts).encode()])


class _WithValues(Definitions):
    def __init__(self, thing: Any) -> None:
        self.texts: list[str] = []
        super().__init__(thing)

    def visit(self, thing: Any) -> None:
        if isinstance(thing, (*PLAIN, bytes, range, PurePath, Enum, np.generic)):
            self.texts.append(repr(thing))
        elif isinstance(thing, tuple | frozenset):  # Python may or may not share equal ones.
            self._follow_items(thing)
        elif id(thing) not in self.reached:
            super().visit(thing)
            self._take_value(thing)

    def _take_value(self, thing: Any) -> None:
        if isinstance(thing, type | FunctionType):
            self.texts.append(f"{thing.__qualname__} {_edition(thing)}")
        elif isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            self.texts.append(f"{thing.shape} {digest_of([thing.tobytes()])}")
        elif isinstance(thing, list | dict | set | deque):
            if not thing:
                _logs[id(thing)] = thing
            if id(thing) not in _logs:
                self._follow_items(thing.items() if isinstance(thing, dict) else thing)
        elif isinstance(thing, Namespace | SimpleNamespace) or is_dataclass(thing):
            self._follow_items(getattr(thing, "__dict__", {}).items())

    def _follow_items(self, items: Any) -> None:
        self.texts.append(f"{len(items)} items")
        for item in sorted(items, key=repr) if isinstance(items, set | frozenset) else items:
            self.follow(item)


def _edition(thing: type | FunctionType) -> str:
    """Return a library's version, or the digest of a user's file."""
    package, file = (thing.__module__ or "").partition(".")[0], file_defining(thing)
    is_standard = package in sys.stdlib_module_names and not (file and is_users(file))
    if is_simnas(file) or is_standard:
        return ""
    version = getattr(sys.modules.get(package), "__version__", None)
    if file and not is_users(file) and version:
        return str(version)
    if file is None or not file.is_file():  # Generated code belongs to its module's file.
        file = Path(getattr(sys.modules.get(thing.__module__), "__file__", None) or "")
    return digest_of([source_text(file)]) if file.is_file() else uuid.uuid4().hex


def _digest_of_state(thing: object) -> str:
    import joblib  # It is slow to import, and the algorithms alone do not need it.

    try:
        return str(joblib.hash(getattr(thing, "__dict__", thing)))
    except Exception:  # What cannot be pickled cannot be recognised again either.
        return uuid.uuid4().hex
