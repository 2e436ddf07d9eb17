"""The local search of the paper's authors on NAS-Bench-101, which explains their Figure 17.

It walks over *graphs* of seven vertices that are never pruned, each held as a vector of the space.
Many moves change only a part that lies on no path from input to output, and so lead to a known
cell. Such parts also use up the nine edges that a graph may have.
"""

from itertools import product
from typing import NamedTuple, Never

import numpy as np

from simnas.algorithms.base import Steps, Stepwise
from simnas.algorithms.cautious import Cautious
from simnas.algorithms.settings import UnprunedSearchSettings
from simnas.spaces.base import Cell, Space
from simnas.spaces.nb101.graph import EDGE_GENES, MAX_EDGES, OPERATION_COUNT
from simnas.spaces.nb101.space import Space101
from simnas.support.arrays import Floats
from simnas.support.errors import InputError


class Graph(NamedTuple):
    """An unpruned graph's genes, and the cell that is left of it after pruning."""

    vector: Floats
    cell: Cell


class UnprunedLocalSearch(Cautious, Stepwise):
    """Climbs from the best of some random graphs, and starts again at each local optimum."""

    space: Space101

    def __init__(
        self, space: Space, rng: np.random.Generator, settings: UnprunedSearchSettings
    ) -> None:
        if not isinstance(space, Space101):
            raise InputError(f"ls-unpruned needs the space 101; use ls for {space.title}")
        super().__init__(space, rng)
        self.settings = settings

    def steps(self) -> Steps[Never]:
        while True:
            known_at_start = len(self.values)
            graphs = self.starting_graphs()
            merits = yield [graph.cell for graph in graphs]
            incumbent: Graph | None = graphs[int(np.argmax(merits))]
            while incumbent is not None and not self.unused:
                incumbent = yield from self.improve(incumbent)
            if len(self.values) == known_at_start:  # A random cell keeps the search moving.
                yield self.random_cells(1)

    def starting_graphs(self) -> list[Graph]:
        """Return the graphs of a warm start's best cells, then random feasible ones."""
        space, count = self.space, self.settings.initial
        graphs = [Graph(space.vector(cell, self.rng), cell) for cell in self.warm_cells(count)]
        while len(graphs) < count:
            graphs += self.feasible(self.rng.random((1, space.dimensions)))
        return graphs

    def improve(self, incumbent: Graph) -> Steps[Graph | None]:
        """Try the feasible moves in random order. Return the first better graph, or None."""
        for graph in self.feasible(self.rng.permutation(moves(incumbent.vector))):
            (merit,) = yield from self.train_unless_risky([graph.cell])
            if merit > self.values[incumbent.cell]:
                return graph
        return None

    def feasible(self, vectors: Floats) -> list[Graph]:
        """Return the graphs of those rows that have a cell and keep to the limit on edges."""
        if self.settings.edge_limit == "before-pruning":
            edge_counts = (vectors[:, :EDGE_GENES] > 0.5).sum(axis=1)
            vectors = vectors[edge_counts <= MAX_EDGES]
        cells = self.space.decode_many(vectors)
        graphs = map(Graph, vectors, cells)
        return [graph for graph in graphs if graph.cell is not None]


def moves(vector: Floats) -> Floats:
    """Return a row for each of 241 moves: 21 flip an edge, 10 change an operation, 210 do both."""
    edges, operations = vector[:EDGE_GENES], vector[EDGE_GENES:]
    wirings = [edges, *np.where(np.eye(EDGE_GENES, dtype=bool), 1 - edges, edges)]
    labellings = [operations]
    for vertex, thirds in product(range(len(operations)), range(1, OPERATION_COUNT)):
        changed = operations.copy()
        changed[vertex] = (changed[vertex] + thirds / OPERATION_COUNT) % 1
        labellings.append(changed)
    _unchanged, *moved = map(np.concatenate, product(wirings, labellings))
    return np.array(moved)
