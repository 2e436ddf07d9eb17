"""Small dense networks with one output, trained by AdamW in a kernel."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from simnas.support.arrays import Floats, Ints, Singles
from simnas.support.jit import kernel

# These are AdamW's usual constants.
_WEIGHT_DECAY, _BETA_1, _BETA_2, _EPSILON = 0.01, 0.9, 0.999, 1e-8
# Added to each slope, this keeps a dead unit's moments from becoming subnormal, which is slow.
_TINY_SLOPE = 1e-15


class Design(NamedTuple):
    """The shape of a network, and how it is trained."""

    hidden: tuple[int, ...]
    """The number of units in each hidden layer."""
    tanh: bool
    """Whether the activation is tanh. Otherwise it is ReLU."""
    absolute_error: bool
    """Whether training minimises the absolute error. Otherwise it minimises the squared one."""
    epochs: int
    batch: int
    rate: float


class Mlp:
    """A network that is trained on `inputs` and `targets` when it is made."""

    def __init__(
        self, design: Design, inputs: Singles, targets: Floats, rng: np.random.Generator
    ) -> None:
        self._tanh = design.tanh
        self._sizes = np.array([inputs.shape[1], *design.hidden, 1])
        self._hidden_layers = len(design.hidden)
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
        """Return the last hidden layer's output for each row of `inputs`."""
        for number in range(self._hidden_layers):
            weights, biases = layer(self.parameters, self._sizes, number)
            inputs = inputs @ weights
            inputs += biases
            if self._tanh:
                np.tanh(inputs, out=inputs)
            else:
                np.maximum(inputs, 0, out=inputs)
        return inputs

    def predict(self, inputs: Singles) -> Singles:
        """Return the network's output for each row of `inputs`."""
        weights, biases = layer(self.parameters, self._sizes, self._hidden_layers)
        return self.features(inputs) @ weights[:, 0] + biases


def _spread(inputs: int, tanh: bool) -> float:
    """Return the bound of a layer's uniform starting weights.

    For tanh it is PyTorch's. For ReLU it is LeCun's, without which a deep network's signal dies.
    """
    gain = 1 if tanh else 3
    return (gain / max(inputs, 1)) ** 0.5


@kernel
def layer(flat: Singles, sizes: Ints, number: int) -> tuple[Singles, Singles]:
    """Return views of one layer's weights (inputs × outputs) and biases.

    `flat` holds each layer's weights and then its biases, layer after layer. `sizes` holds the
    number of the network's inputs, and then of each layer's units.
    """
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
    """Fill `gradient` with the gradient of a batch's mean error.

    `parameters` and `gradient` are laid out as `layer` describes. `inputs` has a row for each
    example, and `targets` a number.
    """
    # The forward pass keeps every layer's output.
    outputs = [inputs]
    last = len(sizes) - 2
    for number in range(last + 1):
        weights, biases = layer(parameters, sizes, number)
        output = outputs[-1] @ weights
        for row in range(len(output)):
            for unit in range(len(biases)):
                output[row, unit] += biases[unit]
        if number < last:
            values = output.reshape(-1)
            for at in range(len(values)):
                values[at] = np.tanh(values[at]) if tanh else max(values[at], np.float32(0))
        outputs.append(output)

    # The backward pass carries the error's slope with respect to each layer's output.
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
        if number > 0:
            weights, _ = layer(parameters, sizes, number)
            slopes = slopes @ weights.T
            values, flat = outputs[number].reshape(-1), slopes.reshape(-1)
            for at in range(len(flat)):
                if tanh:
                    flat[at] *= np.float32(1) - values[at] ** 2
                else:
                    flat[at] *= np.float32(values[at] > 0)  # ReLU's slope is 1 or 0.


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
    """Train `parameters` in place. The arrays hold what `gradient_of` describes.

    `orders` has a row for each epoch, with the examples' numbers in the order of their use.
    """
    gradient = np.empty_like(parameters)
    step = 0
    # These are Adam's running means of each parameter's slope, and of its square.
    means, squares = np.zeros_like(parameters), np.zeros_like(parameters)
    single = np.float32
    for order in orders:
        for first in range(0, len(order), batch):
            rows = order[first : first + batch]
            step += 1
            gradient_of(
                parameters, sizes, inputs[rows], targets[rows], tanh, absolute_error, gradient
            )
            stride = single(rate * (1 - _BETA_2**step) ** 0.5 / (1 - _BETA_1**step))
            kept = single(1 - rate * _WEIGHT_DECAY)
            for at in range(len(parameters)):
                slope = gradient[at] + single(_TINY_SLOPE)
                means[at] += single(1 - _BETA_1) * (slope - means[at])
                squares[at] += single(1 - _BETA_2) * (slope * slope - squares[at])
                change = stride * means[at] / (np.sqrt(squares[at]) + single(_EPSILON))
                parameters[at] = kept * parameters[at] - change
