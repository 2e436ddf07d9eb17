"""Evaluates the small neural network of a simulated benchmark."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simnas.support.arrays import Floats


def forward(model: Mapping[str, NDArray[Any]], inputs: NDArray[np.float32]) -> Floats:
    """Return the network's outputs, a row for each row of `inputs`.

    `model` holds the dense layers as `weights0`, `biases0`, `weights1` and so on. There is a ReLU
    between each two of them.
    """
    layer_count = sum(name.startswith("weights") for name in model)
    values = inputs
    for layer in range(layer_count):
        if layer > 0:
            np.maximum(values, 0, out=values)
        values = values @ model[f"weights{layer}"].astype(np.float32)
        values += model[f"biases{layer}"]
    return values.astype(np.float64)
