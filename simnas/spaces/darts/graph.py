"""Kernels on DARTS genotypes, each of which is packed into one integer.

A *genotype* describes two graphs, the normal cell and the reduction cell. Each has two inputs and
four nodes, and each node adds up two edges from different earlier *sources*. Sources 0 and 1 are
the inputs, and node i is source i + 2. An array of *edges* (16 × 2) holds the source and the
operation of each edge: a *pair* of rows for each node, the normal cell's first.

A *key* has a digit for each of the eight pairs, the first pair lowest. The digit numbers the choice
of two sources (1, 3, 6 or 10 ways, by node) and of their operations (49 ways). The lower source
always counts as the first, so the order within a pair does not change the key.
"""

from math import prod

import numpy as np

from simnas.support.arrays import Floats, Ints
from simnas.support.jit import kernel, lean_kernel

OPERATION_COUNT = 7
NODES, EDGES = 4, 16  # the nodes of one cell, and the edges of both
CELL_EDGES = EDGES // 2
POSSIBLE_EDGES = 2 + 3 + 4 + 5  # A cell chooses its edges among these.
INPUTS = 2
SOURCE, OPERATION = 0, 1  # the columns of an array of edges
MOVES, OPERATION_MOVES = 120, 96  # all of a genotype's moves, and those that change an operation
_TURNS_PER_SOURCE_MOVE = MOVES // (MOVES - OPERATION_MOVES)
_OPERATION_PAIRS = OPERATION_COUNT**2
_SOURCE_PAIRS = (1, 3, 6, 10)  # the ways for each node to choose its two sources
# A key is the normal cell's number plus this times the reduction cell's.
SINGLE_CELLS = prod(_SOURCE_PAIRS) * _OPERATION_PAIRS**NODES
_PAIR_BASES = [_OPERATION_PAIRS * ways for ways in 2 * _SOURCE_PAIRS]
_PAIR_WEIGHTS = np.cumprod([1, *_PAIR_BASES[:-1]])  # the place value of each digit of a key


@kernel
def edge_number(node: int, source: int) -> int:
    """Return the edge's place among the 14 that a cell could have, by node and then by source."""
    return node * (node + 3) // 2 + source


@lean_kernel
def pack(edges: Ints) -> int:
    """Return the key of `edges` (16 × 2). A node's two edges may come in either order."""
    key = 0
    for pair in range(EDGES // 2):
        key += _PAIR_WEIGHTS[pair] * _pair_number(edges, pair)
    return key


@lean_kernel
def _pair_number(edges: Ints, pair: int) -> int:
    """Return the key's digit for one pair of rows of `edges` (16 × 2)."""
    swap = int(edges[2 * pair, SOURCE] > edges[2 * pair + 1, SOURCE])
    low, high = 2 * pair + swap, 2 * pair + 1 - swap
    rank = edges[high, SOURCE] * (edges[high, SOURCE] - 1) // 2 + edges[low, SOURCE]
    operations = OPERATION_COUNT * edges[high, OPERATION] + edges[low, OPERATION]
    return _OPERATION_PAIRS * rank + operations


@kernel
def unpack(key: int) -> Ints:
    """Return the key's edges (16 × 2), with the lower source first in each pair."""
    edges = np.empty((EDGES, 2), np.int64)
    for pair in range(EDGES // 2):
        sources = pair % NODES + INPUTS
        edges[2 * pair, OPERATION] = key % OPERATION_COUNT
        edges[2 * pair + 1, OPERATION] = key // OPERATION_COUNT % OPERATION_COUNT
        key, low = divmod(key // _OPERATION_PAIRS, sources * (sources - 1) // 2)
        # The sources are ranked (0, 1), (0, 2), (1, 2), (0, 3) and so on. Count off that rank.
        high = 1
        while low >= high:
            low, high = low - high, high + 1
        edges[2 * pair, SOURCE], edges[2 * pair + 1, SOURCE] = low, high
    return edges


@kernel
def _bin(gene: float, bins: int) -> int:
    """Return which of `bins` equal parts of [0, 1] holds the gene. Each includes its right end."""
    return min(max(int(np.ceil(gene * bins)) - 1, 0), bins - 1)


@kernel
def decode_keys(vectors: Floats) -> Ints:
    """Return the key for each row of `vectors` (cells × 32 genes from 0 to 1).

    Each node has four genes: a source, its operation, one of the other sources and its operation.
    """
    keys, edges = np.empty(len(vectors), np.int64), np.empty((EDGES, 2), np.int64)
    for row in range(len(vectors)):
        for edge in range(0, EDGES, 2):
            sources = edge // 2 % NODES + INPUTS
            first = _bin(vectors[row, 2 * edge], sources)
            second = _bin(vectors[row, 2 * edge + 2], sources - 1)
            edges[edge, SOURCE], edges[edge + 1, SOURCE] = first, second + (second >= first)
            edges[edge, OPERATION] = _bin(vectors[row, 2 * edge + 1], OPERATION_COUNT)
            edges[edge + 1, OPERATION] = _bin(vectors[row, 2 * edge + 3], OPERATION_COUNT)
        keys[row] = pack(edges)
    return keys


@kernel
def encode_vector(key: int, draws: Floats) -> Floats:
    """Return 32 genes that decode to `key`. The 32 uniform `draws` place each within its bin."""
    edges, vector = unpack(key), np.empty(2 * EDGES)
    for edge in range(EDGES):
        second = edge % 2
        sources = edge // 2 % NODES + INPUTS - second
        vector[2 * edge] = (edges[edge, SOURCE] - second + 1 - draws[2 * edge]) / sources
        vector[2 * edge + 1] = (edges[edge, OPERATION] + 1 - draws[2 * edge + 1]) / OPERATION_COUNT
    return vector


@kernel
def neighbour_keys(key: int) -> Ints:
    """Return the 120 keys one move away: 96 with another operation, then 24 with another source."""
    edges = unpack(key)
    keys, count = np.empty(MOVES, np.int64), 0
    for column in (OPERATION, SOURCE):
        for edge in range(EDGES):
            pair, sibling = edge // 2, edge ^ 1
            own, weight = edges[edge, column], _PAIR_WEIGHTS[pair]
            other_pairs = key - weight * _pair_number(edges, pair)
            options = OPERATION_COUNT if column == OPERATION else pair % NODES + INPUTS
            for value in range(options):
                # A node's two edges may not read the same source.
                if value != own and (column == OPERATION or value != edges[sibling, SOURCE]):
                    edges[edge, column] = value
                    keys[count] = other_pairs + weight * _pair_number(edges, pair)
                    count += 1
            edges[edge, column] = own
    return keys


@kernel
def dealt_neighbour_keys(key: int, draws: Floats) -> Ints:
    """Return the neighbours' keys in a random order, which 120 uniform `draws` decide.

    As in the authors' code, they are dealt from two shuffled piles: one change of a source, then
    four of an operation, and so on.
    """
    keys, dealt = neighbour_keys(key), np.empty(MOVES, np.int64)
    operations, sources = 0, OPERATION_MOVES  # where the undealt ones of each kind start
    for turn in range(MOVES):
        if turn % _TURNS_PER_SOURCE_MOVE:
            top, end = operations, OPERATION_MOVES
            operations += 1
        else:
            top, end = sources, MOVES
            sources += 1
        drawn = top + int(draws[turn] * (end - top))
        dealt[turn], keys[drawn] = keys[drawn], keys[top]
    return dealt
