"""Cells with an operation on every edge of a complete DAG, like NAS-Bench-201's."""

import re
from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np

from simnas.spaces.base import NO_FEATURE, UNIT, Diagram
from simnas.spaces.categorical import CategoricalSpace, Choices
from simnas.spaces.graph_measures import (
    ABSENT,
    MAX_OPERATIONS,
    measure_count,
    measure_edge_graph,
    operation_sets,
)
from simnas.support.arrays import Ints, Levels
from simnas.support.errors import InputError, excerpt
from simnas.support.jit import kernel

MAX_NODES = 11
_MOST_PATH_BITS = 20_000
ZERO = "none"


class EdgeCell(Choices):
    __slots__ = ()

    @property
    def edges(self) -> list[tuple[int, int, str]]:
        """The source, target and operation of every edge. Node 0 is the input."""
        ends = (name.split("-") for name in self.layout.names)
        return [(int(a), int(b), label) for (a, b), label in zip(ends, self.labels, strict=True)]

    def diagrams(self) -> list[Diagram]:
        last = self.edges[-1][1]
        nodes = ["input", *map(str, range(1, last)), "output"]
        return [Diagram("", nodes, [edge for edge in self.edges if edge[2] != ZERO])]

    def __str__(self) -> str:
        parts = (f"{'+|' * (source == 0)}{name}~{source}|" for source, _, name in self.edges)
        return "".join(parts)[1:]


class EdgeCellSpace(CategoricalSpace):
    """Each of `nodes` nodes sums one operation on every earlier node. The last is the output.

    An operation named "none" stands for no edge. A cell's features are its operations by edge, and
    the operation sequences of its paths from the input to the output.
    """

    cell_type = EdgeCell

    def __init__(self, operations: Sequence[str], nodes: int) -> None:
        check_operation_names(operations)
        if not (isinstance(nodes, int) and 2 <= nodes <= MAX_NODES):
            raise InputError(f"a cell has 2 to {MAX_NODES} nodes, not {nodes!r}")
        self.operations, self.nodes = tuple(operations), nodes
        self.edges = [(source, target) for target in range(nodes) for source in range(target)]
        super().__init__({f"{source}-{target}": operations for source, target in self.edges})

        # Long paths are rare, and would take too many bits.
        longest, kinds = 1, len(operations)
        while longest < nodes - 1 and kinds ** (longest + 1) <= _MOST_PATH_BITS:
            longest += 1
        routes = (
            [self.edges.index(edge) for edge in pairwise((0, *via, nodes - 1))]
            for length in range(longest)
            for via in combinations(range(1, nodes - 1), length)
        )
        self._routes = np.array([route + [-1] * (longest - len(route)) for route in routes])
        self._zero = self.operations.index(ZERO) if ZERO in self.operations else -1
        self._ends, self._sets = np.array(self.edges), operation_sets(kinds - (ZERO in operations))
        self.feature_count += sum(kinds**length for length in range(1, longest + 1))
        self.path_features = range(len(self.edges) * kinds, self.feature_count)

    def parse(self, text: str) -> Choices:
        groups = [re.findall(r"[^|]+", group) for group in "".join(text.split()).split("+")]
        picked = {
            f"{source}-{target}": name
            for target, group in enumerate(groups, 1)
            for name, _, source in (word.partition("~") for word in group)
        }
        try:
            if set(picked) != set(self.layout.names) or sum(map(len, groups)) != len(picked):
                raise InputError(
                    f"write it like {str(EdgeCell(self.layout, (0,) * self.dimensions))!r}"
                )
            return self._from_labels(picked)
        except InputError as error:
            raise InputError(f"{excerpt(text)} is not a cell of {self.title}: {error}") from None

    def feature_table(self, cells: Sequence[Choices]) -> Ints:
        return _feature_table(self.picks(cells), len(self.operations), self._zero, self._routes)

    def measures(self, cells: Sequence[Choices]) -> Levels:
        return _measures(
            self.picks(cells), self._ends, len(self.operations), self._zero, self._sets
        )


class Space201(EdgeCellSpace):
    """All 15,625 cells are distinct: the benchmark trained equivalent ones apart."""

    name = "201"
    title = "NAS-Bench-201"
    identity = "201"

    def __init__(self) -> None:
        super().__init__((ZERO, "skip_connect", "nor_conv_1x1", "nor_conv_3x3", "avg_pool_3x3"), 4)

    def key(self, cell: Choices) -> int:
        if not isinstance(cell, EdgeCell) or cell.layout[:2] != self.layout[:2]:
            raise InputError(f"{excerpt(cell)} is not a {self.title} cell; use space.parse(text)")
        a, b, c, d, e, f = cell.picks
        return ((((a * 5 + b) * 5 + c) * 5 + d) * 5 + e) * 5 + f


def check_operation_names(operations: Sequence[str]) -> None:
    if (
        isinstance(operations, str | set)
        or not operations
        or len(set(operations)) < len(operations)
    ):
        raise InputError("give the operations as a list of distinct names")
    if len(operations) > MAX_OPERATIONS:
        raise InputError(f"a cell may choose from {MAX_OPERATIONS} operations; give fewer")
    for name in operations:
        if not (isinstance(name, str) and re.fullmatch(r"[^\s|~+]+", name)):
            raise InputError(f"an operation's name is text without spaces, |, ~ or +, not {name!r}")


@kernel
def _feature_table(picks: Ints, kinds: int, zero: int, routes: Ints) -> Ints:
    count, edges = picks.shape
    table = np.full((count, edges + len(routes)), NO_FEATURE, np.int64)
    for row in range(count):
        for edge in range(edges):
            table[row, edge] = edge * kinds + picks[row, edge]
        for at, route in enumerate(routes):
            number, broken = 0, False
            for edge in route:
                if edge >= 0:
                    number = number * kinds + picks[row, edge] + 1
                    broken |= picks[row, edge] == zero
            if not broken:
                table[row, edges + at] = edges * kinds + number - 1
    return table


@kernel
def _measures(picks: Ints, ends: Ints, kinds: int, zero: int, sets: Ints) -> Levels:
    """Those of the graph, then the operation on each edge."""
    operations = kinds - (zero >= 0)
    start, edges = measure_count(sets, operations), np.empty((len(ends), 3), np.int64)
    levels = np.zeros((len(picks), start + len(ends) * kinds), np.uint8)
    for row in range(len(picks)):
        for edge, pick in enumerate(picks[row]):
            edges[edge, 0], edges[edge, 1] = ends[edge, 0], ends[edge, 1]
            edges[edge, 2] = ABSENT if pick == zero else pick + 1 - (0 <= zero < pick)
            levels[row, start + edge * kinds + pick] = UNIT
        measure_edge_graph(edges, 1 << ends[-1, 1], sets, operations, levels[row])
    return levels
