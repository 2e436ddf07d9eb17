"""What an image search keeps in its output folder, beside its journal."""

import sys
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from simnas.commands.folder_conditions import Conditions, FolderConditions
from simnas.pictures.cell_diagram import draw_cell
from simnas.spaces.base import Cell
from simnas.support.compatibility import IMAGE_RESULT
from simnas.support.documents import load, save
from simnas.support.errors import InputError
from simnas.support.files import replacing
from simnas.support.output_folder import OutputFolder
from simnas.training.classifier import WEIGHTS_FILE
from simnas.training.recipes import TrainingRecipe
from simnas.training.trainer import Trainer

_RESULT_FILE = "result.json"
_CELL_FILES = ("cell.txt", "cell.png")
# They are moved in this order, so that the result never describes other weights, even after a stop.
MODEL_FILES = (*_CELL_FILES, _RESULT_FILE, WEIGHTS_FILE)


@dataclass(frozen=True)
class ImageConditions:
    """What the trials of an image search must share. Versions 1 and 2 store this very record.

    The defaults are what a file of version 1 means.
    """

    space: str
    seed: int
    images: str
    """The digest of the images and their split."""
    recipe: TrainingRecipe
    vary: list[str] = field(default_factory=list)
    """The settings of the recipe that are searched."""
    front: list[str] = field(default_factory=list)
    """The costs that are objectives."""
    timed: dict[str, int] = field(default_factory=dict)
    """If latency is one of them, the width and depth of the final network, which it is that of."""
    default_stopper: str | None = None
    """It is used if the command names none. Release 0.1.0 stopped no trial."""

    def by_name(self) -> Conditions:
        """Return them with the recipe's settings in the place of the recipe."""
        named = asdict(self)
        recipe, timed = named.pop("recipe"), named.pop("timed")
        return named | recipe | {f"final {name}": value for name, value in timed.items()}


@dataclass(frozen=True)
class Result:
    """The final network, as `result.json` describes it. Its test error is a share of 1."""

    cell: str
    recipe: TrainingRecipe
    test_error: float
    parameters: int


class FinalTrainingFailed(InputError):
    """The best cell could not be trained again."""


def checked_conditions(out: Path, ours: ImageConditions) -> tuple[FolderConditions, Conditions]:
    """Refuse a folder of another search. Return its record, and the conditions that now hold."""
    record = FolderConditions(
        out, dict.fromkeys((1, 2), (ImageConditions, ImageConditions.by_name))
    )
    conditions = ours.by_name()
    default_stopper = conditions.pop("default_stopper")
    record.check(conditions, {"images": "other images"})
    return record, record.stored or conditions | {"default_stopper": default_stopper}


def final_result(trainer: Trainer, cell: Cell, changes: dict[str, Any], out: Path) -> Result:
    """Retrain, test and store the cell, unless `out` holds that very result, and draw it."""
    recipe = trainer.final_recipe(**changes)
    folder = OutputFolder(out)
    path, weights = out / _RESULT_FILE, out / WEIGHTS_FILE
    result = load(path, IMAGE_RESULT, Result) if path.exists() and weights.exists() else None
    if result is None or result.cell != str(cell) or result.recipe != recipe:
        print(f"Retraining the best cell for {recipe.epochs} epochs.", file=sys.stderr)
        try:
            classifier = trainer.retrain(cell, **changes)
            test_error = 1 - classifier.accuracy(trainer.data.test, check_scale=False)
        except (FloatingPointError, MemoryError, RuntimeError) as error:
            raise FinalTrainingFailed(
                f"the final training failed: {error}. The trials are kept; if the device is at "
                "fault, run the same command again, and otherwise give "
                "other --final-width, --final-depth or --final-epochs"
            ) from None
        result = Result(str(cell), recipe, test_error, classifier.parameter_count)
        _set_aside_model(out)
        with folder.writing([WEIGHTS_FILE, _RESULT_FILE]):
            classifier.save(weights)
            save(path, IMAGE_RESULT, result)
    with folder.writing(_CELL_FILES):
        with replacing(out / "cell.txt") as temporary:
            temporary.write_text(f"{cell}\n", encoding="utf-8")
        draw_cell(cell, out / "cell.png")
    return result


def _set_aside_model(out: Path) -> None:
    """Move the files of an earlier final network into a new folder, where they still open."""
    if files := [out / name for name in MODEL_FILES if (out / name).exists()]:
        earlier = next(path for n in count(1) if not (path := out / f"model-{n}").exists())
        earlier.mkdir()
        for file in files:
            file.rename(earlier / file.name)
        print(f"The earlier network is kept in {earlier}.", file=sys.stderr)
