"""Measures how good an algorithm's predictions are, without letting it see the answers."""

from itertools import filterfalse
from math import nan

import numpy as np

from simnas.algorithms.base import Algorithm
from simnas.benchmarks.base import VALID, Benchmark
from simnas.experiments.run_record import Checkpoint
from simnas.spaces.base import Cell
from simnas.support.arrays import Floats
from simnas.support.correlations import correlations

_NOISE_STREAM = 2  # The search has stream 0 of a seed, and its paid queries have stream 1.
_NOTHING = np.empty(0)


class PredictionEvaluator:
    """Scores predictions against one free query of each cell, which has noise of its own."""

    def __init__(self, benchmark: Benchmark, seed: int) -> None:
        self._benchmark, self._seed = benchmark, seed
        self._truth: dict[Cell, float] = {}
        # These are the cells that were evaluated last, with their predictions, truth and scores.
        self._cells: list[Cell] = []
        self._predicted = self._true = _NOTHING
        self._scores = (nan, nan, nan)
        self.checkpoints: list[Checkpoint] = []

    def evaluate(self, algorithm: Algorithm, queries: int, seconds: float) -> None:
        """Add a checkpoint at that moment, unless the algorithm has never predicted anything."""
        cells, predicted = algorithm.predicted_cells()
        if not self.checkpoints:
            if not cells:
                return
            self._benchmark = self._benchmark.seeded(self._seed, stream=_NOISE_STREAM)
        # They stay the same while a batch is trained.
        if predicted.tobytes() != self._predicted.tobytes() or cells != self._cells:
            self._true = self._truth_of(cells)
            self._cells, self._predicted = cells, predicted
            merits, trained = self._benchmark.source.sign * self._true, ~np.isnan(self._true)
            self._scores = correlations(predicted[trained], merits[trained])
        self.checkpoints.append(Checkpoint(queries, seconds, *self._scores))

    def _truth_of(self, cells: list[Cell]) -> Floats:
        """Return each cell's value, which is drawn when the cell is first evaluated."""
        if not self.checkpoints:  # Most runs are evaluated only once, and need no look-ups.
            return self._benchmark.query_many(cells)[:, VALID]
        known = self._truth
        if not known:
            known.update(zip(self._cells, self._true.tolist(), strict=True))
        if unseen := list(filterfalse(known.__contains__, cells)):
            values = self._benchmark.query_many(unseen)[:, VALID]
            known.update(zip(unseen, values.tolist(), strict=True))
        return np.fromiter(map(known.__getitem__, cells), float)
