"""CATE's distance as the metric of the similarity network."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np
import scipy  # which loads `spatial` only when it is used

from simnas.cate.encoder import Encoder
from simnas.encoding import encode, jaccard
from simnas.spaces.base import Cell
from simnas.support.arrays import Floats, Singles

_WALKS, _WALK_LENGTH, _QUANTILES = 40, 25, 201


class CateIndex:
    """Like `JaccardIndex`. Whitened distances are put on Jaccard's scale, rank for rank, so
    that a δ admits the same share of edges and the weights e^-d spread as widely."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._scale = encoder, _quantiles(encoder)
        self._vectors = _whitened(encoder, [])
        self._cells: list[Cell] = []
        self._numbers: dict[Cell, int] = {}
        self._forgotten: list[int] = []

    def add(self, cells: Sequence[Cell], merge_twins: bool) -> tuple[list[int], Floats]:
        """Only a cell itself is its twin: a vector may stand for many different cells."""
        first = len(self._cells)
        for cell in cells:
            if cell not in self._numbers:
                self._numbers[cell] = len(self._cells)
                self._cells.append(cell)
        self._vectors = np.vstack([self._vectors, _whitened(self._encoder, self._cells[first:])])
        distances = np.interp(_distances(self._vectors[first:], self._vectors), *self._scale)
        distances[:, self._forgotten] = np.inf
        return [self._numbers[cell] for cell in cells], distances

    def forget(self, numbers: Sequence[int]) -> None:
        self._forgotten += numbers
        for number in numbers:
            del self._numbers[self._cells[number]]


def _whitened(encoder: Encoder, cells: Sequence[Cell]) -> Singles:
    (centre, matrix), vectors = encoder.whitening, encoder.encode(cells)
    return ((vectors.reshape(-1, len(centre)) - centre) @ matrix).reshape(vectors.shape)


def _distances(left: Singles, right: Singles) -> Floats:
    """Rounded, so that equal vectors tie however their sums were ordered."""
    return scipy.spatial.distance.cdist(left, right).round(2)


@lru_cache(maxsize=8)
def _quantiles(encoder: Encoder) -> tuple[Floats, Floats]:
    """Of both distances, between cells of random walks, which hold near pairs and far ones."""
    space, rng = encoder.space, np.random.default_rng(0)
    euclidean, jaccards = [], []
    for _ in range(_WALKS):
        steps = accumulate(
            range(_WALK_LENGTH),
            lambda cell, _: next(space.shuffled_neighbours(cell, rng)),
            initial=space.sample(rng),
        )
        walk = list(dict.fromkeys(steps))
        codes, vectors = encode(space, walk), _whitened(encoder, walk)
        pairs = np.triu_indices(len(walk), 1)
        euclidean += _distances(vectors, vectors)[pairs].tolist()
        jaccards += jaccard(codes, codes)[pairs].tolist()
    shares = np.linspace(0, 1, _QUANTILES)
    levels, tied, counts = np.unique(
        np.quantile(euclidean, shares), return_inverse=True, return_counts=True
    )
    return levels, np.bincount(tied, np.quantile(jaccards, shares)) / counts
