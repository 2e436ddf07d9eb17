"""How wide and how large the network of a NAS-Bench-101 cell is (Ying et al., 2019)."""

import numpy as np

from simnas.spaces.nb101.graph import (
    CONV1X1,
    CONV3X3,
    INPUT,
    OUTPUT,
    count_bits,
    edge_bit,
    interior_count,
    operation,
    predecessors,
)
from simnas.support.arrays import Ints
from simnas.support.jit import kernel

# Of the nine cells: how many there are with these input and output channels, and pixels.
_CELLS = ((3, 128, 128, 1024), (1, 128, 256, 256), (2, 256, 256, 256), (1, 256, 512, 64),
          (2, 512, 512, 64))  # fmt: skip
_STEM_WEIGHTS, _CLASSIFIER_WEIGHTS = 27 * 128, 512 * 10


@kernel
def widths(key: int, channels: int) -> Ints:
    """The channels of each slot. Those that feed the output share its channels."""
    width = np.zeros(OUTPUT, np.int64)
    sharers = count_bits(predecessors(key, OUTPUT) >> 1)
    remainder = channels % max(sharers, 1)
    for slot in range(1, OUTPUT):
        if key & edge_bit(slot, OUTPUT):
            width[slot] = channels // sharers + (remainder > 0)
            remainder -= 1
    for slot in range(interior_count(key), 0, -1):
        if not key & edge_bit(slot, OUTPUT):
            for successor in range(slot + 1, OUTPUT):
                if key & edge_bit(slot, successor):
                    width[slot] = max(width[slot], width[successor])
    return width


@kernel
def network_size(key: int) -> tuple[int, int]:
    """The parameters and multiply-adds of the benchmark's network.

    Multiply-adds are those of the convolutions and the classifier. Batch norm has two parameters
    a channel.
    """
    parameters = _STEM_WEIGHTS + 2 * 128 + _CLASSIFIER_WEIGHTS + 10
    multiply_adds = _STEM_WEIGHTS * 1024 + _CLASSIFIER_WEIGHTS
    for cells, incoming, outgoing, pixels in _CELLS:
        width = widths(key, outgoing)
        normalised = outgoing if key & edge_bit(INPUT, OUTPUT) else 0
        weights = incoming * normalised
        for slot in range(1, OUTPUT):
            if key & edge_bit(INPUT, slot):
                weights += incoming * width[slot]
                normalised += width[slot]
            if operation(key, slot) in (CONV3X3, CONV1X1):
                weights += (9 if operation(key, slot) == CONV3X3 else 1) * width[slot] ** 2
                normalised += width[slot]
        parameters += cells * (weights + 2 * normalised)
        multiply_adds += cells * weights * pixels
    return parameters, multiply_adds


@kernel
def parameter_count(key: int) -> int:
    return network_size(key)[0]


@kernel
def parameter_counts(keys: Ints) -> Ints:
    return np.array([parameter_count(key) for key in keys])
