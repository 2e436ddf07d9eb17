"""The baselines: random search, local search, differential and regularized evolution.

They play by the rules of SuADE and SuALS: a known or infeasible cell costs nothing, a search
that stops finding new cells restarts, and a cell that is likely to fail is passed over.
"""

from collections import deque
from math import inf
from operator import attrgetter
from typing import NamedTuple, Never

import numpy as np
from moocore import is_nondominated, pareto_rank

from simnas.algorithms.base import Algorithm, Steps, Stepwise
from simnas.algorithms.cautious import Cautious
from simnas.algorithms.restarts import evolve_with_restarts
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
    """Trains random cells, and none twice."""

    takes_several_objectives = True

    def __init__(self, space: Space, rng: np.random.Generator, settings: Settings) -> None:
        super().__init__(space, rng)

    def choose(self) -> Cell:
        return self.random_cells(1)[0]


class LocalSearch(Cautious, Stepwise):
    """Climbs from the best of some random cells, and starts again at each local optimum."""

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
        """Try the neighbours in random order. Return the first better one, or None."""
        for neighbour in self.space.shuffled_neighbours(incumbent, self.rng):
            if self.any_failed and self.is_risky(neighbour):
                continue
            (value,) = yield [neighbour]
            if value > self.values[incumbent]:
                return neighbour
        return None


class _Population(NamedTuple):
    """Differential evolution's members: a row of genes and a merit for each."""

    vectors: Floats
    merits: Floats


class DifferentialEvolution(Cautious, Stepwise):
    """Evolves vectors that decode to cells (Awad et al., 2020), a whole generation at a time."""

    def __init__(self, space: Space, rng: np.random.Generator, settings: DESettings) -> None:
        super().__init__(space, rng)
        self.settings = settings

    def steps(self) -> Steps[Never]:
        return evolve_with_restarts(self, self.initialise, self.generation, self.settings.patience)

    def initialise(self) -> Steps[_Population]:
        """Return an evaluated population: the best cells of a warm start, then random vectors."""
        size = self.settings.population
        vectors = population_from(self.warm_cells(size), size, self.space, self.rng)
        merits = yield from self.evaluate(vectors)
        return _Population(vectors, merits)

    def generation(self, population: _Population) -> Steps[None]:
        """Replace each member by its trial vector, unless that is worse."""
        best = int(population.merits.argmax())
        trials = trial_vectors(population.vectors, best, self.settings, self.rng)
        trial_merits = yield from self.evaluate(trials)
        wins = trial_merits >= population.merits
        population.vectors[wins] = trials[wins]
        population.merits[wins] = trial_merits[wins]

    def evaluate(self, vectors: Floats) -> Steps[Floats]:
        """Return the merit of each vector's cell. A vector without a feasible cell has failed."""
        cells = self.space.decode_many(vectors)
        feasible = [cell for cell in cells if cell is not None]
        feasible_merits = yield from self.train_unless_risky(feasible)
        merits = np.full(len(cells), FAILED)
        merits[[cell is not None for cell in cells]] = feasible_merits
        return merits


class _Member(NamedTuple):
    cell: Cell
    merit: float


class RegularizedEvolution(Cautious):
    """Mutates the winner of a tournament, and removes the oldest member (Real et al., 2019).

    With several objectives, the winner is an entrant that no other dominates.
    """

    takes_several_objectives = True

    def __init__(
        self, space: Space, rng: np.random.Generator, settings: RegularizedEvolutionSettings
    ) -> None:
        super().__init__(space, rng)
        self.settings = settings
        self.population: deque[_Member] = deque(maxlen=settings.population)
        self._merits: dict[Cell, tuple[float, ...]] = {}
        """All merits of each cell within the limits, if there are several objectives."""

    def learn(self, cell: Cell, result: Result) -> None:
        was_proposed = cell in self.pending
        super().learn(cell, result)
        if result.others and not result.violation:
            self._merits[cell] = (result.merit, *result.others)
        if was_proposed:
            self.population.append(_Member(cell, self.values[cell]))

    def choose(self) -> Cell:
        settings = self.settings
        if warm := self.warm_cells(settings.population):
            self.population.clear()
            # The best come last, so they are the last to grow old.
            self.population.extend(_Member(cell, self.values[cell]) for cell in reversed(warm))
        if len(self.population) >= min(settings.initial, settings.population):
            child = self._new_child()
            if child is not None:
                return child
            self.population.clear()  # This restarts the search.
        return self.random_cells(1)[0]

    def best_cells(self, count: int) -> list[Cell]:
        """With several objectives, return the front first, and then the fronts behind it."""
        if not self._merits:
            return super().best_cells(count)
        ranks = pareto_rank(list(self._merits.values()), maximise=True)
        rank_of = dict(zip(self._merits, ranks.tolist(), strict=True))
        cells = super().best_cells(len(self.values))
        return sorted(cells, key=lambda cell: rank_of.get(cell, inf))[:count]

    def _new_child(self) -> Cell | None:
        """Evolve until a child is new, and return it. Return None if patience runs out first."""
        for _ in range(self.settings.patience * self.settings.population):
            parent = self._tournament_winner()
            child = next(self.space.shuffled_neighbours(parent, self.rng), parent)
            if self.is_new(child) and not (self.any_failed and self.is_risky(child)):
                return child
            if child in self.values:
                self.population.append(_Member(child, self.recall(child)))
        return None

    def _tournament_winner(self) -> Cell:
        """Return the best of some members that are drawn with replacement."""
        draws = self.rng.random(self.settings.tournament).tolist()
        entrants = [self.population[int(draw * len(self.population))] for draw in draws]
        if self._merits and (within := [cell for cell, _ in entrants if cell in self._merits]):
            merits = [self._merits[cell] for cell in within]
            # The entrants are in random order, so the first that is not dominated is a fair pick.
            return within[is_nondominated(merits, maximise=True, keep_weakly=True).argmax()]
        return max(entrants, key=attrgetter("merit")).cell
