"""What the built-in NAS-Bench-101 surrogate sees of a cell. Refit it after any change here."""

import numpy as np
from numpy.typing import NDArray

from simnas.spaces.nb101.features import IN_DEGREES, NO_PATH, feature_table, path_number
from simnas.spaces.nb101.graph import (
    INPUT,
    OUTPUT,
    SLOTS,
    count_bits,
    edge_bit,
    interior_count,
    operation,
)
from simnas.spaces.nb101.size import parameter_count, widths
from simnas.support.arrays import Ints
from simnas.support.jit import kernel

_SHORT_PATHS = 121  # of at most four operations
# Where each group of inputs starts.
_DEGREES = _SHORT_PATHS
_EDGES = _DEGREES + 48
_SLOTS = _EDGES + 21
_EDGE_KINDS = _SLOTS + 5 * 3
_WIDTHS = _EDGE_KINDS + 4 * 4
_PATH_LENGTHS = _WIDTHS + 3 * 4
_PATH_MAKEUP = _PATH_LENGTHS + 6
_SIZE = _PATH_MAKEUP + 7 * 4
INPUT_COUNT = _SIZE + 1


@kernel
def model_inputs(keys: Ints) -> NDArray[np.float32]:
    """A row for each cell, of numbers near 0 to 3."""
    inputs = np.zeros((len(keys), INPUT_COUNT), np.float32)
    features = feature_table(keys)
    for at, key in enumerate(keys):
        row = inputs[at]
        for feature in features[at]:
            if 0 <= feature < _SHORT_PATHS:
                row[feature] += 1
            elif feature >= IN_DEGREES:
                row[_DEGREES + feature - IN_DEGREES] += 1
        _describe_graph(key, row)
        _describe_paths(key, row)
        row[_SIZE] = np.log(parameter_count(key) / 4e6)
    return inputs


@kernel
def _describe_graph(key: int, row: NDArray[np.float32]) -> None:
    pair = 0
    for source in range(OUTPUT):
        for target in range(source + 1, SLOTS):
            if key & edge_bit(source, target):
                row[_EDGES + pair] = 1
                row[_EDGE_KINDS + 4 * operation(key, source) + operation(key, target)] += 1
            pair += 1
    width = widths(key, 512)
    for slot in range(1, interior_count(key) + 1):
        kind, share = operation(key, slot) - 1, width[slot] / 512
        row[_SLOTS + 3 * (slot - 1) + kind] = 1
        group = _WIDTHS + 4 * kind
        row[group] += share
        row[group + 1] += share * share
        row[group + 2] += share if key & edge_bit(INPUT, slot) else 0
        row[group + 3] += share if key & edge_bit(slot, OUTPUT) else 0


@kernel
def _describe_paths(key: int, row: NDArray[np.float32]) -> None:
    """For each set of operations: the fewest, most and mean on a path, and the paths without."""
    paths = 0
    for visited in range(0, 2 << interior_count(key), 2):
        if path_number(key, visited) == NO_PATH:
            continue
        paths += 1
        row[_PATH_LENGTHS + count_bits(visited)] += 1
        for kinds in range(1, 8):
            count, group = 0, _PATH_MAKEUP + 4 * (kinds - 1)
            for slot in range(1, OUTPUT):
                count += visited >> slot & kinds << 1 >> operation(key, slot) & 1
            row[group] = count if paths == 1 else min(row[group], count)
            row[group + 1] = max(row[group + 1], count)
            row[group + 2] += (count - row[group + 2]) / paths
            row[group + 3] += 0.5 * (count == 0)
