"""The few-shot study: how well does each predictor rank other cells after seeing only a few?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from joblib import Parallel

from simnas.benchmarks.base import TEST, VALID, Benchmark
from simnas.experiments.plan import Comparison, Exhibit
from simnas.experiments.studies.study import Request, Study, asked_for
from simnas.experiments.workers import by_seed
from simnas.search.standalone_predictor import KINDS, Predictor
from simnas.support.correlations import correlations
from simnas.support.errors import InputError

SIZES = (100, 172, 424)
"""The numbers of training cells at which other papers report their predictors."""
PUBLISHED = {
    "NN-Former": (0.709, 0.765, 0.809),
    "PINAT": (0.679, 0.715, 0.772),
    "arch2vec": (0.435, 0.511, 0.547),
}
"""The Kendall's tau that they report on NAS-Bench-101, at those sizes."""

_MOST_RANKED, _FEWEST_RANKED = 5000, 10


@dataclass(frozen=True)
class FewShotScores:
    seeds: list[int]
    kendalls: dict[str, list[list[float]]]
    """Kendall's tau, by predictor, then by seed, then by the number of training cells."""


def study_few_shot(benchmark: Benchmark, seeds: Sequence[int], parallel: Parallel) -> FewShotScores:
    """Score every predictor on one random draw of cells for each seed."""
    # A small draw compiles the kernels for the workers, and refuses a table that is too small.
    _rank_one_draw(benchmark, seeds[0], _FEWEST_RANKED)
    return FewShotScores(list(seeds), by_seed(parallel, partial(_rank_one_draw, benchmark), seeds))


def _rank_one_draw(
    benchmark: Benchmark, seed: int, ranked: int = _MOST_RANKED
) -> dict[str, list[float]]:
    """Train on one validation repeat of random cells, and rank others against their means."""
    trained = max(SIZES)
    cells = benchmark.sample_cells(trained + ranked, np.random.default_rng(seed))
    if len(cells) < trained + _FEWEST_RANKED:
        raise InputError(
            f"the few-shot study needs {trained + _FEWEST_RANKED} cells; give a larger table"
        )
    known, others = cells[:trained], cells[trained:]
    values = benchmark.seeded(seed).query_many(known)[:, VALID]
    truth = benchmark.means(others)[:, TEST if benchmark.source.has_test else VALID]

    def kendall_after(size: int, kind: str) -> float:
        predictor = Predictor(benchmark.space, kind).fit(known[:size], values[:size])
        _, _, kendall = correlations(predictor.predict(others), truth)
        return kendall

    return {kind: [kendall_after(size, kind) for size in SIZES] for kind in KINDS}


def _exhibits(request: Request) -> list[Exhibit]:
    comparisons = tuple(map(Comparison, request.benchmarks))
    exhibit = Exhibit(
        "few-shot", "Few-shot prediction", comparisons, "few-shot", ("few-shot",), "few-shot"
    )
    return asked_for([exhibit], request, "--study few-shot")


STUDY = Study(
    "few-shot",
    _exhibits,
    seeds=50,
    measurements={
        "few-shot": lambda benchmark, _, seeds, parallel: study_few_shot(benchmark, seeds, parallel)
    },
    searches=False,
)
