"""A pool: the cells that a search chooses from, with their vectors, computed once and cached."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from tqdm import tqdm

from simnas.algorithms.pooled.vectors import Encoding, Vectors, encoding_of
from simnas.algorithms.settings import PoolSettings
from simnas.cate.cell_sets import pool_keys
from simnas.spaces.base import Cell, Space
from simnas.spaces.keyed import KeyedSpace
from simnas.support.arrays import Floats, Ints
from simnas.support.disk_cache import Arrays, cached
from simnas.support.errors import InputError

_CHUNK = 8192  # This many cells are encoded at once.
_OPEN: dict[str, Arrays] = {}  # The searches of one process share each pool's arrays.


class Pool:
    """A fixed set of encoded cells, in which those with the same vector share a *code*.

    Codes are numbered from 0, in no meaningful order.
    """

    def __init__(self, space: Space, settings: PoolSettings) -> None:
        self.encoding = encoding_of(space, settings)
        if not isinstance(space, KeyedSpace):
            raise InputError(f"a pool holds all of {space.title}; drop `where`, or use subo")
        self.space = space
        cells = (space.name, settings.subset, settings.darts_cells)
        identity = f"pool {cells} {self.encoding.identity}"
        if identity not in _OPEN:
            _OPEN[identity] = cached(identity, partial(_encoded, self.encoding, *cells)).arrays
        arrays = _OPEN[identity]
        self.vectors = arrays["vectors"]
        """The vector of each code."""
        self._squares = arrays["squares"]
        """The squared length of each code's vector, after any whitening."""
        self._keys = arrays["keys"]
        """The keys of all the cells, sorted by code."""
        self._starts = arrays["starts"]
        """Where each code's cells start in `_keys`, followed by the number of cells."""
        self._nearest: dict[tuple[bytes, int], Ints] = {}

    def encode(self, cells: Sequence[Cell]) -> Vectors:
        """Return a vector for each cell, whether or not the pool holds it."""
        return self.encoding.vectors(self.space.keys(cells))

    def random_cell(self, rng: np.random.Generator) -> Cell:
        """Draw a cell, with the same chance for every cell and not for every code."""
        place = rng.integers(len(self._keys))
        return self.space.cell_type(self._keys.item(place))

    def members(self, code: int, rng: np.random.Generator) -> Iterator[Cell]:
        """Return the cells with that code, in random order."""
        keys = self._keys[self._starts[code] : self._starts[code + 1]]
        return map(self.space.cell_type, rng.permutation(keys).tolist())

    def first_member(
        self, code: int, is_wanted: Callable[[Cell], bool], rng: np.random.Generator
    ) -> Cell | None:
        """Return a random wanted cell with that code, or None if there is none."""
        return next(filter(is_wanted, self.members(code, rng)), None)

    def nearest(self, vector: Vectors, count: int) -> Ints:
        """Return the `count` codes nearest to the vector, the nearest first."""
        asked = (vector.tobytes(), count)
        if asked not in self._nearest:
            whitening = self.encoding.whitening
            if whitening is None:  # The vectors are bits, of which a cell sets few.
                products = sum(self.vectors[:, bit] for bit in np.flatnonzero(vector))
            else:
                products = self.vectors @ (whitening @ (vector @ whitening))
            # As |a - b|² = |a|² - 2 (a·b - |b|² / 2), the nearest b has the highest closeness.
            closeness = products - self._squares / 2
            self._nearest[asked] = highest(closeness, count)
        return self._nearest[asked]


def highest(scores: Floats, count: int) -> Ints:
    """Return the places of the `count` highest scores, the highest first."""
    count = min(count, len(scores))
    places = np.sort(np.argpartition(scores, -count)[-count:])
    return places[np.argsort(-scores[places], kind="stable")]


def _encoded(
    encoding: Encoding, space: str, subset: str, darts_cells: int
) -> tuple[dict[str, Any], Arrays]:
    """Encode a pool, and return what the disk cache stores: no notes, and `Pool`'s arrays."""

    def in_chunks(function: Callable[[Ints], Vectors], keys: Ints, task: str) -> Vectors:
        starts = tqdm(range(0, len(keys), _CHUNK), f"{task}, once", delay=2, leave=False)
        return np.concatenate([function(keys[first : first + _CHUNK]) for first in starts])

    keys = pool_keys(space, subset, darts_cells)
    prints = in_chunks(encoding.fingerprints, keys, "Sorting the pool")
    order = np.argsort(prints, kind="stable")
    keys = keys[order]
    _, starts = np.unique(prints[order], return_index=True)
    vectors = in_chunks(encoding.vectors, keys[starts], "Encoding the pool")
    whitened = vectors if encoding.whitening is None else vectors @ encoding.whitening
    return {}, {
        "keys": keys,
        "starts": np.append(starts, len(keys)),
        "vectors": np.asfortranarray(vectors),  # A few columns are then quick to read.
        "squares": np.einsum("ij,ij->i", whitened, whitened).astype(np.float32),
    }
