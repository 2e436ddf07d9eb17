"""Cells with an operation on the edge from every node to every later one, like NAS-Bench-201's.

Such a cell is one choice for each edge. Its text has a group for each node after the input, joined
by "+", which lists the node's edges as operation~source: `|a~0|+|b~0|c~1|`.

The encoding has a bit for each operation on each edge, and then one for each sequence of
operations. A *route* is a chain of edges from the input to the output, and sets its sequence's bit
unless one of them is "none".
"""

import re
from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np

from simnas.spaces.base import NO_FEATURE, UNIT, Coordinates, Diagram
from simnas.spaces.categorical import CategoricalSpace
from simnas.spaces.graph_measures import (
    ABSENT,
    FROM,
    LABEL,
    MAX_OPERATIONS,
    TO,
    measure_count,
    measure_edge_graph,
    operation_sets,
)
from simnas.spaces.nb201_size import KERNEL_AREAS, network_size
from simnas.spaces.parameters.cell import Configuration
from simnas.spaces.wording import edge_name, path_name, sequence_numbered
from simnas.support.arrays import Ints, Levels
from simnas.support.errors import InputError, excerpt
from simnas.support.jit import kernel

MAX_NODES = 11
_MOST_PATH_BITS = 20_000
ZERO = "none"  # This operation stands for no edge.
_NO_ZERO = -1  # the number of that operation in a space that lacks it
_NO_EDGE = -1  # This pads the shorter routes.


class EdgeCell(Configuration):
    """A cell that maps the name of each edge, such as "0-2", to its operation."""

    __slots__ = ()

    @property
    def edges(self) -> list[tuple[int, int, str]]:
        """The source, target and operation of every edge. Node 0 is the input."""
        ends = (name.split("-") for name in self.layout.names)
        return [(int(a), int(b), label) for (a, b), label in zip(ends, self.labels, strict=True)]

    @property
    def parameters(self) -> int:
        """The number of weights in NAS-Bench-201's network for CIFAR-10."""
        return self._network_size()[0]

    @property
    def multiply_adds(self) -> int:
        """Those of that network's convolutions and classifier, for one image."""
        return self._network_size()[1]

    def _network_size(self) -> tuple[int, int]:
        if foreign := [name for name in self.labels if name not in KERNEL_AREAS]:
            raise InputError(f"the size of {foreign[0]} is unknown; count it from `cell.edges`")
        return network_size(self.labels)

    def diagrams(self) -> list[Diagram]:
        output = max(target for _, target, _ in self.edges)
        nodes = ["input", *map(str, range(1, output)), "output"]
        present = [(source, target, name) for source, target, name in self.edges if name != ZERO]
        return [Diagram("", nodes, present)]

    def __str__(self) -> str:
        groups: list[str] = []
        for source, _, name in self.edges:
            if source == 0:  # The edges of the next node start here.
                groups.append("|")
            groups[-1] += f"{name}~{source}|"
        return "+".join(groups)


class EdgeCellSpace(CategoricalSpace):
    """Cells of `nodes` nodes, each of which adds up one operation on every earlier node.

    The first node is the input and the last is the output. An operation named "none" stands for no
    edge. A cell's features are its operations by edge, and the operation sequences of its paths
    from the input to the output.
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
        routes = (  # `via` is the nodes between the input and the output.
            [self.edges.index(edge) for edge in pairwise((0, *via, nodes - 1))]
            for length in range(longest)
            for via in combinations(range(1, nodes - 1), length)
        )
        self._routes = np.array([route + [_NO_EDGE] * (longest - len(route)) for route in routes])
        self._zero = self.operations.index(ZERO) if ZERO in self.operations else _NO_ZERO
        self._ends = np.array(self.edges)
        self._sets = operation_sets(kinds - 1 if ZERO in operations else kinds)
        self.feature_count += sum(kinds**length for length in range(1, longest + 1))
        self.path_features = range(len(self.edges) * kinds, self.feature_count)

    def parse(self, text: str) -> Configuration:
        groups = [re.findall(r"[^|]+", group) for group in "".join(text.split()).split("+")]
        picked = {
            f"{source}-{target}": name
            for target, group in enumerate(groups, 1)
            for name, _, source in (word.partition("~") for word in group)
        }
        try:
            if set(picked) != set(self.layout.names) or sum(map(len, groups)) != len(picked):
                example = self.layout.cell([0] * self.dimensions, {})
                raise InputError(f"write it like {str(example)!r}")
            return self._required(self._from_values(picked))
        except InputError as error:
            raise self._refusal(text, error) from None

    def feature_table(self, cells: Sequence[Configuration]) -> Ints:
        return _feature_table(self.picks(cells), len(self.operations), self._zero, self._routes)

    def feature_names(self, cell: Configuration) -> list[str]:
        placed = zip(self.edges, cell.labels, strict=True)
        edge_bits = len(self.edges) * len(self.operations)
        numbers = [bit - edge_bits + 1 for bit in self.features(cell) if bit >= edge_bits]
        # A path's first operation is its number's highest digit.
        paths = [sequence_numbered(number, self.operations)[::-1] for number in numbers]
        return [*(edge_name(name, *ends) for ends, name in placed), *map(path_name, paths)]

    def measures(self, cells: Sequence[Configuration]) -> Levels:
        kinds = len(self.operations)
        return _measures(self.picks(cells), self._ends, kinds, self._zero, self._sets)

    def coordinates(self, cells: Sequence[Configuration]) -> Coordinates:
        """Add the graph's measures to the edges' operations and their tallies."""
        numbers, categories, tallies = super().coordinates(cells)
        return Coordinates(numbers, categories, (*tallies, self.measures(cells)))


class Space201(EdgeCellSpace):
    """The 15,625 cells of NAS-Bench-201. Equivalent ones differ, as each was trained apart."""

    name = "201"
    title = "NAS-Bench-201"
    identity = "201"

    def __init__(self) -> None:
        super().__init__((ZERO, "skip_connect", "nor_conv_1x1", "nor_conv_3x3", "avg_pool_3x3"), 4)

    def key(self, cell: Configuration) -> int:
        """Return the number whose digits in base 5 are the operations of the six edges."""
        if not isinstance(cell, EdgeCell):
            raise InputError(f"{excerpt(cell)} is not a {self.title} cell; use space.parse(text)")
        a, b, c, d, e, f = self._own(cell).picks
        return ((((a * 5 + b) * 5 + c) * 5 + d) * 5 + e) * 5 + f


def check_operation_names(operations: Sequence[str]) -> None:
    """Refuse operations that are unordered, repeated, too many, or would break a cell's text."""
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
    """Return each cell's bits: a column for each edge, then one for each route.

    `picks` (cells × edges) numbers the operations, of which there are `kinds`, and `zero` is the
    number of "none". `routes` (routes × longest) lists the edges of each, padded with _NO_EDGE. A
    route that "none" breaks has NO_FEATURE.
    """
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
    """Return a row of levels for each cell: its graph's measures, then each edge's operation.

    `picks`, `kinds` and `zero` are as in `_feature_table`. `ends` (edges × 2) holds the source and
    target of each edge, and `sets` the masks that `operation_sets` gives.
    """
    operations = kinds if zero == _NO_ZERO else kinds - 1
    start = measure_count(sets, operations)
    output_mask = 1 << ends[-1, TO]
    edges = np.empty((len(ends), 3), np.int64)
    levels = np.zeros((len(picks), start + len(ends) * kinds), np.uint8)
    for row in range(len(picks)):
        for edge, pick in enumerate(picks[row]):
            edges[edge, FROM], edges[edge, TO] = ends[edge, FROM], ends[edge, TO]
            label = pick if 0 <= zero < pick else pick + 1  # Labels count from 1, and skip "none".
            edges[edge, LABEL] = ABSENT if pick == zero else label
            levels[row, start + edge * kinds + pick] = UNIT
        measure_edge_graph(edges, output_mask, sets, operations, levels[row])
    return levels
