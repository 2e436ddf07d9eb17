"""Measures whether cells that are near in the encoding score alike (the paper's Figures 3-6)."""

from dataclasses import dataclass

import numpy as np

from simnas.benchmarks.base import VALID, Benchmark
from simnas.encoding import encode, hamming, jaccard
from simnas.support.arrays import Floats, Ints

CELLS = 1000
_JACCARD_BINS = 50
_CUMULATIVE_BINS = 593  # The paper's Figure 5 has that many.


@dataclass(frozen=True)
class Profile:
    """Pairs of cells, grouped by their distance. Each list has an entry for each group."""

    distance: list[float]
    accuracy_difference: list[float]
    pairs: list[int]


@dataclass(frozen=True)
class Distribution:
    """The share of pairs up to each of evenly spaced distances, from the least to the most."""

    least: float
    most: float
    shares: list[float]


@dataclass(frozen=True)
class Distances:
    """What was measured on all pairs of that many random cells."""

    cells: int
    by_hamming: Profile
    by_jaccard: Profile
    hamming: Distribution
    jaccard: Distribution


def measure_distances(benchmark: Benchmark, *_: object) -> Distances:
    """Measure one draw of cells, from seed 0, whatever seeds and budget the runs have."""
    space, rng = benchmark.space, np.random.default_rng(0)
    # A small space gives the same cell often, so draw more than are needed.
    distinct = dict.fromkeys(space.sample(rng) for _ in range(5 * CELLS))
    cells = list(distinct)[:CELLS]
    codes, accuracies = encode(space, cells), benchmark.means(cells)[:, VALID]
    pairs = np.triu_indices(len(cells), 1)
    differences = np.abs(accuracies[pairs[0]] - accuracies[pairs[1]])
    bits, distances = hamming(codes, codes)[pairs], jaccard(codes, codes)[pairs]
    jaccard_bins = np.rint(distances * _JACCARD_BINS).astype(np.int64)
    return Distances(
        len(cells),
        _profile(bits, bits.astype(np.float64), differences),
        _profile(jaccard_bins, distances, differences),
        _distribution(bits / space.feature_count),  # This is Eq. 3.
        _distribution(distances),
    )


def _profile(bins: Ints, distances: Floats, differences: Floats) -> Profile:
    _, groups, pairs = np.unique(bins, return_inverse=True, return_counts=True)
    mean_distances = np.bincount(groups, distances) / pairs
    mean_differences = np.bincount(groups, differences) / pairs
    return Profile(mean_distances.tolist(), mean_differences.tolist(), pairs.tolist())


def _distribution(distances: Floats) -> Distribution:
    counts, edges = np.histogram(distances, _CUMULATIVE_BINS)
    shares = np.cumsum(counts) / len(distances)
    return Distribution(float(edges[0]), float(edges[-1]), shares.tolist())
