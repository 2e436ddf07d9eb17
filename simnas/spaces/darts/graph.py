"""Kernels on DARTS genotypes.

A genotype has 16 edges, each a source and an operation: two for each of the normal cell's four
nodes, then the same for the reduction cell. Sources 0 and 1 are the cell's inputs, and node i is
source i + 2. A *key* numbers the genotypes whose nodes list their lower source first.
"""

import numpy as np

from simnas.support.arrays import Floats, Ints
from simnas.support.jit import kernel

OPERATION_COUNT = 7
NODES, EDGES = 4, 16
SOURCE, OPERATION = 0, 1  # the columns of an array of edges
MOVES, OPERATION_MOVES = 120, 96
# A key is the normal cell's number plus this times the reduction cell's.
SINGLE_CELLS = 1 * 3 * 6 * 10 * 7**8
_PAIR_WEIGHTS = np.cumprod([1, *(49 * ways for ways in (1, 3, 6, 10, 1, 3, 6))])


@kernel
def edge_number(node: int, source: int) -> int:
    """Among the 14 edges that a cell could have."""
    return node * (node + 3) // 2 + source


@kernel
def pack(edges: Ints) -> int:
    """The key of 16 edges. A node's two may come in either order."""
    key = 0
    for pair in range(EDGES // 2):
        key += _PAIR_WEIGHTS[pair] * _pair_number(edges, pair)
    return key


@kernel
def _pair_number(edges: Ints, pair: int) -> int:
    """Among the ways to choose one node's two edges."""
    swap = int(edges[2 * pair, SOURCE] > edges[2 * pair + 1, SOURCE])
    low, high = 2 * pair + swap, 2 * pair + 1 - swap
    rank = edges[high, SOURCE] * (edges[high, SOURCE] - 1) // 2 + edges[low, SOURCE]
    return (rank * 7 + edges[high, OPERATION]) * 7 + edges[low, OPERATION]


@kernel
def unpack(key: int) -> Ints:
    edges = np.empty((EDGES, 2), np.int64)
    for pair in range(EDGES // 2):
        sources = pair % NODES + 2
        edges[2 * pair, OPERATION], edges[2 * pair + 1, OPERATION] = key % 7, key // 7 % 7
        key, low = divmod(key // 49, sources * (sources - 1) // 2)
        high = 1
        while low >= high:
            low, high = low - high, high + 1
        edges[2 * pair, SOURCE], edges[2 * pair + 1, SOURCE] = low, high
    return edges


@kernel
def _bin(gene: float, bins: int) -> int:
    """Equal bins, closed on the right."""
    return min(max(int(np.ceil(gene * bins)) - 1, 0), bins - 1)


@kernel
def decode_keys(vectors: Floats) -> Ints:
    """Four genes a node: source, operation, one of the other sources, operation."""
    keys, edges = np.empty(len(vectors), np.int64), np.empty((EDGES, 2), np.int64)
    for row in range(len(vectors)):
        for edge in range(0, EDGES, 2):
            sources = edge // 2 % NODES + 2
            first = _bin(vectors[row, 2 * edge], sources)
            second = _bin(vectors[row, 2 * edge + 2], sources - 1)
            edges[edge, SOURCE], edges[edge + 1, SOURCE] = first, second + (second >= first)
            edges[edge, OPERATION] = _bin(vectors[row, 2 * edge + 1], OPERATION_COUNT)
            edges[edge + 1, OPERATION] = _bin(vectors[row, 2 * edge + 3], OPERATION_COUNT)
        keys[row] = pack(edges)
    return keys


@kernel
def encode_vector(key: int, draws: Floats) -> Floats:
    """The inverse of `decode_keys`: a point inside each gene's bin."""
    edges, vector = unpack(key), np.empty(2 * EDGES)
    for edge in range(EDGES):
        second = edge % 2
        sources = edge // 2 % NODES + 2 - second
        vector[2 * edge] = (edges[edge, SOURCE] - second + 1 - draws[2 * edge]) / sources
        vector[2 * edge + 1] = (edges[edge, OPERATION] + 1 - draws[2 * edge + 1]) / OPERATION_COUNT
    return vector


@kernel
def neighbour_keys(key: int) -> Ints:
    """The 96 changes of an operation, then the 24 of a source (never to the sibling's)."""
    edges, keys, count = unpack(key), np.empty(MOVES, np.int64), 0
    for column in (OPERATION, SOURCE):
        for edge in range(EDGES):
            own, weight = edges[edge, column], _PAIR_WEIGHTS[edge // 2]
            others = key - weight * _pair_number(edges, edge // 2)
            for value in range(OPERATION_COUNT if column == OPERATION else edge // 2 % NODES + 2):
                if value != own and (column == OPERATION or value != edges[edge ^ 1, SOURCE]):
                    edges[edge, column] = value
                    keys[count], count = others + weight * _pair_number(edges, edge // 2), count + 1
            edges[edge, column] = own
    return keys


@kernel
def dealt_neighbour_keys(key: int, draws: Floats) -> Ints:
    """At random: one change of a source, four of an operation, and so on, as the authors do."""
    keys, dealt = neighbour_keys(key), np.empty(MOVES, np.int64)
    operations, sources = 0, OPERATION_MOVES  # where the undealt ones of each kind start
    for turn in range(MOVES):
        if turn % 5:
            top, end, operations = operations, OPERATION_MOVES, operations + 1
        else:
            top, end, sources = sources, MOVES, sources + 1
        drawn = top + int(draws[turn] * (end - top))
        dealt[turn], keys[drawn] = keys[drawn], keys[top]
    return dealt
