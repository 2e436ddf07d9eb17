"""Finds the one genotype in a text that was pasted from a log, a program or a JSON file.

Values are read from the text's syntax tree, so nothing in it is run.
"""

import ast
import re
from typing import Any

from simnas.support.errors import InputError

FIELDS = ("normal", "normal_concat", "reduce", "reduce_concat")

_LONGEST_TEXT = 5000
_FORM = "write Genotype(normal=[('sep_conv_3x3', 0), ...], normal_concat=[2, 3, 4, 5], reduce=...)"
# Quotes are escaped inside JSON, doubled inside CSV, and curled by word processors.
_ANY_QUOTE = re.compile(r"""(?:\\*["'\u2018\u2019\u201c\u201d])+""")
_ANY_LINE_BREAK = re.compile(r"\\[rn]|\\?\r?\n")
_ANY_SPACE = re.compile(r"[^\S\n]+")
_START = re.compile(
    r"""
      \bgenotype \s* \( (?= \s* (?: normal | reduce | [\[(\#] ) )  # the tuple, as Python prints it
    | \{ (?= \s* '(?: normal | reduce ) (?: _concat )?' \s* : )    # a dict of its fields
    | \[ (?= (?: \s* [\[(] ){2,3} \s* ' )                          # a list of their values
    """,
    re.VERBOSE,
)
_BRACKET = re.compile(r"[()\[\]{}]")


def read_fields(text: str) -> dict[str, Any]:
    """Return the genotype's four fields by name, unchecked. Text around it is passed over."""
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"it is longer than {_LONGEST_TEXT} characters")
    plain = _ANY_QUOTE.sub("'", text.lower())
    plain = _ANY_SPACE.sub(" ", _ANY_LINE_BREAK.sub("\n", plain))
    start = _START.search(plain)
    if start is None:
        raise InputError(_FORM)
    end = _end_of_brackets(plain, start.start())
    if _START.search(plain, end):
        raise InputError("it holds more than one genotype; keep only the one that you mean")
    try:
        fields = _named_values(ast.parse(plain[start.start() : end], mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise InputError(_FORM) from None
    if sorted(str(name) for name, _ in fields) != sorted(FIELDS):
        raise InputError(f"it needs each of {', '.join(FIELDS)} once, and no more; {_FORM}")
    return dict(fields)


def _end_of_brackets(text: str, start: int) -> int:
    """Return the position after the bracket that closes the first one from `start` on."""
    depth = 0
    for bracket in _BRACKET.finditer(text, start):
        depth += 1 if bracket.group() in "([{" else -1
        if depth == 0:
            return bracket.end()
    raise InputError(f"a bracket is not closed, so it may be cut off; {_FORM}")


def _named_values(genotype: ast.expr) -> list[tuple[Any, Any]]:
    """Return each value with its name, which is its field's if it is given by position."""
    match genotype:
        case ast.Call(_, positional, keywords) if len(positional) <= len(FIELDS):
            named = [(keyword.arg, _literal(keyword.value)) for keyword in keywords]
            return [*zip(FIELDS, map(_literal, positional), strict=False), *named]
        case ast.Dict(names, values):
            return list(zip(map(_literal, names), map(_literal, values), strict=True))
        case ast.List(values):
            return list(zip(FIELDS, map(_literal, values), strict=True))
    raise ValueError("not a genotype")


def _literal(node: ast.expr | None) -> Any:
    """Return the value of a literal, which may hold ranges and NumPy's scalars as they print."""
    match node:
        case ast.Constant(value):
            return value
        case ast.List(items) | ast.Tuple(items):
            return [_literal(item) for item in items]
        case ast.Call(ast.Name("range"), [ast.Constant(int(start)), ast.Constant(int(stop))], []):
            return range(start, stop)
        case ast.Call(ast.Name("list"), [items], []):
            return _literal(items)
        case ast.Call(ast.Attribute(ast.Name("np"), "int64" | "int32" | "str_"), [scalar], []):
            return _literal(scalar)
        case ast.UnaryOp():
            return ast.literal_eval(node)
    raise ValueError("not a literal")
