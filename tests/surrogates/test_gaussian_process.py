"""The Gaussian process, against scikit-learn's and against finite differences."""

import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, RationalQuadratic, WhiteKernel

from simnas import CategoricalSpace, ParameterSpace
from simnas.spaces.base import Coordinates
from simnas.surrogates.gaussian_process import GaussianProcess
from simnas.surrogates.kernel import Kernel, part_distances
from simnas.surrogates.likelihood import MarginalLikelihood, likeliest_hyperparameters
from simnas.surrogates.points import Points
from simnas.surrogates.posterior import Posterior
from simnas.surrogates.priors import FOR_RANGES, FOR_RANKS
from simnas.surrogates.warping import LogWarping

RNG = np.random.default_rng(0)
NUMBERS, OPTIONS = RNG.random((50, 3)), RNG.integers(3, size=(50, 1))
VALUES = np.sin(5 * NUMBERS[:, 0]) + OPTIONS[:, 0] + RNG.normal(0, 0.05, 50)
POINTS = Points.of(Coordinates(NUMBERS, OPTIONS))


def test_on_bits_the_distance_of_parts_is_jaccards():
    bits = np.random.default_rng(1).random((40, 12)) < 0.5
    points = Points.of_vectors(bits.astype(np.float32))
    padded = np.column_stack([bits, np.ones(40, bool)])  # The kernel adds one shared bit.
    expected = cdist(padded, padded, "jaccard")
    np.testing.assert_allclose(part_distances(points, points)[0], expected, atol=1e-12)


@pytest.mark.parametrize("stops", [[30], [1, 2, 3, 17, 18, 30]])
def test_forecasts_equal_scikit_learns_at_once_and_after_updates(stops):
    weights, trend, noise = np.array([4.0, 1.0, 0.1, 0.5]), 0.3, 0.02
    ours = Posterior(Kernel(weights, trend, noise, np.empty(0)), POINTS.taken(range(stops[0])))
    for first, stop in pairwise(stops):
        ours = ours.with_points(POINTS.taken(range(first, stop)))
    ours.set_targets(VALUES[:30], signal=1.0)
    rows = np.hstack([NUMBERS * weights[:3] ** 0.5, np.eye(3)[OPTIONS[:, 0]] * (0.5 / 2) ** 0.5])
    # A huge constant in the dot product stands for a mean that is unknown.
    kernel = RationalQuadratic(0.5**0.5, 1.0) + 2 * trend * DotProduct(1e3) + WhiteKernel(noise)
    theirs = GaussianProcessRegressor(kernel, optimizer=None).fit(rows[:30], VALUES[:30])
    expected = theirs.predict(rows[30:], return_std=True)
    np.testing.assert_allclose(ours.forecast(POINTS.taken(range(30, 50))), expected, atol=1e-5)
    np.testing.assert_allclose(ours.denoised(), theirs.predict(rows[:30]), atol=1e-5)


def test_a_large_posterior_is_exact_and_holds_one_large_matrix():
    points = Points.of_numbers(np.random.default_rng(1).random((3000, 3)))
    kernel, targets = Kernel(np.ones(3), 0.3, 0.02, np.empty(0)), points.numbers.sum(axis=1)
    Posterior(kernel, points.taken(range(9)))  # This loads the compiled code.
    tracemalloc.start()
    posterior = Posterior(kernel, points)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 1 < peak / (8 * points.size**2) < 1.6
    posterior.set_targets(targets)
    np.testing.assert_allclose(posterior.means(points), posterior.denoised(), atol=1e-8)


@pytest.mark.parametrize("priors", [FOR_RANKS, FOR_RANGES])
def test_forecasts_do_not_depend_on_when_the_process_was_updated(priors):
    points = Points.of_numbers(np.random.default_rng(1).random((310, 2)))
    values = np.sin(5 * points.numbers).sum(axis=1)
    values[7::40] = np.nan
    followed = GaussianProcess(priors)
    for count in [*range(30, 45), *range(240, 300)]:
        with_pending = points.taken(range(count + 2))
        followed.update(with_pending, values[:count])
        if count in (44, 250, 270, 299):
            resumed = GaussianProcess(priors)
            resumed.update(with_pending, values[:count])
            np.testing.assert_array_equal(followed.forecast(points), resumed.forecast(points))


def test_the_fitted_noise_follows_the_true_one():
    noisy = VALUES + np.random.default_rng(1).normal(0, 0.8, 50)
    low, high = (likeliest_hyperparameters(POINTS, each, FOR_RANKS) for each in (VALUES, noisy))
    assert high.kernel.noise > 3 * low.kernel.noise


@pytest.mark.parametrize("priors", [FOR_RANKS, FOR_RANGES])
def test_the_slopes_of_the_likelihood_are_its_differences(priors):
    part = RNG.integers(9, size=(50, 6)).astype(np.uint8)
    points = Points.of(Coordinates(NUMBERS, OPTIONS, (part,)), hints=RNG.normal(size=(2, 50)))
    likelihood = MarginalLikelihood(points, VALUES, priors)
    z_scores = RNG.normal(0.5, 0.3, likelihood.dimensions)
    differences = approx_fprime(z_scores, lambda at: likelihood.cost(at)[0], 1e-6)
    np.testing.assert_allclose(likelihood.cost(z_scores)[1], differences, atol=2e-3)


def test_a_fit_finds_the_idle_numbers_and_the_curvature():
    plain = likeliest_hyperparameters(POINTS, VALUES, FOR_RANGES)
    assert plain.kernel.weights[0] > 10 * plain.kernel.weights[1:3].max()
    assert (
        likeliest_hyperparameters(POINTS, -np.exp(-3 * VALUES), FOR_RANGES).curvature
        > 10 * plain.curvature
    )


def test_a_log_warping_turns_back_beyond_the_known_values_too():
    warping, values = LogWarping(VALUES, 3.0), np.linspace(-9, 9, 20)
    np.testing.assert_allclose(warping.values_of(warping.target_of(values)), values)


@pytest.mark.parametrize("kind", [CategoricalSpace, ParameterSpace])
def test_layers_with_the_same_options_are_tallied(kind):
    space = kind({**dict.fromkeys("abc", ("conv", "pool", "skip")), "other": ["x", "y"]})
    texts = ["a=conv b=conv c=pool other=x", "a=pool b=conv c=conv other=y"]
    (tallies,) = space.coordinates(list(map(space.cell, texts))).parts
    assert tallies.tolist() == [[170, 85, 0]] * 2


def test_results_with_noises_of_their_own_equal_scikit_learns():
    noises = np.where(np.arange(30) % 3, 0, RNG.random(30))
    points = Points.of_numbers(NUMBERS)
    noisy = points.taken(range(30))._replace(noises=noises)
    ours = Posterior(Kernel(np.ones(3), 0.3, 0.02, np.empty(0)), noisy.taken(range(12)))
    ours = ours.with_points(noisy.taken(range(12, 30)))
    ours.set_targets(VALUES[:30], signal=1.0)
    kernel = RationalQuadratic(0.5**0.5, 1.0) + 0.6 * DotProduct(1e3) + WhiteKernel(0.02)
    theirs = GaussianProcessRegressor(kernel, alpha=noises, optimizer=None)
    theirs.fit(NUMBERS[:30], VALUES[:30])
    expected = theirs.predict(NUMBERS[30:], return_std=True)
    np.testing.assert_allclose(ours.forecast(points.taken(range(30, 50))), expected, atol=1e-5)
    np.testing.assert_allclose(ours.denoised(), theirs.predict(NUMBERS[:30]), atol=1e-5)


def test_a_fit_finds_roughness_and_the_end_of_a_range_at_which_values_change():
    points = Points.of_numbers(NUMBERS[:, :1])
    numbers = NUMBERS[:, 0]
    walk = np.random.default_rng(1).normal(size=50).cumsum()[numbers.argsort().argsort()]
    smooth, rough, low_end, high_end = (
        likeliest_hyperparameters(points, values, FOR_RANGES).kernel
        for values in (np.sin(5 * numbers), walk, *np.sin(9 * np.sqrt([numbers, 1 - numbers])))
    )
    assert rough.roughness > 100 * smooth.roughness
    assert low_end.skews[0] < 0.7 < 1.4 < high_end.skews[0]


def test_drawn_gains_have_the_means_and_covariances_of_scikit_learns_posterior():
    points = Points.of_numbers(NUMBERS)
    ours = Posterior(Kernel(np.ones(3), 0.3, 0.02, np.empty(0)), points.taken(range(30)))
    ours.set_targets(VALUES[:30], signal=1.0)
    means, errors = ours.gains(points.taken(range(30, 35)), np.eye(4))
    kernel = RationalQuadratic(0.5**0.5, 1.0) + 0.6 * DotProduct(1e3)
    theirs = GaussianProcessRegressor(kernel, alpha=0.02, optimizer=None)
    mean, covariance = theirs.fit(NUMBERS[:30], VALUES[:30]).predict(
        NUMBERS[30:35], return_cov=True
    )
    differences = np.column_stack([-np.ones(4), np.eye(4)])
    np.testing.assert_allclose(means, differences @ mean, atol=1e-5)
    np.testing.assert_allclose(
        errors.T @ errors, differences @ covariance @ differences.T, atol=1e-5
    )
