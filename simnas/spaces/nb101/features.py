"""The 412 features of a NAS-Bench-101 cell (the paper's Section IV-B), and its measures.

The first 364 bits are the sequences of up to five operations that a path from input to output can
have. The next 18 say that some vertex has a certain operation and in-degree, and 18 more do so for
out-degrees. The last 12 give the input's out-degree and the output's in-degree.
"""

import numpy as np

from simnas.spaces.base import NO_FEATURE, UNIT
from simnas.spaces.graph_measures import level, measure_count, measure_graph
from simnas.spaces.keyed import INFEASIBLE
from simnas.spaces.nb101.graph import (
    INPUT,
    OPERATION_COUNT,
    OUTPUT,
    edge_bit,
    in_degree,
    interior_count,
    operation,
    out_degree,
    predecessors,
)
from simnas.spaces.nb101.size import parameter_count
from simnas.spaces.wording import degree_name, path_name, sequence_numbered
from simnas.support.arrays import Ints, Levels
from simnas.support.jit import kernel

_DEGREES = 6  # A degree runs from 1 to this.

# Where each group of bits starts. Paths come first: 3^0 + ... + 3^5 operation sequences.
IN_DEGREES = 364
OUT_DEGREES = IN_DEGREES + OPERATION_COUNT * _DEGREES
INPUT_DEGREE = OUT_DEGREES + OPERATION_COUNT * _DEGREES
OUTPUT_DEGREE = INPUT_DEGREE + _DEGREES
FEATURE_COUNT = OUTPUT_DEGREE + _DEGREES

NO_PATH = -1
_MOST_PATHS = 8  # Nine edges allow no more.
_MOST_FEATURES = _MOST_PATHS + 2 * 5 + 2  # Five operations have two degrees each, and the ends one.
_FEWEST_PARAMETERS = 2e5  # The measure of size starts here, just below the smallest network.

_SHORT_NAMES = ("conv3x3", "conv1x1", "maxpool3x3")  # in the order of their codes


def feature_name(bit: int) -> str:
    """Return what a bit stands for, in words."""
    if bit < IN_DEGREES:
        return path_name(sequence_numbered(bit, _SHORT_NAMES))
    groups = [(name, side) for side in ("in", "out") for name in _SHORT_NAMES]
    groups += [("input", "out"), ("output", "in")]
    group, degree_less_one = divmod(bit - IN_DEGREES, _DEGREES)
    name, side = groups[group]
    return degree_name(name, degree_less_one + 1, side)


@kernel
def path_number(key: int, visited: int) -> int:
    """Return the bit of the path through exactly the slots in the mask `visited`, or NO_PATH.

    The bit is the sum of 3^position × operation, whose codes run from 1 to 3.
    """
    number, weight, previous = 0, 1, INPUT
    for slot in range(1, OUTPUT):
        if visited >> slot & 1:
            if not key & edge_bit(previous, slot):
                return NO_PATH
            number += weight * operation(key, slot)
            weight, previous = OPERATION_COUNT * weight, slot
    return number if key & edge_bit(previous, OUTPUT) else NO_PATH


@kernel
def feature_table(keys: Ints) -> Ints:
    """Return a row for each key, with the bits that its cell sets, padded with NO_FEATURE."""
    table = np.full((len(keys), _MOST_FEATURES), NO_FEATURE, np.int64)
    for row, key in enumerate(keys):
        if key == INFEASIBLE:
            continue
        interior = interior_count(key)
        table[row, 0] = INPUT_DEGREE + out_degree(key, INPUT) - 1
        table[row, 1] = OUTPUT_DEGREE + in_degree(key, OUTPUT) - 1
        column = 2
        for slot in range(1, interior + 1):
            group = _DEGREES * (operation(key, slot) - 1)
            table[row, column] = IN_DEGREES + group + in_degree(key, slot) - 1
            table[row, column + 1] = OUT_DEGREES + group + out_degree(key, slot) - 1
            column += 2
        for visited in range(0, 2 << interior, 2):  # every mask of interior slots
            path = path_number(key, visited)
            if path != NO_PATH:
                table[row, column] = path
                column += 1
    return table


@kernel
def measure_table(keys: Ints, sets: Ints) -> Levels:
    """Return a row of levels for each key: its graph's measures, its degree bits and its size.

    `sets` holds the masks that `operation_sets` gives.
    """
    start, features = measure_count(sets, OPERATION_COUNT), feature_table(keys)
    levels = np.zeros((len(keys), start + FEATURE_COUNT - IN_DEGREES + 1), np.uint8)
    labels, sources = np.empty(OUTPUT + 1, np.int64), np.empty(OUTPUT + 1, np.int64)
    for row, key in enumerate(keys):
        size = interior_count(key) + 2
        for node in range(size):
            slot = node if node < size - 1 else OUTPUT
            labels[node], sources[node] = operation(key, slot), predecessors(key, slot)
        measure_graph(labels[:size], sources[:size], sets, OPERATION_COUNT, levels[row])
        for feature in features[row]:
            if feature >= IN_DEGREES:
                levels[row, start + feature - IN_DEGREES] = UNIT
        levels[row, -1] = level(2 * np.log2(parameter_count(key) / _FEWEST_PARAMETERS))
    return levels
