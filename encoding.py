"""Bit-packed encodings of cells, and the distances between them (the paper's Eqs. 1-2).

A space lists each cell's *features*: small parts, such as a path of operations, that a cell either
has or lacks. A cell's *code* has a bit for each feature, packed into 64-bit words. The Hamming
distance counts the features that only one of two cells has. The Jaccard distance divides that by
the number that either has, so it runs from 0 (the same features) to 1 (none shared).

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

_WORD_BITS = 64
_WORD_SHIFT = 6  # Shifting right by this divides by _WORD_BITS.
_FIRST_PLACES = 328  # A new index has room for this many codes.
_FORGOTTEN = 1 << 30  # In place of a bit count, this marks a free place.


def encode(space: Space, cells: Sequence[Cell]) -> Words:
    """Return a row of words for each cell. Feature f is bit f % 64 of word f // 64."""
    return _pack(space.feature_table(cells), space.feature_count)


def jaccard(left: Words, right: Words) -> Floats:
    """Return the Jaccard distance (Eq. 1) from each row of `left` to each row of `right`.

    Two empty codes are at distance 0.
    """
    left, right = _checked(left, right)
    return _jaccard(left, np.ascontiguousarray(right.T), _bit_counts(right))


def hamming(left: Words, right: Words) -> Ints:
    """Return the Hamming distance (Eq. 2) from each row of `left` to each row of `right`."""
    return _hamming(*_checked(left, right))


class JaccardIndex:
    """A growing set of cells that measures each newcomer's distance to all the earlier ones.

    Each cell gets a *number*, counted from 0, which is never given out again. Its code is kept in a
    *place*, which another cell takes over once it is forgotten. A place is a column of an array, so
    that one word of a new code meets that word of all the others in a single sweep. With
    `paths_only`, only the features that stand for paths count.
    """

    def __init__(self, space: Space, paths_only: bool = False) -> None:
        if paths_only and space.path_features is None:
            raise InputError(f"{space.title} has no path features; use the extended encoding")
        self._bits = space.path_features if paths_only else None
        self.size = 0
        self._space = space
        # For each place, these hold a code, its count of set bits and the number of its cell.
        words = (space.feature_count + _WORD_BITS - 1) // _WORD_BITS
        self._columns = np.zeros((words, _FIRST_PLACES), np.uint64)
        self._counts = np.zeros(_FIRST_PLACES, np.int64)
        self._owners = np.zeros(_FIRST_PLACES, np.int64)
        self._places = 0

    def add(self, cells: Sequence[Cell], merge_twins: bool) -> tuple[list[int], Floats]:
        """Store the cells. Return the number of each, and the distances of the new ones.

        With `merge_twins`, a cell at distance 0 from a stored one gets that one's number and is not
        new. The matrix has a row for each new cell, with its distances to those of lower numbers;
        the rest of the row is undefined.
        """
        first, used, room = self.size, self._places, self._places + len(cells)
        if room > len(self._counts):
            columns = np.zeros((len(self._columns), 2 * room), np.uint64)
            columns[:, :used] = self._columns[:, :used]
            self._columns = columns
            self._counts = np.resize(self._counts, 2 * room)
            self._owners = np.resize(self._owners, 2 * room)
        features, numbers = self._space.feature_table(cells), np.empty(len(cells), np.int64)
        if self._bits:
            features[(features < self._bits.start) | (features >= self._bits.stop)] = NO_FEATURE
        distances = np.empty((len(cells), first + len(cells)))
        self.size, self._places = _add(
            self._columns, self._counts, self._owners, first, used,
            features, merge_twins, numbers, distances,
        )  # fmt: skip
        return numbers.tolist(), distances[: self.size - first]

    def forget(self, numbers: Sequence[int]) -> None:
        """From now on those cells are far from every other."""
        _forget(self._counts, self._owners, self._places, np.array(numbers, np.int64))


def _checked(left: Words, right: Words) -> tuple[Words, Words]:
    """Return both as contiguous matrices, since the kernels do not check their bounds."""
    left, right = (np.ascontiguousarray(np.atleast_2d(codes)) for codes in (left, right))
    if not (left.dtype == right.dtype == np.uint64 and left.shape[1:] == right.shape[1:]):
        raise InputError("distances need two arrays of codes that `encode` made for one space")
    return left, right


def popcount(word: np.uint64) -> int:
    """Count the set bits. In a kernel this becomes the processor's own instruction."""
    return int(word).bit_count()


@intrinsic
def _ctpop(typing_context: Any, word: Any) -> Any:
    """Give Numba the signature and the code of LLVM's bit-counting instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@overload(popcount, strict=False)
def _compiled_popcount(word: Any) -> Callable[[Any], Any]:
    return lambda word: _ctpop(word)  # type: ignore[call-arg]  # Numba gives the context


@kernel
def _pack(features: Ints, feature_count: int) -> Words:
    """Turn a feature table (cells × padded bit numbers) into codes (cells × words)."""
    codes = np.zeros((len(features), (feature_count + _WORD_BITS - 1) // _WORD_BITS), np.uint64)
    for row in range(len(features)):
        for feature in features[row]:
            if feature != NO_FEATURE:
                word, bit = feature >> _WORD_SHIFT, feature & (_WORD_BITS - 1)
                codes[row, word] |= np.uint64(1) << np.uint64(bit)
    return codes


@kernel
def _bit_counts(codes: Words) -> Ints:
    """Count the set bits in each row of `codes` (cells × words)."""
    counts = np.zeros(len(codes), np.int64)
    for row in range(len(codes)):
        for word in range(codes.shape[1]):
            counts[row] += popcount(codes[row, word])
    return counts


@kernel
def _measure(code: Words, columns: Words, counts: Ints, size: int, distances: Floats) -> int:
    """Fill `distances[:size]` with the distances from `code` to the first `size` stored codes.

    `columns` (words × places) holds the stored codes, and `counts` the set bits of each. The result
    is the number of set bits in `code`.
    """
    # The shared bits (the paper's a) are counted in the memory that their distances will take.
    shared = distances.view(np.int64)
    own = 0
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
    """Return the distances from `codes` (cells × words) to `columns` (words × other cells).

    `counts` holds the number of set bits in each column.
    """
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
    """Do the work of `JaccardIndex.add`. Return how many numbers and places are then in use.

    `columns` (words × places), `counts` and `owners` hold each place's code, bit count and cell
    number. So far `first` numbers and `places` places are in use. `features` is the feature table
    of the cells to add. This fills `numbers` (cells) and `distances` (new cells × numbers).
    """
    size = first
    by_place = np.empty(places + len(features))
    for row, code in enumerate(_pack(features, _WORD_BITS * len(columns))):
        bit_count = _measure(code, columns, counts, places, by_place)
        by_number = distances[size - first]
        numbers[row] = size
        free = places
        if places < size:  # Some forgotten cells no longer have a place.
            for number in range(size):
                by_number[number] = np.inf
        for place in range(places):
            if counts[place] == _FORGOTTEN:
                free = place
                by_number[owners[place]] = np.inf
            else:
                # An unsigned index spares Numba's check for negative ones.
                by_number[np.uint64(owners[place])] = by_place[place]
                if merge_twins and by_place[place] == 0:
                    numbers[row] = min(numbers[row], owners[place])
        if numbers[row] == size:  # It has no twin, so it is stored.
            for word in range(len(code)):
                if code[word] or free < places:  # A place that was never used is all zeros.
                    columns[word, free] = code[word]
            counts[free], owners[free] = bit_count, size
            size += 1
            places = max(places, free + 1)
    return size, places


@kernel
def _forget(counts: Ints, owners: Ints, places: int, numbers: Ints) -> None:
    """Free the places of the cells `numbers`. `counts` and `owners` are as in `_add`."""
    for number in numbers:
        for place in range(places):
            if owners[place] == number:
                counts[place] = _FORGOTTEN


@kernel
def _hamming(left: Words, right: Words) -> Ints:
    """Count the differing bits for each pair of rows of two arrays of codes (cells × words)."""
    distances = np.zeros((len(left), len(right)), np.int64)
    for row in range(len(left)):
        for other in range(len(right)):
            for word in range(left.shape[1]):
                distances[row, other] += popcount(left[row, word] ^ right[other, word])
    return distances
