"""What the algorithms rely on, for every space."""

import zlib

import numpy as np
import pytest

from simnas import Search, check_space
from tests.example_spaces import ANY_SPACE, SPACES


@pytest.fixture(params=SPACES)
def space(request):
    return SPACES[request.param]


@pytest.fixture
def cells(space):
    rng = np.random.default_rng(0)
    return [space.sample(rng) for _ in range(60)]


def test_the_space_keeps_the_rules(space):
    check_space(space)


def test_cells_vary_and_have_moves_and_features_of_their_own(space, cells):
    """A tiny or a continuous space may do worse, so `check_space` asks for less."""
    assert len(set(cells)) > 10
    assert all(space.neighbours(cell) for cell in cells[:15])
    table = space.feature_table(cells)
    assert len({frozenset(row) - {-1} for row in table.tolist()}) > 0.9 * len(set(cells))


@pytest.mark.parametrize("algorithm", ANY_SPACE)
def test_every_algorithm_runs_and_resumes(space, algorithm, tmp_path):
    def objective(cell):
        return zlib.crc32(str(cell).encode())

    for total in (25, 45):
        search = Search(space, algorithm, direction="maximize", journal=tmp_path / "run.jsonl")
        search.run(objective, total)
    unbroken = Search(space, algorithm, direction="maximize")
    unbroken.run(objective, 45)
    assert [trial.cell for trial in search.trials] == [trial.cell for trial in unbroken.trials]
    assert len({trial.cell for trial in search.trials}) == 45
