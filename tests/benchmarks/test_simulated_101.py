import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

from simnas.benchmarks.base import TEST, VALID
from simnas.benchmarks.nb101.simulated import MODEL_PATH, REPEATS, simulate
from simnas.search.budget import Budget
from simnas.spaces.nb101.space import all_keys
from tools.check_simulation import endings, largest_tie
from tools.fit_nb101_simulation import is_held_out


@pytest.fixture(scope="module")
def scores():
    with np.load(MODEL_PATH) as model:
        return simulate(dict(model), all_keys())


@pytest.fixture(scope="module")
def real_repeats(real_data):
    return pd.read_csv(real_data / "nb101/repeats_sample.csv.gz")


@pytest.fixture(scope="module")
def real_sample(real_data):
    return pd.read_csv(real_data / "nb101/validation_sample.csv.gz")


def test_the_simulation_ranks_held_out_cells_like_the_real_table(space, real_table, builtin):
    cells = [cell for cell in space.cells() if is_held_out(cell.key)]
    assert kendalltau(builtin.means(cells)[:, TEST], real_table.means(cells)[:, TEST])[0] >= 0.85


def test_the_simulation_is_labelled_noisy_and_fixed(space, builtin):
    assert "not the benchmark's" in str(builtin.source)
    cell = space.parse("input conv3x3-bn-relu maxpool3x3 output | 0-1 0-2 1-3 2-3")
    draws = builtin.query_many([cell] * 100)
    assert len(np.unique(draws[:, VALID])) == 3
    assert len(np.unique(draws[:, TEST])) == 1


def test_no_simulated_repeat_is_far_above_the_real_best(space, builtin):
    best_real_mean = 1 - 0.0494458
    assert builtin.means(list(space.cells()))[:, VALID].max() == pytest.approx(
        best_real_mean, abs=0.002
    )


def test_validation_accuracy_has_a_tail_and_no_ceiling(scores):
    highest = np.sort(scores[:, :, VALID], axis=None)[-1000:]
    assert len(np.unique(highest)) == len(highest)
    best_real_repeat = 0.9518229
    assert highest[-1] == pytest.approx(best_real_repeat, abs=0.002)


def test_searches_that_end_on_different_cells_are_not_tied(builtin):
    ends = endings(builtin, "suals-wa", Budget(queries=150), range(40))
    assert len({end.cell for end in ends}) > 10
    assert largest_tie(ends) == 1


def test_a_tie_counts_the_runs_of_its_commonest_cell_as_one(builtin):
    (end,) = endings(builtin, "rs", Budget(queries=20), range(1))
    assert largest_tie([end._replace(cell=cell) for cell in "aaabc"]) == 3


def test_a_cells_mean_validation_accuracy_is_near_its_test_accuracy_even_if_it_diverges(scores):
    valid = scores[:, :, VALID]
    assert np.abs(valid.mean(axis=1) - scores[:, 0, TEST]).max() <= 0.015
    assert valid.min() > 0.08
    assert valid.max() < 1


def test_the_real_sample_holds_each_cells_best_repeat(real_repeats, real_sample):
    best = real_repeats.groupby("architecture")["valid"].max()
    both = real_sample.join(best.rename("best"), on="architecture", how="inner")
    assert len(both) > 200
    assert np.allclose(both["valid"], both["best"], atol=1e-6)


def test_the_best_repeats_have_the_real_top_percentiles(scores, real_sample):
    percentiles = [50, 90, 99, 99.9, 99.99]
    simulated = np.percentile(scores[:, :, VALID].max(axis=1), percentiles)
    assert simulated == pytest.approx(np.percentile(real_sample["valid"], percentiles), abs=0.0005)


def test_the_repeats_of_good_cells_scatter_like_the_real_ones(scores, real_repeats):
    by_cell = real_repeats.groupby("architecture")
    assert (by_cell.size() == REPEATS).all()
    real = by_cell["valid"].var()[by_cell["test"].mean() > 0.935].mean()
    simulated = scores[scores[:, 0, TEST] > 0.935, :, VALID].var(axis=1, ddof=1).mean()
    assert simulated**0.5 == pytest.approx(real**0.5, rel=0.15)
