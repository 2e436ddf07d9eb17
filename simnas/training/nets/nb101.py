"""The network of a NAS-Bench-101 cell (Ying et al., 2019)."""

import torch
from torch import Tensor, nn

from simnas.spaces.nb101.size import widths
from simnas.spaces.nb101.space import Cell101
from simnas.training.nets.base import STACKS, CellNetwork, convolution

_INPUT = 0
_SIDES = {"conv3x3-bn-relu": 3, "conv1x1-bn-relu": 1}


def network_101(cell: Cell101, classes: int, channels: int, width: int, depth: int) -> CellNetwork:
    """Return a stem and three stacks of `depth` cells, with a max pool between the stacks."""
    layers = [_unit(channels, width, 3)]
    incoming = width
    for stack in range(STACKS):
        if stack > 0:
            layers.append(nn.MaxPool2d(2, ceil_mode=True))
        outgoing = width * 2**stack
        for _ in range(depth):
            layers.append(_Cell(cell, incoming, outgoing))
            incoming = outgoing
    return CellNetwork(layers, incoming, classes)


class _Cell(nn.Module):
    """One cell, from `incoming` channels to `outgoing` ones.

    An interior vertex applies its operation to the sum of its sources, and the output joins the
    channels of its own. An edge from the input is a 1×1 projection, which is added in both cases.
    """

    def __init__(self, cell: Cell101, incoming: int, outgoing: int) -> None:
        super().__init__()
        names, edges = cell.operations[1:-1], cell.edges
        interior_widths = widths(cell.key, outgoing)[1 : len(names) + 1].tolist()
        self.widths = [incoming, *interior_widths, outgoing]
        # Each vertex has a list of the interior vertices that feed it.
        self.sources: list[list[int]] = [[] for _ in self.widths]
        self.projections = nn.ModuleDict()
        for source, target in edges:
            if source == _INPUT:
                self.projections[str(target)] = _unit(incoming, self.widths[target], 1)
            else:
                self.sources[target].append(source)
        self.operations = nn.ModuleList(
            _unit(width, width, _SIDES[name]) if name in _SIDES else nn.MaxPool2d(3, 1, padding=1)
            for name, width in zip(names, interior_widths, strict=True)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        states = [inputs]
        for vertex, operation in enumerate(self.operations, 1):
            # An interior edge drops any surplus channel.
            terms = [states[source][:, : self.widths[vertex]] for source in self.sources[vertex]]
            states.append(operation(self._sum(vertex, inputs, terms)))
        output = len(states)
        feeding = [states[source] for source in self.sources[output]]
        terms = [torch.cat(feeding, dim=1)] if feeding else []
        return self._sum(output, inputs, terms)

    def _sum(self, vertex: int, inputs: Tensor, terms: list[Tensor]) -> Tensor:
        """Return the sum of the terms, and of the projected inputs if they feed this vertex."""
        if str(vertex) in self.projections:
            terms.append(self.projections[str(vertex)](inputs))
        return sum(terms[1:], start=terms[0])


def _unit(inputs: int, outputs: int, side: int) -> nn.Module:
    """Return a convolution, a batch norm and a ReLU, in that order."""
    return nn.Sequential(convolution(inputs, outputs, side), nn.BatchNorm2d(outputs), nn.ReLU())
