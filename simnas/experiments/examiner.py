"""Measures how good an algorithm's predictions are, without letting it see the answers."""

import numpy as np

from simnas.algorithms.base import Algorithm
from simnas.benchmarks.base import VALID, Benchmark
from simnas.experiments.run_record import Checkpoint
from simnas.spaces.base import Cell
from simnas.support.correlations import correlations

_NOISE_STREAM = 2  # The search has stream 0 of a seed, and its paid queries have stream 1.


class Examiner:
    """Scores predictions against one free query of each cell, which has noise of its own."""

    def __init__(self, benchmark: Benchmark, seed: int) -> None:
        self._benchmark, self._seed = benchmark, seed
        self._truth: dict[Cell, float] = {}
        self.checkpoints: list[Checkpoint] = []

    def examine(self, algorithm: Algorithm, queries: int, seconds: float) -> None:
        """Add a checkpoint at that moment, unless the algorithm has never predicted anything."""
        predictions = algorithm.predictions()
        if not self.checkpoints:
            if not predictions:
                return
            self._benchmark = self._benchmark.seeded(self._seed, stream=_NOISE_STREAM)
        if unseen := [cell for cell in predictions if cell not in self._truth]:
            values = self._benchmark.query_many(unseen)[:, VALID].tolist()
            self._truth.update(zip(unseen, values, strict=True))
        truth = np.array([self._truth[cell] for cell in predictions])
        predicted, trained = np.array(list(predictions.values())), ~np.isnan(truth)
        scores = correlations(predicted[trained], self._benchmark.source.sign * truth[trained])
        self.checkpoints.append(Checkpoint(queries, seconds, *scores))
