"""Bayesian search: train the candidate that promises the most improvement.

The candidates are random cells, neighbours of the best cells, and neighbours of the most promising
candidate. In a space with ranges, their numbers are polished too.
"""

from collections.abc import Iterable
from itertools import islice
from typing import cast

import numpy as np

from simnas.algorithms.base import Algorithm
from simnas.algorithms.result import Result
from simnas.algorithms.settings import SuBOSettings
from simnas.algorithms.subo.polish import polished_cells
from simnas.algorithms.subo.promise import FEWEST_RESULTS, Promise
from simnas.algorithms.subo.start import most_novel
from simnas.spaces.base import Cell, Space

_STARTING_CANDIDATES = 30
_RANDOM_CANDIDATES, _NEIGHBOURS = 100, 32
_RANDOM_TEMPLATES = 16


class SuBO(Algorithm):
    """Its choice depends on its seed, the results and the pending cells, and on nothing else."""

    needs_replay = False

    def __init__(self, space: Space, rng: np.random.Generator, settings: SuBOSettings) -> None:
        super().__init__(space, rng)
        self.settings = settings
        self._promise = Promise(space, settings)
        self._candidates: list[Cell] = []
        """The cells that were weighed for the last choice."""

    def learn(self, cell: Cell, result: Result) -> None:
        super().learn(cell, result)
        self._promise.learn(cell, result)

    def choose(self) -> Cell:
        # Each turn has a random stream of its own, so a resumed search need not repeat old turns.
        origin, turn = self.rng, len(self.values) + len(self.pending)
        self.rng = np.random.Generator(cast(np.random.PCG64, origin.bit_generator).jumped(turn))
        try:
            return self._choose()
        finally:
            self.rng = origin

    def predictions(self) -> dict[Cell, float]:
        cells = self._new(self._candidates)
        if not cells:
            return {}
        return dict(zip(cells, self._promise.predicted_merits(cells).tolist(), strict=True))

    def _choose(self) -> Cell:
        promise, self._candidates = self._promise, []
        promise.update(self.pending)
        if promise.successes < max(self.settings.initial, FEWEST_RESULTS):
            return self._starting_cell()
        parents = promise.best_cells(self.settings.parents)
        if self.space.has_ranges:
            others = self._random_candidates(_RANDOM_TEMPLATES) + self._neighbours(parents[0])
            candidates = others + polished_cells(self.space, promise, parents, others, self.rng)
        else:
            candidates = self._random_candidates(_RANDOM_CANDIDATES)
            for parent in parents:
                candidates += self._neighbours(parent)
        favourite = self._most_promising(self._new(candidates) or self.random_cells(1))
        return self._most_promising([favourite, *self._neighbours(favourite)])

    def _starting_cell(self) -> Cell:
        """Return a cell unlike those tried. After failures, return the safest of many cells.

        Where nearly everything fails, the neighbours of cells that worked are the best hope.
        """
        cells = self._new(self.random_cells(1) + self._random_candidates(_STARTING_CANDIDATES))
        if not self._promise.any_failed:
            return cells[most_novel(self._promise.points_of(cells), self._promise.tried)]
        cells += self._random_candidates(_RANDOM_CANDIDATES)
        for parent in self.best_cells(self.settings.initial):
            cells += self._neighbours(parent)
        # Risks are rounded, so that a random cell wins a near tie.
        return cells[self._promise.risks(self._promise.points_of(cells)).round(1).argmin()]

    def _most_promising(self, cells: list[Cell]) -> Cell:
        self._candidates += cells
        return cells[self._promise.of_cells(cells).argmax()]

    def _random_candidates(self, count: int) -> list[Cell]:
        return self._new(self.space.samples(count, self.rng))

    def _neighbours(self, cell: Cell) -> list[Cell]:
        moves = self.space.shuffled_neighbours(cell, self.rng)
        return list(islice(filter(self.is_new, moves), _NEIGHBOURS))

    def _new(self, cells: Iterable[Cell]) -> list[Cell]:
        return list(filter(self.is_new, dict.fromkeys(cells)))
