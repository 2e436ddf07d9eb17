"""How well does each predictor rank other cells after seeing only a few?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from joblib import Parallel

from simnas.benchmarks.base import TEST, VALID, Benchmark
from simnas.experiments.workers import by_seed
from simnas.search.standalone_predictor import KINDS, Predictor
from simnas.support.correlations import correlations
from simnas.support.errors import InputError

SIZES = (100, 172, 424)
DEFAULT_DRAWS = 50
_RANKED = 5000

# Kendall's tau on NAS-Bench-101 at those sizes, as reported.
PUBLISHED = {
    "NN-Former": (0.709, 0.765, 0.809),
    "PINAT": (0.679, 0.715, 0.772),
    "arch2vec": (0.435, 0.511, 0.547),
}


@dataclass(frozen=True)
class FewShotStudy:
    seeds: list[int]
    kendalls: dict[str, list[list[float]]]
    """By predictor, draw and size."""


def study_few_shot(benchmark: Benchmark, seeds: Sequence[int], parallel: Parallel) -> FewShotStudy:
    _draw(benchmark, seeds[0], ranked=10)  # compiles the kernels, and checks the source
    return FewShotStudy(list(seeds), by_seed(parallel, partial(_draw, benchmark), seeds))


def _draw(benchmark: Benchmark, seed: int, ranked: int = _RANKED) -> dict[str, list[float]]:
    """Train on one validation repeat of random cells, and rank others against the truth."""
    cells = benchmark.sample_cells(max(SIZES) + ranked, np.random.default_rng(seed))
    if len(cells) < max(SIZES) + 10:
        raise InputError(f"the few-shot study needs {max(SIZES) + 10} cells; give a larger table")
    known, others = cells[: max(SIZES)], cells[max(SIZES) :]
    values = benchmark.seeded(seed).query_many(known)[:, VALID]
    truth = benchmark.means(others)[:, TEST if benchmark.source.has_test else VALID]

    def kendall(kind: str, size: int) -> float:
        predictor = Predictor(benchmark.space, kind).fit(known[:size], values[:size])
        return correlations(predictor.predict(others), truth)[2]

    return {kind: [kendall(kind, size) for size in SIZES] for kind in KINDS}
