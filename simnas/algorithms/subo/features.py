"""What can be known of cells before any training: their coordinates, and their hints."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from simnas.algorithms.goal import Hint
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats
from simnas.surrogates.points import Points
from simnas.surrogates.warping import RankWarping

_SAMPLE_SIZE = 300
_MOST_REMEMBERED = 50_000


class Batch(NamedTuple):
    cells: list[Cell]
    points: Points

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> "Batch":
        cells, points = zip(*batches, strict=True)
        return cls(list(chain.from_iterable(cells)), Points.joined(points))


class Features:
    """Turns cells into points. Each hint is put on the scale of its scores for random cells."""

    def __init__(self, space: Space, hints: Sequence[Hint], rng: np.random.Generator) -> None:
        self._space, self.hints, self._rng = space, hints, rng
        self._scores: dict[Cell, list[float]] = {}

    @cached_property
    def sample(self) -> list[Cell]:
        """Random cells, which show what is typical of the space."""
        cells = [self._space.sample(self._rng), *self._space.samples(_SAMPLE_SIZE, self._rng)]
        return list(dict.fromkeys(cells))

    @cached_property
    def sample_points(self) -> Points:
        return self.points_of(self.sample)

    @cached_property
    def favourites(self) -> list[Cell]:
        return [cell for hint in self.hints for cell in hint.favourites]

    def batch_of(self, cells: Iterable[Cell]) -> Batch:
        distinct = list(dict.fromkeys(cells))
        return Batch(distinct, self.points_of(distinct))

    def points_of(self, cells: Sequence[Cell]) -> Points:
        hints = np.empty((len(self.hints), len(cells)))
        if self.hints and cells:
            scored = zip(self._warpings, self._scores_of(cells), strict=True)
            hints[:] = [warping.target_of(scores) for warping, scores in scored]
        return Points.of(self._space.coordinates(cells), hints)

    @cached_property
    def _warpings(self) -> list[RankWarping]:
        return [RankWarping(row[np.isfinite(row)]) for row in self._scores_of(self.sample)]

    def _scores_of(self, cells: Sequence[Cell]) -> Floats:
        """Return a row of scores for each hint. A search asks about the same cells many times."""
        if len(self._scores) > _MOST_REMEMBERED:
            self._scores.clear()
        if new := [cell for cell in dict.fromkeys(cells) if cell not in self._scores]:
            columns = np.column_stack([hint.scores(new) for hint in self.hints])
            self._scores.update(zip(new, columns.tolist(), strict=True))
        return np.array([self._scores[cell] for cell in cells]).T
