"""The kernel of the Gaussian process, which says how much two cells' values are expected to differ.

The squared distance s of two cells is a weighted sum of *terms*: d² + roughness · d for each number
that differs by d, 1 for each choice that differs, and the Jaccard distance of each graph. What does
not matter gets a weight near 0. The mean is unknown, so the kernel is needed only as a
*dissimilarity*, k(x, x) − k(x, y), which is half the expected squared difference of the two values:

    s / (1 + s)  +  trend · s  +  noise  +  Σ trust · (difference of a hint)².

The first summand lets near cells be alike. It is the rational quadratic kernel. The second lets
each term add its own effect, however far apart the cells are. On a graph it is the Jaccard kernel.
A number's own effect is a straight line without roughness, and may take any shape with it.

Each number x may first be warped to x / (x + skew · (1 − x)), which stretches the end of its range
at which the values change fastest. See Snoek et al. (2014) on input warping.
"""

from typing import NamedTuple

import numpy as np

from simnas.support.arrays import Floats, Singles
from simnas.support.jit import kernel
from simnas.surrogates.points import Points

_AXES_AT_ONCE = 16  # That many axes of all right cells stay in the processor's nearest cache.


class Kernel(NamedTuple):
    weights: Floats
    """The weight of each axis, and then of each part."""
    trend: float
    noise: float
    trusts: Floats
    """How much each hint is expected to explain."""
    roughness: float = 0.0
    skews: Floats = np.empty(0)
    """The skew of each number, or none at all."""

    def between(self, left: Points, right: Points) -> Floats:
        """Return the dissimilarity of each left cell to each right one, as separate trainings."""
        squares = self.squared_distances(left, right, part_distances(left, right))
        return self.at(squares, left, right)

    def distances(self, left: Points, right: Points) -> Floats:
        """Return the first summand alone, which is 0 for equal cells and always below 1."""
        squares = self.squared_distances(left, right, part_distances(left, right))
        return squares / (1 + squares)

    def squared_distances(self, left: Points, right: Points, parts: Floats) -> Floats:
        count, weights = left.number_count, self.weights
        return _squared_distances(
            self._axes(left), self._axes(right), count, parts, weights, self.roughness
        )

    def at(self, squares: Floats, left: Points, right: Points) -> Floats:
        """Do as `between` does, given the cells' squared distances."""
        dissimilarities = _dissimilarities(
            squares, self.trend, self.noise, left.hints, right.hints, self.trusts
        )
        if left.noises is not None:
            dissimilarities += left.noises[:, None] / 2
        if right.noises is not None:
            dissimilarities += right.noises / 2
        return dissimilarities

    def noises(self, points: Points) -> Floats | float:
        """Return the noise of each point's result."""
        return self.noise if points.noises is None else self.noise + points.noises

    def slopes(self, points: Points, parts: Floats, squares: Floats, pulls: Floats) -> Floats:
        """Return the slopes of Σ pulls · dissimilarity, over all ordered pairs of different points.

        They are along the logarithms of the hyperparameters, in the order of the fields. A
        roughness of 0 has none.
        """
        by_square = pulls * (self.trend + 1 / np.square(1 + squares))
        by_weight, by_gap, by_skew = self.weights * _slopes_of_terms(
            self._axes(points), points.number_count, parts, by_square, self.roughness
        )
        by_trust, _, _ = _slopes_of_terms(points.hints, len(points.hints), parts[:0], pulls, 0.0)
        by_trend, by_noise = np.vdot(pulls, squares), pulls.sum() - pulls.trace()
        return np.concatenate(
            [
                by_weight,
                [self.trend * by_trend, self.noise * by_noise],
                self.trusts * by_trust,
                [self.roughness * by_gap.sum()] if self.roughness else [],
                by_skew[: len(self.skews)],
            ]
        )

    def _axes(self, points: Points) -> Floats:
        return _skewed(points.axes, self.skews) if len(self.skews) else points.axes


def part_distances(left: Points, right: Points) -> Floats:
    """Return the Jaccard distances of each part, as parts × left cells × right cells."""
    distances = np.empty((len(left.parts), left.size, right.size))
    for at, (ours, theirs) in enumerate(zip(left.parts, right.parts, strict=True)):
        _jaccard(ours @ theirs.T, np.vecdot(ours, ours), np.vecdot(theirs, theirs), distances[at])
    return distances


@kernel
def _jaccard(products: Singles, left: Singles, right: Singles, distances: Floats) -> None:
    """Fill in the distances of two sets of rows, given their dot products and squared lengths.

    The similarity has Tanimoto's form, x·y / (x·x + y·y − x·y), which is the paper's Eq. 1 for bits
    and extends it to counts. Every row has one more entry of 1, so that two empty rows are alike.
    """
    for row in range(len(left)):
        for column in range(len(right)):
            shared = float(products[row, column]) + 1
            union = float(left[row]) + float(right[column]) + 2 - shared
            distances[row, column] = 1 - shared / union


@kernel
def _skewed(axes: Floats, skews: Floats) -> Floats:
    skewed = axes.copy()
    for axis in range(len(skews)):
        for column in range(axes.shape[1]):
            number = axes[axis, column]
            skewed[axis, column] = number / (number + skews[axis] * (1 - number))
    return skewed


@kernel
def _squared_distances(
    left: Floats, right: Floats, number_count: int, parts: Floats, weights: Floats, roughness: float
) -> Floats:
    """Return the squared distance of each left cell from each right cell.

    `left` and `right` are the `axes` of points, and `parts` their `part_distances`.
    """
    squares = np.zeros((left.shape[1], right.shape[1]))
    for first in range(0, len(left), _AXES_AT_ONCE):
        for row in range(left.shape[1]):
            for axis in range(first, min(first + _AXES_AT_ONCE, len(left))):
                own, weight = left[axis, row], weights[axis]
                if axis < number_count:
                    for column in range(right.shape[1]):
                        gap = abs(own - right[axis, column])
                        squares[row, column] += weight * (gap * (gap + roughness))
                else:
                    for column in range(right.shape[1]):
                        squares[row, column] += weight if own != right[axis, column] else 0.0
    for row in range(left.shape[1]):
        for part in range(len(parts)):
            weight = weights[len(left) + part]
            for column in range(right.shape[1]):
                squares[row, column] += weight * parts[part, row, column]
    return squares


@kernel
def _dissimilarities(
    squares: Floats, trend: float, noise: float, left: Floats, right: Floats, trusts: Floats
) -> Floats:
    """Return them at those squared distances. `left` and `right` are the `hints` of points."""
    result = np.empty(squares.shape)
    for row in range(squares.shape[0]):
        for column in range(squares.shape[1]):
            square = squares[row, column]
            result[row, column] = square / (1 + square) + trend * square + noise
        for hint in range(len(trusts)):
            own, trust = left[hint, row], trusts[hint]
            for column in range(squares.shape[1]):
                result[row, column] += trust * (own - right[hint, column]) ** 2
    return result


@kernel
def _slopes_of_terms(
    axes: Floats, number_count: int, parts: Floats, pulls: Floats, roughness: float
) -> Floats:
    """Return, for each term, three sums over all ordered pairs of cells, weighted by `pulls`.

    The first row sums the term, the second its slope along the roughness, and the third its slope
    along the logarithm of its skew. `axes` and `parts` describe one set of points, and `pulls` is
    symmetric.
    """
    count = len(pulls)
    sums = np.zeros((3, len(axes) + len(parts)))
    for term in range(sums.shape[1]):
        # Summing by column first lets the processor work on several columns at once.
        terms, gaps, shifts = np.zeros(count), np.zeros(count), np.zeros(count)
        for row in range(count):
            if term >= len(axes):
                for column in range(row):
                    terms[column] += pulls[row, column] * parts[term - len(axes), row, column]
            elif term < number_count:
                own = axes[term, row]
                for column in range(row):
                    other, pull = axes[term, column], pulls[row, column]
                    gap = abs(own - other)
                    terms[column] += pull * (gap * (gap + roughness))
                    gaps[column] += pull * gap
                    # A warped x moves by −x (1 − x), so a gap grows by (x + y − 1) times itself.
                    shifts[column] += pull * gap * (own + other - 1) * (2 * gap + roughness)
            else:
                own = axes[term, row]
                for column in range(row):
                    terms[column] += pulls[row, column] if own != axes[term, column] else 0.0
        for column in range(count):
            sums[0, term] += 2 * terms[column]
            sums[1, term] += 2 * gaps[column]
            sums[2, term] += 2 * shifts[column]
    return sums
