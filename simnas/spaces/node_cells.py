"""Cells with operations on their nodes, like NAS-Bench-101's, but of any operations and size.

A vector has a number, or *gene*, for each pair of nodes, which says whether an edge joins them, and
then one for the operation of each node between the input and the output. Graphs that differ only in
the numbering of their nodes, or in nodes that lead nowhere, are the same cell.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from simnas.spaces.base import Diagram, Gene, Space
from simnas.spaces.edge_cells import check_operation_names
from simnas.spaces.graph_measures import measure_count, measure_graph, operation_sets
from simnas.spaces.graph_text import Edges, check_operations, graph_text, parse_graph, pruned
from simnas.spaces.wording import degree_name, path_name
from simnas.support.arrays import Floats, Levels
from simnas.support.errors import InputError

MAX_NODES = 12
_EDGE_SURPLUS = 1.2  # Before pruning, a random graph has up to this many times `max_edges` edges.

# A node's place in a canonical order: the positions of its sources, and its operation.
_Placement = tuple[tuple[int, ...], str]


class NodeCell(NamedTuple):
    """A graph that is pruned and in canonical order, so that cells of the same shape are equal."""

    operations: tuple[str, ...]
    edges: Edges

    def diagrams(self) -> list[Diagram]:
        return [Diagram("", self.operations, [(a, b, "") for a, b in self.edges])]

    def __str__(self) -> str:
        return graph_text(self.operations, self.edges)


class NodeCellSpace(Space):
    """Acyclic graphs of up to `nodes` nodes, input and output included, and `max_edges` edges.

    Features, moves and text are those of the NAS-Bench-101 space.
    """

    def __init__(self, operations: Sequence[str], nodes: int, max_edges: int | None = None) -> None:
        check_operation_names(operations)
        if not (isinstance(nodes, int) and 3 <= nodes <= MAX_NODES):
            raise InputError(f"a cell has 3 to {MAX_NODES} nodes, not {nodes!r}")
        if max_edges is not None and not (isinstance(max_edges, int) and max_edges >= 2):
            raise InputError(f"max_edges must be a whole number from 2, not {max_edges!r}")
        self.operations, self.nodes = tuple(operations), nodes
        self._sets = operation_sets(len(operations))
        self._pairs = list(combinations(range(nodes), 2))
        self.max_edges = min(max_edges or len(self._pairs), len(self._pairs))
        self.dimensions = len(self._pairs) + nodes - 2
        # With fair coins, nearly every large graph would have too many edges.
        self._edge_chance = min(0.5, _EDGE_SURPLUS * self.max_edges / len(self._pairs))

    @property
    def identity(self) -> str:
        return f"{self.name} {self.operations} {self.nodes} {self.max_edges}"

    def parse(self, text: str) -> NodeCell:
        return parse_graph(text, self.title, self._checked_cell)

    def decode(self, vector: Floats) -> NodeCell | None:
        genes, kinds = list(vector), len(self.operations)
        edge_genes, operation_genes = genes[: len(self._pairs)], genes[len(self._pairs) :]
        threshold = 1 - self._edge_chance
        edges = tuple(
            pair for pair, gene in zip(self._pairs, edge_genes, strict=False) if gene > threshold
        )
        names = [self.operations[min(int(gene * kinds), kinds - 1)] for gene in operation_genes]
        return self._cell(("input", *names, "output"), edges)

    def vector(self, cell: NodeCell, rng: np.random.Generator) -> Floats:
        vector, last = rng.random(self.dimensions), len(cell.operations) - 1
        # In a vector the output is always the last of `nodes` nodes, however small the cell.
        edges = {(a, self.nodes - 1 if b == last else b) for a, b in cell.edges}
        for at, pair in enumerate(self._pairs):
            chance = self._edge_chance
            vector[at] = 1 - vector[at] * chance if pair in edges else vector[at] * (1 - chance)
        for at, name in enumerate(cell.operations[1:-1], len(self._pairs)):
            vector[at] = (self.operations.index(name) + vector[at]) / len(self.operations)
        return vector

    def genes(self) -> list[Gene]:
        """Return the edges, then the operations.

        Where edges are rarer than a fair coin's heads, their genes are continuous, since a sampler
        that took both options equally often would hardly find a feasible graph.
        """
        options = 2 if self._edge_chance == 0.5 else None
        edges = [Gene(f"edge {a}-{b}", options, ordered=options is None) for a, b in self._pairs]
        return edges + [
            Gene(f"operation {node}", len(self.operations), ordered=False)
            for node in range(1, self.nodes - 1)
        ]

    def neighbours(self, cell: NodeCell) -> list[NodeCell]:
        cells = dict.fromkeys(self._cell(*graph) for graph in self._moves(cell))
        return [other for other in cells if other is not None and other != cell]

    def features(self, cell: NodeCell) -> set[Hashable]:
        """Return each node's operation with its degrees, and the operations along each path."""
        names, edges = cell
        paths_to: list[set[tuple[str, ...]]] = [{()}]  # The input has only the empty path.
        features: set[Hashable] = set()
        for node, name in enumerate(names):
            sources = [source for source, target in edges if target == node]
            out_degree = sum(source == node for source, _ in edges)
            features |= {("in", name, len(sources)), ("out", name, out_degree)}
            if node > 0:
                paths_to.append({(*path, name) for source in sources for path in paths_to[source]})
        in_every_cell = {("in", "input", 0), ("out", "output", 0)}
        return (features | paths_to[-1]) - in_every_cell

    def feature_names(self, cell: NodeCell) -> list[str]:
        names = []
        for feature in self.features(cell):
            match feature:
                case (str(side), str(operation), int(degree)):
                    names.append(degree_name(operation, degree, side))
                case (*operations, "output"):
                    names.append(path_name(list(map(str, operations))))
        return sorted(names)

    def measures(self, cells: Sequence[NodeCell]) -> Levels:
        kinds = len(self.operations)
        levels = np.zeros((len(cells), measure_count(self._sets, kinds)), np.uint8)
        for row, (names, edges) in zip(levels, cells, strict=True):
            labels = [0, *(self.operations.index(name) + 1 for name in names[1:-1]), 0]
            sources = [sum(1 << a for a, b in edges if b == node) for node in range(len(names))]
            measure_graph(np.array(labels), np.array(sources), self._sets, kinds, row)
        return levels

    def _moves(self, cell: NodeCell) -> Iterator[tuple[tuple[str, ...], Edges]]:
        """Yield the graphs with one operation changed, one edge flipped or one node added.

        They are not yet pruned, and may be infeasible or repeat each other.
        """
        names, edges = cell
        last = len(names) - 1
        for node, name in product(range(1, last), self.operations):
            yield (*names[:node], name, *names[node + 1 :]), edges
        for a, b in product(range(last), range(1, last + 1)):
            if a == b:
                continue
            flipped = set(edges) ^ {(a, b)}
            yield names, tuple(sorted(flipped))
            if len(names) < self.nodes and len(edges) + 2 <= self.max_edges:
                # A new node between a and b takes the output's number, and the output the next.
                grown = tuple(
                    (source, last + 1 if target == last else target)
                    for source, target in (*edges, (last, b))
                )
                for name in self.operations:
                    yield (*names[:-1], name, "output"), (*grown, (a, last))

    def _cell(self, names: Sequence[str], edges: Edges) -> NodeCell | None:
        """Return the graph's cell, or None if it is infeasible."""
        try:
            return self._canonical(names, edges)
        except InputError:
            return None

    def _checked_cell(self, names: Sequence[str], edges: Edges) -> NodeCell:
        return self._canonical(check_operations(names, self.operations), edges)

    def _canonical(self, names: Sequence[str], edges: Edges) -> NodeCell:
        """Prune the graph, and order its nodes in a way that ignores how they were numbered.

        Of the nodes whose sources are all placed, the one with the least placement comes next.
        Where several tie, each order is followed until a later placement tells them apart.
        """
        live, kept = pruned(len(names), edges, self.nodes, self.max_edges)
        nodes = range(len(live))
        labels = [names[node] for node in live]
        sources = [frozenset(a for a, b in kept if b == node) for node in nodes]
        targets = [frozenset(b for a, b in kept if a == node) for node in nodes]
        tied_orders = [[0]]
        placed: list[_Placement] = [((), "input")]
        while len(placed) < len(live):
            # Tied nodes that also feed the same nodes are interchangeable, so one entry will do.
            options: dict[tuple[_Placement, frozenset[int], int], int] = {}
            for at, order in enumerate(tied_orders):
                for node in nodes:
                    if node not in order and sources[node].issubset(order):
                        positions = tuple(sorted(map(order.index, sources[node])))
                        options[(positions, labels[node]), targets[node], at] = node
            if not options:
                raise InputError("its edges form a cycle; remove one of them")
            least = min(placement for placement, _, _ in options)
            placed.append(least)
            tied_orders = [
                [*tied_orders[at], node]
                for (placement, _, at), node in options.items()
                if placement == least
            ]
        wiring = [(a, b) for b, (positions, _) in enumerate(placed) for a in positions]
        return NodeCell(tuple(name for _, name in placed), tuple(sorted(wiring)))
