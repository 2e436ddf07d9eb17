"""Notices images whose pixels are on another scale than those that a network learned from."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from simnas.training.images.labelled import Pixels

PixelRange = tuple[float, float]

_BYTES = (0.0, 255.0)
_MOST_IMAGES_LOOKED_AT = 256
_FACTOR = 6  # Pixels that are this many times larger or smaller are taken for another scale.
# So are those of which more than this share lie outside the range, widened by a part of its length.
_MOST_OUTSIDE, _MARGIN = 0.02, 0.25
_LEAST_IMAGES_TO_MISS_A_SIGN = 8


def range_of(pixels: Pixels) -> PixelRange:
    """Return the least and the greatest value that such pixels are known to take."""
    return _BYTES if pixels.dtype == np.uint8 else (float(pixels.min()), float(pixels.max()))


def were_bytes(mean: Sequence[float], deviation: Sequence[float], known: PixelRange | None) -> bool:
    """Tell whether bytes can hold the training's pixels, as they can 0 to 16, but not 0 to 1."""
    if known is None:
        return _FACTOR < _usual_size(mean, deviation) <= max(_BYTES)
    least, greatest = known
    are_whole = least == round(least) and greatest == round(greatest)
    return are_whole and least >= 0 and 1 < greatest <= max(_BYTES)


def _usual_size(mean: Sequence[float], deviation: Sequence[float]) -> float:
    """Return the root mean square of the training's pixels."""
    return float(np.sqrt(np.mean(np.square(mean) + np.square(deviation))))


def is_on_other_scale(
    pixels: Pixels, mean: Sequence[float], deviation: Sequence[float], known: PixelRange | None
) -> bool:
    """Tell whether the pixels are unlikely to be on the scale of the training images.

    Those had that `mean` and `deviation` in each channel, and lay in the range `known`, which
    release 0.1.0 did not store. This is a guess, as a dark image resembles one of a smaller scale.
    """
    if not pixels.any():  # Black is the same on most scales.
        return False
    sample = pixels[:: ceil(len(pixels) / _MOST_IMAGES_LOOKED_AT)].astype(np.float64)
    usual_size = _usual_size(mean, deviation)
    could_be_bytes = known == _BYTES if known else were_bytes(mean, deviation, None)
    if could_be_bytes and pixels.dtype == np.uint8 and sample.max() > 1:
        return False
    too_large = np.sqrt(np.mean(np.square(sample))) > _FACTOR * usual_size
    too_small = np.abs(sample).max() < usual_size / _FACTOR
    if too_large or too_small or known is None:
        return bool(too_large or too_small)
    least, greatest = known
    margin = _MARGIN * (greatest - least)
    outside = (sample < least - margin) | (sample > greatest + margin)
    was_centred = least < -margin and abs(np.mean(mean)) < np.mean(deviation)
    misses_sign = was_centred and len(sample) >= _LEAST_IMAGES_TO_MISS_A_SIGN and sample.min() >= 0
    return bool(outside.mean() > _MOST_OUTSIDE or misses_sign)
