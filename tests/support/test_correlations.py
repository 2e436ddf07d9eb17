import numpy as np
import pytest
from scipy import stats

from simnas.support.correlations import correlations


@pytest.mark.parametrize("digits", [0, 1, 9])
@pytest.mark.parametrize("size", [5, 30, 500])
def test_they_equal_scipys(size, digits):
    x, noise = np.random.default_rng(size).normal(size=(2, size))
    x, y = x.round(digits), (x + noise).round(digits)
    expected = [test(x, y)[0] for test in (stats.pearsonr, stats.spearmanr, stats.kendalltau)]
    assert correlations(x, y) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("x", [[], [1.0, 2.0], [0.1, 0.1, 0.1]])
def test_too_few_points_or_a_constant_is_missing(x):
    assert np.isnan(correlations(np.array(x), np.arange(len(x)))).all()
