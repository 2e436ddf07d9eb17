import csv
import gzip
from itertools import permutations, product

import numpy as np
import pytest

from simnas.encoding import encode
from simnas.spaces.nb101.size import parameter_count
from simnas.support.errors import InputError
from tests import twins

C3, C1, MP = twins.OPERATIONS
INCEPTION = f"input {C1} {C3} {C3} {C3} {MP} output | 0-1 0-2 0-3 0-5 1-6 2-6 3-4 4-6 5-6"


def sample(space, count, seed=0):
    rng = np.random.default_rng(seed)
    return [space.sample(rng) for _ in range(count)]


def identity(cell):
    return twins.identity_101(twins.graph_101(cell.operations, cell.edges))


def test_enumeration_gives_the_published_counts(space):
    cells = list(space.cells())
    assert len(set(cells)) == len(cells) == 423_624
    codes = encode(space, cells)
    assert len({row.tobytes() for row in codes}) == 379_790
    codes[:, 5] &= np.uint64(2 ** (364 - 320) - 1)
    assert len({row.tobytes() for row in codes[:, :6]}) == 170_820  # by paths alone


@pytest.mark.parametrize(
    ("text", "digest"),
    [
        ("input output | 0-1", "043721b9c7fe8c5fad811d47d83132ec"),
        (f"input {C3} output | 0-1 1-2", "b49ac8c578b4561d79ac7087988f1c61"),
        (
            f"input {C3} {C1} {MP} {C3} {C3} output | 0-1 0-2 0-3 0-4 1-6 2-6 3-6 4-5 5-6",
            "28cfc7874f6d200472e1a9dcd8650aa0",
        ),
    ],
)
def test_known_hashes(space, text, digest):
    assert space.parse(text).official_hash == digest


def test_hash_and_size_equal_the_real_ones(space, real_data):
    with gzip.open(real_data / "nb101/validation_sample.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 30_001
    for row in rows:
        cell = space.parse(row["architecture"])
        assert str(cell) == row["architecture"]  # the official files' vertex order
        assert (cell.official_hash, parameter_count(cell.key)) == (row["hash"], int(row["params"]))


def test_decoding_agrees_with_its_twin(space):
    vectors = np.random.default_rng(1).random((400, 26))
    cells = space.decode_many(vectors)
    assert 50 < cells.count(None) < 200
    for vector, cell in zip(vectors, cells, strict=True):
        graph = twins.decode_101(vector)
        assert (graph and twins.identity_101(graph)) == (cell and identity(cell))


def test_features_agree_with_their_twin(space):
    for cell in sample(space, 300):
        assert space.features(cell) == twins.features_101(cell)


def test_relabelling_changes_nothing(space):
    for cell in sample(space, 25):
        last = len(cell.operations) - 1
        for middle in permutations(range(1, last)):
            order = [0, *middle, last]
            matrix = cell.matrix[np.ix_(order, order)]
            assert space.from_matrix(matrix, [cell.operations[at] for at in order]) == cell


def test_neighbours_are_the_single_changes(space):
    for cell in sample(space, 12, seed=3):
        *names, _ = cell.operations
        spare, output = len(names), len(names) + 1
        edges = {(a, output if b == spare else b) for a, b in cell.edges}
        graphs = []
        for name in twins.OPERATIONS:
            for at in range(1, spare):
                changed = [*names[:at], name, *names[at + 1 :], name, "output"]
                graphs.append(twins.graph_101(changed, edges))
            for a, b in product(range(spare), [*range(1, spare), output]):
                for wiring in (edges ^ {(a, b)}, edges | {(a, spare), (spare, b)}):
                    graphs.append(twins.graph_101([*names, name, "output"], wiring))
        expected = {twins.identity_101(graph) for graph in graphs if graph} - {identity(cell)}
        assert sorted(map(identity, space.neighbours(cell))) == sorted(expected)


def test_limits_apply_after_pruning(space):
    dangling = "1-2 1-3 1-4 1-5 1-6 2-3 2-4 2-5 2-6 3-4"
    cell = space.parse(f"input {' '.join([MP] * 6)} output | 0-7 {dangling}")
    assert str(cell) == "input output | 0-1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a bar"),
        (f"input {C3} | 0-1", "end with 'output'"),
        ("input conv5x5 output | 0-1 1-2", "unknown operation 'conv5x5'"),
        (f"input {C3} output | 0-1", "no path"),
        (f"input {C3} output | 0-1 1-3", "not there"),
        (f"input {C3} output | 0>1", "like 0-1"),
        (f"input {C3} output | 0-1 1-1 1-2", "loop"),
        (f"input {C3} {C3} output | 0-1 1-2 2-1 2-3", "cycle"),
        (INCEPTION + " 0-6", "10 edges"),
        (f"input {' '.join([C3] * 6)} output | 0-1 1-2 2-3 3-4 4-5 5-6 6-7", "8 vertices"),
    ],
)
def test_bad_text_names_its_cause(space, text, cause):
    with pytest.raises(InputError, match=cause):
        space.parse(text)
