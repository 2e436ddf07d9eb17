"""How wide and how large the network of a NAS-Bench-101 cell is (Ying et al., 2019)."""

import numpy as np

from arrays import Ints
from jit import kernel
from spaces.nb101_graph import (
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

# Of the nine cells: how many there are with these input and output channels.
_CELLS = ((3, 128, 128), (1, 128, 256), (2, 256, 256), (1, 256, 512), (2, 512, 512))
_STEM_AND_CLASSIFIER = 8_842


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
def parameter_count(key: int) -> int:
    """The trainable parameters of the benchmark's network. Batch norm adds two a channel."""
    total = _STEM_AND_CLASSIFIER
    for cells, incoming, outgoing in _CELLS:
        width = widths(key, outgoing)
        count = (incoming + 2) * outgoing if key & edge_bit(INPUT, OUTPUT) else 0
        for slot in range(1, OUTPUT):
            if key & edge_bit(INPUT, slot):
                count += (incoming + 2) * width[slot]
            if operation(key, slot) == CONV3X3:
                count += (9 * width[slot] + 2) * width[slot]
            elif operation(key, slot) == CONV1X1:
                count += (width[slot] + 2) * width[slot]
        total += cells * count
    return total
