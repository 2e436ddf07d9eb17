"""What the algorithms rely on, for every space."""

import pickle
import zlib
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from scipy.stats import chisquare

from simnas import Search
from tests.example_spaces import ANY_SPACE, SPACES


@pytest.fixture(params=SPACES)
def space(request):
    return SPACES[request.param]


@pytest.fixture
def cells(space):
    rng = np.random.default_rng(0)
    return [space.sample(rng) for _ in range(60)]


def test_sampling_is_seeded_and_varied(space, cells):
    rng = np.random.default_rng(0)
    assert [space.sample(rng) for _ in cells] == cells
    assert len(set(cells)) > 10


def test_text_and_pickles_give_the_cell_back(space, cells):
    for cell in cells:
        assert space.parse(str(cell)) == cell == pickle.loads(pickle.dumps(cell))


def test_keys_tell_cells_apart(space, cells):
    keys = np.array([space.key(cell) for cell in cells], np.int64)
    assert len(set(keys.tolist())) == len(set(cells))


def test_vector_is_the_inverse_of_decode(space, cells):
    rng = np.random.default_rng(1)
    for cell in cells:
        if (vector := space.vector(cell, rng)) is None:
            pytest.skip("this space has no inverse, which is optional")
        assert vector.shape == (space.dimensions,)
        assert ((vector >= 0) & (vector <= 1)).all()
        assert space.decode(vector) == cell


@pytest.mark.parametrize("edge", [0.0, 1.0])
def test_the_corners_decode(space, edge):
    cell = space.decode(np.full(space.dimensions, edge))
    assert cell is None or space.parse(str(cell)) == cell


def test_neighbours_are_distinct_cells(space, cells):
    for cell in cells[:15]:
        neighbours = space.neighbours(cell)
        assert neighbours
        assert len(set(neighbours) - {cell}) == len(neighbours)
        assert all(space.parse(str(other)) == other for other in neighbours)
        shuffled = list(space.shuffled_neighbours(cell, np.random.default_rng(2)))
        assert sorted(map(str, shuffled)) == sorted(map(str, neighbours))


def test_every_neighbour_is_as_likely_to_come_first_or_second(space, cells):
    rng = np.random.default_rng(3)
    for cell in cells[:2]:
        neighbours = space.neighbours(cell)
        draws = range(8 * len(neighbours))
        starts = [list(islice(space.shuffled_neighbours(cell, rng), 2)) for _ in draws]
        for at_one_place in zip(*starts, strict=True):
            counts = Counter(at_one_place)
            assert chisquare([counts[other] for other in neighbours]).pvalue > 1e-4


def test_features_are_in_range_and_tell_cells_apart(space, cells):
    table = space.feature_table(cells)
    assert -1 <= table.min() <= table.max() < space.feature_count
    assert len({frozenset(row) - {-1} for row in table.tolist()}) > 0.9 * len(set(cells))
    assert len(space.feature_table([])) == 0


@pytest.mark.parametrize("algorithm", ANY_SPACE)
def test_every_algorithm_runs_and_resumes(space, algorithm, tmp_path):
    def objective(cell):
        return zlib.crc32(str(cell).encode())

    for total in (25, 45):
        search = Search(space, algorithm, journal=tmp_path / "run.jsonl")
        search.run(objective, total)
    unbroken = Search(space, algorithm)
    unbroken.run(objective, 45)
    assert [trial.cell for trial in search.trials] == [trial.cell for trial in unbroken.trials]
    assert len({trial.cell for trial in search.trials}) == 45
