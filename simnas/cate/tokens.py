"""Cells as CATE reads them: a token for each node, and a mask of the nodes that it attends to."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simnas.spaces.darts.graph import (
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
_DARTS_NODES = 2 + 3 * NODES + 1


class Graphs(NamedTuple):
    tokens: Ints
    """By graph and node."""
    visible: Flags
    """By graph, node and the node that it attends to."""


class Language(NamedTuple):
    """How the cells of one space become graphs."""

    operations: range
    """The tokens that a search chooses among. They end the vocabulary."""
    nodes: Callable[[Ints], tuple[Ints, Flags]]
    """Tokens and adjacency matrices, from the numbers of graphs."""
    graph_numbers: Callable[[Ints], Ints]
    """From keys: a row for each cell, with the number of each graph that it has."""

    def first_graphs(self, keys: Ints) -> Ints:
        """The number of each cell's first graph. In a pool, any other is the same."""
        return self.graph_numbers(keys)[:, 0].copy()

    def graphs(self, numbers: Ints, mask: str) -> Graphs:
        tokens, adjacency = self.nodes(numbers)
        return Graphs(tokens, adjacency if mask == "direct" else reachable(adjacency))


@kernel
def reachable(adjacency: Flags) -> Flags:
    """Floyd's algorithm (the poster's Algorithm 1), on each matrix."""
    reached, nodes = adjacency.copy(), adjacency.shape[1]
    for matrix in reached:
        for k in range(nodes):
            for i in range(nodes):
                if matrix[i, k]:
                    for j in range(nodes):
                        matrix[i, j] |= matrix[k, j]
    return reached


@kernel
def fingerprints(tokens: Ints, visible: Flags) -> Words:
    """Equal for graphs that differ only in the order of their nodes, and so encode alike."""
    prints, nodes = np.empty(len(tokens), np.uint64), tokens.shape[1]
    for row in range(len(tokens)):
        labels = tokens[row].astype(np.uint64)
        for _ in range(4):  # Weisfeiler and Leman's refinement
            before = labels.copy()
            for i in range(nodes):
                seen = np.uint64(0)
                for j in range(nodes):
                    seen += before[j] * np.uint64(visible[row, i, j])
                labels[i] = _mixed(_mixed(before[i]) + seen)
        prints[row] = labels.sum()
    return prints


@kernel
def _mixed(bits: np.uint64) -> np.uint64:
    bits = (bits + np.uint64(1)) * np.uint64(0xBF58476D1CE4E5B9)
    return (bits ^ bits >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)


@kernel
def _nodes_101(keys: Ints) -> tuple[Ints, Flags]:
    """Vertices in topological order, then padding without edges."""
    tokens = np.full((len(keys), SLOTS), PADDING, np.int64)
    adjacency = np.zeros((len(keys), SLOTS, SLOTS), np.bool_)
    for row, key in enumerate(keys):
        last = interior_count(key) + 1
        for node in range(1, last + 1):
            slot = OUTPUT if node == last else node
            tokens[row, node] = _FIRST_101_OPERATION + operation(key, slot) - 1
            for source in range(node):
                adjacency[row, source, node] = predecessors(key, slot) >> source & 1
        tokens[row, 0], tokens[row, last] = INPUT_TOKEN, OUTPUT_TOKEN
    return tokens, adjacency


@kernel
def _nodes_darts(numbers: Ints) -> tuple[Ints, Flags]:
    """Two inputs, four groups of two operations and their sum, and the output."""
    tokens = np.full((len(numbers), _DARTS_NODES), _SUM_TOKEN, np.int64)
    adjacency = np.zeros((len(numbers), _DARTS_NODES, _DARTS_NODES), np.bool_)
    for row, number in enumerate(numbers):
        tokens[row, 0], tokens[row, 1] = INPUT_TOKEN, _SECOND_INPUT_TOKEN
        tokens[row, -1] = OUTPUT_TOKEN
        for slot, edge in enumerate(unpack(number)[: 2 * NODES]):
            node, total = 2 + 3 * (slot // 2) + slot % 2, 4 + 3 * (slot // 2)
            source = edge[SOURCE] if edge[SOURCE] < 2 else 3 * edge[SOURCE] - 2
            tokens[row, node] = _FIRST_DARTS_OPERATION + edge[OPERATION]
            adjacency[row, source, node] = adjacency[row, node, total] = True
            adjacency[row, total, -1] = True
    return tokens, adjacency


LANGUAGES = {
    "101": Language(
        range(_FIRST_101_OPERATION, _FIRST_101_OPERATION + 3),
        _nodes_101,
        lambda keys: keys[:, None],
    ),
    "301": Language(
        range(_FIRST_DARTS_OPERATION, _FIRST_DARTS_OPERATION + OPERATION_COUNT),
        _nodes_darts,
        lambda keys: np.column_stack([keys % SINGLE_CELLS, keys // SINGLE_CELLS]),
    ),
}
