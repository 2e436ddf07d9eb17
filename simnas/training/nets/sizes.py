"""How large a cell's network is, by arithmetic that is quick enough for every candidate.

Each function follows the module that builds that network, and the tests compare the two.
"""

from collections.abc import Callable
from typing import NamedTuple

from simnas.spaces.base import Cell
from simnas.spaces.darts.graph import INPUTS, NODES
from simnas.spaces.darts.space import DartsCell
from simnas.spaces.edge_cells import EdgeCell
from simnas.spaces.nb101.size import widths
from simnas.spaces.nb101.space import Cell101
from simnas.training.nets.base import STACKS
from simnas.training.nets.darts import STEM_MULTIPLIER

_SIDES = {"conv3x3-bn-relu": 3, "conv1x1-bn-relu": 1, "nor_conv_3x3": 3, "nor_conv_1x1": 1}
_NORM = 2  # Batch norm has this many parameters for each channel.


class Size(NamedTuple):
    parameters: int
    multiply_adds: int
    """Those of the convolutions and the classifier, for one image."""


def network_size(
    cell: Cell, classes: int, shape: tuple[int, int, int], width: int, depth: int
) -> Size:
    """Return the size of `build_network`'s network, on images of that channels, height, width."""
    channels, rows, columns = shape
    count = _Count(rows, columns)
    features = _COUNTERS[type(cell)](count, cell, channels, width, depth)
    return Size(
        count.parameters + (features + 1) * classes, count.multiply_adds + features * classes
    )


class _Count:
    """The totals so far, on the way through a network, and the size of the feature maps there."""

    def __init__(self, rows: int, columns: int) -> None:
        self.parameters = self.multiply_adds = 0
        self._rows, self._columns = rows, columns

    def weights(self, count: int) -> None:
        """Add weights that are each used once for every pixel."""
        self.parameters += count
        self.multiply_adds += count * self._rows * self._columns

    def convolution(self, inputs: int, outputs: int, side: int) -> None:
        """Add a convolution and its batch norm."""
        self.weights(inputs * outputs * side**2)
        self.parameters += _NORM * outputs

    def halve(self) -> None:
        self._rows, self._columns = (self._rows + 1) // 2, (self._columns + 1) // 2


def _count_101(count: _Count, cell: Cell101, channels: int, width: int, depth: int) -> int:
    """Count the layers before the classifier, and return the channels of the last."""
    names = cell.operations[1:-1]
    projected = [target for source, target in cell.edges if source == 0]
    count.convolution(channels, width, 3)
    incoming = width
    for stack in range(STACKS):
        if stack > 0:
            count.halve()
        outgoing = width * 2**stack
        interior = widths(cell.key, outgoing)[1 : len(names) + 1].tolist()
        vertices = [incoming, *interior, outgoing]
        for _ in range(depth):
            for target in projected:
                count.convolution(incoming, vertices[target], 1)
            for name, own in zip(names, interior, strict=True):
                if name in _SIDES:
                    count.convolution(own, own, _SIDES[name])
            incoming = outgoing
    return incoming


def _count_201(count: _Count, cell: EdgeCell, channels: int, width: int, depth: int) -> int:
    sides = [_SIDES[name] for name in cell.labels if name in _SIDES]
    count.convolution(channels, width, 3)
    for stack in range(STACKS):
        if stack > 0:
            count.halve()
            count.convolution(width, 2 * width, 3)
            count.convolution(2 * width, 2 * width, 3)
            count.weights(width * 2 * width)  # The shortcut has no batch norm.
            width *= 2
        for side in sides * depth:
            count.convolution(width, width, side)
    count.parameters += _NORM * width
    return width


def _count_darts(count: _Count, cell: DartsCell, channels: int, width: int, depth: int) -> int:
    genotype = cell.to_genotype()
    older = newer = STEM_MULTIPLIER * width
    count.convolution(channels, newer, 3)
    for position in range(depth):
        reduces = position in (depth // 3, 2 * depth // 3)
        if reduces:
            width *= 2
        count.convolution(older, width, 1)
        count.convolution(newer, width, 1)
        if reduces:
            count.halve()
        for name, source in genotype.reduce if reduces else genotype.normal:
            if "_conv_" in name:
                for _ in range(2 if name.startswith("sep") else 1):
                    count.weights(width * int(name.rpartition("x")[-1]) ** 2)
                    count.convolution(width, width, 1)
            elif name == "skip_connect" and reduces and source < INPUTS:
                count.convolution(width, width, 1)
        older, newer = newer, NODES * width
    return newer


_COUNTERS: dict[type, Callable[..., int]] = {
    Cell101: _count_101,
    EdgeCell: _count_201,
    DartsCell: _count_darts,
}
