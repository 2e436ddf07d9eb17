"""The baselines: random search, local search, differential and regularized evolution.

They play by the rules of SuADE and SuALS: a known or infeasible cell costs nothing, and a search
that stops finding new cells restarts.
"""

from collections import deque
from typing import Never

import numpy as np

from simnas.algorithms.base import Algorithm, Steps, Stepwise
from simnas.algorithms.result import FAILED, Result
from simnas.algorithms.settings import (
    DESettings,
    LocalSearchSettings,
    RegularizedEvolutionSettings,
    Settings,
)
from simnas.algorithms.variation import population_from, trial_vectors
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats


class RandomSearch(Algorithm):
    def __init__(self, space: Space, rng: np.random.Generator, settings: Settings) -> None:
        super().__init__(space, rng)

    def choose(self) -> Cell:
        return self.random_cells(1)[0]


class LocalSearch(Stepwise):
    """First improvement from the best of some random cells, again at each local optimum."""

    def __init__(
        self, space: Space, rng: np.random.Generator, settings: LocalSearchSettings
    ) -> None:
        super().__init__(space, rng)
        self.settings = settings

    def steps(self) -> Steps[Never]:
        while True:
            cells = self.starting_cells(self.settings.initial)
            yield cells
            incumbent = max(cells, key=self.values.__getitem__)
            while incumbent is not None and not self.unused:
                incumbent = yield from self.improve(incumbent)

    def improve(self, incumbent: Cell) -> Steps[Cell | None]:
        for neighbour in self.space.shuffled_neighbours(incumbent, self.rng):
            (value,) = yield [neighbour]
            if value > self.values[incumbent]:
                return neighbour
        return None


class DifferentialEvolution(Stepwise):
    """Awad et al. (2020), with synchronous selection."""

    def __init__(self, space: Space, rng: np.random.Generator, settings: DESettings) -> None:
        super().__init__(space, rng)
        self.settings = settings

    def steps(self) -> Steps[Never]:
        while True:
            paid = len(self.values)
            population = self.starting_vectors()
            fitness = yield from self.evaluate(population)
            idle_generations = 0
            while idle_generations < self.settings.patience and not self.unused:
                before = len(self.values)
                trials = trial_vectors(population, int(fitness.argmax()), self.settings, self.rng)
                trial_fitness = yield from self.evaluate(trials)
                wins = trial_fitness >= fitness
                population[wins], fitness[wins] = trials[wins], trial_fitness[wins]
                idle_generations = idle_generations + 1 if len(self.values) == before else 0
            if len(self.values) == paid:  # even the restart found nothing
                yield self.random_cells(1)

    def starting_vectors(self) -> Floats:
        size = self.settings.population
        return population_from(self.warm_cells(size), size, self.space, self.rng)

    def evaluate(self, vectors: Floats) -> Steps[Floats]:
        cells = self.space.decode_many(vectors)
        values = iter((yield [cell for cell in cells if cell is not None]))
        return np.array([FAILED if cell is None else next(values) for cell in cells])


class RegularizedEvolution(Algorithm):
    """Real et al. (2019): mutate the winner of a tournament, and remove the oldest."""

    def __init__(
        self, space: Space, rng: np.random.Generator, settings: RegularizedEvolutionSettings
    ) -> None:
        super().__init__(space, rng)
        self.settings = settings
        self.population: deque[tuple[Cell, float]] = deque(maxlen=settings.population)

    def learn(self, cell: Cell, result: Result) -> None:
        was_proposed = cell in self.pending
        super().learn(cell, result)
        if was_proposed:
            self.population.append((cell, result.merit))

    def choose(self) -> Cell:
        settings, population = self.settings, self.population
        if warm := self.warm_cells(settings.population):
            population.clear()
            population.extend((cell, self.values[cell]) for cell in reversed(warm))
        if len(population) >= min(settings.initial, settings.population):
            for _ in range(settings.patience * settings.population):
                draws = self.rng.random(settings.tournament).tolist()
                entrants = (population[int(draw * len(population))] for draw in draws)
                parent, _ = max(entrants, key=lambda member: member[1])
                child = next(self.space.shuffled_neighbours(parent, self.rng), parent)
                if self.is_new(child):
                    return child
                if child in self.values:
                    population.append((child, self.recall(child)))
            population.clear()
        return self.random_cells(1)[0]
