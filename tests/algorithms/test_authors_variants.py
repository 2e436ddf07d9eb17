"""The two variants that do as the authors' code does."""

import numpy as np
import pytest

from simnas import InputError, Search, get_space
from simnas.algorithms.catalogue import make_algorithm, paper_settings
from simnas.algorithms.unpruned import moves
from tests.search.journal_samples import objective


def test_an_unpruned_graph_has_the_authors_241_moves():
    vector = np.random.default_rng(0).random(26)
    bins = np.array([2] * 21 + [3] * 5)
    moved = (moves(vector) * bins).astype(int)
    changed = moved != (vector * bins).astype(int)
    kinds = [(row[:21].sum(), row[21:].sum()) for row in changed]
    assert [kinds.count(kind) for kind in [(1, 0), (0, 1), (1, 1)]] == [21, 10, 210]
    assert len(np.unique(moved, axis=0)) == len(moved) == 241


def test_the_unpruned_search_resumes_and_needs_101(tmp_path):
    space = get_space("101")
    for total in (25, 60):
        with Search(space, "ls-unpruned", journal=tmp_path / "run.jsonl") as search:
            search.run(objective, total)
    unbroken = Search(space, "ls-unpruned")
    unbroken.run(objective, 60)
    assert [trial.cell for trial in search.trials] == [trial.cell for trial in unbroken.trials]
    with pytest.raises(InputError, match="needs the space 101"):
        Search(get_space("301"), "ls-unpruned").ask()


def test_a_climb_trains_neighbours_of_the_best_so_far_and_predicts_none():
    space = get_space("301")
    settings = paper_settings("suade-wa", "301", {"initialisation": "climb"})
    search = make_algorithm("suade-wa", space, 0, settings)
    for trained in range(30):
        cell = search.propose()
        if trained >= 10:
            assert cell in space.neighbours(*search.best_cells(1))
        assert not search.predictions()
        search.observe(cell, **objective(cell))
