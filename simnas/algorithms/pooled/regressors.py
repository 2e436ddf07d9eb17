"""Predictors that read a cell's vector: DNGO, and those that the poster compares it with."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy  # It loads `optimize` only when that is used.
from scipy.special import ndtr

from simnas.algorithms.pooled.vectors import Vectors
from simnas.support.arrays import Floats, Singles
from simnas.surrogates.mlp import Design, Mlp

# This is gentler than the authors' 30 epochs at a rate of 0.01, and searches better.
_DNGO = Design(hidden=(128,), tanh=True, absolute_error=False, epochs=10, batch=10, rate=0.001)
_NEURAL = Design(hidden=(64, 64), tanh=False, absolute_error=False, epochs=30, batch=10, rate=0.01)
_LENGTHS = (0.5, 1, 2, 4)  # The GP tries these squared lengths, per coordinate.
_CHUNK = 1024  # The hidden layers of this many vectors fit the processor's cache.
_LEAST_SPREAD = 1e-4  # A coordinate that varies by less counts as constant.
_LEAST_VARIANCE = 1e-12


class Forecast(NamedTuple):
    """The predicted mean of each vector, and its standard deviation if the model has one."""

    mean: Floats
    deviation: Floats | None

    def promise(self, best: float) -> Floats:
        """Return the expected improvement on `best`, or the mean if there is no deviation."""
        if self.deviation is None:
            return self.mean
        z = (self.mean - best) / self.deviation
        density = np.exp(-z * z / 2) / (2 * np.pi) ** 0.5
        return self.deviation * (z * ndtr(z) + density)


Model = Callable[[Singles], tuple[Singles, Singles | None]]
"""A fitted model. It returns each row's mean, and its variance if the model has one."""


class VectorPredictor:
    """A model of that `kind`, which is fitted to standardised vectors when it is made.

    Coordinates that never vary among those vectors are left out.
    """

    def __init__(
        self, kind: str, vectors: Vectors, targets: Floats, rng: np.random.Generator
    ) -> None:
        spread = vectors.std(axis=0, dtype=np.float32)
        self._varying = spread > _LEAST_SPREAD
        self._centre = vectors.mean(axis=0, dtype=np.float32)[self._varying]
        self._spread = spread[self._varying]
        self._offset = targets.mean()
        self._model = _KINDS[kind](self._standardised(vectors), targets - self._offset, rng)

    def forecast(self, vectors: Vectors) -> Forecast:
        """Return the prediction for each of those vectors, in the targets' unit."""
        chunks = (vectors[first : first + _CHUNK] for first in range(0, len(vectors), _CHUNK))
        answers = [self._model(self._standardised(chunk)) for chunk in chunks]
        means, variances = zip(*answers, strict=True)
        mean = np.concatenate(means, dtype=np.float64) + self._offset
        if variances[0] is None:
            return Forecast(mean, None)
        variance = np.concatenate(variances, dtype=np.float64).clip(_LEAST_VARIANCE)
        return Forecast(mean, variance**0.5)

    def _standardised(self, vectors: Vectors) -> Singles:
        # A pool stores its vectors column by column, which makes this selection quick.
        centred = vectors.T[self._varying].T - self._centre
        centred /= self._spread
        return centred


class Variances(NamedTuple):
    """The variances of signal and noise, and the negative log evidence that they achieve."""

    signal: float
    noise: float
    surprise: float


def likeliest_variances(eigenvalues: Floats, projections: Floats) -> Variances:
    """Return the variances of signal and noise that maximise the evidence.

    The arguments are the kernel matrix's eigenvalues, and the targets along its eigenvectors.
    """
    squares = projections**2

    def surprise(logs: Floats) -> float:
        log_signal, log_noise = logs
        variances = np.exp(log_signal) * eigenvalues + np.exp(log_noise)
        return float((np.log(variances) + squares / variances).sum() / 2)

    # The search starts where the signal explains a variance of about 1, and the noise is small.
    start = [-np.log(max(eigenvalues.mean(), 1e-3)), -2]
    options = {"xatol": 0.02, "fatol": 0.01}
    found = scipy.optimize.minimize(
        surprise, start, method="Nelder-Mead", bounds=[(-10, 10)] * 2, options=options
    )
    log_signal, log_noise = found.x
    return Variances(float(np.exp(log_signal)), float(np.exp(log_noise)), found.fun)


def bayesian_regression(features: Singles, targets: Floats) -> Model:
    """Fit a linear model, with the prior and the noise that maximise the evidence."""
    basis = features.astype(np.float64)
    eigenvalues, directions = np.linalg.eigh(basis @ basis.T)
    eigenvalues, projections = eigenvalues.clip(0), targets @ directions
    signal, noise, _ = likeliest_variances(eigenvalues, projections)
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

    def predict(others: Singles) -> tuple[Singles, None]:
        means, _ = regression(others)
        return means, None

    return predict


class _KernelFit(NamedTuple):
    """A kernel of one length, with its matrix's eigenvalues and eigenvectors."""

    length: float
    variances: Variances
    eigenvalues: Floats
    directions: Floats


def _gaussian_process(inputs: Singles, targets: Floats, rng: np.random.Generator) -> Model:
    """Fit a GP with a squared-exponential kernel, of the likeliest of a few lengths."""

    def similarities(others: Singles, length: float) -> Singles:
        distances = others @ (-2 * inputs.T) + np.vecdot(inputs, inputs)
        distances += np.vecdot(others, others)[:, None]
        return np.exp(distances / (-2 * length * max(inputs.shape[1], 1)))

    def fitted(length: float) -> _KernelFit:
        eigenvalues, directions = np.linalg.eigh(similarities(inputs, length).astype(np.float64))
        eigenvalues = eigenvalues.clip(0)
        variances = likeliest_variances(eigenvalues, targets @ directions)
        return _KernelFit(length, variances, eigenvalues, directions)

    best = min(map(fitted, _LENGTHS), key=lambda fit: fit.variances.surprise)
    signal, noise, _ = best.variances
    whitening = (best.directions / (best.eigenvalues + noise / signal) ** 0.5).astype(np.float32)
    whitened_targets = (targets @ whitening).astype(np.float32)

    def predict(others: Singles) -> tuple[Singles, Singles]:
        whitened = similarities(others, best.length) @ whitening
        return whitened @ whitened_targets, signal * (1 - np.vecdot(whitened, whitened))

    return predict


_KINDS = {"dngo": _dngo, "neural": _neural, "linear": _linear, "gp": _gaussian_process}
