"""Ensembles of boosted trees on NAS-Bench-301's features, in a form that is quick to walk.

The official trees fill hundreds of megabytes, so a walk's time goes into reading cache lines. A
split therefore takes one byte, the number of its *test*, and five levels of a tree share one line,
a *block*. A tree of 13 levels has a *crown* of three, and a walk then reads two blocks and a leaf.

A crown or a block is a complete binary tree in the order of a heap: place 1 is its root, and place
p leads to 2p or 2p + 1. It is padded with tests that never go right, so a walk needs no branch. The
places below its last level are its *exits*.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simnas.benchmarks.formats.boosters import LEAF, Booster, Tree
from simnas.benchmarks.nb301.columns import COLUMNS, CONSTANTS, HIGHEST, LOWEST
from simnas.benchmarks.nb301.prefetch import prefetch
from simnas.encoding import popcount
from simnas.support.arrays import Floats, Ints
from simnas.support.errors import InputError
from simnas.support.jit import kernel

# After these two tests, each column has one for every value but its highest. Such a test goes right
# if the column is above that value. There are 230 tests in all.
_NEVER_RIGHT, _ALWAYS_RIGHT = 0, 1
_FIRST_TESTS = _ALWAYS_RIGHT + 1 + np.cumsum([0, *(HIGHEST - LOWEST)])

_CROWN_LEVELS, _BLOCK_LEVELS = 3, 5
_CROWN_EXITS, _BLOCK_EXITS = 2**_CROWN_LEVELS, 2**_BLOCK_LEVELS
# A block's exits lead either all to blocks or all to leaves, which lie in the order of the exits.
# The fields of the other kind stay 0, so a walk that has come to its last block stays there.
_BLOCK = np.dtype(
    [
        ("tests", np.uint8, _BLOCK_EXITS),
        ("exits_to_blocks", np.uint32),  # This has a bit for each such exit.
        ("blocks_ahead", np.uint32),  # This is the distance to the first of those blocks.
        ("exits_to_leaves", np.uint32),
        ("first_leaf", np.uint32),  # This counts from the tree's first leaf.
        ("rest_of_the_line", np.uint8, 16),
    ]
)
_TREES_AT_ONCE = 64
_NO_NODE = -1

Bytes = NDArray[np.uint8]


class Forest(NamedTuple):
    """The trees of all the members of an ensemble, laid end to end."""

    crowns: Bytes
    """This holds a row of tests for each tree."""
    blocks: NDArray[Any]
    """Each tree's blocks start with one for each exit of its crown."""
    leaves: NDArray[np.float32]
    first_blocks: Ints
    """This holds the first block of each tree."""
    first_leaves: Ints
    """This holds the first leaf of each tree."""
    hops: Ints
    """This holds, for each tree, the most times that a walk goes from a block to another."""
    ends: Ints
    """This holds, for each member, the number of the tree after its last."""
    bases: Floats
    """This holds the number that each member adds to the sum of its trees."""


class _Nodes(NamedTuple):
    """A checked tree in breadth-first order, in which a right child follows the left one."""

    left: Ints
    tests: Bytes
    values: Floats
    heights: Ints
    """This holds the most steps from each node to a leaf."""


def compile_member(booster: Booster) -> Forest:
    """Return a forest whose one member predicts what `booster` does."""
    if booster.feature_count != COLUMNS or not booster.trees:
        raise InputError(
            f"it has {len(booster.trees)} trees on {booster.feature_count} features, "
            f"and NAS-Bench-301's models have {COLUMNS} features"
        )
    lowest = LOWEST.astype(float)
    lowest[list(CONSTANTS)] = np.array(list(CONSTANTS.values()), booster.precision)
    laid_out = [_lay_out(_checked(tree, lowest)) for tree in booster.trees]
    crowns, blocks, leaves, hops = zip(*laid_out, strict=True)
    return Forest(
        crowns=np.array(crowns),
        blocks=np.concatenate(blocks),
        leaves=np.concatenate(leaves),
        first_blocks=np.cumsum([0, *map(len, blocks[:-1])]),
        first_leaves=np.cumsum([0, *map(len, leaves[:-1])]),
        hops=np.array(hops),
        ends=np.array([len(crowns)]),
        bases=np.array([booster.base]),
    )


def join(members: Iterable[Forest]) -> Forest:
    """Return one forest that holds all the members, in order."""
    shifted = []
    blocks = leaves = trees = 0
    for member in members:
        shifted.append(
            member._replace(
                first_blocks=member.first_blocks + blocks,
                first_leaves=member.first_leaves + leaves,
                ends=member.ends + trees,
            )
        )
        blocks += len(member.blocks)
        leaves += len(member.leaves)
        trees += len(member.crowns)
    arrays_by_field = zip(*shifted, strict=True)
    return Forest(*(np.concatenate(arrays) for arrays in arrays_by_field))


def _checked(tree: Tree, lowest: Floats) -> _Nodes:
    """Refuse a damaged tree, since the kernel that walks it checks no bounds."""
    size = len(tree.left)
    is_whole = size > 0 and all(len(array) == size for array in tree)
    nodes = _breadth_first(tree, lowest) if is_whole else None
    if nodes is None:
        raise InputError("one of its trees is damaged")
    return nodes


@kernel
def _breadth_first(tree: Tree, lowest: Floats) -> _Nodes | None:
    """Return the nodes that the root leads to, or None if the tree is damaged.

    `lowest` holds each column's lowest value, which is the only one of a constant column.
    """
    size = len(tree.left)
    left, heights = np.zeros(size, np.int64), np.zeros(size, np.int64)
    tests, values = np.zeros(size, np.uint8), np.zeros(size)
    queue = np.zeros(size, np.int64)  # This holds the number that each node has in `tree`.
    at, count = 0, 1
    while at < count:
        node = queue[at]
        if not 0 <= node < size or np.isnan(tree.value[node]):
            return None
        feature, values[at] = tree.feature[node], tree.value[node]
        if tree.left[node] == LEAF:
            left[at] = LEAF
        elif count + 2 > size or not 0 <= feature < COLUMNS:
            return None
        else:
            left[at], tests[at] = count, _test(feature, values[at], lowest[feature])
            queue[count], queue[count + 1] = tree.left[node], tree.right[node]
            count += 2
        at += 1
    for at in range(count - 1, -1, -1):
        if left[at] != LEAF:
            heights[at] = 1 + max(heights[left[at]], heights[left[at] + 1])
    return _Nodes(left, tests, values, heights)


@kernel
def _test(column: int, threshold: float, lowest: float) -> int:
    """Return the test that goes right if the column is above the threshold."""
    if threshold < lowest:
        return _ALWAYS_RIGHT
    if threshold >= lowest + (HIGHEST[column] - LOWEST[column]):
        return _NEVER_RIGHT
    return _FIRST_TESTS[column] + int(np.floor(threshold)) - LOWEST[column]


@kernel
def _lay_out(nodes: _Nodes) -> tuple[Bytes, NDArray[Any], NDArray[np.float32], int]:
    """Return a tree's crown, blocks, leaves and hops, as in `Forest`."""
    size = len(nodes.left)
    crown, blocks = np.zeros(_CROWN_EXITS, np.uint8), np.zeros(_CROWN_EXITS + size, _BLOCK)
    leaves = np.zeros(size, np.float32)
    roots = np.zeros(len(blocks), np.int64)  # This holds the node at which each block starts.
    for at, node in enumerate(_fill(crown, nodes, 0, 0)):
        roots[at] = node
    at, block_count, leaf_count, most_hops = 0, _CROWN_EXITS, 0, 0
    while at < block_count:
        if roots[at] != _NO_NODE:
            block = blocks[at]
            # Blocks are cut from the leaves upwards, so that the many last ones are the fullest.
            hops = max(nodes.heights[roots[at]] - 1, 0) // _BLOCK_LEVELS
            most_hops = max(most_hops, hops)
            if hops:
                block["blocks_ahead"] = block_count - at
            else:
                block["first_leaf"] = leaf_count
            exits = _fill(block["tests"], nodes, roots[at], hops * _BLOCK_LEVELS)
            for bit, node in enumerate(exits):
                if node != _NO_NODE and hops:
                    block["exits_to_blocks"] |= 1 << bit
                    roots[block_count] = node
                    block_count += 1
                elif node != _NO_NODE:
                    block["exits_to_leaves"] |= 1 << bit
                    leaves[leaf_count] = nodes.values[node]
                    leaf_count += 1
        at += 1
    return crown, blocks[:block_count].copy(), leaves[:leaf_count].copy(), most_hops


@kernel
def _fill(tests: Bytes, nodes: _Nodes, root: int, height_left: int) -> Ints:
    """Fill a heap of `tests` with the nodes from `root` down that are higher than `height_left`.

    Return the node at each exit, or _NO_NODE where no walk comes out.
    """
    heap = np.full(2 * len(tests), _NO_NODE)
    heap[1] = root
    for place in range(1, len(tests)):
        node = heap[place]
        if node != _NO_NODE and nodes.heights[node] > height_left:
            tests[place] = nodes.tests[node]
            heap[2 * place], heap[2 * place + 1] = nodes.left[node], nodes.left[node] + 1
        else:
            tests[place] = _NEVER_RIGHT
            heap[2 * place] = node
    return heap[len(tests) :]


@kernel
def predict_members(forest: Forest, features: NDArray[np.int8]) -> Floats:
    """Return the predictions, with a row for each genotype and a column for each member.

    `features` holds a row of `variable_columns` for each genotype.
    """
    # Every test that a split could make is answered once for each genotype.
    goes_right = np.zeros((len(features), _FIRST_TESTS[-1]), np.uint8)
    for row in range(len(features)):
        goes_right[row, _ALWAYS_RIGHT] = 1
        for column in range(COLUMNS):
            for above in range(features[row, column] - LOWEST[column]):
                goes_right[row, _FIRST_TESTS[column] + above] = 1

    sums = np.empty((len(features), len(forest.ends)))
    reached = np.empty(_TREES_AT_ONCE, np.uint64)
    for member, end in enumerate(forest.ends):
        for row in range(len(features)):
            sums[row, member] = forest.bases[member]
        start = forest.ends[member - 1] if member > 0 else 0
        for first in range(start, end, _TREES_AT_ONCE):
            count = min(_TREES_AT_ONCE, end - first)
            for row in range(len(features)):
                sums[row, member] += _sum_of_trees(forest, first, reached[:count], goes_right[row])
    return sums


@kernel
def _sum_of_trees(
    forest: Forest, first: int, reached: NDArray[np.uint64], goes_right: Bytes
) -> float:
    """Walk a tree for each entry of `reached`, starting with the tree `first`.

    The walks advance in turns, and each asks ahead for its next line, so the waits for memory
    overlap. Indices are unsigned, since Numba would test signed ones for being negative.
    """
    blocks, leaves = forest.blocks, forest.leaves
    most_hops = 0
    for walk in range(len(reached)):
        tree = np.uint64(first + walk)
        most_hops = max(most_hops, forest.hops[tree])
        way_out = _exit(forest.crowns[tree], _CROWN_LEVELS, goes_right)
        reached[walk] = np.uint64(forest.first_blocks[tree]) + way_out
        prefetch(blocks, reached[walk])
    for _ in range(most_hops):
        for walk in range(len(reached)):
            block = blocks[reached[walk]]
            way_out = _exit(block["tests"], _BLOCK_LEVELS, goes_right)
            reached[walk] += block["blocks_ahead"] + _rank(way_out, block["exits_to_blocks"])
            prefetch(blocks, reached[walk])
    for walk in range(len(reached)):
        block = blocks[reached[walk]]
        way_out = _exit(block["tests"], _BLOCK_LEVELS, goes_right)
        leaf = block["first_leaf"] + _rank(way_out, block["exits_to_leaves"])
        reached[walk] = np.uint64(forest.first_leaves[np.uint64(first + walk)]) + leaf
        prefetch(leaves, reached[walk])
    total = 0.0
    for walk in range(len(reached)):
        total += leaves[reached[walk]]
    return total


@kernel
def _exit(tests: Bytes, levels: int, goes_right: Bytes) -> np.uint64:
    """Return the exit, counted from 0, by which a walk leaves a heap of that many levels."""
    place = np.uint64(1)
    for _ in range(levels):
        place += place + goes_right[tests[place]]
    return place - np.uint64(1 << levels)


@kernel
def _rank(way_out: np.uint64, exits: np.uint32) -> np.uint64:
    """Return how many of the `exits`, given as bits, come before `way_out`."""
    one = np.uint64(1)
    return np.uint64(popcount(exits & ((one << way_out) - one)))
