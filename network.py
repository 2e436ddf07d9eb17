"""The solution similarity network: nodes, adjacency lists and the rules for edges (Eqs. 11-12).

The network takes distances, whatever measured them. Here node 2 is near both true nodes, but
under the d_UB rule its edge of 0.1 shuts out the one of 0.3:

>>> network = Network(delta=0.4, k=1.2)
>>> network.add([[0.0, 0.35], [0.35, 0.0]], values=[0.90, 0.94])
range(0, 2)
>>> network.add([[0.1, 0.3, 0.0]])
range(2, 3)
>>> network.neighbours(2)
{0: 0.1}
"""

from collections.abc import Sequence
from math import inf, isfinite, nan
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from simnas.support.arrays import Floats, Records, with_room
from simnas.support.errors import InputError
from simnas.support.jit import kernel

# A node's kind. TRUE and PREDICTED are the paper's sets T and E.
UNTYPED, TRUE, PREDICTED, REMOVED = range(4)

NO_BOUND = inf  # as K: the paper's nodeUB? = FALSE, which keeps every candidate edge


def _record(**fields: type) -> np.dtype:
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


NODE = _record(
    value=np.float64,  # A or Ã; NaN while there is none
    reliability=np.float64,  # r of Eq. 6
    nearest=np.float64,  # the length of its shortest edge
    start=np.int64,  # where its adjacency list starts among the links
    degree=np.int32,
    capacity=np.int32,
    kind=np.int8,
)
LINK = _record(node=np.int64, distance=np.float64)
EDGE = _record(v=np.int64, w=np.int64, distance=np.float64)  # v is the later node

_FIRST_CAPACITY = 16


class Graph(NamedTuple):
    """The arrays that kernels work on. The adjacency lists lie side by side in `links`."""

    nodes: Records
    links: Records
    links_used: Records  # one number


class Network:
    """Nodes are numbered from 0 as they are added. There is no limit on nodes or edges."""

    def __init__(self, delta: float, k: float = NO_BOUND) -> None:
        if not (delta >= 0 and k >= 1):
            raise InputError(f"delta must be 0 or more and k 1 or more, not {delta} and {k}")
        self.delta, self.k = float(delta), float(k)
        self.size = 0
        self._view(np.empty(512, NODE), np.empty(1 << 18, LINK), np.zeros(1, np.int64))

    def add(self, distances: ArrayLike, values: Sequence[float] | None = None) -> range:
        """Add true nodes with those values, or else nodes to predict, one after another.

        Row i holds the distances from the i-th new node to all nodes, the new ones included.
        """
        matrix = np.ascontiguousarray(distances, np.float64)
        if matrix.ndim != 2 or matrix.shape[1] != self.size + len(matrix):
            raise InputError(
                f"give a row for each new node, with its distance to the {self.size} old nodes "
                f"and to each new one; got shape {matrix.shape}"
            )
        if values is not None and len(values) != len(matrix):
            raise InputError(f"give one value for each of the {len(matrix)} new nodes")
        nodes = self.add_typed(matrix, PREDICTED if values is None else TRUE)
        if values is not None:
            for node, value in zip(nodes, values, strict=True):
                self.set_true(node, value)
        return nodes

    def add_typed(self, distances: Floats, kind: int) -> range:
        """Algorithm 1's updateNetw: add nodes of one kind, and the edges that Eq. 12 allows."""
        new = self._number(len(distances))
        while room := _add_typed(*self.graph, new.start, distances, kind, self.delta, self.k):
            self._make_room(room)
        return new

    def add_untyped(self, distances: Floats) -> tuple[range, Records]:
        """Add nodes without edges. Return them and their candidate edges, for which it has room."""
        new = self._number(len(distances))
        candidates, room = _candidate_edges(self.graph, new.start, distances, self.delta)
        self._make_room(room)
        return new, candidates

    def set_true(self, node: int, value: float) -> None:
        """Give a node its true value. A failed one (not finite) leaves the network."""
        if isfinite(value):
            self.kinds[node], self.values[node] = TRUE, value
        else:
            remove_node(self.graph, node)

    def neighbours(self, node: int) -> dict[int, float]:
        """N(node), each with its distance."""
        record = self.graph.nodes[: self.size][node]
        return dict(self.graph.links[record.start : record.start + record.degree].tolist())

    def __getstate__(self) -> tuple[float, float, int, Graph]:
        """Only what is in use, and not the views, which a copy or a pickle would cut loose."""
        nodes, links, links_used = self.graph
        used = Graph(nodes[: self.size], links[: links_used[0]], links_used)
        return self.delta, self.k, self.size, used

    def __setstate__(self, state: tuple[float, float, int, Graph]) -> None:
        self.delta, self.k, self.size, (nodes, links, links_used) = state
        nodes, links = (with_room(part, len(part) + 1, len(part)) for part in (nodes, links))
        self._view(nodes, links, links_used.copy())

    def _number(self, count: int) -> range:
        first, self.size = self.size, self.size + count
        if self.size > len(self.kinds):
            self._view(with_room(self.graph.nodes, self.size, first), *self.graph[1:])
        return range(first, self.size)

    def _make_room(self, room: int) -> None:
        nodes, links, links_used = self.graph
        if room > len(links):
            self._view(nodes, with_room(links, room, links_used[0]), links_used)

    def _view(self, nodes: Records, links: Records, links_used: Records) -> None:
        self.graph = Graph(nodes, links, links_used)
        self.kinds, self.values, self.degrees = nodes["kind"], nodes["value"], nodes["degree"]


@kernel
def _candidate_edges(
    graph: Graph, first: int, distances: Floats, delta: float
) -> tuple[Records, int]:
    """The candidate edges (distance ≤ δ), and how many links there must be room for."""
    nodes = graph.nodes
    count, size = len(distances), first + len(distances)
    near = 0
    for row in range(count):
        for w in range(first + row):
            near += distances[row, w] <= delta
    edges, found = np.empty(near, EDGE), 0
    gained = np.zeros(size, np.int64)
    for row in range(count):
        v = first + row
        node = nodes[v]
        node.value, node.reliability, node.nearest = nan, nan, inf
        node.kind, node.start, node.degree, node.capacity = UNTYPED, 0, 0, 0
        for w in range(v):
            if distances[row, w] <= delta and nodes[w].kind != REMOVED:
                edges[found].v, edges[found].w, edges[found].distance = v, w, distances[row, w]
                found += 1
                gained[v] += 1
                gained[w] += 1
    room = graph.links_used[0]
    for v in range(size):
        if gained[v] and nodes[v].degree + gained[v] > nodes[v].capacity:
            room += 4 * (nodes[v].degree + gained[v]) + _FIRST_CAPACITY  # covers any doublings
    return edges[:found], room


@kernel
def upper_bound(nodes: Records, node: int) -> float:
    """d_UB of Eq. 11. It is no limit for a true node, or one without edges."""
    return nodes[node].nearest if nodes[node].kind == PREDICTED else inf


@kernel
def allows_edge(nodes: Records, v: int, w: int, distance: float, k: float) -> bool:
    """Eq. 12."""
    if k == NO_BOUND:
        return True
    if nodes[v].kind == TRUE and nodes[w].kind == TRUE:
        return False
    return distance <= k * min(upper_bound(nodes, v), upper_bound(nodes, w))


@kernel
def add_edge(graph: Graph, v: int, w: int, distance: float) -> None:
    nodes, links, links_used = graph
    for end, other in ((v, w), (w, v)):
        node = nodes[end]
        if node.degree == node.capacity:  # move the list to the end, with twice the room
            for index in range(node.degree):
                links[links_used[0] + index] = links[node.start + index]
            node.start, node.capacity = links_used[0], max(2 * node.capacity, _FIRST_CAPACITY)
            links_used[0] += node.capacity
        link = links[node.start + node.degree]
        link.node, link.distance = other, distance
        node.degree += 1
        node.nearest = min(node.nearest, distance)


@kernel
def remove_node(graph: Graph, removed: int) -> None:
    nodes, links, _ = graph
    node = nodes[removed]
    for index in range(node.start, node.start + node.degree):
        neighbour = nodes[links[index].node]
        kept, neighbour.nearest = 0, inf
        for at in range(neighbour.start, neighbour.start + neighbour.degree):
            if links[at].node != removed:
                neighbour.nearest = min(neighbour.nearest, links[at].distance)
                links[neighbour.start + kept] = links[at]
                kept += 1
        neighbour.degree = kept
    node.kind, node.value, node.degree = REMOVED, nan, 0


@kernel
def _add_typed(
    nodes: Records,
    links: Records,
    links_used: Records,
    first: int,
    distances: Floats,
    kind: int,
    delta: float,
    k: float,
) -> int:
    """Return 0, or, with no edge added, how many links it needs room for."""
    graph = Graph(nodes, links, links_used)  # apart, the arrays cross into a kernel faster
    edges, room = _candidate_edges(graph, first, distances, delta)
    if room > len(links):
        return room
    end = 0
    for v in range(first, first + len(distances)):
        nodes[v].kind = kind
        # Taken by increasing distance, the first edge allowed sets d_UB(v) for good. Finding
        # that edge is quicker than sorting, and the same edges pass.
        begin = end
        while end < len(edges) and edges[end].v == v:
            edge = edges[end]
            if allows_edge(nodes, v, edge.w, edge.distance, k):
                nodes[v].nearest = min(nodes[v].nearest, edge.distance)
            end += 1
        for index in range(begin, end):
            edge = edges[index]
            if allows_edge(nodes, v, edge.w, edge.distance, k):
                add_edge(graph, v, edge.w, edge.distance)
    return 0
