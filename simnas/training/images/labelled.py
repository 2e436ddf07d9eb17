"""Images and their labels as arrays, whatever form they came in."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from simnas.support.errors import InputError
from simnas.support.grant import free_memory

Pixels = NDArray[Any]  # The shape is (count, channels, height, width).

_GIGABYTE = 2**30
_MOST_BYTES = 8 * _GIGABYTE
# A user's folders and arrays may call the three parts by any of these words.
PART_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}


class Labelled(NamedTuple):
    """Some images, and one label for each of them."""

    pixels: Pixels
    labels: NDArray[Any]

    def select(self, rows: Any) -> "Labelled":
        """Return the images at `rows`, which are numbers or flags, with their labels."""
        return Labelled(self.pixels[rows], self.labels[rows])


def as_pixels(images: Any, name: str = "the images") -> Pixels:
    """Return images as bytes or finite floats, in the shape (count, channels, height, width).

    They may be grey, or have their channels first or last. An error calls them by `name`.
    """
    array = np.asarray(images)
    if array.dtype.kind not in "buif" or array.ndim not in (3, 4):
        raise InputError(
            f"{name} have the shape {array.shape} and type {array.dtype}; give numbers in the "
            "shape (count, height, width) or (count, height, width, channels)"
        )
    if array.ndim == 3:
        array = array[:, None]
    elif _has_channels_last(*array.shape[1:]):
        array = array.transpose(0, 3, 1, 2)
    if array.dtype != np.uint8:
        array = array.astype(np.float32, copy=False)
        finite = np.isfinite(array).all(axis=(1, 2, 3))
        if not finite.all():
            raise InputError(f"image {finite.argmin()} of {name} has NaN or infinity; remove it")
    return array


def _has_channels_last(first: int, middle: int, last: int) -> bool:
    """Tell from the lengths of one image's three axes whether the last holds its channels.

    Two equal neighbours are the height and width. Otherwise the shorter end holds the channels.
    """
    return first == middle or (middle != last and last <= first)


def as_labels(labels: Any, count: int, name: str = "the labels") -> NDArray[Any]:
    """Return `count` whole numbers or names, from numbers, names or one-hot rows.

    An error calls them by `name`.
    """
    array = np.asarray(labels)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    elif array.ndim == 2 and _is_one_hot(array):
        array = array.argmax(axis=1)
    if array.shape != (count,):
        raise InputError(
            f"there are {count:,} images, but {name} have the shape {array.shape}; "
            "give one label for each image"
        )
    if array.dtype.kind == "f":
        whole = np.isfinite(array) & (array == array.round())
        if not whole.all():
            raise InputError(f"{name} hold {array[~whole][0]}; a class is a whole number or a name")
        return array.astype(np.int64)
    return array if array.dtype.kind in "iu" else array.astype(str)


def _is_one_hot(rows: NDArray[Any]) -> bool:
    return bool(np.isin(rows, (0, 1)).all() and (rows.sum(axis=1) == 1).all())


def resized(pixels: Pixels, size: int | None) -> Pixels:
    """Return the images cropped to a square and scaled to `size`, or unchanged if it is None."""
    if size is None or pixels.shape[2:] == (size, size):
        return pixels
    count, channels = pixels.shape[:2]
    check_memory(count * channels * size**2 * pixels.itemsize)
    planes = pixels.reshape(-1, *pixels.shape[2:])
    fitted = [ImageOps.fit(Image.fromarray(plane), (size, size)) for plane in planes]
    return np.array(fitted, pixels.dtype).reshape(count, channels, size, size)


def check_memory(size: int) -> None:
    """Refuse images that would take `size` bytes, if that is past the limit or the job's memory."""
    if (free := free_memory()) < size <= _MOST_BYTES:
        raise InputError(
            f"the images would take {size / _GIGABYTE:,.1f} GB of memory, and this job has "
            f"{free / _GIGABYTE:,.1f} free; give it more, or give fewer or smaller images"
        )
    if size > _MOST_BYTES:
        raise InputError(
            f"the images would take {size / _GIGABYTE:,.0f} GB of memory, and "
            f"{_MOST_BYTES // _GIGABYTE} is the limit; give fewer or smaller ones"
        )
