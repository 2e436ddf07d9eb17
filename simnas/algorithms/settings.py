"""The algorithms' settings. Defaults are the paper's values for NAS-Bench-101.

A field's metadata holds the values that it allows, and its description under the key "help".
"""

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields, replace
from math import inf
from numbers import Integral, Real
from os import PathLike, fspath
from typing import Any, Self

import numpy as np

from simnas.support.errors import InputError, unknown
from simnas.surrogates.own_model import check_predictor

AVERAGES = ("wa", "mean", "weighted")
"""The predictors of the paper's Eqs. 7, 4 and 5, which share one kind of network."""


def number(default: float, least: float, most: float = inf, *, help: str = "") -> Any:
    """Declare a setting that is a number from `least` to `most`, both included."""
    return field(default=default, metadata={"range": (least, most), "help": help})


def choice(default: object, *others: object, help: str = "") -> Any:
    """Declare a setting that is one of a few values."""
    return field(default=default, metadata={"choices": (default, *others), "help": help})


def text(default: str, *, help: str = "") -> Any:
    """Declare a setting that is a name or a path."""
    return field(default=default, metadata={"text": True, "help": help})


@dataclass(frozen=True)
class Settings:
    """A set of named values, each of which is checked when the set is made."""

    def __post_init__(self) -> None:
        for setting in fields(self):
            _check(setting, getattr(self, setting.name))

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


def _check(setting: Field, value: Any) -> None:
    """Raise an `InputError` unless the setting's declaration allows that value."""
    if check := setting.metadata.get("check"):
        check(value)
    elif choices := setting.metadata.get("choices"):
        if value not in choices:
            raise unknown(setting.name, value, map(str, choices))
    elif setting.metadata.get("text"):
        if not isinstance(value, str):
            raise InputError(f"{setting.name} must be a name or a path, not {value!r}")
    else:
        least, most = setting.metadata["range"]
        kind, word = (Integral, "a whole number") if setting.type is int else (Real, "a number")
        if not (isinstance(value, kind) and least <= value <= most):
            raise InputError(
                f"{setting.name} must be {word} from {least:g} to {most:g}, not {value!r}"
            )


def _plain(value: Any) -> Any:
    """Turn paths and NumPy's scalars into Python's own types, which a journal can store."""
    if isinstance(value, PathLike):
        return fspath(value)
    return value.item() if isinstance(value, np.generic) else value


_INITIAL = "The search starts from this many random cells."
_POPULATION = "The population has this many members (the paper's NP)."
_STRATEGY = "A mutant starts from a random member, or moves the current one towards the best."
_PREDICTOR = (
    'Values are guessed by a weighted average ("wa"), a regression ("rg"), a Gaussian process '
    '("gp"), the "mean" or "weighted" mean of trained neighbours, or any model with `fit` and '
    "`predict`."
)
_DELTA = "Only cells within this distance can be neighbours (δ)."
_K = "For WA and the means, a node's edges are at most this many times its shortest (K of Eq. 12)."
_N_MIN = "RG needs this many points for a regression, and otherwise takes an average."
_ENCODER = 'The encoding "cate" uses the shipped encoder of this name, or this file.'


@dataclass(frozen=True)
class LocalSearchSettings(Settings):
    """The settings of local search."""

    initial: int = number(10, 1, help=_INITIAL)


@dataclass(frozen=True)
class UnprunedSearchSettings(LocalSearchSettings):
    """The settings of the authors' local search on 101."""

    edge_limit: str = choice(
        "before-pruning",
        "after-pruning",
        help="The limit of nine edges counts all of a graph's edges, or only those on a path.",
    )


@dataclass(frozen=True)
class RegularizedEvolutionSettings(Settings):
    """The settings of regularized evolution."""

    initial: int = number(10, 1, help=_INITIAL)
    population: int = number(30, 1, help="The population holds this many of the latest cells.")
    tournament: int = number(10, 1, help="A parent is the best of this many random members.")
    patience: int = number(
        10, 1, help="It restarts after this many turnovers of the population without a new cell."
    )


@dataclass(frozen=True)
class DESettings(Settings):
    """The settings of differential evolution."""

    population: int = number(20, 4, help=_POPULATION)
    scale: float = number(
        0.5, 0, 2, help="A mutation multiplies differences of members by this (F)."
    )
    crossover: float = number(
        0.5, 0, 1, help="Each gene comes from the mutant with this chance (CR)."
    )
    strategy: str = choice("rand/1", "current-to-best/1", help=_STRATEGY)
    patience: int = number(
        10, 1, help="It restarts after this many generations in a row without a new cell."
    )


@dataclass(frozen=True)
class NetworkSettings(Settings):
    """The settings of the similarity network and its predictor, for SuADE and SuALS."""

    predictor: Any = field(default="wa", metadata={"check": check_predictor, "help": _PREDICTOR})
    delta: float = number(0.4, 0, help=_DELTA)
    k: float = number(1.4, 1, help=_K)
    start: float = number(0.5, -inf, help="WA starts from this guess for a cell's value.")
    tolerance: float = number(
        0.001, 0, help="WA refines its guesses until they change by less than this."
    )
    n_min: int = number(25, 1, help=_N_MIN)
    encoding: str = choice(
        "extended", "paths", "cate", help="Distances are measured between these encodings of cells."
    )
    encoder: str = text("small", help=_ENCODER)
    ranks: bool = choice(
        False,
        True,
        help="Values are replaced by their ranks from 0 to 1, so their scale is irrelevant.",
    )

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

    population: int = number(30, 4, help=_POPULATION)
    strategy: str = choice("current-to-best/1", "rand/1", help=_STRATEGY)
    initialisation: str = choice(
        "random",
        "neighbours",
        "climb",
        help="The first population is random, a good cell's neighbours, or a trained climb.",
    )
    tau: int = number(
        3, 0, help="A generation trains at most this many cells that have no neighbour (τ)."
    )
    alpha_margin: float = number(
        0.1,
        0,
        help="A new cell is trained if its predicted neighbour is within this of the best value.",
    )
    alpha_floor: float = number(
        0.6, -inf, help="The threshold α that `alpha_margin` sets never falls below this."
    )
    query_best_predicted: bool = choice(
        True, False, help="Each generation also trains its new cell with the best prediction."
    )


@dataclass(frozen=True)
class SuALSSettings(NetworkSettings):
    """The settings of SuALS. The incumbent is the cell whose neighbours are being tried."""

    delta: float = number(0.6, 0, help=_DELTA)
    k: float = number(1.2, 1, help=_K)
    n_min: int = number(20, 1, help=_N_MIN)
    initial: int = number(10, 1, help=_INITIAL)
    max_true: int = number(
        3, 1, help="Up to this many random neighbours are trained before any is predicted."
    )
    num_pred: int = number(
        10, 1, help="If none of those is better, this many further neighbours are predicted."
    )
    max_true_from_pred: int = number(
        5, 1, help="Up to this many of the predicted neighbours are trained, the best first."
    )
    revisit: bool = choice(
        False, True, help="The search may return to a cell whose neighbours it has tried before."
    )


@dataclass(frozen=True)
class SuBOSettings(Settings):
    """The settings of SuBO. On a space with ranges, it starts with 8 cells and explores by 1."""

    initial: int = number(4, 1, help=_INITIAL)
    exploration: float = number(
        3.0, 0, help="This multiplies the model's uncertainty. Fronts and limits take at most 1."
    )
    parents: int = number(
        4, 1, help="The neighbours of this many of the best cells become candidates."
    )
    cost_weight: float = number(
        0.0, 0, help="Each doubling of training time lowers a log improvement by this."
    )


@dataclass(frozen=True)
class BananasSettings(Settings):
    """The settings of BANANAS."""

    initial: int = number(10, 1, help=_INITIAL)
    batch: int = number(10, 1, help="Each round trains this many cells.")
    networks: int = number(5, 2, help="The predictor is an ensemble of this many networks.")
    candidates: int = number(
        100, 1, help="Each round scores this many neighbours of the best cells."
    )


@dataclass(frozen=True)
class PoolSettings(Settings):
    """The settings that say which cells a pool holds, and how they become vectors."""

    encoding: str = choice(
        "cate",
        "adjacency",
        "paths",
        "truncated",
        "extended",
        help="This encoding turns the pool's cells into vectors.",
    )
    encoder: str = text("small", help=_ENCODER)
    readout: str = choice(
        "default",
        "mean",
        "last",
        help="A cell's vector is read as its encoder prefers, from all nodes, or from the last.",
    )
    subset: str = choice("all", "six-vertices", help="The pool of the space 101 holds these cells.")
    darts_cells: int = number(
        1_000_000, 1, 10_000_000, help="The pool of the space 301 is a sample of this many cells."
    )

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

    neighbours: int = number(100, 2, help="A move leads to one of this many nearest vectors.")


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

    predictor: str = choice(
        "dngo", "neural", "gp", "linear", help="This predictor scores the pool's vectors."
    )
    initial: int = number(16, 2, help=_INITIAL)
    batch: int = number(5, 1, help="Each round trains this many of the most promising cells.")
    local: int = number(
        0, 0, help="Each round also trains the nearest untried neighbour of this many best cells."
    )
    patience: int = number(
        20, 1, help="It restarts once this many rounds have found no better cell."
    )
    scored: int = number(
        50_000, 1, help="Each round scores this many vectors, beside the last round's best."
    )
