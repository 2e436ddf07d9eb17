"""What a table's means say about several objectives and limits: who qualifies, and the front."""

from collections.abc import Mapping, Sequence

import numpy as np

from simnas.support.aims import Limit
from simnas.support.arrays import Flags, Floats
from simnas.support.disk_cache import Arrays
from simnas.support.errors import InputError


def qualifying(
    means: Mapping[str, Floats], objectives: Sequence[str], limits: Mapping[str, Limit]
) -> Flags:
    """Say of each cell whether it has every objective, and is within every limit."""
    qualifies = np.logical_and.reduce([np.isfinite(means[name]) for name in (*objectives, *limits)])
    if not qualifies.any():
        raise InputError(f"no cell has all of {', '.join([*objectives, *limits])}; name others")
    for name, (low, high) in limits.items():
        values = means[name][qualifies]
        if low is not None:
            qualifies &= means[name] >= low
        if high is not None:
            qualifies &= means[name] <= high
        if not qualifies.any():
            raise InputError(
                f"no cell is within the limit on {name}, which runs from {values.min():g} to "
                f"{values.max():g}; loosen it"
            )
    return qualifies


def front_arrays(merits: Floats, qualifies: Flags) -> Arrays:
    """Return the arrays that fronts are judged by, given a row of merits for each cell.

    `percentiles` holds, for each cell and objective, the share of the qualifying cells that are no
    better. It is 0 for a cell that does not qualify. `front` holds the cells that no other beats
    in every objective, with one cell for each distinct row of merits.
    """
    import moocore

    percentiles = np.zeros(merits.shape)
    for objective, column in enumerate(merits[qualifies].T):
        no_better = np.sort(column).searchsorted(column, side="right")
        percentiles[qualifies, objective] = no_better / len(column)
    front = np.flatnonzero(moocore.is_nondominated(percentiles, maximise=True))
    return {"percentiles": percentiles, "front": front[np.argsort(percentiles[front, 0])]}


def hypervolume(percentiles: Floats) -> float:
    """Return the share of the unit cube that lies below one of those points in every objective."""
    import moocore

    return float(moocore.hypervolume(percentiles, ref=0, maximise=True))
