"""Answers queries from a table with a column for each choice."""

from collections.abc import Sequence
from functools import lru_cache
from math import nan
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simnas.benchmarks.base import SCORE_COLUMNS, Benchmark, Score
from simnas.benchmarks.columnar.fronts import hypervolume
from simnas.benchmarks.columnar.placing import catalogue, unpacked
from simnas.benchmarks.conversion import Converted, reopened
from simnas.benchmarks.table import drawn_repeats
from simnas.spaces import get_space
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats, Ints

_TABLES_KEPT_OPEN = 32


class Description(NamedTuple):
    """What a table's arrays do not say. It is stored among them, as "description"."""

    name: str
    metrics: list[str]
    scored: list[int | None]
    """The metrics that a score's valid, test and seconds are, by position; None if it lacks one."""


class ColumnarTable(Benchmark):
    """A query draws one of the cell's repeats, and gives all metrics at the end of its curve.

    `trainings.arrange` and `fronts.front_arrays` say what the arrays hold.
    """

    def __init__(self, converted: Converted, given: Space | str | None) -> None:
        """`given` is the space that the table was read in, or its name, if there is one."""
        self._converted, self._given, self.arrays = converted, given, converted.arrays
        self._cells = catalogue(self.arrays, None if given is None else get_space(given))
        super().__init__(self._cells.space, converted.source)
        self._name, self.metrics, self._scored = Description(*unpacked(self.arrays["description"]))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only where the arrays lie, so that a task is cheap to send."""
        state = {"noise_free": self.noise_free, "_rng": self._rng, "source": self.source}
        return _unpickled, (self._converted.folder, self._given), state

    def __len__(self) -> int:
        return len(self.arrays["means"])

    @property
    def name(self) -> str:
        return self._name

    @property
    def cell_count(self) -> int:
        return len(self)

    def ranks(self, cells: Sequence[Cell]) -> Floats:
        return self.arrays["ranks"].take(self._places(cells))

    def true_front(self) -> Floats:
        if not self.source.further:
            return super().true_front()
        columns = [self.metrics.index(name) for name in self.source.objectives]
        return self.arrays["means"][self.arrays["front"]][:, columns]

    def missed_share(self, cells: Sequence[Cell]) -> float:
        if not self.source.further:
            return super().missed_share(cells)
        percentiles = self.arrays["percentiles"]
        found, whole = percentiles[self._places(cells)], percentiles[self.arrays["front"]]
        # Rounding makes the whole front miss nothing, in whatever order its volume was summed.
        return abs(round(1 - hypervolume(found) / hypervolume(whole), 12))

    def query(self, cell: Cell) -> Score:
        if self.noise_free:
            return self.mean(cell)
        end = self.arrays["curve_starts"][self._draw_training(cell) + 1]
        return self._score(self.arrays["points"][end - 1])

    def curve(self, cell: Cell) -> list[Score]:
        training = self._draw_training(cell)
        first, end = self.arrays["curve_starts"][training : training + 2].tolist()
        points = self.arrays["points"][first + self._starts_untrained(first, end) : end]
        if self.source.has_criteria:
            return list(map(self._score, points))
        return [Score.of(*row) for row in self._scores(points).tolist()]

    def curve_lengths(self) -> Ints:
        firsts, ends = self.arrays["curve_starts"][:-1], self.arrays["curve_starts"][1:]
        lengths = ends - firsts - self._starts_untrained(firsts, ends)
        return lengths if lengths.max() > 1 else super().curve_lengths()

    def mean(self, cell: Cell) -> Score:
        return self._score(self.arrays["means"][self._cells.place(cell)])

    def means(self, cells: Sequence[Cell]) -> Floats:
        return self._scores(self.arrays["means"][self._places(cells)])

    def _draw(self, cells: Sequence[Cell]) -> Floats:
        arrays = self.arrays
        trainings = drawn_repeats(arrays["starts"], self._places(cells), self._rng)
        return self._scores(arrays["points"][arrays["curve_starts"][trainings + 1] - 1])

    def sample_cells(self, count: int, rng: np.random.Generator) -> list[Cell]:
        places = rng.choice(len(self), min(count, len(self)), replace=False)
        return list(map(self._cells.at, places.tolist()))

    def _draw_training(self, cell: Cell) -> int:
        place = self._cells.place(cell)
        first, end = self.arrays["starts"][place : place + 2].tolist()
        return first + int(self._rng.random() * (end - first))

    def _starts_untrained(self, first: Any, end: Any) -> Any:
        """Say of one curve or many whether it opens with a step 0, which is before any training."""
        return (self.arrays["steps"][first] == 0) & (end - first > 1)

    def _places(self, cells: Sequence[Cell]) -> Ints:
        return np.fromiter(map(self._cells.place, cells), np.int64, len(cells))

    def _score(self, metrics: Floats) -> Score:
        values = metrics.tolist()
        score = Score.of(*[nan if at is None else values[at] for at in self._scored])
        score.metrics = dict(zip(self.metrics, values, strict=True))
        return score

    def _scores(self, metrics: Floats) -> Floats:
        scores = np.full((len(metrics), SCORE_COLUMNS), nan)
        for column, at in enumerate(self._scored):
            if at is not None:
                scores[:, column] = metrics[:, at]
        return scores


def _unpickled(folder: Path, given: Space | str | None) -> ColumnarTable:
    if isinstance(given, Space):
        return ColumnarTable(reopened(folder), given)
    return _kept_open(folder, given).seeded(None)


@lru_cache(maxsize=_TABLES_KEPT_OPEN)
def _kept_open(folder: Path, given: str | None) -> ColumnarTable:
    """Open a table once for all tasks of a worker."""
    return ColumnarTable(reopened(folder), given)
