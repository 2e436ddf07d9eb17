"""How large the network of a NAS-Bench-201 cell is (Dong and Yang, 2020).

The network is a 3×3 convolution (the *stem*), three stacks of five cells, and a classifier. A
residual block between stacks halves the image's sides and doubles the channels.
"""

from collections.abc import Iterable

_COLOURS, _CLASSES = 3, 10
_STACKS = ((16, 32 * 32), (32, 16 * 16), (64, 8 * 8))  # the channels and pixels of each
_CELLS_IN_A_STACK = 5
_NORM = 2  # Batch norm has this many parameters for each channel.
KERNEL_AREAS = {
    "none": 0,
    "skip_connect": 0,
    "nor_conv_1x1": 1,
    "nor_conv_3x3": 9,
    "avg_pool_3x3": 0,
}


def network_size(operations: Iterable[str]) -> tuple[int, int]:
    """Return the parameters and multiply-adds for colour images of 32×32 pixels in ten classes.

    Multiply-adds are those of the convolutions and the classifier.
    """
    areas = [area for name in operations if (area := KERNEL_AREAS[name])]
    parameters = multiply_adds = 0
    incoming = _COLOURS
    for channels, pixels in _STACKS:
        if incoming == _COLOURS:
            weights, norms = 9 * incoming * channels, 1
        else:  # The block has two 3×3 convolutions, and a 1×1 on its shortcut.
            weights, norms = (9 * incoming + 9 * channels + incoming) * channels, 2
        weights += _CELLS_IN_A_STACK * sum(areas) * channels**2
        norms += _CELLS_IN_A_STACK * len(areas)
        parameters += weights + norms * _NORM * channels
        multiply_adds += weights * pixels
        incoming = channels
    classifier = incoming * _CLASSES
    return parameters + _NORM * incoming + classifier + _CLASSES, multiply_adds + classifier
