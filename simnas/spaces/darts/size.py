"""How large the network of a DARTS genotype is (Liu et al., 2019), without its auxiliary head."""

import numpy as np

from simnas.spaces.darts.graph import OPERATION, SOURCE, unpack
from simnas.support.arrays import Ints
from simnas.support.jit import kernel

_SKIP = 2
# By operation: the side of its depthwise kernel, and how many such convolutions it stacks.
_SIDES, _STACKED = (0, 0, 0, 3, 5, 3, 5), (0, 0, 0, 2, 2, 1, 1)


@kernel
def network_size(key: int, width: int, depth: int) -> tuple[int, int]:
    """Parameters and multiply-adds, for colour images of 32 by 32 pixels in ten classes.

    Multiply-adds are those of the convolutions and the classifier. Batch norm has two parameters
    a channel.
    """
    edges, pixels = unpack(key), 32 * 32
    older = newer = 3 * width
    parameters, multiply_adds = (27 + 2) * newer, 27 * newer * pixels
    for position in range(depth):
        reduces = position == depth // 3 or position == 2 * depth // 3
        width *= 1 + reduces
        parameters += (older + newer + 4) * width
        multiply_adds += (older + newer) * width * pixels
        pixels //= 4 if reduces else 1
        for edge in edges[8:] if reduces else edges[:8]:
            stacked = _STACKED[edge[OPERATION]]
            if reduces and edge[OPERATION] == _SKIP and edge[SOURCE] < 2:
                stacked = 1  # a factorised reduction, which is pointwise alone
            weights = stacked * (_SIDES[edge[OPERATION]] ** 2 + width) * width
            parameters += weights + stacked * 2 * width
            multiply_adds += weights * pixels
        older, newer = newer, 4 * width
    return parameters + 10 * newer + 10, multiply_adds + 10 * newer


@kernel
def multiply_add_counts(keys: Ints, width: int, depth: int) -> Ints:
    return np.array([network_size(key, width, depth)[1] for key in keys])
