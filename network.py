"""The similarity network: its nodes, its adjacency lists and the rules for edges (Eqs. 11-12).

Each node stands for a cell. A *true* node has been trained; a *predicted* one gets its value from
its neighbours. Two nodes within the similarity radius δ have a *candidate edge*. The d_UB rule
thins these out: a predicted node accepts no edge more than K times as long as its shortest one, and
two true nodes are not joined.

All adjacency lists lie in one array of links, where each node owns a stretch. A list that outgrows
its stretch moves to the end of the array. When the array is full, the gaps are closed.

The network takes distances, whatever measured them. Here node 2 is near both true nodes, but under
the d_UB rule its edge of 0.1 shuts out the one of 0.3:

>>> network = Network(delta=0.4, k=1.2)
>>> network.add([[0.0, 0.35], [0.35, 0.0]], values=[0.90, 0.94])
range(0, 2)
>>> network.add([[0.1, 0.3, 0.0]])
range(2, 3)
>>> network.neighbours(2)
{0: 0.1}
"""

from collections.abc import Sequence
from math import inf, isfinite, isnan, nan
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from simnas.support.arrays import Floats, Ints, Records, with_room
from simnas.support.errors import InputError
from simnas.support.jit import kernel, lean_kernel

# A node's kind. TRUE and PREDICTED are the paper's sets T and E.
UNTYPED, TRUE, PREDICTED, REMOVED = range(4)

NO_BOUND = inf  # as K: the paper's nodeUB? = FALSE, which keeps every candidate edge


def _record(align: bool = True, **fields: type) -> np.dtype:
    """Return a record type whose fields read as attributes, in kernels and outside."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=align)))


NODE = _record(
    value=np.float64,  # A or Ã; NaN while there is none
    reliability=np.float64,  # r of Eq. 6
    nearest=np.float64,  # the length of its shortest edge
    start=np.int64,  # where its adjacency list starts among the links
    degree=np.int32,  # how many links that list has
    capacity=np.int32,  # how many it has room for
    kind=np.int8,
)
# Links are nearly all of a long search's memory, so they have no padding.
LINK = _record(node=np.int32, distance=np.float64, align=False)

_TINY = 1e-300  # This keeps edges that all have the length 0 from a division by 0.
_FIRST_CAPACITY = 16  # A node's first stretch has room for this many links.
_MOST_DOUBLED = 128  # A longer stretch grows by this and a small share, and does not double.
_SPARE_PARTS = 16  # That share is one part in this many. The array of links keeps as much free.
_FIRST_NODES, _FIRST_LINKS = 512, 1 << 18  # A new network has this much room.


class Graph(NamedTuple):
    """The arrays that kernels work on. The adjacency lists lie side by side in `links`."""

    nodes: Records  # a NODE for each node, then spare room
    links: Records  # a LINK at each end of each edge
    links_used: Records  # one number: where the last stretch of `links` ends


class Network:
    """A network with the similarity radius `delta`, and `k` as the K of the d_UB rule.

    Nodes are numbered from 0 as they are added, and there is no limit on nodes or edges. `kinds`,
    `values` and `degrees` are views of the nodes' fields, valid up to `size`. Adding nodes may
    replace them.
    """

    def __init__(self, delta: float, k: float = NO_BOUND) -> None:
        if not (delta >= 0 and k >= 1):
            raise InputError(f"delta must be 0 or more and k 1 or more, not {delta} and {k}")
        self.delta, self.k = float(delta), float(k)
        self.size = 0
        self._view(
            np.empty(_FIRST_NODES, NODE), np.empty(_FIRST_LINKS, LINK), np.zeros(1, np.int64)
        )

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

    def add_untyped(self, distances: Floats) -> range:
        """Add nodes without edges, and make room for all their candidate edges."""
        new = self._number(len(distances))
        if room := _reset_and_count(*self.graph, new.start, distances, self.delta):
            self._make_room(room)
        return new

    def set_true(self, node: int, value: float) -> None:
        """Give a node its true value. A failed one (not finite) leaves the network."""
        if isfinite(value):
            self.kinds[node], self.values[node] = TRUE, value
        else:
            remove_node(self.graph, node)

    def predictions(self) -> tuple[Ints, Floats]:
        """Return the predicted nodes that have a value, and those values."""
        return _predictions(self.graph.nodes, self.size)

    def neighbours(self, node: int) -> dict[int, float]:
        """Return the node's neighbours, each with its distance."""
        record = self.graph.nodes[: self.size][node]
        return dict(self.graph.links[record.start : record.start + record.degree].tolist())

    def __getstate__(self) -> tuple[float, float, int, Graph]:
        """Keep only what is in use, and not the views, which a copy would cut loose."""
        nodes, links, links_used = self.graph
        used = Graph(nodes[: self.size], links[: links_used[0]], links_used)
        return self.delta, self.k, self.size, used

    def __setstate__(self, state: tuple[float, float, int, Graph]) -> None:
        self.delta, self.k, self.size, (nodes, links, links_used) = state
        nodes, links = (with_room(part, len(part) + 1, len(part)) for part in (nodes, links))
        self._view(nodes, links, links_used.copy())

    def _number(self, count: int) -> range:
        """Make room for `count` more nodes, and return their numbers."""
        first, self.size = self.size, self.size + count
        if self.size > len(self.kinds):
            nodes, links, links_used = self.graph
            self._view(with_room(nodes, self.size, first), links, links_used)
        return range(first, self.size)

    def _make_room(self, room: int) -> None:
        """See to it that `room` more links fit after the last stretch."""
        nodes, links, links_used = self.graph
        if links_used[0] + room <= len(links):
            return
        _close_gaps(self.graph, nodes["start"][: self.size].argsort())
        length = links_used[0] + room + links_used[0] // _SPARE_PARTS + _FIRST_LINKS
        if length > len(links):
            del self.graph  # NumPy grows an array in place only if nothing else refers to it.
            try:
                links.resize(length)
            except ValueError:
                links = with_room(links, length, links_used[0])
            finally:
                self._view(nodes, links, links_used)

    def _view(self, nodes: Records, links: Records, links_used: Records) -> None:
        """Adopt these arrays, and point the views of the nodes' fields at them."""
        self.graph = Graph(nodes, links, links_used)
        self.kinds, self.values, self.degrees = nodes["kind"], nodes["value"], nodes["degree"]


@lean_kernel
def is_candidate(nodes: Records, w: int, distance: float, delta: float) -> bool:
    """Say whether a new node at that distance from node `w` has a candidate edge to it."""
    return distance <= delta and nodes[w].kind != REMOVED


@lean_kernel
def _reset_and_count(
    nodes: Records, links: Records, links_used: Ints, first: int, distances: Floats, delta: float
) -> int:
    """Reset the nodes from `first` on. Return 0 if their candidate edges fit, or else the room.

    The first three arrays are a `Graph`'s. `distances` (new nodes × all nodes) is read only towards
    earlier nodes.
    """
    size, free = first + len(distances), len(links) - links_used[0]
    for v in range(first, size):
        node = nodes[v]
        node.value, node.reliability, node.nearest = nan, nan, inf
        node.kind, node.start, node.degree, node.capacity = UNTYPED, 0, 0, 0
    near = 0
    for row in range(len(distances)):
        for w in range(first + row):
            near += distances[row, w] <= delta
    if 2 * near * _next_capacity(size) <= free:  # Even if each link moved a list of all nodes.
        return 0
    room = 0
    for v in range(size):
        degree, capacity = nodes[v].degree, nodes[v].capacity
        for later in range(max(first, v + 1), size):
            degree += distances[later - first, v] <= delta
        for earlier in range(v if v >= first else 0):
            degree += distances[v - first, earlier] <= delta
        while degree > capacity and nodes[v].kind != REMOVED:
            capacity = _next_capacity(capacity)
            room += capacity
    return room if room > free else 0


@kernel
def candidate_edges(
    nodes: Records, first: int, distances: Floats, delta: float
) -> tuple[Ints, Floats]:
    """Return the ends (v, w) and the lengths of new nodes' candidate edges, the shortest first.

    The new nodes are numbered from `first`, and v is the later node of an edge.
    """
    most = len(distances) * (first + len(distances))
    ends, lengths, found = np.empty((most, 2), np.int64), np.empty(most), 0
    for v in range(first, first + len(distances)):
        for w in range(v):
            if is_candidate(nodes, w, distances[v - first, w], delta):
                ends[found, 0], ends[found, 1], lengths[found] = v, w, distances[v - first, w]
                found += 1
    sorted_ends, sorted_lengths = np.empty((found, 2), np.int64), np.empty(found)
    for place, edge in enumerate(_shortest_first(lengths[:found])):
        sorted_ends[place, 0], sorted_ends[place, 1] = ends[edge, 0], ends[edge, 1]
        sorted_lengths[place] = lengths[edge]
    return sorted_ends, sorted_lengths


@kernel
def _shortest_first(lengths: Floats) -> Ints:
    """Return the places of `lengths` from the shortest, with equal ones in their own order.

    It is a bucket sort, which suits Jaccard's few distinct lengths. Numba's stable sort takes
    several times as long, and two seconds to compile.
    """
    count, longest = len(lengths), _TINY
    for length in lengths:
        longest = max(longest, length)
    starts, order = np.zeros(count + 2, np.int64), np.empty(count, np.int64)
    for length in lengths:
        starts[int(length / longest * count) + 1] += 1
    for bucket in range(count):
        starts[bucket + 1] += starts[bucket]
    for edge in range(count):
        bucket = int(lengths[edge] / longest * count)
        order[starts[bucket]] = edge
        starts[bucket] += 1
    for done in range(1, count):  # Only the edges of one bucket can be out of order.
        edge, place = order[done], done
        while place and lengths[order[place - 1]] > lengths[edge]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = edge
    return order


@kernel
def _predictions(nodes: Records, size: int) -> tuple[Ints, Floats]:
    found, values, count = np.empty(size, np.int64), np.empty(size), 0
    for node in range(size):
        found[count], values[count] = node, nodes[node].value
        count += nodes[node].kind == PREDICTED and not isnan(nodes[node].value)
    return found[:count], values[:count]


@kernel
def _next_capacity(capacity: int) -> int:
    """Return the length of the stretch that a list moves to when it has filled one."""
    return capacity + min(max(capacity, _FIRST_CAPACITY), _MOST_DOUBLED + capacity // _SPARE_PARTS)


@lean_kernel
def _close_gaps(graph: Graph, by_start: Ints) -> None:
    """Move all stretches to the front of the links. `by_start` lists the nodes in their order."""
    graph.links_used[0] = 0
    for v in by_start:
        _move_to_end(graph, v, graph.nodes[v].capacity)


@lean_kernel
def _move_to_end(graph: Graph, v: int, capacity: int) -> None:
    """Give a node's list a new stretch of that length, after the last one."""
    nodes, links, links_used = graph
    node = nodes[v]
    for index in range(node.degree):
        links[links_used[0] + index] = links[node.start + index]
    node.start, node.capacity = links_used[0], capacity
    links_used[0] += capacity


@lean_kernel
def best_first(nodes: Records, ranked: Ints) -> None:
    """Sort a few nodes by decreasing value, in place. Ties keep their order, and NaN comes last."""
    for done in range(1, len(ranked)):
        node, place = ranked[done], done
        value = nodes[node].value
        while place and not isnan(value) and not nodes[ranked[place - 1]].value >= value:
            ranked[place] = ranked[place - 1]
            place -= 1
        ranked[place] = node


@lean_kernel
def upper_bound(nodes: Records, node: int) -> float:
    """Return d_UB of Eq. 11: a predicted node's shortest edge, or infinity for any other node."""
    return nodes[node].nearest if nodes[node].kind == PREDICTED else inf


@lean_kernel
def allows_edge(nodes: Records, v: int, w: int, distance: float, k: float) -> bool:
    """Say whether the d_UB rule (Eq. 12) lets an edge of that length join nodes `v` and `w`."""
    if k == NO_BOUND:
        return True
    if nodes[v].kind == TRUE and nodes[w].kind == TRUE:
        return False
    return distance <= k * min(upper_bound(nodes, v), upper_bound(nodes, w))


@lean_kernel
def add_edge(graph: Graph, v: int, w: int, distance: float) -> None:
    """Append each node to the other's adjacency list. The caller has made room among the links."""
    nodes, links, _ = graph
    for end, other in ((v, w), (w, v)):
        node = nodes[end]
        if node.degree == node.capacity:
            _move_to_end(graph, end, _next_capacity(node.capacity))
        link = links[node.start + node.degree]
        link.node, link.distance = other, distance
        node.degree += 1
        node.nearest = min(node.nearest, distance)


@lean_kernel
def remove_node(graph: Graph, removed: int) -> None:
    """Take a node out of its neighbours' lists, and mark it as removed. Its number stays taken."""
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


@lean_kernel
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
    """Add nodes of one kind, numbered from `first`, with the edges that the d_UB rule allows.

    The first three arrays are a `Graph`'s, and `distances` is (new nodes × all nodes). Return 0 on
    success. If `links` is too short, add no edge and return the room that it needs.
    """
    graph = Graph(nodes, links, links_used)  # Apart, the arrays cross into a kernel faster.
    room = _reset_and_count(nodes, links, links_used, first, distances, delta)
    if room:
        return room
    for v in range(first, first + len(distances)):
        nodes[v].kind = kind
        to_earlier = distances[v - first]
        if kind == PREDICTED:
            # Taken by increasing distance, the first edge allowed sets d_UB(v) for good. Finding
            # that edge is quicker than sorting, and the same edges pass.
            for w in range(v):
                distance = to_earlier[w]
                is_near = is_candidate(nodes, w, distance, delta)
                if is_near and allows_edge(nodes, v, w, distance, k):
                    nodes[v].nearest = min(nodes[v].nearest, distance)
        for w in range(v):
            distance = to_earlier[w]
            if is_candidate(nodes, w, distance, delta) and allows_edge(nodes, v, w, distance, k):
                add_edge(graph, v, w, distance)
    return 0
