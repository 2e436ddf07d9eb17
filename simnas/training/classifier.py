"""A trained network, with what it takes to use it: its classes and the scale of its pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn

from simnas.support.compatibility import CLASSIFIER
from simnas.support.errors import InputError
from simnas.support.tensors import load_tensors, save_tensors
from simnas.support.torch_state import load_weights, seeded, weights_of
from simnas.training.images.folders import read_pictures
from simnas.training.images.labelled import Labelled, Pixels, as_pixels
from simnas.training.nets.building import build_network

_PIXELS_AT_ONCE = 96 * 32 * 32  # A batch of predictions is as large as 96 of CIFAR's images.
_AUXILIARY_PREFIX = "auxiliary."  # It starts the names of the weights that only training uses.


@dataclass(frozen=True)
class Blueprint:
    """All that is needed to build a classifier again. A weights file holds it in its header."""

    cell: str
    classes: list[str]
    """The names of the classes, in the order of the logits."""
    shape: tuple[int, int, int]
    """The channels, height and width of one image."""
    width: int | None
    depth: int | None
    """Both sizes are as in `build_network`, where None is the space's standard."""
    mean: list[float]
    deviation: list[float]
    """Each channel of the training images has this mean and this standard deviation."""


class Classifier(nn.Module):
    """A cell's network that takes unscaled pixels, as they were in the training data.

    It maps a tensor of the shape (count, channels, height, width) to logits of the shape (count,
    classes). `auxiliary` adds the second head with which a DARTS network is trained.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, blueprint: Blueprint, auxiliary: bool = False) -> None:
        super().__init__()
        self.blueprint, self.classes = blueprint, blueprint.classes
        self.network = build_network(
            blueprint.cell,
            len(blueprint.classes),
            width=blueprint.width,
            depth=blueprint.depth,
            channels=blueprint.shape[0],
            auxiliary=auxiliary,
        )
        for name, values in (("mean", blueprint.mean), ("deviation", blueprint.deviation)):
            by_channel = torch.tensor(values)[:, None, None]
            self.register_buffer(name, by_channel, persistent=False)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a file that `save` wrote. The classifier is on the CPU, ready to predict."""
        weights, blueprint = load_tensors(Path(path).expanduser(), CLASSIFIER, Blueprint)
        # Building draws initial weights, which must not advance the caller's generator.
        with seeded(torch.device("cpu"), 0):
            classifier = cls(blueprint)
        load_weights(classifier.network, weights)
        return classifier.eval()

    def save(self, path: str | PathLike[str]) -> None:
        """Write a safetensors file, whose weights also fit a plain `build_network`.

        An auxiliary head is left out, since only training uses it.
        """
        weights = weights_of(self.network).items()
        kept = {name: value for name, value in weights if not name.startswith(_AUXILIARY_PREFIX)}
        save_tensors(Path(path).expanduser(), CLASSIFIER, kept, self.blueprint)

    @property
    def parameter_count(self) -> int:
        """The network has this many parameters, without those of an auxiliary head."""
        named = self.network.named_parameters()
        return sum(value.numel() for name, value in named if not name.startswith(_AUXILIARY_PREFIX))

    def normalised(self, pixels: Tensor) -> Tensor:
        """Return the pixels, scaled as if each training channel had mean 0 and deviation 1."""
        return (pixels - self.mean) / self.deviation

    def forward(self, pixels: Tensor) -> Tensor:
        return self.network(self.normalised(pixels))

    def predict(self, images: Any) -> list[str]:
        """Return each image's class. Give an array like the training data's, or a list of files."""
        shape = self.blueprint.shape
        if isinstance(images, Sequence) and all(isinstance(i, str | PathLike) for i in images):
            pixels = read_pictures([Path(file) for file in images], shape)
        else:
            pixels = as_pixels(images)
            if pixels.shape[1:] != shape:
                raise InputError(f"the images are {pixels.shape[1:]}; resize them to {shape}")
        return [self.classes[place] for place in self._logits(pixels).argmax(1).tolist()]

    def accuracy(self, part: Labelled) -> float:
        """Return the share of `part`, such as `data.test`, that is classified rightly."""
        logits = self._logits(part.pixels)
        if not logits.isfinite().all():
            raise FloatingPointError("the network diverged: its outputs are not finite")
        return float((logits.argmax(1).cpu().numpy() == part.labels).mean())

    @torch.no_grad()
    def _logits(self, pixels: Pixels) -> Tensor:
        """Return logits of the shape (count, classes), computed in batches to spare memory."""
        self.eval()
        height, width = pixels.shape[2:]
        batch = max(_PIXELS_AT_ONCE // (height * width), 1)
        parts = torch.tensor(pixels).split(batch)
        return torch.cat([self(part.to(self.mean.device)) for part in parts])
