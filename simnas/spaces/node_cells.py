"""Cells with operations on their nodes, like NAS-Bench-101's, but of any operations and size."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from simnas.spaces.base import Diagram, Space
from simnas.spaces.edge_cells import check_operation_names
from simnas.spaces.graph_measures import measure_count, measure_graph, operation_sets
from simnas.spaces.graph_text import Edges, check_operations, graph_text, parse_graph, pruned
from simnas.support.arrays import Floats, Levels
from simnas.support.errors import InputError

MAX_NODES = 12


class NodeCell(NamedTuple):
    """Pruned and in canonical order, so that isomorphic cells are equal."""

    operations: tuple[str, ...]
    edges: Edges

    def diagrams(self) -> list[Diagram]:
        return [Diagram("", self.operations, [(a, b, "") for a, b in self.edges])]

    def __str__(self) -> str:
        return graph_text(self.operations, self.edges)


class NodeCellSpace(Space):
    """DAGs of at most `nodes` nodes, input and output included, and at most `max_edges` edges.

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
        self._edge_chance = min(0.5, 1.2 * self.max_edges / len(self._pairs))

    @property
    def identity(self) -> str:
        return f"{self.name} {self.operations} {self.nodes} {self.max_edges}"

    def parse(self, text: str) -> NodeCell:
        return parse_graph(text, self.title, self._checked_cell)

    def decode(self, vector: Floats) -> NodeCell | None:
        genes, kinds = list(vector), len(self.operations)
        edges = (
            p for p, gene in zip(self._pairs, genes, strict=False) if gene > 1 - self._edge_chance
        )
        names = (
            self.operations[min(int(gene * kinds), kinds - 1)] for gene in genes[len(self._pairs) :]
        )
        return self._cell(("input", *names, "output"), tuple(edges))

    def vector(self, cell: NodeCell, rng: np.random.Generator) -> Floats:
        vector, last = rng.random(self.dimensions), len(cell.operations) - 1
        edges = {(a, self.nodes - 1 if b == last else b) for a, b in cell.edges}
        for at, pair in enumerate(self._pairs):
            chance = self._edge_chance
            vector[at] = 1 - vector[at] * chance if pair in edges else vector[at] * (1 - chance)
        for at, name in enumerate(cell.operations[1:-1], len(self._pairs)):
            vector[at] = (self.operations.index(name) + vector[at]) / len(self.operations)
        return vector

    def neighbours(self, cell: NodeCell) -> list[NodeCell]:
        cells = dict.fromkeys(self._cell(*graph) for graph in self._moves(cell))
        return [other for other in cells if other not in (None, cell) and other]

    def shuffled_neighbours(self, cell: NodeCell, rng: np.random.Generator) -> Iterator[NodeCell]:
        moves, seen = list(self._moves(cell)), {cell}
        rng.shuffle(moves)
        for graph in moves:  # one at a time, since most are never asked for
            if (other := self._cell(*graph)) and other not in seen:
                seen.add(other)
                yield other

    def features(self, cell: NodeCell) -> set[Hashable]:
        names, edges = cell
        paths: list[set[tuple[str, ...]]] = [{()}]
        features: set[Hashable] = set()
        for node, name in enumerate(names):
            sources = [a for a, b in edges if b == node]
            features |= {
                ("in", name, len(sources)),
                ("out", name, sum(a == node for a, _ in edges)),
            }
            if node:
                paths.append({(*path, name) for source in sources for path in paths[source]})
        return (features | paths[-1]) - {("in", "input", 0), ("out", "output", 0)}

    def measures(self, cells: Sequence[NodeCell]) -> Levels:
        kinds = len(self.operations)
        levels = np.zeros((len(cells), measure_count(self._sets, kinds)), np.uint8)
        for row, (names, edges) in zip(levels, cells, strict=True):
            labels = [0, *(self.operations.index(name) + 1 for name in names[1:-1]), 0]
            sources = [sum(1 << a for a, b in edges if b == node) for node in range(len(names))]
            measure_graph(np.array(labels), np.array(sources), self._sets, kinds, row)
        return levels

    def _moves(self, cell: NodeCell) -> Iterator[tuple[tuple[str, ...], Edges]]:
        names, edges = cell
        last = len(names) - 1
        for node, name in product(range(1, last), self.operations):
            yield (*names[:node], name, *names[node + 1 :]), edges
        for a, b in product(range(last), range(1, last + 1)):
            if a == b:
                continue
            yield names, tuple(sorted({*edges} ^ {(a, b)}))
            if len(names) < self.nodes and len(edges) + 2 <= self.max_edges:
                # The new node takes the output's number.
                grown = tuple((s, t + (t == last)) for s, t in (*edges, (last, b)))
                for name in self.operations:
                    yield (*names[:-1], name, "output"), (*grown, (a, last))

    def _cell(self, names: Sequence[str], edges: Edges) -> NodeCell | None:
        try:
            return self._canonical(names, edges)
        except InputError:
            return None

    def _checked_cell(self, names: Sequence[str], edges: Edges) -> NodeCell:
        return self._canonical(check_operations(names, self.operations), edges)

    def _canonical(self, names: Sequence[str], edges: Edges) -> NodeCell:
        """Place next the node whose placed sources and operation come first, trying all ties."""
        live, kept = pruned(len(names), edges, self.nodes, self.max_edges)
        labels = [names[node] for node in live]
        sources = [frozenset(a for a, b in kept if b == node) for node in range(len(live))]
        targets = [frozenset(b for a, b in kept if a == node) for node in range(len(live))]
        orders, placed = [[0]], [((), "input")]
        for _ in live[1:]:
            options = {
                # Nodes that also feed the same nodes are interchangeable, so one of them will do.
                (
                    tuple(sorted(map(order.index, sources[node]))),
                    labels[node],
                    targets[node],
                    at,
                ): node
                for at, order in enumerate(orders)
                for node in range(len(live))
                if node not in order and sources[node].issubset(order)
            }
            if not options:
                raise InputError("its edges form a cycle; remove one of them")
            placed.append(min(option[:2] for option in options))  # type: ignore[arg-type]
            orders = [
                [*orders[key[3]], node] for key, node in options.items() if key[:2] == placed[-1]
            ]
        wiring = ((a, b) for b, (earlier, _) in enumerate(placed) for a in earlier)  # type: ignore[var-annotated]
        return NodeCell(tuple(name for _, name in placed), tuple(sorted(wiring)))
