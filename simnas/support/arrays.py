"""Names for the array types, and the way in which arrays grow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Words = NDArray[np.uint64]  # Each holds 64 bits of a binary encoding.
Levels = NDArray[np.uint8]  # These are small counts, such as the measures of a cell.
Flags = NDArray[np.bool_]
Records = NDArray[Any]  # This is a structured array, whose elements have named fields.


def with_room(array: NDArray[Any], rows: int, used: int) -> NDArray[Any]:
    """Return `array` if it has `rows` rows, or else a larger one with its first `used` rows.

    The larger one has twice the rows asked for, so that an array is seldom copied as it grows.
    """
    if rows <= len(array):
        return array
    larger = np.empty((2 * rows, *array.shape[1:]), array.dtype)
    # The rows are copied as bytes, since NumPy would copy records slowly, field by field.
    larger[:used].view(np.uint8)[:] = array[:used].view(np.uint8)
    return larger
