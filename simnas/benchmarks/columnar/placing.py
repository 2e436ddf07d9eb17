"""Finds the cell of each row, in the table's own space or in a given one."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from simnas.spaces.base import Cell, Space
from simnas.spaces.categorical import CategoricalSpace
from simnas.spaces.edge_cells import EdgeCellSpace
from simnas.spaces.tabular.axis import Option
from simnas.spaces.tabular.space import TableSpace
from simnas.spaces.tabular.subspace import Subspace
from simnas.support.arrays import Ints, Records
from simnas.support.disk_cache import Arrays
from simnas.support.errors import InputError, excerpt
from simnas.tables.fields import Field, combined

_EDGE = re.compile(r"(?:edge|op|e)?[\W_]*(\d+)[\W_]+(\d+)", re.IGNORECASE)


class Placed(NamedTuple):
    """A table's distinct cells, whose numbers are their *places*."""

    places: Ints
    """The place of each row's cell."""
    arrays: Arrays
    """What `catalogue` needs to make the cells again."""


class Catalogue(NamedTuple):
    """The space of a table, and the way between its cells and their places."""

    space: Space
    at: Callable[[int], Cell]
    place: Callable[[Any], int]


def packed(value: Any) -> Records:
    """Return plain data as an array of JSON's bytes, so that it can be kept among other arrays."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def unpacked(array: Records) -> Any:
    return json.loads(array.tobytes())


def columns_for(space: Space, fields: Mapping[str, Field]) -> list[str]:
    """Return the columns of a space's choices, or else the one that holds its cells' texts."""
    wanted = "a column of its cells' texts"
    if isinstance(space, CategoricalSpace):
        column_of = {choice_named(space, name): name for name in fields}
        missing = [name for name in space.layout.names if name not in column_of]
        if not missing:
            return [column_of[name] for name in space.layout.names]
        wanted = f"columns for {', '.join(missing)}, or {wanted}"
    for name, field in fields.items():
        with suppress(InputError):
            if not field.is_numeric and space.cell(field.values[field.codes[0]]) is not None:
                return [name]
    raise InputError(f"{space.title} needs {wanted}; the columns are {', '.join(fields)}")


def choice_named(space: CategoricalSpace, column: str) -> str:
    """Return the space's name for a column's choice, as "0-1" is for edge_0_1."""
    if isinstance(space, EdgeCellSpace) and (edge := _EDGE.fullmatch(str(column))):
        return "-".join(edge.groups())
    return column


def place_rows(choices: Sequence[Field], space: Space | None) -> Placed:
    """Number the distinct cells that those columns hold."""
    all_blank = np.logical_and.reduce([field.blanks for field in choices])
    if all_blank.any():
        line = choices[0].column.lines[all_blank.argmax()]
        raise InputError(f"line {line} has none of the choices; fill them in, or delete it")
    if space is None:
        return _in_own_space(choices)
    if isinstance(space, CategoricalSpace):
        names = [choice_named(space, field.name) for field in choices]
        if sorted(names) == sorted(space.layout.names):
            return _by_choices([choices[names.index(name)] for name in space.layout.names], space)
    if len(choices) > 1:
        raise InputError(f"those are not the choices of {space.title}; leave the choices out")
    return _by_texts(choices[0], space)


def _distinct(fields: Sequence[Field]) -> tuple[Ints, Ints]:
    """Return the first row of each distinct combination, in order, and each row's number in it."""
    keys = combined(fields[1:], fields[0].codes)
    _, first_rows, places = np.unique(keys, return_index=True, return_inverse=True)
    return first_rows, places


def _in_own_space(choices: Sequence[Field]) -> Placed:
    for field in choices:
        if "=" in field.name:
            raise InputError(f"a choice's name is text without '='; rename {excerpt(field.name)}")
    # A choice that switches another off has fewer blanks, and its gene must come first.
    choices = sorted(choices, key=lambda field: np.count_nonzero(field.blanks))
    first_rows, places = _distinct(choices)
    picks = np.column_stack([field.codes[first_rows] for field in choices]).astype(np.int32)
    options = {field.name: field.options() for field in choices}
    return Placed(places, {"picks": picks, "options": packed(options)})


def _by_choices(choices: Sequence[Field], space: CategoricalSpace) -> Placed:
    in_space = []
    for field, kind in zip(choices, space.layout.kinds, strict=True):
        picks = [pick for pick, _ in _converted(field, kind.entry_of)]
        labels: list[Option] = list(kind.labels)
        in_space.append(field._replace(values=labels, codes=np.array(picks)[field.codes]))
    first_rows, places = _distinct(in_space)
    table = np.column_stack([field.codes[first_rows] for field in in_space])
    if space.size is None:
        for row, cell in zip(first_rows, space.cells_at(table), strict=True):
            if cell is None:
                line = choices[0].column.lines[row]
                raise InputError(f"line {line} is not feasible in {space.title}; delete it")
    return Placed(places, {"picks": table})


def _by_texts(field: Field, space: Space) -> Placed:
    texts = _converted(field, lambda option: str(space.cell(option)))
    distinct, codes = np.unique(texts, return_inverse=True)
    return Placed(codes[field.codes], {"texts": packed(distinct.tolist())})


def _converted(field: Field, convert: Callable[[Option], Any]) -> list[Any]:
    """Convert each distinct value, and name the line of one that is refused."""
    converted = []
    for code, option in enumerate(field.options()):
        try:
            converted.append(convert(option))
        except InputError as error:
            line = field.column.lines[np.argmax(field.codes == code)]
            raise InputError(f"line {line}, {field.name}: {error}") from None
    return converted


def catalogue(arrays: Arrays, whole: Space | None) -> Catalogue:
    """Return the cells that `place_rows` found. A given space is cut down to them if need be."""
    if whole is None:
        own = TableSpace(unpacked(arrays["options"]), arrays["picks"])
        return Catalogue(own, own.at, own.place)
    if isinstance(whole, CategoricalSpace) and "picks" in arrays:
        cells = whole.cells_at(arrays["picks"])
    else:
        cells = list(map(whole.parse, unpacked(arrays["texts"])))
    places = {cell: place for place, cell in enumerate(cells)}
    space = whole if len(cells) == whole.size else Subspace(whole, cells)

    def place(cell: Any) -> int:
        with suppress(KeyError, TypeError):
            return places[cell]
        if isinstance(whole, CategoricalSpace) and hasattr(cell, "keys"):
            cell = {choice_named(whole, name): value for name, value in dict(cell).items()}
        return places[space.cell(cell)]

    return Catalogue(space, cells.__getitem__, place)
