"""Images and their labels as arrays, whatever form they came in."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from simnas.support.errors import InputError

Pixels = NDArray[Any]  # by image, channel, row and column

_MOST_BYTES = 8 << 30
PART_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}


class Labelled(NamedTuple):
    pixels: Pixels
    labels: NDArray[Any]


def as_pixels(images: Any, name: str = "the images") -> Pixels:
    """From grey images, or colour ones with their channels first or last."""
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
        if not (finite := np.isfinite(array).all(axis=(1, 2, 3))).all():
            raise InputError(f"image {finite.argmin()} of {name} has NaN or infinity; remove it")
    return array


def _has_channels_last(first: int, middle: int, last: int) -> bool:
    """Two equal sides are the image's. Otherwise its channels are the fewer."""
    return first == middle or (middle != last and last <= first)


def as_labels(labels: Any, count: int, name: str = "the labels") -> NDArray[Any]:
    """From numbers, names or one-hot rows."""
    array = np.asarray(labels)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    elif array.ndim == 2 and np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all():
        array = array.argmax(axis=1)
    if array.shape != (count,):
        raise InputError(
            f"there are {count:,} images, but {name} have the shape {array.shape}; "
            "give one label for each image"
        )
    if array.dtype.kind == "f":
        if not (whole := np.isfinite(array) & (array == array.round())).all():
            raise InputError(f"{name} hold {array[~whole][0]}; a class is a whole number or a name")
        return array.astype(np.int64)
    return array if array.dtype.kind in "iu" else array.astype(str)


def resized(pixels: Pixels, size: int | None) -> Pixels:
    if size is None or pixels.shape[2:] == (size, size):
        return pixels
    check_memory(pixels[:, :, :1, :1].nbytes * size**2)
    planes = pixels.reshape(-1, *pixels.shape[2:])
    fitted = [ImageOps.fit(Image.fromarray(plane), (size, size)) for plane in planes]
    return np.array(fitted, pixels.dtype).reshape(*pixels.shape[:2], size, size)


def check_memory(size: int) -> None:
    if size > _MOST_BYTES:
        raise InputError(
            f"the images would take {size / 2**30:,.0f} GB of memory, and "
            f"{_MOST_BYTES >> 30} is the limit; give fewer or smaller ones"
        )
