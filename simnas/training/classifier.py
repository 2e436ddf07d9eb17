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

_PIXELS_AT_ONCE = 96 * 32 * 32


@dataclass(frozen=True)
class Blueprint:
    cell: str
    classes: list[str]
    shape: tuple[int, int, int]
    width: int | None
    depth: int | None
    mean: list[float]
    deviation: list[float]


class Classifier(nn.Module):
    """From pixels as they were in the data, by image, channel, row and column, to logits."""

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
        for name in ("mean", "deviation"):
            self.register_buffer(name, torch.tensor(getattr(blueprint, name))[:, None, None], False)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        weights, blueprint = load_tensors(Path(path).expanduser(), CLASSIFIER, Blueprint)
        with seeded(torch.device("cpu"), 0):
            classifier = cls(blueprint)
        load_weights(classifier.network, weights)
        return classifier.eval()

    def save(self, path: str | PathLike[str]) -> None:
        """The weights have the names of `build_network`'s, without an auxiliary head."""
        weights = weights_of(self.network).items()
        own = {name: value for name, value in weights if not name.startswith("auxiliary.")}
        save_tensors(Path(path).expanduser(), CLASSIFIER, own, self.blueprint)

    @property
    def parameter_count(self) -> int:
        named = self.network.named_parameters()
        return sum(value.numel() for name, value in named if not name.startswith("auxiliary."))

    def normalised(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean) / self.deviation

    def forward(self, pixels: Tensor) -> Tensor:
        return self.network(self.normalised(pixels))

    def predict(self, images: Any) -> list[str]:
        """The class of each image. Give an array like the training data's, or a list of files."""
        shape = self.blueprint.shape
        if isinstance(images, Sequence) and all(isinstance(i, str | PathLike) for i in images):
            pixels = read_pictures([Path(file) for file in images], shape)
        elif (pixels := as_pixels(images)).shape[1:] != shape:
            raise InputError(f"the images are {pixels.shape[1:]}; resize them to {shape}")
        return [self.classes[place] for place in self._logits(pixels).argmax(1).tolist()]

    def accuracy(self, part: Labelled) -> float:
        logits = self._logits(part.pixels)
        if not logits.isfinite().all():
            raise FloatingPointError("the network diverged: its outputs are not finite")
        return float((logits.argmax(1).cpu().numpy() == part.labels).mean())

    @torch.no_grad()
    def _logits(self, pixels: Pixels) -> Tensor:
        self.eval()
        batch = max(_PIXELS_AT_ONCE // (pixels.shape[2] * pixels.shape[3]), 1)
        parts = torch.tensor(pixels).split(batch)
        return torch.cat([self(part.to(self.mean.device)) for part in parts])
