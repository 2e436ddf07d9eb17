"""SuBO: Bayesian search on the Jaccard kernel. It is ours, and not the paper's.

It keeps a pool of candidates: random cells, neighbours of the best cells, and neighbours of the
most promising candidate. It trains the one with the highest upper confidence bound. Once a
training has failed, a candidate's bound is lowered by its risk of failing too.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from math import log2
from typing import NamedTuple

import numpy as np

from simnas.algorithms.base import Algorithm
from simnas.algorithms.result import Result
from simnas.algorithms.settings import SuBOSettings
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats
from simnas.surrogates.failures import FailureRisk
from simnas.surrogates.gaussian_process import SEARCH_MEMORY, GaussianProcess
from simnas.surrogates.ranks import normal_scores

_NEIGHBOURS_AT_ONCE = 18
_RANDOM_AT_ONCE = 64
_MOST_CANDIDATES, _KEPT_CANDIDATES = 600, 200
_DECIMALS = 7  # Bounds are rounded, so that the order of a sum's terms cannot break a tie.
_START_DECIMALS = 1  # At the start, risks are rounded, so that a random cell wins a near tie.
_NO_CANDIDATE = -np.inf
_PRICE_OF_FAILURE = 10.0  # The highest risk lowers a bound by this many deviations of the prior.


class _Targets(NamedTuple):
    """What the Gaussian process is asked to predict: merit, less the price of training time."""

    whitened: Floats
    """The trained cells' targets, as `Posterior.whitened` gives them."""
    signal: float
    """The prior's standard deviation of merit, which scales the bonus for uncertainty."""


class SuBO(Algorithm):
    """The search itself. Its candidates are the untrained points of its Gaussian process."""

    def __init__(self, space: Space, rng: np.random.Generator, settings: SuBOSettings) -> None:
        super().__init__(space, rng)
        self.settings = settings
        self.process = GaussianProcess(space, SEARCH_MEMORY)
        self.risk = FailureRisk(space, self.values)
        self._log_seconds: dict[Cell, float] = {}
        self._moves: dict[Cell, Iterator[Cell]] = {}
        """For each cell, its neighbours that have not been offered yet."""
        self._bounds = np.empty(0)
        """The upper confidence bound of each point of the process, or `_NO_CANDIDATE`."""
        self._failed: list[Cell] = []
        """The failed cells that may still be points of the process."""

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
            return self._starting_cell()
        self._update()
        self._offer_neighbours_of_a_parent()
        targets = self._targets()
        favourite = self._most_promising(targets)
        if self._offer_neighbours(process.cells[favourite]):
            favourite = self._most_promising(targets)
        if self._bounds[favourite] == _NO_CANDIDATE:
            return self.random_cells(1)[0]
        return process.cells[favourite]

    def predictions(self) -> dict[Cell, float]:
        candidates = list(filter(self.is_new, self.process.cells))
        if not candidates:
            return {}
        medians, _ = self.process.peek(candidates)
        return dict(zip(candidates, medians.tolist(), strict=True))

    def _starting_cell(self) -> Cell:
        """Return a random cell. After failures, return the safest of many cells.

        Where nearly everything fails, the neighbours of cells that worked are the best hope.
        """
        if not self.risk.any_failed():
            return self.random_cells(1)[0]
        cells = self.random_cells(1) + list(filter(self.is_new, self._random_candidates()))
        for parent in self.process.values:
            moves = filter(self.is_new, self.space.shuffled_neighbours(parent, self.rng))
            cells += islice(moves, _NEIGHBOURS_AT_ONCE)
        return cells[self.risk.of(cells).round(_START_DECIMALS).argmin()]

    def _random_candidates(self) -> list[Cell]:
        cells = self.space.decode_many(self.rng.random((_RANDOM_AT_ONCE, self.space.dimensions)))
        return [cell for cell in cells if cell is not None]

    def _update(self) -> None:
        """Take in new results, and renew the candidates after a refit or if there are too many.

        The best candidates stay, and random cells join them.
        """
        process = self.process
        cells = process.cells  # A refit renumbers the points, and `_bounds` has the old numbers.
        is_full = len(self._bounds) - len(process.observed_values) > _MOST_CANDIDATES
        refitted = process.update()
        if not (refitted or is_full):
            return
        best = np.argsort(-self._bounds, kind="stable")[:_KEPT_CANDIDATES]
        kept = [cells[point] for point in best.tolist()]
        if refitted:
            self._moves.clear()
        else:
            process.keep(best)
        self._failed = [cell for cell in self._failed if cell in process.points]
        self._offer(kept + self._random_candidates())

    def _offer_neighbours_of_a_parent(self) -> None:
        """Offer neighbours of the first among the best trained cells that has any left."""
        process = self.process
        best_first = np.argsort(-process.observed_values, kind="stable")
        for observation in best_first[: self.settings.parents]:
            parent = process.cells[process.posterior.observed[observation]]
            if self._offer_neighbours(parent):
                return

    def _offer(self, cells: Iterable[Cell]) -> None:
        """Make the new ones among those cells candidates."""
        self.process.track(filter(self.is_new, cells))

    def _offer_neighbours(self, cell: Cell) -> bool:
        """Make some more of the cell's neighbours candidates, and return whether any were left."""
        if cell not in self._moves:
            self._moves[cell] = self.space.shuffled_neighbours(cell, self.rng)
        points = self.process.points
        unseen = (other for other in self._moves[cell] if other not in points)
        neighbours = list(islice(unseen, _NEIGHBOURS_AT_ONCE))
        self._offer(neighbours)
        return bool(neighbours)

    def _targets(self) -> _Targets:
        """Return the standardised ranks of the merits, less the price of each training's time."""
        posterior = self.process.posterior
        merits = normal_scores(self.process.observed_values)
        whitened = posterior.whitened((merits - merits.mean()) / (merits.std() or 1))
        signal = float(np.sqrt(np.mean(whitened**2))) or 1.0
        if self.settings.cost_weight and self._log_seconds:
            whitened -= self.settings.cost_weight * posterior.whitened(self._doublings_of_time())
        return _Targets(whitened, signal)

    def _doublings_of_time(self) -> Floats:
        """Return each observed cell's log₂ seconds above their mean, or 0 if it was not timed."""
        cells = [self.process.cells[point] for point in self.process.posterior.observed]
        log_seconds = np.array([self._log_seconds.get(cell, np.nan) for cell in cells])
        timed = ~np.isnan(log_seconds)
        if not timed.any():
            return np.zeros(len(cells))
        return np.where(timed, log_seconds - log_seconds[timed].mean(), 0)

    def _most_promising(self, targets: _Targets) -> int:
        """Compute every point's upper confidence bound, and return the point with the highest.

        Pending cells lower the uncertainty around them, so parallel trials spread out.
        """
        process, posterior = self.process, self.process.posterior
        process.track(sorted(self.pending.difference(process.points), key=str))
        pending = sorted(process.points[cell] for cell in self.pending)
        bonus = self.settings.exploration * targets.signal * posterior.deviations(pending)
        if self.risk.any_failed():
            bonus -= _PRICE_OF_FAILURE * targets.signal * self.risk.at(posterior.rows)
        self._bounds = (posterior.means(targets.whitened) + bonus).round(_DECIMALS)
        failed = [process.points[cell] for cell in self._failed if cell in process.points]
        self._bounds[posterior.observed + pending + failed] = _NO_CANDIDATE
        return int(self._bounds.argmax())
