"""Bit-packed encodings of cells, and the distances between them (the paper's Eqs. 1-2).

>>> from simnas.spaces import get_space
>>> space = get_space("101")
>>> chain = space.parse("input conv3x3-bn-relu output | 0-1 1-2")
>>> skip = space.parse("input conv3x3-bn-relu output | 0-1 0-2 1-2")
>>> codes = encode(space, [chain, skip])
>>> codes.shape  # 412 bits in seven words
(2, 7)
>>> jaccard(codes, codes).tolist()
[[0.0, 0.625], [0.625, 0.0]]
>>> hamming(codes, codes).tolist()
[[0, 5], [5, 0]]
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from simnas.spaces.base import NO_FEATURE, Cell, Space
from simnas.support.arrays import Floats, Ints, Words
from simnas.support.errors import InputError
from simnas.support.jit import kernel

_FORGOTTEN = 1 << 30  # as a bit count, it marks a free place


def encode(space: Space, cells: Sequence[Cell]) -> Words:
    """A row of 64-bit words for each cell. Feature f is bit f % 64 of word f // 64."""
    return _pack(space.feature_table(cells), space.feature_count)


def jaccard(left: Words, right: Words) -> Floats:
    """Eq. 1 between each row of `left` and each of `right`. Two empty codes are at distance 0."""
    left, right = _checked(left, right)
    return _jaccard(left, np.ascontiguousarray(right.T), _bit_counts(right))


def hamming(left: Words, right: Words) -> Ints:
    """Eq. 2 between each row of `left` and each of `right`."""
    return _hamming(*_checked(left, right))


class JaccardIndex:
    """A growing set of cells, stored word by word so that a new code meets all of them quickly."""

    def __init__(self, space: Space, paths_only: bool = False) -> None:
        if paths_only and space.path_features is None:
            raise InputError(f"{space.title} has no path features; use the extended encoding")
        self._bits = space.path_features if paths_only else None
        self.size = 0
        self._space = space
        # A place holds a code and its bit count. That of a forgotten cell is used again.
        self._columns = np.zeros((-(-space.feature_count // 64), 328), np.uint64)
        self._counts, self._numbers = np.zeros(328, np.int64), np.zeros(328, np.int64)
        self._places = 0

    def add(self, cells: Sequence[Cell], merge_twins: bool) -> tuple[list[int], Floats]:
        """Number the cells, and measure the new ones.

        With `merge_twins`, a cell at distance 0 from a stored one gets that one's number.
        The matrix has a row for each new cell, with its distances to those of lower numbers.
        """
        first, used, room = self.size, self._places, self._places + len(cells)
        if room > len(self._counts):
            columns = np.zeros((len(self._columns), 2 * room), np.uint64)
            columns[:, :used] = self._columns[:, :used]
            self._columns = columns
            self._counts, self._numbers = (
                np.resize(a, 2 * room) for a in (self._counts, self._numbers)
            )
        features, numbers = self._space.feature_table(cells), np.empty(len(cells), np.int64)
        if self._bits:
            features[(features < self._bits.start) | (features >= self._bits.stop)] = NO_FEATURE
        distances = np.empty((len(cells), first + len(cells)))
        self.size, self._places = _add(
            self._columns, self._counts, self._numbers, first, used,
            features, merge_twins, numbers, distances,
        )  # fmt: skip
        return numbers.tolist(), distances[: self.size - first]

    def forget(self, numbers: Sequence[int]) -> None:
        """From now on those cells are far from every other."""
        _forget(self._counts, self._numbers, self._places, np.array(numbers, np.int64))


def _checked(left: Words, right: Words) -> tuple[Words, Words]:
    left, right = (np.ascontiguousarray(np.atleast_2d(codes)) for codes in (left, right))
    if not (left.dtype == right.dtype == np.uint64 and left.shape[1:] == right.shape[1:]):
        raise InputError("distances need two arrays of codes that `encode` made for one space")
    return left, right


def popcount(word: np.uint64) -> int:
    """The number of set bits. In a kernel it is the processor's own instruction."""
    return int(word).bit_count()


@intrinsic
def _ctpop(typing_context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@overload(popcount, strict=False)
def _compiled_popcount(word: Any) -> Callable[[Any], Any]:
    return lambda word: _ctpop(word)  # type: ignore[call-arg]  # Numba gives the context


@kernel
def _pack(features: Ints, feature_count: int) -> Words:
    codes = np.zeros((len(features), (feature_count + 63) // 64), np.uint64)
    for row in range(len(features)):
        for feature in features[row]:
            if feature != NO_FEATURE:
                codes[row, feature >> 6] |= np.uint64(1) << np.uint64(feature & 63)
    return codes


@kernel
def _bit_counts(codes: Words) -> Ints:
    counts = np.zeros(len(codes), np.int64)
    for row in range(len(codes)):
        for word in range(codes.shape[1]):
            counts[row] += popcount(codes[row, word])
    return counts


@kernel
def _measure(code: Words, columns: Words, counts: Ints, size: int, distances: Floats) -> int:
    """Fill in the distances from `code` to the first `size` stored codes. Return its bit count."""
    shared, own = distances.view(np.int64), 0  # the paper's a, counted in place
    for other in range(size):
        shared[other] = 0
    for word in range(len(code)):
        bits = code[word]
        if bits:  # most words of a path encoding are zero
            own += popcount(bits)
            for other in range(size):
                shared[other] += popcount(bits & columns[word, other])
    for other in range(size):
        union = own + counts[other] - shared[other]
        distances[other] = (union - shared[other]) / max(union, 1)
    return own


@kernel
def _jaccard(codes: Words, columns: Words, counts: Ints) -> Floats:
    distances = np.empty((len(codes), len(counts)))
    for row in range(len(codes)):
        _measure(codes[row], columns, counts, len(counts), distances[row])
    return distances


@kernel
def _add(
    columns: Words,
    counts: Ints,
    owners: Ints,
    first: int,
    places: int,
    features: Ints,
    merge_twins: bool,
    numbers: Ints,
    distances: Floats,
) -> tuple[int, int]:
    size, by_place = first, np.empty(places + len(features))
    for row, code in enumerate(_pack(features, 64 * len(columns))):
        count = _measure(code, columns, counts, places, by_place)
        measured, numbers[row], free = distances[size - first], size, places
        if places < size:
            for number in range(size):
                measured[number] = np.inf
        for place in range(places):
            if counts[place] == _FORGOTTEN:
                free, measured[owners[place]] = place, np.inf
            else:
                measured[np.uint64(owners[place])] = by_place[place]
                if merge_twins and by_place[place] == 0:
                    numbers[row] = min(numbers[row], owners[place])
        if numbers[row] == size:
            for word in range(len(code)):
                if code[word] or free < places:
                    columns[word, free] = code[word]
            counts[free], owners[free] = count, size
            size, places = size + 1, max(places, free + 1)
    return size, places


@kernel
def _forget(counts: Ints, owners: Ints, places: int, numbers: Ints) -> None:
    for number in numbers:
        for place in range(places):
            if owners[place] == number:
                counts[place] = _FORGOTTEN


@kernel
def _hamming(left: Words, right: Words) -> Ints:
    distances = np.zeros((len(left), len(right)), np.int64)
    for row in range(len(left)):
        for other in range(len(right)):
            for word in range(left.shape[1]):
                distances[row, other] += popcount(left[row, word] ^ right[other, word])
    return distances
