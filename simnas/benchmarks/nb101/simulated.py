"""The simulation of NAS-Bench-101, which `tools/fit_nb101_simulation.py` fits.

A neural network predicts a cell's *standing*: its rank by test accuracy, as a normal score. The
real table is more rugged than that prediction, so each cell also gets a fixed draw from the real
residuals. Each repeat's validation accuracy is the test accuracy plus a *gap*, drawn likewise.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from simnas.benchmarks.base import SCORE_COLUMNS, SECONDS, TEST, VALID, Source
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
_LOWEST_GAP_ORIGIN = 0.85
_LOWEST_ACCURACY = 0.09  # This is about what guessing scores on CIFAR-10.
_CELLS_AT_ONCE = 8192
# These are the streams of a cell's fixed draws. Each repeat has one of its own.
_RESIDUAL_STREAM, _SHARED_LUCK_STREAM, _FIRST_REPEAT_STREAM = range(3)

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
    """Return the accuracy that a repeat's gap is measured from, for each mean test accuracy.

    A very low mean comes from repeats that diverged, and says little about the others.
    """
    return np.maximum(test, _LOWEST_GAP_ORIGIN)


def network_outputs(model: Model, keys: Ints) -> Floats:
    """Return a row for each cell: its standing before the residual, and the log of its seconds."""
    parts = np.array_split(keys, len(keys) // _CELLS_AT_ONCE + 1)
    return np.vstack([forward(model, model_inputs(part)) for part in parts])


def simulate(model: Model, keys: Ints) -> Floats:
    """Return the simulated scores, indexed by cell, repeat and column."""
    standing, log_seconds = network_outputs(model, keys).T
    residual_luck = _normal(keys, _RESIDUAL_STREAM)
    residual = _draw(model["residual_bins"], model["residuals"], standing, residual_luck)
    test = np.interp(standing + residual, model["standings"], model["accuracies"])

    scores = np.empty((len(keys), REPEATS, SCORE_COLUMNS))
    scores[:, :, TEST] = test[:, None]
    scores[:, :, SECONDS] = np.exp(log_seconds)[:, None]

    # A cell's repeats share part of their luck, so that they are as alike as the real ones.
    correlation = float(model["repeat_correlation"])
    shared_luck = correlation**0.5 * _normal(keys, _SHARED_LUCK_STREAM)
    ceiling = model["ceilings"][np.searchsorted(model["gap_bins"], test)]
    for repeat in range(REPEATS):
        own_luck = (1 - correlation) ** 0.5 * _normal(keys, _FIRST_REPEAT_STREAM + repeat)
        gap = _draw(model["gap_bins"], model["gaps"], test, shared_luck + own_luck)
        scores[:, repeat, VALID] = np.clip(gap_origin(test) + gap, _LOWEST_ACCURACY, ceiling)
    return scores


def _draw(bin_edges: Floats, quantiles: Floats, values: Floats, luck: Floats) -> Floats:
    """Return a draw for each of `values`, from the distribution of the bin that it falls in.

    Each row of `quantiles` holds one bin's distribution, at evenly spaced levels. `luck` holds a
    standard normal number for each value, which picks the level.
    """
    drawn = np.empty(len(values))
    bins = np.searchsorted(bin_edges, values)
    level_count = quantiles.shape[1]
    levels = (np.arange(level_count) + 0.5) / level_count
    for number, distribution in enumerate(quantiles):
        inside = bins == number
        drawn[inside] = np.interp(ndtr(luck[inside]), levels, distribution)
    return drawn


def _normal(keys: Ints, stream: int) -> Floats:
    """Return a fixed standard normal number for each key."""
    return ndtri(fixed_draws(keys, stream))
