"""SuALS: surrogate-assisted local search (the paper's Algorithm 1).

It trains a few neighbours of a good cell. If none is better, it predicts more of them and trains
the most promising. Here it finds the best of 512 cells in 100 trainings:

>>> import numpy as np
>>> from simnas.algorithms.settings import SuALSSettings
>>> from simnas.spaces.categorical import CategoricalSpace
>>> space = CategoricalSpace({"depth": range(8), "width": range(8), "heads": range(8)})
>>> def accuracy(cell):
...     return 1 - (abs(cell["depth"] - 3) + abs(cell["width"] - 5) + cell["heads"]) / 100
>>> search = SuALS(space, np.random.default_rng(0), SuALSSettings(delta=0.6))
>>> for _ in range(100):
...     cell = search.propose()
...     search.observe(cell, accuracy(cell))
>>> search.best_cells(1)
[<cell depth=3 width=5 heads=0>]
"""

from heapq import heappop, heappush
from typing import Never

import numpy as np

from simnas.algorithms.base import Steps
from simnas.algorithms.settings import AVERAGES, SuALSSettings
from simnas.algorithms.solutions import Neighbours
from simnas.algorithms.surrogate_assisted import SurrogateAssisted
from simnas.network import PREDICTED, TRUE, best_first, remove_node
from simnas.spaces.base import Space
from simnas.support.arrays import Ints


class SuALS(SurrogateAssisted):
    """The search itself. Names such as `set_pred`, and the line numbers, are the paper's.

    The incumbent is the node whose neighbours are being tried.
    """

    def __init__(
        self, space: Space | str, rng: np.random.Generator, settings: SuALSSettings
    ) -> None:
        super().__init__(space, rng, settings)
        self.settings = settings
        self.eligible: dict[int, float] = {}
        """The merit of each true node that may yet become the incumbent."""
        self.ranking: list[tuple[float, int]] = []
        """A heap of (-merit, node), so the best is on top. Some are no longer eligible."""

    def steps(self) -> Steps[Never]:
        """Run Algorithm 1 until the driver stops, and restart whenever no incumbent is left."""
        while True:
            incumbent = yield from self.start()  # lines 2-5
            while incumbent is not None and not self.unused:  # line 6
                better = yield from self.improve(incumbent)
                if not self.settings.revisit:
                    self.eligible.pop(incumbent, None)
                # Lines 34-40 move to the better neighbour, or else to the next best true node.
                incumbent = self.next_best_true(incumbent) if better is None else better

    def start(self) -> Steps[int | None]:
        """Train some starting cells, and return the best eligible node (lines 2-5)."""
        self.take_in_warm_start()
        cells = self.starting_cells(self.settings.initial)  # line 2
        nodes = self.add_true_nodes(cells)  # line 4
        yield from self.query_accuracy(nodes)  # line 3
        return self.next_best_true(None)  # line 5

    def improve(self, incumbent: int) -> Steps[int | None]:
        """Return the first neighbour found to beat the incumbent, or None (lines 7-33)."""
        settings, to_beat = self.settings, self.eligible[incumbent]
        moves = Neighbours(self.solutions, incumbent, self.rng)

        for _ in range(settings.max_true):  # line 7
            nodes = self.add_new_neighbours(moves, 1, TRUE)  # lines 8-10
            if not nodes:
                del self.eligible[incumbent]  # All its neighbours are known.
                return None
            (value,) = yield from self.query_accuracy(nodes)  # lines 11-13
            if value > to_beat:  # line 34
                return nodes[0]

        new = self.add_new_neighbours(moves, settings.num_pred, PREDICTED)  # lines 18-23
        set_pred = self.without_isolated(new)
        for queried in range(min(settings.max_true_from_pred, len(set_pred))):  # line 37
            if queried == 0 or settings.predictor not in AVERAGES:  # Those rank a batch only once.
                untrained = set_pred[queried:]
                self.predictor.update(self.network, untrained)  # line 24
                best_first(self.network.graph.nodes, untrained)
            node = set_pred.item(queried)  # lines 26-29
            (value,) = yield from self.query_accuracy([node])  # lines 30-31
            if value > to_beat:  # line 34
                return node
        return None

    def next_best_true(self, incumbent: int | None) -> int | None:
        """Return the best eligible true node other than the incumbent, if any (line 38)."""
        while self.ranking:
            _, best = self.ranking[0]
            if best not in self.eligible:
                heappop(self.ranking)
            elif best != incumbent:
                return best
            else:  # Look beneath the incumbent, and put it back.
                set_aside = heappop(self.ranking)
                runner_up = self.next_best_true(incumbent)
                heappush(self.ranking, set_aside)
                return runner_up
        return None

    def add_new_neighbours(self, moves: Neighbours, count: int, kind: int) -> range:
        """Add up to `count` cells from `moves` as nodes of that kind, and return those nodes.

        These are the paper's randNewNeigh and updateNetw. Known cells and their twins add no node.
        """
        network, first = self.network, self.network.size
        while (wanted := first + count - network.size) and (candidates := moves.candidates(wanted)):
            network.add_typed(self.solutions.admit_next(candidates, wanted), kind)
        return range(first, network.size)

    def without_isolated(self, nodes: range) -> Ints:
        """Return the nodes that have an edge, and remove the others, which cannot be predicted."""
        (linked,) = self.network.degrees[nodes.start : nodes.stop].nonzero()
        if len(linked) < len(nodes):
            isolated = [node for node in nodes if not self.network.degrees[node]]
            for node in isolated:
                remove_node(self.network.graph, node)
            self.solutions.forget(isolated)
        return linked + nodes.start

    def note_true(self, node: int, value: float) -> None:
        self.eligible[node] = value
        heappush(self.ranking, (-value, node))
