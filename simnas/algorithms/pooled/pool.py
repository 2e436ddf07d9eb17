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

_CHUNK = 8192
_OPEN: dict[str, Arrays] = {}


class Pool:
    """Cells with the same vector share a *code*. Codes are numbered in no meaningful order."""

    def __init__(self, space: Space, settings: PoolSettings) -> None:
        self.encoding = encoding_of(space, settings)
        assert isinstance(space, KeyedSpace)
        self.space = space
        cells = (space.name, settings.subset, settings.darts_cells)
        identity = f"pool {cells} {self.encoding.identity}"
        if identity not in _OPEN:
            _OPEN[identity] = cached(identity, partial(_encoded, self.encoding, *cells)).arrays
        arrays = _OPEN[identity]
        self.vectors, self._squares = arrays["vectors"], arrays["squares"]
        """Of each code."""
        self._keys, self._starts = arrays["keys"], arrays["starts"]
        self._nearest: dict[tuple[bytes, int], Ints] = {}

    def encode(self, cells: Sequence[Cell]) -> Vectors:
        """Also cells from outside the pool."""
        return self.encoding.vectors(self.space.keys(cells))

    def random_cell(self, rng: np.random.Generator) -> Cell:
        return self.space.cell_type(self._keys.item(rng.integers(len(self._keys))))

    def members(self, code: int, rng: np.random.Generator) -> Iterator[Cell]:
        """The cells with that code, in random order."""
        keys = self._keys[self._starts[code] : self._starts[code + 1]]
        return map(self.space.cell_type, rng.permutation(keys).tolist())

    def first_member(
        self, code: int, is_wanted: Callable[[Cell], bool], rng: np.random.Generator
    ) -> Cell | None:
        return next(filter(is_wanted, self.members(code, rng)), None)

    def nearest(self, vector: Vectors, count: int) -> Ints:
        """Codes by increasing distance."""
        if (asked := (vector.tobytes(), count)) not in self._nearest:
            if (whitening := self.encoding.whitening) is None:  # bits, of which a cell sets few
                products = sum(self.vectors[:, bit] for bit in np.flatnonzero(vector))
            else:
                products = self.vectors @ (whitening @ (vector @ whitening))
            self._nearest[asked] = highest(products - self._squares / 2, count)
        return self._nearest[asked]


def highest(scores: Floats, count: int) -> Ints:
    """The places of the `count` highest scores, from the highest."""
    count = min(count, len(scores))
    places = np.sort(np.argpartition(scores, -count)[-count:])
    return places[np.argsort(-scores[places], kind="stable")]


def _encoded(
    encoding: Encoding, space: str, subset: str, darts_cells: int
) -> tuple[dict[str, Any], Arrays]:
    def in_chunks(function: Callable[[Ints], Vectors], keys: Ints, task: str) -> Vectors:
        starts = tqdm(range(0, len(keys), _CHUNK), f"{task}, once", delay=2, leave=False)
        return np.concatenate([function(keys[first : first + _CHUNK]) for first in starts])

    keys = pool_keys(space, subset, darts_cells)
    prints = in_chunks(encoding.fingerprints, keys, "Sorting the pool")
    order = np.argsort(prints, kind="stable")
    keys, starts = keys[order], np.unique(prints[order], return_index=True)[1]
    vectors = in_chunks(encoding.vectors, keys[starts], "Encoding the pool")
    whitened = vectors if encoding.whitening is None else vectors @ encoding.whitening
    return {}, {
        "keys": keys,
        "starts": np.append(starts, len(keys)),
        "vectors": np.asfortranarray(vectors),  # by coordinate, so that a few are quick to read
        "squares": np.einsum("ij,ij->i", whitened, whitened).astype(np.float32),
    }
