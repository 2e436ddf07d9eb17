"""What an encoder learned: its masked-operation accuracy, and its worth as a predictor's input."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.base import TEST, VALID, Benchmark
from cate import Pretraining, load_encoder
from cate_study import ENCODERS
from correlations import correlations
from gaussian_process import normal_scores
from vector_predictors import VectorPredictor

TRAINED, RANKED = 150, 1000


@dataclass(frozen=True)
class EncoderStudy:
    pretraining: dict[str, Pretraining]
    kendalls: dict[str, list[float]]
    """Of DNGO on each encoder's vectors, by seed."""


def study_encoders(benchmark: Benchmark, own: str | None, seeds: Sequence[int]) -> EncoderStudy:
    """`own` is an encoder that takes the place of the shipped one."""
    encoders = {name: name for name in ENCODERS} | ({"small": own} if own else {})
    draws = [_draw(benchmark, encoders, seed) for seed in seeds]
    return EncoderStudy(
        {name: load_encoder(benchmark.space, file).pretraining for name, file in encoders.items()},
        {name: [draw[name] for draw in draws] for name in encoders},
    )


def _draw(benchmark: Benchmark, encoders: dict[str, str], seed: int) -> dict[str, float]:
    cells = benchmark.sample_cells(TRAINED + RANKED, np.random.default_rng(seed))
    merits = normal_scores(benchmark.seeded(seed).query_many(cells[:TRAINED])[:, VALID])
    truth = benchmark.means(cells[TRAINED:])[:, TEST if benchmark.source.has_test else VALID]
    kendalls = {}
    for name, file in encoders.items():
        known, others = np.split(load_encoder(benchmark.space, file).encode(cells), [TRAINED])
        predictor = VectorPredictor("dngo", known, merits, np.random.default_rng(seed))
        kendalls[name] = correlations(predictor.forecast(others).mean, truth)[2]
    return kendalls
