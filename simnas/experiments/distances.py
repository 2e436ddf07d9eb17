"""Do cells that are near in the encoding have similar accuracies? (The paper's Figures 3-6.)"""

from dataclasses import dataclass

import numpy as np

from simnas.benchmarks.base import VALID, Benchmark
from simnas.encoding import encode, hamming, jaccard
from simnas.support.arrays import Floats, Ints

CELLS = 1000
_JACCARD_BINS = 50
_CUMULATIVE_BINS = 593  # as in Figure 5


@dataclass(frozen=True)
class Profile:
    """Pairs of cells, grouped by their distance."""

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
class EncodingStudy:
    cells: int
    by_hamming: Profile
    by_jaccard: Profile
    hamming: Distribution
    jaccard: Distribution


def study_encoding(benchmark: Benchmark, seed: int = 0) -> EncodingStudy:
    space, rng = benchmark.space, np.random.default_rng(seed)
    distinct = dict.fromkeys(space.sample(rng) for _ in range(5 * CELLS))
    cells = list(distinct)[:CELLS]
    codes, accuracies = encode(space, cells), benchmark.means(cells)[:, VALID]
    pairs = np.triu_indices(len(cells), 1)
    differences = np.abs(accuracies[pairs[0]] - accuracies[pairs[1]])
    bits, distances = hamming(codes, codes)[pairs], jaccard(codes, codes)[pairs]
    return EncodingStudy(
        len(cells),
        _profile(bits, bits.astype(np.float64), differences),
        _profile(np.rint(distances * _JACCARD_BINS).astype(np.int64), distances, differences),
        _distribution(bits / space.feature_count),  # Eq. 3
        _distribution(distances),
    )


def _profile(bins: Ints, distances: Floats, differences: Floats) -> Profile:
    _, groups, pairs = np.unique(bins, return_inverse=True, return_counts=True)
    distance, difference = (np.bincount(groups, sums) / pairs for sums in (distances, differences))
    return Profile(distance.tolist(), difference.tolist(), pairs.tolist())


def _distribution(distances: Floats) -> Distribution:
    counts, edges = np.histogram(distances, _CUMULATIVE_BINS)
    shares = np.cumsum(counts) / len(distances)
    return Distribution(float(edges[0]), float(edges[-1]), shares.tolist())
