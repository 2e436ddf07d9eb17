"""Pre-trains CATE to predict the masked operations of pairs of cells."""

from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from simnas.cate.cell_sets import pool_keys
from simnas.cate.encoder import Encoder, Pretraining
from simnas.cate.presets import PRESETS, Recipe
from simnas.cate.pretraining.pairs import SIMILARITIES, corrupted, split_into_pairs
from simnas.cate.pretraining.transformer import PairModel
from simnas.cate.tokens import LANGUAGES, MASK
from simnas.support.arrays import Ints
from simnas.support.compatibility import PRETRAINING_CHECKPOINT
from simnas.support.errors import InputError
from simnas.support.tensors import load_tensors, save_tensors
from simnas.support.torch_state import (
    load_weights,
    restore_training,
    seeded,
    training_state,
    weights_of,
)

_RATE, _WEIGHT_DECAY, _WARM_UP_STEPS, _SMOOTHING = 0.001, 0.01, 100, 0.1
_CHECKED_PAIRS, _SCORED_AT_ONCE = 4096, 512
_WEIGHTS, _PAIRS, _ORDER, _STEP, _CHECK = range(5)  # random streams


@dataclass(frozen=True)
class Progress:
    recipe: Recipe
    step: int = 0
    best_loss: float | None = None


class Pretrainer:
    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        self.recipe, self.device, self.preset = recipe, device, PRESETS[recipe.preset]
        self.language = LANGUAGES[recipe.space]
        self.training_pairs, held_out = split_into_pairs(
            pool_keys(recipe.space, recipe.cells),
            SIMILARITIES[recipe.space],
            recipe.pairs == "random",
            np.random.default_rng((recipe.seed, _PAIRS)),
        )
        # The first choose the checkpoint, and the others score it.
        checked = min(_CHECKED_PAIRS, len(held_out) // 2)
        self.checked_pairs, self.scored_pairs = held_out[:checked], held_out[checked:]
        with seeded(device, recipe.seed, _WEIGHTS):
            self.model = PairModel(self.language.operations.stop, self.preset).to(device)
        groups = [
            {
                "params": [p for name, p in self.model.named_parameters() if ("bias" in name) == b],
                "weight_decay": 0 if b else _WEIGHT_DECAY,
            }
            for b in (False, True)
        ]
        self.optimiser = torch.optim.AdamW(groups, _RATE, fused=True)
        self.progress, self.best = Progress(recipe), weights_of(self.model)

    def run(self, checkpoint: Path) -> Encoder:
        """Go on from the checkpoint, if there is one. Return the best held-out encoder."""
        if checkpoint.exists():
            self._resume(checkpoint)
        steps, every = self.recipe.steps, self.preset.checked_every
        with tqdm(total=steps, initial=self.progress.step, unit=" steps", mininterval=1) as bar:
            while (first := self.progress.step) < steps:
                last = min(first + every, steps)
                for step in range(first, last):
                    self._step(step)
                    bar.update()
                bar.set_postfix_str(f"held-out loss {self._check(last):.4f}")
                best = {f"best.{name}": value for name, value in self.best.items()}
                state = {**training_state(self.model, self.optimiser), **best}
                save_tensors(checkpoint, PRETRAINING_CHECKPOINT, state, self.progress)
        load_weights(self.model, self.best)
        return Encoder(weights_of(self.model.cell), self._scored())

    def _resume(self, checkpoint: Path) -> None:
        state, self.progress = load_tensors(checkpoint, PRETRAINING_CHECKPOINT, Progress)
        if self.progress.recipe != self.recipe:
            raise InputError(
                f"{checkpoint} is from other options ({self.progress.recipe}); "
                "give those, or another --out"
            )
        restore_training(self.model, self.optimiser, state)
        self.best = {name: state[f"best.{name}"] for name in self.best}

    def _step(self, step: int) -> None:
        recipe, batch = self.recipe, self.preset.batch
        epoch, place = divmod(step, len(self.training_pairs) // batch)
        # The pairs are shuffled once. Each epoch cuts them into other batches.
        shift = np.random.default_rng((recipe.seed, _ORDER, epoch)).integers(2**31)
        places = shift + place * batch + np.arange(batch)
        falling = (recipe.steps - step) / max(recipe.steps - _WARM_UP_STEPS, 1)
        for group in self.optimiser.param_groups:
            group["lr"] = _RATE * min((step + 1) / _WARM_UP_STEPS, falling)
        with seeded(self.device, recipe.seed, _STEP, step) as rng:
            pairs = self.training_pairs.take(places, axis=0, mode="wrap")
            logits, truth, _ = self._guess(pairs, rng)
            self.optimiser.zero_grad()
            _loss(logits, truth).backward()
        self.optimiser.step()

    def _check(self, step: int) -> float:
        logits, truth, _ = self._guess_held_out(self.checked_pairs)
        loss, best_loss = _loss(logits, truth).item(), self.progress.best_loss or inf
        if loss < best_loss:
            self.best = weights_of(self.model)
        self.progress = replace(self.progress, step=step, best_loss=min(loss, best_loss))
        return loss

    def _scored(self) -> Pretraining:
        """On operations that MASK hid. Inputs, sums and outputs are too easy to guess."""
        logits, truth, shown = self._guess_held_out(self.scored_pairs)
        hidden = (shown == MASK) & (truth >= self.language.operations.start)
        guesses, truth = logits[hidden].argmax(-1), truth[hidden]
        accuracy = (guesses == truth).sum().item() / len(truth)
        majority = truth.bincount().max().item() / len(truth)
        return Pretraining(self.recipe, self.preset.heads, accuracy, majority, len(truth))

    @torch.no_grad()
    def _guess_held_out(self, pairs: Ints) -> list[Tensor]:
        rng = np.random.default_rng((self.recipe.seed, _CHECK))
        self.model.eval()
        starts = range(0, len(pairs), _SCORED_AT_ONCE)
        parts = [self._guess(pairs[first : first + _SCORED_AT_ONCE], rng) for first in starts]
        self.model.train()
        return [torch.cat(column) for column in zip(*parts, strict=True)]

    def _guess(self, pairs: Ints, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """For each selected node: the model's logits, the true token and the one it was shown."""
        numbers = self.language.first_graphs(pairs.ravel())
        graphs = self.language.graphs(numbers, self.recipe.mask)
        arrays = (*graphs, *corrupted(graphs.tokens, self.language.operations.stop, rng))
        truth, visible, shown, selected = (torch.from_numpy(a).to(self.device) for a in arrays)
        return self.model(shown, visible)[selected], truth[selected], shown[selected]


def _loss(logits: Tensor, truth: Tensor) -> Tensor:
    return functional.cross_entropy(logits, truth, label_smoothing=_SMOOTHING)
