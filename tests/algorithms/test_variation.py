from collections import Counter
from itertools import permutations, product

import numpy as np
import pytest
from scipy.stats import kstest

from simnas.algorithms.settings import DESettings
from simnas.algorithms.variation import mutate_and_cross, partners, trial_vectors


def test_partners_are_uniform_distinct_and_not_the_target():
    draws = product(*((np.arange(count) + 0.5) / count for count in (5, 4, 3)))
    chosen = Counter(partners(2, 6, np.array(draw)) for draw in draws)
    assert chosen == dict.fromkeys(permutations([0, 1, 3, 4, 5], 3), 1)


@pytest.mark.parametrize("best", [-1, 3])
def test_trials_follow_equations_8_to_10(best):
    rng = np.random.default_rng(0)
    x, draws = 0.4 + 0.2 * rng.random((10, 8)), rng.random((10, 12))
    for i, trial in enumerate(mutate_and_cross(x, best, 0.5, 0.3, draws)):
        a, b, c = x[list(partners(i, 10, draws[i]))]
        mutant = a + 0.5 * (b - c) if best < 0 else x[i] + 0.5 * (x[best] - x[i]) + 0.5 * (a - b)
        crossed = (draws[i, 4:] <= 0.3) | (np.arange(8) == int(8 * draws[i, 3]))
        np.testing.assert_allclose(trial, np.where(crossed, mutant, x[i]))


def test_genes_out_of_bounds_are_redrawn_uniformly():
    rng = np.random.default_rng(0)
    corners = rng.integers(2, size=(2000, 6)).astype(float)
    trials = trial_vectors(corners, 0, DESettings(scale=1), rng)
    assert kstest(trials[(trials != 0) & (trials != 1)], "uniform").pvalue > 0.01
