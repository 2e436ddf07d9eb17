"""Every search method by name. Adding a method means adding one record to `METHODS`.

A method has two sets of settings. The paper's assume accuracies from 0 to 1, and the defaults are
free of the objective's scale.
"""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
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
from simnas.algorithms.goal import Goal
from simnas.algorithms.method_record import Method
from simnas.algorithms.optuna_peer import optuna_method
from simnas.algorithms.own_classes import OwnClass, algorithm_class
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
    PoolRandomSettings,
    RegularizedEvolutionSettings,
    Settings,
    SuADESettings,
    SuALSSettings,
    SuBOSettings,
    UnprunedSearchSettings,
)
from simnas.algorithms.subo import SuBO
from simnas.algorithms.unpruned import UnprunedLocalSearch
from simnas.encoding import encode, jaccard
from simnas.spaces.base import Space
from simnas.suade import SuADE
from simnas.suals import SuALS
from simnas.support.errors import InputError, unknown
from simnas.support.fingerprints import fingerprint
from simnas.support.users_code import load_object

DEFAULT_ALGORITHM = "subo"

_log = logging.getLogger("simnas")

_OPTUNA = "optuna:"
_COST_WEIGHT = 0.1
_ENCODER_SETTINGS = ("encoder", "readout")
# The typical length of a move is measured on this many random cells, and moves from each.
_PROBED_CELLS, _PROBED_MOVES = 20, 5


def _network_defaults(settings: NetworkSettings, space: Space) -> Settings:
    """Work on ranks, and widen the radius δ until a typical move leads to a neighbour."""
    delta = max(settings.delta, _median_length_of_a_move(space))
    return settings.updated({"ranks": True, "delta": delta})


def _suade_defaults(settings: SuADESettings, space: Space) -> Settings:
    """Also start from the best cell's neighbours, if the space can turn cells into vectors."""
    defaults = _network_defaults(settings, space)
    rng = np.random.default_rng(0)
    if space.vector(space.sample(rng), rng) is None:
        return defaults
    return defaults.updated({"initialisation": "neighbours"})


def _median_length_of_a_move(space: Space) -> float:
    """Return the Jaccard distance within which half of all one-step changes stay."""
    rng = np.random.default_rng(0)
    lengths: list[float] = []
    for _ in range(_PROBED_CELLS):
        cell = space.sample(rng)
        neighbours = islice(space.shuffled_neighbours(cell, rng), _PROBED_MOVES)
        codes = encode(space, [cell, *neighbours])
        lengths += jaccard(codes[:1], codes[1:])[0].tolist()
    if not lengths:
        return 0.0
    return float(np.quantile(lengths, 0.5, method="higher"))


def _subo_defaults(settings: SuBOSettings, space: Space) -> Settings:
    """A model needs more results to tell which of several ranges matter."""
    return settings.updated({"initial": 8}) if space.has_ranges else settings


def _weigh_cost(settings: SuBOSettings) -> Settings:
    """Make SuBO prefer cells that train quickly, unless a price of time is set already."""
    if settings.cost_weight:
        return settings
    return settings.updated({"cost_weight": _COST_WEIGHT})


def _suade(label: str, settings: SuADESettings) -> Method:
    on_301 = {"initialisation": "neighbours", "alpha_margin": 0.0025, "alpha_floor": 0.94}
    return Method(label, SuADE, settings, {"301": on_301}, adapt_to_space=_suade_defaults)


def _suals(label: str, settings: SuALSSettings) -> Method:
    on_301 = {"revisit": True}
    return Method(label, SuALS, settings, {"301": on_301}, adapt_to_space=_network_defaults)


# The first four have the "Used" settings of the paper's Table 4. SuALS's records also fix the
# settings that their predictor never reads, as a journal resumes exactly only if all are equal.
METHODS = {
    "suade-wa": _suade("SuADE-WA", SuADESettings(predictor="wa", delta=0.4, k=1.4)),
    "suade-rg": _suade("SuADE-RG", SuADESettings(predictor="rg", delta=0.4, n_min=25)),
    "suals-wa": _suals("SuALS-WA", SuALSSettings(predictor="wa", delta=0.6, k=1.2, n_min=25)),
    "suals-rg": _suals("SuALS-RG", SuALSSettings(predictor="rg", delta=0.6, n_min=20, k=1.4)),
    "suade-gp": _suade("SuADE-GP", SuADESettings(predictor="gp", delta=0.4)),
    "suals-gp": _suals("SuALS-GP", SuALSSettings(predictor="gp", delta=0.6, k=1.4, n_min=25)),
    "subo": Method(
        "SuBO", SuBO, SuBOSettings(), adapt_to_space=_subo_defaults, adapt_to_seconds=_weigh_cost
    ),
    "rs": Method("Random search", RandomSearch, Settings()),
    "ls": Method("Local search", LocalSearch, LocalSearchSettings()),
    "ls-unpruned": Method("Unpruned local search", UnprunedLocalSearch, UnprunedSearchSettings()),
    "de": Method("Differential evolution", DifferentialEvolution, DESettings()),
    "re": Method("Regularized evolution", RegularizedEvolution, RegularizedEvolutionSettings()),
    "bananas": Method("BANANAS", Bananas, BananasSettings()),
    "dngo": Method("DNGO", DNGO, DNGOSettings(encoding="adjacency")),
    "cate-dngo": Method("CATE-DNGO", DNGO, DNGOSettings()),
    "cate-dngo-ls": Method("CATE-DNGO-LS", DNGO, DNGOSettings(local=5)),
    "cate-ls": Method("CATE-LS", in_encoding(LocalSearch), PoolLocalSearchSettings()),
    "cate-re": Method("CATE-RE", in_encoding(RegularizedEvolution), PoolEvolutionSettings()),
    "cate-rs": Method("CATE-RS", in_encoding(RandomSearch), PoolRandomSettings()),
}


MethodSpec = str | type[Algorithm] | Method
"""A name in `METHODS`, "optuna:NAME", "file.py:Class", "module:Class", a class, or a record."""


def method(spec: MethodSpec) -> Method:
    """Return the record of the method that a user means, or say why there is none."""
    if isinstance(spec, Method):
        return spec
    if not isinstance(spec, str):
        return _own_method(spec)
    if spec in METHODS:
        return METHODS[spec]
    if spec.startswith(_OPTUNA):
        return optuna_method(spec.removeprefix(_OPTUNA))
    if spec.endswith(".py"):
        raise InputError(f"say which class of the file is the algorithm, as in {spec}:Mine")
    if ":" in spec:
        return _own_method(load_object(spec))
    raise unknown("algorithm", spec, METHODS)


def lasting_name(spec: MethodSpec) -> str:
    """Return the name that a journal stores. A class's is the same wherever it is loaded from."""
    if isinstance(spec, str) and (spec in METHODS or spec.startswith(_OPTUNA)):
        return spec
    return method(spec).label


def _own_method(thing: object) -> Method:
    """Return the record of a user's class. A subclass of a built-in one takes over its record."""
    cls = algorithm_class(thing)
    parents = (item for base in cls.__mro__ for item in METHODS.values() if item.build is base)
    parent = next(parents, None)
    own = OwnClass(cls, parent.settings if parent else None)
    record = Method(cls.__name__, own.build, own.settings(), code=fingerprint(cls))
    if parent is None or not isinstance(record.settings, type(parent.settings)):
        return record
    return replace(
        parent, label=record.label, build=record.build, settings=record.settings, code=record.code
    )


def paper_settings(
    spec: MethodSpec, space: str, changes: Mapping[str, Any] | None = None
) -> Settings:
    """Return the paper's settings for the space with that name, with any `changes` on top."""
    record = method(spec)
    return record.settings.updated({**record.paper_changes.get(space, {}), **(changes or {})})


def default_settings(spec: MethodSpec, space: Space) -> Settings:
    """Return settings that fit the space and do not depend on the objective's scale."""
    record = method(spec)
    return record.adapt_to_space(record.settings, space)


def choose_settings(
    spec: MethodSpec,
    space: Space,
    choice: str | Mapping[str, Any] | None,
    changes: Mapping[str, Any],
) -> Settings:
    """Return the settings that a user asked for, with `changes` on top.

    `choice` is "paper" for the paper's settings, None for the defaults, or changes to the defaults.
    """
    if choice == "paper":
        usual, listed = paper_settings(spec, space.name), {}
    elif choice is None or isinstance(choice, Mapping):
        usual, listed = default_settings(spec, space), dict(choice or {})
    else:
        raise InputError(f'settings are "paper" or a dict of changes, not {choice!r}')
    settings = usual.updated({**listed, **changes})
    # A dict may be the whole settings of an earlier search, so only what it changes was asked for.
    changed = [key for key in listed if getattr(settings, key) != getattr(usual, key)]
    _check_effect(settings, space, [*changed, *changes])
    return settings


def _check_effect(settings: Settings, space: Space, asked_for: Iterable[str]) -> None:
    """Refuse an encoder that would not be used, and warn of any other setting without effect.

    The others are let through, so that one set of keywords can serve several methods.
    """
    needs = settings.without_effect(space.name)
    for name in filter(needs.__contains__, asked_for):
        if name in _ENCODER_SETTINGS:
            raise InputError(f"{name} needs {needs[name]}; add that, or leave out {name}")
        _log.warning("The setting %s has no effect here, as it needs %s.", name, needs[name])


def for_budget(spec: MethodSpec, settings: Settings, in_seconds: bool) -> Settings:
    """Return the settings adapted to the kind of budget, which is seconds or else queries."""
    return method(spec).adapt_to_seconds(settings) if in_seconds else settings


def make_algorithm(
    spec: MethodSpec, space: Space, seed: int, settings: Settings, goal: Goal | None = None
) -> Algorithm:
    """Return a new search by that method, all of whose randomness comes from `seed`.

    A method that cannot take the goal's objectives is refused.
    """
    record = method(spec)
    algorithm = record.build(space, np.random.default_rng(seed), settings)
    if goal is None:
        return algorithm
    if goal.objectives > 1 and not algorithm.takes_several_objectives:
        raise InputError(
            f"{record.label} cannot search on several objectives; use one of "
            f"{names_of_those_that('takes_several_objectives')}, or turn all objectives but one "
            "into limits. A class of your own says that it can by takes_several_objectives = True"
        )
    algorithm.goal = goal
    return algorithm


def names_of_those_that(ability: str) -> str:
    """Return the names of the built-in methods whose class has that attribute set."""
    able = [name for name, record in METHODS.items() if getattr(record.build, ability, False)]
    return ", ".join(map(repr, able))
