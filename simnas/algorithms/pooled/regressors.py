"""Predictors that read a cell's vector: DNGO, and those that the poster compares it with."""

from collections.abc import Callable

import numpy as np
import scipy  # It loads `optimize` only when that is used.

from simnas.algorithms.pooled.vectors import Vectors
from simnas.support.arrays import Floats, Singles
from simnas.support.blas_threads import one_blas_thread
from simnas.surrogates.forecast import Forecast
from simnas.surrogates.gaussian_process import GaussianProcess
from simnas.surrogates.mlp import Design, Mlp
from simnas.surrogates.points import Points
from simnas.surrogates.priors import FOR_RANKS
from simnas.surrogates.warping import normal_scores

# This is gentler than the authors' 30 epochs at a rate of 0.01, and searches better.
_DNGO = Design(hidden=(128,), tanh=True, absolute_error=False, epochs=10, batch=10, rate=0.001)
_NEURAL = Design(hidden=(64, 64), tanh=False, absolute_error=False, epochs=30, batch=10, rate=0.01)
_CONSTANT_SQUARED = 8  # This is per coordinate.
_CHUNK = 1024  # The hidden layers of this many vectors fit the processor's cache.
_LEAST_SPREAD = 1e-4  # A coordinate that varies by less counts as constant.
_LEAST_VARIANCE = 1e-12

Model = Callable[[Singles], tuple[Singles | Floats, Singles | Floats | None]]
"""A fitted model. It returns each row's mean, and its variance if the model has one."""


class VectorPredictor:
    """A model of that `kind`, which is fitted to standardised vectors when it is made.

    It predicts the normal scores of the values. Coordinates that never vary are left out.
    """

    def __init__(
        self, kind: str, vectors: Vectors, values: Floats, rng: np.random.Generator
    ) -> None:
        spread = vectors.std(axis=0, dtype=np.float32)
        self._varying = spread > _LEAST_SPREAD
        self._centre = vectors.mean(axis=0, dtype=np.float32)[self._varying]
        self._spread = spread[self._varying]
        targets = normal_scores(values)
        self._offset, self._best = targets.mean(), targets.max()
        self._model = _KINDS[kind](self._standardised(vectors), targets - self._offset, rng)

    def predict(self, vectors: Vectors) -> Floats:
        means, _ = self._means_and_deviations(vectors)
        return means

    def acquisition(self, vectors: Vectors) -> Floats:
        """Return each vector's log expected improvement, or its mean if there is no deviation."""
        means, deviations = self._means_and_deviations(vectors)
        if deviations is None:
            return means
        return Forecast(means, deviations).log_expected_improvement(self._best)

    def _means_and_deviations(self, vectors: Vectors) -> tuple[Floats, Floats | None]:
        chunks = (vectors[first : first + _CHUNK] for first in range(0, len(vectors), _CHUNK))
        answers = [self._model(self._standardised(chunk)) for chunk in chunks]
        means, variances = zip(*answers, strict=True)
        mean = np.concatenate(means, dtype=np.float64) + self._offset
        if variances[0] is None:
            return mean, None
        variance = np.concatenate(variances, dtype=np.float64).clip(_LEAST_VARIANCE)
        return mean, variance**0.5

    def _standardised(self, vectors: Vectors) -> Singles:
        # A pool stores its vectors column by column, which makes this selection quick.
        centred = vectors.T[self._varying].T - self._centre
        centred /= self._spread
        return centred


def _likeliest_variances(eigenvalues: Floats, projections: Floats) -> tuple[float, float]:
    """Return the variances of signal and noise that maximise the marginal likelihood.

    The arguments are the kernel matrix's eigenvalues, and the targets along its eigenvectors.
    """
    squares = projections**2

    def cost(logs: Floats) -> float:
        log_signal, log_noise = logs
        variances = np.exp(log_signal) * eigenvalues + np.exp(log_noise)
        return float((np.log(variances) + squares / variances).sum() / 2)

    # The search starts where the signal explains a variance of about 1, and the noise is small.
    start = [-np.log(max(eigenvalues.mean(), 1e-3)), -2]
    options = {"xatol": 0.02, "fatol": 0.01}
    found = scipy.optimize.minimize(
        cost, start, method="Nelder-Mead", bounds=[(-10, 10)] * 2, options=options
    )
    log_signal, log_noise = found.x
    return float(np.exp(log_signal)), float(np.exp(log_noise))


def bayesian_regression(features: Singles, targets: Floats) -> Model:
    """Fit a linear model, with the prior and the noise that maximise the marginal likelihood."""
    basis = features.astype(np.float64)
    eigenvalues, directions = np.linalg.eigh(basis @ basis.T)
    eigenvalues, projections = eigenvalues.clip(0), targets @ directions
    signal, noise = _likeliest_variances(eigenvalues, projections)
    weights = basis.T @ (directions @ (projections / (eigenvalues + noise / signal)))
    precisions, axes = np.linalg.eigh(basis.T @ basis / noise + np.eye(len(weights)) / signal)
    # One product with this gives the mean in column 0, and the variance's roots in the others.
    readout = np.column_stack([weights, axes / precisions**0.5]).astype(np.float32)

    def predict(others: Singles) -> tuple[Singles, Singles]:
        read = others @ readout
        return read[:, 0].copy(), np.vecdot(read[:, 1:], read[:, 1:])

    return predict


def _dngo(inputs: Singles, targets: Floats, rng: np.random.Generator) -> Model:
    """Fit a Bayesian regression on a network's last hidden layer (Snoek et al., 2015)."""
    network = Mlp(_DNGO, inputs, targets, rng)
    regression = bayesian_regression(network.features(inputs), targets)
    return lambda others: regression(network.features(others))


def _neural(inputs: Singles, targets: Floats, rng: np.random.Generator) -> Model:
    """Fit a plain network, which gives no variances."""
    network = Mlp(_NEURAL, inputs, targets, rng)
    return lambda others: (network.predict(others), None)


def _linear(inputs: Singles, targets: Floats, rng: np.random.Generator) -> Model:
    """Fit a linear model, and use its means alone."""
    regression = bayesian_regression(inputs, targets)
    return lambda others: (regression(others)[0], None)


def _points(vectors: Singles) -> Points:
    """Add a large constant entry, which makes the Jaccard distance nearly a squared Euclidean one.

    Without it, any two standardised vectors that are not close would be about equally far apart.
    """
    constant = np.full((len(vectors), 1), (_CONSTANT_SQUARED * vectors.shape[1]) ** 0.5, np.float32)
    return Points.of_vectors(np.hstack([vectors, constant]))


def _gaussian_process(inputs: Singles, targets: Floats, rng: np.random.Generator) -> Model:
    """Fit the Gaussian process, which compares whole vectors."""
    process = GaussianProcess(FOR_RANKS)
    with one_blas_thread():
        process.update(_points(inputs), targets)

    @one_blas_thread()
    def predict(others: Singles) -> tuple[Floats, Floats]:
        means, deviations = process.forecast(_points(others))
        return means - process.warping.targets.mean(), deviations**2  # The targets were centred.

    return predict


_KINDS = {"dngo": _dngo, "neural": _neural, "linear": _linear, "gp": _gaussian_process}
