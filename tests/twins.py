"""Slow, plain versions of the kernels, written from the paper."""

from itertools import permutations
from math import exp, inf, nan

import networkx as nx
import numpy as np

from simnas.network import PREDICTED, TRUE

OPERATIONS = ["conv3x3-bn-relu", "conv1x1-bn-relu", "maxpool3x3"]


def graph_101(operations, edges):
    """Return the pruned graph, or None if it is infeasible."""
    graph = nx.DiGraph(list(edges))
    graph.add_nodes_from((at, {"operation": name}) for at, name in enumerate(operations))
    output = len(operations) - 1
    if not nx.is_directed_acyclic_graph(graph):
        return None
    graph = graph.subgraph({v for path in nx.all_simple_paths(graph, 0, output) for v in path})
    return graph if 0 < graph.number_of_edges() <= 9 and len(graph) <= 7 else None


def identity_101(graph):
    """Return a value that two graphs share exactly if they are isomorphic."""
    first, *interior, last = sorted(graph)
    return min(
        (
            tuple(graph.nodes[vertex]["operation"] for vertex in order),
            tuple(sorted((order.index(a), order.index(b)) for a, b in graph.edges)),
        )
        for order in ([first, *middle, last] for middle in permutations(interior))
    )


def decode_101(vector):
    """Return the graph of 21 genes for edges and five for operations."""
    pairs = zip(*np.triu_indices(7, 1), vector[:21], strict=True)
    thirds = [OPERATIONS[1], OPERATIONS[0], OPERATIONS[2]]
    interior = [thirds[min(int(3 * gene), 2)] for gene in vector[21:]]
    return graph_101(["input", *interior, "output"], [(a, b) for a, b, on in pairs if on > 0.5])


def features_101(cell):
    """Return the bits of the cell's paths and degrees, numbered as in the paper's Section IV-B."""
    graph, output = graph_101(cell.operations, cell.edges), len(cell.operations) - 1
    kind = {v: OPERATIONS.index(cell.operations[v]) for v in range(1, output)}
    paths = nx.all_simple_paths(graph, 0, output)
    return sorted(
        {sum(3**at * (kind[v] + 1) for at, v in enumerate(path[1:-1])) for path in paths}
        | {363 + 6 * kind[v] + graph.in_degree(v) for v in kind}
        | {381 + 6 * kind[v] + graph.out_degree(v) for v in kind}
        | {399 + graph.out_degree(0), 405 + graph.in_degree(output)}
    )


class Network:
    """The similarity network of Eqs. 11-12, kept in dictionaries."""

    def __init__(self, delta, k):
        self.delta, self.k = delta, k
        self.kind, self.value, self.reliability, self.edges = {}, {}, {}, {}

    def upper_bound(self, v):
        return min(self.edges[v].values(), default=1) if self.kind.get(v) == PREDICTED else 1

    def try_edge(self, v, w, distance):
        if self.k != inf:
            if self.kind.get(v) == self.kind.get(w) == TRUE:
                return False
            if distance > self.k * min(self.upper_bound(v), self.upper_bound(w)):
                return False
        self.edges[v][w] = self.edges[w][v] = distance
        return True

    def add(self, v, distances, kind, value=nan):
        self.kind[v], self.value[v], self.edges[v] = kind, value, {}
        for distance, w in sorted((distances[w], w) for w in range(v)):
            if distance <= self.delta:
                self.try_edge(v, w, distance)

    def weight(self, i, j):
        return (1 if self.kind[i] == TRUE else self.reliability[i]) * exp(-self.edges[j][i])

    def weighted_mean(self, j):
        known = [i for i in self.edges[j] if not np.isnan(self.value[i])]
        weights = [self.weight(i, j) for i in known]
        return np.average([self.value[i] for i in known], weights=weights) if known else nan

    def update_and_type(self, new, distances, alpha, coins):
        """Algorithm 3, lines 2-8."""
        for v in new:
            self.edges[v], self.value[v] = {}, nan
        candidates = [(distances[v][w], v, w) for v in new for w in range(v)]
        for distance, v, w in sorted(item for item in candidates if item[0] <= self.delta):
            if not self.try_edge(v, w, distance):
                continue
            for own, other in ((v, w), (w, v)):
                if own in self.kind:
                    continue
                if other not in self.kind:
                    heads = coins[own - new[0]] < 0.5
                    self.kind[other], self.kind[own] = (
                        (TRUE, PREDICTED) if heads else (PREDICTED, TRUE)
                    )
                elif self.kind[other] == TRUE:
                    self.kind[own] = PREDICTED
                elif other in new:
                    self.kind[own] = TRUE
                else:
                    estimate = self.value[other] if self.k == inf else self.weighted_mean(other)
                    self.kind[own] = TRUE if estimate > alpha else PREDICTED

    def weighted_average(self):
        """Return the fixed point of Eqs. 6-7, found by linear algebra."""
        graph = nx.Graph({v: list(edges) for v, edges in self.edges.items()})
        reached = (
            part
            for part in nx.connected_components(graph)
            if any(self.kind[v] == TRUE for v in part)
        )
        nodes = sorted(set().union(*reached))
        true = np.array([self.kind[v] == TRUE for v in nodes])
        similarity = np.array([[exp(-self.edges[j].get(i, inf)) for i in nodes] for j in nodes])
        similarity[true] = 0
        degrees = np.maximum((similarity > 0).sum(axis=1), 1)
        identity = np.eye(len(nodes))
        reliability = np.linalg.solve(identity - similarity / degrees[:, None], true * 1.0)
        weights = similarity * reliability
        weights[~true] /= weights[~true].sum(axis=1, keepdims=True)
        values = np.linalg.solve(
            identity - weights, np.nan_to_num([self.value[v] for v in nodes]) * true
        )
        return dict(zip(nodes, values, strict=True))

    def regression(self, targets, n_min):
        """Return RG's prediction for each target, with the lines fitted by NumPy."""
        true_neighbours = {p: [i for i in self.edges[p] if self.kind[i] == TRUE] for p in targets}
        r = set().union(*true_neighbours.values())
        lines = {}
        for i in r:
            sample = [j for j in self.edges[i] if j in r]
            if len(sample) >= n_min:
                x, y = [self.edges[i][j] for j in sample], [self.value[j] for j in sample]
                lines[i] = np.polyfit(x, y, 1)
        return [
            np.mean(
                [np.polyval(lines[i], self.edges[p][i]) for i in near if i in lines]
                or [self.value[i] for i in near]
                or [nan]
            )
            for p, near in true_neighbours.items()
        ]
