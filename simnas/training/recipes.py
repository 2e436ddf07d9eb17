"""How a network is trained: SGD with momentum, on a cosine schedule."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from simnas.algorithms.settings import Settings, choice, number


@dataclass(frozen=True)
class TrainingRecipe(Settings):
    """The size of a cell's network, and the settings of its training."""

    epochs: int = number(5, 1)
    """How many passes are made over the training images."""
    width: int = number(16, 0)
    """The channels of the first cells. With 0 it is the space's standard width."""
    depth: int = number(1, 0)
    """The cells in each stack, or for DARTS all cells. With 0 it is the standard depth."""
    batch: int = number(64, 2)
    """The most images in one step."""
    rate: float = number(0.05, 0)
    """The first learning rate. It falls towards zero along a cosine."""
    momentum: float = number(0.9, 0, 1)
    """The share of each update that SGD carries into the next."""
    weight_decay: float = number(3e-4, 0)
    """The strength of the L2 penalty on all parameters."""
    clip: float = number(5.0, 0)
    """A gradient with a greater norm is scaled down to this one."""
    shift: float = number(0.125, 0, 1)
    """How far a random crop may move an image, as a share of its shorter side."""
    flips: bool = choice(False, True)
    """Whether images are mirrored left to right, which would spoil digits and letters."""
    cutout: float = number(0.0, 0, 1)
    """The side of a square that is zeroed in each image, as a share of its shorter side."""
    drop_path: float = number(0.0, 0, 0.99)
    """The chance of dropping an edge of a DARTS cell. It rises from zero to this at the end."""
    auxiliary: float = number(0.0, 0)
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
