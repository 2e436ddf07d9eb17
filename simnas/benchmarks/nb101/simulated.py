"""The simulation of NAS-Bench-101, which `tools/fit_nb101_simulation.py` fits.

A neural network places a cell among the others. What it cannot explain of the real table, the
ruggedness, is drawn from the real residuals, once and for all for each cell. So are the repeats.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from simnas.benchmarks.base import SECONDS, TEST, VALID, Source
from simnas.benchmarks.conversion import converted, file_digest
from simnas.benchmarks.fixed_draws import fixed_draws
from simnas.benchmarks.nb101.inputs import model_inputs
from simnas.benchmarks.perceptron import forward
from simnas.benchmarks.table import Table, tabulate
from simnas.spaces.base import Space
from simnas.spaces.nb101.space import all_keys
from simnas.support.arrays import Floats, Ints
from simnas.support.disk_cache import Arrays

MODEL_PATH = Path(__file__).with_suffix(".npz")
REPEATS = 3

Model = Mapping[str, NDArray[Any]]


def open_simulated_101(space: Space) -> Table:
    """Return the simulation as a table of every cell, which is computed once and then cached."""
    return Table(space, converted(f"built-in {file_digest(MODEL_PATH)}", _convert))


def _convert() -> tuple[Source, Arrays]:
    with np.load(MODEL_PATH) as model:
        scores = simulate(dict(model), all_keys())
    label = "simnas's built-in simulation of NAS-Bench-101 (simulated scores, not the benchmark's)"
    source = Source(label, file_digest(MODEL_PATH), builtin=True)
    return source, tabulate(np.repeat(all_keys(), REPEATS), scores.reshape(-1, 3))


def gap_origin(test: Floats) -> Floats:
    """What a repeat's gap is measured from. A very low mean comes from repeats that diverged,
    and says little about the others."""
    return np.maximum(test, 0.85)


def network_outputs(model: Model, keys: Ints) -> Floats:
    """For each cell: its smooth standing (a normal score), and the log of its seconds."""
    parts = np.array_split(keys, len(keys) // 8192 + 1)
    return np.vstack([forward(model, model_inputs(part)) for part in parts])


def simulate(model: Model, keys: Ints) -> Floats:
    """Scores by cell, repeat and column."""
    standing, log_seconds = network_outputs(model, keys).T
    residual = _draw(model["residual_bins"], model["residuals"], standing, _normal(keys, 0))
    test = np.interp(standing + residual, model["standings"], model["accuracies"])

    scores = np.empty((len(keys), REPEATS, 3))
    scores[:, :, TEST], scores[:, :, SECONDS] = test[:, None], np.exp(log_seconds)[:, None]
    shared = float(model["repeat_correlation"])
    ceiling = model["ceilings"][np.searchsorted(model["gap_bins"], test)]
    for repeat in range(REPEATS):
        luck = shared**0.5 * _normal(keys, 1) + (1 - shared) ** 0.5 * _normal(keys, 2 + repeat)
        gap = _draw(model["gap_bins"], model["gaps"], test, luck)
        scores[:, repeat, VALID] = np.clip(gap_origin(test) + gap, 0.09, ceiling)
    return scores


def _draw(bins: Floats, quantiles: Floats, values: Floats, luck: Floats) -> Floats:
    """From the distribution, a row of evenly spaced `quantiles`, of the bin of each value."""
    drawn, rows = np.empty(len(values)), np.searchsorted(bins, values)
    levels = (np.arange(quantiles.shape[1]) + 0.5) / quantiles.shape[1]
    for row, distribution in enumerate(quantiles):
        drawn[rows == row] = np.interp(ndtr(luck[rows == row]), levels, distribution)
    return drawn


def _normal(keys: Ints, stream: int) -> Floats:
    return ndtri(fixed_draws(keys, stream))
