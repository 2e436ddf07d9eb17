"""The simulation of NAS-Bench-301, which `tools/fit_nb301_simulation.py` fits.

A small neural network imitates two public models of the benchmark's trainings, and a linear model
corrects it towards the official model. Fixed random effects, of each genotype and of pairs of
edges, give it many local optima, and it levels off where the official one does.
"""

from math import exp
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simnas.benchmarks.base import SCORE_COLUMNS, SECONDS, VALID, Source
from simnas.benchmarks.conversion import file_digest
from simnas.benchmarks.fixed_draws import fixed_draw
from simnas.benchmarks.modelled import DEVIATION, Modelled
from simnas.spaces.base import Space
from simnas.spaces.darts.graph import (
    CELL_EDGES,
    EDGES,
    INPUTS,
    NODES,
    OPERATION,
    OPERATION_COUNT,
    POSSIBLE_EDGES,
    SOURCE,
    edge_number,
    unpack,
)
from simnas.support.arrays import Floats, Ints
from simnas.support.jit import kernel

MODEL_PATH = Path(__file__).with_suffix(".npz")
_CELLS = 2  # A genotype has a normal cell and a reduction cell.
_MAX_POOL, _AVERAGE_POOL, _SKIP, _SEPARABLE_3X3, _SEPARABLE_5X5 = range(5)
# An edge's *kind* numbers its cell, its two ends and its operation together.
EDGE_KINDS = _CELLS * POSSIBLE_EDGES * OPERATION_COUNT

# These say where each part of a cell's counts starts. The count of each operation comes first.
# The last four parts each hold _STEPS flags, which say whether a count is above 0, 1, 2 and so on.
_STEPS = 5
_FROM_INPUTS = OPERATION_COUNT
_SOURCE_USES = _FROM_INPUTS + OPERATION_COUNT
_DEPTH = _SOURCE_USES + INPUTS + NODES - 1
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

Packed = NDArray[np.void]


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

    def packed(self) -> Packed:
        """Return an array of one record with the same fields, which is what the kernels take.

        It crosses into a kernel faster than seven fields, and its type tells the compiler the
        layers' sizes.
        """
        fields = [(name, float, np.shape(value)) for name, value in self._asdict().items()]
        return np.array([tuple(self)], fields)


class Simulated301(Modelled):
    """The benchmark that stands in for the official model when that has not been downloaded."""

    def __init__(self, space: Space) -> None:
        label = (
            "simnas's built-in simulation of NAS-Bench-301 (simulated scores, not the benchmark's)"
        )
        source = Source(label, file_digest(MODEL_PATH), builtin=True, has_test=False)
        super().__init__(space, source)
        with np.load(MODEL_PATH) as file:
            self._packed = Model(**file).packed()

    def predict(self, keys: Ints) -> Floats:
        return simulate(self._packed, keys)

    def predict_one(self, key: int) -> tuple[float, float, float]:
        return _simulate_one(self._packed, key)


@kernel
def simulate(packed: Packed, keys: Ints) -> Floats:
    """Return a row for each genotype's key: its mean accuracy, the noise, and its seconds."""
    scores = np.empty((len(keys), SCORE_COLUMNS))
    for row, key in enumerate(keys):
        accuracy, noise, seconds = _simulate_one(packed, key)
        scores[row, VALID], scores[row, DEVIATION], scores[row, SECONDS] = accuracy, noise, seconds
    return scores


@kernel
def _simulate_one(packed: Packed, key: int) -> tuple[float, float, float]:
    model = packed[0]
    edges = unpack(key)
    kinds = edge_kinds(edges)
    first_accuracy, second_accuracy, log_seconds = _network(model, kinds)

    # This is `linear_inputs` times their weights, without the many flags that are 0.
    percent = model.linear[INTERCEPT]
    percent += first_accuracy * model.linear[FIRST_ACCURACY]
    percent += second_accuracy * model.linear[SECOND_ACCURACY]
    for at in range(EDGES):
        percent += model.linear[_KIND_FLAGS + kinds[at]]
    counts = _counts(edges)
    for at in range(_CELLS * _COUNTS_PER_CELL):
        percent += counts[at] * model.linear[_COUNTS + at]

    percent += model.roughness * _UNIFORM_WIDTH * (fixed_draw(key, 0) - 0.5)
    for at in range(EDGES):
        for earlier in range(at):
            percent += model.pairs[kinds[at], kinds[earlier]]
    if percent > KNEE:
        percent = KNEE + (CEILING - KNEE) * np.tanh((percent - KNEE) / (CEILING - KNEE))
    return percent / 100, model.noise, exp(log_seconds)


def linear_inputs(packed: Packed, key: int) -> Floats:
    """Return the linear model's inputs for a genotype's key."""
    edges = unpack(key)
    kinds = edge_kinds(edges)
    inputs = np.zeros(LINEAR_INPUTS)
    inputs[INTERCEPT] = 1
    inputs[FIRST_ACCURACY], inputs[SECOND_ACCURACY], _ = _network(packed[0], kinds)
    inputs[_KIND_FLAGS + kinds] = 1
    inputs[_COUNTS:] = _counts(edges)
    return inputs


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
def _network(model: Model, kinds: Ints) -> tuple[float, float, float]:
    """Return the network's two accuracies and its log of the seconds, for those kinds of edge."""
    first, second, third = model.first, model.second, model.third
    wide, narrow = np.zeros(first.shape[1]), np.zeros(second.shape[1])
    _add_row(wide, first, len(first) - 1, 1.0)
    for kind in kinds:
        _add_row(wide, first, kind, 1.0)

    # The ReLU silences half of the units. They are sifted out without a branch to mispredict.
    active, count = np.empty(len(wide), np.int64), 0
    for unit in range(len(wide)):
        active[count] = unit
        count += wide[unit] > 0
    _add_row(narrow, second, len(second) - 1, 1.0)
    for unit in active[:count]:
        _add_row(narrow, second, unit, wide[unit])

    first_accuracy, second_accuracy, log_seconds = third[-1, 0], third[-1, 1], third[-1, 2]
    for unit in range(len(narrow)):
        activity = max(narrow[unit], 0.0)
        first_accuracy += activity * third[unit, 0]
        second_accuracy += activity * third[unit, 1]
        log_seconds += activity * third[unit, 2]
    return first_accuracy, second_accuracy, log_seconds


@kernel
def _add_row(totals: Floats, weights: Floats, row: int, factor: float) -> None:
    """Add `factor * weights[row]` to `totals`, without the temporary arrays of that expression."""
    for column in range(weights.shape[1]):
        totals[column] += factor * weights[row, column]


@kernel
def _counts(edges: Ints) -> Floats:
    """Return the counts of both cells, one after the other."""
    counts = np.zeros(_CELLS * _COUNTS_PER_CELL)
    for cell in range(_CELLS):
        _count(edges[cell * CELL_EDGES :], counts[cell * _COUNTS_PER_CELL :])
    return counts


@kernel
def _count(edges: Ints, counts: Floats) -> None:
    """Fill `counts`, which starts as zeros, from the cell whose rows come first in `edges`."""
    depths = np.zeros(INPUTS + NODES, np.int64)
    for at in range(CELL_EDGES):
        source, operation = edges[at, SOURCE], edges[at, OPERATION]
        target = INPUTS + at // 2
        counts[operation] += 1
        counts[_FROM_INPUTS + operation] += source < INPUTS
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
