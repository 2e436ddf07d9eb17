"""Measures how good an algorithm's predictions are, without letting it see the answers."""

from math import nan

import numpy as np

from simnas.algorithms.base import Algorithm
from simnas.benchmarks.base import VALID, Benchmark
from simnas.experiments.run_record import Checkpoint
from simnas.spaces.base import Cell
from simnas.support.arrays import Floats
from simnas.support.correlations import correlations

_NOISE_STREAM = 2  # The search has stream 0 of a seed, and its paid queries have stream 1.


class Examiner:
    """Scores predictions against one free query of each cell, which has noise of its own."""

    def __init__(self, benchmark: Benchmark, seed: int) -> None:
        self._benchmark, self._seed = benchmark, seed
        self._truth: dict[Cell, float] = {}
        self._predictions: dict[Cell, float] = {}
        self._scores = (nan, nan, nan)  # These belong to the predictions that were examined last.
        self.checkpoints: list[Checkpoint] = []

    def examine(self, algorithm: Algorithm, queries: int, seconds: float) -> None:
        """Add a checkpoint at that moment, unless the algorithm has never predicted anything."""
        predictions = algorithm.predictions()
        if not self.checkpoints:
            if not predictions:
                return
            self._benchmark = self._benchmark.seeded(self._seed, stream=_NOISE_STREAM)
        if predictions != self._predictions:  # They stay the same while a batch is trained.
            self._predictions, self._scores = dict(predictions), self._score(predictions)
        self.checkpoints.append(Checkpoint(queries, seconds, *self._scores))

    def _score(self, predictions: dict[Cell, float]) -> tuple[float, float, float]:
        truth = self._truth_of(list(predictions))
        predicted, trained = np.array(list(predictions.values())), ~np.isnan(truth)
        return correlations(predicted[trained], self._benchmark.source.sign * truth[trained])

    def _truth_of(self, cells: list[Cell]) -> Floats:
        """Return each cell's value, which is drawn when the cell is first examined."""
        known = self._truth
        unseen = [cell for cell in cells if cell not in known] if known else cells
        if unseen:
            values = self._benchmark.query_many(unseen)[:, VALID]
            known.update(zip(unseen, values.tolist(), strict=True))
            if unseen is cells:  # Most runs are examined only once, and need no look-ups.
                return values
        return np.array([known[cell] for cell in cells])
