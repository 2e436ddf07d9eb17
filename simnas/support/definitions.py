"""Describes a user's class or function by all that decides what it does, so it can be hashed."""

import inspect
import sys
import sysconfig
import uuid
from argparse import Namespace
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from functools import cache, cached_property, partial
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from simnas.support.sources import digest_of, source_files, source_text

PLAIN = (bool, int, float, str, type(None))
_LIBRARY_FOLDERS = {sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")}

# A container that was empty when first seen is taken for a log or a cache, which runs only fill.
# Each is kept here under its `id`, so that no other object can get that `id`.
_logs: dict[int, object] = {}


@cache
def is_users(file: Path) -> bool:
    """Say whether a file is neither simnas's nor an installed library's."""
    is_library = "site-packages" in file.parts or any(map(file.is_relative_to, _LIBRARY_FOLDERS))
    is_frozen = file.name.startswith("<frozen")
    return not (is_library or is_frozen or file in _own_files())


def file_of(module: ModuleType | None) -> Path | None:
    file = getattr(module, "__file__", None)
    return Path(file) if file else None


class Description:
    """Follows a class or function to the values and the user's other code that it refers to."""

    def __init__(self) -> None:
        self._seen: dict[int, object] = {}
        self._file_digests: dict[Path, str] = {}

    def of(self, thing: Any) -> str:
        """Return a text that is the same in every process that has the same definitions."""
        if isinstance(thing, (*PLAIN, bytes, range, PurePath, Enum, np.generic)):
            return repr(thing)
        if isinstance(thing, tuple):
            return self._of_all(thing)
        if isinstance(thing, frozenset):
            return repr(sorted(map(self.of, thing)))
        if id(thing) in self._seen:
            return "as before"
        self._seen[id(thing)] = thing
        match thing:
            case type() | FunctionType():
                return self._of_definition(thing)
            case CodeType():
                return self.of((thing.co_code, thing.co_consts, thing.co_names))
            case list() | dict() | set() | deque():
                return self._of_container(thing)
            case np.ndarray() if not thing.dtype.hasobject:
                return f"{thing.shape} {digest_of([thing.tobytes()])}"
        return self._of_all([type(thing), *_contents(thing)])

    def _of_all(self, things: Iterable[Any]) -> str:
        return f"({', '.join(map(self.of, things))})"

    def _of_container(self, container: Any) -> str:
        if not container:
            _logs[id(container)] = container
        if id(container) in _logs:
            return "empty"
        if isinstance(container, set):
            return self.of(frozenset(container))
        return self._of_all(container.items() if isinstance(container, dict) else container)

    def _of_definition(self, thing: type | FunctionType) -> str:
        """Describe a library's by its version, and a user's by its file and what it holds.

        The loaded code counts as well as the file, which may have been edited since the import.
        """
        name, module = thing.__qualname__, thing.__module__ or ""
        package, file = module.partition(".")[0], file_of(sys.modules.get(module))
        if file in _own_files() or (file is None and package in sys.stdlib_module_names):
            return name
        if file is not None and not is_users(file):
            version = getattr(sys.modules.get(package), "__version__", None)
            return f"{name} {version or self._digest_of_file(file)}"
        if file is None or not file.is_file():
            return uuid.uuid4().hex
        parts = _members(thing) if isinstance(thing, type) else _used_by(thing)
        return f"{name} {self._digest_of_file(file)} {self._of_all(parts)}"

    def _digest_of_file(self, file: Path) -> str:
        if file not in self._file_digests:
            self._file_digests[file] = digest_of([source_text(file)]) if file.is_file() else ""
        return self._file_digests[file]


def _members(cls: type) -> Iterator[Any]:
    """Yield a class's bases and members, without those that Python adds for its own use."""
    yield from cls.__bases__
    for name, member in vars(cls).items():
        if inspect.isfunction(member) or not name.startswith(("__", "_abc_")):
            yield name, member


def _used_by(function: FunctionType) -> Iterator[Any]:
    """Yield a function's code, its defaults, what it has captured, and the globals it names."""
    yield function.__code__
    yield function.__defaults__
    yield tuple((function.__kwdefaults__ or {}).items())
    for captured in function.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            yield captured.cell_contents
    names = sorted(name for name in set(_names_in(function.__code__)) if name[:2] != "__")
    namespaces = [function.__globals__]
    for namespace in namespaces:
        for value in (namespace[name] for name in names if name in namespace):
            if not inspect.ismodule(value):
                yield value
            elif _is_users_module(value) and all(vars(value) is not old for old in namespaces):
                namespaces.append(vars(value))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names_in(inner)


def _is_users_module(module: ModuleType) -> bool:
    file = file_of(module)
    return file is not None and is_users(file)


def _contents(thing: Any) -> list[Any]:
    """Return what a wrapper of a function or a record of options holds. Other objects give none."""
    match thing:
        case partial():
            return [thing.func, thing.args, tuple(thing.keywords.items())]
        case MethodType():
            return [thing.__func__, thing.__self__]
        case staticmethod() | classmethod():
            return [thing.__func__]
        case property():
            return [thing.fget]
        case cached_property():
            return [thing.func]
    attributes = getattr(thing, "__dict__", {})
    if isinstance(thing, Namespace | SimpleNamespace) or is_dataclass(thing):
        return list(attributes.items())
    return [attributes["__wrapped__"]] if "__wrapped__" in attributes else []


@cache
def _own_files() -> set[Path]:
    return set(source_files().values())
