"""What the networks of all spaces share.

Images and feature maps have the shape (count, channels, height, width), and logits the shape
(count, classes). Weights files hold the names of the modules' attributes and the places of their
layers, so neither can change.
"""

from torch import Tensor, nn

STACKS = 3  # A network works at three scales. Each has half the side and twice the channels.


class CellNetwork(nn.Module):
    """A network that turns images into logits: its layers, an average and a linear classifier.

    `features` is the number of channels that the last layer gives.
    """

    def __init__(self, layers: list[nn.Module], features: int, classes: int) -> None:
        super().__init__()
        self.layers, self.classifier = nn.Sequential(*layers), nn.Linear(features, classes)

    def forward(self, images: Tensor) -> Tensor:
        return self.heads(images)[0]

    def heads(self, images: Tensor, drop_path: float = 0) -> list[Tensor]:
        """Return the logits, then any auxiliary head's. Only DARTS has one, and drops paths."""
        return [self.classifier(global_average(self.layers(images)))]


def global_average(features: Tensor) -> Tensor:
    """Return the mean of each channel over its pixels, in the shape (count, channels)."""
    return features.mean((2, 3))


def convolution(inputs: int, outputs: int, side: int, stride: int = 1) -> nn.Module:
    """Return a square convolution without bias, padded so that only its stride shrinks a map."""
    return nn.Conv2d(inputs, outputs, side, stride, padding=side // 2, bias=False)


def relu_conv_norm(inputs: int, outputs: int, side: int, stride: int = 1) -> nn.Module:
    """Return a ReLU, a convolution and a batch norm, in that order."""
    layers = (nn.ReLU(), convolution(inputs, outputs, side, stride), nn.BatchNorm2d(outputs))
    return nn.Sequential(*layers)


def average_pool(stride: int = 1) -> nn.Module:
    """Return a 3×3 average, in which the padding does not count."""
    return nn.AvgPool2d(3, stride, padding=1, count_include_pad=False)
