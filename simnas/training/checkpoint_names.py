"""The name under which a stopped training is found again.

The text that is hashed is frozen: any change to it orphans the checkpoints on users' disks. Its
words only look like the names of classes, and must not follow a renaming. A new setting joins the
text only when it differs from the value that gives the earlier behaviour.
"""

from simnas.support.sources import digest_of
from simnas.training.classifier import Blueprint
from simnas.training.recipes import TrainingRecipe


def checkpoint_names(
    data_digest: str, blueprint: Blueprint, recipe: TrainingRecipe, seed: int, image_count: int
) -> list[str]:
    """Return a file name that depends on everything that decides the course of a training.

    The name that releases up to 0.2.0 gave comes second. It also holds the pixels' mean and
    deviation, which follow from the images, and whose last digits change with NumPy's version.

    `image_count` tells a trial from the final training, which also uses the validation images.
    """
    network = (
        f"Blueprint(cell={blueprint.cell!r}, classes={blueprint.classes!r}, "
        f"shape={blueprint.shape!r}, width={blueprint.width!r}, depth={blueprint.depth!r}"
    )
    statistics = f", mean={blueprint.mean!r}, deviation={blueprint.deviation!r}"
    training = (
        f"TrainingRecipe(epochs={recipe.epochs!r}, width={recipe.width!r}, "
        f"depth={recipe.depth!r}, batch={recipe.batch!r}, rate={recipe.rate!r}, "
        f"momentum={recipe.momentum!r}, weight_decay={recipe.weight_decay!r}, "
        f"clip={recipe.clip!r}, shift={recipe.shift!r}, flips={recipe.flips!r}, "
        f"cutout={recipe.cutout!r}, drop_path={recipe.drop_path!r}, "
        f"auxiliary={recipe.auxiliary!r})"
    )
    identities = (
        f"{data_digest} ({network}{rest}), {training}, {seed!r}, {image_count})"
        for rest in ("", statistics)
    )
    return [f"{digest_of([identity.encode()])}.checkpoint" for identity in identities]
