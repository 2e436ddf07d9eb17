"""Finding the cell of one space that stands for a cell of a somewhat different one."""

import shlex
from collections.abc import Mapping
from contextlib import suppress
from math import inf, log
from typing import Any
from zlib import crc32

import numpy as np

from simnas.spaces.base import Cell, Space
from simnas.spaces.categorical import CategoricalSpace
from simnas.spaces.constrained import ConstrainedSpace
from simnas.spaces.options import is_number, plain_value
from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.parameter import Parameter
from simnas.spaces.parameters.part import Part
from simnas.spaces.parameters.ranges import Range
from simnas.spaces.parameters.space import ParameterSpace
from simnas.support.errors import InputError

_SLACK = 0.1  # A number may lie this share of a range's length outside it.


class Carrier:
    """Carries cells over into a space, or into the whole of a `ConstrainedSpace`.

    A number goes to the nearest that the space has, a parameter that the space lacks is dropped,
    and one that the cell lacks is drawn at random, so that it seems to have no effect.
    """

    def __init__(self, space: Space) -> None:
        self.space = space.whole if isinstance(space, ConstrainedSpace) else space
        self._parameters = _parameters_of(self.space)

    def carried(self, cell: Cell | str) -> Cell | None:
        """Return None if the cell has an option, or a far-off number, that the space has not."""
        text = str(cell)
        with suppress(InputError):
            return self.space.cell(text)
        for labels in self._readings(text):
            with suppress(InputError):
                return self._cell_near(labels, np.random.default_rng(crc32(text.encode())))
        for label in _labels_in(text).values():
            with suppress(InputError):  # This space may be a part of the other one.
                return self.space.cell(label)
        return None

    def _readings(self, text: str) -> list[dict[str, str]]:
        """Return the text as labels by name. If none is this space's, it may be a part's cell."""
        if not (labels := _labels_in(text)).keys().isdisjoint(self._parameters):
            return [labels]
        return [{name: text} for name, kind in self._parameters.items() if isinstance(kind, Part)]

    def _cell_near(self, labels: dict[str, str], rng: np.random.Generator) -> Cell:
        values = {
            name: _nearest(kind, labels[name]) if name in labels else str(kind.sample(rng))
            for name, kind in self._parameters.items()
        }
        return self.space.cell(values)


def _labels_in(text: str) -> dict[str, str]:
    with suppress(ValueError):
        return dict(word.partition("=")[::2] for word in shlex.split(text))
    return {}


def _parameters_of(space: Space) -> Mapping[str, Parameter]:
    if isinstance(space, ParameterSpace):
        return space.parameters
    if isinstance(space, CategoricalSpace):
        return dict(zip(space.layout.names, map(Choice, space.layout.options), strict=True))
    return {}


def _nearest(parameter: Parameter, label: str) -> Any:
    """Return the parameter's value that is nearest to a number, or else the label itself."""
    number: Any = plain_value(label)
    if not is_number(number):
        return label
    if isinstance(parameter, Range):
        position = -inf if parameter.log and number <= 0 else parameter.position(number)
        if -_SLACK <= position <= 1 + _SLACK:
            return parameter.with_numbers(parameter.default, [min(max(position, 0), 1)])
    elif isinstance(parameter, Choice) and all(map(is_number, options := parameter.options)):
        # Sizes and rates are alike by their ratios.
        scale: Any = log if min(number, *options) > 0 else float
        gaps = [abs(scale(option) - scale(number)) for option in options]
        length = scale(max(options)) - scale(min(options))
        if min(options) <= number <= max(options) or min(gaps) <= _SLACK * length:
            return options[int(np.argmin(gaps))]
    return label
