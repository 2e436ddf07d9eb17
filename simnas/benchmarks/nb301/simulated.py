"""The simulation of NAS-Bench-301, which `tools/fit_nb301_simulation.py` fits.

A small neural network imitates two public models of the benchmark's trainings, and a linear model
corrects it towards the official model. Fixed random effects, of each genotype and of pairs of
edges, give it many local optima, and it levels off where the official one does.
"""

from math import exp
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simnas.benchmarks.base import SCORE_COLUMNS, SECONDS, VALID, Source
from simnas.benchmarks.conversion import file_digest
from simnas.benchmarks.fixed_draws import fixed_draw
from simnas.benchmarks.modelled import DEVIATION, Modelled
from simnas.benchmarks.nb301.columns import EDGES_PER_CELL, POSSIBLE_EDGES
from simnas.spaces.base import Space
from simnas.spaces.darts.graph import (
    EDGES,
    NODES,
    OPERATION,
    OPERATION_COUNT,
    SOURCE,
    edge_number,
    unpack,
)
from simnas.support.arrays import Floats, Ints
from simnas.support.jit import kernel

MODEL_PATH = Path(__file__).with_suffix(".npz")
_CELLS = 2  # A genotype has a normal cell and a reduction cell.
_CELL_INPUTS = 2  # They are the sources 0 and 1.
_MAX_POOL, _AVERAGE_POOL, _SKIP, _SEPARABLE_3X3, _SEPARABLE_5X5 = range(5)
# An edge's *kind* numbers its cell, its two ends and its operation together.
EDGE_KINDS = _CELLS * POSSIBLE_EDGES * OPERATION_COUNT

# These say where each part of a cell's counts starts. The count of each operation comes first.
# The last four parts each hold _STEPS flags, which say whether a count is above 0, 1, 2 and so on.
_STEPS = 5
_FROM_INPUTS = OPERATION_COUNT
_SOURCE_USES = _FROM_INPUTS + OPERATION_COUNT
_DEPTH = _SOURCE_USES + _CELL_INPUTS + NODES - 1
_POOLS = _DEPTH + 1
_WITHOUT_PARAMETERS = _POOLS + _STEPS
_SEPARABLES = _WITHOUT_PARAMETERS + _STEPS
_INPUT_SKIPS = _SEPARABLES + _STEPS
_COUNTS_PER_CELL = _INPUT_SKIPS + _STEPS

# The linear model's inputs are a 1, the network's two accuracies, a flag for each kind of edge,
# and the counts of each cell.
INTERCEPT, FIRST_ACCURACY, SECOND_ACCURACY, _KIND_FLAGS = range(4)
_COUNTS = _KIND_FLAGS + EDGE_KINDS
LINEAR_INPUTS = _COUNTS + _CELLS * _COUNTS_PER_CELL

# Above the knee, where our sample of official values thins out, the percentage levels off towards
# the ceiling.
KNEE, CEILING = 94.2, 95.15
_UNIFORM_WIDTH = 12**0.5  # A uniform distribution this wide has a standard deviation of 1.


class Model(NamedTuple):
    """The fitted numbers of the simulation.

    `first`, `second` and `third` are the network's layers, each with its biases as its last row.
    They lead from a flag for each kind of edge to two accuracies and the log of the seconds.
    """

    first: Floats
    second: Floats
    third: Floats
    linear: Floats
    """This holds the weight of each of the linear model's inputs, in percentage points."""
    pairs: Floats
    """This holds the effect of each two kinds of edge together, in percentage points."""
    roughness: float
    """This is the standard deviation of a genotype's own effect, in percentage points."""
    noise: float
    """This is the standard deviation of a query's accuracy, as a fraction."""


class Simulated301(Modelled):
    """The benchmark that stands in for the official model when that has not been downloaded."""

    def __init__(self, space: Space) -> None:
        label = (
            "simnas's built-in simulation of NAS-Bench-301 (simulated scores, not the benchmark's)"
        )
        source = Source(label, file_digest(MODEL_PATH), builtin=True, has_test=False)
        super().__init__(space, source)
        with np.load(MODEL_PATH) as file:
            fields = {name: file[name].astype(np.float64) for name in Model._fields}
        for name in ("roughness", "noise"):
            fields[name] = float(fields[name])
        self._model = Model(**fields)

    def predict(self, keys: Ints) -> Floats:
        return _simulate_from_fields(keys, *self._model)


@kernel
def _simulate_from_fields(keys: Ints, *fields: Any) -> Floats:
    """Call `simulate`. A model's fields cross into a kernel faster one by one than as a tuple."""
    return simulate(Model(*fields), keys)


@kernel
def simulate(model: Model, keys: Ints) -> Floats:
    """Return a row for each genotype's key: its mean accuracy, the noise, and its seconds."""
    scores = np.empty((len(keys), SCORE_COLUMNS))
    inputs = np.empty(LINEAR_INPUTS)
    for row, key in enumerate(keys):
        edges = unpack(key)
        seconds = describe(model, edges, inputs)
        percent = 0.0
        for at in range(LINEAR_INPUTS):
            percent += inputs[at] * model.linear[at]
        percent += model.roughness * _UNIFORM_WIDTH * (fixed_draw(key, 0) - 0.5)
        kinds = edge_kinds(edges)
        for at in range(EDGES):
            for earlier in range(at):
                percent += model.pairs[kinds[at], kinds[earlier]]
        if percent > KNEE:
            percent = KNEE + (CEILING - KNEE) * np.tanh((percent - KNEE) / (CEILING - KNEE))
        scores[row, VALID] = percent / 100
        scores[row, DEVIATION] = model.noise
        scores[row, SECONDS] = seconds
    return scores


@kernel
def describe(model: Model, edges: Ints, inputs: Floats) -> float:
    """Fill `inputs` with the linear model's inputs, and return the seconds of a training.

    `edges` holds the source and the operation of each of a genotype's 16 edges.
    """
    inputs[:] = 0
    hidden = model.first[-1].copy()
    for kind in edge_kinds(edges):
        inputs[_KIND_FLAGS + kind] = 1
        for unit in range(len(hidden)):
            hidden[unit] += model.first[kind, unit]
    first_accuracy, second_accuracy, log_seconds = _layer(_layer(hidden, model.second), model.third)
    inputs[INTERCEPT] = 1
    inputs[FIRST_ACCURACY] = first_accuracy
    inputs[SECOND_ACCURACY] = second_accuracy
    for cell in range(_CELLS):
        cell_edges = edges[cell * EDGES_PER_CELL : (cell + 1) * EDGES_PER_CELL]
        _count(cell_edges, inputs[_COUNTS + cell * _COUNTS_PER_CELL :])
    return exp(log_seconds)


@kernel
def edge_kinds(edges: Ints) -> Ints:
    """Return the kind of each of a genotype's `edges`, given as rows of source and operation."""
    kinds = np.empty(EDGES, np.int64)
    for at in range(EDGES):
        cell, node = divmod(at // 2, NODES)
        edge = POSSIBLE_EDGES * cell + edge_number(node, edges[at, SOURCE])
        kinds[at] = OPERATION_COUNT * edge + edges[at, OPERATION]
    return kinds


@kernel
def _layer(inputs: Floats, weights: Floats) -> Floats:
    """Apply a ReLU and then a dense layer. `weights` has a row for each input, then the biases."""
    outputs = weights[-1].copy()
    for row in range(len(inputs)):
        if inputs[row] > 0:
            for column in range(len(outputs)):
                outputs[column] += inputs[row] * weights[row, column]
    return outputs


@kernel
def _count(edges: Ints, counts: Floats) -> None:
    """Fill `counts`, which starts as zeros, from the source and operation of one cell's `edges`."""
    depths = np.zeros(_CELL_INPUTS + NODES, np.int64)
    for at in range(EDGES_PER_CELL):
        source, operation = edges[at, SOURCE], edges[at, OPERATION]
        target = _CELL_INPUTS + at // 2
        counts[operation] += 1
        counts[_FROM_INPUTS + operation] += source < _CELL_INPUTS
        counts[_SOURCE_USES + source] += 1
        depths[target] = max(depths[target], depths[source] + 1)
    counts[_DEPTH] = depths.sum() / 2

    pools = counts[_MAX_POOL] + counts[_AVERAGE_POOL]
    without_parameters = pools + counts[_SKIP]
    separables = counts[_SEPARABLE_3X3] + counts[_SEPARABLE_5X5]
    input_skips = counts[_FROM_INPUTS + _SKIP]
    for step in range(_STEPS):
        counts[_POOLS + step] = pools > step
        counts[_WITHOUT_PARAMETERS + step] = without_parameters > step + 1
        counts[_SEPARABLES + step] = separables > step
        counts[_INPUT_SKIPS + step] = input_skips > step
