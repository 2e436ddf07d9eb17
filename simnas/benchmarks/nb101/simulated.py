"""The simulation of NAS-Bench-101, which `tools/fit_nb101_simulation.py` fits.

A neural network predicts a cell's *standing*: its rank by test accuracy, as a normal score. The
real table is more rugged than that prediction, so each cell also gets a fixed draw from the real
residuals.

Validation accuracy is the test accuracy plus a *gap*, drawn likewise. The best of a cell's three
repeats comes first, since the real ones are known for a uniform sample of the cells. Their mean is
drawn to suit it, and then the other two repeats to suit both.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simnas.benchmarks.base import SCORE_COLUMNS, SECONDS, TEST, VALID, Source
from simnas.benchmarks.conversion import converted, file_digest
from simnas.benchmarks.fixed_draws import fixed_draws
from simnas.benchmarks.nb101.inputs import Inputs, model_inputs
from simnas.benchmarks.table import Table, tabulate
from simnas.spaces.base import Space
from simnas.spaces.nb101.space import all_keys
from simnas.support.arrays import Floats, Ints
from simnas.support.disk_cache import Arrays

MODEL_PATH = Path(__file__).with_suffix(".npz")
REPEATS = 3
WIDEST_USUAL_GAP = 0.015  # Beyond this, the best repeat leads because another went wrong.
_LOWEST_GAP_ORIGIN = 0.85
_LOWEST_ACCURACY = 0.09  # This is about what guessing scores on CIFAR-10.
_CELLS_AT_ONCE = 8192
# These are the streams of a cell's fixed draws.
_RESIDUAL_STREAM, _BEST_STREAM, _MEAN_STREAM, _SPLIT_STREAM = range(4)

Model = Mapping[str, NDArray[Any]]


def open_simulated_101(space: Space) -> Table:
    """Return the simulation as a table of every cell, which is computed once and then cached."""
    return Table(space, converted(f"built-in {file_digest(MODEL_PATH)}", _convert))


def _convert() -> tuple[Source, Arrays]:
    with np.load(MODEL_PATH) as model:
        scores = simulate(dict(model), all_keys())
    label = "simnas's built-in simulation of NAS-Bench-101 (simulated scores, not the benchmark's)"
    source = Source(label, file_digest(MODEL_PATH), builtin=True)
    return source, tabulate(np.repeat(all_keys(), REPEATS), scores.reshape(-1, SCORE_COLUMNS))


def gap_origin(test: Floats) -> Floats:
    """Return the accuracy that the best repeat's gap is measured from, for each mean test accuracy.

    A very low mean comes from repeats that diverged, and says little about the others.
    """
    return np.maximum(test, _LOWEST_GAP_ORIGIN)


def network_outputs(model: Model, keys: Ints) -> Floats:
    """Return a row for each cell: its standing before the residual, and the log of its seconds."""
    parts = np.array_split(keys, len(keys) // _CELLS_AT_ONCE + 1)
    return np.vstack([_forward(model, model_inputs(part)) for part in parts])


def _forward(model: Model, values: Inputs) -> Floats:
    """Apply the dense layers `weights0`, `biases0` and so on, with a ReLU between each two."""
    for layer in range(sum(name.startswith("weights") for name in model)):
        if layer > 0:
            np.maximum(values, 0, out=values)
        values = values @ model[f"weights{layer}"].astype(np.float32)
        values += model[f"biases{layer}"]
    return values.astype(np.float64)


def simulate(model: Model, keys: Ints) -> Floats:
    """Return the simulated scores, indexed by cell, repeat and column."""
    standing, log_seconds = network_outputs(model, keys).T
    residual = _draw(model, "residual", standing, fixed_draws(keys, _RESIDUAL_STREAM))
    test = np.interp(standing + residual, model["standings"], model["accuracies"])

    scores = np.empty((len(keys), REPEATS, SCORE_COLUMNS))
    scores[:, :, VALID] = _validation_repeats(model, keys, test)
    scores[:, :, TEST] = test[:, None]
    scores[:, :, SECONDS] = np.exp(log_seconds)[:, None]
    return scores


def _validation_repeats(model: Model, keys: Ints, test: Floats) -> Floats:
    """Return a row for each cell: the validation accuracies of its repeats, from the best."""
    best = gap_origin(test) + _draw(model, "best_gap", test, fixed_draws(keys, _BEST_STREAM))
    best = np.maximum(best, test)
    best_gap = best - test
    mean_share = _draw(model, "mean_share", best_gap, fixed_draws(keys, _MEAN_STREAM))
    mean = test + mean_share * np.minimum(best_gap, WIDEST_USUAL_GAP)

    # No repeat does worse than guessing, which limits the others where some have diverged.
    total = REPEATS * mean
    best = np.minimum(best, total - 2 * _LOWEST_ACCURACY)
    shortfall = REPEATS * best - total
    worst_share = _draw(model, "worst_share", best_gap, fixed_draws(keys, _SPLIT_STREAM))
    worst = np.maximum(best - worst_share * shortfall, _LOWEST_ACCURACY)
    return np.column_stack([best, total - best - worst, worst])


def _draw(model: Model, name: str, values: Floats, levels: Floats) -> Floats:
    """Return a draw for each of `values`, from the distribution of the bin that it falls in.

    Under that `name` the model has the bins' edges, and a row of evenly spaced quantiles for each
    bin. `levels` holds a number between 0 and 1 for each value, which picks the quantile.
    """
    quantiles = model[f"{name}s"].astype(np.float64)
    bins = np.searchsorted(model[f"{name}_bins"], values)
    count = quantiles.shape[1]
    position = np.clip(levels * count - 0.5, 0, count - 1)
    below = np.minimum(position.astype(np.int64), count - 2)
    lower, upper = quantiles[bins, below], quantiles[bins, below + 1]
    return lower + (position - below) * (upper - lower)
