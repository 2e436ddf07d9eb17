"""A tabulated benchmark: one or more trainings, its *repeats*, for each cell."""

from collections.abc import Sequence

import numpy as np

from simnas.benchmarks.base import SECONDS, TEST, VALID, Benchmark, Score
from simnas.benchmarks.conversion import Converted
from simnas.spaces.base import Cell, Space
from simnas.spaces.keyed import KeyedSpace
from simnas.support.arrays import Floats, Ints
from simnas.support.disk_cache import Arrays
from simnas.support.errors import InputError
from simnas.support.jit import kernel


def tabulate(keys: Ints, scores: Floats) -> Arrays:
    """The arrays of a `Table`, from a key and a row of scores for each training."""
    order = np.argsort(keys, kind="stable")
    cells, starts, repeats = np.unique(keys[order], return_index=True, return_counts=True)
    rows = scores[order]
    return {
        "keys": cells,
        "starts": np.append(starts, len(rows)),
        "rows": rows,
        "means": np.add.reduceat(rows, starts) / repeats[:, None],
    }


class Table(Benchmark):
    """A query draws one of the cell's repeats, and all of its score comes from that repeat."""

    def __init__(self, space: Space, converted: Converted) -> None:
        super().__init__(space, converted.source)
        self._converted = converted

    def __len__(self) -> int:
        return len(self._converted.arrays["keys"])

    def query(self, cell: Cell) -> Score:
        arrays = self._converted.arrays
        place = _place_of(arrays["keys"], self.space.key(cell))
        if place < 0:
            raise self._no_row(cell)
        if self.noise_free:
            return Score.of(*arrays["means"][place].tolist())
        return Score.of(*_repeat(arrays["starts"], arrays["rows"], place, self._rng.random()))

    def means(self, cells: Sequence[Cell]) -> Floats:
        return self._converted.arrays["means"].take(self._places(cells), axis=0)

    def _draw(self, cells: Sequence[Cell]) -> Floats:
        arrays, places = self._converted.arrays, self._places(cells)
        return _repeats(arrays["starts"], arrays["rows"], places, self._rng.random(len(places)))

    def sample_cells(self, count: int, rng: np.random.Generator) -> list[Cell]:
        keys = rng.choice(
            self._converted.arrays["keys"], min(count, len(self)), replace=False
        ).tolist()
        if isinstance(self.space, KeyedSpace):
            return list(map(self.space.cell_type, keys))
        cells = {self.space.key(cell): cell for cell in self.space.cells() or ()}
        return [cells[key] for key in keys]

    def require_whole_space(self) -> None:
        if self.space.size and len(self) < self.space.size:
            raise InputError(
                f"{self.source} does not cover the space: it has {len(self):,} of the "
                f"{self.space.size:,} cells, and a search may ask for any. Give a complete table"
            )

    def _places(self, cells: Sequence[Cell]) -> Ints:
        places = np.empty(len(cells), np.int64)
        found = _find_places(self._converted.arrays["keys"], self.space.keys(cells), places)
        if found < len(cells):
            raise self._no_row(cells[found])
        return places

    def _no_row(self, cell: Cell) -> InputError:
        return InputError(f"{self.source} has no row for the cell {cell}; add one")


@kernel
def _place_of(stored: Ints, key: int) -> int:
    """By bisection; -1 if it is not there."""
    low, count = 0, len(stored)
    while count > 1:
        low += count // 2 * (stored[low + count // 2] <= key)
        count -= count // 2
    return low if stored[low] == key else -1


@kernel
def _find_places(stored: Ints, keys: Ints, places: Ints) -> int:
    """Return how many keys come before the first missing one."""
    for at in range(len(keys)):
        places[at] = _place_of(stored, keys[at])
        if places[at] < 0:
            return at
    return len(keys)


@kernel
def _repeat(starts: Ints, rows: Floats, place: int, draw: float) -> tuple[float, float, float]:
    row = starts[place] + int(draw * (starts[place + 1] - starts[place]))
    return rows[row, VALID], rows[row, TEST], rows[row, SECONDS]


@kernel
def _repeats(starts: Ints, rows: Floats, places: Ints, draws: Floats) -> Floats:
    scores = np.empty((len(places), 3))
    for at in range(len(places)):
        valid, test, seconds = _repeat(starts, rows, places[at], draws[at])
        scores[at, VALID], scores[at, TEST], scores[at, SECONDS] = valid, test, seconds
    return scores
