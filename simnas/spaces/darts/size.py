"""How large the network of a DARTS genotype is (Liu et al., 2019), without its auxiliary head.

The network is a 3×3 convolution (the *stem*), a row of cells that each read the two before, and a
classifier. The cells at one and two thirds of the depth are reduction cells, which halve the
image's sides and double the width.
"""

import numpy as np

from simnas.spaces.darts.graph import CELL_EDGES, INPUTS, NODES, OPERATION, SOURCE, unpack
from simnas.support.arrays import Ints
from simnas.support.jit import kernel

_PIXELS, _COLOURS, _CLASSES = 32 * 32, 3, 10
_STEM_WIDENING = 3  # The stem has this many times the first cell's width.
_STEM_WEIGHTS = 3 * 3 * _COLOURS  # for each of its channels
_NORM = 2  # Batch norm has this many parameters for each channel.
_SKIP = 2  # the number of the operation skip_connect
# By operation: the side of its depthwise kernel, and how many such convolutions it stacks.
_SIDES, _STACKED = (0, 0, 0, 3, 5, 3, 5), (0, 0, 0, 2, 2, 1, 1)


@kernel
def network_size(key: int, width: int, depth: int) -> tuple[int, int]:
    """Return the parameters and multiply-adds for colour images of 32×32 pixels in ten classes.

    There are `depth` cells, and the first has `width` channels at each node. Multiply-adds are
    those of the convolutions and the classifier.
    """
    edges, pixels = unpack(key), _PIXELS
    older = newer = _STEM_WIDENING * width  # the channels of the next cell's two inputs
    parameters = (_STEM_WEIGHTS + _NORM) * newer
    multiply_adds = _STEM_WEIGHTS * newer * pixels
    for position in range(depth):
        reduces = position == depth // 3 or position == 2 * depth // 3
        if reduces:
            width *= 2
        # A 1×1 convolution brings each input to the cell's width.
        parameters += (older + newer + INPUTS * _NORM) * width
        multiply_adds += (older + newer) * width * pixels
        if reduces:
            pixels //= 4
        for edge in edges[CELL_EDGES:] if reduces else edges[:CELL_EDGES]:
            stacked = _STACKED[edge[OPERATION]]
            if reduces and edge[OPERATION] == _SKIP and edge[SOURCE] < INPUTS:
                stacked = 1  # This skip must shrink the image, which takes 1×1 convolutions.
            weights = stacked * (_SIDES[edge[OPERATION]] ** 2 + width) * width
            parameters += weights + stacked * _NORM * width
            multiply_adds += weights * pixels
        older, newer = newer, NODES * width
    classifier_weights = _CLASSES * newer
    return parameters + classifier_weights + _CLASSES, multiply_adds + classifier_weights


@kernel
def multiply_add_counts(keys: Ints, width: int, depth: int) -> Ints:
    """Return the multiply-adds of the network of each key."""
    return np.array([network_size(key, width, depth)[1] for key in keys])
