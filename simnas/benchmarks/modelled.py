"""A benchmark that a model answers: a mean accuracy, normal noise around it, and a time."""

from abc import abstractmethod
from collections.abc import Sequence
from math import nan

import numpy as np

from simnas.benchmarks.base import TEST, VALID, Benchmark, Row, Score
from simnas.spaces.base import Cell
from simnas.support.arrays import Floats, Ints

# A model has no test accuracy, so a prediction holds the noise's standard deviation in its place.
DEVIATION = TEST


class Modelled(Benchmark):
    """A benchmark with an answer for every cell. A subclass supplies only `predict`."""

    @abstractmethod
    def predict(self, keys: Ints) -> Floats:
        """Return each cell's mean validation accuracy, its standard deviation, and its seconds."""

    def predict_one(self, key: int) -> Sequence[float]:
        """Return one row of `predict`. A quick model overrides this, to save making arrays."""
        return self.predict(np.array([key]))[0].tolist()

    def query(self, cell: Cell) -> Score:
        return Score.of(*self.query_row(cell))

    def query_row(self, cell: Cell) -> Row:
        mean, deviation, seconds = self.predict_one(self.space.key(cell))
        noise = 0 if self.noise_free else deviation * self._rng.standard_normal()
        return mean + noise, nan, seconds

    def means(self, cells: Sequence[Cell]) -> Floats:
        scores = self.predict(self.space.keys(cells))
        scores[:, TEST] = np.nan
        return scores

    def _draw(self, cells: Sequence[Cell]) -> Floats:
        scores = self.predict(self.space.keys(cells))
        scores[:, VALID] += scores[:, DEVIATION] * self._rng.standard_normal(len(scores))
        scores[:, TEST] = np.nan
        return scores
