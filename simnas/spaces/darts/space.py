"""The DARTS space of NAS-Bench-301: a normal and a reduction cell, operations on edges."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from simnas.spaces.base import Diagram, Gene
from simnas.spaces.darts.features import (
    EXTENSION_START,
    FEATURE_COUNT,
    feature_name,
    feature_table,
    measure_table,
)
from simnas.spaces.darts.graph import (
    CELL_EDGES,
    EDGES,
    INPUTS,
    MOVES,
    NODES,
    OPERATION_COUNT,
    SINGLE_CELLS,
    SOURCE,
    dealt_neighbour_keys,
    decode_keys,
    encode_vector,
    neighbour_keys,
    pack,
    unpack,
)
from simnas.spaces.darts.pasted_text import read_fields
from simnas.spaces.darts.size import network_size
from simnas.spaces.graph_measures import operation_sets
from simnas.spaces.keyed import KeyedCell, KeyedSpace
from simnas.support.arrays import Floats, Ints, Levels
from simnas.support.errors import InputError, excerpt, unknown

OPERATIONS = (
    "max_pool_3x3",
    "avg_pool_3x3",
    "skip_connect",
    "sep_conv_3x3",
    "sep_conv_5x5",
    "dil_conv_3x3",
    "dil_conv_5x5",
)
_SETS = operation_sets(len(OPERATIONS))
_WIDTH, _DEPTH = 36, 20  # These are the size of the network in the DARTS paper's evaluation.
_CONCAT = [2, 3, 4, 5]  # A cell's output joins these nodes.


class Genotype(NamedTuple):
    """The tuple that DARTS code and the `nasbench301` package take.

    `normal` and `reduce` each list eight edges as (operation, source), two for each of the nodes 2
    to 5. Sources 0 and 1 are the cell's inputs. A `concat` lists the nodes that make the output.
    """

    normal: list[tuple[str, int]]
    normal_concat: Sequence[int]
    reduce: list[tuple[str, int]]
    reduce_concat: Sequence[int]


class DartsCell(KeyedCell):
    """A genotype with each node's two inputs sorted, so that their order does not matter."""

    __slots__ = ()

    @property
    def parameters(self) -> int:
        """The number of weights in the network that DARTS evaluates on CIFAR-10."""
        return network_size(self.key, _WIDTH, _DEPTH)[0]

    @property
    def multiply_adds(self) -> int:
        """Those of that network's convolutions and classifier, for one image."""
        return network_size(self.key, _WIDTH, _DEPTH)[1]

    def to_genotype(self) -> Genotype:
        edges = [(OPERATIONS[operation], source) for source, operation in unpack(self.key).tolist()]
        return Genotype(edges[:CELL_EDGES], list(_CONCAT), edges[CELL_EDGES:], list(_CONCAT))

    def diagrams(self) -> list[Diagram]:
        genotype = self.to_genotype()
        return [
            _diagram("Normal cell", genotype.normal),
            _diagram("Reduction cell", genotype.reduce),
        ]

    def __str__(self) -> str:
        return repr(self.to_genotype())


class DartsSpace(KeyedSpace):
    """Every genotype of NAS-Bench-301. A move changes one edge's operation or its source."""

    name = "301"
    title = "NAS-Bench-301"
    size = SINGLE_CELLS**2
    dimensions = 2 * EDGES
    feature_count = FEATURE_COUNT
    path_features = range(EXTENSION_START)
    cell_type = DartsCell
    decode_keys = staticmethod(decode_keys)
    neighbour_keys = staticmethod(neighbour_keys)
    features_of_keys = staticmethod(feature_table)

    def parse(self, text: str) -> DartsCell:
        try:
            return self.from_genotype(Genotype(**read_fields(text)))
        except InputError as error:
            raise InputError(f"{excerpt(text, 60)} is not a DARTS genotype: {error}") from None

    def from_genotype(self, genotype: Any) -> DartsCell:
        """Return the cell of any object that has the four fields of a `Genotype`."""
        if not all(hasattr(genotype, name) for name in Genotype._fields):
            raise InputError(f"a genotype has the fields {', '.join(Genotype._fields)}")
        edges = _edges("normal", genotype.normal) + _edges("reduce", genotype.reduce)
        for name in ("normal_concat", "reduce_concat"):
            concat = getattr(genotype, name)
            enough = len(_CONCAT) + 1  # to tell a longer one, without listing a huge range
            if not isinstance(concat, Sequence | np.ndarray) or list(concat[:enough]) != _CONCAT:
                raise InputError(f"{name} must be {_CONCAT}: this space joins all four nodes")
        return DartsCell(pack(np.array(edges, np.int64)))

    def vector(self, cell: DartsCell, rng: np.random.Generator) -> Floats:
        return encode_vector(cell.key, rng.random(self.dimensions))

    def genes(self) -> list[Gene]:
        """Return each edge's source and operation. A node's second edge has one source fewer."""
        genes = []
        for edge in range(EDGES):
            sources = edge // 2 % NODES + INPUTS - edge % 2
            genes.append(Gene(f"source {edge}", sources, ordered=False))
            genes.append(Gene(f"operation {edge}", OPERATION_COUNT, ordered=False))
        return genes

    def keys_in_turn(self, key: int, rng: np.random.Generator) -> Ints:
        """Deal out one new source and four new operations in turn, as the authors' code does."""
        return dealt_neighbour_keys(key, rng.random(MOVES))

    def feature_names(self, cell: DartsCell) -> list[str]:
        return [feature_name(bit, OPERATIONS) for bit in self.features(cell)]

    def measures(self, cells: Sequence[DartsCell]) -> Levels:
        return measure_table(self.keys(cells), _SETS)


def _diagram(title: str, pairs: list[tuple[str, int]]) -> Diagram:
    """Return the graph of one cell, whose inputs are the outputs of the two cells before it."""
    nodes = ["c_{k-2}", "c_{k-1}", "2", "3", "4", "5", "output"]
    edges = [(source, slot // 2 + INPUTS, name) for slot, (name, source) in enumerate(pairs)]
    joined = [(node, nodes.index("output"), "") for node in _CONCAT]
    return Diagram(title, nodes, edges + joined)


def _edges(name: str, pairs: Any) -> list[tuple[int, int]]:
    """Check the (operation, source) pairs of one cell, and return them as (source, number)."""
    pairs = _ungrouped(pairs)
    if not isinstance(pairs, list | tuple) or len(pairs) != CELL_EDGES:
        raise InputError(f"{name} must list {CELL_EDGES} edges, two for each node")
    edges: list[tuple[int, int]] = []
    for slot, pair in enumerate(pairs):
        if not (isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str)):
            raise InputError(f"write an edge like ('sep_conv_3x3', 0), not {excerpt(pair)}")
        operation, source = pair[0].lower(), pair[1]
        node, is_second_edge = slot // 2 + INPUTS, slot % 2 == 1
        if operation not in OPERATIONS:
            raise unknown("operation", operation, OPERATIONS)
        if not (isinstance(source, Integral) and 0 <= int(source) < node):
            raise InputError(f"{name} node {node} can read 0 to {node - 1}, not {excerpt(source)}")
        if is_second_edge and source == edges[-1][SOURCE]:
            raise InputError(f"{name} node {node} reads {source} twice; give it two sources")
        edges.append((int(source), OPERATIONS.index(operation)))
    return edges


def _ungrouped(pairs: Any) -> Any:
    """Return the edges in one list if they are grouped in twos, by node, and else unchanged."""
    if not isinstance(pairs, list | tuple) or len(pairs) != NODES:
        return pairs
    if not all(isinstance(group, list | tuple) and len(group) == 2 for group in pairs):
        return pairs
    is_grouped = not any(isinstance(first, str) for first, _ in pairs)
    return [pair for group in pairs for pair in group] if is_grouped else pairs
