"""SuBO on many choices, and under a limit that needs no training."""

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

from simnas import Choice, Float, Search

WIDTHS = np.array([16, 32, 64])
WORTHS = np.random.default_rng(0).uniform(0.2, 2, 30)
LAYERS = {f"layer{at}": Choice(WIDTHS) for at in range(30)}
LIMIT = 1000


def size(cell):
    return sum(cell.values())


def loss(cell):
    return float(WORTHS @ (16 / np.array(list(cell.values()))))


def limited(space=LAYERS, limit=LIMIT, **options):
    limits = {"size": (None, limit)}
    return Search(space, direction="minimize", metrics={"size": size}, limits=limits, **options)


def least_loss():
    one_each = LinearConstraint(np.kron(np.eye(30), np.ones(3)), 1, 1)
    fits = LinearConstraint(np.tile(WIDTHS, 30), ub=LIMIT)
    losses = np.outer(WORTHS, 16 / WIDTHS).ravel()
    return milp(losses, constraints=[one_each, fits], integrality=1, bounds=(0, 1)).fun


def test_it_starts_at_the_limit_and_comes_near_the_optimum_of_a_knapsack():
    regrets = []
    for seed in range(3):
        search = limited(seed=seed)
        regrets.append(search.run(loss, 80).value / least_loss() - 1)
        sizes = [size(trial.cell) for trial in search.trials]
        assert min(sizes[:4]) > 0.95 * LIMIT and max(sizes) <= LIMIT
    assert np.median(regrets) < 0.02


def test_a_limit_that_every_cell_meets_does_not_draw_the_start_to_large_cells():
    search = limited(limit=10**6)
    search.run(loss, 4)
    assert min(size(trial.cell) for trial in search.trials) < 30 * WIDTHS.mean()


def test_it_flips_many_booleans_at_once():
    signs = np.random.default_rng(0).choice([-1, 1], 60)
    space = {f"keeps{at}": [False, True] for at in range(60)}
    search = Search(space, direction="maximize")
    best = search.run(lambda cell: float(signs @ list(cell.values())), 75)
    assert best.value >= (signs > 0).sum() - 2


def test_ranges_end_at_the_limit():
    search = limited(dict.fromkeys("abc", Float(0.1, 1)), 1.5)
    best = search.run(lambda cell: 1 / cell["a"] + 4 / cell["b"] + 4 / cell["c"], 40)
    assert best.value == pytest.approx(25 / 1.5, rel=0.01)  # This follows from Cauchy-Schwarz.


@pytest.mark.parametrize("stop", [5, 11, 16])
def test_a_resumed_search_makes_the_same_choices(stop, tmp_path):
    whole = limited()
    whole.run(loss, 24)
    for queries in (stop, 24):
        with limited(journal=tmp_path / "journal.jsonl") as resumed:
            resumed.run(loss, queries)
    assert [trial.cell for trial in resumed.trials] == [trial.cell for trial in whole.trials]


def test_it_keeps_out_of_a_failing_region_and_spreads_pending_trials():
    search = limited()
    search.run(lambda cell: np.nan if cell["layer0"] == 64 else loss(cell) - cell["layer0"], 60)
    assert sum(trial.state == "failed" for trial in search.trials) < 15
    assert len({search.ask().cell for _ in range(12)}) == 12
