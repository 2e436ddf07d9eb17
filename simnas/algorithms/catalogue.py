"""Every algorithm by name, with the paper's settings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from simnas.algorithms.bananas import Bananas
from simnas.algorithms.base import Algorithm
from simnas.algorithms.baselines import (
    DifferentialEvolution,
    LocalSearch,
    RandomSearch,
    RegularizedEvolution,
)
from simnas.algorithms.pooled.dngo import DNGO
from simnas.algorithms.pooled.moves import in_encoding
from simnas.algorithms.settings import (
    BananasSettings,
    DESettings,
    DNGOSettings,
    LocalSearchSettings,
    NetworkSettings,
    PoolEvolutionSettings,
    PoolLocalSearchSettings,
    PoolMoveSettings,
    RegularizedEvolutionSettings,
    Settings,
    SuADESettings,
    SuALSSettings,
    SuBOSettings,
)
from simnas.algorithms.subo import SuBO
from simnas.encoding import encode, jaccard
from simnas.spaces.base import Space
from simnas.suade import SuADE
from simnas.suals import SuALS
from simnas.support.errors import InputError, unknown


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
    "suade-gp": Entry("SuADE-GP", SuADE, SuADESettings(predictor="gp", delta=0.4)),
    "suals-gp": Entry("SuALS-GP", SuALS, SuALSSettings(predictor="gp", delta=0.6)),
    "subo": Entry("SuBO", SuBO, SuBOSettings()),
    "rs": Entry("Random search", RandomSearch, Settings()),
    "ls": Entry("Local search", LocalSearch, LocalSearchSettings()),
    "de": Entry("Differential evolution", DifferentialEvolution, DESettings()),
    "re": Entry("Regularized evolution", RegularizedEvolution, RegularizedEvolutionSettings()),
    "bananas": Entry("BANANAS", Bananas, BananasSettings()),
    "dngo": Entry("DNGO", DNGO, DNGOSettings(encoding="adjacency")),
    "cate-dngo": Entry("CATE-DNGO", DNGO, DNGOSettings()),
    "cate-dngo-ls": Entry("CATE-DNGO-LS", DNGO, DNGOSettings(local=5)),
    "cate-ls": Entry("CATE-LS", in_encoding(LocalSearch), PoolLocalSearchSettings()),
    "cate-re": Entry("CATE-RE", in_encoding(RegularizedEvolution), PoolEvolutionSettings()),
    "cate-rs": Entry("CATE-RS", in_encoding(RandomSearch), PoolMoveSettings()),
}


DEFAULT_ALGORITHM = "subo"
_COST_WEIGHT = 0.1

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


def default_settings(name: str, space: Space) -> Settings:
    """Free of the objective's scale, and with a δ that fits the space."""
    settings = entry(name).settings
    if not isinstance(settings, NetworkSettings):
        return settings
    changes: dict[str, Any] = {
        "ranks": True,
        "delta": max(settings.delta, _length_of_a_move(space)),
    }
    if isinstance(settings, SuADESettings):
        rng = np.random.default_rng(0)
        if space.vector(space.sample(rng), rng) is not None:
            changes["initialisation"] = "neighbours"
    return settings.updated(changes)


def choose_settings(
    name: str, space: Space, choice: str | Mapping[str, Any] | None, changes: Mapping[str, Any]
) -> Settings:
    """`choice` is "paper", or changes to the defaults, or None."""
    if choice == "paper":
        return paper_settings(name, space.name, changes)
    if not (choice is None or isinstance(choice, Mapping)):
        raise InputError(f'settings are "paper" or a dict of changes, not {choice!r}')
    return default_settings(name, space).updated({**(choice or {}), **changes})


def for_budget(settings: Settings, in_seconds: bool) -> Settings:
    """When the budget is time, SuBO weighs what a cell will cost."""
    if in_seconds and isinstance(settings, SuBOSettings) and not settings.cost_weight:
        return settings.updated({"cost_weight": _COST_WEIGHT})
    return settings


def _length_of_a_move(space: Space) -> float:
    """The Jaccard distance within which half of all moves stay."""
    rng, lengths = np.random.default_rng(0), []
    for _ in range(20):
        cell = space.sample(rng)
        codes = encode(space, [cell, *islice(space.shuffled_neighbours(cell, rng), 5)])
        lengths += jaccard(codes[:1], codes[1:])[0].tolist()
    return float(np.quantile(lengths or [0], 0.5, method="higher"))


def make_algorithm(name: str, space: Space, seed: int, settings: Settings) -> Algorithm:
    return entry(name).build(space, np.random.default_rng(seed), settings)
