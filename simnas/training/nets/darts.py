"""The network of a DARTS genotype (Liu et al., 2019), as it is trained for evaluation."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from simnas.spaces.darts.space import DartsCell
from simnas.training.nets.base import CellNetwork, average_pool, convolution, relu_conv_norm


class DartsNetwork(CellNetwork):
    def __init__(
        self, cell: DartsCell, classes: int, channels: int, width: int, depth: int, auxiliary: bool
    ) -> None:
        genotype, reductions = cell.to_genotype(), (depth // 3, 2 * depth // 3)
        older = newer = 3 * width
        layers: list[nn.Module] = [
            nn.Sequential(convolution(channels, newer, 3), nn.BatchNorm2d(newer))
        ]
        for position in range(depth):
            reduces = position in reductions
            width *= 1 + reduces
            edges = genotype.reduce if reduces else genotype.normal
            layers.append(_Cell(edges, older, newer, width, reduces, position - 1 in reductions))
            older, newer = newer, 4 * width
        super().__init__(layers, newer, classes)
        self.auxiliary_after = reductions[1]
        self.auxiliary = _AuxiliaryHead(newer, classes) if auxiliary else None

    def heads(self, images: Tensor, drop_path: float = 0) -> list[Tensor]:
        stem, *cells = self.layers
        older = newer = stem(images)
        others = []
        for position, cell in enumerate(cells):
            older, newer = newer, cell(older, newer, drop_path)
            if position == self.auxiliary_after and self.auxiliary and self.training:
                others.append(self.auxiliary(newer))
        return [self.classifier(newer.mean((2, 3))), *others]


class _Cell(nn.Module):
    def __init__(
        self,
        edges: list[tuple[str, int]],
        older: int,
        newer: int,
        width: int,
        reduces: bool,
        after_reduction: bool,
    ) -> None:
        super().__init__()
        self.from_older = (
            _FactorisedReduction(older, width)
            if after_reduction
            else relu_conv_norm(older, width, 1)
        )
        self.from_newer = relu_conv_norm(newer, width, 1)
        self.sources = [source for _, source in edges]
        self.operations = nn.ModuleList(
            _operation(name, width, 2 if reduces and source < 2 else 1) for name, source in edges
        )

    def forward(self, older: Tensor, newer: Tensor, drop_path: float) -> Tensor:
        states, terms = [self.from_older(older), self.from_newer(newer)], []
        for source, operation in zip(self.sources, self.operations, strict=True):
            term = operation(states[source])
            if drop_path and not isinstance(operation, nn.Identity):
                term = term * functional.dropout(term.new_ones(len(term), 1, 1, 1), drop_path)
            terms.append(term)
            if len(terms) == 2:
                states.append(terms.pop() + terms.pop())
        return torch.cat(states[2:], 1)


def _operation(name: str, width: int, stride: int) -> nn.Module:
    if name == "skip_connect":
        return nn.Identity() if stride == 1 else _FactorisedReduction(width, width)
    if "pool" in name:
        return nn.MaxPool2d(3, stride, 1) if name.startswith("max") else average_pool(stride)
    side = int(name[-1])
    if name.startswith("dil"):
        return _depthwise(width, side, stride, dilation=2)
    return nn.Sequential(_depthwise(width, side, stride, 1), _depthwise(width, side, 1, 1))


def _depthwise(width: int, side: int, stride: int, dilation: int) -> nn.Module:
    return nn.Sequential(
        nn.ReLU(),
        nn.Conv2d(width, width, side, stride, side // 2 * dilation, dilation, width, bias=False),
        convolution(width, width, 1),
        nn.BatchNorm2d(width),
    )


class _FactorisedReduction(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.even = convolution(inputs, outputs // 2, 1)
        self.odd = convolution(inputs, outputs - outputs // 2, 1)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        active = inputs.relu()
        shifted = functional.pad(active, (0, 1, 0, 1))[..., 1::2, 1::2]  # odd sides need the pad
        return self.norm(torch.cat([self.even(active[..., ::2, ::2]), self.odd(shifted)], 1))


class _AuxiliaryHead(nn.Module):
    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(convolution(features, 128, 1), nn.BatchNorm2d(128), nn.ReLU()),
            *(nn.Conv2d(128, 768, 2, bias=False), nn.BatchNorm2d(768), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(768, classes)),
        )

    def forward(self, features: Tensor) -> Tensor:
        active = features.relu()
        if active.shape[2:] == (8, 8):  # CIFAR's size, for which the head was designed
            return self.layers(functional.avg_pool2d(active, 5, 3))
        return self.layers(functional.adaptive_avg_pool2d(active, 2))
