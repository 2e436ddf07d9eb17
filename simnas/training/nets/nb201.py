"""The network of a NAS-Bench-201 cell (Dong and Yang, 2020)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from simnas.spaces.edge_cells import ZERO, EdgeCell
from simnas.support.errors import unknown
from simnas.training.nets.base import CellNetwork, average_pool, convolution, relu_conv_norm

_OPERATIONS: dict[str, Callable[[int], nn.Module]] = {
    "skip_connect": lambda width: nn.Identity(),
    "nor_conv_1x1": lambda width: relu_conv_norm(width, width, 1),
    "nor_conv_3x3": lambda width: relu_conv_norm(width, width, 3),
    "avg_pool_3x3": lambda width: average_pool(),
}


def network_201(cell: EdgeCell, classes: int, channels: int, width: int, depth: int) -> CellNetwork:
    for *_, name in cell.edges:
        if name != ZERO and name not in _OPERATIONS:
            raise unknown("operation", name, [ZERO, *_OPERATIONS])
    layers = [convolution(channels, width, 3), nn.BatchNorm2d(width)]
    for stack in range(3):
        layers += [_Reduction(width << stack - 1)] if stack else []
        layers += [_Cell(cell, width << stack) for _ in range(depth)]
    return CellNetwork([*layers, nn.BatchNorm2d(4 * width), nn.ReLU()], 4 * width, classes)


class _Cell(nn.Module):
    def __init__(self, cell: EdgeCell, width: int) -> None:
        super().__init__()
        self.last = cell.edges[-1][1]
        self.edges = [edge for edge in cell.edges if edge[2] != ZERO]
        self.operations = nn.ModuleList(_OPERATIONS[name](width) for *_, name in self.edges)

    def forward(self, inputs: Tensor) -> Tensor:
        states = [inputs]
        for node in range(1, self.last + 1):
            terms = [
                operation(states[source])
                for (source, target, _), operation in zip(self.edges, self.operations, strict=True)
                if target == node
            ]
            states.append(sum(terms[1:], terms[0]) if terms else torch.zeros_like(inputs))
        return states[-1]


class _Reduction(nn.Module):
    """The residual block between stacks. It halves the side and doubles the width."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.main = nn.Sequential(
            relu_conv_norm(width, 2 * width, 3, stride=2), relu_conv_norm(2 * width, 2 * width, 3)
        )
        self.shortcut = nn.Sequential(
            nn.AvgPool2d(2, ceil_mode=True), convolution(width, 2 * width, 1)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        return self.main(inputs) + self.shortcut(inputs)
