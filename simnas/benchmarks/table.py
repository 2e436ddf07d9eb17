"""A tabulated benchmark: one or more trainings, its *repeats*, for each cell."""

from collections.abc import Sequence

import numpy as np

from simnas.benchmarks.base import SECONDS, TEST, VALID, Benchmark, Row, Score
from simnas.benchmarks.conversion import Converted
from simnas.spaces.base import Cell, Space
from simnas.spaces.keyed import KeyedSpace
from simnas.support.arrays import Floats, Ints
from simnas.support.disk_cache import Arrays
from simnas.support.errors import InputError
from simnas.support.jit import kernel, lean_kernel

_MISSING = -1


def tabulate(keys: Ints, scores: Floats) -> Arrays:
    """Return the arrays of a `Table`, given a key and a row of scores for each training.

    `keys` holds each cell's key once, in order, and a cell's index in it is its *place*. `rows`
    holds the trainings' scores, with those of place p from `starts[p]` up to `starts[p + 1]`.
    `means` holds the mean scores of each place, and `ranks` its rank by them.
    """
    order = np.argsort(keys, kind="stable")
    cells, starts, repeats = np.unique(keys[order], return_index=True, return_counts=True)
    rows = scores[order]
    means = np.add.reduceat(rows, starts) / repeats[:, None]
    return {
        "keys": cells,
        "starts": np.append(starts, len(rows)),
        "rows": rows,
        "means": means,
        "ranks": ranks_of(means[:, VALID]),
    }


def ranks_of(merits: Floats) -> Floats:
    """Return one more than the number of higher merits, for each. NaN comes last."""
    shortfalls = -merits.round(12)  # The order in which repeats were summed must not break a tie.
    places = 1.0 + np.sort(shortfalls).searchsorted(shortfalls)
    return np.where(np.isnan(merits), len(merits), places)


class Table(Benchmark):
    """A query draws one of the cell's repeats, and all of its score comes from that repeat."""

    def __init__(self, space: Space, converted: Converted) -> None:
        super().__init__(space, converted.source)
        self._converted = converted
        self._has_repeats = len(converted.arrays["rows"]) > len(self)

    def __len__(self) -> int:
        return len(self._converted.arrays["keys"])

    @property
    def cell_count(self) -> int:
        return len(self)

    def ranks(self, cells: Sequence[Cell]) -> Floats:
        return self._converted.arrays["ranks"].take(self._places(cells))

    def query(self, cell: Cell) -> Score:
        return Score.of(*self.query_row(cell))

    def query_row(self, cell: Cell) -> Row:
        arrays, key = self._converted.arrays, self.space.key(cell)
        if self.noise_free or not self._has_repeats:
            found, scores = _mean(arrays["keys"], arrays["means"], key)
        else:
            draw = self._rng.random()
            found, scores = _drawn(arrays["keys"], arrays["starts"], arrays["rows"], key, draw)
        if not found:
            raise self._no_row(cell)
        return scores

    def means(self, cells: Sequence[Cell]) -> Floats:
        return self._converted.arrays["means"].take(self._places(cells), axis=0)

    def _draw(self, cells: Sequence[Cell]) -> Floats:
        if not self._has_repeats:
            return self.means(cells)
        arrays, places = self._converted.arrays, self._places(cells)
        rows = _repeats(arrays["starts"], places, self._rng.random(len(places)))
        return arrays["rows"].take(rows, axis=0)

    def sample_cells(self, count: int, rng: np.random.Generator) -> list[Cell]:
        stored = self._converted.arrays["keys"]
        keys = rng.choice(stored, min(count, len(stored)), replace=False).tolist()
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
        """Return each cell's place in the table, or refuse the first cell that has none."""
        places = np.empty(len(cells), np.int64)
        found = _find_places(self._converted.arrays["keys"], self.space.keys(cells), places)
        if found < len(cells):
            raise self._no_row(cells[found])
        return places

    def _no_row(self, cell: Cell) -> InputError:
        return InputError(f"{self.source} has no row for the cell {cell}; add one")


@lean_kernel
def _place_of(stored: Ints, key: int) -> int:
    """Return the index of `key` among the sorted keys in `stored`, or _MISSING."""
    low, count = 0, len(stored)
    while count > 1:
        half = count // 2
        # Multiplying by the comparison avoids a branch that the processor could not predict.
        low += half * (stored[low + half] <= key)
        count -= half
    return low if stored[low] == key else _MISSING


@lean_kernel
def _find_places(stored: Ints, keys: Ints, places: Ints) -> int:
    """Fill `places` with the index of each of `keys` among the sorted keys in `stored`.

    Return how many were found before the first missing one.
    """
    for at in range(len(keys)):
        places[at] = _place_of(stored, keys[at])
        if places[at] == _MISSING:
            return at
    return len(keys)


@lean_kernel
def _repeat(starts: Ints, place: int, draw: float) -> int:
    """Return the row of the repeat of one cell that `draw`, in [0, 1), picks.

    `starts` holds the first row of each place.
    """
    return starts[place] + int(draw * (starts[place + 1] - starts[place]))


@lean_kernel
def _mean(stored: Ints, means: Floats, key: int) -> tuple[bool, Row]:
    """Return whether the table has that key, and its mean scores."""
    place = _place_of(stored, key)
    return place != _MISSING, (means[place, VALID], means[place, TEST], means[place, SECONDS])


@lean_kernel
def _drawn(stored: Ints, starts: Ints, rows: Floats, key: int, draw: float) -> tuple[bool, Row]:
    """Return whether the table has that key, and the scores of the repeat that `draw` picks."""
    place = _place_of(stored, key)
    row = 0 if place == _MISSING else _repeat(starts, place, draw)
    return place != _MISSING, (rows[row, VALID], rows[row, TEST], rows[row, SECONDS])


@kernel
def _repeats(starts: Ints, places: Ints, draws: Floats) -> Ints:
    """Return the `_repeat` of each entry in `places` and `draws`."""
    rows = np.empty(len(places), np.int64)
    for at in range(len(places)):
        rows[at] = _repeat(starts, places[at], draws[at])
    return rows
