"""How a network is trained: SGD with momentum, on a cosine schedule."""

from dataclasses import dataclass

from simnas.algorithms.settings import Settings, choice, number


@dataclass(frozen=True)
class TrainingRecipe(Settings):
    """A width or depth of 0 is the space's standard one."""

    epochs: int = number(5, 1)
    width: int = number(16, 0)
    depth: int = number(1, 0)
    batch: int = number(64, 2)
    rate: float = number(0.05, 0)
    momentum: float = number(0.9, 0, 1)
    weight_decay: float = number(3e-4, 0)
    clip: float = number(5.0, 0)  # the gradient's norm
    shift: float = number(0.125, 0, 1)  # of the side: the padding of random crops
    flips: bool = choice(False, True)  # left to right, which would spoil digits and letters
    cutout: float = number(0.0, 0, 1)  # of the side
    drop_path: float = number(0.0, 0, 0.99)  # in the last epoch; for DARTS
    auxiliary: float = number(0.0, 0)  # the weight of the second head; for DARTS


_DARTS = TrainingRecipe(
    600, 0, 0, batch=96, rate=0.025, flips=True, cutout=0.5, drop_path=0.2, auxiliary=0.4
)
# The recipe of a trial, and the epochs of the final training.
PRESETS = {"quick": (TrainingRecipe(), 30), "darts": (_DARTS, _DARTS.epochs)}
