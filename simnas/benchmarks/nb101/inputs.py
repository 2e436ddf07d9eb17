"""What the simulation of NAS-Bench-101 sees of a cell. Refit it after any change here."""

import numpy as np
from numpy.typing import NDArray

from simnas.spaces.nb101.features import (
    FEATURE_COUNT,
    IN_DEGREES,
    NO_PATH,
    feature_table,
    path_number,
)
from simnas.spaces.nb101.graph import (
    EDGE_GENES,
    INPUT,
    OPERATION_COUNT,
    OUTPUT,
    SLOTS,
    count_bits,
    edge_bit,
    interior_count,
    operation,
)
from simnas.spaces.nb101.size import parameter_counts, widths
from simnas.support.arrays import Ints
from simnas.support.jit import kernel

_INTERIOR_SLOTS = SLOTS - 2
_VERTEX_KINDS = OPERATION_COUNT + 1  # The input and the output count as one more kind.
_OPERATION_SETS = 2**OPERATION_COUNT - 1  # The empty set is left out.
_SHORT_PATHS = sum(
    OPERATION_COUNT**length for length in range(5)
)  # They have up to four operations.
_CHANNELS = 512  # The vertices' widths are worked out for a cell of this width.
_TYPICAL_PARAMETERS = 4e6

# Each operation has four inputs on the widths of its vertices, and each set four on the paths.
_GROUP = 4
_TOTAL, _SQUARES, _FROM_INPUT, _TO_OUTPUT = range(_GROUP)
_FEWEST, _MOST, _MEAN, _WITHOUT = range(_GROUP)

# These say where each part of a row starts. The short paths come first.
_DEGREES = _SHORT_PATHS
_EDGES = _DEGREES + FEATURE_COUNT - IN_DEGREES
_SLOTS = _EDGES + EDGE_GENES
_EDGE_KINDS = _SLOTS + _INTERIOR_SLOTS * OPERATION_COUNT
_WIDTHS = _EDGE_KINDS + _VERTEX_KINDS * _VERTEX_KINDS
_PATH_LENGTHS = _WIDTHS + OPERATION_COUNT * _GROUP
_PATH_MAKEUP = _PATH_LENGTHS + _INTERIOR_SLOTS + 1
_SIZE = _PATH_MAKEUP + _OPERATION_SETS * _GROUP
INPUT_COUNT = _SIZE + 1

Inputs = NDArray[np.float32]
"""A row for each cell, of `INPUT_COUNT` numbers."""


def model_inputs(keys: Ints) -> Inputs:
    """Return a row of inputs for each cell's key. Most of the numbers lie between 0 and 3.

    This is no kernel itself, since Numba would then optimise all that it calls a second time.
    """
    inputs = np.zeros((len(keys), INPUT_COUNT), np.float32)
    _count_features(feature_table(keys), inputs)
    _describe_edges(keys, inputs)
    _describe_vertices(keys, _CHANNELS, inputs)
    _describe_paths(keys, inputs)
    inputs[:, _SIZE] = np.log(parameter_counts(keys) / _TYPICAL_PARAMETERS)
    return inputs


@kernel
def _count_features(features: Ints, inputs: Inputs) -> None:
    """Count each cell's short paths and degrees, given a row of its features."""
    for at in range(len(features)):
        for column in range(features.shape[1]):
            feature = features[at, column]
            if 0 <= feature < _SHORT_PATHS:
                inputs[at, feature] += 1
            elif feature >= IN_DEGREES:
                inputs[at, _DEGREES + feature - IN_DEGREES] += 1


@kernel
def _describe_edges(keys: Ints, inputs: Inputs) -> None:
    """Mark each cell's edges, and count them by the kinds of their ends."""
    for at in range(len(keys)):
        key, pair = keys[at], 0
        for source in range(OUTPUT):
            for target in range(source + 1, SLOTS):
                if key & edge_bit(source, target):
                    inputs[at, _EDGES + pair] = 1
                    kind = _VERTEX_KINDS * operation(key, source) + operation(key, target)
                    inputs[at, _EDGE_KINDS + kind] += 1
                pair += 1


@kernel
def _describe_vertices(keys: Ints, channels: int, inputs: Inputs) -> None:
    """Mark each slot's operation, and sum each operation's widths in a cell of `channels`."""
    for at in range(len(keys)):
        key = keys[at]
        width = widths(key, channels)
        for slot in range(1, interior_count(key) + 1):
            kind = operation(key, slot) - 1
            inputs[at, _SLOTS + OPERATION_COUNT * (slot - 1) + kind] = 1
            share = width[slot] / channels
            group = _WIDTHS + _GROUP * kind
            inputs[at, group + _TOTAL] += share
            inputs[at, group + _SQUARES] += share * share
            if key & edge_bit(INPUT, slot):
                inputs[at, group + _FROM_INPUT] += share
            if key & edge_bit(slot, OUTPUT):
                inputs[at, group + _TO_OUTPUT] += share


@kernel
def _describe_paths(keys: Ints, inputs: Inputs) -> None:
    """Count each cell's paths by their length, and say what lies on them.

    For each set of operations, a row gets the fewest, the most and the mean number of them on a
    path, and half the number of paths that have none.
    """
    for at in range(len(keys)):
        key, row, paths = keys[at], inputs[at], 0
        for interior_slots in range(1 << interior_count(key)):
            visited = interior_slots << 1  # Bit 0 would be the input.
            if path_number(key, visited) == NO_PATH:
                continue
            paths += 1
            row[_PATH_LENGTHS + count_bits(visited)] += 1
            for operation_set in range(1, _OPERATION_SETS + 1):
                count = _count_on_path(key, visited, operation_set)
                group = _PATH_MAKEUP + _GROUP * (operation_set - 1)
                row[group + _FEWEST] = count if paths == 1 else min(row[group + _FEWEST], count)
                row[group + _MOST] = max(row[group + _MOST], count)
                row[group + _MEAN] += (count - row[group + _MEAN]) / paths
                if count == 0:
                    row[group + _WITHOUT] += 0.5


@kernel
def _count_on_path(key: int, visited: int, operation_set: int) -> int:
    """Count the slots in the mask `visited` whose operation is in the mask `operation_set`."""
    codes = operation_set << 1  # Operations are numbered from 1.
    count = 0
    for slot in range(1, OUTPUT):
        is_visited = (visited >> slot) & 1
        is_in_set = (codes >> operation(key, slot)) & 1
        count += is_visited & is_in_set
    return count
