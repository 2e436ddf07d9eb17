"""How wide and how large the network of a NAS-Bench-101 cell is (Ying et al., 2019).

The network is a 3×3 convolution (the *stem*), three stacks of three cells, and a classifier.
Between stacks the image's sides halve and the channels double.
"""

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

_PIXELS, _COLOURS, _CLASSES = 32 * 32, 3, 10
_STEM_CHANNELS, _LAST_CHANNELS = 128, 512
_STEM_WEIGHTS = 3 * 3 * _COLOURS * _STEM_CHANNELS
_CLASSIFIER_WEIGHTS = _LAST_CHANNELS * _CLASSES
# Each row is a number of like cells, with their input channels, output channels and pixels.
_CELLS = (
    (3, 128, 128, 32 * 32),
    (1, 128, 256, 16 * 16),
    (2, 256, 256, 16 * 16),
    (1, 256, 512, 8 * 8),
    (2, 512, 512, 8 * 8),
)


@kernel
def widths(key: int, channels: int) -> Ints:
    """Return the channels of slots 0 to 5 in a cell whose output has `channels`.

    The slots that feed the output share its channels, the earliest taking any left over. Every
    other operation is as wide as its widest successor.
    """
    width = np.zeros(OUTPUT, np.int64)
    feeders = count_bits(predecessors(key, OUTPUT) >> 1)  # The shift leaves out the input.
    remainder = channels % max(feeders, 1)
    for slot in range(1, OUTPUT):
        if key & edge_bit(slot, OUTPUT):
            width[slot] = channels // feeders + (remainder > 0)
            remainder -= 1
    for slot in range(interior_count(key), 0, -1):
        if not key & edge_bit(slot, OUTPUT):
            for successor in range(slot + 1, OUTPUT):
                if key & edge_bit(slot, successor):
                    width[slot] = max(width[slot], width[successor])
    return width


@kernel
def network_size(key: int) -> tuple[int, int]:
    """Return the parameters and multiply-adds of the benchmark's network.

    Multiply-adds are those of the convolutions and the classifier. Batch norm has two parameters
    a channel.
    """
    parameters = _STEM_WEIGHTS + 2 * _STEM_CHANNELS + _CLASSIFIER_WEIGHTS + _CLASSES
    multiply_adds = _STEM_WEIGHTS * _PIXELS + _CLASSIFIER_WEIGHTS
    for cells, incoming, outgoing, pixels in _CELLS:
        width = widths(key, outgoing)
        # Each edge from the input is a 1×1 convolution. `normalised` counts batch norm's channels.
        normalised = outgoing if key & edge_bit(INPUT, OUTPUT) else 0
        weights = incoming * normalised
        for slot in range(1, OUTPUT):
            if key & edge_bit(INPUT, slot):
                weights += incoming * width[slot]
                normalised += width[slot]
            if operation(key, slot) in (CONV3X3, CONV1X1):
                area = 3 * 3 if operation(key, slot) == CONV3X3 else 1
                weights += area * width[slot] ** 2
                normalised += width[slot]
        parameters += cells * (weights + 2 * normalised)
        multiply_adds += cells * weights * pixels
    return parameters, multiply_adds


@kernel
def parameter_count(key: int) -> int:
    return network_size(key)[0]


@kernel
def parameter_counts(keys: Ints) -> Ints:
    """Return the number of parameters in the network of each key."""
    return np.array([parameter_count(key) for key in keys])
