"""Bayesian optimisation: train the candidate with the highest expected improvement.

The candidates are random cells, neighbours of the best cells, and neighbours of the best candidate.
In a space with ranges, their numbers are optimised too. In a large space, or under a limit that
needs no training, many moves from the best cell are combined.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from heapq import nlargest
from itertools import compress, islice
from typing import cast

import numpy as np

from simnas.algorithms.base import Algorithm
from simnas.algorithms.result import Result
from simnas.algorithms.settings import SuBOSettings
from simnas.algorithms.subo.acquisition import FEWEST_RESULTS, Acquisition
from simnas.algorithms.subo.candidates import Candidates
from simnas.algorithms.subo.features import Batch, Features
from simnas.algorithms.subo.initial_design import most_novel
from simnas.algorithms.subo.optimisation import optimised_cells
from simnas.spaces.base import Cell, Space
from simnas.spaces.parameters.space import ParameterSpace
from simnas.support.blas_threads import one_blas_thread

_STARTING_CANDIDATES = 30
_RANDOM_CANDIDATES, _NEIGHBOURS = 100, 32
_MANY_CHOICES, _COMBINATIONS = 16, 8
_NEAREST_THE_LIMIT = 4
_BEST_BY_HINTS = _SHORTLIST = 8
_RISK_OF_NOVELTY = 0.15  # A starting cell may be this much riskier than the safest one.


class SuBO(Algorithm):
    """Its choice depends on its seed, the results and the pending cells, and on nothing else."""

    needs_replay = False
    takes_several_objectives = takes_hints = True

    def __init__(self, space: Space, rng: np.random.Generator, settings: SuBOSettings) -> None:
        super().__init__(space, rng)
        self.settings = settings
        self._features_rng = self._stream(0)
        self._candidates_seed = int(self._features_rng.integers(2**63))
        self._candidates: list[Cell] = []
        """The cells that were weighed for the last choice."""

    def learn(self, cell: Cell, result: Result) -> None:
        super().learn(cell, result)
        self._acquisition.learn(cell, result)

    @one_blas_thread()
    def choose(self) -> Cell:
        # Each turn has a random stream of its own, so a resumed search need not repeat old turns.
        origin, self.rng = self.rng, self._stream(1 + len(self.values) + len(self.pending))
        try:
            return self._choose()
        finally:
            self.rng = origin

    @one_blas_thread()
    def choose_among(self, cells: Sequence[Cell]) -> Cell:
        self._acquisition.update(self.pending)
        if self._acquisition.successes < FEWEST_RESULTS:
            return cells[0]
        # The user is asking about the given values, so this is no time to explore the others.
        best_first = np.argsort(-self._acquisition.predicted_merits(cells), kind="stable")
        shortlist = [cells[place] for place in best_first[:_SHORTLIST].tolist()]
        return shortlist[self._acquisition.of_cells(shortlist).argmax()]

    def predictions(self) -> dict[Cell, float]:
        cells = self._new(self._candidates)
        if not cells:
            return {}
        return dict(zip(cells, self._acquisition.predicted_merits(cells).tolist(), strict=True))

    @one_blas_thread()
    def recommended(self) -> Cell | None:
        self._acquisition.update(self.pending)
        if self._acquisition.successes < FEWEST_RESULTS:
            return None
        return self._acquisition.believed_best()

    @cached_property
    def _acquisition(self) -> Acquisition:
        return Acquisition(self._features, self.goal, self.settings, self.space.has_ranges)

    def _stream(self, number: int) -> np.random.Generator:
        return np.random.Generator(cast(np.random.PCG64, self.rng.bit_generator).jumped(number))

    @cached_property
    def _features(self) -> Features:
        return Features(self.space, self.goal.hints, self._features_rng)

    @cached_property
    def _source(self) -> Candidates:
        return Candidates(self.space, self._features, self._candidates_seed)

    def _choose(self) -> Cell:
        acquisition, self._candidates = self._acquisition, []
        acquisition.update(self.pending)
        if acquisition.successes < max(self.settings.initial, FEWEST_RESULTS):
            return self._starting_cell()
        source = self._source
        source.begin_turn(acquisition.tried.size)
        places, parents = acquisition.parents(self.settings.parents, self.rng)
        best = places[0], parents.cells[0]
        combined = self._combined_cells(*best)
        if self.space.has_ranges:
            near, far = source.around(*best), source.anywhere()
            cells = optimised_cells(self.space, acquisition.of_points, parents, near, far, self.rng)
            batches = [self._features.batch_of(combined + cells), near, far]
        elif combined and len(best[1]) > _MANY_CHOICES and self.goal.is_plain:
            # A single move teaches little about so many choices, and would often win by being safe.
            batches = [self._features.batch_of(combined)]
            if acquisition.is_exploring or acquisition.any_failed:
                batches += [source.anywhere(), source.moves(*best).feasible]
            return self._best_candidate(batches)
        else:
            batches = [source.anywhere(), *map(source.around, places, parents.cells)]
            batches += [self._features.batch_of(combined)] if combined else []
        favourite = self._best_candidate(batches)
        neighbours = self._neighbours(favourite)
        return self._best_candidate([self._features.batch_of([favourite, *neighbours])])

    def _combined_cells(self, place: int, parent: Cell) -> list[Cell]:
        """Return cells that make several moves from a parent, where single ones would be slow."""
        space = self.space
        if not isinstance(space, ParameterSpace):
            return []
        if not (space.has_graded_limit or len(parent) > _MANY_CHOICES):
            return []
        moves = self._source.moves(place, parent)
        if moves.points.size == 1:
            return []
        gains = self._acquisition.drawn_gains(moves.points, _COMBINATIONS, self.rng)
        return self._new(moves.combined(gains))

    def _starting_cell(self) -> Cell:
        """Return a cell unlike those tried. Every second one follows the hints."""
        acquisition = self._acquisition
        cells = self._new(self.random_cells(1) + self._random_candidates(_STARTING_CANDIDATES))
        if acquisition.any_failed and not acquisition.successes:
            # Corners now deserve a try. One of them holds the smallest network, which may yet fit.
            points = self._features.points_of(cells)
            return cells[most_novel(points, acquisition.tried, likes_middle=False)]
        if acquisition.any_failed:
            cells = self._safest(cells)
        else:
            hinted = [] if acquisition.tried.size % 2 else self._hinted_cells()
            cells = hinted or self._cells_at_limit(cells)
        return cells[most_novel(self._features.points_of(cells), acquisition.tried)]

    def _safest(self, cells: list[Cell]) -> list[Cell]:
        """Return those of the cells, and of many more, that are about the least likely to fail.

        Where most cells fail, only the very safest will do, and the neighbours of those that worked
        are the best hope.
        """
        cells = cells + self._random_candidates(_RANDOM_CANDIDATES)
        for parent in self.best_cells(self.settings.initial):
            cells += self._neighbours(parent)
        risks = self._acquisition.risks(self._features.points_of(cells))
        if 2 * self._acquisition.successes < len(self.values):
            return [cells[risks.round(1).argmin()]]  # Rounding lets a random cell win a near tie.
        return list(compress(cells, risks <= risks.min() + _RISK_OF_NOVELTY))

    def _hinted_cells(self) -> list[Cell]:
        """Return a few of the cells that the hints put highest, if they say which way is up."""
        features = self._features
        are_directed = [hint.is_directed for hint in features.hints]
        if not any(are_directed):
            return []
        cells = self._new(features.favourites + features.sample)
        scores = features.points_of(cells).hints[are_directed].sum(axis=0)
        best_first = np.argsort(-scores, kind="stable")
        return [cells[place] for place in best_first[:_BEST_BY_HINTS].tolist()]

    def _cells_at_limit(self, cells: list[Cell]) -> list[Cell]:
        """Return those of the cells, and of many more, that best use up a limit which binds."""
        space = self.space
        if not (isinstance(space, ParameterSpace) and space.has_graded_limit):
            return cells
        drawn = space.unconstrained.samples(_RANDOM_CANDIDATES, self.rng)
        feasible = [cell for cell in drawn if space.excess(cell) <= 0]
        if len(feasible) == len(drawn):
            return cells
        return nlargest(_NEAREST_THE_LIMIT, self._new(cells + feasible), key=space.excess)

    def _best_candidate(self, batches: list[Batch]) -> Cell:
        """Return the new cell with the highest score, or a random one if none is new."""
        cells, points = Batch.joined(batches)
        self._candidates += cells
        best_first = np.argsort(-self._acquisition.of_points(points, cells), kind="stable")
        new = filter(self.is_new, map(cells.__getitem__, best_first))
        return (list(islice(new, 1)) or self.random_cells(1))[0]

    def _random_candidates(self, count: int) -> list[Cell]:
        return self._new(self.space.samples(count, self.rng))

    def _neighbours(self, cell: Cell) -> list[Cell]:
        moves = self.space.shuffled_neighbours(cell, self.rng)
        return list(islice(filter(self.is_new, moves), _NEIGHBOURS))

    def _new(self, cells: Iterable[Cell]) -> list[Cell]:
        return list(filter(self.is_new, dict.fromkeys(cells)))
