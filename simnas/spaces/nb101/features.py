"""The 412 substructures of a NAS-Bench-101 cell (the paper's Section IV-B)."""

import numpy as np

from simnas.spaces.base import NO_FEATURE, UNIT
from simnas.spaces.graph_measures import level, measure_count, measure_graph
from simnas.spaces.nb101.graph import (
    INPUT,
    OUTPUT,
    edge_bit,
    in_degree,
    interior_count,
    operation,
    out_degree,
    predecessors,
)
from simnas.spaces.nb101.size import parameter_count
from simnas.support.arrays import Ints, Levels
from simnas.support.jit import kernel

# Where each group of bits starts. Paths come first: 3^0 + ... + 3^5 operation sequences.
IN_DEGREES = 364
OUT_DEGREES = IN_DEGREES + 3 * 6
INPUT_DEGREE = OUT_DEGREES + 3 * 6
OUTPUT_DEGREE = INPUT_DEGREE + 6
FEATURE_COUNT = OUTPUT_DEGREE + 6

NO_PATH = -1
_MOST_FEATURES = 8 + 2 * 5 + 2  # nine edges allow eight paths


@kernel
def path_number(key: int, visited: int) -> int:
    """The bit of the path through exactly the slots in the mask `visited`, or NO_PATH."""
    number, weight, previous = 0, 1, INPUT
    for slot in range(1, OUTPUT):
        if visited >> slot & 1:
            if not key & edge_bit(previous, slot):
                return NO_PATH
            number += weight * operation(key, slot)
            weight, previous = 3 * weight, slot
    return number if key & edge_bit(previous, OUTPUT) else NO_PATH


@kernel
def feature_table(keys: Ints) -> Ints:
    table = np.full((len(keys), _MOST_FEATURES), NO_FEATURE, np.int64)
    for row, key in enumerate(keys):
        interior = interior_count(key)
        table[row, 0] = INPUT_DEGREE + out_degree(key, INPUT) - 1
        table[row, 1] = OUTPUT_DEGREE + in_degree(key, OUTPUT) - 1
        column = 2
        for slot in range(1, interior + 1):
            group = 6 * (operation(key, slot) - 1)
            table[row, column] = IN_DEGREES + group + in_degree(key, slot) - 1
            table[row, column + 1] = OUT_DEGREES + group + out_degree(key, slot) - 1
            column += 2
        for visited in range(0, 2 << interior, 2):
            path = path_number(key, visited)
            if path != NO_PATH:
                table[row, column] = path
                column += 1
    return table


@kernel
def measure_table(keys: Ints, sets: Ints) -> Levels:
    """For the Gaussian process: the graph's measures, its degrees, and the network's size."""
    start, features = measure_count(sets, 3), feature_table(keys)
    levels = np.zeros((len(keys), start + FEATURE_COUNT - IN_DEGREES + 1), np.uint8)
    labels, sources = np.empty(OUTPUT + 1, np.int64), np.empty(OUTPUT + 1, np.int64)
    for row, key in enumerate(keys):
        size = interior_count(key) + 2
        for node in range(size):
            slot = node if node < size - 1 else OUTPUT
            labels[node], sources[node] = operation(key, slot), predecessors(key, slot)
        measure_graph(labels[:size], sources[:size], sets, 3, levels[row])
        for feature in features[row]:
            if feature >= IN_DEGREES:
                levels[row, start + feature - IN_DEGREES] = UNIT
        levels[row, -1] = level(2 * np.log2(parameter_count(key) / 2e5))
    return levels
