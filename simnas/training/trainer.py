"""Trains a cell's network on a user's images. A `Trainer` is an objective for `Search`."""

from dataclasses import dataclass
from math import cos, pi
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import psutil
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from simnas.benchmarks.base import Score
from simnas.spaces.base import Cell
from simnas.spaces.darts.space import DartsCell
from simnas.support.compatibility import TRAINING_CHECKPOINT
from simnas.support.errors import InputError, unknown
from simnas.support.sources import digest_of
from simnas.support.tensors import load_tensors, save_tensors
from simnas.support.torch_state import choose_device, restore_training, seeded, training_state
from simnas.training.augmentation import cropped_and_flipped, cut_out
from simnas.training.classifier import Blueprint, Classifier
from simnas.training.images.data import ImageData
from simnas.training.images.labelled import Labelled
from simnas.training.nets.building import LEAST_WIDTH, known_cell
from simnas.training.recipes import PRESETS, TrainingRecipe

SECONDS_BETWEEN_CHECKPOINTS = 10  # at least
_LEAST_DARTS_DEPTH = 3  # a normal cell and the two reductions


@dataclass(frozen=True)
class Progress:
    epochs: int = 0
    seconds: float = 0


class Trainer:
    """Called with a cell, it trains on the training images and returns the validation accuracy.

    `preset` is "quick" or "darts", and keywords change its recipe. With a folder for
    `checkpoints`, a training that was stopped goes on from its last stored epoch.
    """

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
        self._checkpoints = None if checkpoints is None else Path(checkpoints).expanduser()
        channels = self.data.train.pixels.swapaxes(0, 1)
        self._mean = [float(channel.mean(dtype=np.float64)) for channel in channels]
        self._deviation = [float(channel.std(dtype=np.float64)) or 1.0 for channel in channels]

    def __call__(self, cell: Cell) -> float:
        return self.score(cell).valid

    def score(self, cell: Cell) -> Score:
        """The validation accuracy, and the seconds of training, those before a stop included."""
        classifier, seconds = self._train(cell, self.recipe, self.data.train)
        return Score(classifier.accuracy(self.data.valid), None, seconds)

    def final_recipe(self, **changes: Any) -> TrainingRecipe:
        return _checked(self.recipe.updated({"epochs": self._final_epochs, **changes}))

    def retrain(self, cell: Cell, **changes: Any) -> Classifier:
        """For longer, on the training and validation images. `accuracy(data.test)` tests it."""
        both = Labelled(*map(np.concatenate, zip(self.data.train, self.data.valid, strict=True)))
        return self._train(cell, self.final_recipe(**changes), both)[0]

    def _train(
        self, cell: Cell, recipe: TrainingRecipe, part: Labelled
    ) -> tuple[Classifier, float]:
        start, classifier = perf_counter(), self._new_classifier(cell, recipe)
        optimiser = torch.optim.SGD(
            classifier.parameters(), momentum=recipe.momentum, weight_decay=recipe.weight_decay
        )
        identity = repr((classifier.blueprint, recipe, self.seed, len(part.labels)))
        checkpoint, done = self._checkpoint(identity), Progress()
        if checkpoint and checkpoint.exists():
            state, done = load_tensors(checkpoint, TRAINING_CHECKPOINT, Progress)
            restore_training(classifier, optimiser, state)
        start, saved = start - done.seconds, perf_counter()
        pixels, labels = (torch.from_numpy(array).to(self.device) for array in part)
        epochs = range(done.epochs, recipe.epochs)
        for epoch in tqdm(epochs, "Epochs", recipe.epochs, False, initial=done.epochs, delay=3):
            with seeded(self.device, self.seed, 1, epoch):
                _train_epoch(classifier, optimiser, pixels, labels, recipe, epoch)
            if checkpoint and perf_counter() - saved >= SECONDS_BETWEEN_CHECKPOINTS:
                saved, state = perf_counter(), training_state(classifier, optimiser)
                save_tensors(
                    checkpoint, TRAINING_CHECKPOINT, state, Progress(epoch + 1, saved - start)
                )
        if checkpoint:
            checkpoint.unlink(missing_ok=True)
        return classifier.eval(), perf_counter() - start

    def _new_classifier(self, cell: Cell, recipe: TrainingRecipe) -> Classifier:
        cell, depth, (channels, height, width) = known_cell(cell), recipe.depth, self.data.shape
        if depth and isinstance(cell, DartsCell):
            depth = max(depth, _LEAST_DARTS_DEPTH)
        blueprint = Blueprint(
            str(cell), self.data.classes, (channels, height, width), recipe.width or None,
            depth or None, self._mean, self._deviation,
        )  # fmt: skip
        with seeded(self.device, self.seed, 0):
            if self.device.type == "cpu":
                _check_memory(blueprint, min(recipe.batch, len(self.data.train.labels)))
            return Classifier(blueprint, auxiliary=recipe.auxiliary > 0).to(self.device)

    def _checkpoint(self, identity: str) -> Path | None:
        if self._checkpoints is None:
            return None
        name = digest_of([f"{self.data.digest} {identity}".encode()])
        return self._checkpoints / f"{name}.checkpoint"


def _checked(recipe: TrainingRecipe) -> TrainingRecipe:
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
    elapsed = epoch / recipe.epochs
    optimiser.param_groups[0]["lr"] = recipe.rate * (1 + cos(pi * elapsed)) / 2
    classifier.train()
    total = torch.zeros((), device=pixels.device)
    # Even batches, as batch norm cannot learn from a last one of a single image.
    batches = min(-(-len(labels) // recipe.batch), len(labels) // 2)
    for rows in torch.randperm(len(labels), device=pixels.device).tensor_split(batches):
        images = cut_out(classifier.normalised(cropped_and_flipped(pixels[rows], recipe)), recipe)
        heads = classifier.network.heads(images, recipe.drop_path * elapsed)
        main, *others = (functional.cross_entropy(logits, labels[rows]) for logits in heads)
        loss = main + recipe.auxiliary * sum(others)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(classifier.parameters(), recipe.clip)
        optimiser.step()
        total += loss.detach()
    if not total.isfinite():
        raise FloatingPointError(f"the network diverged in epoch {epoch + 1}; lower the rate")


def _check_memory(blueprint: Blueprint, batch: int) -> None:
    """Linux kills a process that outgrows the memory, which would end the whole search."""
    kept: dict[int, Tensor] = {}
    with (
        torch.device("meta"),  # shapes alone
        torch.autograd.graph.saved_tensors_hooks(lambda t: kept.setdefault(id(t), t), lambda t: t),
    ):
        classifier = Classifier(blueprint)
        classifier(torch.empty(batch, *blueprint.shape))
    needed = sum(tensor.nbytes for tensor in kept.values()) + 2 * 4 * classifier.parameter_count
    if needed > (free := psutil.virtual_memory().available):
        raise MemoryError(
            f"the network needs {needed / 2**30:,.1f} GB of memory, and {free / 2**30:.1f} are "
            "free; lower the width, depth or batch"
        )
