"""A user's own classes and objects: loading them by name, and describing them in messages."""

import re
import sys
import traceback
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from simnas.support.definitions import PLAIN, file_of, is_users
from simnas.support.errors import InputError, unknown
from simnas.support.files import expanded
from simnas.support.sources import digest_of, source_text

_loaded_sources: dict[Path, bytes] = {}


def is_plain(value: object) -> bool:
    """Say whether a value is a number, a text, a truth value or None."""
    return isinstance(value, PLAIN)


def names_a_file(reference: object) -> bool:
    """Say whether this is text such as "mine.py:Mine"."""
    return isinstance(reference, str) and reference.rpartition(":")[0].endswith(".py")


def with_full_path(reference: Any) -> Any:
    """Make the file in such a text absolute, so that any process finds it."""
    if not names_a_file(reference):
        return reference
    file, _, name = reference.rpartition(":")
    return f"{expanded(file).resolve()}:{name}"


def load_object(reference: str) -> Any:
    """Return what "file.py:Name" or "package.module:Name" stands for, by importing it."""
    where, _, name = with_full_path(reference).rpartition(":")
    try:
        module = _import_file(Path(where)) if names_a_file(reference) else _import_module(where)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {reference}: {describe_error(error)}") from error
    if not hasattr(module, name):
        names = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
        raise unknown(f"name in {where}:", name, names)
    return getattr(module, name)


def _import_file(path: Path) -> ModuleType:
    """Import a file once for each content that it has, so that an edit takes effect."""
    if not path.is_file():
        raise InputError(f"there is no file {path}; check the path before the colon")
    source = source_text(path)
    name = f"{path.stem}_{digest_of([bytes(path), source])}"
    if name not in sys.modules:
        # As for a script, the files beside it can be imported.
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        specification = spec_from_file_location(name, path)
        assert specification is not None
        module = sys.modules[name] = module_from_spec(specification)
        try:
            # Python's cached bytecode would miss an edit within the same second.
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _import_module(name: str) -> ModuleType:
    """Import a module, and run a user's again if it was edited since the last call."""
    module = import_module(name)
    file = file_of(module)
    if name == "__main__" or file is None or file.suffix != ".py" or not is_users(file):
        return module
    source = source_text(file)
    if _loaded_sources.setdefault(file, source) != source:
        exec(compile(source, file, "exec"), vars(module))
        _loaded_sources[file] = source
    return module


def plain_text(value: Any) -> bool | int | float | str:
    """Return a setting's value as it is stored and shown: itself if plain, or else its text."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool | int | float | str):
        return value
    text = getattr(value, "__name__", None) or repr(value)
    without_address = re.sub(r"<(?:[\w<>]+\.)*(\w+) object at 0x\w+>", r"\1()", text)
    return " ".join(without_address.split())


def describe_error(error: BaseException) -> str:
    """Say what an exception is, and on which line of the user's own code it arose."""
    what = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    if not (own := [frame for frame in frames if is_users(Path(frame.filename))]):
        return what
    frame = own[-1]
    return f"{what} ({frame.filename}, line {frame.lineno}, in {frame.name}: {frame.line})"
