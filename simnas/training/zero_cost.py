"""Scores of a cell that need no training and no images. Higher tends to be better."""

import torch
from torch import Tensor, nn

from simnas.spaces.base import Cell
from simnas.support.torch_state import seeded
from simnas.training.nets.building import build_network, depth_for, known_cell

_CLASSES, _SHAPE = 10, (3, 8, 8)
_NASWOT_BATCH = 16


def synflow(cell: Cell | str, *, width: int = 8, depth: int = 1) -> float:
    """Return the logarithm of 1 plus the cell's SynFlow score (Tanaka et al., 2020).

    An image of ones passes through a network with positive weights and no batch norm. The score is
    the sum, over the weights, of each one times the gradient of the summed logits.
    `width` and `depth` are those of that network, as in `build_network`.
    """
    network = _untrained(cell, width, depth).double().eval()
    # A new batch norm that is not training passes its input on, as if it were not there.
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]
    weights = [layer.weight for layer in layers]
    for parameter in network.parameters():
        parameter.detach().abs_()
    with torch.enable_grad():
        total = network(torch.ones(1, *_SHAPE, dtype=torch.float64)).sum()
        gradients = torch.autograd.grad(total, weights, materialize_grads=True)
    flows = [(w.detach() * gradient).sum() for w, gradient in zip(weights, gradients, strict=True)]
    return float(torch.stack(flows).sum().log1p())


def naswot(cell: Cell | str, *, width: int = 8, depth: int = 1) -> float:
    """Return the cell's NASWOT score (Mellor et al., 2021), on images of noise.

    It is the log-determinant of a matrix that counts, for each two images, the ReLUs that are on
    for both or off for both. So it is high if an untrained network tells the images apart.
    `width` and `depth` are those of that network, as in `build_network`.
    """
    network = _untrained(cell, width, depth)
    signs: list[Tensor] = []
    for layer in network.modules():
        if isinstance(layer, nn.ReLU):
            layer.register_forward_hook(lambda _, __, output: signs.append(output.flatten(1) > 0))
    with torch.no_grad():
        network(torch.randn(_NASWOT_BATCH, *_SHAPE, generator=torch.Generator().manual_seed(0)))
    on = torch.cat(signs, dim=1).double()
    agreements = on @ on.T + (1 - on) @ (1 - on).T
    return float(torch.linalg.slogdet(agreements).logabsdet)


SCORES = {"synflow": synflow, "naswot": naswot}


def _untrained(cell: Cell | str, width: int, depth: int) -> nn.Module:
    """Return the cell's network, whose weights are the same at every call."""
    cell = known_cell(cell)
    with seeded(torch.device("cpu"), 0):
        return build_network(cell, _CLASSES, width=width, depth=depth_for(cell, depth))
