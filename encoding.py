"""Bit-packed encodings of cells, and the distances between them (the paper's Eqs. 1-2).

>>> from spaces import get_space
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

from arrays import Floats, Ints, Words
from errors import InputError
from jit import kernel
from spaces.base import NO_FEATURE, Cell, Space


def encode(space: Space, cells: Sequence[Cell]) -> Words:
    """A row of 64-bit words for each cell. Feature f is bit f % 64 of word f // 64."""
    return _pack(space.feature_table(cells), space.feature_count)


def jaccard(left: Words, right: Words) -> Floats:
    """Eq. 1 between each row of `left` and each of `right`. Two empty codes are at distance 0."""
    left, right = _checked(left, right)
    return _jaccard(left, np.ascontiguousarray(right.T), _bit_counts(right), len(right))


def hamming(left: Words, right: Words) -> Ints:
    """Eq. 2 between each row of `left` and each of `right`."""
    return _hamming(*_checked(left, right))


class JaccardIndex:
    """A growing set of codes, stored word by word so that a new code meets all of them quickly."""

    def __init__(self, feature_count: int, capacity: int = 256) -> None:
        self.size = 0
        self._columns = np.zeros((-(-feature_count // 64), capacity), np.uint64)
        self._counts = np.zeros(capacity, np.int64)

    def extend(self, codes: Words) -> Floats:
        """Store `codes`, and return their distances to every stored code, themselves included."""
        first, self.size = self.size, self.size + len(codes)
        if self.size > len(self._counts):
            columns = np.zeros((len(self._columns), 2 * self.size), np.uint64)
            columns[:, :first] = self._columns[:, :first]
            self._columns, self._counts = columns, np.resize(self._counts, 2 * self.size)
        return _extend(codes, self._columns, self._counts, first)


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
def _jaccard(codes: Words, columns: Words, counts: Ints, size: int) -> Floats:
    distances = np.empty((len(codes), size))
    shared = np.zeros(size, np.int64)  # the paper's a
    for row in range(len(codes)):
        own = 0
        for word in range(codes.shape[1]):
            bits = codes[row, word]
            if bits:  # most words of a path encoding are zero
                own += popcount(bits)
                for other in range(size):
                    shared[other] += popcount(bits & columns[word, other])
        for other in range(size):
            union = own + counts[other] - shared[other]
            distances[row, other] = (union - shared[other]) / max(union, 1)
            shared[other] = 0
    return distances


@kernel
def _extend(codes: Words, columns: Words, counts: Ints, first: int) -> Floats:
    for row, count in enumerate(_bit_counts(codes)):
        counts[first + row] = count
        for word in range(codes.shape[1]):
            if codes[row, word]:
                columns[word, first + row] = codes[row, word]
    return _jaccard(codes, columns, counts, first + len(codes))


@kernel
def _hamming(left: Words, right: Words) -> Ints:
    distances = np.zeros((len(left), len(right)), np.int64)
    for row in range(len(left)):
        for other in range(len(right)):
            for word in range(left.shape[1]):
                distances[row, other] += popcount(left[row, word] ^ right[other, word])
    return distances
