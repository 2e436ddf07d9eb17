"""A benchmark that a model answers: a mean accuracy, normal noise around it, and a time."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from simnas.benchmarks.base import TEST, VALID, Benchmark, Score
from simnas.spaces.base import Cell
from simnas.support.arrays import Floats, Ints

# A model has no test accuracy, so a prediction holds the noise's standard deviation in its place.
DEVIATION = TEST


class Modelled(Benchmark):
    """A benchmark with an answer for every cell. A subclass supplies only `predict`."""

    @abstractmethod
    def predict(self, keys: Ints) -> Floats:
        """Return each cell's mean validation accuracy, its standard deviation, and its seconds."""

    def query(self, cell: Cell) -> Score:
        keys = np.array([self.space.key(cell)])
        mean, deviation, seconds = self.predict(keys)[0].tolist()
        noise = 0 if self.noise_free else deviation * self._rng.standard_normal()
        return Score(mean + noise, None, seconds)

    def means(self, cells: Sequence[Cell]) -> Floats:
        scores = self.predict(self.space.keys(cells))
        scores[:, TEST] = np.nan
        return scores

    def _draw(self, cells: Sequence[Cell]) -> Floats:
        scores = self.predict(self.space.keys(cells))
        scores[:, VALID] += scores[:, DEVIATION] * self._rng.standard_normal(len(scores))
        scores[:, TEST] = np.nan
        return scores
