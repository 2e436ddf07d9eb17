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
from simnas.support.jit import lean_kernel

_MISSING = -1


def tabulate(keys: Ints, scores: Floats) -> Arrays:
    """Return the arrays of a `Table`, given a key and a row of scores for each training.

    `keys` holds each cell's key once, in order, which gives every cell an index. `rows`
    holds the trainings' scores, with those of cell i from `starts[i]` up to `starts[i + 1]`.
    `means` holds the mean scores of each cell, and `ranks` its rank by them.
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
    ranks = 1.0 + np.sort(shortfalls).searchsorted(shortfalls)
    return np.where(np.isnan(merits), len(merits), ranks)


def drawn_repeats(starts: Ints, indices: Ints, rng: np.random.Generator) -> Ints:
    """Return a random training of each cell i in `indices`. Its first one is `starts[i]`."""
    firsts, ends = starts[indices], starts[indices + 1]
    return firsts + (rng.random(len(indices)) * (ends - firsts)).astype(np.int64)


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
        return self._converted.arrays["ranks"].take(self._indices(cells))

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
        return self._converted.arrays["means"].take(self._indices(cells), axis=0)

    def _draw(self, cells: Sequence[Cell]) -> Floats:
        if not self._has_repeats:
            return self.means(cells)
        arrays = self._converted.arrays
        rows = drawn_repeats(arrays["starts"], self._indices(cells), self._rng)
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

    def _indices(self, cells: Sequence[Cell]) -> Ints:
        """Return each cell's index in the table, or refuse the first cell that has none."""
        indices = np.empty(len(cells), np.int64)
        found = _find_indices(self._converted.arrays["keys"], self.space.keys(cells), indices)
        if found < len(cells):
            raise self._no_row(cells[found])
        return indices

    def _no_row(self, cell: Cell) -> InputError:
        return InputError(f"{self.source} has no row for the cell {cell}; add one")


@lean_kernel
def _index_of(stored: Ints, key: int) -> int:
    """Return the index of `key` among the sorted keys in `stored`, or _MISSING."""
    low, count = 0, len(stored)
    while count > 1:
        half = count // 2
        # Multiplying by the comparison avoids a branch that the processor could not predict.
        low += half * (stored[low + half] <= key)
        count -= half
    return low if stored[low] == key else _MISSING


@lean_kernel
def _find_indices(stored: Ints, keys: Ints, indices: Ints) -> int:
    """Fill `indices` with the index of each of `keys` among the sorted keys in `stored`.

    Return how many were found before the first missing one.
    """
    for at in range(len(keys)):
        indices[at] = _index_of(stored, keys[at])
        if indices[at] == _MISSING:
            return at
    return len(keys)


@lean_kernel
def _mean(stored: Ints, means: Floats, key: int) -> tuple[bool, Row]:
    """Return whether the table has that key, and its mean scores."""
    index = _index_of(stored, key)
    return index != _MISSING, (means[index, VALID], means[index, TEST], means[index, SECONDS])


@lean_kernel
def _drawn(stored: Ints, starts: Ints, rows: Floats, key: int, draw: float) -> tuple[bool, Row]:
    """Return whether the table has that key, and the scores of the repeat that `draw` picks."""
    index = _index_of(stored, key)
    repeat = int(draw * (starts[index + 1] - starts[index]))
    row = 0 if index == _MISSING else starts[index] + repeat
    return index != _MISSING, (rows[row, VALID], rows[row, TEST], rows[row, SECONDS])
