"""Counts that describe how a signal passes through a cell's graph, for the Gaussian process.

They know nothing of what an operation does. A graph has its operations on nodes, in topological
order. A label is 0 for the input and the output, and 1 or more for an operation.
The *flow* is the share of the output that comes through a node or an edge, if
every node takes the mean of its inputs.
"""

from itertools import combinations

import numpy as np

from simnas.spaces.base import UNIT
from simnas.support.arrays import Ints, Levels
from simnas.support.jit import kernel

ABSENT = -1  # the label of an edge that is not there
MAX_OPERATIONS = 60  # sets of operations, and of nodes, are 64-bit masks
_PER_SET = 9
_FAR = 6  # nodes; farther counts as not at all
_MOST_PAIRED = 8  # operations; beyond these, pairs of operations share counters


def operation_sets(count: int) -> Ints:
    """As masks of labels: all sets of up to four operations, or else each one and all together."""
    sizes = range(1, count + 1) if count <= 4 else (1, count)
    sets = (labels for size in sizes for labels in combinations(range(1, count + 1), size))
    return np.array([sum(1 << label for label in labels) for labels in sets])


@kernel
def level(count: float) -> int:
    return min(int(UNIT * count + 0.5), 255)


@kernel
def measure_count(sets: Ints, operations: int) -> int:
    return _PER_SET * len(sets) + 2 * (min(operations, _MOST_PAIRED) + 1) ** 2


@kernel
def measure_graph(labels: Ints, sources: Ints, sets: Ints, operations: int, row: Levels) -> None:
    """`sources` holds each node's mask of predecessors. Every node must be on a path through."""
    size, kinds = len(labels), min(operations, _MOST_PAIRED) + 1
    output = size - 1
    work = np.zeros((8, size))
    inputs, outputs, flow, spread = work[0], work[1], work[2], work[3]
    depth, paths, shortest, longest = work[4], work[5], work[6], work[7]
    ends, edges = np.empty((size * size // 2 + 1, 2), np.int64), 0
    for node in range(1, size):
        depth[node] = _FAR
        for source in range(node):
            if sources[node] >> source & 1:
                ends[edges, 0], ends[edges, 1], edges = source, node, edges + 1
                inputs[node] += 1
                outputs[source] += 1
                depth[node] = min(depth[node], depth[source] + 1)

    # What each edge out of a node carries, if nodes split the input evenly.
    spread[0] = 1 / outputs[0]
    for edge in range(edges):
        spread[ends[edge, 1]] += spread[ends[edge, 0]] / max(outputs[ends[edge, 1]], 1)

    # For each pair of operations: the edges between them, and their flow. The factors here and
    # below weigh the measures against each other.
    pairs, flow[output] = row[_PER_SET * len(sets) :], 1
    for edge in range(edges - 1, -1, -1):
        source, node = ends[edge, 0], ends[edge, 1]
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
                passed, nearest, count = passed + flow[node], min(nearest, depth[node]), count + 1
                first += sources[node] & 1
                last += (sources[output] >> node & 1) / inputs[output]
                delivered += (sources[output] >> node & 1) * spread[node]
        for edge in range(edges):  # along the paths that use only these operations
            source, node = ends[edge, 0], ends[edge, 1]
            if paths[source] and (node == output or members >> labels[node] & 1):
                paths[node] += paths[source]
                shortest[node] = min(shortest[node], shortest[source] + 1)
                longest[node] = max(longest[node], longest[source] + 1)
        at = _PER_SET * number
        row[at] = level(8 * passed)  # the flow through these operations
        row[at + 1] = level(1.5 * count)
        row[at + 2] = level(1.25 * (_FAR - nearest))  # how soon after the input one comes
        row[at + 3] = level(first)  # those that read the input
        row[at + 4] = level(4 * last)  # their share of the output's inputs
        row[at + 5] = level(1.5 * paths[output])
        row[at + 6] = level((_FAR + 1 - shortest[output]) / 2)
        row[at + 7] = level(longest[output] / 2)
        row[at + 8] = level(6 * delivered)


@kernel
def _kind(label: int) -> int:
    return (label - 1) % _MOST_PAIRED + 1 if label else 0


@kernel
def measure_edge_graph(edges: Ints, outputs: int, sets: Ints, operations: int, row: Levels) -> None:
    """For operations on edges, each of which becomes a node.

    A row of `edges` is a source, a target and a label, by increasing target. Source 0 is the input,
    and `outputs` is the mask of the targets that make the output.
    """
    fed, feeding = 1, outputs
    for at in range(len(edges)):
        fed |= int(fed >> edges[at, 0] & 1 and edges[at, 2] != ABSENT) << edges[at, 1]
        back = len(edges) - 1 - at
        feeding |= int(feeding >> edges[back, 1] & 1 and edges[back, 2] != ABSENT) << edges[back, 0]
    labels, sources = np.zeros(len(edges) + 2, np.int64), np.zeros(len(edges) + 2, np.int64)
    arriving, size, last = np.zeros(64, np.int64), 1, 0
    arriving[0] = 1
    for at in range(len(edges)):
        source, target, label = edges[at, 0], edges[at, 1], edges[at, 2]
        if label != ABSENT and fed >> source & feeding >> target & 1:
            labels[size], sources[size] = label, arriving[source]
            arriving[target] |= 1 << size
            last |= (outputs >> target & 1) << size
            size += 1
    sources[size] = last
    if last:
        measure_graph(labels[: size + 1], sources[: size + 1], sets, operations, row)
