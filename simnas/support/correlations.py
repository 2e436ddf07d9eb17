"""Pearson's, Spearman's and Kendall's (tau-b) correlations, quick enough for every checkpoint."""

from math import nan, sqrt

import numpy as np

from simnas.support.arrays import Floats, Ints
from simnas.support.jit import kernel

FEWEST_POINTS = 3


def correlations(x: Floats, y: Floats) -> tuple[float, float, float]:
    """All three. They are NaN, not 0, with too few points or with a constant."""
    if len(x) < FEWEST_POINTS:
        return nan, nan, nan
    x, y = np.ascontiguousarray(x, np.float64), np.ascontiguousarray(y, np.float64)
    return _correlations(x, y, x.argsort(), y.argsort())


@kernel
def _correlations(x: Floats, y: Floats, by_x: Ints, by_y: Ints) -> tuple[float, float, float]:
    if x[by_x[0]] == x[by_x[-1]] or y[by_y[0]] == y[by_y[-1]]:
        return nan, nan, nan
    x_ranks, x_ties = _ranks(x, by_x)
    y_ranks, y_ties = _ranks(y, by_y)
    pairs = len(x) * (len(x) - 1) / 2
    kendall = _concordance(x, by_x, y_ranks) / sqrt((pairs - x_ties) * (pairs - y_ties))
    return _pearson(x, y), _pearson(x_ranks, y_ranks), kendall


@kernel
def _pearson(x: Floats, y: Floats) -> float:
    x_mean, y_mean = x.mean(), y.mean()
    xx = xy = yy = 0.0
    for at in range(len(x)):
        dx, dy = x[at] - x_mean, y[at] - y_mean
        xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
    return xy / sqrt(xx * yy)


@kernel
def _ranks(values: Floats, order: Ints) -> tuple[Floats, float]:
    """Ranks from 1, averaged within ties, and the number of tied pairs."""
    ranks, tied_pairs, start = np.empty(len(values)), 0.0, 0
    for stop in range(1, len(values) + 1):
        if stop == len(values) or values[order[stop]] != values[order[start]]:
            for at in range(start, stop):
                ranks[order[at]] = (start + stop + 1) / 2
            tied_pairs += (stop - start) * (stop - start - 1) / 2
            start = stop
    return ranks, tied_pairs


@kernel
def _concordance(x: Floats, by_x: Ints, y_ranks: Floats) -> int:
    """Concordant less discordant pairs. A Fenwick tree counts the y ranks of all smaller x."""
    tree, smaller, balance = np.zeros(len(x) + 1, np.int64), 0, 0
    for point in by_x:
        while x[by_x[smaller]] < x[point]:
            place = int(y_ranks[by_x[smaller]])
            while place < len(tree):
                tree[place] += 1
                place += place & -place
            smaller += 1
        rank = int(y_ranks[point])
        balance += _count_up_to(tree, rank - 1) - (smaller - _count_up_to(tree, rank))
    return balance


@kernel
def _count_up_to(tree: Ints, place: int) -> int:
    count = 0
    while place:
        count += tree[place]
        place &= place - 1
    return count
