"""The work of the image search: it tries cells, retrains the best one and tests it."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from simnas.algorithms.catalogue import method
from simnas.algorithms.stoppers import make_stopper
from simnas.pictures.cell_diagram import draw_cell
from simnas.search.ask_tell import Search
from simnas.search.failure_row import describe_row
from simnas.search.one_run import DETAIL_LOG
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
_HOUR, _DAY = 3600, 86_400  # Both are in seconds.


@dataclass(frozen=True)
class Conditions:
    """What the trials of one journal must share, for their accuracies to be comparable."""

    space: str
    seed: int
    images: str
    """The digest of the images and their split."""
    recipe: TrainingRecipe


@dataclass(frozen=True)
class Result:
    """The final network, as `result.json` describes it. Its test error is a share of 1."""

    cell: str
    recipe: TrainingRecipe
    test_error: float
    parameters: int


def search_and_retrain(options: Namespace) -> None:
    """Run the search that the options ask for, or go on with the one in their folder."""
    # These refuse a wrong name before the images are read.
    method(options.algorithm)
    make_stopper(options.stopper, steps=None)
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
    with Search(
        options.space,
        options.algorithm,
        seed=options.seed,
        steps=trainer.recipe.epochs,
        stopper=options.stopper,
        journal=out / "journal.jsonl",
    ) as search:
        best = _search(search, trainer, conditions, options, out)
        changes = _given(options, "final_", "epochs", "width", "depth")
        try:
            result = _final_result(trainer, best.cell, changes, out)
        except _FinalTrainingFailed:
            # If a cell that once worked fails now, the latest failures may be the device's too.
            latest = takewhile(lambda trial: trial.state == "failed", reversed(search.trials))
            search.retry_failed(latest)
            raise
    _print_summary(search, best, result, trainer, options.data)
    print(f"Wrote weights.safetensors, cell.txt, cell.png and result.json to {out}")


def _print_summary(
    search: Search, best: Trial, result: Result, trainer: Trainer, source: Path
) -> None:
    seconds = sum(trial.seconds or 0 for trial in search.trials)
    states = [trial.state for trial in search.trials]
    ends = {"stopped early": states.count("stopped"), "failed": states.count("failed")}
    unfinished = " and ".join(f"{count} {end}" for end, count in ends.items() if count)
    print(
        f"Best cell: {result.cell}\n"
        f"Validation accuracy in its trial: {best.value:.2%}\n"
        f"Test error: {result.test_error:.2%} (accuracy {1 - result.test_error:.2%}, "
        f"on {len(trainer.data.test.labels):,} images of {source.resolve().name})\n"
        f"Parameters: {result.parameters:,}\n"
        f"Search cost: {_duration(seconds)} on {trainer.device}, in {len(search.trials)} trials"
        + (f", of which {unfinished}" if unfinished else "")
    )


def _given(options: Namespace, prefix: str, *names: str) -> dict[str, Any]:
    """Return the options of these names that the user gave, without their `prefix`."""
    values = {name: getattr(options, prefix + name) for name in names}
    return {name: value for name, value in values.items() if value}


def _check_conditions(path: Path, conditions: Conditions) -> None:
    """Refuse to go on with a search that was begun under other conditions."""
    if not path.exists():
        return
    theirs = _flattened(load(path, IMAGE_CONDITIONS, Conditions))
    ours = _flattened(conditions)
    for name in ours:
        if theirs[name] != ours[name]:
            what = "other images" if name == "images" else f"{name} = {theirs[name]}"
            raise InputError(
                f"{path.parent} holds a search with {what}; give its options, or another --out"
            )


def _flattened(conditions: Conditions) -> dict[str, Any]:
    """Return the conditions by name, with the recipe's settings in the place of the recipe."""
    named = asdict(conditions)
    recipe = named.pop("recipe")
    return named | recipe


def _search(
    search: Search, trainer: Trainer, conditions: Conditions, options: Namespace, out: Path
) -> Trial:
    """Spend what is left of the budget, with a progress bar, and return the best trial."""
    trials = options.trials or (None if options.seconds else _DEFAULT_TRIALS)
    # Building the algorithm refuses one that does not suit the space, before anything is stored.
    _ = search.algorithm
    save(out / "conditions.json", IMAGE_CONDITIONS, conditions)

    def objective(cell: Cell) -> Iterator[dict[str, float]]:
        try:
            yield from trainer.epochs(cell)
        except OSError as error:  # A full disk is not the cell's failure.
            raise _Stop from error

    DETAIL_LOG.disabled = True
    try:
        best = search.run(objective, trials, options.seconds, progress=True)
    except _Stop as stop:
        raise stop.__cause__ or stop from None
    finally:
        DETAIL_LOG.disabled = False
    if best is None:
        raise InputError(
            f"all {len(search.trials)} trials failed, the last with {search.trials[-1].error}; "
            "mend the cause and the same command tries them again, or give other options and --out"
        )
    # A row that has failed twice may be its cells' fault, so the final training gets its chance.
    if not all(trial.retries for trial in search.doubtful):
        raise InputError(describe_row(search.doubtful))
    return best


class _Stop(BaseException):
    """It ends the search from inside a trial, where an `Exception` would only fail the trial."""


class _FinalTrainingFailed(InputError):
    """The best cell could not be trained again."""


def _final_result(trainer: Trainer, cell: Cell, changes: dict[str, Any], out: Path) -> Result:
    """Retrain, test and store the cell, unless `out` holds that very result, and draw it."""
    recipe = trainer.final_recipe(**changes)
    path, weights = out / "result.json", out / "weights.safetensors"
    result = load(path, IMAGE_RESULT, Result) if path.exists() and weights.exists() else None
    if result is None or result.cell != str(cell) or result.recipe != recipe:
        print(f"Retraining the best cell for {recipe.epochs} epochs.", file=sys.stderr)
        try:
            classifier = trainer.retrain(cell, **changes)
            test_error = 1 - classifier.accuracy(trainer.data.test)
        except (FloatingPointError, MemoryError, RuntimeError) as error:
            raise _FinalTrainingFailed(
                f"the final training failed: {error}. The trials are kept; if the device is at "
                "fault, run the same command again, and otherwise give "
                "other --final-width, --final-depth or --final-epochs"
            ) from None
        result = Result(str(cell), recipe, test_error, classifier.parameter_count)
        path.unlink(missing_ok=True)  # It must never describe other weights, even after a stop.
        classifier.save(weights)
        save(path, IMAGE_RESULT, result)
    with replacing(out / "cell.txt") as temporary:
        temporary.write_text(f"{cell}\n", encoding="utf-8")
    draw_cell(cell, out / "cell.png")
    return result


def _duration(seconds: float) -> str:
    """Return a time in seconds, and in days too if it is over an hour."""
    if seconds > _HOUR:
        return f"{seconds:,.0f} s ({seconds / _DAY:.2f} days)"
    return f"{seconds:,.0f} s"
