"""What an encoder learned: its masked-operation accuracy, and its worth as a predictor's input."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from joblib import Parallel

from simnas.algorithms.pooled.regressors import VectorPredictor
from simnas.benchmarks.base import TEST, VALID, Benchmark
from simnas.cate.encoder import Encoder, Pretraining, load_encoder
from simnas.experiments.studies.poster import ENCODERS
from simnas.experiments.workers import by_seed
from simnas.support.correlations import correlations
from simnas.surrogates.ranks import normal_scores

TRAINED, RANKED = 150, 1000


@dataclass(frozen=True)
class EncoderStudy:
    pretraining: dict[str, Pretraining]
    kendalls: dict[str, list[float]]
    """Of DNGO on each encoder's vectors, by seed."""


def study_encoders(
    benchmark: Benchmark, own: str | None, seeds: Sequence[int], parallel: Parallel
) -> EncoderStudy:
    """`own` is an encoder that takes the place of the shipped one."""
    encoders = {
        label: load_encoder(benchmark.space, own if own and name == "small" else name, readout)
        for label, (name, readout) in ENCODERS.items()
    }
    return EncoderStudy(
        {label: encoder.pretraining for label, encoder in encoders.items()},
        by_seed(parallel, partial(_draw, benchmark, encoders), seeds),
    )


def _draw(benchmark: Benchmark, encoders: dict[str, Encoder], seed: int) -> dict[str, float]:
    cells = benchmark.sample_cells(TRAINED + RANKED, np.random.default_rng(seed))
    merits = normal_scores(benchmark.seeded(seed).query_many(cells[:TRAINED])[:, VALID])
    truth = benchmark.means(cells[TRAINED:])[:, TEST if benchmark.source.has_test else VALID]
    kendalls = {}
    for label, encoder in encoders.items():
        known, others = np.split(encoder.encode(cells), [TRAINED])
        predictor = VectorPredictor("dngo", known, merits, np.random.default_rng(seed))
        kendalls[label] = correlations(predictor.forecast(others).mean, truth)[2]
    return kendalls
