"""The network of a NAS-Bench-101 cell (Ying et al., 2019)."""

import torch
from torch import Tensor, nn

from simnas.spaces.nb101.size import widths
from simnas.spaces.nb101.space import Cell101
from simnas.training.nets.base import CellNetwork, convolution

_SIDES = {"conv3x3-bn-relu": 3, "conv1x1-bn-relu": 1}


def network_101(cell: Cell101, classes: int, channels: int, width: int, depth: int) -> CellNetwork:
    layers, incoming = [_unit(channels, width, 3)], width
    for stack in range(3):
        layers += [nn.MaxPool2d(2, ceil_mode=True)] * (stack > 0)
        for _ in range(depth):
            layers.append(_Cell(cell, incoming, width << stack))
            incoming = width << stack
    return CellNetwork(layers, incoming, classes)


class _Cell(nn.Module):
    def __init__(self, cell: Cell101, incoming: int, outgoing: int) -> None:
        super().__init__()
        names, edges = cell.operations[1:-1], cell.edges
        self.widths = [incoming, *widths(cell.key, outgoing)[1 : len(names) + 1].tolist(), outgoing]
        self.sources = [[a for a, b in edges if a and b == to] for to in range(len(self.widths))]
        self.projections = nn.ModuleDict(
            {str(b): _unit(incoming, self.widths[b], 1) for a, b in edges if a == 0}
        )
        self.operations = nn.ModuleList(
            _unit(width, width, _SIDES[name]) if name in _SIDES else nn.MaxPool2d(3, 1, 1)
            for name, width in zip(names, self.widths[1:-1], strict=True)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        states = [inputs]
        for vertex, operation in enumerate(self.operations, 1):
            # An interior edge drops any surplus channel.
            terms = [states[source][:, : self.widths[vertex]] for source in self.sources[vertex]]
            states.append(operation(self._sum(vertex, inputs, terms)))
        feeding = [states[source] for source in self.sources[-1]]
        return self._sum(len(states), inputs, [torch.cat(feeding, 1)] if feeding else [])

    def _sum(self, vertex: int, inputs: Tensor, terms: list[Tensor]) -> Tensor:
        if str(vertex) in self.projections:
            terms.append(self.projections[str(vertex)](inputs))
        return sum(terms[1:], terms[0])


def _unit(inputs: int, outputs: int, side: int) -> nn.Module:
    return nn.Sequential(convolution(inputs, outputs, side), nn.BatchNorm2d(outputs), nn.ReLU())
