"""Random crops, flips and cutout, on a whole batch at once."""

import torch
from torch import Tensor
from torch.nn import functional

from simnas.training.recipes import TrainingRecipe


def cropped_and_flipped(images: Tensor, recipe: TrainingRecipe) -> Tensor:
    count, _, height, width = images.shape
    padding, device = round(recipe.shift * min(height, width)), images.device
    top, left = torch.randint(2 * padding + 1, (2, count, 1), device=device)
    rows = top + torch.arange(height, device=device)
    columns = left + torch.arange(width, device=device)
    if recipe.flips:
        columns = torch.where(torch.rand(count, 1, device=device) < 0.5, columns.flip(1), columns)
    padded, each = functional.pad(images, (padding,) * 4), torch.arange(count, device=device)
    return padded[each[:, None, None], :, rows[..., None], columns[:, None]].permute(0, 3, 1, 2)


def cut_out(images: Tensor, recipe: TrainingRecipe) -> Tensor:
    """Zero a square around a random pixel of each image (DeVries and Taylor, 2017)."""
    count, _, height, width = images.shape
    side, device = round(recipe.cutout * min(height, width)), images.device

    def covered(length: int) -> Tensor:
        first = torch.randint(length, (count, 1), device=device) - side // 2
        places = torch.arange(length, device=device)
        return (first <= places) & (places < first + side)

    square = covered(height)[:, None, :, None] & covered(width)[:, None, None, :]
    return images.masked_fill(square, 0) if side else images
