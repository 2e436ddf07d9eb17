"""The network of a DARTS genotype (Liu et al., 2019), as it is trained for evaluation."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from simnas.spaces.darts.graph import INPUTS, NODES
from simnas.spaces.darts.space import DartsCell
from simnas.training.nets.base import (
    CellNetwork,
    average_pool,
    convolution,
    global_average,
    relu_conv_norm,
)

STEM_MULTIPLIER = 3
# The auxiliary head was designed for CIFAR's images, whose feature maps have this size by then.
_CIFAR_MAP = (8, 8)
_AUXILIARY_SIDE, _AUXILIARY_WIDTH, _AUXILIARY_FEATURES = 2, 128, 768


class DartsNetwork(CellNetwork):
    """A stem and `depth` cells, each of which reads the outputs of the two layers before it.

    The cells at one third and two thirds of the depth halve the side and double the width.
    """

    def __init__(
        self, cell: DartsCell, classes: int, channels: int, width: int, depth: int, auxiliary: bool
    ) -> None:
        genotype = cell.to_genotype()
        first_reduction, second_reduction = depth // 3, 2 * depth // 3
        reductions = (first_reduction, second_reduction)
        older = newer = STEM_MULTIPLIER * width  # They are the channels of a cell's two inputs.
        layers: list[nn.Module] = [
            nn.Sequential(convolution(channels, newer, 3), nn.BatchNorm2d(newer))
        ]
        for position in range(depth):
            reduces = position in reductions
            after_reduction = position - 1 in reductions
            if reduces:
                width *= 2
            edges = genotype.reduce if reduces else genotype.normal
            layers.append(_Cell(edges, older, newer, width, reduces, after_reduction))
            older, newer = newer, NODES * width
        super().__init__(layers, newer, classes)
        self.auxiliary_after = second_reduction
        self.auxiliary = _AuxiliaryHead(newer, classes) if auxiliary else None

    def heads(self, images: Tensor, drop_path: float = 0) -> list[Tensor]:
        """Return the logits, and in training the auxiliary head's too.

        `drop_path` is the chance that an edge of a cell is dropped for an image.
        """
        stem, *cells = self.layers
        older = newer = stem(images)
        others = []
        for position, cell in enumerate(cells):
            older, newer = newer, cell(older, newer, drop_path)
            if position == self.auxiliary_after and self.auxiliary and self.training:
                others.append(self.auxiliary(newer))
        return [self.classifier(global_average(newer)), *others]


class _Cell(nn.Module):
    """One cell, whose four nodes each add up two operations on earlier states.

    `edges` holds each operation's name and source, two for each node. `older` and `newer` are the
    channels of the two inputs, and `width` those of a node. After a reduction the older input has
    twice the side of the newer one.
    """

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
        self.operations = nn.ModuleList()
        for name, source in edges:
            stride = 2 if reduces and source < INPUTS else 1
            self.operations.append(_operation(name, width, stride))

    def forward(self, older: Tensor, newer: Tensor, drop_path: float) -> Tensor:
        states = [self.from_older(older), self.from_newer(newer)]
        terms = []
        for source, operation in zip(self.sources, self.operations, strict=True):
            term = operation(states[source])
            if drop_path and not isinstance(operation, nn.Identity):
                term = _dropped_for_some_images(term, drop_path)
            terms.append(term)
            if len(terms) == 2:
                first, second = terms
                states.append(second + first)
                terms = []
        return torch.cat(states[INPUTS:], dim=1)


def _dropped_for_some_images(features: Tensor, chance: float) -> Tensor:
    """Zero each image's features with that chance, and scale the rest up to keep the mean."""
    one_for_each_image = features.new_ones(len(features), 1, 1, 1)
    return features * functional.dropout(one_for_each_image, chance)


def _operation(name: str, width: int, stride: int) -> nn.Module:
    """Return the layers of an operation, from its name in DARTS, such as sep_conv_3x3."""
    if name == "skip_connect":
        return nn.Identity() if stride == 1 else _FactorisedReduction(width, width)
    if name == "max_pool_3x3":
        return nn.MaxPool2d(3, stride, padding=1)
    if name == "avg_pool_3x3":
        return average_pool(stride)
    side = int(name.rpartition("x")[-1])
    if name.startswith("dil_conv"):
        return _depthwise(width, side, stride, dilation=2)
    return nn.Sequential(_depthwise(width, side, stride), _depthwise(width, side, stride=1))


def _depthwise(width: int, side: int, stride: int, dilation: int = 1) -> nn.Module:
    """Return a separable convolution: one on each channel alone, then a 1×1 that mixes them."""
    padding = side // 2 * dilation
    return nn.Sequential(
        nn.ReLU(),
        nn.Conv2d(width, width, side, stride, padding, dilation, groups=width, bias=False),
        convolution(width, width, 1),
        nn.BatchNorm2d(width),
    )


class _FactorisedReduction(nn.Module):
    """It halves the side. Half its channels come from the even pixels, and half from the odd."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.even = convolution(inputs, outputs // 2, 1)
        self.odd = convolution(inputs, outputs - outputs // 2, 1)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        active = inputs.relu()
        # One more row and column give an odd side as many odd pixels as even ones.
        odd_pixels = functional.pad(active, (0, 1, 0, 1))[..., 1::2, 1::2]
        even_pixels = active[..., ::2, ::2]
        return self.norm(torch.cat([self.even(even_pixels), self.odd(odd_pixels)], dim=1))


class _AuxiliaryHead(nn.Module):
    """A second classifier after the last reduction, which helps gradients reach early cells."""

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            convolution(features, _AUXILIARY_WIDTH, 1),
            nn.BatchNorm2d(_AUXILIARY_WIDTH),
            nn.ReLU(),
            nn.Conv2d(_AUXILIARY_WIDTH, _AUXILIARY_FEATURES, _AUXILIARY_SIDE, bias=False),
            nn.BatchNorm2d(_AUXILIARY_FEATURES),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(_AUXILIARY_FEATURES, classes),
        )

    def forward(self, features: Tensor) -> Tensor:
        active = features.relu()
        if active.shape[2:] == _CIFAR_MAP:
            return self.layers(functional.avg_pool2d(active, kernel_size=5, stride=3))
        return self.layers(_quarter_means(active))


def _quarter_means(features: Tensor) -> Tensor:
    """Return the means of a map's 2×2 quarters, which share the middle line of an odd side.

    Adaptive pooling gives the same, but Apple's GPUs refuse it for an odd side.
    """
    sides = features.shape[2:]
    window = [side - side // 2 for side in sides]
    stride = [max(side // 2, 1) for side in sides]
    means = functional.avg_pool2d(features, window, stride)
    # A side of one pixel has given one mean, which stands for both of its halves.
    return means.expand(-1, -1, _AUXILIARY_SIDE, _AUXILIARY_SIDE)
