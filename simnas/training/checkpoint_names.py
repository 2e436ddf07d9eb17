"""The name under which a stopped training is found again.

The text that is hashed is frozen: any change to it orphans the checkpoints on users' disks. Its
words only look like the names of classes, and must not follow a renaming. A new setting joins the
text only when it differs from the value that gives the earlier behaviour.
"""

from simnas.support.sources import digest_of
from simnas.training.classifier import Blueprint
from simnas.training.recipes import TrainingRecipe


def checkpoint_name(
    data_digest: str, blueprint: Blueprint, recipe: TrainingRecipe, seed: int, image_count: int
) -> str:
    """Return a file name that depends on everything that decides the course of a training.

    `image_count` tells a trial from the final training, which also uses the validation images.
    """
    network = (
        f"Blueprint(cell={blueprint.cell!r}, classes={blueprint.classes!r}, "
        f"shape={blueprint.shape!r}, width={blueprint.width!r}, depth={blueprint.depth!r}, "
        f"mean={blueprint.mean!r}, deviation={blueprint.deviation!r})"
    )
    training = (
        f"TrainingRecipe(epochs={recipe.epochs!r}, width={recipe.width!r}, "
        f"depth={recipe.depth!r}, batch={recipe.batch!r}, rate={recipe.rate!r}, "
        f"momentum={recipe.momentum!r}, weight_decay={recipe.weight_decay!r}, "
        f"clip={recipe.clip!r}, shift={recipe.shift!r}, flips={recipe.flips!r}, "
        f"cutout={recipe.cutout!r}, drop_path={recipe.drop_path!r}, "
        f"auxiliary={recipe.auxiliary!r})"
    )
    identity = f"{data_digest} ({network}, {training}, {seed!r}, {image_count})"
    return f"{digest_of([identity.encode()])}.checkpoint"
