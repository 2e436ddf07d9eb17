"""What the networks of all spaces share."""

from torch import Tensor, nn


class CellNetwork(nn.Module):
    """Layers, global average pooling and a linear classifier. It returns logits."""

    def __init__(self, layers: list[nn.Module], features: int, classes: int) -> None:
        super().__init__()
        self.layers, self.classifier = nn.Sequential(*layers), nn.Linear(features, classes)

    def forward(self, images: Tensor) -> Tensor:
        return self.heads(images)[0]

    def heads(self, images: Tensor, drop_path: float = 0) -> list[Tensor]:
        """The logits, then those of any auxiliary head. Only DARTS has one, and drops paths."""
        return [self.classifier(self.layers(images).mean((2, 3)))]


def convolution(inputs: int, outputs: int, side: int, stride: int = 1) -> nn.Module:
    return nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False)


def relu_conv_norm(inputs: int, outputs: int, side: int, stride: int = 1) -> nn.Module:
    layers = (nn.ReLU(), convolution(inputs, outputs, side, stride), nn.BatchNorm2d(outputs))
    return nn.Sequential(*layers)


def average_pool(stride: int = 1) -> nn.Module:
    return nn.AvgPool2d(3, stride, 1, count_include_pad=False)
