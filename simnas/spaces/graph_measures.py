"""Counts that describe how a signal passes through a cell's graph, for the Gaussian process.

These *measures* know nothing of what an operation does. Each is stored in a byte, as a *level*. A
graph has its operations on nodes, which are ordered so that all edges run forward. A node's *label*
is 0 for the input and the output, and 1 or more for an operation. The *flow* is the share of the
output that comes through a node or an edge, if every node takes the mean of its inputs.

A row of measures has nine for each set of operations, such as the flow through them. Then it has
two for each ordered pair of labels: the number of edges between them, and their flow.
"""

from itertools import combinations

import numpy as np

from simnas.spaces.base import UNIT
from simnas.support.arrays import Ints, Levels
from simnas.support.jit import kernel

ABSENT = -1  # the label of an edge that is not there
MAX_OPERATIONS = 60  # sets of operations, and of nodes, are 64-bit masks
FROM, TO, LABEL = 0, 1, 2  # the columns of an array of edges
_MASK_BITS = 64
_TOP_LEVEL = 255
_PER_SET = 9  # Each set of operations has this many measures.
_FAR = 6  # A node this many steps from the input counts as out of reach.
_MOST_PAIRED = 8  # With more operations than this, pairs of them share counters.
_MOST_COMBINED = 4  # With more operations than this, their sets are too many to measure all.


def operation_sets(count: int) -> Ints:
    """Return the sets of operations to measure, as masks with a bit for each label.

    A few operations give all their sets. More give each one alone, and all together.
    """
    sizes = range(1, count + 1) if count <= _MOST_COMBINED else (1, count)
    sets = (labels for size in sizes for labels in combinations(range(1, count + 1), size))
    return np.array([sum(1 << label for label in labels) for labels in sets])


@kernel
def level(count: float) -> int:
    """Round a count to its level, which stops at the most that a byte holds."""
    return min(int(UNIT * count + 0.5), _TOP_LEVEL)


@kernel
def measure_count(sets: Ints, operations: int) -> int:
    """Return how many levels `measure_graph` writes for these sets and that many operations."""
    return _PER_SET * len(sets) + 2 * (min(operations, _MOST_PAIRED) + 1) ** 2


@kernel
def measure_graph(labels: Ints, sources: Ints, sets: Ints, operations: int, row: Levels) -> None:
    """Write a graph's measures into `row`, which starts as `measure_count` zeros or more.

    For each node, `labels` holds its label and `sources` the mask of its predecessors. Every node
    must lie on a path from the input to the output. `sets` is from `operation_sets`.
    """
    size, kinds = len(labels), min(operations, _MOST_PAIRED) + 1
    output = size - 1
    work = np.zeros((8, size))  # One allocation serves eight arrays with an entry for each node.
    inputs, outputs, flow, spread = work[0], work[1], work[2], work[3]
    depth, paths, shortest, longest = work[4], work[5], work[6], work[7]

    # List the edges by increasing target, and find each node's degrees and depth.
    ends = np.empty((size * size // 2 + 1, 2), np.int64)
    edges = 0
    for node in range(1, size):
        depth[node] = _FAR
        for source in range(node):
            if sources[node] >> source & 1:
                ends[edges, FROM], ends[edges, TO] = source, node
                edges += 1
                inputs[node] += 1
                outputs[source] += 1
                depth[node] = min(depth[node], depth[source] + 1)

    # What each edge out of a node carries, if nodes split the input evenly.
    spread[0] = 1 / outputs[0]
    for edge in range(edges):
        source, node = ends[edge, FROM], ends[edge, TO]
        spread[node] += spread[source] / max(outputs[node], 1)

    # For each pair of operations: the edges between them, and their flow. The factors here and
    # below weigh the measures against each other.
    pairs = row[_PER_SET * len(sets) :]
    flow[output] = 1
    for edge in range(edges - 1, -1, -1):
        source, node = ends[edge, FROM], ends[edge, TO]
        pair = 2 * (_kind(labels[source]) * kinds + _kind(labels[node]))
        flow[source] += flow[node] / inputs[node]
        pairs[pair] = level(pairs[pair] / UNIT + 1.5)
        pairs[pair + 1] = level(pairs[pair + 1] / UNIT + 6 * flow[node] / inputs[node])

    for number, members in enumerate(sets):
        passed = count = first = last = delivered = 0.0
        nearest, paths[0] = float(_FAR), 1
        for node in range(1, size):
            paths[node], shortest[node], longest[node] = 0, _FAR + 1, 0
            if members >> labels[node] & 1:
                reads_input = sources[node] & 1
                feeds_output = (sources[output] >> node) & 1
                passed += flow[node]
                nearest = min(nearest, depth[node])
                count += 1
                first += reads_input
                last += feeds_output / inputs[output]
                delivered += feeds_output * spread[node]
        for edge in range(edges):  # along the paths that use only these operations
            source, node = ends[edge, FROM], ends[edge, TO]
            if paths[source] and (node == output or members >> labels[node] & 1):
                paths[node] += paths[source]
                shortest[node] = min(shortest[node], shortest[source] + 1)
                longest[node] = max(longest[node], longest[source] + 1)
        at = _PER_SET * number
        row[at] = level(8 * passed)  # the flow through these operations
        row[at + 1] = level(1.5 * count)  # how many nodes have one
        row[at + 2] = level(1.25 * (_FAR - nearest))  # how soon after the input one comes
        row[at + 3] = level(first)  # those that read the input
        row[at + 4] = level(4 * last)  # their share of the output's inputs
        row[at + 5] = level(1.5 * paths[output])  # the paths that use no other operation
        row[at + 6] = level((_FAR + 1 - shortest[output]) / 2)  # how short such a path can be
        row[at + 7] = level(longest[output] / 2)  # and how long
        row[at + 8] = level(6 * delivered)  # the share of the input that they hand to the output


@kernel
def _kind(label: int) -> int:
    """Return the label under which pairs are counted, which wraps round after _MOST_PAIRED."""
    return (label - 1) % _MOST_PAIRED + 1 if label else 0


@kernel
def measure_edge_graph(edges: Ints, outputs: int, sets: Ints, operations: int, row: Levels) -> None:
    """Do as `measure_graph` for a graph with its operations on edges, by making each edge a node.

    `edges` (edges × 3) holds sources, targets and labels, by increasing target. Source 0 is the
    input, and `outputs` is the mask of the targets that make the output. If no path leads there,
    `row` stays zero.
    """
    # Find the masks of the nodes that the input reaches, and of those that reach the output.
    fed, feeding = 1, outputs
    for at in range(len(edges)):
        is_fed = (fed >> edges[at, FROM]) & 1 and edges[at, LABEL] != ABSENT
        fed |= int(is_fed) << edges[at, TO]
        back = len(edges) - 1 - at
        is_feeding = (feeding >> edges[back, TO]) & 1 and edges[back, LABEL] != ABSENT
        feeding |= int(is_feeding) << edges[back, FROM]

    labels, sources = np.zeros(len(edges) + 2, np.int64), np.zeros(len(edges) + 2, np.int64)
    arriving = np.zeros(_MASK_BITS, np.int64)  # for each old node, the new nodes that it adds up
    arriving[0] = 1
    size, output_sources = 1, 0
    for at in range(len(edges)):
        source, target, label = edges[at, FROM], edges[at, TO], edges[at, LABEL]
        if label != ABSENT and (fed >> source) & (feeding >> target) & 1:
            labels[size], sources[size] = label, arriving[source]
            arriving[target] |= 1 << size
            output_sources |= ((outputs >> target) & 1) << size
            size += 1
    sources[size] = output_sources
    if output_sources:
        measure_graph(labels[: size + 1], sources[: size + 1], sets, operations, row)
