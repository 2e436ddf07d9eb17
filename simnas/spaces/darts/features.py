"""The extended path encoding of a DARTS genotype, and its measures for the Gaussian process."""

import numpy as np

from simnas.spaces.base import NO_FEATURE, UNIT
from simnas.spaces.darts.graph import (
    EDGES,
    NODES,
    OPERATION,
    OPERATION_COUNT,
    SOURCE,
    edge_number,
    unpack,
)
from simnas.spaces.graph_measures import measure_count, measure_edge_graph
from simnas.support.arrays import Ints, Levels
from simnas.support.jit import kernel

# The encoding: paths from each input of each cell, then for each cell 56 + 98 bits (Section IV-B).
_PATHS = 1 + 7 + 7**2 + 7**3 + 7**4
EXTENSION_START, _SLOT_BITS, _EXTENSION = 4 * _PATHS, 56, 56 + 98
FEATURE_COUNT = EXTENSION_START + 2 * _EXTENSION
_MOST_PATHS = 2 + 3 + 5 + 8  # of one cell


@kernel
def feature_table(keys: Ints) -> Ints:
    table = np.full((len(keys), 2 * (_MOST_PATHS + EDGES)), NO_FEATURE, np.int64)
    # The paths to source s are those from ends[s] to ends[s + 1]. A path's bit is the sum of
    # 7^position × (operation + 1), and `weights` holds the next power of 7.
    bits, weights = np.empty(2 + _MOST_PATHS, np.int64), np.ones(2 + _MOST_PATHS, np.int64)
    ends = np.arange(NODES + 3)
    for row, key in enumerate(keys):
        edges, column = unpack(key), 0
        for cell in range(2):
            bits[0], bits[1], paths = 2 * cell * _PATHS, (2 * cell + 1) * _PATHS, 2
            extension = EXTENSION_START + cell * _EXTENSION
            for slot in range(EDGES // 2):
                source, operation = (
                    edges[8 * cell + slot, SOURCE],
                    edges[8 * cell + slot, OPERATION],
                )
                for path in range(ends[source], ends[source + 1]):
                    bits[paths] = table[row, column] = bits[path] + weights[path] * (operation + 1)
                    weights[paths] = 7 * weights[path]
                    paths, column = paths + 1, column + 1
                ends[slot // 2 + 3] = paths
                edge = edge_number(slot // 2, source)
                table[row, column] = extension + 7 * slot + operation
                table[row, column + 1] = extension + _SLOT_BITS + 7 * edge + operation
                column += 2
    return table


@kernel
def measure_table(keys: Ints, sets: Ints) -> Levels:
    """For each cell: its graph's measures, with both inputs as one, and its edges."""
    start = measure_count(sets, OPERATION_COUNT)
    width = start + 14 * OPERATION_COUNT
    levels, graph = np.zeros((len(keys), 2 * width), np.uint8), np.empty((8, 3), np.int64)
    for row, key in enumerate(keys):
        edges = unpack(key)
        for cell in range(2):
            own = levels[row, cell * width :]
            for slot in range(8):
                source, operation = (
                    edges[8 * cell + slot, SOURCE],
                    edges[8 * cell + slot, OPERATION],
                )
                graph[slot, 0], graph[slot, 1] = max(source - 1, 0), slot // 2 + 1
                graph[slot, 2] = operation + 1
                own[start + OPERATION_COUNT * edge_number(slot // 2, source) + operation] = UNIT
            measure_edge_graph(graph, 0b11110, sets, OPERATION_COUNT, own)
    return levels
