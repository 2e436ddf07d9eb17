"""Evaluates the small neural networks of the built-in surrogates."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simnas.support.arrays import Floats


def forward(model: Mapping[str, NDArray[Any]], inputs: NDArray[np.float32]) -> Floats:
    """Layers `weights0`, `biases0`, `weights1` and so on, with ReLU between them."""
    layers = sum(name.startswith("weights") for name in model)
    for layer in range(layers):
        if layer:
            inputs = np.maximum(inputs, 0)
        inputs = inputs @ model[f"weights{layer}"].astype(np.float32) + model[f"biases{layer}"]
    return inputs.astype(np.float64)
