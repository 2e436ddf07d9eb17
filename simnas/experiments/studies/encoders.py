"""Measures what each CATE encoder has learned, and its worth as the input of a predictor."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from joblib import Parallel

from simnas.algorithms.pooled.regressors import VectorPredictor
from simnas.benchmarks.base import TEST, VALID, Benchmark
from simnas.cate.encoder import Encoder, Pretraining, load_encoder
from simnas.experiments.plan import Experiment
from simnas.experiments.workers import by_seed
from simnas.support.correlations import correlations

TRAINED, RANKED = 150, 1000

# The name of each variant's encoder, and how its nodes become one vector. All but the last differ
# from the first in one way.
ENCODERS = {
    "Pre-trained": ("small", "default"),
    "Untrained": ("untrained", "default"),
    "Random pairs": ("random-pairs", "default"),
    "Indirect masks": ("indirect", "default"),
    "Last node": ("small", "last"),
    "Indirect masks, last node": ("indirect", "last"),
}


@dataclass(frozen=True)
class EncoderScores:
    pretraining: dict[str, Pretraining]
    """How each variant was pre-trained, and how well it then guessed masked operations."""
    kendalls: dict[str, list[float]]
    """Kendall's tau of DNGO on each variant's vectors, for each seed."""


def measure_encoders(
    benchmark: Benchmark, experiment: Experiment, seeds: range, parallel: Parallel
) -> EncoderScores:
    """Score every variant. A user's own encoder takes the place of the pre-trained one."""
    encoders = {}
    for label, (name, readout) in ENCODERS.items():
        if experiment.encoder and name == "small":
            name = experiment.encoder
        encoders[label] = load_encoder(benchmark.space, name, readout)
    return EncoderScores(
        {label: encoder.pretraining for label, encoder in encoders.items()},
        by_seed(parallel, partial(_rank_one_draw, benchmark, encoders), seeds),
    )


def _rank_one_draw(
    benchmark: Benchmark, encoders: dict[str, Encoder], seed: int
) -> dict[str, float]:
    """Train DNGO on random cells with each encoder, and return how well it ranks other cells."""
    cells = benchmark.sample_cells(TRAINED + RANKED, np.random.default_rng(seed))
    merits = benchmark.seeded(seed).query_many(cells[:TRAINED])[:, VALID]
    truth = benchmark.means(cells[TRAINED:])[:, TEST if benchmark.source.has_test else VALID]
    kendalls = {}
    for label, encoder in encoders.items():
        known, others = np.split(encoder.encode(cells), [TRAINED])
        predictor = VectorPredictor("dngo", known, merits, np.random.default_rng(seed))
        _, _, kendalls[label] = correlations(predictor.predict(others), truth)
    return kendalls
