"""SuBO's Gaussian process, against scikit-learn's and against finite differences."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, RationalQuadratic, WhiteKernel

from simnas import CategoricalSpace, ParameterSpace
from simnas.spaces.base import Coordinates
from simnas.surrogates.evidence import FOR_RANGES, FOR_RANKS, Evidence, likeliest_fit
from simnas.surrogates.kriging import Kriging
from simnas.surrogates.points import Points
from simnas.surrogates.scales import BentScale
from simnas.surrogates.variogram import Variogram

RNG = np.random.default_rng(0)
NUMBERS, OPTIONS = RNG.random((50, 3)), RNG.integers(3, size=(50, 1))
VALUES = np.sin(5 * NUMBERS[:, 0]) + OPTIONS[:, 0] + RNG.normal(0, 0.05, 50)
POINTS = Points.of(Coordinates(NUMBERS, OPTIONS))


def test_forecasts_equal_scikit_learns():
    weights, trend, noise = np.array([4.0, 1.0, 0.1, 0.5]), 0.3, 0.02
    variogram = Variogram(weights, trend, noise, np.empty(0))
    ours = Kriging(variogram, POINTS.taken(range(30)), VALUES[:30], signal=1.0)
    rows = np.hstack([NUMBERS * weights[:3] ** 0.5, np.eye(3)[OPTIONS[:, 0]] * (0.5 / 2) ** 0.5])
    # A huge constant in the dot product stands for a mean that is unknown.
    kernel = RationalQuadratic(0.5**0.5, 1.0) + 2 * trend * DotProduct(1e3) + WhiteKernel(noise)
    theirs = GaussianProcessRegressor(kernel, optimizer=None).fit(rows[:30], VALUES[:30])
    expected = theirs.predict(rows[30:], return_std=True)
    np.testing.assert_allclose(ours.forecast(POINTS.taken(range(30, 50))), expected, atol=1e-5)
    np.testing.assert_allclose(ours.denoised(), theirs.predict(rows[:30]), atol=1e-5)


@pytest.mark.parametrize("priors", [FOR_RANKS, FOR_RANGES])
def test_the_slopes_of_the_evidence_are_its_differences(priors):
    part = RNG.integers(9, size=(50, 6)).astype(np.uint8)
    points = Points.of(Coordinates(NUMBERS, OPTIONS, (part,)), hints=RNG.normal(size=(2, 50)))
    evidence = Evidence(points, VALUES, priors)
    surprises = RNG.normal(0.5, 0.3, evidence.dimensions)
    differences = approx_fprime(surprises, lambda at: evidence.cost(at)[0], 1e-6)
    np.testing.assert_allclose(evidence.cost(surprises)[1], differences, atol=2e-3)


def test_a_fit_finds_the_idle_numbers_and_the_bend():
    plain = likeliest_fit(POINTS, VALUES, FOR_RANGES)
    assert plain.variogram.weights[0] > 10 * plain.variogram.weights[1:3].max()
    assert likeliest_fit(POINTS, -np.exp(-3 * VALUES), FOR_RANGES).bend > 10 * plain.bend


def test_a_bent_scale_turns_back_beyond_the_known_values_too():
    scale, values = BentScale(VALUES, 3.0), np.linspace(-9, 9, 20)
    np.testing.assert_allclose(scale.values_of(scale.target_of(values)), values)


@pytest.mark.parametrize("kind", [CategoricalSpace, ParameterSpace])
def test_layers_with_the_same_options_are_tallied(kind):
    space = kind({**dict.fromkeys("abc", ("conv", "pool", "skip")), "other": ["x", "y"]})
    texts = ["a=conv b=conv c=pool other=x", "a=pool b=conv c=conv other=y"]
    (tallies,) = space.coordinates(list(map(space.cell, texts))).parts
    assert tallies.tolist() == [[170, 85, 0]] * 2
