"""The digest under which `compare` stores the runs of a user's code.

A needless change only repeats some runs. So this takes in more than the `Definitions` by which a
journal knows its objective: their whole files. Code that its files do not settle gets a new digest
each time, and so is always run again.
"""

import inspect
import sys
import uuid
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

from simnas.support.definitions import PLAIN, Definitions, file_defining, is_simnas, is_users
from simnas.support.sources import digest_of, source_text


def fingerprint(thing: Any) -> str:
    """Return a digest that changes when a user's class, function or object does.

    It covers no file that the code reads, and no value that a global is given at run time.
    """
    if isinstance(thing, PLAIN):
        return ""
    found = Definitions(thing)
    code = [each for each in found.reached.values() if isinstance(each, type | FunctionType)]
    return digest_of([ascii([found.digests, *map(_edition, code), _state(thing)]).encode()])


def _edition(thing: type | FunctionType) -> str:
    """Return a library's version, or the digest of a user's file."""
    package, file = (thing.__module__ or "").partition(".")[0], file_defining(thing)
    is_standard = package in sys.stdlib_module_names and not (file and is_users(file))
    if is_simnas(file) or is_standard:
        return ""
    version = getattr(sys.modules.get(package), "__version__", None)
    if file and not is_users(file) and version:
        return f"{thing.__qualname__} {version}"
    if file is None or not file.is_file():  # Generated code belongs to its module's file.
        file = Path(getattr(sys.modules.get(thing.__module__), "__file__", None) or "")
    if not file.is_file() or (is_users(file) and _is_closure(thing)):
        return uuid.uuid4().hex
    # A script's globals may come from its command line.
    arguments = sys.argv[1:] if thing.__module__ == "__main__" else []
    return f"{thing.__qualname__} {digest_of([source_text(file)])} {arguments}"


def _is_closure(thing: type | FunctionType) -> bool:
    """Say whether it may hold values of the function that made it, which no file shows."""
    if isinstance(thing, type):
        return "<locals>" in thing.__qualname__
    return bool(set(thing.__code__.co_freevars) - {"__class__"})  # That one is for `super()`.


def _state(thing: Any) -> str:
    """Return a digest of a function's defaults, a partial's arguments or an object's attributes."""
    import joblib  # It is slow to import, and the algorithms alone do not need it.

    owner = thing.__self__ if inspect.ismethod(thing) else thing
    if isinstance(owner, type):
        return ""
    if isinstance(owner, FunctionType):
        state: object = (owner.__defaults__, owner.__kwdefaults__)
    elif isinstance(owner, partial):
        state = (owner.args, owner.keywords, _state(owner.func))
    else:
        state = getattr(owner, "__dict__", owner)
    try:
        return str(joblib.hash(state))
    except Exception:  # What cannot be pickled cannot be recognised again either.
        return uuid.uuid4().hex
