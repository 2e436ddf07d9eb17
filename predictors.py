"""The predictors on the similarity network: WA (Section IV-C), RG (Section IV-D) and two means.

Each guesses an untrained cell's value from its neighbours. The weighted average (WA) trusts a
neighbour more if it is near and reliable. Predicted neighbours count too, so connected predicted
nodes are solved together. The regression (RG) fits, around each trained neighbour, a line of value
against distance, and averages what those lines say. The two means, which the paper tried first,
use trained neighbours only.

>>> from simnas.network import Network
>>> network = Network(delta=0.5)
>>> true = network.add([[0.0, 0.6], [0.6, 0.0]], values=[0.90, 0.94])
>>> new = network.add([[0.1, 0.5, 0.0]])
>>> WeightedAverage().predict(network, new).round(3).tolist()  # nearer to 0.90
[0.916]
>>> Regression().predict(network, new).round(3).tolist()  # too few points: the simple average
[0.92]
>>> TrueMean(weighted=False).predict(network, new).round(3).tolist()
[0.92]
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, isnan, nan

import numpy as np

from simnas.network import NO_BOUND, PREDICTED, TRUE, Graph, Network
from simnas.support.arrays import Floats, Ints, Records
from simnas.support.errors import InputError
from simnas.support.jit import kernel, lean_kernel

_MOST_SWEEPS = 100_000  # This ends a solve whose tolerance is below the rounding error.
_FIRST_RELIABILITY = 0.5
_RELIABILITY_TOLERANCE = 0.001  # Reliabilities have no unit, so one tolerance suits any values.


class NetworkPredictor(ABC):
    """A predictor that works on the similarity network."""

    def predict(self, network: Network, nodes: Sequence[int] | Ints) -> Floats:
        """Update those predicted nodes and return their values; NaN with no true node in reach."""
        targets = np.array(nodes, np.int64)
        if not ((targets >= 0) & (targets < network.size)).all():  # Kernels check no bounds.
            raise InputError(f"the network's nodes are 0 to {network.size - 1}; predict only those")
        self.update(network, targets)
        return network.values[targets]

    @abstractmethod
    def update(self, network: Network, targets: Ints) -> None:
        """Set the values of the predicted nodes among `targets`, which are all in the network."""


@dataclass
class TrueMean(NetworkPredictor):
    """Predicts the mean of a node's true neighbours: plain (Eq. 4), or `weighted` (Eq. 5).

    The weights are the similarities e^-JD, as in Eq. 7.
    """

    weighted: bool = False

    def update(self, network: Network, targets: Ints) -> None:
        solve_true_mean(network.graph, targets, self.weighted)


@dataclass
class WeightedAverage(NetworkPredictor):
    """Predicts the mean of a node's neighbours, weighted by nearness and reliability (Eqs. 6-7).

    New nodes begin at the value `start`. Jacobi sweeps, which update all nodes at once, go on until
    no value changes by more than `tolerance`. They may end with a trace of `start` that puts a
    prediction outside the true values' range. If `bounded`, it is then brought inside. The searches
    turn that off, since the paper does not do it.
    """

    start: float = 0.5
    tolerance: float = 0.001
    bounded: bool = True

    def update(self, network: Network, targets: Ints) -> None:
        start, tolerance = float(self.start), float(self.tolerance)
        solve_weighted_average(network.graph, network.size, targets, start, tolerance)
        if self.bounded and (spread := _clip_to_true_values(network)):
            # Means of values within the range stay there, but for rounding. A range that is
            # narrower than that of accuracies needs a finer tolerance.
            tolerance *= min(spread, 1.0)
            solve_weighted_average(network.graph, network.size, targets, start, tolerance)
            _clip_to_true_values(network)


@dataclass
class Regression(NetworkPredictor):
    """The mean of the regression lines of a node's true neighbours, its *anchors*.

    An anchor needs `n_min` points. A node with no such anchor gets the simple average (Eq. 4).
    """

    n_min: int = 25
    fitted: int = 0
    """How many predictions so far came from a regression."""
    averaged: int = 0
    """How many fell back on the simple average."""

    def update(self, network: Network, targets: Ints) -> None:
        if network.k != NO_BOUND:
            raise InputError(
                f"RG fits its lines to the edges between true nodes, which the d_UB rule with "
                f"k={network.k:g} leaves out; make the Network without k"
            )
        fitted, averaged = solve_regression(network.graph, network.size, targets, self.n_min)
        self.fitted += fitted
        self.averaged += averaged


def _clip_to_true_values(network: Network) -> float:
    """Move all predictions into the true values' range. Return its width, or 0 if none moved."""
    values, kinds = network.values[: network.size], network.kinds[: network.size]
    true_values = values[(kinds == TRUE) & ~np.isnan(values)]
    if not len(true_values):
        return 0.0
    least, most = float(true_values.min()), float(true_values.max())
    outside = (kinds == PREDICTED) & ((values < least) | (values > most))
    values[outside] = values[outside].clip(least, most)
    return most - least if outside.any() else 0.0


@lean_kernel
def solve_true_mean(graph: Graph, targets: Ints, weighted: bool) -> None:
    """Predict the nodes `targets` by Eq. 5 if `weighted`, and otherwise by Eq. 4."""
    nodes, links, _ = graph
    for j in targets:
        if nodes[j].kind != PREDICTED:
            continue
        total = weights = 0.0
        for index in range(nodes[j].start, nodes[j].start + nodes[j].degree):
            neighbour = nodes[links[index].node]
            if neighbour.kind == TRUE:
                weight = exp(-links[index].distance) if weighted else 1.0
                total += weight * neighbour.value
                weights += weight
        nodes[j].value = total / weights if weights else nan


@lean_kernel
def note_similarities(graph: Graph, j: int, similarities: Floats) -> None:
    """Set e^-JD for each link of node `j`, at that link's place in `similarities`."""
    nodes, links, _ = graph
    for index in range(nodes[j].start, nodes[j].start + nodes[j].degree):
        similarities[index] = exp(-links[index].distance)


@lean_kernel
def reliability_of(graph: Graph, similarities: Floats, j: int) -> float:
    """Return one step of Eq. 6 for predicted node `j`: its neighbours' mean reliability.

    A true neighbour's reliability is 1, and each one fades with the length of its edge.
    """
    nodes, links, _ = graph
    total = 0.0
    for index in range(nodes[j].start, nodes[j].start + nodes[j].degree):
        neighbour = nodes[links[index].node]
        reliability = 1.0 if neighbour.kind == TRUE else neighbour.reliability
        total += reliability * similarities[index]
    return total / nodes[j].degree


@lean_kernel
def weighted_mean(graph: Graph, similarities: Floats, j: int) -> float:
    """Return one step of Eq. 7 for node `j`, from the neighbours that have a value; else NaN."""
    nodes, links, _ = graph
    total = weights = 0.0
    for index in range(nodes[j].start, nodes[j].start + nodes[j].degree):
        neighbour = nodes[links[index].node]
        if not isnan(neighbour.value):
            reliability = 1.0 if neighbour.kind == TRUE else neighbour.reliability
            weight = reliability * similarities[index]
            total += weight * neighbour.value
            weights += weight
    return total / weights if weights else nan


@kernel
def one_step_of_wa(graph: Graph, j: int) -> float:
    """Return the `weighted_mean` of a single node."""
    similarities = np.empty(graph.nodes[j].start + graph.nodes[j].degree)
    note_similarities(graph, j, similarities)
    return weighted_mean(graph, similarities, j)


@lean_kernel
def _component(graph: Graph, j: int, seen: np.ndarray, members: Ints) -> tuple[int, bool]:
    """Find the predicted nodes that `j` reaches without crossing a true one: the paper's MCS(j).

    They are listed at the start of `members` and flagged in `seen`, which both have an entry for
    each node. Return how many they are, and whether any has a true neighbour.
    """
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


@lean_kernel
def _sweep(
    graph: Graph, similarities: Floats, members: Ints, updated: Floats, reliabilities: bool
) -> float:
    """Update the reliabilities (Eq. 6) or else the values (Eq. 7) of the nodes `members` at once.

    `updated` is working space, at least as long as `members`. Return the largest change.
    """
    for at, j in enumerate(members):
        if reliabilities:
            updated[at] = reliability_of(graph, similarities, j)
        else:
            updated[at] = weighted_mean(graph, similarities, j)
    change = 0.0
    for at, j in enumerate(members):
        node = graph.nodes[j]
        if reliabilities:
            change = max(change, abs(updated[at] - node.reliability))
            node.reliability = updated[at]
        else:
            change = max(change, abs(updated[at] - node.value))
            node.value = updated[at]
    return change


@kernel
def solve_weighted_average(
    graph: Graph, size: int, targets: Ints, start: float, tolerance: float
) -> tuple[int, int]:
    """Predict the nodes `targets`, and all predicted nodes connected to them, in a graph of `size`.

    Return the most sweeps that any component took for Eq. 6, and for Eq. 7.
    """
    nodes = graph.nodes
    seen, members, updated = np.zeros(size, np.bool_), np.empty(size, np.int64), np.empty(size)
    similarities, most_sweeps = np.empty(graph.links_used[0]), np.zeros(2, np.int64)
    for target in targets:
        if seen[target] or nodes[target].kind != PREDICTED:
            continue
        count, touches_true = _component(graph, target, seen, members)
        for j in members[:count]:
            note_similarities(graph, j, similarities)
            if not touches_true:
                nodes[j].value = nan
            elif isnan(nodes[j].value) or isnan(nodes[j].reliability):
                nodes[j].value, nodes[j].reliability = start, _FIRST_RELIABILITY
        if not touches_true:
            continue
        # The reliabilities come first, since the values are weighted by them.
        for equation, enough in enumerate((_RELIABILITY_TOLERANCE, tolerance)):
            sweeps = 1
            while _sweep(graph, similarities, members[:count], updated, equation == 0) > enough:
                if count == 1 or sweeps == _MOST_SWEEPS:  # a lone node is exact at once
                    break
                sweeps += 1
            most_sweeps[equation] = max(most_sweeps[equation], sweeps)
    return most_sweeps[0], most_sweeps[1]


@lean_kernel
def fit_anchor(links: Records, in_r: Floats, values: Floats, n_min: int) -> tuple[float, float]:
    """Return the intercept and slope of value against distance from an anchor, by least squares.

    `links` is the anchor's adjacency list. For each node, `in_r` is 1 if it may serve as a point
    and else 0, and `values` holds its value. With under `n_min` points, both results are NaN.
    """
    # Measured from the first point, equal distances give exactly no spread.
    x0 = y0 = 0.0
    for link in links:
        if in_r[link.node]:
            x0, y0 = link.distance, values[link.node]
            break
    n = sum_x = sum_y = sum_xx = sum_xy = 0.0
    for link in links:  # `in_r` is a factor, since a branch here would often be mispredicted.
        j = np.uint64(link.node)
        x = in_r[j] * (link.distance - x0)
        y = in_r[j] * (values[j] - y0)
        n += in_r[j]
        sum_x += x
        sum_y += y
        sum_xx += x * x
        sum_xy += x * y
    if n < max(n_min, 1):
        return nan, nan
    spread = sum_xx - sum_x * sum_x / n
    slope = (sum_xy - sum_x * sum_y / n) / spread if spread > 0 else 0.0
    intercept = y0 + sum_y / n - slope * (x0 + sum_x / n)
    return intercept, slope


@kernel
def solve_regression(graph: Graph, size: int, targets: Ints, n_min: int) -> tuple[int, int]:
    """Predict the nodes `targets` (the paper's set P) in a graph of `size` nodes.

    Return how many values came from regressions, and how many from simple averages.
    """
    nodes, links, _ = graph

    # Mark the paper's set R: the true neighbours of the targets.
    in_r, values = np.zeros(size), np.zeros(size)
    for p in targets:
        if nodes[p].kind == PREDICTED:
            for index in range(nodes[p].start, nodes[p].start + nodes[p].degree):
                in_r[np.uint64(links[index].node)] = 1
    for i in range(size):
        if in_r[i] and nodes[i].kind == TRUE:
            values[i] = nodes[i].value
        else:
            in_r[i] = 0

    # Fit a line around each node of R that has enough neighbours in R.
    has_line, intercept, slope = np.zeros(size), np.zeros(size), np.zeros(size)
    possible_anchors = size if in_r.sum() > n_min else 0
    for i in range(possible_anchors):
        if in_r[i] and nodes[i].degree >= n_min:
            own_links = links[nodes[i].start : nodes[i].start + nodes[i].degree]
            b0, b1 = fit_anchor(own_links, in_r, values, n_min)
            if not isnan(b0):
                has_line[i], intercept[i], slope[i] = 1, b0, b1

    # Average each target's lines. Nodes outside R, or without a line, add zeros to the sums.
    fitted = averaged = 0
    for p in targets:
        if nodes[p].kind != PREDICTED:
            continue
        lines = estimates = neighbours = total = 0.0
        for link in links[nodes[p].start : nodes[p].start + nodes[p].degree]:
            neighbours += in_r[link.node]
            total += values[link.node]
            lines += has_line[link.node]
            estimates += intercept[link.node] + slope[link.node] * link.distance
        if lines:
            nodes[p].value = estimates / lines
            fitted += 1
        elif neighbours:
            nodes[p].value = total / neighbours
            averaged += 1
        else:
            nodes[p].value = nan
    return fitted, averaged
