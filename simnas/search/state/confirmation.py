"""What the repeats of a cell, each with a new seed, say about it."""

from collections import defaultdict
from math import nan, sqrt
from statistics import fmean, stdev
from typing import NamedTuple

from simnas.search.state.history import History
from simnas.search.state.trial import Trial
from simnas.spaces.base import Cell


class Confirmation(NamedTuple):
    """The trial's own value is left out of the mean, since it was picked for being good."""

    trial: Trial
    mean: float
    low: float
    high: float
    """These bound the mean's 95% confidence interval. They are NaN with fewer than two repeats."""
    repeats: int
    failed: int
    within_limits: bool
    """Whether the repeats' mean metrics are."""


def confirmations(history: History) -> list[Confirmation]:
    """Return one for each cell that has been repeated, from the best.

    That is by the mean, among the cells within the limits that have failed least often.
    """
    ended: dict[Cell, list[Trial]] = defaultdict(list)
    for repeat in history.repeats.values():
        if repeat.state != "pending" and repeat.cell in history.by_cell:
            ended[repeat.cell].append(repeat)
    found = [_confirmation(history.by_cell[cell], ended[cell], history) for cell in ended]

    def standing(each: Confirmation) -> tuple[bool, float, float]:
        share_failed = each.failed / (each.failed + each.repeats)
        return (
            not each.within_limits,
            share_failed,
            -history.sign * each.mean if each.repeats else 0,
        )

    return sorted(found, key=standing)


def confirmed_best(history: History) -> Trial | None:
    """Return the best trial by its repeats, unless the search has since found a better value."""
    found, best = confirmations(history), history.best if history.repeats else None
    is_current = any(each.trial is best for each in found)
    return found[0].trial if is_current and found[0].within_limits else None


def _confirmation(trial: Trial, ended: list[Trial], history: History) -> Confirmation:
    from scipy.special import stdtrit  # A worker imports this package, and SciPy is slow to load.

    complete = [each for each in ended if each.value is not None]
    failed = len(ended) - len(complete)
    if not complete:
        return Confirmation(trial, nan, nan, nan, 0, failed, False)
    rows = list(map(history.numbers, complete))
    means = {name: fmean(_number(row.get(name)) for row in rows) for name in history.criteria.names}
    mean, count, margin = means[history.objective_name], len(complete), nan
    if count > 1:
        spread = stdev(_number(each.value) for each in complete)
        margin = float(stdtrit(count - 1, 0.975)) * spread / sqrt(count)
    is_within = history.criteria.is_within(means)
    return Confirmation(trial, mean, mean - margin, mean + margin, count, failed, is_within)


def _number(metric: object) -> float:
    return metric if isinstance(metric, int | float) else nan
