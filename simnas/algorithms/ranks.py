"""Ranks for the similarity network, with which WA and RG do not depend on the values' scale."""

import numpy as np

from simnas.support.arrays import Floats, with_room

_FIRST_ROOM = 256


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
