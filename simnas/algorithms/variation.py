"""Differential evolution's mutation and crossover (Eqs. 8-10), for SuADE and the DE baseline."""

from collections.abc import Sequence

import numpy as np

from simnas.algorithms.settings import DESettings
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats
from simnas.support.jit import kernel


def population_from(
    cells: Sequence[Cell], size: int, space: Space, rng: np.random.Generator
) -> Floats:
    """The vectors of those cells, if the space can give them, filled up with uniform ones."""
    known = [vector for cell in cells if (vector := space.vector(cell, rng)) is not None]
    return np.vstack([*known, rng.random((size - len(known), space.dimensions))])


def trial_vectors(
    population: Floats, best: int, settings: DESettings, rng: np.random.Generator
) -> Floats:
    """A trial vector for each row of `population`, whose best row is `best`."""
    size, dimensions = population.shape
    return mutate_and_cross(
        population,
        best if settings.strategy == "current-to-best/1" else -1,
        float(settings.scale),
        float(settings.crossover),
        rng.random((size, 4 + dimensions)),
    )


@kernel
def partners(i: int, size: int, draws: Floats) -> tuple[int, int, int]:
    """r1, r2 and r3: distinct, and different from i. They are drawn as offsets from i."""
    first = int(draws[0] * (size - 1))
    second = int(draws[1] * (size - 2))
    second += second >= first
    third = int(draws[2] * (size - 3))
    third += third >= min(first, second)
    third += third >= max(first, second)
    return (i + 1 + first) % size, (i + 1 + second) % size, (i + 1 + third) % size


@kernel
def mutate_and_cross(x: Floats, best: int, f: float, cr: float, draws: Floats) -> Floats:
    """A row of `draws` is uniform: three for the partners, one for n_j, and one for each gene."""
    size, dimensions = x.shape
    u = x.copy()
    for i in range(size):
        r1, r2, r3 = partners(i, size, draws[i])
        forced = int(draws[i, 3] * dimensions)
        for j in range(dimensions):
            draw = draws[i, 4 + j]
            if draw < cr or j == forced:  # Eq. 10
                if best < 0:
                    u[i, j] = x[r1, j] + f * (x[r2, j] - x[r3, j])  # Eq. 8
                else:
                    u[i, j] = x[i, j] + f * (x[best, j] - x[i, j] + x[r1, j] - x[r2, j])  # Eq. 9
                if not 0 <= u[i, j] <= 1:
                    # Given that the gene crossed, its draw is still uniform: on [0, CR).
                    u[i, j] = draw if j == forced else draw / cr
    return u
