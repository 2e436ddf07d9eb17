"""Following a user's function, class or object to the other code of theirs that it names."""

import ast
import dis
import inspect
import sys
import sysconfig
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from simnas.support import syntax
from simnas.support.sources import digest_of, source_files

PLAIN = (bool, int, float, str, type(None))
ITSELF = ""
"""The name of the function at which the definitions begin, so that renaming it is no edit."""

_LIBRARY_FOLDERS = {sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")}
_NOTEBOOK_CELLS = "_ih"  # IPython keeps the text of every cell that was run in this global.


@cache
def is_users(file: Path) -> bool:
    """Say whether a file is neither simnas's nor an installed library's."""
    is_library = "site-packages" in file.parts or any(map(file.is_relative_to, _LIBRARY_FOLDERS))
    is_frozen = file.name.startswith("<frozen")
    return not (is_library or is_frozen or is_simnas(file))


def is_simnas(file: Path | None) -> bool:
    return file in _own_files()


def file_of(module: ModuleType | None) -> Path | None:
    file = getattr(module, "__file__", None)
    return Path(file) if file else None


def file_defining(thing: type | FunctionType) -> Path | None:
    if isinstance(thing, FunctionType):
        return Path(thing.__code__.co_filename)
    return file_of(sys.modules.get(thing.__module__))


class _Place(NamedTuple):
    """Where a name is looked up: in the functions around `code`, and then in a module."""

    code: CodeType
    namespace: Mapping[str, Any]
    scopes: Sequence[ast.AST] = ()
    captured: Mapping[str, Any] = {}


class Definitions:
    """The syntax of the functions, classes and assignments that a thing reaches by name.

    A variable counts by the statements that assign it, and not by its value. So a counter, a log
    or a process's rank is the same in every run. A benchmark or a `Trainer` counts by its
    `results_identity`.
    """

    def __init__(self, thing: Any) -> None:
        self.reached: dict[int, Any] = {}
        """Every object that was met, by its `id`."""
        self._digests: dict[str, set[str]] = defaultdict(set)
        self._names_followed: set[tuple[str, int, int]] = set()
        self._root = _innermost(thing)
        self._home = file_defining(self._root) if inspect.isfunction(self._root) else None
        self._waiting = deque([thing])  # A large program is too deep for recursion.
        while self._waiting:
            self._visit(self._waiting.popleft())
        if not self._digests[ITSELF]:
            self._digests[ITSELF].add(getattr(self._root, "__name__", type(self._root).__name__))

    @property
    def digests(self) -> dict[str, str]:
        """The digest of each definition, by its name."""
        return {
            name: digest_of(digest.encode() for digest in sorted(digests))
            for name, digests in sorted(self._digests.items())
        }

    def _follow(self, thing: Any) -> None:
        self._waiting.append(thing)

    def _visit(self, thing: Any) -> None:
        """Take in a thing, and follow all that it names or wraps."""
        if id(thing) in self.reached:
            return
        self.reached[id(thing)] = thing
        if hasattr(type(thing), "results_identity"):
            name = ITSELF if thing is self._root else "its benchmark or Trainer"
            self._digests[name].add(thing.results_identity)
        if isinstance(thing, partial):
            self._note_arguments(thing)
        elif isinstance(thing, FunctionType) and self._counts(file_defining(thing)):
            self._follow_function(thing)
        elif isinstance(thing, type) and self._counts(file_defining(thing)):
            self._follow_class(thing)
        for part in _parts(thing):
            self._follow(part)

    def _counts(self, file: Path | None) -> bool:
        """The first function's file counts even if the user has installed it as a package."""
        return file is None or is_users(file) or (file == self._home and not is_simnas(file))

    def _note_arguments(self, function: partial[Any]) -> None:
        given = [*enumerate(function.args), *sorted(function.keywords.items())]
        plain = [(key, value) for key, value in given if isinstance(value, PLAIN)]
        if plain and _innermost(function) is self._root:
            self._digests["the arguments of its partial"].add(ascii(plain))

    def _follow_function(self, function: FunctionType) -> None:
        code = function.__code__
        located = syntax.locate(code)
        name = ITSELF if function is self._root else _short_name(function)
        names = [*code.co_freevars, *_globals_read_by(code)]
        if located:
            self._digests[name].add(syntax.digest_of_function(located.node))
            names += _names_in_heading(located.node)
        else:
            self._digests[name].add(syntax.digest_of_bytecode(code))
        scopes = located.scopes if located else ()
        place = _Place(code, function.__globals__, scopes, _captured(function))
        for read in names:
            self._follow_name(read, place)
        for default in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
            self._follow(default)

    def _follow_class(self, cls: type) -> None:
        if file_defining(cls) is None and cls.__module__ in sys.builtin_module_names:
            return
        for base in cls.__bases__:
            self._follow(base)
        for name, member in vars(cls).items():
            # Python adds members for its own use, such as the methods of a dataclass.
            is_written = inspect.isfunction(member) and member.__code__.co_filename != "<string>"
            if is_written or not name.startswith(("__", "_abc_")):
                self._follow(member)

    def _follow_name(self, name: str, place: _Place) -> None:
        key = (name, id(place.namespace), id(place.code))
        if key in self._names_followed or name.startswith("__"):
            return
        self._names_followed.add(key)
        value = place.captured.get(name, place.namespace.get(name))
        if isinstance(value, ModuleType):
            self._follow_module(value, place.code)
            return
        self._follow(value)
        if not (value is self._root or _is_checked_otherwise(value)):
            self._follow_statements(name, place)

    def _follow_module(self, module: ModuleType, code: CodeType) -> None:
        if (file := file_of(module)) and is_users(file):
            attributes = {name for inner in syntax.nested_code(code) for name in inner.co_names}
            for name in sorted(attributes & vars(module).keys()):
                self._follow_name(name, _Place(code, vars(module)))

    def _follow_statements(self, name: str, place: _Place) -> None:
        statements = _statements_binding(name, place)
        for statement in statements:
            if isinstance(statement, ast.ImportFrom):
                self._follow_import(name, statement, place)
                continue
            for read in syntax.names_read_by(statement):
                self._follow_name(read, place)
        if written := [each for each in statements if not isinstance(each, ast.ImportFrom)]:
            self._digests[name].add(syntax.digest_of_trees(written))

    def _follow_import(self, name: str, statement: ast.ImportFrom, place: _Place) -> None:
        spelled = "." * statement.level + (statement.module or "")
        with suppress(ImportError):  # A script has no package for a relative import.
            module = sys.modules.get(resolve_name(spelled, place.namespace.get("__package__")))
            if (file := file_of(module)) and is_users(file):
                originals = {alias.asname or alias.name: alias.name for alias in statement.names}
                self._follow_name(originals[name], _Place(place.code, vars(module)))


def _statements_binding(name: str, place: _Place) -> list[ast.stmt]:
    """Look in the functions around the code, then in its file or from its notebook's last cell."""
    for scope in place.scopes:
        if statements := syntax.bindings(name, scope):
            return statements
    if name in place.captured or name not in place.namespace:
        return []
    file = place.namespace.get("__file__")
    texts = [syntax.text_as_first_met(place.code, str(file))] if file else []
    for text in texts or reversed(place.namespace.get(_NOTEBOOK_CELLS, [])):
        tree = syntax.parsed(text) if name in text else None
        if tree and (statements := syntax.bindings(name, tree)):
            return statements
    return []


def _is_checked_otherwise(value: Any) -> bool:
    """Say whether this is a benchmark, a `Trainer`, a space or a search.

    How those are made may change, as with another device, a wider range or `accept_changes`.
    """
    marks = ("results_identity", "decode_many", "retry_failed")
    return any(hasattr(type(value), mark) for mark in marks)


def _innermost(thing: Any) -> Any:
    """Return the function, the benchmark or the `Trainer` that does the work of a callable."""
    if isinstance(thing, partial):
        return _innermost(thing.func)
    if isinstance(thing, MethodType):
        has_identity = hasattr(type(thing.__self__), "results_identity")
        return thing.__self__ if has_identity else _innermost(thing.__func__)
    if isinstance(thing, type) or hasattr(type(thing), "results_identity"):
        return thing
    if "__wrapped__" in _attributes(thing):
        return _innermost(thing.__wrapped__)
    call = inspect.getattr_static(type(thing), "__call__", None)
    return call if inspect.isfunction(call) else thing


def _parts(thing: Any) -> list[Any]:
    """Return what a wrapper of a function holds, or else an object's class."""
    match thing:
        case type():
            return []
        case partial():
            return [thing.func, *thing.args, *thing.keywords.values()]
        case MethodType():
            return [thing.__func__, thing.__self__]
        case staticmethod() | classmethod():
            return [thing.__func__]
        case property():
            return [thing.fget]
        case cached_property():
            return [thing.func]
    return [_attributes(thing).get("__wrapped__", type(thing))]


def _attributes(thing: Any) -> Mapping[str, Any]:
    try:
        return object.__getattribute__(thing, "__dict__")  # A proxy's own `getattr` may do work.
    except AttributeError:
        return {}


def _captured(function: FunctionType) -> dict[str, Any]:
    captured = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            captured[name] = cell.cell_contents
    return captured


def _globals_read_by(code: CodeType) -> list[str]:
    return [
        instruction.argval
        for inner in syntax.nested_code(code)
        for instruction in dis.get_instructions(inner)
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    ]


def _names_in_heading(function: Any) -> list[str]:
    """Return the names in a function's defaults, which its own code never reads."""
    defaults = filter(None, [*function.args.defaults, *function.args.kw_defaults])
    return [name for default in defaults for name in syntax.names_read_by(default)]


def _short_name(function: FunctionType) -> str:
    return function.__code__.co_qualname.rpartition("<locals>.")[2]


@cache
def _own_files() -> set[Path]:
    return set(source_files().values())
