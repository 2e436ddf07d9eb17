"""Tells the bulk of a metric's values from the few very bad ones that would swamp it."""

import numpy as np

from simnas.support.arrays import Floats

_FENCE = 3  # A value that lies this many spreads beyond the bulk is an outlier.
_LEAP = 100  # So is every value past a gap that is this many times the spread before it.


def usual_span(costs: Floats) -> tuple[float, float]:
    """Return the least of some finite costs, and the greatest that is no outlier."""
    costs = _before_a_leap(np.sort(costs))
    best, bulk = np.quantile(costs, [0, 0.8])
    worst = costs[costs <= bulk + _FENCE * (bulk - best)].max() if bulk > best else costs.max()
    return float(best), float(worst)


def _before_a_leap(costs: Floats) -> Floats:
    """Return ascending costs up to a huge gap, if most of them lie before it."""
    spreads = costs[:-1] - costs[0]
    leaps = np.flatnonzero((np.diff(costs) > _LEAP * spreads) & (spreads > 0))
    late = leaps[leaps >= len(costs) // 2]
    return costs[: late[0] + 1] if len(late) else costs
