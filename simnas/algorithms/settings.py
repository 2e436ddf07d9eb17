"""The algorithms' settings. Defaults are the paper's values for NAS-Bench-101."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from math import inf
from numbers import Integral, Real
from os import PathLike, fspath
from typing import Any, Self

import numpy as np

from simnas.support.errors import InputError, unknown


def number(default: float, least: float, most: float = inf) -> Any:
    return field(default=default, metadata={"range": (least, most)})


def choice(default: object, *others: object) -> Any:
    return field(default=default, metadata={"choices": (default, *others)})


def text(default: str) -> Any:
    return field(default=default, metadata={"text": True})


@dataclass(frozen=True)
class Settings:
    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if choices := setting.metadata.get("choices"):
                if value not in choices:
                    raise unknown(setting.name, value, map(str, choices))
                continue
            if setting.metadata.get("text"):
                if not isinstance(value, str):
                    raise InputError(f"{setting.name} must be a name or a path, not {value!r}")
                continue
            least, most = setting.metadata["range"]
            kind, word = (Integral, "a whole number") if setting.type is int else (Real, "a number")
            if not (isinstance(value, kind) and least <= value <= most):
                raise InputError(
                    f"{setting.name} must be {word} from {least:g} to {most:g}, not {value!r}"
                )

    def updated(self, changes: Mapping[str, Any]) -> Self:
        names = [setting.name for setting in fields(self)]
        for name in changes:
            if name not in names:
                raise unknown("setting", name, names)
        return replace(self, **{name: _plain(value) for name, value in changes.items()})


def _plain(value: Any) -> Any:
    """As a journal can store it."""
    if isinstance(value, PathLike):
        return fspath(value)
    return value.item() if isinstance(value, np.generic) else value


@dataclass(frozen=True)
class LocalSearchSettings(Settings):
    initial: int = number(10, 1)


@dataclass(frozen=True)
class RegularizedEvolutionSettings(Settings):
    initial: int = number(10, 1)
    population: int = number(30, 1)
    tournament: int = number(10, 1)
    patience: int = number(10, 1)  # turnovers of the population with no new cell, then a restart


@dataclass(frozen=True)
class DESettings(Settings):
    population: int = number(20, 4)  # NP
    scale: float = number(0.5, 0, 2)  # F
    crossover: float = number(0.5, 0, 1)  # CR
    strategy: str = choice("rand/1", "current-to-best/1")
    patience: int = number(10, 1)  # generations with no new cell, then a restart


@dataclass(frozen=True)
class NetworkSettings(Settings):
    predictor: str = choice("wa", "rg", "gp")
    delta: float = number(0.4, 0)  # δ
    k: float = number(1.4, 1)  # K of Eq. 12, for WA
    start: float = number(0.5, -inf)  # WA's first guess
    tolerance: float = number(0.001, 0)  # of WA's solver
    n_min: int = number(25, 1)  # for RG
    encoding: str = choice("extended", "paths", "cate")  # what distances are measured on
    encoder: str = text("small")  # for the encoding "cate": a shipped encoder's name, or a file
    ranks: bool = choice(False, True)  # work on the values' percentile ranks, from 0 to 1


@dataclass(frozen=True)
class SuADESettings(DESettings, NetworkSettings):
    population: int = number(30, 4)
    strategy: str = choice("current-to-best/1", "rand/1")
    initialisation: str = choice("random", "neighbours")  # InitType
    tau: int = number(3, 0)  # τ
    alpha_margin: float = number(0.1, 0)  # α = max(A* − margin, floor)
    alpha_floor: float = number(0.6, -inf)
    query_best_predicted: bool = choice(True, False)  # Algorithm 2, lines 12-15


@dataclass(frozen=True)
class SuALSSettings(NetworkSettings):
    initial: int = number(10, 1)  # NI
    max_true: int = number(3, 1)
    num_pred: int = number(10, 1)
    max_true_from_pred: int = number(5, 1)
    revisit: bool = choice(False, True)  # NextBestTrue's second version


@dataclass(frozen=True)
class SuBOSettings(Settings):
    initial: int = number(4, 1)  # random cells before the first fit
    exploration: float = number(5.0, 0)  # deviations added; many, as ranks crowd at the top
    parents: int = number(4, 1)  # the best cells, whose neighbours are candidates
    cost_weight: float = number(0.0, 0)  # the price of a doubled training time


@dataclass(frozen=True)
class BananasSettings(Settings):
    initial: int = number(10, 1)
    batch: int = number(10, 1)  # cells trained in a round
    networks: int = number(5, 2)
    candidates: int = number(100, 1)


@dataclass(frozen=True)
class PoolSettings(Settings):
    encoding: str = choice("cate", "adjacency", "paths", "truncated", "extended")
    encoder: str = text("small")  # a shipped encoder's name, or a file
    readout: str = choice("default", "mean", "last")  # by default, the encoder's own
    subset: str = choice("all", "six-vertices")  # of 101
    darts_cells: int = number(1_000_000, 1, 10_000_000)


@dataclass(frozen=True)
class PoolMoveSettings(PoolSettings):
    neighbours: int = number(100, 2)  # the nearest vectors that a move may lead to


@dataclass(frozen=True)
class PoolLocalSearchSettings(LocalSearchSettings, PoolMoveSettings):
    pass


@dataclass(frozen=True)
class PoolEvolutionSettings(RegularizedEvolutionSettings, PoolMoveSettings):
    pass


@dataclass(frozen=True)
class DNGOSettings(PoolSettings):
    predictor: str = choice("dngo", "neural", "gp", "linear")
    initial: int = number(16, 2)
    batch: int = number(5, 1)  # the most promising cells, trained in a round
    local: int = number(0, 0)  # the best cells, whose nearest neighbours are trained too
    patience: int = number(20, 1)  # rounds without a better cell, then a restart
    scored: int = number(50_000, 1)  # vectors that a round scores, beside the last round's best
