"""DNGO and DNGO-LS: a predictor scores a pool, and the most promising cells are trained."""

from collections.abc import Callable, Iterable
from heapq import nlargest
from itertools import filterfalse, islice
from typing import Never

import numpy as np

from simnas.algorithms.base import Steps, Stepwise
from simnas.algorithms.cautious import Cautious
from simnas.algorithms.pooled.pool import Pool, highest
from simnas.algorithms.pooled.regressors import VectorPredictor
from simnas.algorithms.pooled.vectors import Vectors
from simnas.algorithms.settings import DNGOSettings
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats, Ints

_MOST_WARM_CELLS = 500
_CARRIED_CODES = 1000  # This many of a round's best codes are scored again in the next.
_NEAREST_CODES = 256  # The local step looks this far for an untried cell.
_MOST_DRAWS = 1000  # After this many random draws, the pool counts as used up.


class DNGO(Cautious, Stepwise):
    """In each round, fits a predictor anew and trains the pool's most promising cells.

    It works on the pool's codes, each of which stands for all the cells with one vector.
    """

    def __init__(self, space: Space, rng: np.random.Generator, settings: DNGOSettings) -> None:
        super().__init__(space, rng)
        self.settings = settings
        self.pool = Pool(space, settings)
        self.training: dict[Cell, Vectors] = {}
        """The vector of each cell that the predictor learns from. A restart empties it."""
        self._ranked: Ints = np.empty(0, np.int64)
        """The last round's best codes, the best first."""
        self._next_code = int(rng.integers(len(self.pool.vectors)))

    def steps(self) -> Steps[Never]:
        settings = self.settings
        while True:
            self.training = {}
            warm = self.warm_cells(_MOST_WARM_CELLS)
            yield from self.query(warm + self.random_pool_cells(settings.initial - len(warm)))
            idle_rounds = 0
            while len(self.training) > 1 and idle_rounds < settings.patience and not self.unused:
                best = max(self.values.values())
                promising = self.new_members(self.most_promising(), settings.batch)
                yield from self.query(promising or self.random_cells(1))
                yield from self.query(self.nearest_neighbours(besides=promising))
                if max(self.values.values()) <= best:
                    idle_rounds += 1

    def query(self, cells: list[Cell]) -> Steps[None]:
        """Train those cells, and let the predictor learn from them.

        It ranks a failure last. Otherwise it would keep finding, in a whole pool, just those cells
        of a failing region whose risk is underrated.
        """
        if cells:
            yield cells
            self.training.update(zip(cells, self.pool.encode(cells), strict=True))

    def random_pool_cells(self, count: int) -> list[Cell]:
        """Return up to `count` new cells of the pool, or of the whole space once it is used up."""
        cells: dict[Cell, None] = {}
        for _ in range(_MOST_DRAWS):
            if len(cells) >= count:
                return list(cells)
            cell = self.pool.random_cell(self.rng)
            if self.is_new(cell):
                cells[cell] = None
        return list(cells) or self.random_cells(count)

    def most_promising(self) -> Ints:
        """Fit the predictor, and return the best of this round's codes by expected improvement."""
        merits = np.array([self.values[cell] for cell in self.training])
        vectors = np.array(list(self.training.values()))
        predictor = VectorPredictor(self.settings.predictor, vectors, merits, self.rng)
        codes, scores = self.scored(predictor.acquisition)
        self._ranked = codes[highest(scores, _CARRIED_CODES)]
        return self._ranked

    def scored(self, score: Callable[[Vectors], Floats]) -> tuple[Ints, Floats]:
        """Return this round's codes and their scores.

        A large pool takes too long to score, so each round takes the next stretch of it, and the
        last round's best codes.
        """
        vectors, count = self.pool.vectors, self.settings.scored
        first = max(min(self._next_code, len(vectors) - count), 0)
        last = min(first + count, len(vectors))
        self._next_code = last % len(vectors)
        carried = self._ranked[(self._ranked < first) | (self._ranked >= last)]
        scores = [score(part) for part in (vectors[first:last], vectors[carried]) if len(part)]
        return np.append(np.arange(first, last), carried), np.concatenate(scores)

    def nearest_neighbours(self, besides: list[Cell]) -> list[Cell]:
        """Return the nearest untried cell to each of the best cells, which is DNGO-LS's step.

        The cells in `besides` were trained in this round, and are passed over.
        """
        found: list[Cell] = []
        for cell in nlargest(self.settings.local, self.training, key=self.values.__getitem__):
            if cell not in besides:
                codes = self.pool.nearest(self.training[cell], _NEAREST_CODES)
                found += self.new_members(codes, 1, besides=found)
        return found

    def new_members(self, codes: Ints, count: int, besides: Iterable[Cell] = ()) -> list[Cell]:
        """Return an untried cell for each of the first `count` codes that have one.

        Cells that are likely to fail are passed over.
        """

        def is_wanted(cell: Cell) -> bool:
            return self.is_new(cell) and cell not in besides

        members = (self.pool.first_member(code, is_wanted, self.rng) for code in codes)
        safe = filterfalse(self.is_risky, filter(None, members))
        return list(islice(safe, count))
