"""SuALS: surrogate-assisted local search. Line numbers are those of the paper's Algorithm 1."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import filterfalse, islice
from typing import Never

import numpy as np

from simnas.algorithms.base import Steps
from simnas.algorithms.settings import SuALSSettings
from simnas.algorithms.surrogate_assisted import SurrogateAssisted
from simnas.network import PREDICTED, TRUE, remove_node
from simnas.spaces.base import Cell, Space


class SuALS(SurrogateAssisted):
    def __init__(self, space: Space, rng: np.random.Generator, settings: SuALSSettings) -> None:
        super().__init__(space, rng, settings)
        self.settings = settings
        self.eligible: dict[int, float] = {}  # the true nodes that may yet become the incumbent
        self.ranking: list[tuple[float, int]] = []  # a heap of those and former ones, best first

    def steps(self) -> Steps[Never]:
        while True:
            incumbent = yield from self.start()  # lines 2-5
            while incumbent is not None and not self.unused:  # line 6; the driver ends it
                better = yield from self.improve(incumbent)
                if not self.settings.revisit:
                    self.eligible.pop(incumbent, None)
                incumbent = self.next_best_true(incumbent) if better is None else better  # 34-40

    def start(self) -> Steps[int | None]:
        """Query random cells and return the best. A search with no incumbent left restarts here."""
        self.take_in_warm_start()
        cells = self.starting_cells(self.settings.initial)  # line 2
        nodes, distances = self.solutions.admit(cells, merge_twins=False)
        self.network.add_typed(distances, TRUE)  # line 4
        yield from self.query_accuracy(nodes)  # line 3
        return self.next_best_true(None)  # line 5

    def improve(self, incumbent: int) -> Steps[int | None]:
        """Lines 7-33 for one incumbent: the first better neighbour, or None."""
        settings, to_beat = self.settings, self.eligible[incumbent]
        neighbours = self.space.shuffled_neighbours(self.solutions.cells[incumbent], self.rng)
        moves = filterfalse(self.solutions.is_known, neighbours)

        for _ in range(settings.max_true):  # line 7
            nodes = self.add_new_neighbours(moves, 1, TRUE)  # lines 8-10
            if not nodes:
                del self.eligible[incumbent]  # it has nothing more to offer
                return None
            (value,) = yield from self.query_accuracy(nodes)  # lines 11-13
            if value > to_beat:  # line 34
                return nodes[0]

        set_pred = self.add_new_neighbours(moves, settings.num_pred, PREDICTED)  # lines 18-23
        set_pred = self.without_isolated(set_pred)
        for queried in range(min(settings.max_true_from_pred, len(set_pred))):  # line 37
            if queried == 0 or settings.predictor != "wa":  # WA ranks a batch once
                self.predictor.predict(self.network, set_pred)  # line 24
                set_pred = self.best_predicted(set_pred)
            node = set_pred.pop(0)  # lines 26-29
            (value,) = yield from self.query_accuracy([node])  # lines 30-31
            if value > to_beat:  # line 34
                return node
        return None

    def next_best_true(self, incumbent: int | None) -> int | None:
        """Line 38: the best eligible true node other than the incumbent."""
        while self.ranking and self.ranking[0][1] not in self.eligible:
            heappop(self.ranking)
        if not self.ranking or self.ranking[0][1] != incumbent:
            return self.ranking[0][1] if self.ranking else None
        own = heappop(self.ranking)
        runner_up = self.next_best_true(incumbent)
        heappush(self.ranking, own)
        return runner_up

    def add_new_neighbours(self, moves: Iterator[Cell], count: int, kind: int) -> list[int]:
        """randNewNeigh and updateNetw, for up to `count` cells that the network does not hold."""
        nodes: list[int] = []
        while len(nodes) < count and (batch := list(islice(moves, count - len(nodes)))):
            _, distances = self.solutions.admit_unknown(batch)
            nodes += self.network.add_typed(distances, kind)
        return nodes

    def without_isolated(self, nodes: list[int]) -> list[int]:
        """Drop the candidates without an edge: nothing can be predicted for them."""
        linked = []
        for node in nodes:
            if self.network.degrees[node]:
                linked.append(node)
            else:
                remove_node(self.network.graph, node)
                self.solutions.forget([node])
        return linked

    def note_true(self, node: int, value: float) -> None:
        self.eligible[node] = value
        heappush(self.ranking, (-value, node))
