"""Predictors that read a cell's vector: DNGO, and those that the poster compares it with."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy  # which loads `optimize` only when it is used
from scipy.special import ndtr

from simnas.algorithms.pooled.vectors import Vectors
from simnas.support.arrays import Floats, Singles
from simnas.surrogates.mlp import Design, Mlp

# The authors train DNGO for 30 epochs at 0.01. That searched worse here.
_DNGO = Design(hidden=(128,), tanh=True, absolute_error=False, epochs=10, batch=10, rate=0.001)
_NEURAL = Design((64, 64), tanh=False, absolute_error=False, epochs=30, batch=10, rate=0.01)
_LENGTHS = (0.5, 1, 2, 4)  # of the GP's kernel, in mean squared distances
_CHUNK = 1024  # vectors whose hidden layers fit the processor's cache


class Forecast(NamedTuple):
    mean: Floats
    deviation: Floats | None

    def promise(self, best: float) -> Floats:
        """The expected improvement on `best`; without a deviation, the mean."""
        if self.deviation is None:
            return self.mean
        z = (self.mean - best) / self.deviation
        return self.deviation * (z * ndtr(z) + np.exp(-z * z / 2) / (2 * np.pi) ** 0.5)


Model = Callable[[Singles], tuple[Singles, Singles | None]]  # means, and variances if it has them


class VectorPredictor:
    """Fitted to standardised vectors. Coordinates that never vary among them are left out."""

    def __init__(
        self, kind: str, vectors: Vectors, targets: Floats, rng: np.random.Generator
    ) -> None:
        spread = vectors.std(axis=0, dtype=np.float32)
        self._varying = spread > 1e-4
        self._centre = vectors.mean(axis=0, dtype=np.float32)[self._varying]
        self._spread, self._offset = spread[self._varying], targets.mean()
        self._model = _KINDS[kind](self._standardised(vectors), targets - self._offset, rng)

    def forecast(self, vectors: Vectors) -> Forecast:
        chunks = (vectors[first : first + _CHUNK] for first in range(0, len(vectors), _CHUNK))
        means, variances = zip(*(self._model(self._standardised(c)) for c in chunks), strict=True)
        mean = np.concatenate(means, dtype=np.float64) + self._offset
        if variances[0] is None:
            return Forecast(mean, None)
        return Forecast(mean, np.concatenate(variances, dtype=np.float64).clip(1e-12) ** 0.5)

    def _standardised(self, vectors: Vectors) -> Singles:
        centred = vectors.T[self._varying].T - self._centre
        centred /= self._spread
        return centred


def likeliest_variances(eigenvalues: Floats, projections: Floats) -> tuple[float, float, float]:
    """The signal's and the noise's variance that maximise the evidence, and its negative log.

    The arguments are the kernel matrix's eigenvalues, and the targets along its eigenvectors.
    """
    squares = projections**2

    def surprise(logs: Floats) -> float:
        variances = np.exp(logs[0]) * eigenvalues + np.exp(logs[1])
        return float((np.log(variances) + squares / variances).sum() / 2)

    start = [-np.log(max(eigenvalues.mean(), 1e-3)), -2]
    options = {"xatol": 0.02, "fatol": 0.01}
    found = scipy.optimize.minimize(
        surprise, start, method="Nelder-Mead", bounds=[(-10, 10)] * 2, options=options
    )
    return float(np.exp(found.x[0])), float(np.exp(found.x[1])), found.fun


def bayesian_regression(features: Singles, targets: Floats) -> Model:
    """Linear, with the prior and the noise that maximise the evidence."""
    basis = features.astype(np.float64)
    eigenvalues, directions = np.linalg.eigh(basis @ basis.T)
    eigenvalues, projections = eigenvalues.clip(0), targets @ directions
    signal, noise, _ = likeliest_variances(eigenvalues, projections)
    weights = basis.T @ (directions @ (projections / (eigenvalues + noise / signal)))
    precisions, axes = np.linalg.eigh(basis.T @ basis / noise + np.eye(len(weights)) / signal)
    readout = np.column_stack([weights, axes / precisions**0.5]).astype(np.float32)

    def predict(others: Singles) -> tuple[Singles, Singles]:
        read = others @ readout
        return read[:, 0].copy(), np.vecdot(read[:, 1:], read[:, 1:])

    return predict


def _dngo(inputs: Singles, targets: Floats, rng: np.random.Generator) -> Model:
    """Snoek et al. (2015): Bayesian regression on a network's last hidden layer."""
    network = Mlp(_DNGO, inputs, targets, rng)
    regression = bayesian_regression(network.features(inputs), targets)
    return lambda others: regression(network.features(others))


def _neural(inputs: Singles, targets: Floats, rng: np.random.Generator) -> Model:
    network = Mlp(_NEURAL, inputs, targets, rng)
    return lambda others: (network.predict(others), None)


def _linear(inputs: Singles, targets: Floats, rng: np.random.Generator) -> Model:
    regression = bayesian_regression(inputs, targets)
    return lambda others: (regression(others)[0], None)


def _gaussian_process(inputs: Singles, targets: Floats, rng: np.random.Generator) -> Model:
    """A squared-exponential kernel, of the likeliest of a few lengths."""

    def similarities(others: Singles, length: float) -> Singles:
        distances = others @ (-2 * inputs.T) + np.vecdot(inputs, inputs)
        distances += np.vecdot(others, others)[:, None]
        return np.exp(distances / (-2 * length * max(inputs.shape[1], 1)))

    def fitted(length: float) -> tuple[float, float, float, float, Floats, Floats]:
        eigenvalues, directions = np.linalg.eigh(similarities(inputs, length).astype(np.float64))
        signal, noise, surprise = likeliest_variances(eigenvalues.clip(0), targets @ directions)
        return surprise, length, signal, noise, eigenvalues.clip(0), directions

    _, length, signal, noise, eigenvalues, directions = min(map(fitted, _LENGTHS))
    whitening = (directions / (eigenvalues + noise / signal) ** 0.5).astype(np.float32)
    whitened_targets = (targets @ whitening).astype(np.float32)

    def predict(others: Singles) -> tuple[Singles, Singles]:
        whitened = similarities(others, length) @ whitening
        return whitened @ whitened_targets, signal * (1 - np.vecdot(whitened, whitened))

    return predict


_KINDS = {"dngo": _dngo, "neural": _neural, "linear": _linear, "gp": _gaussian_process}
