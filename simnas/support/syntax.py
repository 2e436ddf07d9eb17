"""Reading Python as syntax trees, in which comments, layout and the order of functions are lost."""

import ast
import linecache
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache
from inspect import iscode
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from simnas.support.sources import digest_of

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_NAMED = (*_FUNCTIONS, ast.ClassDef)
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)

# A file may be edited while its code runs, so each code object keeps the texts that it first met.
# It is stored with them, so that no other object can get its `id`.
_first_texts: dict[int, tuple[CodeType, dict[str, str]]] = {}


class Located(NamedTuple):
    """The tree of a function, and those of the functions around it, the innermost first."""

    node: ast.AST
    scopes: list[ast.AST]


@lru_cache(maxsize=256)
def parsed(source: str | bytes) -> ast.Module | None:
    """Return the tree of a module's text, or None if the text is not Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError):
        return None


def digest_of_trees(trees: Iterable[ast.AST]) -> str:
    """Return a digest that does not depend on the version of Python, as `ast.dump` would."""
    return digest_of(ascii(_essence(tree)).encode() for tree in trees)


def digest_of_function(node: ast.AST) -> str:
    """Return the digest of all but a function's name."""
    fields = _fields(node)
    fields.pop("name", None)
    return digest_of([ascii(fields).encode()])


def digest_of_bytecode(code: CodeType) -> str:
    """Return a digest of a function whose source is lost. It leaves out the numbers of lines."""
    constants = [
        digest_of_bytecode(constant) if iscode(constant) else _constant_text(constant)
        for constant in code.co_consts
    ]
    return digest_of([code.co_code, ascii([code.co_names, constants]).encode()])


def text_as_first_met(code: CodeType, file: str) -> str:
    """Return a file or a notebook's cell as it was when it was first read on behalf of `code`."""
    _, texts = _first_texts.setdefault(id(code), (code, {}))
    if file not in texts:
        linecache.checkcache(file)
        texts[file] = "".join(linecache.getlines(file))
    return texts[file]


def locate(code: CodeType) -> Located | None:
    """Find a function in its source. It has none if its file was edited since it was imported."""
    text = text_as_first_met(code, code.co_filename)
    tree = parsed(text)
    if tree is None or (Path(code.co_filename).is_file() and code not in _compiled(text)):
        return None
    found = [place for place in _functions(tree, []) if _is_source_of(place.node, code)]
    return found[-1] if found else None  # Of lambdas that lie in each other, it is the innermost.


def bindings(name: str, scope: ast.AST) -> list[ast.stmt]:
    """Return the assignments, classes and imports from a module that bind a name in a scope."""
    return [statement for statement in _statements(scope) if name in _names_bound_by(statement)]


def names_read_by(tree: ast.AST) -> list[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return sorted({name.id for name in names if isinstance(name.ctx, ast.Load)})


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in filter(iscode, code.co_consts):
        yield from nested_code(constant)


def _essence(part: Any) -> Any:
    if isinstance(part, ast.AST):
        return type(part).__name__, _fields(part)
    return list(map(_essence, part)) if isinstance(part, list) else part


def _fields(node: ast.AST) -> dict[str, Any]:
    """Leave out empty fields, of which newer versions of Python have more, and docstrings."""
    fields = dict(ast.iter_fields(node))
    if isinstance(node, (ast.Module, *_NAMED)):
        body = node.body if ast.get_docstring(node) is None else node.body[1:]
        # The sort is stable, so the statements that are no definitions keep their order.
        fields["body"] = sorted(
            body, key=lambda part: part.name if isinstance(part, _NAMED) else ""
        )
    return {name: _essence(part) for name, part in sorted(fields.items()) if part not in (None, [])}


def _constant_text(constant: object) -> str:
    """The order of a set's items differs between processes, so they are sorted."""
    return repr(sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant)


@lru_cache(maxsize=64)
def _compiled(text: str) -> set[CodeType]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return set(nested_code(compile(text, "", "exec", dont_inherit=True)))
    except SyntaxError:
        return set()


def _functions(tree: ast.AST, scopes: list[ast.AST]) -> Iterator[Located]:
    for node in ast.iter_child_nodes(tree):
        is_function = isinstance(node, (*_FUNCTIONS, ast.Lambda))
        if is_function:
            yield Located(node, scopes)
        yield from _functions(node, [node, *scopes] if is_function else scopes)


def _is_source_of(node: ast.AST, code: CodeType) -> bool:
    if isinstance(node, _FUNCTIONS):
        first = node.decorator_list[0] if node.decorator_list else node
        return (node.name, first.lineno) == (code.co_name, code.co_firstlineno)
    assert isinstance(node, ast.Lambda)
    if ("<lambda>", node.lineno) != (code.co_name, code.co_firstlineno):
        return False
    # A line may have several lambdas, so its body must hold the instructions that have a place.
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    return all(
        start <= (line, column) <= end
        for line, _, column, end_column in code.co_positions()
        if end_column
    )


def _statements(scope: ast.AST) -> Iterator[ast.stmt]:
    """Yield the statements of a scope, also under `if` or `with`, but not those of inner scopes."""
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, ast.stmt):
            yield node
        if not isinstance(node, (*_NAMED, ast.expr)):
            yield from _statements(node)


def _names_bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.ImportFrom):
        return {alias.asname or alias.name for alias in statement.names}
    if not isinstance(statement, _ASSIGNMENTS):
        return set()
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    return {name for target in targets for name in _names_changed_by(target)}


def _names_changed_by(target: ast.expr) -> list[str]:
    """Return the names in a target. That of `config["rate"] = 0.1` changes `config`."""
    match target:
        case ast.Name():
            return [target.id]
        case ast.Subscript() | ast.Attribute() | ast.Starred():
            return _names_changed_by(target.value)
        case ast.Tuple() | ast.List():
            return [name for part in target.elts for name in _names_changed_by(part)]
    return []
