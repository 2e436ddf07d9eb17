import numpy as np
import pytest
from scipy.spatial.distance import cdist

from simnas.algorithms.solutions import JaccardSolutions
from simnas.encoding import encode, hamming, jaccard, popcount
from simnas.support.errors import InputError


def random_codes(count, words, seed):
    bits = np.random.default_rng(seed).random((count, 64 * words)) < 0.02
    bits[0], bits[1] = False, True
    return bits, np.packbits(bits, axis=1, bitorder="little").view(np.uint64)


@pytest.mark.parametrize("words", [1, 7, 180])
def test_distances_equal_scipys(words):
    bits, codes = random_codes(40, words, words)
    np.testing.assert_allclose(jaccard(codes[:9], codes), cdist(bits[:9], bits, "jaccard"))
    np.testing.assert_allclose(hamming(codes[:9], codes), cdist(bits[:9], bits, "cityblock"))


def test_the_index_grows_and_agrees(space):
    rng, index, stored = np.random.default_rng(0), JaccardSolutions(space, paths_only=False), []

    def add(cells):
        numbers, distances = index.admit(index.numbering.numbers(cells))
        return numbers.tolist(), distances

    for _ in range(10):
        cells, first = [space.sample(rng) for _ in range(70)], len(stored)
        numbers, distances = add(cells)
        for cell, number in zip(cells, numbers, strict=True):
            stored += [cell] * (number == len(stored))
            assert space.features(cell) == space.features(stored[number])
        exact = jaccard(encode(space, stored), encode(space, stored))
        for number, row in enumerate(distances, first):
            np.testing.assert_array_equal(row[:number], exact[number, :number])
            assert row[:number].all()
    index.forget([3, 5])
    numbers, distances = add([stored[2], stored[3], stored[3]])
    assert numbers == [2, len(stored), len(stored)]
    exact[3, [3, 5]] = np.inf
    np.testing.assert_array_equal(distances[0, : len(stored)], exact[3])


def test_codes_hold_the_features(space):
    rng = np.random.default_rng(0)
    cells = [space.sample(rng) for _ in range(50)]
    bits = np.unpackbits(encode(space, cells).view(np.uint8), axis=1, bitorder="little")
    assert [np.flatnonzero(row).tolist() for row in bits] == list(map(space.features, cells))


def test_a_space_may_be_named_and_a_cell_spelled(space):
    cells = space.sample_many(5, np.random.default_rng(0))
    codes = encode(space, cells)
    np.testing.assert_array_equal(encode(space.name, map(str, cells)), codes)
    with pytest.raises(InputError, match="a list of cells"):
        encode(space, str(cells[0]))


def test_popcount_works_uncompiled():
    assert popcount(np.uint64(2**64 - 2)) == 63


def test_codes_of_two_spaces_are_refused():
    with pytest.raises(InputError, match="one space"):
        jaccard(np.zeros((1, 7), np.uint64), np.zeros((1, 8), np.uint64))
