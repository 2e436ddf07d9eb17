"""How a network is trained: SGD with momentum, on a cosine schedule."""

from dataclasses import dataclass
from math import ceil
from typing import Annotated, NamedTuple

from msgspec import Meta

from simnas.algorithms.settings import (
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    Settings,
    Share,
)


@dataclass(frozen=True)
class TrainingRecipe(Settings):
    """The size of a cell's network, and the settings of its training."""

    epochs: PositiveInt = 5
    """How many passes are made over the training images."""
    width: NonNegativeInt = 16
    """The channels of the first cells. With 0 it is the space's standard width."""
    depth: NonNegativeInt = 1
    """The cells in each stack, or for DARTS all cells. With 0 it is the standard depth."""
    batch: Annotated[int, Meta(ge=2)] = 64
    """The most images in one step."""
    rate: NonNegativeFloat = 0.05
    """The first learning rate. It falls towards zero along a cosine."""
    momentum: Share = 0.9
    """The share of each update that SGD carries into the next."""
    weight_decay: NonNegativeFloat = 3e-4
    """The strength of the L2 penalty on all parameters."""
    clip: NonNegativeFloat = 5.0
    """A gradient with a greater norm is scaled down to this one."""
    shift: Share = 0.125
    """How far a random crop may move an image, as a share of its shorter side."""
    flips: bool = False
    """Whether images are mirrored left to right, which would spoil digits and letters."""
    cutout: Share = 0.0
    """The side of a square that is zeroed in each image, as a share of its shorter side."""
    drop_path: Annotated[float, Meta(ge=0, le=0.99)] = 0.0
    """The chance of dropping an edge of a DARTS cell. It rises from zero to this at the end."""
    auxiliary: NonNegativeFloat = 0.0
    """The weight in the loss of a DARTS network's second head. With 0 there is none."""

    def batches(self, images: int) -> int:
        """Return the batches of an epoch over that many images. Each has two images or more."""
        return min(ceil(images / self.batch), images // 2)


class TrainingPreset(NamedTuple):
    """The recipe of a trial, and the epochs for which the best cell is then retrained."""

    recipe: TrainingRecipe
    final_epochs: int


# This is how the DARTS paper evaluates a cell on CIFAR-10.
_DARTS = TrainingRecipe(
    epochs=600,
    width=0,
    depth=0,
    batch=96,
    rate=0.025,
    flips=True,
    cutout=0.5,
    drop_path=0.2,
    auxiliary=0.4,
)
PRESETS = {
    "quick": TrainingPreset(TrainingRecipe(), final_epochs=30),
    "darts": TrainingPreset(_DARTS, final_epochs=_DARTS.epochs),
}
