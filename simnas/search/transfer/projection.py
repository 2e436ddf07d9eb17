"""Projects the cells of one space onto a somewhat different one, for a warm start or a hint."""

from collections.abc import Mapping
from contextlib import suppress
from math import inf
from typing import Any
from zlib import crc32

import numpy as np

from simnas.spaces.base import Cell, Space
from simnas.spaces.options import is_number, labels_by_name, plain_value
from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.parameter import Parameter
from simnas.spaces.parameters.part import Part
from simnas.spaces.parameters.ranges import Range
from simnas.spaces.parameters.space import ParameterSpace
from simnas.spaces.tabular.axis import Axis
from simnas.spaces.tabular.space import TableSpace
from simnas.spaces.tabular.subspace import Subspace
from simnas.support.errors import InputError

_SLACK = 0.1  # A number may lie this share of a range's length outside it.


def projected(cell: Cell | str, space: Space) -> Cell | None:
    """Return the cell of `space` that stands for a cell of another, whatever its `where` says.

    A number goes to the nearest that the space has, a parameter that the space lacks is dropped,
    and one that the cell lacks is drawn at random, so that it seems to have no effect. In a table,
    it is blank if it can be, and the combination then goes to the nearest row.

    The result is None if the cell has an option, or a far-off number, that the space has not.
    """
    space, text = space.unconstrained, str(cell)
    with suppress(InputError):
        return space.cell(text)
    if isinstance(space, Subspace):
        in_whole = projected(text, space.whole)
        return None if in_whole is None else space.nearest(in_whole)
    try:
        labels = labels_by_name(text)
    except ValueError:  # A graph's text names no parameters.
        labels = {}
    if isinstance(space, ParameterSpace):
        for reading in _readings(text, labels, space.parameters):
            with suppress(InputError):
                return _cell_near(reading, space, np.random.default_rng(crc32(text.encode())))
    # This space may be a part of the other one.
    for label in labels.values():
        with suppress(InputError):
            return space.cell(label)
    return None


def _readings(
    text: str, labels: dict[str, str], parameters: Mapping[str, Parameter]
) -> list[dict[str, str]]:
    """Return the text as labels by name. If none is this space's, it may be a part's cell."""
    if not labels.keys().isdisjoint(parameters):
        return [labels]
    return [{name: text} for name, kind in parameters.items() if isinstance(kind, Part)]


def _cell_near(labels: dict[str, str], space: ParameterSpace, rng: np.random.Generator) -> Cell:
    values = {}
    for name, kind in zip(space.layout.names, space.layout.kinds, strict=True):
        if name in labels:
            values[name] = _nearest(kind, labels[name])
        elif not (isinstance(kind, Axis) and kind.has_blank):
            pick, exact = kind.sample(rng)
            values[name] = kind.label_at(pick) if exact is None else exact
    return space.nearest(values) if isinstance(space, TableSpace) else space.cell(values)


def _nearest(parameter: Parameter, label: str) -> Any:
    """Return the parameter's value that is nearest to a label's, or else the label itself."""
    if isinstance(parameter, Part):
        cell = projected(label, parameter.space)
        return label if cell is None else cell
    number: Any = plain_value(label)
    if not is_number(number):
        return label
    if isinstance(parameter, Range):
        position = -inf if parameter.log and number <= 0 else parameter.position(number)
        if -_SLACK <= position <= 1 + _SLACK:
            return parameter.value_at(parameter.pick_near(min(max(position, 0), 1)))
    elif isinstance(parameter, Choice) and (options := parameter.numbers) is not None:
        low, high = options.min(), options.max()
        # Sizes and rates are alike by their ratios.
        scale: Any = np.log if min(number, low) > 0 else np.positive
        gaps = np.abs(scale(options) - scale(float(number)))
        if low <= number <= high or gaps.min() <= _SLACK * (scale(high) - scale(low)):
            return parameter.options[gaps.argmin()]
    return label
