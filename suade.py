"""SuADE: surrogate-assisted differential evolution (the paper's Algorithms 2 and 3).

Differential evolution proposes cells. Each joins a similarity network, whose edges decide whether
it is trained (a true node) or only predicted. Here it trains 100 of 512 cells, and ends one step
from the optimum:

>>> import numpy as np
>>> from simnas.algorithms.settings import SuADESettings
>>> from simnas.spaces.categorical import CategoricalSpace
>>> space = CategoricalSpace({"depth": range(8), "width": range(8), "heads": range(8)})
>>> def accuracy(cell):
...     return 1 - (abs(cell["depth"] - 3) + abs(cell["width"] - 5) + cell["heads"]) / 100
>>> search = SuADE(space, np.random.default_rng(0), SuADESettings(delta=0.6))
>>> for _ in range(100):
...     cell = search.propose()
...     search.observe(cell, accuracy(cell))
>>> search.best_cells(1)
[<cell depth=2 width=5 heads=0>]
"""

from itertools import islice
from math import isnan
from typing import NamedTuple, Never

import numpy as np

from simnas.algorithms.base import Steps
from simnas.algorithms.restarts import evolve_with_restarts
from simnas.algorithms.result import FAILED
from simnas.algorithms.settings import SuADESettings
from simnas.algorithms.solutions import NO_NODE
from simnas.algorithms.surrogate_assisted import SurrogateAssisted
from simnas.algorithms.variation import population_from, trial_vectors
from simnas.network import (
    NO_BOUND,
    PREDICTED,
    REMOVED,
    TRUE,
    UNTYPED,
    Graph,
    add_edge,
    allows_edge,
    best_first,
    candidate_edges,
)
from simnas.predictors import one_step_of_wa
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Flags, Floats, Ints, Records, with_room
from simnas.support.jit import kernel, lean_kernel

_RANDOM_BEFORE_NEIGHBOURS = 10
_FIRST_ROOM = 1024  # The array of the nodes' vectors starts with this many rows, and grows.


class Population(NamedTuple):
    """A row of genes for each member, and its node, which is `NO_NODE` if it is infeasible."""

    vectors: Floats
    nodes: Ints


class SuADE(SurrogateAssisted):
    """The search itself. Names such as `set_pop`, and the line numbers, are the paper's."""

    def __init__(
        self, space: Space | str, rng: np.random.Generator, settings: SuADESettings
    ) -> None:
        super().__init__(space, rng, settings)
        self.settings = settings
        self.best_node, self.best_value = NO_NODE, FAILED  # The paper calls them X* and A*.
        self.vectors = np.empty((_FIRST_ROOM, self.space.dimensions))
        """The vector of each node. It starts with NaN if no vector has decoded to the node yet."""
        self.rows_in_use = 0
        self.estimates_anew = settings.predictor == "wa" and settings.k != NO_BOUND
        """Whether rule (iii) takes a step of Eq. 7, and not a node's last prediction."""

    def steps(self) -> Steps[Never]:
        """Run Algorithm 2: initialise, then repeat generations (line 5), and restart when stuck."""
        return evolve_with_restarts(self, self.initialise, self.generation, self.settings.patience)

    def initialise(self) -> Steps[Population]:
        """Return the first population, trained or predicted (Algorithm 2, lines 1-4)."""
        size = self.settings.population
        self.take_in_warm_start()
        if self.settings.initialisation == "random":  # line 1
            vectors = population_from(self.warm_cells(size), size, self.space, self.rng)
        elif self.settings.initialisation == "climb":
            vectors = yield from self.vectors_of_a_climb(size)
        else:
            vectors = yield from self.vectors_near_a_good_cell(size)
        set_pop, distances = self.determine_new_nodes(vectors)
        set_true, _, stale = self.update_network_and_node_types(distances, size)  # line 2
        yield from self.query_accuracy(set_true)  # line 3
        self.predictor.update(self.network, stale)  # line 4
        return set_pop

    def vectors_near_a_good_cell(self, size: int) -> Steps[Floats]:
        """Train a few cells, and return their vectors and those of the best one's neighbours."""
        space, rng = self.space, self.rng
        cells = self.starting_cells(min(size, _RANDOM_BEFORE_NEIGHBOURS))
        first = yield from self.trained_members(cells)
        best = cells[best_member(self.network.graph.nodes, first.nodes)]
        missing = size - len(cells)
        neighbours = list(islice(space.shuffled_neighbours(best, rng), missing))
        return np.vstack([first.vectors, population_from(neighbours, missing, space, rng)])

    def vectors_of_a_climb(self, size: int) -> Steps[Floats]:
        """Train a few cells, then one neighbour of the best so far at a time; return the vectors.

        The authors' code starts like this on 301. It predicts none of these cells.
        """
        cells = self.starting_cells(min(size, _RANDOM_BEFORE_NEIGHBOURS))
        vectors, nodes = yield from self.trained_members(cells)
        while len(cells) < size:
            best = cells[best_member(self.network.graph.nodes, nodes)]
            untried = filter(self.is_new, self.space.shuffled_neighbours(best, self.rng))
            step = list(islice(untried, 1))
            if not step:  # The climb has reached a local optimum.
                break
            member = yield from self.trained_members(step)
            cells += step
            vectors, nodes = np.vstack([vectors, member.vectors]), np.append(nodes, member.nodes)
        return np.vstack([vectors, self.rng.random((size - len(cells), self.space.dimensions))])

    def trained_members(self, cells: list[Cell]) -> Steps[Population]:
        """Train those cells, and return them as members of a population."""
        vectors = population_from(cells, len(cells), self.space, self.rng)
        members, distances = self.determine_new_nodes(vectors)
        self.network.add_typed(distances, TRUE)
        yield from self.query_accuracy(members.nodes[members.nodes != NO_NODE].tolist())
        return members

    def generation(self, set_pop: Population) -> Steps[None]:
        """Evolve the population by one generation, in place (Algorithm 2, lines 6-16)."""
        best = best_member(self.network.graph.nodes, set_pop.nodes)  # line 6
        vectors = trial_vectors(set_pop.vectors, best, self.settings, self.rng)  # line 8
        set_u, distances = self.determine_new_nodes(vectors)
        tau = self.settings.tau
        set_true, set_pred, stale = self.update_network_and_node_types(distances, tau)  # line 9
        yield from self.query_accuracy(set_true)  # line 10
        if self.settings.ranks and len(stale):  # Ranks shift as the search finds new cells.
            stale = np.union1d(stale, set_pop.nodes[set_pop.nodes != NO_NODE])
        self.predictor.update(self.network, stale)  # line 11
        if self.settings.query_best_predicted and len(set_pred):
            best_first(self.network.graph.nodes, set_pred)
            yield from self.query_accuracy([set_pred.item(0)])  # lines 12-15
        next_generation(self.network.graph.nodes, *set_pop, *set_u)  # line 16

    def determine_new_nodes(self, vectors: Floats) -> tuple[Population, Floats]:
        """Return the vectors with their nodes, and the new nodes' distances (Algorithm 3, line 1).

        A vector whose cell has a node already is replaced by that node's vector.
        """
        solutions = self.solutions
        nodes, distances = solutions.admit(solutions.numbering.decode(vectors))
        self.vectors = with_room(self.vectors, solutions.size, self.rows_in_use)
        exchange_vectors(self.vectors, self.rows_in_use, solutions.size, vectors, nodes)
        self.rows_in_use = solutions.size
        return Population(vectors, nodes), distances

    def update_network_and_node_types(
        self, distances: Floats, tau: int
    ) -> tuple[list[int], Ints, Ints]:
        """Link the new nodes and decide which of them to train (Algorithm 3, from line 2).

        Return the new true nodes, the new predicted nodes, and all the nodes whose predictions are
        now stale.
        """
        settings, network = self.settings, self.network
        first_new = network.add_untyped(distances).start
        best_value = 1 if settings.ranks else self.best_value  # The top rank is 1.
        alpha = float(max(best_value - settings.alpha_margin, settings.alpha_floor))
        coins = self.rng.random(len(distances))
        set_true, set_pred, removed, stale = link_and_type(
            *network.graph, first_new, distances, network.delta, network.k,
            alpha, self.estimates_anew, coins, self.best_node, tau,
        )  # fmt: skip
        self.solutions.forget(removed.tolist())
        return set_true.tolist(), set_pred, stale

    def note_true(self, node: int, value: float) -> None:
        if value > self.best_value:  # Algorithm 2, line 7
            self.best_node, self.best_value = node, value


@kernel
def link_and_type(
    nodes: Records,
    links: Records,
    links_used: Ints,
    first_new: int,
    distances: Floats,
    delta: float,
    k: float,
    alpha: float,
    estimates_anew: bool,
    coins: Floats,
    best_node: int,
    tau: int,
) -> tuple[Ints, Ints, Ints, Ints]:
    """Run lines 2-9 of Algorithm 3 on the graph of the first three arrays.

    `distances` has a row for each node from `first_new` on, and `coins` a uniform draw. Return
    those that are now true, predicted and removed, and all predicted nodes that gained an edge.
    """
    graph, size = Graph(nodes, links, links_used), first_new + len(distances)
    ends, lengths = candidate_edges(nodes, first_new, distances, delta)  # lines 2-3
    gained = np.zeros(size, np.bool_)
    add_edges_and_types(graph, first_new, ends, lengths, k, alpha, estimates_anew, coins, gained)
    type_isolated(nodes, first_new, distances, best_node, tau)  # line 9
    is_new = np.zeros(size, np.bool_)
    for node in range(first_new, size):
        is_new[node] = True
    return (
        of_kind(nodes, is_new, TRUE),
        of_kind(nodes, is_new, PREDICTED),
        of_kind(nodes, is_new, REMOVED),
        of_kind(nodes, gained, PREDICTED),
    )


@kernel
def of_kind(nodes: Records, among: Flags, kind: int) -> Ints:
    """Return the nodes of one kind, out of those that are flagged in `among`."""
    found, count = np.empty(len(among), np.int64), 0
    for node in range(len(among)):
        if among[node] and nodes[node].kind == kind:
            found[count] = node
            count += 1
    return found[:count]


@kernel
def add_edges_and_types(
    graph: Graph,
    first_new: int,
    ends: Ints,
    lengths: Floats,
    k: float,
    alpha: float,
    estimates_anew: bool,
    coins: Floats,
    gained: Flags,
) -> None:
    """Add the allowed edges and type their ends (Algorithm 3, lines 4-8).

    `ends` and `lengths` hold the candidate edges, the shortest first. Each node that gains an edge
    is flagged in `gained`.
    """
    nodes = graph.nodes
    for edge in range(len(ends)):
        v, w = ends[edge, 0], ends[edge, 1]
        if not allows_edge(nodes, v, w, lengths[edge], k):  # Eq. 12
            continue
        add_edge(graph, v, w, lengths[edge])  # lines 5 and 8
        gained[v] = gained[w] = True
        # A node is typed at its first edge, once and for all. Let v be the end without a type.
        if nodes[v].kind != UNTYPED:
            v, w = w, v
        if nodes[v].kind != UNTYPED:
            continue
        if nodes[w].kind == TRUE:  # Rule (i): its neighbour is trained.
            nodes[v].kind = PREDICTED
        elif w >= first_new:  # Rule (ii): of two new nodes, one is trained.
            if nodes[w].kind == UNTYPED:
                nodes[w].kind = TRUE if coins[v - first_new] < 0.5 else PREDICTED
            nodes[v].kind = PREDICTED if nodes[w].kind == TRUE else TRUE
        else:  # Rule (iii): it is trained if its predicted neighbour looks good.
            # New nodes have no value yet, so Eq. 7 leaves them out.
            estimate = one_step_of_wa(graph, w) if estimates_anew else nodes[w].value
            nodes[v].kind = TRUE if estimate > alpha else PREDICTED


@lean_kernel
def type_isolated(nodes: Records, first: int, distances: Floats, best_node: int, tau: int) -> None:
    """Make the τ isolated nodes nearest to X* true, and remove the rest (Algorithm 3, line 9).

    `nodes` holds the network's record of each node. Row i of `distances` holds the distances from
    the new node `first + i` to the nodes before it.
    """
    size = first + len(distances)
    for _ in range(min(tau, len(distances))):
        nearest, least = NO_NODE, np.inf
        for node in range(first, size):
            distance = 0.0 if best_node == NO_NODE else distances[node - first, best_node]
            if nodes[node].kind == UNTYPED and distance < least:
                nearest, least = node, distance
        if nearest != NO_NODE:
            nodes[nearest].kind = TRUE
    for node in range(first, size):
        if nodes[node].kind == UNTYPED:
            nodes[node].kind = REMOVED


@lean_kernel
def exchange_vectors(
    stored: Floats, first_new: int, size: int, vectors: Floats, nodes: Ints
) -> None:
    """Store the first vector that decodes to a node, and give every later one the stored one.

    `stored` has a row for each node, of which those from `first_new` up to `size` are not yet set.
    Row i of `vectors` decodes to `nodes[i]`. Both `stored` and `vectors` change in place.
    """
    for node in range(first_new, size):
        stored[node, 0] = np.nan
    for row, node in enumerate(nodes):
        if node == NO_NODE:
            continue
        if isnan(stored[node, 0]):
            source, target = vectors[row], stored[node]
        else:
            source, target = stored[node], vectors[row]
        for gene in range(len(source)):
            target[gene] = source[gene]


@lean_kernel
def fitness(nodes: Records, node: int) -> float:
    """Return a node's true or predicted value from the records `nodes`, or `FAILED` without one."""
    if node == NO_NODE or isnan(nodes[node].value):
        return FAILED
    return nodes[node].value


@lean_kernel
def best_member(nodes: Records, members: Ints) -> int:
    """Return the place of the first fittest node in `members`, which holds each member's node."""
    best = 0
    for member in range(len(members)):
        if fitness(nodes, members[member]) > fitness(nodes, members[best]):
            best = member
    return best


@lean_kernel
def next_generation(
    nodes: Records, vectors: Floats, members: Ints, trial_vectors: Floats, trials: Ints
) -> None:
    """Replace each member and its vector by its trial's, unless the trial is worse.

    `nodes` holds the network's record of each node, with its true or predicted value.
    """
    for member, trial in enumerate(trials):
        if fitness(nodes, trial) >= fitness(nodes, members[member]):
            members[member] = trial
            for gene in range(vectors.shape[1]):
                vectors[member, gene] = trial_vectors[member, gene]
