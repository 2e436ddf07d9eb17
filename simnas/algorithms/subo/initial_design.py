"""The first cells of a search, which should show as much of the space as a few cells can."""

import numpy as np

from simnas.surrogates.points import Points

_NUMBER_WEIGHT = 10.0  # Random numbers then differ about as much as two random options do.


def most_novel(candidates: Points, tried: Points, likes_middle: bool = True) -> int:
    """Return the place of the candidate that is farthest from the nearest tried one (maximin).

    If it `likes_middle`, a candidate's distance from the middle of the ranges counts against it.
    Otherwise corners win, although users set their ranges around the values that they believe in.
    """
    count = candidates.number_count
    # An inactive number counts as a random one would, or the options with fewest numbers would win.
    squares = np.where(candidates.is_active, (candidates.numbers - 0.5) ** 2, 1 / 12)
    off_centre = (_NUMBER_WEIGHT / 2 if likes_middle else 0.0) * squares.sum(axis=1)
    if not tried.size:
        return int(off_centre.argmin())
    differences = candidates.axes[:, :, None] - tried.axes[:, None]
    # A number that only one of two cells has counts as far off, so every branch gets an early try.
    is_shared = candidates.is_active.T[:, :, None] == tried.is_active.T[:, None]
    distances = _NUMBER_WEIGHT * np.where(is_shared, differences[:count] ** 2, 1 / 3).sum(axis=0)
    distances += (differences[count:] != 0).sum(axis=0)
    return int((distances.min(axis=1) - off_centre).argmax())
