"""A benchmark that a model answers: a mean accuracy, normal noise around it, and a time."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from simnas.benchmarks.base import Benchmark, Score
from simnas.spaces.base import Cell
from simnas.support.arrays import Floats, Ints


class Modelled(Benchmark):
    @abstractmethod
    def predict(self, keys: Ints) -> Floats:
        """A row for each cell: mean validation accuracy, its standard deviation, and seconds."""

    def query(self, cell: Cell) -> Score:
        ((mean, deviation, seconds),) = self.predict(np.array([self.space.key(cell)])).tolist()
        noise = 0 if self.noise_free else deviation * self._rng.standard_normal()
        return Score(mean + noise, None, seconds)

    def means(self, cells: Sequence[Cell]) -> Floats:
        scores = self.predict(self.space.keys(cells))
        scores[:, 1] = np.nan  # there is no test accuracy
        return scores

    def _draw(self, cells: Sequence[Cell]) -> Floats:
        scores = self.predict(self.space.keys(cells))
        scores[:, 0] += scores[:, 1] * self._rng.standard_normal(len(scores))
        scores[:, 1] = np.nan
        return scores
