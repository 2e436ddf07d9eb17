"""What `search_images.py` does, once its options are parsed."""

import sys
from argparse import Namespace
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from simnas.algorithms.catalogue import method
from simnas.pictures.cell_diagram import draw_cell
from simnas.search.ask_tell import Search
from simnas.search.trials import Trial
from simnas.spaces.base import Cell
from simnas.support.compatibility import IMAGE_CONDITIONS, IMAGE_RESULT
from simnas.support.documents import load, save
from simnas.support.errors import InputError
from simnas.support.files import replacing
from simnas.training.images.data import ImageData
from simnas.training.recipes import TrainingRecipe
from simnas.training.trainer import Trainer

_DEFAULT_TRIALS = 20


@dataclass(frozen=True)
class Conditions:
    """What the trials of one journal must share, for their accuracies to be comparable."""

    space: str
    seed: int
    images: str
    recipe: TrainingRecipe


@dataclass(frozen=True)
class Result:
    cell: str
    recipe: TrainingRecipe
    test_error: float
    parameters: int


def search_and_retrain(options: Namespace) -> None:
    method(options.algorithm)  # refuses an unknown one before the images are read
    out = options.out or Path(f"{options.data.resolve().stem}-search")
    if out.resolve().is_relative_to(options.data.resolve()):
        raise InputError(f"{out} would be taken for a class of {options.data}; give another --out")
    data = ImageData.load(options.data, size=options.size, seed=options.seed)
    trainer = Trainer(
        data,
        options.preset,
        seed=options.seed,
        device=options.device,
        checkpoints=out / "checkpoints",
        **_given(options, "", "epochs", "width", "depth", "batch", "rate"),
    )
    print(f"{data}. Training on {trainer.device}.", file=sys.stderr)
    conditions = Conditions(options.space, options.seed, data.digest, trainer.recipe)
    _check_conditions(out / "conditions.json", conditions)
    journal = out / "journal.jsonl"
    with Search(options.space, options.algorithm, seed=options.seed, journal=journal) as search:
        best = _search(search, trainer, conditions, options, out)
        changes = _given(options, "final_", "epochs", "width", "depth")
        result = _final_result(trainer, best.cell, changes, out)
    seconds = sum(trial.seconds or 0 for trial in search.trials)
    failed = sum(trial.state == "failed" for trial in search.trials)
    print(
        f"Best cell: {result.cell}\n"
        f"Validation accuracy in its trial: {best.value:.2%}\n"
        f"Test error: {result.test_error:.2%} (accuracy {1 - result.test_error:.2%}, "
        f"on {len(data.test.labels):,} images of {options.data.resolve().name})\n"
        f"Parameters: {result.parameters:,}\n"
        f"Search cost: {_duration(seconds)} on {trainer.device}, in {len(search.trials)} trials"
        + f", of which {failed} failed" * bool(failed)
        + f"\nWrote weights.safetensors, cell.txt, cell.png and result.json to {out}"
    )


def _given(options: Namespace, prefix: str, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, prefix + name))}


def _check_conditions(path: Path, conditions: Conditions) -> None:
    if not path.exists():
        return
    theirs, ours = (
        asdict(item) | asdict(item.recipe) | {"recipe": None}
        for item in (load(path, IMAGE_CONDITIONS, Conditions), conditions)
    )
    for name in ours:
        if theirs[name] != ours[name]:
            what = "other images" if name == "images" else f"{name} = {theirs[name]}"
            raise InputError(
                f"{path.parent} holds a search with {what}; give its options, or another --out"
            )


def _search(
    search: Search, trainer: Trainer, conditions: Conditions, options: Namespace, out: Path
) -> Trial:
    trials = options.trials or (None if options.seconds else _DEFAULT_TRIALS)
    _ = search.algorithm  # one that does not suit the space is refused before anything is fixed
    save(out / "conditions.json", IMAGE_CONDITIONS, conditions)
    with (
        logging_redirect_tqdm(),
        tqdm(desc="Trials", total=trials, initial=len(search.trials), unit="") as bar,
    ):

        def objective(cell: Cell) -> Any:
            try:
                score = trainer.score(cell)
            except OSError as error:  # a full disk is not the cell's failure
                raise _Stop from error
            except Exception:
                bar.update()
                raise
            best = max(score.valid, (search.best and search.best.value) or 0)
            bar.set_postfix_str(f"last {score.valid:.1%}, best {best:.1%}", refresh=False)
            bar.update()
            return score

        try:
            best = search.run(objective, trials, options.seconds)
        except _Stop as stop:
            raise stop.__cause__ or stop from None
    if best is None:
        raise InputError(
            f"all {len(search.trials)} trials failed, the last with {search.trials[-1].error}; "
            "change the options, with another --out"
        )
    return best


class _Stop(BaseException):
    """Passes through `Search.run`, which takes an `Exception` for a failed trial."""


def _final_result(trainer: Trainer, cell: Cell, changes: dict[str, Any], out: Path) -> Result:
    recipe, path, weights = (
        trainer.final_recipe(**changes),
        out / "result.json",
        out / "weights.safetensors",
    )
    result = load(path, IMAGE_RESULT, Result) if path.exists() and weights.exists() else None
    if not (result and (result.cell, result.recipe) == (str(cell), recipe)):
        print(f"Retraining the best cell for {recipe.epochs} epochs.", file=sys.stderr)
        try:
            classifier = trainer.retrain(cell, **changes)
            test_error = 1 - classifier.accuracy(trainer.data.test)
        except (FloatingPointError, MemoryError, RuntimeError) as error:
            raise InputError(
                f"the final training failed: {error}. The trials are kept; "
                "run again with other --final-width, --final-depth or --final-epochs"
            ) from None
        result = Result(str(cell), recipe, test_error, classifier.parameter_count)
        path.unlink(missing_ok=True)  # so that it never describes other weights
        classifier.save(weights)
        save(path, IMAGE_RESULT, result)
    with replacing(out / "cell.txt") as temporary:
        temporary.write_text(f"{cell}\n", encoding="utf-8")
    draw_cell(cell, out / "cell.png")
    return result


def _duration(seconds: float) -> str:
    return f"{seconds:,.0f} s" + f" ({seconds / 86_400:.2f} days)" * (seconds > 3600)
