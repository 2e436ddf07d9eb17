"""Finds configurations that would repeat each other's runs, so that each run is made once.

RG fits a line only around an anchor with `n_min` points. A run that never had such an anchor has
none for a greater `n_min` either, and so is the same run. On the paper's grid, most runs are.
"""

from collections.abc import Iterable
from dataclasses import replace

from simnas.algorithms.settings import NetworkSettings
from simnas.experiments.contenders import Contender
from simnas.experiments.run_record import Run
from simnas.search.budget import Budget
from simnas.spaces.base import Space

Family = tuple[Contender, ...]
"""Contenders that differ only in RG's `n_min`, from the least to the greatest, or just one."""


def families(contenders: Iterable[Contender], space: Space, budget: Budget) -> list[Family]:
    """Put each contender into one family."""
    members: dict[object, list[tuple[int, Contender]]] = {}
    for contender in contenders:
        configuration, settings = contender.configuration, contender.settings(space, budget)
        has_network = isinstance(settings, NetworkSettings) and not configuration.code
        if not (has_network and vars(settings)["predictor"] == "rg"):
            members[contender] = [(0, contender)]
            continue
        all_but_n_min = (
            settings.updated({"n_min": 1}),
            replace(configuration, changes=(), followed=configuration.is_followed),
            contender.stopper,
        )
        members.setdefault(all_but_n_min, []).append((vars(settings)["n_min"], contender))
    return [
        tuple(contender for _, contender in sorted(family, key=lambda member: member[0]))
        for family in members.values()
    ]


def holds_for_greater_n_min(run: Run) -> bool:
    """Return whether the rest of the run's family would make the very same run."""
    return run.fallback_share == 1
