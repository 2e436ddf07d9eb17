"""The features of a DARTS genotype (the paper's extended path encoding), and its measures.

The encoding starts with four blocks of bits, one for each input of each cell. A block has a bit for
each sequence of up to four operations that a path from that input can have. Each cell then has an
*extension* (Section IV-B): 56 bits for the operation in each of its eight slots for edges, and 98
for the operation on each of the 14 edges that it could have.
"""

from collections.abc import Sequence

import numpy as np

from simnas.spaces.base import NO_FEATURE, UNIT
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
from simnas.spaces.graph_measures import FROM, LABEL, TO, measure_count, measure_edge_graph
from simnas.spaces.wording import edge_name, path_name, sequence_numbered
from simnas.support.arrays import Ints, Levels
from simnas.support.jit import kernel

_ALL_NODES = 0b11110  # A cell's output joins nodes 1 to 4 of its measured graph.

# These are the lengths of the parts of the encoding.
_PATHS = sum(OPERATION_COUNT**length for length in range(NODES + 1))
_SLOT_BITS = CELL_EDGES * OPERATION_COUNT
_EDGE_BITS = POSSIBLE_EDGES * OPERATION_COUNT
_EXTENSION = _SLOT_BITS + _EDGE_BITS
EXTENSION_START = 2 * INPUTS * _PATHS
FEATURE_COUNT = EXTENSION_START + 2 * _EXTENSION
_MOST_PATHS = 2 + 3 + 5 + 8  # of one cell

_CELL_NAMES = ("normal", "reduction")


def feature_name(bit: int, operations: Sequence[str]) -> str:
    """Return what a bit stands for, in words. Nodes are numbered as in a genotype."""
    if bit < EXTENSION_START:
        block, number = divmod(bit, _PATHS)
        cell, source = divmod(block, INPUTS)
        path = path_name(sequence_numbered(number, operations))
        return f"{_CELL_NAMES[cell]}: {path} from input {source}"
    cell, own_bit = divmod(bit - EXTENSION_START, _EXTENSION)
    place, operation = divmod(own_bit, OPERATION_COUNT)
    if place < CELL_EDGES:
        node, which = place // 2 + INPUTS, ("first", "second")[place % 2]
        return f"{_CELL_NAMES[cell]}: {operations[operation]} on the {which} edge into node {node}"
    edges = [(source, node) for node in range(INPUTS, INPUTS + NODES) for source in range(node)]
    return f"{_CELL_NAMES[cell]}: {edge_name(operations[operation], *edges[place - CELL_EDGES])}"


@kernel
def feature_table(keys: Ints) -> Ints:
    """Return a row for each key, with the bits that its genotype sets, padded with NO_FEATURE."""
    table = np.full((len(keys), 2 * (_MOST_PATHS + EDGES)), NO_FEATURE, np.int64)
    # These list one cell's paths, starting with an empty one at each input. The paths to source s
    # are those from ends[s] to ends[s + 1]. Within its block, a path's bit is the sum of
    # 7^position × (operation + 1), and `weights` holds the next power of 7.
    bits = np.empty(INPUTS + _MOST_PATHS, np.int64)
    weights = np.ones(INPUTS + _MOST_PATHS, np.int64)
    ends = np.arange(INPUTS + NODES + 1)
    for row, key in enumerate(keys):
        edges, column = unpack(key), 0
        for cell in range(2):
            bits[0] = INPUTS * cell * _PATHS
            bits[1] = bits[0] + _PATHS
            paths = INPUTS
            extension = EXTENSION_START + cell * _EXTENSION
            for slot in range(CELL_EDGES):
                node = slot // 2
                source = edges[CELL_EDGES * cell + slot, SOURCE]
                operation = edges[CELL_EDGES * cell + slot, OPERATION]
                for path in range(ends[source], ends[source + 1]):  # The edge extends each of them.
                    bit = bits[path] + weights[path] * (operation + 1)
                    bits[paths] = table[row, column] = bit
                    weights[paths] = OPERATION_COUNT * weights[path]
                    paths += 1
                    column += 1
                ends[INPUTS + node + 1] = paths
                edge = edge_number(node, source)
                table[row, column] = extension + OPERATION_COUNT * slot + operation
                table[row, column + 1] = extension + _SLOT_BITS + OPERATION_COUNT * edge + operation
                column += 2
    return table


@kernel
def measure_table(keys: Ints, sets: Ints) -> Levels:
    """Return a row of levels for each key: the normal cell's, then the reduction cell's.

    A cell has its graph's measures, and then a level for each operation on each possible edge.
    `sets` holds the masks that `operation_sets` gives.
    """
    start = measure_count(sets, OPERATION_COUNT)
    width = start + _EDGE_BITS
    levels = np.zeros((len(keys), 2 * width), np.uint8)
    graph = np.empty((CELL_EDGES, 3), np.int64)
    for row, key in enumerate(keys):
        edges = unpack(key)
        for cell in range(2):
            own = levels[row, cell * width :]
            for slot in range(CELL_EDGES):
                node = slot // 2
                source = edges[CELL_EDGES * cell + slot, SOURCE]
                operation = edges[CELL_EDGES * cell + slot, OPERATION]
                graph[slot, FROM] = max(source - 1, 0)  # Both inputs become node 0.
                graph[slot, TO] = node + 1
                graph[slot, LABEL] = operation + 1
                own[start + OPERATION_COUNT * edge_number(node, source) + operation] = UNIT
            measure_edge_graph(graph, _ALL_NODES, sets, OPERATION_COUNT, own)
    return levels
