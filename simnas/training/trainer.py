"""Trains a cell's network on a user's images. A `Trainer` is an objective for `Search`."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import asdict, dataclass
from math import cos, pi
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import update_bn
from tqdm import tqdm

from simnas.spaces.base import Cell
from simnas.support.compatibility import TRAINING_CHECKPOINT
from simnas.support.errors import InputError, unknown
from simnas.support.files import expanded
from simnas.support.grant import free_memory
from simnas.support.tensors import load_tensors, save_tensors
from simnas.support.torch_state import choose_device, restore_training, seeded, training_state
from simnas.training.augmentation import cropped_and_flipped, cut_out
from simnas.training.checkpoint_names import checkpoint_names
from simnas.training.classifier import Blueprint, Classifier
from simnas.training.images.data import ImageData
from simnas.training.images.labelled import Labelled
from simnas.training.images.scale import is_on_other_scale, range_of
from simnas.training.nets.building import LEAST_WIDTH, depth_for, known_cell
from simnas.training.recipes import PRESETS, TrainingRecipe

SECONDS_BETWEEN_CHECKPOINTS = 10  # An epoch that ends sooner after the last one is not stored.
_SECONDS_BEFORE_PROGRESS_BAR = 3
_WEIGHTS_STREAM, _EPOCH_STREAM = 0, 1  # These keep the two uses of the seed independent.
# Validation uses batch norm's running statistics, which take this many batches to forget their
# start. A shorter training would score as if it guessed, so it measures them in an extra pass.
_BATCHES_TO_SETTLE = 30
_BYTES_PER_PARAMETER = 2 * 4  # Training adds a gradient and a momentum, in single precision.
_GIGABYTE = 2**30


@dataclass(frozen=True)
class Progress:
    """The epochs that a checkpoint has behind it, and the seconds that they took."""

    epochs: int = 0
    seconds: float = 0


class Trainer:
    """An objective that trains a cell's network, and returns its validation accuracy.

    Its method `epochs` is an objective too, which lets a search stop poor trainings early.

    - `data` is an `ImageData`, or a path that `ImageData.load` reads.
    - `preset` is "quick" or "darts". Further keywords change the fields of its `TrainingRecipe`.
    - `seed` decides the first weights, the batches and the augmentation, and how a path's images
      are split.
    - `device` is a name such as "cpu" or "cuda:1". By default it is a GPU, if there is one.
    - `checkpoints` is a folder. With it, a stopped training goes on from its last stored epoch.
    """

    direction = "maximize"
    """The direction that a `Search` of these accuracies takes, unless it is given one."""

    def __init__(
        self,
        data: ImageData | str | PathLike[str],
        preset: str = "quick",
        *,
        seed: int = 0,
        device: str | None = None,
        checkpoints: str | PathLike[str] | None = None,
        **changes: Any,
    ) -> None:
        if preset not in PRESETS:
            raise unknown("preset", preset, PRESETS)
        recipe, self._final_epochs = PRESETS[preset]
        self.recipe = _checked(recipe.updated(changes))
        self.data = data if isinstance(data, ImageData) else ImageData.load(data, seed=seed)
        self.seed, self.device = seed, choose_device(device)
        self._checkpoints = None if checkpoints is None else expanded(checkpoints)
        channels = self.data.train.pixels.swapaxes(0, 1)
        self._mean = [float(channel.mean(dtype=np.float64)) for channel in channels]
        # A channel that never varies is divided by 1.
        self._deviation = [float(channel.std(dtype=np.float64)) or 1.0 for channel in channels]
        self._pixel_range = range_of(self.data.train.pixels)
        self.check_scale(self.data.valid, "validation")

    @property
    def results_identity(self) -> str:
        """What a journal knows these trainings by. The device and the checkpoints play no part."""
        usual = asdict(TrainingRecipe())
        # Only the changes count, so that a later release can add a setting.
        changes = {name: own for name, own in asdict(self.recipe).items() if own != usual[name]}
        return f"{self.data.digest} {sorted(changes.items())}"

    def __call__(self, cell: Cell) -> float:
        classifier = self._train(cell, self.recipe, self.data.train)
        return classifier.accuracy(self.data.valid, check_scale=False)

    def epochs(self, cell: Cell, **changes: Any) -> Generator[dict[str, float], None, None]:
        """Yield the "step", the validation "accuracy" and the "seconds" so far after each epoch.

        Keywords change the recipe. A training that goes on from a checkpoint begins with that
        checkpoint's epoch.
        """
        recipe = _checked(self.recipe.updated(changes))
        with closing(self._stages(cell, recipe, self.data.train)) as stages:
            for classifier, done in stages:
                accuracy = classifier.accuracy(self.data.valid, check_scale=False)
                yield {"step": done.epochs, "accuracy": accuracy, "seconds": done.seconds}

    def check_scale(self, part: Labelled, name: str) -> None:
        """Refuse images on another scale than the training's, on which any network would guess."""
        if is_on_other_scale(part.pixels, self._mean, self._deviation, self._pixel_range):
            raise InputError(
                f"the {name} images, from {part.pixels.min():.3g} to {part.pixels.max():.3g}, "
                "are on another scale than the training images; scale all of them alike"
            )

    def final_recipe(self, **changes: Any) -> TrainingRecipe:
        """Return the recipe of `retrain`: a trial's, with the final epochs and the `changes`."""
        return _checked(self.recipe.updated({"epochs": self._final_epochs, **changes}))

    def retrain(self, cell: Cell, **changes: Any) -> Classifier:
        """Train the cell afresh and for longer, on the training and validation images together.

        Keywords change the recipe. The classifier's `accuracy(data.test)` then tests it.
        """
        train, valid = self.data.train, self.data.valid
        both = Labelled(
            np.concatenate([train.pixels, valid.pixels]),
            np.concatenate([train.labels, valid.labels]),
        )
        return self._train(cell, self.final_recipe(**changes), both)

    def blueprint(self, cell: Cell, recipe: TrainingRecipe) -> Blueprint:
        """Return what describes the cell's classifier, for these images and that recipe."""
        cell = known_cell(cell)
        channels, height, width = self.data.shape
        return Blueprint(
            cell=str(cell),
            classes=self.data.classes,
            shape=(channels, height, width),
            width=recipe.width or None,
            depth=depth_for(cell, recipe.depth) or None,
            mean=self._mean,
            deviation=self._deviation,
            pixel_range=self._pixel_range,
        )

    def _train(self, cell: Cell, recipe: TrainingRecipe, part: Labelled) -> Classifier:
        *_, (classifier, _) = self._stages(cell, recipe, part)
        return classifier

    def _stages(
        self, cell: Cell, recipe: TrainingRecipe, part: Labelled
    ) -> Generator[tuple[Classifier, Progress], None, None]:
        """Train on `part`, and yield the classifier and its progress after each epoch."""
        started_at = perf_counter()
        classifier = self._new_classifier(cell, recipe)
        optimiser = torch.optim.SGD(
            classifier.parameters(), momentum=recipe.momentum, weight_decay=recipe.weight_decay
        )
        checkpoint = self._checkpoint(classifier.blueprint, recipe, part)
        done = Progress()
        if checkpoint and checkpoint.exists():
            state, done = load_tensors(checkpoint, TRAINING_CHECKPOINT, Progress)
            restore_training(classifier, optimiser, state)
        started_at -= done.seconds
        saved_at = perf_counter()

        pixels, labels = (torch.from_numpy(array).to(self.device) for array in part)
        epochs = tqdm(
            range(done.epochs, recipe.epochs),
            desc="Epochs",
            total=recipe.epochs,
            initial=done.epochs,
            leave=False,
            delay=_SECONDS_BEFORE_PROGRESS_BAR,
        )
        try:
            if done.epochs:
                yield classifier.eval(), done
            for epoch in epochs:
                # Each epoch has its own seed, so a resumed training draws as an unbroken one would.
                with seeded(self.device, self.seed, _EPOCH_STREAM, epoch):
                    _train_epoch(classifier, optimiser, pixels, labels, recipe, epoch)
                done = Progress(epochs=epoch + 1, seconds=perf_counter() - started_at)
                if checkpoint and perf_counter() - saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
                    saved_at = perf_counter()
                    state = training_state(classifier, optimiser)
                    save_tensors(checkpoint, TRAINING_CHECKPOINT, state, done)
                yield classifier.eval(), done
        except GeneratorExit as closed:
            if _is_interruption(closed):
                raise
        finally:
            epochs.close()
        if checkpoint:
            checkpoint.unlink(missing_ok=True)

    def _new_classifier(self, cell: Cell, recipe: TrainingRecipe) -> Classifier:
        """Return an untrained classifier on the device, with weights drawn from the seed."""
        blueprint = self.blueprint(cell, recipe)
        with seeded(self.device, self.seed, _WEIGHTS_STREAM):
            if self.device.type == "cpu":
                _check_memory(blueprint, min(recipe.batch, len(self.data.train.labels)))
            return Classifier(blueprint, auxiliary=recipe.auxiliary > 0).to(self.device)

    def _checkpoint(
        self, blueprint: Blueprint, recipe: TrainingRecipe, part: Labelled
    ) -> Path | None:
        """Return the path of this training's checkpoint, or None if none are kept."""
        if self._checkpoints is None:
            return None
        names = checkpoint_names(self.data.digest, blueprint, recipe, self.seed, len(part.labels))
        current, earlier = (self._checkpoints / name for name in names)
        return earlier if earlier.exists() else current


def _is_interruption(closed: BaseException | None) -> bool:
    """Say whether a training is closed by an error or Ctrl-C, and so will want its checkpoint."""
    while isinstance(closed, GeneratorExit):
        closed = closed.__context__
    return closed is not None


def _checked(recipe: TrainingRecipe) -> TrainingRecipe:
    """Return the recipe, unless it is too narrow for some cell that a search may propose."""
    if 0 < recipe.width < LEAST_WIDTH:
        raise InputError(f"width must be {LEAST_WIDTH} or more, not {recipe.width}")
    return recipe


def _train_epoch(
    classifier: Classifier,
    optimiser: torch.optim.Optimizer,
    pixels: Tensor,
    labels: Tensor,
    recipe: TrainingRecipe,
    epoch: int,
) -> None:
    """Make one pass over the images in a random order, and raise if the loss is not finite.

    `pixels` has the shape (count, channels, height, width), and `labels` the shape (count,).
    """
    elapsed = epoch / recipe.epochs  # It drives the schedules of the rate and of dropped paths.
    optimiser.param_groups[0]["lr"] = recipe.rate * (1 + cos(pi * elapsed)) / 2
    classifier.train()
    total_loss = torch.zeros((), device=pixels.device)
    # The batches are of even size, as batch norm cannot learn from a last one of a single image.
    batches = recipe.batches(len(labels))
    for rows in torch.randperm(len(labels), device=pixels.device).tensor_split(batches):
        moved = cropped_and_flipped(pixels[rows], recipe)
        images = cut_out(classifier.normalised(moved), recipe)
        heads = classifier.network.heads(images, recipe.drop_path * elapsed)
        main, *others = (functional.cross_entropy(logits, labels[rows]) for logits in heads)
        loss = main + recipe.auxiliary * sum(others)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(classifier.parameters(), recipe.clip)
        optimiser.step()
        total_loss += loss.detach()
    if not total_loss.isfinite():
        raise FloatingPointError(f"the network diverged in epoch {epoch + 1}; lower the rate")
    if batches * recipe.epochs < _BATCHES_TO_SETTLE:
        parts = torch.randperm(len(labels), device=pixels.device).tensor_split(batches)
        update_bn((pixels[rows] for rows in parts), classifier)


def _check_memory(blueprint: Blueprint, batch: int) -> None:
    """Raise a `MemoryError` if training on batches of this size would not fit.

    Linux kills a process that outgrows the memory, which would end the whole search.
    """
    kept_for_backward: dict[int, Tensor] = {}

    def keep(tensor: Tensor) -> Tensor:
        return kept_for_backward.setdefault(id(tensor), tensor)

    # Tensors on the meta device have shapes but no contents, so this pass takes no memory.
    with torch.device("meta"), torch.autograd.graph.saved_tensors_hooks(keep, lambda kept: kept):
        classifier = Classifier(blueprint)
        classifier(torch.empty(batch, *blueprint.shape))
    needed = sum(tensor.nbytes for tensor in kept_for_backward.values())
    needed += _BYTES_PER_PARAMETER * classifier.parameter_count
    free = free_memory()
    if needed > free:
        raise MemoryError(
            f"the network needs {needed / _GIGABYTE:,.1f} GB of memory, and "
            f"{free / _GIGABYTE:.1f} are free; lower the width, depth or batch"
        )
