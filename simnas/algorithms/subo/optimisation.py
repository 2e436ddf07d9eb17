"""Optimises the acquisition function over the numbers of candidates with ranges.

A *template* is a cell that supplies the unordered choices and the graphs. Many variations of the
templates' numbers, from tiny steps to fresh draws, are scored as bare points. That is far quicker
than making cells of them. No gradient is needed, so every part of the function counts here too.
"""

from collections.abc import Callable
from math import log

import numpy as np

from simnas.algorithms.subo.features import Batch
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats
from simnas.surrogates.points import Points

# Two populations evolve apart, so that the one from afar is not crowded out before it has climbed.
_POPULATION, _SURVIVORS, _KEPT = 64, 4, 2
_RANKS_OF_SURVIVORS = ((np.arange(_POPULATION) / _POPULATION) ** 2 * _SURVIVORS).astype(np.int64)
_GENERATIONS = 2
_STEP_SIZES = log(0.002), log(0.3)
_SHARE_ANYWHERE = 0.6  # This share of the population from afar starts with all numbers drawn anew.
_OVERHANG = 0.2  # A draw may overshoot its range by this much, so that some land on the very ends.
_HALVINGS = 6


def optimised_cells(
    space: Space,
    score: Callable[[Points], Floats],
    parents: Batch,
    near: Batch,
    far: Batch,
    rng: np.random.Generator,
) -> list[Cell]:
    """Return a few high-scoring variations of the best cells, `parents`, and of the others.

    `near` holds neighbours of the first parent, and `far` random cells.
    """
    cells, templates = Batch.joined([parents, near, far])
    # Squaring favours the first parent, which is the best.
    of_parents = (rng.random(_POPULATION) ** 2 * len(parents.cells)).astype(np.int64)
    is_near = rng.random(_POPULATION) < 0.5
    of_others = rng.integers(np.where(is_near, len(cells) - len(far.cells), len(cells)))
    origins = np.append(of_parents, of_others)
    points = templates.taken(origins)
    numbers, chances_of_anywhere = points.numbers, np.repeat([0, _SHARE_ANYWHERE], _POPULATION)
    is_elite = np.zeros(len(origins), bool)
    for _ in range(_GENERATIONS):
        varied = space.snapped(_varied(numbers, chances_of_anywhere, rng))
        numbers = np.where(is_elite[:, None], numbers, varied)
        np.copyto(points.numbers, numbers, where=points.is_active)
        best_first = np.argsort(-score(points).reshape(2, -1), kind="stable")
        best_first[1] += _POPULATION
        best = [(origins[at], numbers[at]) for at in best_first[:, :_KEPT].flat]
        survivors = best_first[:, _RANKS_OF_SURVIVORS].ravel()
        origins, numbers, points = origins[survivors], numbers[survivors], points.taken(survivors)
        is_elite = np.diff(survivors, prepend=-1) != 0
        chances_of_anywhere[:] = 0
    found = (_feasible_towards(space, cells[at], templates.numbers[at], row) for at, row in best)
    return [cell for cell in found if cell is not None]


def _feasible_towards(space: Space, template: Cell, start: Floats, end: Floats) -> Cell | None:
    """Return the cell at `end`, or else the last feasible one on the way there, at a limit."""
    if (cell := space.with_numbers(template, end)) is not None:
        return cell
    for _ in range(_HALVINGS):
        if (found := space.with_numbers(template, middle := (start + end) / 2)) is None:
            end = middle
        else:
            cell, start = found, middle
    return cell


def _varied(numbers: Floats, chances_of_anywhere: Floats, rng: np.random.Generator) -> Floats:
    """Return each row of numbers after a random step of a random size, or else drawn anew."""
    count, width = numbers.shape
    sizes = np.exp(rng.uniform(*_STEP_SIZES, (count, 1)))
    near = numbers + sizes * rng.standard_normal((count, width))
    # Drawing a single number anew can reach another valley without losing what else is known.
    is_drawn = rng.random((count, width)) < 1 / width
    is_drawn |= (rng.random(count) < chances_of_anywhere)[:, None]
    drawn = rng.uniform(-_OVERHANG, 1 + _OVERHANG, (count, width))
    return np.where(is_drawn, drawn, near).clip(0, 1)
