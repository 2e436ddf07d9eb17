"""Percentile ranks of the true nodes' values, which do not depend on the objective's scale."""

import numpy as np

from simnas.support.arrays import Floats, with_room


class Ranks:
    def __init__(self) -> None:
        self._known: set[int] = set()
        self._rows = np.empty((256, 3))  # a node, its value, and how many values it beats

    def add(self, node: int, value: float) -> None:
        if node in self._known:
            return
        count = len(self._known)
        self._known.add(node)
        self._rows = with_room(self._rows, count + 1, count)
        _, values, beaten = self._rows[:count].T
        wins = (values > value) + 0.5 * (values == value)
        beaten += wins
        self._rows[count] = node, value, count - wins.sum()

    def write(self, values: Floats) -> None:
        """Put each node's rank, between 0 and 1, at its place in `values`."""
        nodes, _, beaten = self._rows[: len(self._known)].T
        values[nodes.astype(np.int64)] = (beaten + 0.5) / max(len(nodes), 1)
