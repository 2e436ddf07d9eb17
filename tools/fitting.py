"""What the scripts that fit the simulated benchmarks share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.neural_network import MLPRegressor
from tqdm import tqdm

from simnas.support.arrays import Floats

_PEAK_RATE = 2e-3
_NEGLIGIBLE_WEIGHT = 1e-7


def fit_perceptron(
    inputs: NDArray[np.float32],
    targets: Floats,
    layers: tuple[int, ...],
    epochs: int,
    penalty: float = 1e-4,
) -> dict[str, NDArray[Any]]:
    """Return the dense layers, as `weights0`, `biases0`, `weights1` and so on.

    They are fitted by Adam, at a rate that falls along a cosine. `layers` holds the hidden widths.
    """
    network = MLPRegressor(hidden_layer_sizes=layers, batch_size=256, alpha=penalty)
    network.random_state = np.random.RandomState(0)  # An integer would repeat one shuffle.
    centre, offset = inputs.mean(axis=0), targets.mean(axis=0)
    inputs, centred = inputs - centre, (targets - offset).astype(np.float32)
    for epoch in tqdm(range(epochs), unit="epoch", disable=None):
        network.partial_fit(inputs, centred.squeeze())
        remaining = (1 + np.cos(np.pi * (epoch + 1) / epochs)) / 2
        # scikit-learn has no public way to set Adam's rate between epochs.
        network._optimizer.learning_rate_init = _PEAK_RATE * remaining
        for weights in network.coefs_:  # Denormal numbers would slow training many times over.
            weights[np.abs(weights) < _NEGLIGIBLE_WEIGHT] = 0
    weights = [layer.astype(np.float16) for layer in network.coefs_]
    biases = [layer.copy() for layer in network.intercepts_]
    # The centring is folded into the biases, so that the network takes raw inputs.
    biases[0] -= centre @ weights[0].astype(np.float32)
    biases[-1] += offset
    arrays = {f"weights{layer}": array for layer, array in enumerate(weights)}
    arrays |= {f"biases{layer}": array for layer, array in enumerate(biases)}
    return arrays
