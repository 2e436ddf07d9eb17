"""The predictors on the similarity network: WA (Section IV-C) and RG (Section IV-D).

>>> from network import Network
>>> network = Network(delta=0.5)
>>> true = network.add([[0.0, 0.6], [0.6, 0.0]], values=[0.90, 0.94])
>>> new = network.add([[0.1, 0.5, 0.0]])
>>> WeightedAverage().predict(network, new).round(3).tolist()  # nearer to 0.90
[0.916]
>>> Regression().predict(network, new).round(3).tolist()  # too few points: the simple average
[0.92]
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, isnan, nan
from typing import Protocol

import numpy as np

from arrays import Floats, Ints
from errors import InputError
from jit import kernel
from network import PREDICTED, TRUE, Graph, Network

_MOST_SWEEPS = 100_000  # ends a solve whose tolerance is below the rounding error


class NetworkPredictor(Protocol):
    def predict(self, network: Network, nodes: Sequence[int] | Ints) -> Floats:
        """Update those predicted nodes and return their values; NaN with no true node in reach."""


@dataclass
class WeightedAverage:
    """Eqs. 6-7, solved by Jacobi sweeps until no value changes by more than `tolerance`."""

    start: float = 0.5
    tolerance: float = 0.001

    def predict(self, network: Network, nodes: Sequence[int] | Ints) -> Floats:
        targets = _targets(network, nodes)
        start, tolerance = float(self.start), float(self.tolerance)
        solve_weighted_average(network.graph, network.size, targets, start, tolerance)
        return network.values[targets]


@dataclass
class Regression:
    """The mean of the regression lines of a node's true neighbours, its *anchors*.

    An anchor needs `n_min` points. A node with no such anchor gets the simple average (Eq. 4).
    """

    n_min: int = 25
    fitted: int = 0
    """How many predictions so far came from a regression."""
    averaged: int = 0
    """How many fell back on the simple average."""

    def predict(self, network: Network, nodes: Sequence[int] | Ints) -> Floats:
        targets = _targets(network, nodes)
        fitted, averaged = solve_regression(network.graph, network.size, targets, self.n_min)
        self.fitted += fitted
        self.averaged += averaged
        return network.values[targets]


def _targets(network: Network, nodes: Sequence[int] | Ints) -> Ints:
    targets = np.asarray(nodes, np.int64)
    if not _all_below(targets, network.size):
        raise InputError(f"the network's nodes are 0 to {network.size - 1}; predict only those")
    return targets


@kernel
def _all_below(nodes: Ints, size: int) -> bool:
    below = True
    for node in nodes:
        below &= 0 <= node < size
    return below


@kernel
def reliability_of(graph: Graph, j: int) -> float:
    """One step of Eq. 6, for a predicted node."""
    nodes, links, _ = graph
    total = 0.0
    for index in range(nodes[j].start, nodes[j].start + nodes[j].degree):
        neighbour = nodes[links[index].node]
        reliability = 1.0 if neighbour.kind == TRUE else neighbour.reliability
        total += reliability * exp(-links[index].distance)
    return total / nodes[j].degree


@kernel
def weighted_mean(graph: Graph, j: int) -> float:
    """One step of Eq. 7, over the neighbours that have a value."""
    nodes, links, _ = graph
    total = weights = 0.0
    for index in range(nodes[j].start, nodes[j].start + nodes[j].degree):
        neighbour = nodes[links[index].node]
        if not isnan(neighbour.value):
            reliability = 1.0 if neighbour.kind == TRUE else neighbour.reliability
            weight = reliability * exp(-links[index].distance)
            total += weight * neighbour.value
            weights += weight
    return total / weights if weights else nan


@kernel
def _component(graph: Graph, j: int, seen: np.ndarray, members: Ints) -> tuple[int, bool]:
    """Fill `members` with MCS(j). Return its size, and whether it touches a true node."""
    nodes, links, _ = graph
    members[0], seen[j] = j, True
    count, visited, touches_true = 1, 0, False
    while visited < count:
        node = nodes[members[visited]]
        visited += 1
        for index in range(node.start, node.start + node.degree):
            i = links[index].node
            if nodes[i].kind == TRUE:
                touches_true = True
            elif not seen[i]:
                members[count], seen[i] = i, True
                count += 1
    return count, touches_true


@kernel
def _sweep(graph: Graph, members: Ints, updated: Floats, reliabilities: bool) -> float:
    """One Jacobi sweep of Eq. 6 or of Eq. 7. Return the largest change."""
    for at, j in enumerate(members):
        updated[at] = reliability_of(graph, j) if reliabilities else weighted_mean(graph, j)
    change = 0.0
    for at, j in enumerate(members):
        node = graph.nodes[j]
        if reliabilities:
            change, node.reliability = max(change, abs(updated[at] - node.reliability)), updated[at]
        else:
            change, node.value = max(change, abs(updated[at] - node.value)), updated[at]
    return change


@kernel
def solve_weighted_average(
    graph: Graph, size: int, targets: Ints, start: float, tolerance: float
) -> Ints:
    """Solve the components of `targets`. Return the most sweeps that Eq. 6 and Eq. 7 took."""
    nodes = graph.nodes
    seen, members, updated = np.zeros(size, np.bool_), np.empty(size, np.int64), np.empty(size)
    most_sweeps = np.zeros(2, np.int64)
    for target in targets:
        if seen[target] or nodes[target].kind != PREDICTED:
            continue
        count, touches_true = _component(graph, target, seen, members)
        for j in members[:count]:
            if not touches_true:
                nodes[j].value = nan
            elif isnan(nodes[j].value) or isnan(nodes[j].reliability):
                nodes[j].value, nodes[j].reliability = start, 0.5
        if not touches_true:
            continue
        for equation, enough in enumerate((0.001, tolerance)):  # reliabilities have no unit
            sweeps = 1
            while _sweep(graph, members[:count], updated, equation == 0) > enough:
                if count == 1 or sweeps == _MOST_SWEEPS:  # a lone node is exact at once
                    break
                sweeps += 1
            most_sweeps[equation] = max(most_sweeps[equation], sweeps)
    return most_sweeps


@kernel
def fit_anchor(graph: Graph, anchor: int, in_r: np.ndarray, n_min: int) -> tuple[float, float]:
    """b0 and b1 of A(j) = b0 + b1 JD(anchor, j), over its neighbours in R; NaN if too few."""
    nodes, links, _ = graph
    n, x0, y0, sum_x, sum_y, sum_xx, sum_xy = 0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for index in range(nodes[anchor].start, nodes[anchor].start + nodes[anchor].degree):
        link = links[index]
        if in_r[link.node]:
            if n == 0:  # measured from the first point, equal distances give exactly no spread
                x0, y0 = link.distance, nodes[link.node].value
            x, y = link.distance - x0, nodes[link.node].value - y0
            n, sum_x, sum_y = n + 1, sum_x + x, sum_y + y
            sum_xx, sum_xy = sum_xx + x * x, sum_xy + x * y
    if n < max(n_min, 1):
        return nan, nan
    spread = sum_xx - sum_x * sum_x / n
    slope = (sum_xy - sum_x * sum_y / n) / spread if spread > 0 else 0.0
    return y0 + sum_y / n - slope * (x0 + sum_x / n), slope


@kernel
def solve_regression(graph: Graph, size: int, targets: Ints, n_min: int) -> tuple[int, int]:
    """Predict the set P. Return how many came from regressions, and how many from averages."""
    nodes, links, _ = graph
    in_r, anchors = np.zeros(size, np.bool_), 0
    for p in targets:
        if nodes[p].kind == PREDICTED:
            for index in range(nodes[p].start, nodes[p].start + nodes[p].degree):
                i = links[index].node
                if nodes[i].kind == TRUE and not in_r[i]:
                    in_r[i], anchors = True, anchors + 1

    intercept, slope = np.full(size, nan), np.empty(size)
    if anchors > n_min:
        for i in range(size):
            if in_r[i] and nodes[i].degree >= n_min:
                intercept[i], slope[i] = fit_anchor(graph, i, in_r, n_min)

    fitted = averaged = 0
    for p in targets:
        if nodes[p].kind != PREDICTED:
            continue
        lines, estimates, neighbours, values = 0, 0.0, 0, 0.0
        for index in range(nodes[p].start, nodes[p].start + nodes[p].degree):
            i = links[index].node
            if in_r[i]:
                neighbours, values = neighbours + 1, values + nodes[i].value
                if not isnan(intercept[i]):
                    lines += 1
                    estimates += intercept[i] + slope[i] * links[index].distance
        if lines:
            nodes[p].value, fitted = estimates / lines, fitted + 1
        elif neighbours:
            nodes[p].value, averaged = values / neighbours, averaged + 1
        else:
            nodes[p].value = nan
    return fitted, averaged
