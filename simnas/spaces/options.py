"""The options of a named choice: how they are spelled, recognised by their value and copied."""

import ast
import shlex
from collections import OrderedDict, defaultdict, deque
from collections.abc import Collection
from contextlib import suppress
from copy import copy
from numbers import Integral, Real
from typing import Any
from zlib import crc32

import numpy as np

from simnas.support.errors import InputError, unknown

_MOST_COPIED_ITEMS = 1000  # A larger container is taken for data, which trials share.
_MAPPINGS = (dict, OrderedDict, defaultdict)
_CONTAINERS = frozenset({list, tuple, deque, set, bytearray, np.ndarray, *_MAPPINGS})


def label_of(option: Any) -> str:
    """Return how a cell's text spells the option, which is the same in every process."""
    if type(option) in (set, frozenset, list, tuple, dict):
        return _repr_with_sorted_sets(option)
    return str(getattr(option, "__name__", option))


def labels_by_name(text: str) -> dict[str, str]:
    """Read a cell's text, such as "depth=2 activation=relu". A faulty one raises a `ValueError`."""
    labels: dict[str, str] = {}
    for word in shlex.split(text):
        name, _, label = word.partition("=")
        if name in labels:
            raise InputError(f"it gives {name} twice")
        labels[name] = label
    return labels


def plain_value(label: str) -> bool | int | float | str:
    """Return the number or truth value that has exactly that label, or else the label."""
    if label in ("True", "False"):
        return label == "True"
    for kind in (int, float):
        with suppress(ValueError):
            if str(number := kind(label)) == label and label != "nan":
                return number
    return label


def hash_of_label(label: str) -> int:
    """Return the hash of the number that has that label, or else a checksum of the label.

    Unlike Python's hash of a text, it orders a set of cells alike in every process.
    """
    value = plain_value(label)
    return crc32(label.encode(errors="backslashreplace")) if value is label else hash(value)


def find_ignoring_case(kind: str, word: str, known: Collection[str]) -> str:
    """Return the `known` spelling of a word. Letter case counts only where it tells two apart."""
    if word in known:
        return word
    alike = [other for other in known if other.lower() == str(word).lower()]
    if len(alike) != 1:
        raise unknown(kind, word, known)
    return alike[0]


def _repr_with_sorted_sets(value: Any) -> str:
    """Return `repr(value)`, but list the members of every set in the order of their texts."""
    kind = type(value)
    if kind in (set, frozenset) and value:
        members = "{" + ", ".join(sorted(map(_repr_with_sorted_sets, value))) + "}"
        return members if kind is set else f"frozenset({members})"
    if kind is dict:
        pairs = (": ".join(map(_repr_with_sorted_sets, pair)) for pair in value.items())
        return "{" + ", ".join(pairs) + "}"
    if kind in (list, tuple):
        items = ", ".join(map(_repr_with_sorted_sets, value))
        if kind is list:
            return f"[{items}]"
        return f"({items},)" if len(value) == 1 else f"({items})"
    return repr(value)


def normal_forms(option: Any) -> set[str]:
    """Return the texts that an option shares with every equal one, however that is spelled.

    A number has two if its label is rounded, as that of a 32-bit float is.
    """
    forms = {_normal_text(label_of(option))}
    if isinstance(option, Real) and not isinstance(option, Integral):
        with suppress(OverflowError):
            forms.add(repr(_plain(float(option))))
    return forms


def _normal_text(label: str) -> str:
    """Spell equal numbers alike, and put sets and dicts in order. The text is never run."""
    with suppress(ValueError):
        return repr(int(label))
    with suppress(ValueError):
        return repr(_plain(float(label)))
    if label.endswith((")", "]", "}")):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            return ast.unparse(_Normaliser().visit(ast.parse(label, mode="eval")))
    return label


def _plain(number: float) -> int | float:
    return int(number) if number.is_integer() else number


class _Normaliser(ast.NodeTransformer):
    """Rewrites the syntax tree of a container's text into its normal form."""

    def visit_Constant(self, node: ast.Constant) -> ast.Constant:
        return ast.Constant(_plain(node.value)) if isinstance(node.value, float) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_numpy_number = ast.unparse(node.func).startswith(("np.int", "np.uint", "np.float"))
        if is_numpy_number and len(node.args) == 1:
            return self.visit(node.args[0])
        return self.generic_visit(node)

    def visit_Set(self, node: ast.Set) -> ast.Set:
        return ast.Set(sorted(map(self.visit, node.elts), key=ast.unparse))

    def visit_Dict(self, node: ast.Dict) -> ast.Dict:
        self.generic_visit(node)
        pairs = list(zip(node.keys, node.values, strict=True))
        pairs.sort(key=lambda pair: ast.unparse(pair[0]) if pair[0] else "")
        return ast.Dict([key for key, _ in pairs], [value for _, value in pairs])


def unshared(option: Any) -> Any:
    """Return an option that can be changed without harm to the one that was declared.

    Python's containers and NumPy's arrays are copied, unless they are large. Every other object,
    also inside a container, stays the very same one.
    """
    kind = type(option)
    if kind not in _CONTAINERS:
        return option
    if (option.size if kind is np.ndarray else len(option)) > _MOST_COPIED_ITEMS:
        return option
    if kind is tuple:
        items = tuple(map(unshared, option))
        is_unchanged = all(new is old for new, old in zip(items, option, strict=True))
        return option if is_unchanged else items
    copied = copy(option)
    if kind in _MAPPINGS or kind in (list, deque):
        for place, item in option.items() if kind in _MAPPINGS else enumerate(option):
            copied[place] = unshared(item)
    return copied


def is_number(option: Any) -> bool:
    """Say whether the option has a place among numbers, as `True` and NaN have not."""
    return isinstance(option, Real) and not isinstance(option, bool) and option == option


def refuse_pair_of_numbers(given: Any) -> None:
    """Refuse a tuple that other libraries would take for the ends of a range."""
    if isinstance(given, tuple) and len(given) == 2 and all(map(is_number, given)):
        kind = "Int" if all(isinstance(end, Integral) for end in given) else "Float"
        raise InputError(
            f"{given} is ambiguous; write {kind}({min(given)}, {max(given)}) in a ParameterSpace "
            f"for a range, or [{given[0]}, {given[1]}] for two options"
        )
