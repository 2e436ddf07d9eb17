"""The 56 input columns of the official NAS-Bench-301 models."""

import numpy as np
from numpy.typing import NDArray

from simnas.spaces.darts.graph import NODES, OPERATION, SOURCE, edge_number, unpack
from simnas.support.arrays import Ints
from simnas.support.jit import kernel

COLUMNS = 56
ABSENT = -1  # the operation of an edge that is not there: an ordinary number to the trees
LARGEST = 9

# Training settings, the same for every genotype, as the official code scales them.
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
    """A row for each genotype. The constant columns are left at ABSENT."""
    table = np.full((len(keys), COLUMNS), ABSENT, np.int8)
    for row, key in enumerate(keys):
        edges = unpack(key)
        for at in range(len(edges)):
            cell, node = at // 8, at // 2 % NODES
            edge = edge_number(node, edges[at, SOURCE])
            # The official code sorts columns by name, so edges 10-13 come before edge 2.
            column = 10 + 2 * cell + edge if edge < 2 else 32 + 12 * cell + (edge + 2) % 12
            table[row, column] = edges[at, OPERATION]
            if node and at % 2:  # the lexicographic rank of the node's pair of sources
                low, high = edges[at - 1, SOURCE], edges[at, SOURCE]
                table[row, 14 + 3 * cell + node] = low * (2 * node + 3 - low) // 2 + high - low - 1
    return table
