"""Optimises the acquisition function over the numbers of candidates with ranges.

A *template* is a cell that supplies the unordered choices and the graphs. Many variations of the
templates' numbers, from tiny steps to fresh draws, are scored as bare points. That is far quicker
than making cells of them. No gradient is needed, so every part of the function counts here too.
"""

from math import log

import numpy as np

from simnas.algorithms.subo.acquisition import Acquisition
from simnas.algorithms.subo.features import Features
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats

_VARIATIONS = 160  # There are this many of the parents, and as many of all templates.
_KEPT = 3  # This many of each of those two kinds become cells.
_STEP_SIZES = log(0.002), log(0.3)
_SHARE_ANYWHERE = 0.8  # Of the second kind, this share has all its numbers drawn anew.


def optimised_cells(
    space: Space,
    features: Features,
    acquisition: Acquisition,
    parents: list[Cell],
    others: list[Cell],
    rng: np.random.Generator,
) -> list[Cell]:
    """Return a few high-scoring variations of the best cells, `parents`, and of some `others`."""
    templates = parents + others
    # Squaring favours the first parent, which is the best.
    of_parents = (rng.random(_VARIATIONS) ** 2 * len(parents)).astype(np.int64)
    origins = np.append(of_parents, np.arange(_VARIATIONS) % len(templates))
    points = features.points_of(templates).taken(origins)
    chances_of_anywhere = np.repeat([0, _SHARE_ANYWHERE], _VARIATIONS)
    numbers = space.snapped(_varied(points.numbers, chances_of_anywhere, rng))
    is_active = ~np.isnan(space.coordinates(templates).numbers)
    np.copyto(points.numbers, numbers, where=is_active[origins])

    best_first = np.argsort(-acquisition.of_points(points), kind="stable")
    is_of_parent = best_first < _VARIATIONS
    kept = np.append(best_first[is_of_parent][:_KEPT], best_first[~is_of_parent][:_KEPT])
    cells = (space.with_numbers(templates[origins[place]], numbers[place]) for place in kept)
    return [cell for cell in cells if cell is not None]


def _varied(numbers: Floats, chances_of_anywhere: Floats, rng: np.random.Generator) -> Floats:
    """Return each row of numbers after a random step of a random size, or else drawn anew."""
    count, width = numbers.shape
    sizes = np.exp(rng.uniform(*_STEP_SIZES, (count, 1)))
    near = numbers + sizes * rng.standard_normal((count, width))
    # Drawing a single number anew can reach another valley without losing what else is known.
    is_drawn = rng.random((count, width)) < 0.5 / width
    is_drawn |= (rng.random(count) < chances_of_anywhere)[:, None]
    return np.where(is_drawn, rng.random((count, width)), near).clip(0, 1)
