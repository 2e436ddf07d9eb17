"""The cells that a search has met, as the nodes of its similarity network.

Cells come as the *keys* that the space's numbering gives them. Two cells at distance 0 are *twins*.
Unless `merge_twins` is off, a twin of a node's cell counts as that node.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np

from simnas.cate.index import CateIndex
from simnas.encoding import NUMBERS, Codes, JaccardIndex, add_code, forget_code
from simnas.spaces.base import Cell, Space
from simnas.spaces.keyed import INFEASIBLE
from simnas.spaces.numbering import numbering_of
from simnas.support.arrays import Floats, Ints, with_room
from simnas.support.jit import lean_kernel

NO_NODE = -1
"""The node of an infeasible cell."""
_FIRST_ROOM = 512


class Candidates:
    """Cells that wait to become nodes. The first `taken` of them have had their turn."""

    __slots__ = ("features", "keys", "nodes", "taken")

    def __init__(self, keys: Ints, features: Ints) -> None:
        self.keys, self.features = keys, features
        self.nodes = np.empty(len(keys), np.int64)
        """The node of each one that has had its turn, whether that node is new or not."""
        self.taken = 0


class Solutions(ABC):
    """Gives cells their nodes, and measures the distances between them."""

    def __init__(self, space: Space) -> None:
        self.numbering = numbering_of(space)
        self.size = 0
        self.keys = np.empty(_FIRST_ROOM, np.int64)
        """The key of each node, or `INFEASIBLE` once the node is forgotten."""

    def cells(self, nodes: Iterable[int]) -> list[Cell]:
        return list(map(self.numbering.cell, map(self.keys.item, nodes)))

    def nodes(self) -> list[int]:
        """Return the nodes that are not forgotten."""
        return np.flatnonzero(self.keys[: self.size] != INFEASIBLE).tolist()

    def admit(self, keys: Ints, merge_twins: bool = True) -> tuple[Ints, Floats]:
        """Return each key's node, and the distances from each new node to the nodes before it."""
        candidates = Candidates(keys, self.numbering.feature_table(keys))
        return candidates.nodes, self.admit_next(candidates, len(keys), merge_twins)

    def is_known(self, key: int) -> bool:
        return _node_of(self.keys, self.size, key) != NO_NODE

    @abstractmethod
    def admit_next(self, candidates: Candidates, most: int, merge_twins: bool = True) -> Floats:
        """Take candidates until `most` new nodes are made, and return those nodes' distances."""

    @abstractmethod
    def forget(self, nodes: Sequence[int]) -> None:
        """Let those nodes' cells be admitted again, as new nodes."""


class JaccardSolutions(Solutions):
    """Measures Jaccard distances, between whole codes or with `paths_only` between their paths."""

    def __init__(self, space: Space, paths_only: bool) -> None:
        super().__init__(space)
        self._index = JaccardIndex(space, paths_only)
        self._room = 0
        """Up to this many nodes, every array is known to be long enough."""

    def admit_next(self, candidates: Candidates, most: int, merge_twins: bool = True) -> Floats:
        first = self.size
        if first + most > self._room:
            self.keys = with_room(self.keys, first + most, first)
            self._room = min(len(self.keys), first + self._index.make_room(most))
        distances = np.empty((most, first + most))
        candidates.taken, self.size = _admit(
            self._index.arrays, self.keys, candidates.keys, candidates.features, candidates.taken,
            merge_twins, candidates.nodes, distances,
        )  # fmt: skip
        return distances if self.size == first + most else distances[: self.size - first]

    def forget(self, nodes: Sequence[int]) -> None:
        if nodes:
            _forget(self._index.arrays, self.keys, np.array(nodes))


class CateSolutions(Solutions):
    """Measures the distances between CATE's vectors, by which no two cells are twins."""

    def __init__(self, space: Space, index: CateIndex) -> None:
        super().__init__(space)
        self._index = index

    def admit_next(self, candidates: Candidates, most: int, merge_twins: bool = True) -> Floats:
        first = self.size
        self.keys = with_room(self.keys, first + most, first)
        while candidates.taken < len(candidates.keys) and self.size < first + most:
            key = candidates.keys.item(candidates.taken)
            node = _node_of(self.keys, self.size, key)
            if node == NO_NODE and key != INFEASIBLE:
                node, self.keys[self.size] = self.size, key
                self.size += 1
            candidates.nodes[candidates.taken] = node
            candidates.taken += 1
        return self._index.add(self.cells(range(first, self.size)))

    def forget(self, nodes: Sequence[int]) -> None:
        self._index.forget(nodes)
        self.keys[list(nodes)] = INFEASIBLE


class Neighbours:
    """The neighbours of a node's cell, in the random order in which SuALS tries them."""

    def __init__(self, solutions: Solutions, node: int, rng: np.random.Generator) -> None:
        self._numbering = solutions.numbering
        self._moves = self._numbering.moves(solutions.keys.item(node), rng, solutions.is_known)
        self._candidates: Candidates | None = None

    def candidates(self, wanted: int) -> Candidates | None:
        """Return the next ones, or None if none is left. The caller wants that many new nodes."""
        candidates = self._candidates
        if candidates is None or candidates.taken == len(candidates.keys):
            keys = self._moves(wanted)
            if not len(keys):
                return None
            candidates = self._candidates = Candidates(keys, self._numbering.feature_table(keys))
        return candidates


@lean_kernel
def _node_of(node_keys: Ints, size: int, key: int) -> int:
    """Return the node that has `key`, or `NO_NODE`. At most one of the first `size` has it."""
    found = NO_NODE
    for node in range(0 if key == INFEASIBLE else size):
        found += (node + 1) * (node_keys[node] == key)  # Without a branch, several go at a time.
    return found


@lean_kernel
def _admit(
    arrays: tuple,
    node_keys: Ints,
    keys: Ints,
    features: Ints,
    taken: int,
    merge_twins: bool,
    nodes: Ints,
    distances: Floats,
) -> tuple[int, int]:
    """Do the work of `admit_next`. Return how many candidates are taken, and how many nodes exist.

    `arrays` are those of a `JaccardIndex`. `distances` has a row for each new node that is wanted.
    """
    codes = Codes(*arrays)
    first = size = codes.used[NUMBERS]
    while taken < len(keys) and size - first < len(distances):
        node = _node_of(node_keys, size, keys[taken])
        if node == NO_NODE and keys[taken] != INFEASIBLE:
            node = add_code(codes, features[taken], merge_twins, distances[size - first])
            if node == size:
                node_keys[node] = keys[taken]
                size += 1
        nodes[taken] = node
        taken += 1
    return taken, size


@lean_kernel
def _forget(arrays: tuple, node_keys: Ints, nodes: Ints) -> None:
    for node in nodes:
        forget_code(Codes(*arrays), node)
        node_keys[node] = INFEASIBLE
