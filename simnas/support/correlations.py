"""Pearson's, Spearman's and Kendall's (tau-b) correlations, quick enough for every checkpoint."""

from math import nan, sqrt

import numpy as np

from simnas.support.arrays import Floats, Ints
from simnas.support.jit import kernel

FEWEST_POINTS = 3


def correlations(x: Floats, y: Floats) -> tuple[float, float, float]:
    """Return Pearson's, Spearman's and Kendall's correlation of the points (x[i], y[i]).

    They are NaN, not 0, if there are too few points or if x or y is constant.
    """
    if len(x) < FEWEST_POINTS:
        return nan, nan, nan
    x, y = np.ascontiguousarray(x, np.float64), np.ascontiguousarray(y, np.float64)
    return _correlations(x, y, x.argsort(), y.argsort())


@kernel
def _correlations(x: Floats, y: Floats, by_x: Ints, by_y: Ints) -> tuple[float, float, float]:
    """Return all three correlations.

    `x` and `y` hold one value for each point. `by_x` and `by_y` hold the points' indices, in
    ascending order of x and of y.
    """
    x_is_constant = x[by_x[0]] == x[by_x[-1]]
    y_is_constant = y[by_y[0]] == y[by_y[-1]]
    if x_is_constant or y_is_constant:
        return nan, nan, nan
    x_ranks, x_ties = _ranks(x, by_x)
    y_ranks, y_ties = _ranks(y, by_y)
    pairs = len(x) * (len(x) - 1) / 2
    kendall = _concordance(x, by_x, y_ranks) / sqrt((pairs - x_ties) * (pairs - y_ties))
    return _pearson(x, y), _pearson(x_ranks, y_ranks), kendall


@kernel
def _pearson(x: Floats, y: Floats) -> float:
    """Return Pearson's correlation. `x` and `y` hold one value for each point."""
    x_mean, y_mean = x.mean(), y.mean()
    xx = xy = yy = 0.0
    for at in range(len(x)):
        dx, dy = x[at] - x_mean, y[at] - y_mean
        xx += dx * dx
        xy += dx * dy
        yy += dy * dy
    return xy / sqrt(xx * yy)


@kernel
def _ranks(values: Floats, order: Ints) -> tuple[Floats, float]:
    """Return each value's rank from 1, averaged within ties, and the number of tied pairs.

    `order` holds the indices of `values`, from the smallest value to the largest.
    """
    ranks = np.empty(len(values))
    tied_pairs = 0.0
    start = 0  # Each group of equal values is order[start:stop].
    for stop in range(1, len(values) + 1):
        if stop == len(values) or values[order[stop]] != values[order[start]]:
            for at in range(start, stop):
                ranks[order[at]] = (start + stop + 1) / 2
            tied_pairs += (stop - start) * (stop - start - 1) / 2
            start = stop
    return ranks, tied_pairs


@kernel
def _concordance(x: Floats, by_x: Ints, y_ranks: Floats) -> int:
    """Return the number of concordant pairs less that of discordant ones, in O(n log n).

    `x` and `y_ranks` hold one value for each point, and `by_x` the points' indices by ascending x.
    As the points are visited in that order, a Fenwick tree counts the y ranks of those whose x is
    strictly smaller. Rounding an averaged rank down keeps its order and its ties.
    """
    tree = np.zeros(len(x) + 1, np.int64)
    counted = 0
    balance = 0
    for point in by_x:
        while x[by_x[counted]] < x[point]:
            place = int(y_ranks[by_x[counted]])
            while place < len(tree):
                tree[place] += 1
                place += place & -place  # Adding the lowest set bit leads to the next wider range.
            counted += 1
        rank = int(y_ranks[point])
        concordant = _count_up_to(tree, rank - 1)
        discordant = counted - _count_up_to(tree, rank)
        balance += concordant - discordant
    return balance


@kernel
def _count_up_to(tree: Ints, place: int) -> int:
    """Return how many of the ranks in a Fenwick tree are at most `place`.

    `tree[i]` counts the ranks in a range that ends at i and is as long as i's lowest set bit.
    """
    count = 0
    while place:
        count += tree[place]
        place &= place - 1  # Clearing that bit leads to the range before.
    return count
