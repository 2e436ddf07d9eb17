"""The algorithms' settings. Defaults are the paper's values for NAS-Bench-101.

A field's type says which values it allows, and `msgspec.Meta` carries its bounds.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cache
from math import inf, isnan
from os import PathLike, fspath
from typing import Annotated, Any, Literal, Self

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.inspect import BoolType, FloatType, IntType, LiteralType, type_info

from simnas.support.errors import InputError, unknown
from simnas.surrogates.own_model import check_predictor

AVERAGES = ("wa", "mean", "weighted")
"""The predictors of the paper's Eqs. 7, 4 and 5, which share one kind of network."""

PositiveInt = Annotated[int, Meta(ge=1)]
NonNegativeInt = Annotated[int, Meta(ge=0)]
NonNegativeFloat = Annotated[float, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]


@dataclass(frozen=True)
class Settings:
    """A set of named values, each of which is checked when the set is made."""

    def __post_init__(self) -> None:
        for setting in fields(self):
            check_setting(setting.name, setting.type, getattr(self, setting.name))

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """Return a copy with those changes, and refuse unknown names and senseless values."""
        names = [setting.name for setting in fields(self)]
        for name in changes:
            if name not in names:
                raise unknown("setting", name, names)
        return replace(self, **{name: _plain(value) for name, value in changes.items()})

    def without_effect(self, space: str) -> dict[str, str]:
        """Return the settings that nothing reads on the space of that name, and what each needs."""
        return {}


def check_setting(name: str, annotation: Any, value: Any) -> None:
    """Raise an `InputError` that says what the setting allows, unless it allows that value."""
    value, allowed = _plain(value), _described(annotation)
    if isinstance(allowed, LiteralType | BoolType):
        choices = allowed.values if isinstance(allowed, LiteralType) else (False, True)
        if value not in choices:
            raise unknown(name, value, map(str, choices))
    elif isinstance(allowed, IntType | FloatType):
        if not _fits(annotation, value) or (isinstance(value, float) and isnan(value)):
            kind = "a whole number" if isinstance(allowed, IntType) else "a number"
            least = -inf if allowed.ge is None else allowed.ge
            most = inf if allowed.le is None else allowed.le
            raise InputError(f"{name} must be {kind} from {least:g} to {most:g}, not {value!r}")
    elif not _fits(annotation, value):
        raise InputError(f"{name} must be a name or a path, not {value!r}")


_described = cache(type_info)


def _fits(annotation: Any, value: Any) -> bool:
    try:
        msgspec.convert(value, annotation)
    except msgspec.ValidationError:
        return False
    return True


def _plain(value: Any) -> Any:
    """Turn paths and NumPy's scalars into Python's own types, which a journal can store."""
    if isinstance(value, PathLike):
        return fspath(value)
    return value.item() if isinstance(value, np.generic) else value


@dataclass(frozen=True)
class LocalSearchSettings(Settings):
    """The settings of local search."""

    initial: PositiveInt = 10
    """The search starts from this many random cells."""


@dataclass(frozen=True)
class UnprunedSearchSettings(LocalSearchSettings):
    """The settings of the authors' local search on 101."""

    edge_limit: Literal["before-pruning", "after-pruning"] = "before-pruning"
    """The limit of nine edges counts all of a graph's edges, or only those on a path."""


@dataclass(frozen=True)
class RegularizedEvolutionSettings(Settings):
    """The settings of regularized evolution."""

    initial: PositiveInt = 10
    """The search starts from this many random cells."""
    population: PositiveInt = 30
    """The population holds this many of the latest cells."""
    tournament: PositiveInt = 10
    """A parent is the best of this many random members."""
    patience: PositiveInt = 10
    """It restarts after this many turnovers of the population without a new cell."""


@dataclass(frozen=True)
class DESettings(Settings):
    """The settings of differential evolution."""

    population: Annotated[int, Meta(ge=4)] = 20
    """The population has this many members (the paper's NP)."""
    scale: Annotated[float, Meta(ge=0, le=2)] = 0.5
    """A mutation multiplies differences of members by this (F)."""
    crossover: Share = 0.5
    """Each gene comes from the mutant with this chance (CR)."""
    strategy: Literal["rand/1", "current-to-best/1"] = "rand/1"
    """A mutant starts from a random member, or moves the current one towards the best."""
    patience: PositiveInt = 10
    """It restarts after this many generations in a row without a new cell."""


@dataclass(frozen=True)
class NetworkSettings(Settings):
    """The settings of the similarity network and its predictor, for SuADE and SuALS."""

    predictor: Any = "wa"
    """Values are guessed by a weighted average ("wa"), a regression ("rg"), a Gaussian process
    ("gp"), the "mean" or "weighted" mean of trained neighbours, or a model of the user's."""
    delta: NonNegativeFloat = 0.4
    """Only cells within this distance can be neighbours (δ)."""
    k: Annotated[float, Meta(ge=1)] = 1.4
    """For WA and the means, no edge of a node exceeds this times its shortest (K of Eq. 12)."""
    start: float = 0.5
    """WA starts from this guess for a cell's value."""
    tolerance: NonNegativeFloat = 0.001
    """WA refines its guesses until they change by less than this."""
    n_min: PositiveInt = 25
    """RG needs this many points for a regression, and otherwise takes an average."""
    encoding: Literal["extended", "paths", "cate"] = "extended"
    """Distances are measured between these encodings of cells."""
    encoder: str = "small"
    """The encoding "cate" uses the shipped encoder of this name, or this file."""
    ranks: bool = False
    """Values are replaced by their ranks from 0 to 1, so their scale is irrelevant."""

    def __post_init__(self) -> None:
        check_predictor(self.predictor)
        super().__post_init__()

    def without_effect(self, space: str) -> dict[str, str]:
        needs: dict[str, str] = {}
        if self.predictor != "wa":
            needs |= dict.fromkeys(("start", "tolerance"), 'the predictor "wa"')
        if self.predictor not in AVERAGES:
            needs["k"] = 'the predictor "wa", "mean" or "weighted"'
        if self.predictor != "rg":
            needs["n_min"] = 'the predictor "rg"'
        if self.encoding != "cate":
            needs["encoder"] = 'encoding="cate"'
        return needs


@dataclass(frozen=True)
class SuADESettings(DESettings, NetworkSettings):
    """The settings of SuADE."""

    population: Annotated[int, Meta(ge=4)] = 30
    """The population has this many members (the paper's NP)."""
    strategy: Literal["current-to-best/1", "rand/1"] = "current-to-best/1"
    """A mutant starts from a random member, or moves the current one towards the best."""
    initialisation: Literal["random", "neighbours", "climb"] = "random"
    """The first population is random, a good cell's neighbours, or a trained climb."""
    tau: NonNegativeInt = 3
    """A generation trains at most this many cells that have no neighbour (τ)."""
    alpha_margin: NonNegativeFloat = 0.1
    """A new cell is trained if its predicted neighbour is within this of the best value."""
    alpha_floor: float = 0.6
    """The threshold α that `alpha_margin` sets never falls below this."""
    query_best_predicted: bool = True
    """Each generation also trains its new cell with the best prediction."""


@dataclass(frozen=True)
class SuALSSettings(NetworkSettings):
    """The settings of SuALS. The incumbent is the cell whose neighbours are being tried."""

    delta: NonNegativeFloat = 0.6
    """Only cells within this distance can be neighbours (δ)."""
    k: Annotated[float, Meta(ge=1)] = 1.2
    """For WA and the means, no edge of a node exceeds this times its shortest (K of Eq. 12)."""
    n_min: PositiveInt = 20
    """RG needs this many points for a regression, and otherwise takes an average."""
    initial: PositiveInt = 10
    """The search starts from this many random cells."""
    max_true: PositiveInt = 3
    """Up to this many random neighbours are trained before any is predicted."""
    num_pred: PositiveInt = 10
    """If none of those is better, this many further neighbours are predicted."""
    max_true_from_pred: PositiveInt = 5
    """Up to this many of the predicted neighbours are trained, the best first."""
    revisit: bool = False
    """The search may return to a cell whose neighbours it has tried before."""


@dataclass(frozen=True)
class SuBOSettings(Settings):
    """The settings of SuBO. On a space with ranges, it starts with 8 cells."""

    initial: PositiveInt = 4
    """The search starts from this many random cells."""
    exploration: NonNegativeFloat = 3.0
    """While gains stall, every second turn multiplies the model's uncertainty by this."""
    parents: PositiveInt = 4
    """The neighbours of this many of the best cells become candidates."""
    cost_weight: NonNegativeFloat = 0.0
    """Each doubling of training time lowers a log improvement by this."""


@dataclass(frozen=True)
class BananasSettings(Settings):
    """The settings of BANANAS."""

    initial: PositiveInt = 10
    """The search starts from this many random cells."""
    batch: PositiveInt = 10
    """Each round trains this many cells."""
    networks: Annotated[int, Meta(ge=2)] = 5
    """The predictor is an ensemble of this many networks."""
    candidates: PositiveInt = 100
    """Each round scores this many neighbours of the best cells."""


@dataclass(frozen=True)
class PoolSettings(Settings):
    """The settings that say which cells a pool holds, and how they become vectors."""

    encoding: Literal["cate", "adjacency", "paths", "truncated", "extended"] = "cate"
    """This encoding turns the pool's cells into vectors."""
    encoder: str = "small"
    """The encoding "cate" uses the shipped encoder of this name, or this file."""
    readout: Literal["default", "mean", "last"] = "default"
    """A cell's vector is read as its encoder prefers, from all nodes, or from the last."""
    subset: Literal["all", "six-vertices"] = "all"
    """The pool of the space 101 holds these cells."""
    darts_cells: Annotated[int, Meta(ge=1, le=10_000_000)] = 1_000_000
    """The pool of the space 301 is a sample of this many cells."""

    def without_effect(self, space: str) -> dict[str, str]:
        needs: dict[str, str] = {}
        if self.encoding != "cate":
            needs |= dict.fromkeys(("encoder", "readout"), 'encoding="cate"')
        if space != "301":
            needs["darts_cells"] = "the space 301"
        return needs


@dataclass(frozen=True)
class PoolMoveSettings(PoolSettings):
    """The settings of a baseline that samples and moves in a pool."""

    neighbours: Annotated[int, Meta(ge=2)] = 100
    """A move leads to one of this many nearest vectors."""


@dataclass(frozen=True)
class PoolRandomSettings(PoolMoveSettings):
    """The settings of random search in a pool."""

    def without_effect(self, space: str) -> dict[str, str]:
        return {**super().without_effect(space), "neighbours": "an algorithm that makes moves"}


@dataclass(frozen=True)
class PoolLocalSearchSettings(LocalSearchSettings, PoolMoveSettings):
    """The settings of local search in a pool."""


@dataclass(frozen=True)
class PoolEvolutionSettings(RegularizedEvolutionSettings, PoolMoveSettings):
    """The settings of regularized evolution in a pool."""


@dataclass(frozen=True)
class DNGOSettings(PoolSettings):
    """The settings of DNGO and DNGO-LS."""

    predictor: Literal["dngo", "neural", "gp", "linear"] = "dngo"
    """This predictor scores the pool's vectors."""
    initial: Annotated[int, Meta(ge=2)] = 16
    """The search starts from this many random cells."""
    batch: PositiveInt = 5
    """Each round trains this many of the most promising cells."""
    local: NonNegativeInt = 0
    """Each round also trains the nearest untried neighbour of this many best cells."""
    patience: PositiveInt = 20
    """It restarts once this many rounds have found no better cell."""
    scored: PositiveInt = 50_000
    """Each round scores this many vectors, beside the last round's best."""
