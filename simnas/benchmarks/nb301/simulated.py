"""The simulation of NAS-Bench-301, which `tools/fit_nb301_simulation.py` fits.

A small neural network imitates two public models of the benchmark's trainings, and a linear model
corrects it towards the official model. Fixed random effects, of each genotype and of pairs of
edges, give it many local optima, and it levels off where the official one does.
"""

from math import exp
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simnas.benchmarks.base import Source
from simnas.benchmarks.conversion import file_digest
from simnas.benchmarks.fixed_draws import fixed_draw
from simnas.benchmarks.modelled import Modelled
from simnas.spaces.base import Space
from simnas.spaces.darts.graph import EDGES, NODES, OPERATION, SOURCE, edge_number, unpack
from simnas.support.arrays import Floats, Ints
from simnas.support.jit import kernel

MODEL_PATH = Path(__file__).with_suffix(".npz")
EDGE_KINDS = 2 * 14 * 7  # a cell, an edge and an operation
_COUNTS = 40  # of each cell
LINEAR_INPUTS = 3 + EDGE_KINDS + 2 * _COUNTS

# In percent. The knee is where our sample of official values thins out.
KNEE, CEILING = 94.2, 95.15


class Model(NamedTuple):
    """Each layer's last row is its bias."""

    first: Floats
    second: Floats
    third: Floats  # to two accuracies, and the log of the seconds
    linear: Floats
    pairs: Floats
    roughness: float  # the standard deviation of a genotype's own effect
    noise: float


class Simulated301(Modelled):
    def __init__(self, space: Space) -> None:
        label = (
            "simnas's built-in simulation of NAS-Bench-301 (simulated scores, not the benchmark's)"
        )
        super().__init__(space, Source(label, file_digest(MODEL_PATH), True, has_test=False))
        with np.load(MODEL_PATH) as file:
            arrays = [file[name].astype(np.float64) for name in Model._fields[:-2]]
            self._model = Model._make([*arrays, float(file["roughness"]), float(file["noise"])])

    def predict(self, keys: Ints) -> Floats:
        return _simulate_apart(keys, *self._model)


@kernel
def _simulate_apart(keys: Ints, *parts: Any) -> Floats:
    return simulate(Model(*parts), keys)  # apart, the arrays cross into a kernel faster


@kernel
def edge_kinds(edges: Ints) -> Ints:
    kinds = np.empty(EDGES, np.int64)
    for at in range(EDGES):
        edge = 14 * (at // 8) + edge_number(at // 2 % NODES, edges[at, SOURCE])
        kinds[at] = 7 * edge + edges[at, OPERATION]
    return kinds


@kernel
def _layer(inputs: Floats, weights: Floats) -> Floats:
    """ReLU, then a dense layer."""
    outputs = weights[-1].copy()
    for row in range(len(inputs)):
        if inputs[row] > 0:
            for column in range(len(outputs)):
                outputs[column] += inputs[row] * weights[row, column]
    return outputs


@kernel
def describe(model: Model, edges: Ints, inputs: Floats) -> float:
    """Fill in the linear model's inputs. Return the seconds."""
    inputs[:] = 0
    hidden = model.first[-1].copy()
    for kind in edge_kinds(edges):
        inputs[3 + kind] = 1
        for unit in range(len(hidden)):
            hidden[unit] += model.first[kind, unit]
    outputs = _layer(_layer(hidden, model.second), model.third)
    inputs[0], inputs[1], inputs[2] = 1, outputs[0], outputs[1]

    depths = np.zeros(NODES + 2, np.int64)
    for cell in range(2):
        counts = inputs[3 + EDGE_KINDS + cell * _COUNTS :]
        depths[:] = 0
        for slot in range(8):
            source, operation = edges[8 * cell + slot, SOURCE], edges[8 * cell + slot, OPERATION]
            counts[operation] += 1
            counts[7 + operation] += source < 2
            counts[14 + source] += 1
            depths[slot // 2 + 2] = max(depths[slot // 2 + 2], depths[source] + 1)
        counts[19] = depths.sum() / 2
        for step in range(5):
            counts[20 + step] = counts[0] + counts[1] > step  # pools
            counts[25 + step] = counts[0] + counts[1] + counts[2] > step + 1  # without parameters
            counts[30 + step] = counts[3] + counts[4] > step  # separable convolutions
            counts[35 + step] = counts[7 + 2] > step  # skips from an input
    return exp(outputs[2])


@kernel
def simulate(model: Model, keys: Ints) -> Floats:
    scores, inputs = np.empty((len(keys), 3)), np.empty(LINEAR_INPUTS)
    for row, key in enumerate(keys):
        edges = unpack(key)
        seconds, percent = describe(model, edges, inputs), 0.0
        for at in range(LINEAR_INPUTS):
            percent += inputs[at] * model.linear[at]
        percent += model.roughness * 12**0.5 * (fixed_draw(key, 0) - 0.5)
        kinds = edge_kinds(edges)
        for at in range(EDGES):
            for earlier in range(at):
                percent += model.pairs[kinds[at], kinds[earlier]]
        if percent > KNEE:
            percent = KNEE + (CEILING - KNEE) * np.tanh((percent - KNEE) / (CEILING - KNEE))
        scores[row, 0], scores[row, 1], scores[row, 2] = percent / 100, model.noise, seconds
    return scores
