"""Cells as CATE reads them: a token for each node, and a mask of the nodes that it attends to.

A *graph* is what the encoder reads at once: a cell of 101, or one of the two cells of a DARTS
genotype. Its *number* is the key of the former, or the latter's part of its genotype's key.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simnas.spaces.darts.graph import (
    CELL_EDGES,
    INPUTS,
    NODES,
    OPERATION,
    OPERATION_COUNT,
    SINGLE_CELLS,
    SOURCE,
    unpack,
)
from simnas.spaces.nb101.graph import OUTPUT, SLOTS, interior_count, operation, predecessors
from simnas.support.arrays import Flags, Ints, Words
from simnas.support.jit import kernel

# Padding and MASK have tokens of their own. The authors' code reuses two others for them.
PADDING, MASK, INPUT_TOKEN, OUTPUT_TOKEN = range(4)
_SECOND_INPUT_TOKEN, _SUM_TOKEN = 4, 5
_FIRST_101_OPERATION, _FIRST_DARTS_OPERATION = 4, 6
_OPERATIONS_OF_101 = 3
# A DARTS graph has two inputs, a group of two operations and their sum per node, and an output.
_GROUP_SIZE = 3
_DARTS_NODES = INPUTS + _GROUP_SIZE * NODES + 1
_REFINEMENTS = 4
# The multipliers are those of the generator SplitMix64.
_FIRST_MULTIPLIER, _SECOND_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_MIXING_SHIFT = np.uint64(29)


class Graphs(NamedTuple):
    """A batch of graphs, as the encoder takes them."""

    tokens: Ints
    """Each node's token, in the shape (graphs, nodes)."""
    visible: Flags
    """`visible[graph, node, other]` says whether the node attends to the other."""


class Language(NamedTuple):
    """How the cells of one space become graphs."""

    operations: range
    """The tokens that a search chooses among. They end the vocabulary."""
    nodes: Callable[[Ints], tuple[Ints, Flags]]
    """It returns the tokens and adjacency matrices of the graphs with these numbers."""
    graph_numbers: Callable[[Ints], Ints]
    """It turns keys into a row for each cell, with the number of each graph that it has."""

    def first_graphs(self, keys: Ints) -> Ints:
        """Return the number of each cell's first graph. In a pool, its second is the same."""
        return self.graph_numbers(keys)[:, 0].copy()

    def graphs(self, numbers: Ints, mask: str) -> Graphs:
        """Return the graphs with these numbers, under a "direct" or an "indirect" mask."""
        tokens, adjacency = self.nodes(numbers)
        return Graphs(tokens, adjacency if mask == "direct" else reachable(adjacency))


@kernel
def reachable(adjacency: Flags) -> Flags:
    """Return which nodes have a path to which, by Floyd's algorithm (the poster's Algorithm 1).

    `adjacency[graph, source, target]` says whether there is an edge. The result has its shape.
    """
    reached, nodes = adjacency.copy(), adjacency.shape[1]
    for matrix in reached:
        for via in range(nodes):
            for source in range(nodes):
                if matrix[source, via]:
                    for target in range(nodes):
                        matrix[source, target] |= matrix[via, target]
    return reached


@kernel
def fingerprints(tokens: Ints, visible: Flags) -> Words:
    """Return a hash of each graph that ignores the order of its nodes, as the encoder's mean does.

    `tokens` and `visible` are as in `Graphs`. In each round, a node's label is mixed with the
    labels of the nodes that it sees (Weisfeiler and Leman's refinement).
    """
    prints, nodes = np.empty(len(tokens), np.uint64), tokens.shape[1]
    for row in range(len(tokens)):
        labels = tokens[row].astype(np.uint64)
        for _ in range(_REFINEMENTS):
            before = labels.copy()
            for node in range(nodes):
                seen = np.uint64(0)
                for other in range(nodes):
                    if visible[row, node, other]:
                        seen += before[other]
                labels[node] = _mixed(_mixed(before[node]) + seen)
        prints[row] = labels.sum()
    return prints


@kernel
def _mixed(bits: np.uint64) -> np.uint64:
    """Return the bits scrambled, so that sums of different labels seldom agree."""
    bits = (bits + np.uint64(1)) * _FIRST_MULTIPLIER
    return (bits ^ (bits >> _MIXING_SHIFT)) * _SECOND_MULTIPLIER


@kernel
def _nodes_101(keys: Ints) -> tuple[Ints, Flags]:
    """Return `tokens[cell, node]` and `adjacency[cell, source, target]` for the keys of 101 cells.

    The vertices come in topological order. Padding without edges fills the rest of a row.
    """
    tokens = np.full((len(keys), SLOTS), PADDING, np.int64)
    adjacency = np.zeros((len(keys), SLOTS, SLOTS), np.bool_)
    for row, key in enumerate(keys):
        last = interior_count(key) + 1
        for node in range(1, last + 1):
            slot = OUTPUT if node == last else node
            # A key numbers its operations from 1.
            tokens[row, node] = _FIRST_101_OPERATION + operation(key, slot) - 1
            source_bits = predecessors(key, slot)
            for source in range(node):
                adjacency[row, source, node] = (source_bits >> source) & 1
        tokens[row, 0], tokens[row, last] = INPUT_TOKEN, OUTPUT_TOKEN
    return tokens, adjacency


@kernel
def _nodes_darts(numbers: Ints) -> tuple[Ints, Flags]:
    """Return `tokens[graph, node]` and `adjacency[graph, source, target]` for single DARTS cells.

    The nodes are two inputs, four groups of two operations and their sum, and the output.
    """
    tokens = np.full((len(numbers), _DARTS_NODES), _SUM_TOKEN, np.int64)
    adjacency = np.zeros((len(numbers), _DARTS_NODES, _DARTS_NODES), np.bool_)
    for row, number in enumerate(numbers):
        tokens[row, 0], tokens[row, 1] = INPUT_TOKEN, _SECOND_INPUT_TOKEN
        tokens[row, -1] = OUTPUT_TOKEN
        for slot, edge in enumerate(unpack(number)[:CELL_EDGES]):
            group, place = divmod(slot, 2)
            node = INPUTS + _GROUP_SIZE * group + place
            total = _sum_node(group)
            source = edge[SOURCE]
            if source >= INPUTS:
                source = _sum_node(source - INPUTS)
            tokens[row, node] = _FIRST_DARTS_OPERATION + edge[OPERATION]
            adjacency[row, source, node] = adjacency[row, node, total] = True
            adjacency[row, total, -1] = True
    return tokens, adjacency


@kernel
def _sum_node(group: int) -> int:
    """Return the place in a DARTS graph of the sum that ends a group."""
    return INPUTS + _GROUP_SIZE * (group + 1) - 1


LANGUAGES = {
    "101": Language(
        range(_FIRST_101_OPERATION, _FIRST_101_OPERATION + _OPERATIONS_OF_101),
        _nodes_101,
        lambda keys: keys[:, None],
    ),
    "301": Language(
        range(_FIRST_DARTS_OPERATION, _FIRST_DARTS_OPERATION + OPERATION_COUNT),
        _nodes_darts,
        lambda keys: np.column_stack([keys % SINGLE_CELLS, keys // SINGLE_CELLS]),
    ),
}
