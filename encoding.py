"""Bit-packed encodings of cells, and the distances between them (the paper's Eqs. 1-2).

A space lists each cell's *features*: small parts, such as a path of operations, that a cell either
has or lacks. A cell's *code* has a bit for each feature, packed into 64-bit words. The Hamming
distance counts the features that only one of two cells has. The Jaccard distance divides that by
the number that either has, so it runs from 0 (the same features) to 1 (none shared).

>>> chain = "input conv3x3-bn-relu output | 0-1 1-2"
>>> skip = "input conv3x3-bn-relu output | 0-1 0-2 1-2"
>>> codes = encode("101", [chain, skip])
>>> codes.shape  # 412 bits in seven words
(2, 7)
>>> jaccard(codes, codes).tolist()
[[0.0, 0.625], [0.625, 0.0]]
>>> hamming(codes, codes).tolist()
[[0, 5], [5, 0]]
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from simnas.spaces import get_space
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats, Ints, Words
from simnas.support.errors import InputError
from simnas.support.jit import kernel, lean_kernel

_WORD_BITS = 64
_WORD_SHIFT = 6  # Shifting right by this divides by _WORD_BITS.
_FIRST_PLACES = 456  # A new index has room for this many codes.
_FORGOTTEN = 1 << 30  # In place of a bit count, this marks a free place.
NUMBERS, _PLACES = range(2)  # These are the entries of `Codes.used`.


def encode(space: Space | str, cells: Iterable[Cell | str]) -> Words:
    """Return a row of words for each cell or its text. Feature f is bit f % 64 of word f // 64."""
    space = get_space(space)
    if isinstance(cells, str | Mapping) or not isinstance(cells, Iterable):
        raise InputError("give a list of cells, even for one")
    parsed = [space.cell(cell) if isinstance(cell, str | dict) else cell for cell in cells]
    return _pack(space.feature_table(parsed), space.feature_count)


def jaccard(left: Words, right: Words) -> Floats:
    """Return the Jaccard distance (Eq. 1) from each row of `left` to each row of `right`.

    Two empty codes are at distance 0.
    """
    left, right = _checked(left, right)
    return _jaccard(left, np.ascontiguousarray(right.T), _bit_counts(right))


def hamming(left: Words, right: Words) -> Ints:
    """Return the Hamming distance (Eq. 2) from each row of `left` to each row of `right`."""
    return _hamming(*_checked(left, right))


class Codes(NamedTuple):
    """The arrays of a `JaccardIndex`, which kernels work on."""

    columns: Words  # (words × places) the code in each place
    counts: Ints  # how many bits each place's code has set
    owners: Ints  # the number of each place's cell
    used: Ints  # how many numbers and how many places are in use
    bits: Ints  # the first bit that counts, and the one after the last
    code: Words  # working space for a new code
    shared: Ints  # working space for the bits that it shares with each place's


class JaccardIndex:
    """A growing set of codes. `add_code` measures each newcomer's distance to the earlier ones.

    Each cell gets a *number*, counted from 0, which is never given out again. Its code is kept in a
    *place*, which another cell takes over once it is forgotten. A place is a column of an array, so
    that one word of a new code meets that word of all the others in a single sweep. With
    `paths_only`, only the features that stand for paths count.
    """

    def __init__(self, space: Space, paths_only: bool) -> None:
        bits = space.path_features if paths_only else range(space.feature_count)
        if bits is None:
            raise InputError(f"{space.title} has no path features; use the extended encoding")
        words = (space.feature_count + _WORD_BITS - 1) // _WORD_BITS
        counts, owners, shared = np.empty((3, _FIRST_PLACES), np.int64)
        columns, code = np.zeros((words, _FIRST_PLACES), np.uint64), np.empty(words, np.uint64)
        used, limits = np.array([[0, 0], [bits.start, bits.stop]])
        self.arrays: tuple = (columns, counts, owners, used, limits, code, shared)
        """Those of `Codes`. As a plain tuple they cross into a kernel in half the time."""

    def make_room(self, count: int) -> int:
        """See to it that `count` more cells fit, and return how many do."""
        columns, counts, owners, used, bits, code, _ = self.arrays
        places = used.item(_PLACES)
        if places + count > len(counts):
            room = 2 * (places + count)
            columns, old_columns = np.zeros((len(code), room), np.uint64), columns
            columns[:, :places] = old_columns[:, :places]
            counts, owners = np.resize(counts, room), np.resize(owners, room)
            self.arrays = (columns, counts, owners, used, bits, code, np.empty_like(counts))
        return len(counts) - places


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


@lean_kernel
def _set_bits(code: Words, features: Ints, first: int, stop: int) -> None:
    """Make `code` hold those of the `features` that lie from `first` up to `stop`."""
    for word in range(len(code)):
        code[word] = 0
    for feature in features:
        if first <= feature < stop:  # This also leaves out the padding of a feature table.
            word, bit = feature >> _WORD_SHIFT, feature & (_WORD_BITS - 1)
            code[word] |= np.uint64(1) << np.uint64(bit)


@kernel
def _pack(features: Ints, feature_count: int) -> Words:
    """Turn a feature table (cells × padded bit numbers) into codes (cells × words)."""
    codes = np.empty((len(features), (feature_count + _WORD_BITS - 1) // _WORD_BITS), np.uint64)
    for row in range(len(features)):
        _set_bits(codes[row], features[row], 0, feature_count)
    return codes


@kernel
def _bit_counts(codes: Words) -> Ints:
    """Count the set bits in each row of `codes` (cells × words)."""
    counts = np.zeros(len(codes), np.int64)
    for row in range(len(codes)):
        for word in range(codes.shape[1]):
            counts[row] += popcount(codes[row, word])
    return counts


@lean_kernel
def _count_shared(code: Words, columns: Words, shared: Ints) -> int:
    """Fill `shared` with the bits that `code` shares with each stored code: the paper's a.

    `columns` (words × places) holds the stored codes. Return the number of set bits in `code`.
    """
    own = 0
    for other in range(len(shared)):
        shared[other] = 0
    for word in range(len(code)):
        bits = code[word]
        if bits:  # Most words of a path encoding are zero.
            own += popcount(bits)
            column = columns[word]
            if bits & (bits - np.uint64(1)):
                for other in range(len(shared)):
                    shared[other] += popcount(bits & column[other])
            else:  # Many others have a single bit, which is quicker to test than to count.
                for other in range(len(shared)):
                    shared[other] += bits & column[other] != 0
    return own


@lean_kernel
def _distance(shared: int, own: int, others: int) -> float:
    """Return Eq. 1 for two codes with `own` and `others` set bits, of which `shared` are common."""
    union = np.float64(np.int32(own + others - shared))  # Only 32 bits convert several at a time.
    return (union - np.float64(np.int32(shared))) / max(union, 1.0)


@kernel
def _jaccard(codes: Words, columns: Words, counts: Ints) -> Floats:
    """Return the distances from `codes` (cells × words) to `columns` (words × other cells).

    `counts` holds the number of set bits in each column.
    """
    distances, shared = np.empty((len(codes), len(counts))), np.empty(len(counts), np.int64)
    for row in range(len(codes)):
        own = _count_shared(codes[row], columns, shared)
        for other in range(len(counts)):
            distances[row, other] = _distance(shared[other], own, counts[other])
    return distances


@lean_kernel
def add_code(codes: Codes, features: Ints, merge_twins: bool, distances: Floats) -> int:
    """Store the cell with those features, and return its number. The caller has made room.

    This fills `distances` towards each lower number. With `merge_twins`, a cell at distance 0 from
    a stored one only gets that one's number.
    """
    columns, counts, owners, used, bits, code, shared = codes
    new, places = used[NUMBERS], used[_PLACES]
    _set_bits(code, features, bits[0], bits[1])
    bit_count = _count_shared(code, columns, shared[:places])

    twin = new
    for place in range(places if merge_twins else 0):
        is_twin = (shared[place] == bit_count) & (counts[place] == bit_count)
        twin = min(twin, owners[place] if is_twin else new)
    if twin < new:
        return twin

    by_place = shared.view(np.float64)  # Each distance takes the memory of its count.
    for place in range(places):
        distance = _distance(shared[place], bit_count, counts[place])
        by_place[place] = np.inf if counts[place] == _FORGOTTEN else distance
    for number in range(new if places < new else 0):  # Some have lost their place.
        distances[number] = np.inf
    for place in range(places):
        # An unsigned index spares Numba's check for negative ones.
        distances[np.uint64(owners[place])] = by_place[place]

    free = _free_place(counts, places)
    for word in range(len(code)):
        if code[word] or free < places:  # A place that was never used is all zeros.
            columns[word, free] = code[word]
    counts[free], owners[free] = bit_count, new
    used[NUMBERS], used[_PLACES] = new + 1, max(places, free + 1)
    return new


@lean_kernel
def _free_place(counts: Ints, places: int) -> int:
    """Return the last forgotten one of the `places` in use, or else the first unused one."""
    free = -1
    for place in range(places):
        free = max(free, place if counts[place] == _FORGOTTEN else -1)
    return places if free < 0 else free


@lean_kernel
def forget_code(codes: Codes, number: int) -> None:
    """Free the place of the cell with that number."""
    for place in range(codes.used[_PLACES]):
        codes.counts[place] = _FORGOTTEN if codes.owners[place] == number else codes.counts[place]


@kernel
def _hamming(left: Words, right: Words) -> Ints:
    """Count the differing bits for each pair of rows of two arrays of codes (cells × words)."""
    distances = np.zeros((len(left), len(right)), np.int64)
    for row in range(len(left)):
        for other in range(len(right)):
            for word in range(left.shape[1]):
                distances[row, other] += popcount(left[row, word] ^ right[other, word])
    return distances
