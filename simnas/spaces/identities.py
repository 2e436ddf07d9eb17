"""Makes a space anew from its `identity`, which is all that a journal keeps of it.

The text is parsed and never run. A `where` or `feasible` is no part of an identity, so the result
is the whole space. An option that is no number, text or truth value becomes its label.
"""

import ast
from contextlib import suppress
from typing import Any

from simnas.spaces import get_space
from simnas.spaces.base import Space
from simnas.spaces.categorical import CategoricalSpace
from simnas.spaces.options import plain_value
from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.parameter import Parameter
from simnas.spaces.parameters.part import Part
from simnas.spaces.parameters.ranges import Float, Int
from simnas.spaces.parameters.space import ParameterSpace

# An `InputError` is a `ValueError`. Python's parser raises the last two for deeply nested text.
_UNREADABLE = (SyntaxError, ValueError, TypeError, LookupError, RecursionError, MemoryError)
_CONDITION = ", when={"


def space_of(identity: str) -> Space | None:
    """Return the space with that identity, or None if only a user's code or table can make it."""
    with suppress(*_UNREADABLE):
        return _space(identity)
    return None


def scalars_of(identity: str) -> dict[str, Parameter | None]:
    """Return each name in a `ParameterSpace`'s identity, with its range or choice if it has one.

    Unlike `space_of` this runs no kernel, and one unreadable parameter does not spoil the others.
    """
    kind, _, details = identity.partition(" ")
    scalars: dict[str, Parameter | None] = {}
    with suppress(*_UNREADABLE):
        for name, text in _entries(details).items() if kind == "ParameterSpace" else ():
            scalars[name] = None
            with suppress(*_UNREADABLE):
                scalars[name] = _scalar(str(text))
    return scalars


def _space(identity: str) -> Space:
    # These import Numba, which `scalars_of` does without.
    from simnas.spaces.edge_cells import EdgeCellSpace
    from simnas.spaces.node_cells import NodeCellSpace

    kind, _, details = identity.partition(" ")
    match kind:
        case "ParameterSpace":
            entries = _entries(details).items()
            return ParameterSpace({name: _parameter(str(text)) for name, text in entries})
        case "CategoricalSpace":
            entries = _entries(details).items()
            return CategoricalSpace({name: [*map(plain_value, labels)] for name, labels in entries})
        case "EdgeCellSpace":
            edges = _entries(details)
            output = max(int(str(name).partition("-")[2]) for name in edges)
            return EdgeCellSpace(edges["0-1"], output + 1)
        case "NodeCellSpace":
            operations, nodes, max_edges = details.rsplit(" ", 2)
            return NodeCellSpace(ast.literal_eval(operations), int(nodes), int(max_edges))
    return get_space(identity)


def _entries(text: str) -> dict[str, Any]:
    return dict(ast.literal_eval(text))


def _parameter(text: str) -> Parameter:
    if not text.startswith("Part("):
        return _scalar(text)
    inside = text.removeprefix("Part(").removesuffix(")")
    identity, _, condition = inside.rpartition(_CONDITION)
    with suppress(*_UNREADABLE):  # The condition that was found may be one inside the part.
        return Part(_space(identity), when=ast.literal_eval("{" + condition))
    return Part(_space(inside))


def _scalar(text: str) -> Parameter:
    match ast.parse(text, mode="eval").body:
        case ast.Call(ast.Name("Choice"), [ast.List(options)], keywords):
            source = text.encode()
            return Choice([_option(node, source) for node in options], **_literals(keywords))
        case ast.Call(ast.Name("Float" | "Int" as kind), ends, keywords):
            make = Float if kind == "Float" else Int
            return make(*map(ast.literal_eval, ends), **_literals(keywords))
    raise ValueError(text)


def _option(node: ast.expr, source: bytes) -> Any:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return plain_value(source[node.col_offset : node.end_col_offset].decode())


def _literals(keywords: list[ast.keyword]) -> dict[str, Any]:
    return {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in keywords}
