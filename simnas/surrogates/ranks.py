"""Ranks of values, with which a predictor does not depend on the objective's scale."""

import numpy as np
from scipy.special import ndtri

from simnas.support.arrays import Floats, with_room

_TAIL = 0.05  # Normal scores leave out this share of the distribution at each end.
_FIRST_ROOM = 256


def percentiles(values: Floats) -> Floats:
    """Return, for each value, the share of the values below it. Equal ones count half."""
    ordered = np.sort(values)
    below = ordered.searchsorted(values, "left")
    below_or_equal = ordered.searchsorted(values, "right")
    return (below + below_or_equal) / (2 * len(values))


def normal_scores(values: Floats) -> Floats:
    """Return numbers in the same order as the values, spread like a standard normal sample."""
    return ndtri(_TAIL + (1 - 2 * _TAIL) * percentiles(values))


class NormalScores:
    """Puts any values on the scale on which a sample of them is spread like a standard normal."""

    def __init__(self, sample: Floats) -> None:
        known = sample[np.isfinite(sample)]
        self._values, places = np.unique(known, return_index=True)
        self._scores = normal_scores(known)[places]

    def of(self, values: Floats | float) -> Floats:
        """Return their scores, with 0 for NaN. Values beyond the sample's keep their order."""
        known, scores = self._values, self._scores
        if len(known) < 2:
            return np.zeros(np.shape(values))
        # Each end goes on at the slope of the fifth of the sample next to it, but levels off.
        inner = max(len(known) // 5, 1)
        with np.errstate(over="ignore", invalid="ignore"):
            above = np.maximum(values - known[-1], 0) / (known[-1] - known[-1 - inner])
            below = np.maximum(known[0] - values, 0) / (known[inner] - known[0])
            return np.nan_to_num(np.interp(values, known, scores) + np.tanh(above) - np.tanh(below))


class Ranks:
    """The percentiles of a network's true nodes, kept up to date as results come in."""

    def __init__(self) -> None:
        self._known: set[int] = set()
        self._rows = np.empty((_FIRST_ROOM, 3))
        """Each row holds a node, its value, and how many values it beats. A tie counts half."""

    def add(self, node: int, value: float) -> None:
        """Rank a node's value among the others, unless the node is ranked already."""
        if node in self._known:
            return
        count = len(self._known)
        self._known.add(node)
        self._rows = with_room(self._rows, count + 1, count)
        _, values, beaten = self._rows[:count].T
        wins_over_new = np.where(values == value, 0.5, values > value)
        beaten += wins_over_new  # This is a view, so the rows change.
        self._rows[count] = node, value, count - wins_over_new.sum()

    def write(self, values: Floats) -> None:
        """Put each node's rank, between 0 and 1, at its place in `values`."""
        nodes, _, beaten = self._rows[: len(self._known)].T
        values[nodes.astype(np.int64)] = (beaten + 0.5) / max(len(nodes), 1)
