"""Where PyTorch computes, what it draws at random, and how its training is stored."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from simnas.support.errors import InputError
from simnas.support.tensors import Tensors


def choose_device(name: str | None) -> torch.device:
    """By default the accelerator, if there is one."""
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"PyTorch has no device {name!r} here; use cpu, or leave it out") from None


@contextmanager
def seeded(device: torch.device, *seeds: int) -> Iterator[np.random.Generator]:
    """Seed PyTorch and a generator for one block. The global generators are put back after it."""
    rng, on_cpu = np.random.default_rng(seeds), device.type == "cpu"
    with torch.random.fork_rng([] if on_cpu else [device], device_type=device.type):
        (torch.default_generator.manual_seed if on_cpu else torch.manual_seed)(
            int(rng.integers(2**63))
        )
        yield rng


def weights_of(model: nn.Module) -> Tensors:
    return {name: value.cpu().numpy().copy() for name, value in model.state_dict().items()}


def load_weights(model: nn.Module, weights: Tensors) -> None:
    model.load_state_dict({name: torch.tensor(weights[name]) for name in model.state_dict()})


def training_state(model: nn.Module, optimiser: torch.optim.Optimizer) -> Tensors:
    moments = {
        f"optimiser.{number}.{name}": value.cpu().numpy()
        for number, state in optimiser.state_dict()["state"].items()
        for name, value in state.items()
    }
    return {**weights_of(model), **moments}


def restore_training(model: nn.Module, optimiser: torch.optim.Optimizer, state: Tensors) -> None:
    load_weights(model, state)
    own = optimiser.state_dict()
    for key, value in state.items():
        if key.startswith("optimiser."):
            _, number, name = key.split(".")
            own["state"].setdefault(int(number), {})[name] = torch.tensor(value)
    optimiser.load_state_dict(own)
