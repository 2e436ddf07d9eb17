"""The two kinds of model from which importances are read. Neither needs Numba."""

import warnings
from collections.abc import Callable
from math import ceil, sqrt

import numpy as np
from scipy.optimize import fmin_l_bfgs_b
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from simnas.support.arrays import Floats

Model = Callable[[Floats], Floats]

_MOST_TUNING_ROWS, _MOST_TUNING_STEPS = 80, 25
# These are the deviations of the priors on the logarithms of the kernel's settings.
_OF_SIGNAL, _OF_A_LENGTH, _OF_NOISE = 1.5, 1.0, 3.0


def fit_trees(table: Floats, targets: Floats) -> Model:
    trees = GradientBoostingRegressor(subsample=0.7, min_samples_leaf=2, random_state=0)
    return trees.fit(table, targets).predict


def fit_process(table: Floats, targets: Floats) -> Model:
    """Fit a Gaussian process, which learns a smooth objective from far fewer trials than trees."""
    columns = table.shape[1]
    # Random cells lie further apart in more dimensions (Hvarfner et al., 2024).
    signal = ConstantKernel(4.0) * Matern(np.full(columns, sqrt(columns)), nu=2.5)
    kernel = signal + WhiteKernel(1e-3, noise_level_bounds=(1e-8, 10))
    tuned = GaussianProcessRegressor(kernel, optimizer=_most_probable, normalize_y=True)
    stride = ceil(len(table) / _MOST_TUNING_ROWS)
    with warnings.catch_warnings():  # An objective without noise leaves that at its bound.
        warnings.simplefilter("ignore", ConvergenceWarning)
        tuned.fit(table[::stride], targets[::stride])
    process = GaussianProcessRegressor(tuned.kernel_, optimizer=None, normalize_y=True)
    return process.fit(table, targets).predict


def _most_probable(
    cost: Callable[[Floats], tuple[float, Floats]], start: Floats, bounds: Floats
) -> tuple[Floats, float]:
    """Tune a kernel under normal priors around its start, so that few trials do not mislead it."""
    deviations = np.array([_OF_SIGNAL, *[_OF_A_LENGTH] * (len(start) - 2), _OF_NOISE])

    def with_priors(settings: Floats) -> tuple[float, Floats]:
        value, slopes = cost(settings)
        surprises = (settings - start) / deviations
        return value + surprises @ surprises / 2, slopes + surprises / deviations

    best, value, _ = fmin_l_bfgs_b(with_priors, start, bounds=bounds, maxfun=_MOST_TUNING_STEPS)
    return best, value
