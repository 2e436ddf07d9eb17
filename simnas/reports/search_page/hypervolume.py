"""How the front grew: the volume of all that its trials beat, up to a reference point."""

from typing import NamedTuple

import moocore
import numpy as np

from simnas.reports.search_page.outliers import usual_span
from simnas.search.views.snapshot import Snapshot
from simnas.support.aims import SIGNS
from simnas.support.arrays import Floats

_MARGIN = 0.1  # Without it, the trials at the ends of the front would add no volume.


class Hypervolume(NamedTuple):
    shares: Floats
    """After each trial, the share of the box from the best values to the reference point."""
    reference: dict[str, float]
    """Each objective's worst value within the limits, outliers apart, and a margin beyond that."""


def hypervolume_of(snapshot: Snapshot) -> Hypervolume | None:
    """Return the hypervolume by trial, or None unless there is a front of several objectives."""
    if len(snapshot.objectives) < 2 or not snapshot.front:
        return None
    signs = np.array([-SIGNS[direction] for direction in snapshot.objectives.values()])
    costs = signs * np.column_stack([snapshot.values_of(name) for name in snapshot.objectives])
    places = np.flatnonzero(snapshot.flags(snapshot.ranking))
    best, worst = np.transpose([usual_span(column) for column in costs[places].T])
    sides = (1 + _MARGIN) * np.where(worst > best, worst - best, np.where(best, abs(best), 1))
    shares, front = np.zeros(len(costs)), np.empty((0, len(signs)))
    for place, point in zip(places, (costs[places] - best) / sides, strict=True):
        if not (front <= point).all(axis=1).any():
            front = moocore.filter_dominated(np.vstack([front, point]))
            shares[place:] = moocore.hypervolume(front, ref=np.ones(len(signs)))
    reference = (signs * (best + sides)).tolist()
    return Hypervolume(shares, dict(zip(snapshot.objectives, reference, strict=True)))
