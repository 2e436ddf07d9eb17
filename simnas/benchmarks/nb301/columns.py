"""The 56 input columns of the official NAS-Bench-301 models."""

from math import comb

import numpy as np
from numpy.typing import NDArray

from simnas.spaces.darts.graph import (
    INPUTS,
    NODES,
    OPERATION,
    OPERATION_COUNT,
    SOURCE,
    edge_number,
    unpack,
)
from simnas.support.arrays import Ints
from simnas.support.jit import kernel

COLUMNS = 56
# This is the operation of an edge that is not there. The trees treat it like any other number.
ABSENT = -1

# The official code sorts its columns by name, which scatters them. These tables give the column of
# each possible edge, and of each node's pair of sources, for the normal and the reduction cell.
_EDGE_COLUMNS = np.array(
    [
        [10, 11, 36, 37, 38, 39, 40, 41, 42, 43, 32, 33, 34, 35],
        [12, 13, 48, 49, 50, 51, 52, 53, 54, 55, 44, 45, 46, 47],
    ]
)
_SOURCES_COLUMNS = np.array([[15, 16, 17], [18, 19, 20]])  # Node 0 has no choice, and no column.

# A column of `variable_columns` holds a whole number between these two, both included.
LOWEST, HIGHEST = np.full(COLUMNS, ABSENT), np.full(COLUMNS, ABSENT)
HIGHEST[_EDGE_COLUMNS] = OPERATION_COUNT - 1
LOWEST[_SOURCES_COLUMNS] = 0
HIGHEST[_SOURCES_COLUMNS] = [comb(node + INPUTS, 2) - 1 for node in range(1, NODES)]

# The other columns hold the training settings, scaled as the official code scales them.
CONSTANTS = dict.fromkeys((1, 2, 3, 6, 7, 8, 9, 22, 23, 29, 30), 0.0) | {
    0: 0.5863451791322545,
    4: 0.16666444442962952,
    5: 0.3099999239999697,
    14: 0.003149999006299998,
    21: 0.000749999001499998,
    24: -3.6888794541139363,
    25: 0.8988764044943821,
    26: -8.111728083308073,
    27: 0.009949999019899998,
    28: 1e-12,
    31: 0.7051278400653053,
}


@kernel
def variable_columns(keys: Ints) -> NDArray[np.int8]:
    """Return a row of columns for each genotype's key. The constant columns are left at ABSENT."""
    table = np.full((len(keys), COLUMNS), ABSENT, np.int8)
    for row, key in enumerate(keys):
        edges = unpack(key)
        for first in range(0, len(edges), 2):  # Each node has two edges.
            cell, node = divmod(first // 2, NODES)
            for at in range(first, first + 2):
                edge = edge_number(node, edges[at, SOURCE])
                table[row, _EDGE_COLUMNS[cell, edge]] = edges[at, OPERATION]
            if node > 0:
                rank = _rank_of_pair(edges[first, SOURCE], edges[first + 1, SOURCE], node + INPUTS)
                table[row, _SOURCES_COLUMNS[cell, node - 1]] = rank
    return table


@kernel
def _rank_of_pair(low: int, high: int, sources: int) -> int:
    """Return the place of (low, high) in the sorted list of all pairs of that many sources."""
    pairs_that_start_lower = low * (2 * sources - low - 1) // 2
    return pairs_that_start_lower + high - low - 1
