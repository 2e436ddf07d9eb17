"""Finds configurations that would repeat each other's runs, so that each run is made once.

RG fits a line only around an anchor with `n_min` points. A run that never had such an anchor has
none for a greater `n_min` either, and so is the same run. On the paper's grid, most runs are.
"""

from collections.abc import Iterable
from dataclasses import replace

from simnas.algorithms.settings import NetworkSettings
from simnas.experiments.methods import ComparedMethod
from simnas.experiments.run_record import Run
from simnas.search.budget import Budget
from simnas.spaces.base import Space

Family = tuple[ComparedMethod, ...]
"""Methods that differ only in RG's `n_min`, from the least to the greatest, or just one."""


def families(methods: Iterable[ComparedMethod], space: Space, budget: Budget) -> list[Family]:
    """Put each method into one family."""
    members: dict[object, list[tuple[int, ComparedMethod]]] = {}
    for method in methods:
        configuration, settings = method.configuration, method.settings(space, budget)
        has_network = isinstance(settings, NetworkSettings) and not configuration.code
        if not (has_network and vars(settings)["predictor"] == "rg"):
            members[method] = [(0, method)]
            continue
        all_but_n_min = (
            settings.updated({"n_min": 1}),
            replace(configuration, changes=(), followed=configuration.is_followed),
            method.stopper,
        )
        members.setdefault(all_but_n_min, []).append((vars(settings)["n_min"], method))
    return [
        tuple(method for _, method in sorted(family, key=lambda member: member[0]))
        for family in members.values()
    ]


def holds_for_greater_n_min(run: Run) -> bool:
    """Return whether the rest of the run's family would make the very same run."""
    return run.fallback_share == 1
