"""A trained network, with what it takes to use it: its classes and the scale of its pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from simnas.support.compatibility import CLASSIFIER
from simnas.support.errors import InputError
from simnas.support.files import expanded
from simnas.support.tensors import load_tensors, save_tensors
from simnas.support.torch_state import load_weights, seeded, weights_of
from simnas.training.images.folders import read_pictures
from simnas.training.images.labelled import Labelled, Pixels, as_pixels
from simnas.training.images.scale import PixelRange, is_on_other_scale
from simnas.training.nets.building import build_network

WEIGHTS_FILE = "weights.safetensors"  # An output folder has its classifier under this name.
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
    pixel_range: PixelRange | None = None
    """The training pixels lie within these bounds. The files of release 0.1.0 lack them."""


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
        """Read a file that `save` wrote, or the output folder of `simnas images`.

        The classifier is on the CPU, ready to predict.
        """
        file = expanded(path)
        if file.is_dir():
            file /= WEIGHTS_FILE
            if not file.exists():
                raise InputError(
                    f"{path} has no {WEIGHTS_FILE}; give the folder of a finished simnas images"
                )
        weights, blueprint = load_tensors(file, CLASSIFIER, Blueprint)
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
        save_tensors(expanded(path), CLASSIFIER, kept, self.blueprint)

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

    def predict(self, images: Any, *, check_scale: bool = True) -> list[str]:
        """Return a list of each image's class, also if there is only one.

        Give an array like the training data's, a list of files, or one image or file. Pixels that
        seem to be on another scale than those of the training are refused, as their classes would
        be guesses, unless `check_scale` is off.
        """
        logits = self._logits(_pixels_of(images, self.blueprint.shape), check_scale)
        return [self.classes[place] for place in logits.argmax(1).tolist()]

    def probabilities(self, images: Any, *, check_scale: bool = True) -> NDArray[np.float32]:
        """Return a row for each image, with the probability of each of `classes`.

        It takes what `predict` takes.
        """
        logits = self._logits(_pixels_of(images, self.blueprint.shape), check_scale)
        return logits.softmax(1).cpu().numpy()

    def accuracy(self, part: Labelled, *, check_scale: bool = True) -> float:
        """Return the share of `part`, such as `data.test`, that is classified rightly."""
        if not hasattr(part, "pixels"):
            raise InputError(
                "accuracy needs images with labels; give a part such as ImageData.load(path).test"
            )
        logits = self._logits(np.asarray(part.pixels), check_scale)
        if not logits.isfinite().all():
            raise FloatingPointError("the network diverged: its outputs are not finite")
        return float((logits.argmax(1).cpu().numpy() == part.labels).mean())

    def _check_scale(self, pixels: Pixels) -> None:
        mean, deviation = self.blueprint.mean, self.blueprint.deviation
        if is_on_other_scale(pixels, mean, deviation, self.blueprint.pixel_range):
            raise InputError(
                f"these pixels, from {pixels.min():.3g} to {pixels.max():.3g}, seem to be on "
                f"another scale than the training's, whose mean was {np.mean(mean):.3g} and "
                f"deviation {np.mean(deviation):.3g}. In Python, scale an array of them alike, or "
                "pass check_scale=False if they are only very dark or bright"
            )

    @torch.no_grad()
    def _logits(self, pixels: Pixels, check_scale: bool) -> Tensor:
        """Return logits of the shape (count, classes), computed in batches to spare memory."""
        if check_scale:
            self._check_scale(pixels)
        self.eval()
        height, width = pixels.shape[2:]
        batch = max(_PIXELS_AT_ONCE // (height * width), 1)
        parts = torch.tensor(pixels).split(batch)
        return torch.cat([self(part.to(self.mean.device)) for part in parts])


def _pixels_of(images: Any, shape: tuple[int, int, int]) -> Pixels:
    """Return whatever `predict` was given as a batch of images of that shape."""
    if isinstance(images, str | PathLike):
        images = [images]
    elif isinstance(images, Iterator):
        images = list(images)
    if isinstance(images, Sequence) and all(isinstance(i, str | PathLike) for i in images):
        return read_pictures([_picture_file(name) for name in images], shape)
    array = np.asarray(images)
    channels, height, width = shape
    if array.ndim == 2 or array.shape in (shape, (height, width, channels)):
        array = array[None]
    pixels = as_pixels(array)
    if pixels.shape[1:] != shape:
        raise InputError(f"the images are {pixels.shape[1:]}; resize them to {shape}")
    return pixels


def _picture_file(name: str | PathLike[str]) -> Path:
    """Return the file's path. A folder is refused, as its answers would belong to no known file."""
    file = expanded(name)
    if file.is_dir():
        raise InputError(
            f"{file} is a folder; give a list of its files, like sorted(Path(folder).glob('*.png'))"
        )
    return file
