"""SuBO: Bayesian search on the Jaccard kernel. It is ours, and not the paper's.

It keeps a pool of candidates: random cells, neighbours of the best cells, and neighbours of the
most promising candidate. It trains the one with the highest upper confidence bound.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from math import log2

import numpy as np

from simnas.algorithms.base import Algorithm
from simnas.algorithms.result import Result
from simnas.algorithms.settings import SuBOSettings
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats
from simnas.surrogates.gaussian_process import SEARCH_MEMORY, GaussianProcess, normal_scores

_NEIGHBOURS_AT_ONCE = 18
_RANDOM_AT_ONCE = 64
_MOST_CANDIDATES, _KEPT_CANDIDATES = 600, 200


class SuBO(Algorithm):
    def __init__(self, space: Space, rng: np.random.Generator, settings: SuBOSettings) -> None:
        super().__init__(space, rng)
        self.settings = settings
        self.process = GaussianProcess(space, SEARCH_MEMORY)
        self._log_seconds: dict[Cell, float] = {}
        self._moves: dict[Cell, Iterator[Cell]] = {}
        self._bounds = np.empty(0)  # of each point; -inf for one that is no candidate
        self._failed: list[Cell] = []  # those that may still be points

    def learn(self, cell: Cell, result: Result) -> None:
        super().learn(cell, result)
        if result.failed:
            self._failed.append(cell)
            return
        self.process.add(cell, result.merit)
        if result.seconds:
            self._log_seconds[cell] = log2(result.seconds)

    def choose(self) -> Cell:
        process = self.process
        if len(process.values) < self.settings.initial:
            return self.random_cells(1)[0]
        self._update()
        for at in np.argsort(-process.observed_values, kind="stable")[: self.settings.parents]:
            if self._offer_neighbours(process.cells[process.posterior.observed[at]]):
                break
        whitened = self._whitened_targets()
        if self._offer_neighbours(process.cells[self._most_promising(whitened)]):
            self._most_promising(whitened)
        if self._bounds.max() == -np.inf:
            return self.random_cells(1)[0]
        return process.cells[int(self._bounds.argmax())]

    def predictions(self) -> dict[Cell, float]:
        cells = list(filter(self.is_new, self.process.cells))
        return dict(zip(cells, self.process.peek(cells)[0].tolist(), strict=True)) if cells else {}

    def _update(self) -> None:
        """Take in new results. After a refit, or if the pool is full, keep its best part."""
        process, count = self.process, len(self._bounds)
        cells, full = process.cells, count - len(process.observed_values) > _MOST_CANDIDATES
        refitted = process.update()
        if not (refitted or full):
            return
        best = np.argsort(-self._bounds, kind="stable")[:_KEPT_CANDIDATES]
        kept = [cells[point] for point in best.tolist()]
        if refitted:
            self._moves.clear()
        else:
            process.keep(best)
        self._failed = [cell for cell in self._failed if cell in process.points]
        random = self.space.decode_many(self.rng.random((_RANDOM_AT_ONCE, self.space.dimensions)))
        self._offer(cell for cell in kept + random if cell is not None)

    def _offer(self, cells: Iterable[Cell]) -> None:
        self.process.track(filter(self.is_new, cells))

    def _offer_neighbours(self, cell: Cell) -> bool:
        """Some more of them. Return whether there were any."""
        if cell not in self._moves:
            self._moves[cell] = self.space.shuffled_neighbours(cell, self.rng)
        points = self.process.points
        unseen = (other for other in self._moves[cell] if other not in points)
        neighbours = list(islice(unseen, _NEIGHBOURS_AT_ONCE))
        self._offer(neighbours)
        return bool(neighbours)

    def _whitened_targets(self) -> tuple[Floats, float]:
        """Of merit less the price of time; and the size of the merit's signal."""
        process, posterior = self.process, self.process.posterior
        merits = normal_scores(process.observed_values)
        whitened = posterior.whitened((merits - merits.mean()) / (merits.std() or 1))
        signal = float(np.sqrt(np.mean(whitened**2))) or 1.0
        if self.settings.cost_weight and self._log_seconds:
            times = np.array(
                [self._log_seconds.get(process.cells[p], np.nan) for p in posterior.observed]
            )
            if (timed := ~np.isnan(times)).any():
                centred = np.where(timed, times - times[timed].mean(), 0)
                whitened -= self.settings.cost_weight * posterior.whitened(centred)
        return whitened, signal

    def _most_promising(self, targets: tuple[Floats, float]) -> int:
        process, posterior, (whitened, signal) = self.process, self.process.posterior, targets
        process.track(sorted(self.pending.difference(process.points), key=str))
        pending = sorted(process.points[cell] for cell in self.pending)
        bonus = self.settings.exploration * signal * posterior.deviations(pending)
        # Rounded, so that the order of sums in the linear algebra cannot break a tie.
        self._bounds = (posterior.means(whitened) + bonus).round(7)
        failed = [process.points[cell] for cell in self._failed if cell in process.points]
        self._bounds[posterior.observed + pending + failed] = -np.inf
        return int(self._bounds.argmax())
