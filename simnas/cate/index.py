"""CATE's distance as the metric of the similarity network."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import scipy  # which loads `spatial` only when it is used

from simnas.cate.encoder import Encoder
from simnas.encoding import encode, jaccard
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats, Singles

_WALKS, _WALK_LENGTH, _QUANTILES = 40, 25, 201
_DECIMALS = 2


class CateIndex:
    """It numbers cells and measures their distances, as `JaccardIndex` does.

    Each distance between whitened vectors becomes the Jaccard distance at the same quantile. So a
    similarity radius δ admits the same share of edges, and the weights e^-d spread as widely.
    """

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._euclidean_levels, self._jaccard_levels = _quantiles(encoder)
        self._vectors = _whitened(encoder, [])
        self._forgotten: list[int] = []

    def add(self, cells: Sequence[Cell]) -> Floats:
        """Give the cells the next numbers, and return a row of distances to all cells for each."""
        first = len(self._vectors)
        self._vectors = np.vstack([self._vectors, _whitened(self._encoder, cells)])
        euclidean = _distances(self._vectors[first:], self._vectors)
        distances = np.interp(euclidean, self._euclidean_levels, self._jaccard_levels)
        distances[:, self._forgotten] = np.inf
        return distances

    def forget(self, numbers: Sequence[int]) -> None:
        """Put these cells infinitely far from later ones."""
        self._forgotten += numbers


def _whitened(encoder: Encoder, cells: Sequence[Cell]) -> Singles:
    """Return a row for each cell. The two halves of a DARTS row are whitened separately."""
    centre, matrix = encoder.whitening
    vectors = encoder.encode(cells)
    by_graph = vectors.reshape(-1, len(centre))
    return ((by_graph - centre) @ matrix).reshape(vectors.shape)


def _distances(left: Singles, right: Singles) -> Floats:
    """Return the Euclidean distance from each left row to each right one.

    They are rounded, so that equal vectors tie however their sums were ordered.
    """
    return scipy.spatial.distance.cdist(left, right).round(_DECIMALS)


@lru_cache(maxsize=8)
def _quantiles(encoder: Encoder) -> tuple[Floats, Floats]:
    """Return rising Euclidean distances, and the Jaccard distances at the same quantiles.

    They are measured between the cells of random walks, which hold both near pairs and far ones.
    """
    space, rng = encoder.space, np.random.default_rng(0)
    euclidean, jaccards = [], []
    for _ in range(_WALKS):
        walk = _random_walk(space, rng)
        codes, vectors = encode(space, walk), _whitened(encoder, walk)
        pairs = np.triu_indices(len(walk), 1)
        euclidean += _distances(vectors, vectors)[pairs].tolist()
        jaccards += jaccard(codes, codes)[pairs].tolist()
    shares = np.linspace(0, 1, _QUANTILES)
    levels, level_of_share, counts = np.unique(
        np.quantile(euclidean, shares), return_inverse=True, return_counts=True
    )
    # Quantiles that tie in the Euclidean distance get the mean of their Jaccard distances.
    sums = np.bincount(level_of_share, weights=np.quantile(jaccards, shares))
    return levels, sums / counts


def _random_walk(space: Space, rng: np.random.Generator) -> list[Cell]:
    """Return the distinct cells that are met in steps from a random cell to random neighbours."""
    walk = [space.sample(rng)]
    for _ in range(_WALK_LENGTH):
        walk.append(next(space.shuffled_neighbours(walk[-1], rng)))
    return list(dict.fromkeys(walk))
