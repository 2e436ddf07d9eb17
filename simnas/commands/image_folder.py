"""What an image search keeps in its output folder, beside its journal."""

import sys
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from simnas.pictures.cell_diagram import draw_cell
from simnas.spaces.base import Cell
from simnas.support.compatibility import IMAGE_CONDITIONS, IMAGE_RESULT
from simnas.support.documents import load, save
from simnas.support.errors import InputError
from simnas.support.files import replacing
from simnas.support.output_folder import OutputFolder
from simnas.training.classifier import WEIGHTS_FILE
from simnas.training.recipes import TrainingRecipe
from simnas.training.trainer import Trainer

_CONDITIONS_FILE, _RESULT_FILE = "conditions.json", "result.json"
_CELL_FILES = ("cell.txt", "cell.png")
# They are moved in this order, so that the result never describes other weights, even after a stop.
MODEL_FILES = (*_CELL_FILES, _RESULT_FILE, WEIGHTS_FILE)


@dataclass(frozen=True)
class Conditions:
    """What the trials of one journal must share, for their results to be comparable.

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


@dataclass(frozen=True)
class Result:
    """The final network, as `result.json` describes it. Its test error is a share of 1."""

    cell: str
    recipe: TrainingRecipe
    test_error: float
    parameters: int


class FinalTrainingFailed(InputError):
    """The best cell could not be trained again."""


def resumed_conditions(out: Path, conditions: Conditions) -> Conditions:
    """Return the conditions of the search in `out`, if it has one, and refuse one of others."""
    if not (out / _CONDITIONS_FILE).exists():
        return conditions
    stored = load(out / _CONDITIONS_FILE, IMAGE_CONDITIONS, Conditions)
    theirs, ours = _flattened(stored), _flattened(conditions)
    for name in ours:
        if theirs.get(name) != ours[name]:
            what = "other images" if name == "images" else f"{name} = {theirs[name]}"
            raise InputError(
                f"{out} holds a search with {what}; give its options, or another --out"
            )
    return stored


def keep_conditions(out: Path, conditions: Conditions) -> None:
    if not (out / _CONDITIONS_FILE).exists():
        save(out / _CONDITIONS_FILE, IMAGE_CONDITIONS, conditions)


def _flattened(conditions: Conditions) -> dict[str, Any]:
    """Return what must be equal by name, with the recipe's settings in the place of the recipe."""
    named = asdict(conditions)
    del named["default_stopper"]
    recipe, timed = named.pop("recipe"), named.pop("timed")
    return named | recipe | {f"final {name}": value for name, value in timed.items()}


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
