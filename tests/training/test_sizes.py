"""The arithmetic of sizes agrees with PyTorch's own counts."""

import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from simnas import build_network, get_space
from simnas.training.nets.sizes import network_size


@pytest.mark.parametrize("space", ["101", "201", "301"])
def test_the_size_is_that_of_the_built_network(space):
    rng = np.random.default_rng(0)
    for depth in (1, 2, 3, 4, 5) * 2:
        cell, width = get_space(space).sample(rng), int(rng.integers(5, 12))
        shape = (int(rng.integers(1, 4)), *map(int, rng.integers(4, 12, size=2)))
        network = build_network(cell, 7, width=width, depth=depth, channels=shape[0]).eval()
        with FlopCounterMode(display=False) as counter, torch.no_grad():
            network(torch.zeros(1, *shape))
        parameters = sum(parameter.numel() for parameter in network.parameters())
        expected = (parameters, counter.get_total_flops() // 2)
        assert network_size(cell, 7, shape, width, depth) == expected
