"""The outer loop that SuADE and differential evolution share."""

from collections.abc import Callable
from typing import Never, TypeVar

from simnas.algorithms.base import Algorithm, Steps

Population = TypeVar("Population")


def evolve_with_restarts(
    algorithm: Algorithm,
    initialise: Callable[[], Steps[Population]],
    generation: Callable[[Population], Steps[None]],
    patience: int,
) -> Steps[Never]:
    """Evolve one population after another, for as long as the driver asks for cells.

    `generation` changes its population in place. A population is given up after `patience`
    generations in a row that trained no new cell, or when a warm start brings other cells.
    """
    while True:
        known_at_start = len(algorithm.values)
        population = yield from initialise()
        idle_generations = 0
        while idle_generations < patience and not algorithm.unused:
            known_before = len(algorithm.values)
            yield from generation(population)
            if len(algorithm.values) == known_before:
                idle_generations += 1
            else:
                idle_generations = 0
        if len(algorithm.values) == known_at_start:
            # Even a fresh population met no new cell. A random one keeps the search moving.
            yield algorithm.random_cells(1)
