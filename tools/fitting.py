"""What the scripts that fit the built-in surrogates share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.neural_network import MLPRegressor
from tqdm import tqdm

from simnas.support.arrays import Floats


def fit_perceptron(
    inputs: NDArray[np.float32],
    targets: Floats,
    layers: tuple[int, ...],
    epochs: int,
    penalty: float = 1e-4,
) -> dict[str, NDArray[Any]]:
    """The arrays that `benchmarks.perceptron.forward` takes. Adam, with a cosine schedule."""
    network = MLPRegressor(hidden_layer_sizes=layers, batch_size=256, alpha=penalty)
    network.random_state = np.random.RandomState(0)  # an integer would repeat one shuffle
    centre, offset = inputs.mean(axis=0), targets.mean(axis=0)
    inputs, centred = inputs - centre, (targets - offset).astype(np.float32)
    for epoch in tqdm(range(epochs), unit="epoch", disable=None):
        network.partial_fit(inputs, centred.squeeze())
        # scikit-learn has no public way to set Adam's rate between epochs.
        network._optimizer.learning_rate_init = 1e-3 * (1 + np.cos(np.pi * (epoch + 1) / epochs))
        for weights in network.coefs_:  # denormal numbers would slow training many times over
            weights[np.abs(weights) < 1e-7] = 0
    weights = [layer.astype(np.float16) for layer in network.coefs_]
    biases = [layer.copy() for layer in network.intercepts_]
    biases[0] -= centre @ weights[0].astype(np.float32)
    biases[-1] += offset
    return {f"weights{layer}": array for layer, array in enumerate(weights)} | {
        f"biases{layer}": array for layer, array in enumerate(biases)
    }
