"""The NAS-Bench-101 space: graphs of at most 7 vertices and 9 edges, operations on vertices."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simnas.spaces.base import Diagram, Gene
from simnas.spaces.graph_measures import operation_sets
from simnas.spaces.graph_text import Edges, check_operations, graph_text, parse_graph, pruned
from simnas.spaces.keyed import INFEASIBLE, KeyedCell, KeyedSpace
from simnas.spaces.nb101.features import (
    FEATURE_COUNT,
    IN_DEGREES,
    feature_name,
    feature_table,
    measure_table,
)
from simnas.spaces.nb101.graph import (
    ALL_EDGES,
    CONV1X1,
    CONV3X3,
    EDGE_GENES,
    GENE_OPERATIONS,
    MAX_EDGES,
    MAXPOOL,
    OPERATION_SHIFT,
    OUTPUT,
    SLOT_BITS,
    SLOTS,
    canonical,
    decode_keys,
    edge_bit,
    keys_of_size,
    neighbour_keys,
    operation,
)
from simnas.spaces.nb101.official_hash import official_hash
from simnas.spaces.nb101.size import network_size
from simnas.support.arrays import Floats, Ints, Levels
from simnas.support.errors import InputError

OPERATIONS = {"conv3x3-bn-relu": CONV3X3, "conv1x1-bn-relu": CONV1X1, "maxpool3x3": MAXPOOL}
_INTERIOR_SLOTS = SLOTS - 2  # all but the input and the output
_SETS = operation_sets(len(OPERATIONS))
_NAMES = {code: name for name, code in OPERATIONS.items()}


class Cell101(KeyedCell):
    """A graph that is pruned and in canonical order, so that cells of the same shape are equal."""

    __slots__ = ()

    @property
    def operations(self) -> tuple[str, ...]:
        """The operation of each vertex, from "input" to "output"."""
        codes = (operation(self.key, slot) for slot in range(1, OUTPUT))
        return ("input", *(_NAMES[code] for code in codes if code), "output")

    @property
    def edges(self) -> Edges:
        """The source and target of each edge, as positions in `operations`."""
        return _edges_of(self.key & ALL_EDGES, len(self.operations))

    @property
    def matrix(self) -> Ints:
        """The adjacency matrix, with a row for each source and a column for each target."""
        size = len(self.operations)
        matrix = np.zeros((size, size), np.int64)
        for source, target in self.edges:
            matrix[source, target] = 1
        return matrix

    @property
    def official_hash(self) -> str:
        """The cell's name in the official files."""
        return official_hash(self.operations, self.edges)

    @property
    def parameters(self) -> int:
        """The number of weights in the benchmark's network for CIFAR-10."""
        return network_size(self.key)[0]

    @property
    def multiply_adds(self) -> int:
        """Those of that network's convolutions and classifier, for one image."""
        return network_size(self.key)[1]

    def to_model_spec(self) -> Any:
        """Return the cell as a `ModelSpec` of the `nasbench` package, which must be installed."""
        from nasbench.api import ModelSpec

        return ModelSpec(matrix=self.matrix.tolist(), ops=list(self.operations))

    def diagrams(self) -> list[Diagram]:
        return [Diagram("", self.operations, [(a, b, "") for a, b in self.edges])]

    def __str__(self) -> str:
        return graph_text(self.operations, self.edges)


class Space101(KeyedSpace):
    """Every cell of NAS-Bench-101. A move changes one operation or edge, or adds a vertex."""

    name = "101"
    title = "NAS-Bench-101"
    size = 423_624
    dimensions = EDGE_GENES + _INTERIOR_SLOTS
    feature_count = FEATURE_COUNT
    path_features = range(IN_DEGREES)
    cell_type = Cell101
    decode_keys = staticmethod(decode_keys)
    neighbour_keys = staticmethod(neighbour_keys)
    features_of_keys = staticmethod(feature_table)

    def parse(self, text: str) -> Cell101:
        return parse_graph(text, self.title, cell_from_graph)

    def from_matrix(self, matrix: ArrayLike, operations: Sequence[str]) -> Cell101:
        """Return the cell with that adjacency matrix (a row is a source) and those operations."""
        array, count = np.asarray(matrix), len(operations)
        if array.shape != (count, count) or not np.isin(array, (0, 1)).all():
            raise InputError(f"{count} operations need a {count} by {count} matrix of 0 and 1")
        return cell_from_graph(operations, tuple((a, b) for a, b in np.argwhere(array).tolist()))

    def from_model_spec(self, spec: Any) -> Cell101:
        """Return the cell of a `ModelSpec` of the `nasbench` package."""
        if getattr(spec, "matrix", None) is None:
            raise InputError("give a valid ModelSpec: one with a path from its input to its output")
        return self.from_matrix(spec.matrix, spec.ops)

    def vector(self, cell: Cell101, rng: np.random.Generator) -> Floats:
        # Find the half of [0, 1] for each edge's gene, and the third for each operation's. An
        # empty slot has no edges, so any operation will do there.
        halves = [bool(cell.key & edge_bit(a, b)) for a, b in combinations(range(SLOTS), 2)]
        codes = [operation(cell.key, slot) for slot in range(1, OUTPUT)]
        thirds = [GENE_OPERATIONS.index(code) if code else rng.integers(3) for code in codes]
        bins = np.array([2] * len(halves) + [3] * len(thirds))
        return (np.array(halves + thirds) + 1 - rng.random(self.dimensions)) / bins

    def genes(self) -> list[Gene]:
        edges = [Gene(f"edge {a}-{b}", 2, ordered=False) for a, b in combinations(range(SLOTS), 2)]
        return edges + [
            Gene(f"operation {slot}", len(GENE_OPERATIONS), ordered=False)
            for slot in range(1, OUTPUT)
        ]

    def feature_names(self, cell: Cell101) -> list[str]:
        return list(map(feature_name, self.features(cell)))

    def measures(self, cells: Sequence[Cell101]) -> Levels:
        return measure_table(self.keys(cells), _SETS)

    def cells(self) -> Iterator[Cell101]:
        return map(Cell101, all_keys().tolist())


@cache
def _edges_of(wiring: int, vertex_count: int) -> Edges:
    """Return the edges of a key without its operations. There are only some thousands of those."""
    slots = [*range(vertex_count - 1), OUTPUT]
    slot_bytes = [wiring >> (SLOT_BITS * slot) for slot in slots]
    pairs = combinations(range(vertex_count), 2)
    return tuple((a, b) for a, b in pairs if (slot_bytes[b] >> a) & 1)


@cache
def all_keys() -> Ints:
    """Return the key of every cell, in ascending order."""
    return np.sort(np.concatenate([keys_of_size(interior) for interior in range(OUTPUT)]))


def cell_from_graph(operations: Sequence[str], edges: Edges) -> Cell101:
    """Return the cell that remains after pruning. Interior vertices may come in any order."""
    operations = check_operations(operations, OPERATIONS)
    graph, interior = _pruned_wiring(len(operations), edges)
    for slot, vertex in enumerate(interior, 1):
        graph |= OPERATIONS[operations[vertex]] << (SLOT_BITS * slot + OPERATION_SHIFT)
    key = canonical(graph)
    if key == INFEASIBLE:
        raise InputError("its edges form a cycle; remove one of them")
    return Cell101(key)


@lru_cache(maxsize=1 << 16)
def _pruned_wiring(vertex_count: int, edges: Edges) -> tuple[int, tuple[int, ...]]:
    """Return the packed graph without operations, and the interior vertices that fill its slots."""
    live, kept = pruned(vertex_count, edges, SLOTS, MAX_EDGES)
    last = len(live) - 1
    wiring = sum(edge_bit(source, OUTPUT if target == last else target) for source, target in kept)
    return wiring, live[1:-1]
