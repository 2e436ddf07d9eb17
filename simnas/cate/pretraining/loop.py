"""Pre-trains CATE to predict the masked operations of pairs of cells."""

from dataclasses import asdict, dataclass, replace
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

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

_RATE, _WEIGHT_DECAY, _WARM_UP_STEPS, _LABEL_SMOOTHING = 0.001, 0.01, 100, 0.1
_CHECKED_PAIRS, _SCORED_AT_ONCE = 4096, 512
# Each use of the seed has a stream of its own, so that a resumed run draws the same numbers.
_WEIGHTS, _PAIRS, _ORDER, _STEP, _CHECK = range(5)
_SHIFT_LIMIT = 2**31
_BEST_PREFIX = "best."  # A checkpoint holds the best weights so far under these names.


@dataclass(frozen=True)
class Progress:
    """The steps that a pre-training has made, and its least held-out loss so far."""

    recipe: Recipe
    step: int = 0
    best_loss: float | None = None


class _Guesses(NamedTuple):
    """The model's logits, the true token and the token shown, for each node to be guessed."""

    logits: Tensor
    truth: Tensor
    shown: Tensor

    def loss(self) -> Tensor:
        return functional.cross_entropy(self.logits, self.truth, label_smoothing=_LABEL_SMOOTHING)


class Pretrainer:
    """One pre-training of the encoder that `recipe` describes, on a PyTorch `device`."""

    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        self.recipe, self.device, self.preset = recipe, device, PRESETS[recipe.preset]
        self.language = LANGUAGES[recipe.space]
        self.training_pairs, held_out = split_into_pairs(
            pool_keys(recipe.space, recipe.cells),
            SIMILARITIES[recipe.space],
            recipe.pairs == "random",
            np.random.default_rng((recipe.seed, _PAIRS)),
        )
        # Some held-out pairs choose the best weights, and the others score them without bias.
        checked = min(_CHECKED_PAIRS, len(held_out) // 2)
        self.checked_pairs, self.scored_pairs = held_out[:checked], held_out[checked:]
        with seeded(device, recipe.seed, _WEIGHTS):
            self.model = PairModel(self.language.operations.stop, self.preset).to(device)
        self.optimiser = torch.optim.AdamW(_parameter_groups(self.model), _RATE, fused=True)
        self.progress, self.best = Progress(recipe), weights_of(self.model)

    def run(self, checkpoint: Path) -> Encoder:
        """Return the encoder of least held-out loss. Go on from `checkpoint`, if it exists."""
        if checkpoint.exists():
            self._resume(checkpoint)
        steps, every = self.recipe.steps, self.preset.checked_every
        with tqdm(total=steps, initial=self.progress.step, unit=" steps", mininterval=1) as bar:
            for first in range(self.progress.step, steps, every):
                last = min(first + every, steps)
                for step in range(first, last):
                    self._step(step)
                    bar.update()
                loss = self._check(last)
                bar.set_postfix_str(f"held-out loss {loss:.4f}")
                self._save(checkpoint)
        load_weights(self.model, self.best)
        return Encoder(weights_of(self.model.cell), self._scored())

    def _save(self, checkpoint: Path) -> None:
        best = {_BEST_PREFIX + name: value for name, value in self.best.items()}
        state = {**training_state(self.model, self.optimiser), **best}
        save_tensors(checkpoint, PRETRAINING_CHECKPOINT, state, self.progress)

    def _resume(self, checkpoint: Path) -> None:
        state, self.progress = load_tensors(checkpoint, PRETRAINING_CHECKPOINT, Progress)
        if self.progress.recipe != self.recipe:
            stored, asked = asdict(self.progress.recipe), asdict(self.recipe)
            # Each field of a recipe has the name of the command's option.
            options = [
                f"--{name} {value}" for name, value in stored.items() if value != asked[name]
            ]
            raise InputError(
                f"{checkpoint} is from other options; give {' '.join(options)} to go on from it, "
                "or another --out to start anew"
            )
        restore_training(self.model, self.optimiser, state)
        self.best = {name: state[_BEST_PREFIX + name] for name in self.best}

    def _step(self, step: int) -> None:
        """Learn from one batch. The rate rises during the warm-up, and then falls to zero."""
        rising = (step + 1) / _WARM_UP_STEPS
        falling = (self.recipe.steps - step) / max(self.recipe.steps - _WARM_UP_STEPS, 1)
        for group in self.optimiser.param_groups:
            group["lr"] = _RATE * min(rising, falling)
        with seeded(self.device, self.recipe.seed, _STEP, step) as rng:
            guesses = self._guess(self._batch(step), rng)
            self.optimiser.zero_grad()
            guesses.loss().backward()
        self.optimiser.step()

    def _batch(self, step: int) -> Ints:
        """Return a step's pairs. They are shuffled once, and each epoch starts somewhere else."""
        batch = self.preset.batch
        epoch, place = divmod(step, len(self.training_pairs) // batch)
        shift = np.random.default_rng((self.recipe.seed, _ORDER, epoch)).integers(_SHIFT_LIMIT)
        rows = shift + place * batch + np.arange(batch)
        return self.training_pairs.take(rows, axis=0, mode="wrap")

    def _check(self, step: int) -> float:
        """Return the held-out loss after `step` steps, and keep the weights if it is the least."""
        loss = self._guess_held_out(self.checked_pairs).loss().item()
        best_loss = self.progress.best_loss or inf
        if loss < best_loss:
            self.best = weights_of(self.model)
        self.progress = replace(self.progress, step=step, best_loss=min(loss, best_loss))
        return loss

    def _scored(self) -> Pretraining:
        """Return how well the model guesses the held-out operations that MASK hid.

        Inputs, sums and outputs do not count, as they are too easy to guess.
        """
        logits, truth, shown = self._guess_held_out(self.scored_pairs)
        hidden = (shown == MASK) & (truth >= self.language.operations.start)
        guesses, truth = logits[hidden].argmax(-1), truth[hidden]
        accuracy = (guesses == truth).sum().item() / len(truth)
        majority = truth.bincount().max().item() / len(truth)
        return Pretraining(self.recipe, self.preset.heads, accuracy, majority, len(truth))

    @torch.no_grad()
    def _guess_held_out(self, pairs: Ints) -> _Guesses:
        """Guess without dropout, and with the same tokens hidden in every call."""
        rng = np.random.default_rng((self.recipe.seed, _CHECK))
        self.model.eval()
        starts = range(0, len(pairs), _SCORED_AT_ONCE)
        parts = [self._guess(pairs[first : first + _SCORED_AT_ONCE], rng) for first in starts]
        self.model.train()
        logits, truth, shown = zip(*parts, strict=True)
        return _Guesses(torch.cat(logits), torch.cat(truth), torch.cat(shown))

    def _guess(self, pairs: Ints, rng: np.random.Generator) -> _Guesses:
        """Hide some tokens of the pairs, which are rows of two keys, and let the model guess."""
        numbers = self.language.first_graphs(pairs.ravel())
        graphs = self.language.graphs(numbers, self.recipe.mask)
        shown_tokens, to_guess = corrupted(graphs.tokens, self.language.operations.stop, rng)
        truth, visible, shown, selected = (
            torch.from_numpy(array).to(self.device)
            for array in (graphs.tokens, graphs.visible, shown_tokens, to_guess)
        )
        logits = self.model(shown, visible)
        return _Guesses(logits[selected], truth[selected], shown[selected])


def _parameter_groups(model: PairModel) -> list[dict[str, Any]]:
    """Return the weights, which decay, and the biases, which do not.

    A checkpoint numbers the optimiser's moments in this order.
    """
    named = list(model.named_parameters())
    weights = [parameter for name, parameter in named if "bias" not in name]
    biases = [parameter for name, parameter in named if "bias" in name]
    return [
        {"params": weights, "weight_decay": _WEIGHT_DECAY},
        {"params": biases, "weight_decay": 0},
    ]
