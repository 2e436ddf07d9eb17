"""Names for the array types, and the way they grow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Words = NDArray[np.uint64]
Levels = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Records = NDArray[Any]


def with_room(array: NDArray[Any], rows: int, used: int) -> NDArray[Any]:
    """`array` if it has that many rows; otherwise a larger one that starts with its used rows."""
    if rows <= len(array):
        return array
    larger = np.empty((2 * rows, *array.shape[1:]), array.dtype)
    # As bytes, since NumPy copies records field by field.
    larger[:used].view(np.uint8)[:] = array[:used].view(np.uint8)
    return larger
