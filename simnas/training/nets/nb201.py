"""The network of a NAS-Bench-201 cell (Dong and Yang, 2020)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from simnas.spaces.edge_cells import ZERO, EdgeCell
from simnas.support.errors import unknown
from simnas.training.nets.base import STACKS, CellNetwork, average_pool, convolution, relu_conv_norm

_OPERATIONS: dict[str, Callable[[int], nn.Module]] = {
    "skip_connect": lambda width: nn.Identity(),
    "nor_conv_1x1": lambda width: relu_conv_norm(width, width, 1),
    "nor_conv_3x3": lambda width: relu_conv_norm(width, width, 3),
    "avg_pool_3x3": lambda width: average_pool(),
}


def network_201(cell: EdgeCell, classes: int, channels: int, width: int, depth: int) -> CellNetwork:
    """Return a stem and three stacks of `depth` cells, with a residual block between them."""
    for *_, name in cell.edges:
        if name != ZERO and name not in _OPERATIONS:
            raise unknown("operation", name, [ZERO, *_OPERATIONS])
    layers = [convolution(channels, width, 3), nn.BatchNorm2d(width)]
    for stack in range(STACKS):
        if stack > 0:
            layers.append(_Reduction(width))
            width *= 2
        layers += [_Cell(cell, width) for _ in range(depth)]
    return CellNetwork([*layers, nn.BatchNorm2d(width), nn.ReLU()], width, classes)


class _Cell(nn.Module):
    """One cell, in which each node adds up the operations on the edges that enter it."""

    def __init__(self, cell: EdgeCell, width: int) -> None:
        super().__init__()
        self.last = max(target for _, target, _ in cell.edges)
        self.edges = [(source, target, name) for source, target, name in cell.edges if name != ZERO]
        self.operations = nn.ModuleList(_OPERATIONS[name](width) for *_, name in self.edges)

    def forward(self, inputs: Tensor) -> Tensor:
        states = [inputs]
        for node in range(1, self.last + 1):
            terms = [
                operation(states[source])
                for (source, target, _), operation in zip(self.edges, self.operations, strict=True)
                if target == node
            ]
            states.append(sum(terms[1:], start=terms[0]) if terms else torch.zeros_like(inputs))
        return states[-1]


class _Reduction(nn.Module):
    """The residual block between stacks. It halves the side and doubles the width."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.main = nn.Sequential(
            relu_conv_norm(width, 2 * width, 3, stride=2), relu_conv_norm(2 * width, 2 * width, 3)
        )
        # There is no padding, but older ONNX runtimes would count what overhangs an odd side.
        pool = nn.AvgPool2d(2, ceil_mode=True, count_include_pad=False)
        self.shortcut = nn.Sequential(pool, convolution(width, 2 * width, 1))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.main(inputs) + self.shortcut(inputs)
