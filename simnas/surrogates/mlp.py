"""Small dense networks with one output, trained by AdamW in a kernel."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from simnas.support.arrays import Floats, Ints, Singles
from simnas.support.jit import kernel

_WEIGHT_DECAY, _BETA_1, _BETA_2, _EPSILON = 0.01, 0.9, 0.999, 1e-8


class Design(NamedTuple):
    hidden: tuple[int, ...]
    tanh: bool
    """Otherwise ReLU."""
    absolute_error: bool
    """Otherwise squared."""
    epochs: int
    batch: int
    rate: float


class Mlp:
    def __init__(
        self, design: Design, inputs: Singles, targets: Floats, rng: np.random.Generator
    ) -> None:
        self._tanh, self._sizes = design.tanh, np.array([inputs.shape[1], *design.hidden, 1])
        self.parameters = np.concatenate(
            [
                rng.uniform(-1, 1, (before + 1) * after) * _spread(before, design.tanh)
                for before, after in pairwise(self._sizes)
            ],
            dtype=np.float32,
        )
        orders = rng.permuted(np.tile(np.arange(len(inputs)), (design.epochs, 1)), axis=1)
        _train(
            self.parameters, self._sizes, np.ascontiguousarray(inputs), targets, orders,
            design.tanh, design.absolute_error, design.batch, design.rate,
        )  # fmt: skip

    def features(self, inputs: Singles) -> Singles:
        """The last hidden layer."""
        for number in range(len(self._sizes) - 2):
            weights, biases = layer(self.parameters, self._sizes, number)
            inputs = inputs @ weights
            inputs += biases
            _ = np.tanh(inputs, inputs) if self._tanh else np.maximum(inputs, 0, out=inputs)
        return inputs

    def predict(self, inputs: Singles) -> Singles:
        weights, biases = layer(self.parameters, self._sizes, len(self._sizes) - 2)
        return self.features(inputs) @ weights[:, 0] + biases


def _spread(inputs: int, tanh: bool) -> float:
    """PyTorch's, or for ReLU LeCun's, without which a deep network's signal dies."""
    return ((1 if tanh else 3) / max(inputs, 1)) ** 0.5


@kernel
def layer(flat: Singles, sizes: Ints, number: int) -> tuple[Singles, Singles]:
    """Views of one layer's weights and biases."""
    start = 0
    for earlier in range(number):
        start += (sizes[earlier] + 1) * sizes[earlier + 1]
    before, after = sizes[number], sizes[number + 1]
    middle = start + before * after
    return flat[start:middle].reshape(before, after), flat[middle : middle + after]


@kernel
def gradient_of(
    parameters: Singles,
    sizes: Ints,
    inputs: Singles,
    targets: Floats,
    tanh: bool,
    absolute_error: bool,
    gradient: Singles,
) -> None:
    """Fill in the gradient of the mean error."""
    outputs, last = [inputs], len(sizes) - 2
    for number in range(last + 1):
        weights, biases = layer(parameters, sizes, number)
        output = outputs[-1] @ weights
        for row in range(len(output)):
            for unit in range(len(biases)):
                output[row, unit] += biases[unit]
        values = output.reshape(-1)
        for at in range(len(values) * (number < last)):
            values[at] = np.tanh(values[at]) if tanh else max(values[at], np.float32(0))
        outputs.append(output)

    slopes = outputs[-1]
    for row in range(len(slopes)):
        error = slopes[row, 0] - targets[row]
        slopes[row, 0] = (np.sign(error) if absolute_error else 2 * error) / len(slopes)
    for number in range(last, -1, -1):
        by_weight, by_bias = layer(gradient, sizes, number)
        np.dot(outputs[number].T, slopes, by_weight)
        by_bias.fill(0)
        for row in range(len(slopes)):
            for unit in range(len(by_bias)):
                by_bias[unit] += slopes[row, unit]
        if number:
            slopes = slopes @ layer(parameters, sizes, number)[0].T
            values, flat = outputs[number].reshape(-1), slopes.reshape(-1)
            for at in range(len(flat)):
                flat[at] *= np.float32(1) - values[at] ** 2 if tanh else np.float32(values[at] > 0)


@kernel
def _train(
    parameters: Singles,
    sizes: Ints,
    inputs: Singles,
    targets: Floats,
    orders: Ints,
    tanh: bool,
    absolute_error: bool,
    batch: int,
    rate: float,
) -> None:
    gradient, step = np.empty_like(parameters), 0
    means, squares = np.zeros_like(parameters), np.zeros_like(parameters)
    single = np.float32
    for order in orders:
        for first in range(0, len(order), batch):
            rows, step = order[first : first + batch], step + 1
            gradient_of(
                parameters, sizes, inputs[rows], targets[rows], tanh, absolute_error, gradient
            )
            stride = single(rate * (1 - _BETA_2**step) ** 0.5 / (1 - _BETA_1**step))
            kept = single(1 - rate * _WEIGHT_DECAY)
            for at in range(len(parameters)):
                # The tiny terms keep a dead unit's moments from becoming subnormal, which is slow.
                slope = gradient[at] + single(1e-15)
                means[at] += single(1 - _BETA_1) * (slope - means[at])
                squares[at] += single(1 - _BETA_2) * (slope * slope - squares[at])
                change = stride * means[at] / (np.sqrt(squares[at]) + single(_EPSILON))
                parameters[at] = kept * parameters[at] - change
