"""Random crops, flips and cutout, on a whole batch at once."""

import torch
from torch import Tensor
from torch.nn import functional

from simnas.training.recipes import TrainingRecipe

_FLIP_CHANCE = 0.5


def cropped_and_flipped(images: Tensor, recipe: TrainingRecipe) -> Tensor:
    """Shift each image at random, filling with zeros, and mirror half if the recipe flips.

    The images and the result have the shape (count, channels, height, width).
    """
    count, _, height, width = images.shape
    device = images.device
    padding = round(recipe.shift * min(height, width))
    padded = functional.pad(images, (padding, padding, padding, padding))

    top, left = torch.randint(2 * padding + 1, (2, count, 1), device=device)
    rows = top + torch.arange(height, device=device)  # (count, height)
    columns = left + torch.arange(width, device=device)  # (count, width)
    if recipe.flips:
        flipped = torch.rand(count, 1, device=device) < _FLIP_CHANCE
        columns = torch.where(flipped, columns.flip(1), columns)

    # The three indices broadcast to (count, height, width), and the channels come after them.
    each_image = torch.arange(count, device=device)[:, None, None]
    channels_last = padded[each_image, :, rows[:, :, None], columns[:, None, :]]
    return channels_last.permute(0, 3, 1, 2)


def cut_out(images: Tensor, recipe: TrainingRecipe) -> Tensor:
    """Zero a square around a random pixel of each image (DeVries and Taylor, 2017).

    The images and the result have the shape (count, channels, height, width).
    """
    count, _, height, width = images.shape
    device = images.device
    side = round(recipe.cutout * min(height, width))

    def covered(length: int) -> Tensor:
        """Return which places along one axis each square covers, as (count, length) flags."""
        first = torch.randint(length, (count, 1), device=device) - side // 2
        places = torch.arange(length, device=device)
        return (first <= places) & (places < first + side)

    rows, columns = covered(height), covered(width)
    square = rows[:, None, :, None] & columns[:, None, None, :]
    return images.masked_fill(square, 0) if side else images
