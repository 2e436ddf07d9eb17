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

_LEVELS = 16  # room for a feature's values, counted from ABSENT
_NEVER_RIGHT = _LEVELS - 1
_TEST_BITS = 10  # of feature × _LEVELS + level
_MOST_NODES = 1 << 32 - _TEST_BITS  # of one tree
_TREES_AT_ONCE = 64


class Forest(NamedTuple):
    splits: NDArray[np.uint32]  # of every tree, each in breadth-first order
    leaves: NDArray[np.float32]  # beside `splits`
    roots: Ints
    depths: Ints
    ends: Ints  # where each member's trees end
    bases: Floats


def compile_member(booster: Booster) -> Forest:
    if booster.feature_count != COLUMNS or not booster.trees:
        raise InputError(
            f"it has {len(booster.trees)} trees on {booster.feature_count} features, "
            f"and NAS-Bench-301's models have {COLUMNS} features"
        )
    constants = np.full(COLUMNS, np.nan)
    constants[list(CONSTANTS)] = np.array(list(CONSTANTS.values()), booster.precision)
    splits, leaves, depths = zip(
        *(_checked(tree, constants) for tree in booster.trees), strict=True
    )
    roots = np.cumsum([0, *map(len, splits[:-1])])
    ends, bases = np.array([len(roots)]), np.array([booster.base])
    return Forest(
        np.concatenate(splits), np.concatenate(leaves), roots, np.array(depths), ends, bases
    )


def join(members: Iterable[Forest]) -> Forest:
    shifted, nodes, trees = [], 0, 0
    for member in members:
        shifted.append(member._replace(roots=member.roots + nodes, ends=member.ends + trees))
        nodes, trees = nodes + len(member.splits), trees + len(member.roots)
    return Forest(*map(np.concatenate, zip(*shifted, strict=True)))


def _checked(tree: Tree, constants: Floats) -> tuple[NDArray[np.uint32], NDArray[np.float32], int]:
    if 0 < len(tree.left) < _MOST_NODES and len(set(map(len, tree))) == 1:
        splits, leaves, depth = _lay_out(tree, constants)
        if depth >= 0:
            return splits, leaves, depth
    raise InputError("one of its trees is damaged")


@kernel
def _lay_out(tree: Tree, constants: Floats) -> tuple[NDArray[np.uint32], NDArray[np.float32], int]:
    """The splits, leaves and depth of a tree. The depth is -1 if it is no tree."""
    size = len(tree.left)
    splits, leaves = np.full(size, _NEVER_RIGHT, np.uint32), np.zeros(size, np.float32)
    order, depths = np.zeros(size, np.int64), np.zeros(size, np.int64)
    placed, count = 0, 1
    while placed < count:
        node = order[placed]
        if not 0 <= node < size or np.isnan(tree.value[node]):
            return splits, leaves, -1
        feature, value = tree.feature[node], tree.value[node]
        if tree.left[node] == LEAF:
            leaves[placed] = value
        elif count + 2 > size or not 0 <= feature < COLUMNS:
            return splits, leaves, -1
        else:
            if np.isnan(constants[feature]):
                level = int(np.floor(min(max(value, ABSENT - 1), LARGEST))) + 1 - ABSENT
            else:
                level = _NEVER_RIGHT if constants[feature] <= value else 0
            splits[placed] = count - placed << _TEST_BITS | feature * _LEVELS + level
            order[count], order[count + 1] = tree.left[node], tree.right[node]
            depths[count] = depths[count + 1] = depths[placed] + 1
            count += 2
        placed += 1
    return splits[:count], leaves[:count], depths[count - 1]


@kernel
def predict_members(forest: Forest, features: NDArray[np.int8]) -> Floats:
    """Each member's prediction, in a row for each row of `variable_columns`."""
    splits, leaves, roots, depths, ends, bases = forest
    goes_right = np.zeros((len(features), 1 << _TEST_BITS), np.uint8)
    for row in range(len(features)):
        for feature in range(COLUMNS):
            for level in range(features[row, feature] - ABSENT + 1):
                goes_right[row, feature * _LEVELS + level] = 1

    sums, at = np.empty((len(features), len(ends))), np.empty(_TREES_AT_ONCE, np.uint64)
    shift, test = np.uint64(_TEST_BITS), np.uint64((1 << _TEST_BITS) - 1)
    for member, end in enumerate(ends):
        sums[:, member] = bases[member]
        for first in range(ends[member - 1] if member else 0, end, _TREES_AT_ONCE):
            count = min(_TREES_AT_ONCE, end - first)
            depth = depths[first : first + count].max()
            for row in range(len(features)):  # while these trees are in the cache
                answers = goes_right[row]
                for tree in range(count):
                    at[tree] = roots[first + tree]
                for _ in range(depth):
                    for tree in range(count):
                        split = np.uint64(splits[at[tree]])
                        at[tree] += (split >> shift) + np.uint64(answers[split & test])
                total = 0.0
                for tree in range(count):
                    total += leaves[at[tree]]
                sums[row, member] += total
    return sums
