"""A tabulated benchmark: one or more trainings, its *repeats*, for each cell."""

from collections.abc import Sequence

import numpy as np

from array_cache import Arrays
from arrays import Floats, Ints
from benchmarks.base import Benchmark, Score
from benchmarks.cache import Converted
from errors import InputError
from spaces.base import Cell, Space
from spaces.keyed import KeyedSpace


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
        # `query_many` for one cell, without the cost of NumPy's calls on arrays.
        arrays, key = self._converted.arrays, self.space.key(cell)
        place = int(arrays["keys"].searchsorted(key))
        if place == len(self) or arrays["keys"].item(place) != key:
            raise self._no_row(cell)
        if self.noise_free:
            return Score.of(*arrays["means"][place].tolist())
        start, stop = arrays["starts"][place : place + 2].tolist()
        return Score.of(*arrays["rows"][start + int(self._rng.random() * (stop - start))].tolist())

    def means(self, cells: Sequence[Cell]) -> Floats:
        return self._converted.arrays["means"][self._places(cells)]

    def _draw(self, cells: Sequence[Cell]) -> Floats:
        places, starts = self._places(cells), self._converted.arrays["starts"]
        repeats = starts[places + 1] - starts[places]
        drawn = (self._rng.random(len(places)) * repeats).astype(np.int64)
        return self._converted.arrays["rows"][starts[places] + drawn]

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
        stored = self._converted.arrays["keys"]
        keys = self.space.keys(cells)
        places = np.minimum(stored.searchsorted(keys), len(stored) - 1)
        if (missing := stored[places] != keys).any():
            raise self._no_row(cells[int(missing.argmax())])
        return places

    def _no_row(self, cell: Cell) -> InputError:
        return InputError(f"{self.source} has no row for the cell {cell}; add one")
