"""A user's own classes and objects: loading them by name, and noticing when they change."""

import inspect
import re
import sys
import sysconfig
import traceback
import uuid
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from simnas.support.errors import InputError, unknown
from simnas.support.sources import digest_of, source_files, source_text

_PLAIN = (bool, int, float, str, type(None))
_LIBRARY_FOLDERS = {sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")}


def is_plain(value: object) -> bool:
    """Say whether a value is a number, a text, a truth value or None."""
    return isinstance(value, _PLAIN)


def names_a_file(reference: object) -> bool:
    """Say whether this is text such as "mine.py:Mine"."""
    return isinstance(reference, str) and reference.rpartition(":")[0].endswith(".py")


def with_full_path(reference: Any) -> Any:
    """Make the file in such a text absolute, so that any process finds it."""
    if not names_a_file(reference):
        return reference
    file, _, name = reference.rpartition(":")
    return f"{Path(file).expanduser().resolve()}:{name}"


def load_object(reference: str) -> Any:
    """Return what "file.py:Name" or "package.module:Name" stands for, by importing it."""
    where, _, name = with_full_path(reference).rpartition(":")
    try:
        module = _import_file(Path(where)) if names_a_file(reference) else import_module(where)
    except InputError:
        raise
    except Exception as error:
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


def fingerprint(thing: Any) -> str:
    """Return a digest that changes when a user's class, function or object does.

    It covers the files that define the thing, and the values that it holds or has captured, but
    not what those files import. Code without a file, as in a notebook, gets a new digest each time.
    """
    if isinstance(thing, _PLAIN):
        return ""
    if inspect.isclass(thing):
        parts = [_definition(base) for base in thing.__mro__]
    elif inspect.isfunction(thing):
        parts = [_definition(thing)]
    else:
        parts = [fingerprint(type(thing)), _digest_of_state(thing)]
    return digest_of(part.encode() for part in parts)


def _definition(thing: Any) -> str:
    """Describe one class or function: by its library's version, or else by its file and values."""
    package = sys.modules.get(thing.__module__.partition(".")[0])
    try:
        file = Path(inspect.getfile(thing))
    except (TypeError, OSError):
        file = None
    if thing.__module__ == "builtins" or (file and not _is_users(file)):
        return f"{thing.__qualname__} {getattr(package, '__version__', '')}"
    if file is None or not file.is_file():
        return uuid.uuid4().hex
    # One file may make many variants of a class, in a loop or in a function.
    members = list(vars(thing).values()) if inspect.isclass(thing) else [thing]
    values = [member for member in members if isinstance(member, _PLAIN)]
    for function in filter(inspect.isfunction, members):
        used = inspect.getclosurevars(function)
        captured = [
            *used.nonlocals.values(),
            *used.globals.values(),
            *(function.__defaults__ or ()),
        ]
        values += [value for value in captured if isinstance(value, _PLAIN)]
    own_values = [value for value in values if value != thing.__module__]
    return f"{thing.__qualname__} {digest_of([source_text(file)])} {own_values!r}"


def _digest_of_state(thing: object) -> str:
    import joblib  # It is slow to import, and the algorithms alone do not need it.

    try:
        return str(joblib.hash(getattr(thing, "__dict__", thing)))
    except Exception:  # What cannot be pickled cannot be recognised again either.
        return uuid.uuid4().hex


def plain_text(value: Any) -> bool | int | float | str:
    """Return a setting's value as it is stored and shown: itself if plain, or else its text."""
    if isinstance(value, bool | int | float | str):
        return value
    text = getattr(value, "__name__", None) or repr(value)
    without_address = re.sub(r"<(?:[\w<>]+\.)*(\w+) object at 0x\w+>", r"\1()", text)
    return " ".join(without_address.split())


def describe_error(error: BaseException) -> str:
    """Say what an exception is, and on which line of the user's own code it arose."""
    what = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    if not (own := [frame for frame in frames if _is_users(Path(frame.filename))]):
        return what
    frame = own[-1]
    return f"{what} ({frame.filename}, line {frame.lineno}, in {frame.name}: {frame.line})"


def _is_users(file: Path) -> bool:
    """Say whether a file is neither simnas's nor an installed library's."""
    is_library = "site-packages" in file.parts or any(map(file.is_relative_to, _LIBRARY_FOLDERS))
    is_frozen = file.name.startswith("<frozen")
    return not (is_library or is_frozen or file in _own_files())


@cache
def _own_files() -> set[Path]:
    return set(source_files().values())
