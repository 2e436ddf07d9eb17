"""Sampling and perturbing in an encoding, so that the plain baselines can search with it."""

from collections.abc import Callable, Iterator

import numpy as np

from simnas.algorithms.base import Algorithm
from simnas.algorithms.pooled.pool import Pool
from simnas.algorithms.settings import PoolMoveSettings
from simnas.spaces.base import Cell, NarrowedSpace, Space
from simnas.support.arrays import Floats


class EncodedSpace(NarrowedSpace):
    """A space whose random cells have random codes, and whose moves lead to the nearest codes."""

    def __init__(self, space: Space, settings: PoolMoveSettings, rng: np.random.Generator) -> None:
        super().__init__(space)
        self._settings, self._rng = settings, rng
        self._pool = Pool(space, settings)
        self._nearest: dict[Cell, list[int]] = {}

    @property
    def title(self) -> str:
        return f"the pool of {self.whole.title}"

    def sample(self, rng: np.random.Generator) -> Cell:
        code = int(rng.integers(len(self._pool.vectors)))
        return next(self._pool.members(code, rng))

    def shuffled_neighbours(self, cell: Cell, rng: np.random.Generator) -> Iterator[Cell]:
        """Yield one other cell for each of the nearest codes, in random order."""
        if cell not in self._nearest:
            (vector,) = self._pool.encode([cell])
            self._nearest[cell] = self._pool.nearest(vector, self._settings.neighbours).tolist()
        for code in rng.permutation(self._nearest[cell]).tolist():
            if other := self._pool.first_member(code, lambda member: member != cell, rng):
                yield other

    def neighbours(self, cell: Cell) -> list[Cell]:
        return list(self.shuffled_neighbours(cell, self._rng))

    def decode(self, vector: Floats) -> Cell | None:
        return self.whole.decode(vector)

    def parse(self, text: str) -> Cell:
        return self.whole.parse(text)


def in_encoding(baseline: Callable[..., Algorithm]) -> Callable[..., Algorithm]:
    """Return a builder of that baseline, which then samples and moves in an `EncodedSpace`."""

    def build(space: Space, rng: np.random.Generator, settings: PoolMoveSettings) -> Algorithm:
        return baseline(EncodedSpace(space, settings, rng), rng, settings)

    return build
