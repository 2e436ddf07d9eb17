"""Ensembles of boosted trees on NAS-Bench-301's features, in a form that is quick to walk.

The features are small whole numbers, so a split fits in 32 bits: how far ahead its left child is
(the right one follows it), its feature, and the least value that goes right. A leaf points to
itself, so a walk needs no branch, and the processor waits for many trees' memory at once.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simnas.benchmarks.formats.boosters import LEAF, Booster, Tree
from simnas.benchmarks.nb301.columns import ABSENT, COLUMNS, CONSTANTS, LARGEST
from simnas.support.arrays import Floats, Ints
from simnas.support.errors import InputError
from simnas.support.jit import kernel

# A *level* is a feature's value counted from ABSENT. A split's *test* is feature × _LEVELS + level,
# and it goes right if that feature is at that level or above.
_LEVELS = 16
_NEVER_RIGHT = _LEVELS - 1
_ALWAYS_RIGHT = 0
_TEST_BITS = 10
_MOST_NODES = 1 << (32 - _TEST_BITS)  # The other bits of a split must reach any node of its tree.
_TREES_AT_ONCE = 64
_DAMAGED = -1


class Forest(NamedTuple):
    """The trees of all the members of an ensemble, laid end to end."""

    splits: NDArray[np.uint32]
    """This holds every node's packed split. Each tree is in breadth-first order."""
    leaves: NDArray[np.float32]
    """This holds every node's prediction, which is 0 unless it is a leaf."""
    roots: Ints
    """This holds the first node of each tree."""
    depths: Ints
    """This holds the most steps that a walk takes in each tree."""
    ends: Ints
    """This holds, for each member, the number of the tree after its last."""
    bases: Floats
    """This holds the number that each member adds to the sum of its trees."""


def compile_member(booster: Booster) -> Forest:
    """Return a forest whose one member predicts what `booster` does."""
    if booster.feature_count != COLUMNS or not booster.trees:
        raise InputError(
            f"it has {len(booster.trees)} trees on {booster.feature_count} features, "
            f"and NAS-Bench-301's models have {COLUMNS} features"
        )
    constants = np.full(COLUMNS, np.nan)
    constants[list(CONSTANTS)] = np.array(list(CONSTANTS.values()), booster.precision)
    laid_out = [_checked_lay_out(tree, constants) for tree in booster.trees]
    splits, leaves, depths = zip(*laid_out, strict=True)
    sizes = [len(tree_splits) for tree_splits in splits]
    return Forest(
        splits=np.concatenate(splits),
        leaves=np.concatenate(leaves),
        roots=np.cumsum([0, *sizes[:-1]]),
        depths=np.array(depths),
        ends=np.array([len(sizes)]),
        bases=np.array([booster.base]),
    )


def join(members: Iterable[Forest]) -> Forest:
    """Return one forest that holds all the members, in order."""
    shifted = []
    nodes = trees = 0
    for member in members:
        shifted.append(member._replace(roots=member.roots + nodes, ends=member.ends + trees))
        nodes += len(member.splits)
        trees += len(member.roots)
    arrays_by_field = zip(*shifted, strict=True)
    return Forest(*(np.concatenate(arrays) for arrays in arrays_by_field))


def _checked_lay_out(
    tree: Tree, constants: Floats
) -> tuple[NDArray[np.uint32], NDArray[np.float32], int]:
    """Refuse a damaged tree, since the kernel that walks it checks no bounds."""
    size = len(tree.left)
    if 0 < size < _MOST_NODES and all(len(array) == size for array in tree):
        splits, leaves, depth = _lay_out(tree, constants)
        if depth != _DAMAGED:
            return splits, leaves, depth
    raise InputError("one of its trees is damaged")


@kernel
def _lay_out(tree: Tree, constants: Floats) -> tuple[NDArray[np.uint32], NDArray[np.float32], int]:
    """Return a tree's splits, leaves and depth as in `Forest`. The depth may be _DAMAGED.

    `constants` holds the value of each constant column, and NaN for each variable one.
    """
    size = len(tree.left)
    splits, leaves = np.full(size, _NEVER_RIGHT, np.uint32), np.zeros(size, np.float32)
    # These are the queue of a breadth-first walk: each place's node in `tree`, and its depth.
    order, depths = np.zeros(size, np.int64), np.zeros(size, np.int64)
    placed, count = 0, 1
    while placed < count:
        node = order[placed]
        if not 0 <= node < size or np.isnan(tree.value[node]):
            return splits, leaves, _DAMAGED
        feature, value = tree.feature[node], tree.value[node]
        if tree.left[node] == LEAF:
            leaves[placed] = value
        elif count + 2 > size or not 0 <= feature < COLUMNS:
            return splits, leaves, _DAMAGED
        else:
            if np.isnan(constants[feature]):
                most_that_goes_left = int(np.floor(min(max(value, ABSENT - 1), LARGEST)))
                level = most_that_goes_left + 1 - ABSENT
            else:
                level = _NEVER_RIGHT if constants[feature] <= value else _ALWAYS_RIGHT
            to_left_child = count - placed
            splits[placed] = (to_left_child << _TEST_BITS) | (feature * _LEVELS + level)
            order[count], order[count + 1] = tree.left[node], tree.right[node]
            depths[count] = depths[count + 1] = depths[placed] + 1
            count += 2
        placed += 1
    return splits[:count], leaves[:count], depths[count - 1]


@kernel
def predict_members(forest: Forest, features: NDArray[np.int8]) -> Floats:
    """Return the predictions, with a row for each genotype and a column for each member.

    `features` holds a row of `variable_columns` for each genotype.
    """
    splits, leaves, roots, depths, ends, bases = forest
    # Every test that a split could make is answered once for each genotype.
    goes_right = np.zeros((len(features), 1 << _TEST_BITS), np.uint8)
    for row in range(len(features)):
        for feature in range(COLUMNS):
            for level in range(features[row, feature] - ABSENT + 1):
                goes_right[row, feature * _LEVELS + level] = 1

    sums = np.empty((len(features), len(ends)))
    at = np.empty(_TREES_AT_ONCE, np.uint64)  # This holds the node that each walk has reached.
    shift, test_mask = np.uint64(_TEST_BITS), np.uint64((1 << _TEST_BITS) - 1)
    for member, end in enumerate(ends):
        sums[:, member] = bases[member]
        start = ends[member - 1] if member > 0 else 0
        for first in range(start, end, _TREES_AT_ONCE):
            count = min(_TREES_AT_ONCE, end - first)
            depth = depths[first : first + count].max()
            for row in range(len(features)):  # These trees stay in the processor's cache.
                answers = goes_right[row]
                for tree in range(count):
                    at[tree] = roots[first + tree]
                for _ in range(depth):
                    for tree in range(count):
                        split = np.uint64(splits[at[tree]])
                        at[tree] += (split >> shift) + np.uint64(answers[split & test_mask])
                total = 0.0
                for tree in range(count):
                    total += leaves[at[tree]]
                sums[row, member] += total
    return sums
