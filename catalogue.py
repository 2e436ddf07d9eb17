"""Every algorithm by name, with the paper's settings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithm import Algorithm
from baselines import DifferentialEvolution, LocalSearch, RandomSearch, RegularizedEvolution
from errors import unknown
from settings import (
    DESettings,
    LocalSearchSettings,
    RegularizedEvolutionSettings,
    Settings,
    SuADESettings,
    SuALSSettings,
)
from spaces.base import Space
from suade import SuADE
from suals import SuALS


@dataclass(frozen=True)
class Entry:
    label: str
    build: Callable[[Space, np.random.Generator, Any], Algorithm]
    settings: Settings


# The first four have the "Used" settings of the paper's Table 4.
ALGORITHMS = {
    "suade-wa": Entry("SuADE-WA", SuADE, SuADESettings(predictor="wa", delta=0.4, k=1.4)),
    "suade-rg": Entry("SuADE-RG", SuADE, SuADESettings(predictor="rg", delta=0.4, n_min=25)),
    "suals-wa": Entry("SuALS-WA", SuALS, SuALSSettings(predictor="wa", delta=0.6, k=1.2)),
    "suals-rg": Entry("SuALS-RG", SuALS, SuALSSettings(predictor="rg", delta=0.6, n_min=20)),
    "rs": Entry("Random search", RandomSearch, Settings()),
    "ls": Entry("Local search", LocalSearch, LocalSearchSettings()),
    "de": Entry("Differential evolution", DifferentialEvolution, DESettings()),
    "re": Entry("Regularized evolution", RegularizedEvolution, RegularizedEvolutionSettings()),
}


# What the paper sets otherwise than for NAS-Bench-101.
_BY_BENCHMARK: dict[tuple[str, type], dict[str, Any]] = {
    ("301", SuADESettings): {
        "initialisation": "neighbours",
        "alpha_margin": 0.0025,
        "alpha_floor": 0.94,
    },
    ("301", SuALSSettings): {"revisit": True},
}


def entry(name: str) -> Entry:
    if name not in ALGORITHMS:
        raise unknown("algorithm", name, ALGORITHMS)
    return ALGORITHMS[name]


def paper_settings(name: str, space: str, changes: Mapping[str, Any] | None = None) -> Settings:
    settings = entry(name).settings
    own = _BY_BENCHMARK.get((space, type(settings)), {})
    return settings.updated({**own, **(changes or {})})


def make_algorithm(name: str, space: Space, seed: int, settings: Settings) -> Algorithm:
    return entry(name).build(space, np.random.default_rng(seed), settings)
