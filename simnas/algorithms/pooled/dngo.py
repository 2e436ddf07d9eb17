"""DNGO and DNGO-LS: a predictor scores a pool, and the most promising cells are trained."""

from collections.abc import Callable, Iterable
from heapq import nlargest
from itertools import islice
from typing import Never

import numpy as np

from simnas.algorithms.base import Steps, Stepwise
from simnas.algorithms.pooled.pool import Pool, highest
from simnas.algorithms.pooled.regressors import VectorPredictor
from simnas.algorithms.pooled.vectors import Vectors
from simnas.algorithms.result import FAILED
from simnas.algorithms.settings import DNGOSettings
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats, Ints
from simnas.surrogates.gaussian_process import normal_scores

_MOST_WARM_CELLS = 500
_CARRIED_CODES, _NEAREST_CODES = 1000, 256
_MOST_DRAWS = 1000


class DNGO(Stepwise):
    def __init__(self, space: Space, rng: np.random.Generator, settings: DNGOSettings) -> None:
        super().__init__(space, rng)
        self.settings, self.pool = settings, Pool(space, settings)
        self.training: dict[Cell, Vectors] = {}
        self._ranked: Ints = np.empty(0, np.int64)  # the last round's best codes
        self._next_code = int(rng.integers(len(self.pool.vectors)))

    def steps(self) -> Steps[Never]:
        settings = self.settings
        while True:
            warm, self.training = self.warm_cells(_MOST_WARM_CELLS), {}
            yield from self.query(warm + self.random_pool_cells(settings.initial - len(warm)))
            idle_rounds = 0
            while len(self.training) > 1 and idle_rounds < settings.patience and not self.unused:
                best = max(self.values.values())
                promising = self.new_members(self.most_promising(), settings.batch)
                yield from self.query(promising or self.random_cells(1))
                yield from self.query(self.nearest_neighbours(besides=promising))
                idle_rounds += max(self.values.values()) <= best

    def query(self, cells: list[Cell]) -> Steps[None]:
        if cells:
            values = yield cells
            for cell, value, vector in zip(cells, values, self.pool.encode(cells), strict=True):
                if value != FAILED:
                    self.training[cell] = vector

    def random_pool_cells(self, count: int) -> list[Cell]:
        cells: dict[Cell, None] = {}
        for _ in range(_MOST_DRAWS):
            if len(cells) < count and self.is_new(cell := self.pool.random_cell(self.rng)):
                cells[cell] = None
            elif len(cells) >= count:
                return list(cells)
        return list(cells) or self.random_cells(count)  # the pool has run out

    def most_promising(self) -> Ints:
        """Codes by expected improvement, among the next part of the pool and the former best."""
        merits = normal_scores(np.array([self.values[cell] for cell in self.training]))
        vectors = np.array(list(self.training.values()))
        predictor = VectorPredictor(self.settings.predictor, vectors, merits, self.rng)
        codes, promise = self.scored(lambda some: predictor.forecast(some).promise(merits.max()))
        self._ranked = codes[highest(promise, _CARRIED_CODES)]
        return self._ranked

    def scored(self, score: Callable[[Vectors], Floats]) -> tuple[Ints, Floats]:
        vectors, count = self.pool.vectors, self.settings.scored
        first = max(min(self._next_code, len(vectors) - count), 0)
        last = min(first + count, len(vectors))
        self._next_code = last % len(vectors)
        carried = self._ranked[(self._ranked < first) | (self._ranked >= last)]
        scores = [score(part) for part in (vectors[first:last], vectors[carried]) if len(part)]
        return np.append(np.arange(first, last), carried), np.concatenate(scores)

    def nearest_neighbours(self, besides: list[Cell]) -> list[Cell]:
        """The LS step: for each of the best cells, the nearest one that is still untried."""
        found: list[Cell] = []
        for cell in nlargest(self.settings.local, self.training, key=self.values.__getitem__):
            if cell not in besides:
                codes = self.pool.nearest(self.training[cell], _NEAREST_CODES)
                found += self.new_members(codes, 1, besides=found)
        return found

    def new_members(self, codes: Ints, count: int, besides: Iterable[Cell] = ()) -> list[Cell]:
        """An untried cell for each of the first codes that have one."""

        def is_wanted(cell: Cell) -> bool:
            return self.is_new(cell) and cell not in besides

        members = (self.pool.first_member(code, is_wanted, self.rng) for code in codes)
        return list(islice(filter(None, members), count))
