"""Where PyTorch computes, what it draws at random, and how its training is stored."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from simnas.support.errors import InputError
from simnas.support.tensors import Tensors

_SEED_LIMIT = 2**63
_OPTIMISER_PREFIX = "optimiser."  # Checkpoints hold it, so it can never change.


def choose_device(name: str | None) -> torch.device:
    """Return the device of that name. With no name it is the accelerator, or else the CPU."""
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"PyTorch has no device {name!r} here; use cpu, or leave it out") from None


@contextmanager
def seeded(device: torch.device, *seeds: int) -> Iterator[np.random.Generator]:
    """Seed PyTorch for one block, and yield a NumPy generator made from the same `seeds`.

    PyTorch's global generators are put back afterwards, so a caller's own draws do not change.
    """
    rng = np.random.default_rng(seeds)
    torch_seed = int(rng.integers(_SEED_LIMIT))
    on_cpu = device.type == "cpu"
    with torch.random.fork_rng([] if on_cpu else [device], device_type=device.type):
        if on_cpu:
            # `torch.manual_seed` would also seed the accelerators, which are not put back.
            torch.default_generator.manual_seed(torch_seed)
        else:
            torch.manual_seed(torch_seed)
        yield rng


def weights_of(model: nn.Module) -> Tensors:
    """Return a copy of the model's parameters and buffers, as NumPy arrays by name."""
    return {name: value.cpu().numpy().copy() for name, value in model.state_dict().items()}


def load_weights(model: nn.Module, weights: Tensors) -> None:
    """Set the model's parameters and buffers. Arrays of other names are not read."""
    model.load_state_dict({name: torch.tensor(weights[name]) for name in model.state_dict()})


def training_state(model: nn.Module, optimiser: torch.optim.Optimizer) -> Tensors:
    """Return the arrays from which training can go on: weights and the optimiser's moments.

    A moment is named after its parameter's number, as in `optimiser.3.momentum_buffer`.
    """
    moments = {
        f"{_OPTIMISER_PREFIX}{number}.{name}": value.cpu().numpy()
        for number, state in optimiser.state_dict()["state"].items()
        for name, value in state.items()
    }
    return {**weights_of(model), **moments}


def restore_training(model: nn.Module, optimiser: torch.optim.Optimizer, state: Tensors) -> None:
    """Put what `training_state` returned back into the model and its optimiser."""
    load_weights(model, state)
    restored = optimiser.state_dict()
    for key, value in state.items():
        if key.startswith(_OPTIMISER_PREFIX):
            number, name = key.removeprefix(_OPTIMISER_PREFIX).split(".")
            moments = restored["state"].setdefault(int(number), {})
            moments[name] = torch.tensor(value)
    optimiser.load_state_dict(restored)
