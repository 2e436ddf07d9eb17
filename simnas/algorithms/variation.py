"""Differential evolution's mutation and crossover (Eqs. 8-10), for SuADE and the DE baseline."""

from collections.abc import Sequence

import numpy as np

from simnas.algorithms.settings import DESettings
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats
from simnas.support.jit import kernel, lean_kernel

NO_BEST = -1
"""Stands for the best member's row when the strategy is rand/1, which has no use for it."""

# A member's row of random draws holds three for its partners, then these.
_FORCED_GENE_DRAW, _FIRST_GENE_DRAW = 3, 4


def population_from(
    cells: Sequence[Cell], size: int, space: Space, rng: np.random.Generator
) -> Floats:
    """Return `size` rows: the cells' vectors, if the space can give them, then uniform ones."""
    vectors = [space.vector(cell, rng) for cell in cells]
    known = [vector for vector in vectors if vector is not None]
    uniform = rng.random((size - len(known), space.dimensions))
    return np.vstack([*known, uniform])


def trial_vectors(
    population: Floats, best: int, settings: DESettings, rng: np.random.Generator
) -> Floats:
    """Return a trial vector for each row of `population`, whose best row is `best`."""
    size, dimensions = population.shape
    return mutate_and_cross(
        population,
        best if settings.strategy == "current-to-best/1" else NO_BEST,
        float(settings.scale),
        float(settings.crossover),
        rng.random((size, _FIRST_GENE_DRAW + dimensions)),
    )


@lean_kernel
def partners(i: int, size: int, draws: Floats) -> tuple[int, int, int]:
    """Return three distinct members other than `i`, which are the paper's r1, r2 and r3.

    `draws` starts with three uniform numbers. Each picks an offset from `i` among those that are
    left, by skipping the offsets already taken.
    """
    first = int(draws[0] * (size - 1))
    second = int(draws[1] * (size - 2))
    if second >= first:
        second += 1
    third = int(draws[2] * (size - 3))
    if third >= min(first, second):
        third += 1
    if third >= max(first, second):
        third += 1
    return (i + 1 + first) % size, (i + 1 + second) % size, (i + 1 + third) % size


@kernel
def mutate_and_cross(x: Floats, best: int, f: float, cr: float, draws: Floats) -> Floats:
    """Return the trial vectors u, in the shape of `x`. The names are those of Eqs. 8-10.

    `x` has a row of genes from 0 to 1 for each member, and `best` is a row of it or `NO_BEST`.
    `draws` has a row of uniform numbers for each member: three for its partners, one for the gene
    that is forced to cross, and one for each gene.
    """
    size, dimensions = x.shape
    u = np.empty((size, dimensions))
    for i in range(size):
        r1, r2, r3 = partners(i, size, draws[i])
        forced = int(draws[i, _FORCED_GENE_DRAW] * dimensions)
        # Every gene's mutant is computed, as a branch on a coin would often be mispredicted.
        for j in range(dimensions):
            if best == NO_BEST:
                mutant = x[r1, j] + f * (x[r2, j] - x[r3, j])  # Eq. 8
            else:
                mutant = x[i, j] + f * (x[best, j] - x[i, j] + x[r1, j] - x[r2, j])  # Eq. 9
            # A gene out of bounds is drawn anew. Its own draw serves, since that of a gene that
            # crossed by chance is still uniform, on [0, CR).
            draw, own = draws[i, _FIRST_GENE_DRAW + j], x[i, j]
            anew = draw / (1.0 if j == forced else cr)
            mutant = mutant if (mutant >= 0) & (mutant <= 1) else anew
            u[i, j] = mutant if (draw < cr) | (j == forced) else own  # Eq. 10
    return u
