"""SuADE: surrogate-assisted differential evolution (the paper's Algorithms 2 and 3)."""

from itertools import islice
from math import isnan
from typing import NamedTuple, Never

import numpy as np

from simnas.algorithms.base import Steps
from simnas.algorithms.result import FAILED
from simnas.algorithms.settings import SuADESettings
from simnas.algorithms.surrogate_assisted import NO_NODE, SurrogateAssisted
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
)
from simnas.predictors import weighted_mean
from simnas.spaces.base import Space
from simnas.support.arrays import Floats, Ints, Records, with_room
from simnas.support.jit import kernel

_RANDOM_BEFORE_NEIGHBOURS = 10


class Population(NamedTuple):
    vectors: Floats
    nodes: Ints  # NO_NODE for an infeasible vector


class SuADE(SurrogateAssisted):
    def __init__(self, space: Space, rng: np.random.Generator, settings: SuADESettings) -> None:
        super().__init__(space, rng, settings)
        self.settings = settings
        self.best_node, self.best_value = NO_NODE, FAILED  # X* and A*
        self.vectors = np.empty((1024, space.dimensions))  # of each node; NaN if it has none yet
        self.with_vector = 0

    def steps(self) -> Steps[Never]:
        """Algorithm 2, started again whenever it stops finding new cells."""
        while True:
            paid = len(self.values)
            set_pop = yield from self.initialise()  # lines 1-4
            idle_generations = 0
            while idle_generations < self.settings.patience and not self.unused:  # line 5
                before = len(self.values)
                yield from self.generation(set_pop)
                idle_generations = idle_generations + 1 if len(self.values) == before else 0
            if len(self.values) == paid:  # even the restart found nothing
                yield self.random_cells(1)

    def initialise(self) -> Steps[Population]:
        size, space = self.settings.population, self.space
        self.take_in_warm_start()
        if self.settings.initialisation == "random":
            vectors = population_from(self.warm_cells(size), size, space, self.rng)
        else:
            cells = self.starting_cells(min(size, _RANDOM_BEFORE_NEIGHBOURS))
            first, distances = self.determine_new_nodes(
                population_from(cells, len(cells), space, self.rng)
            )
            self.network.add_typed(distances, TRUE)
            yield from self.query_accuracy(first.nodes[first.nodes != NO_NODE].tolist())
            best = cells[best_member(self.network.graph.nodes, first.nodes)]
            near = list(islice(space.shuffled_neighbours(best, self.rng), size - len(cells)))
            vectors = np.vstack(
                [first.vectors, population_from(near, size - len(cells), space, self.rng)]
            )
        set_pop, distances = self.determine_new_nodes(vectors)
        set_true, _, stale = self.update_network_and_node_types(distances, size)  # line 2
        yield from self.query_accuracy(set_true)  # line 3
        self.predictor.predict(self.network, stale)  # line 4
        return set_pop

    def generation(self, set_pop: Population) -> Steps[None]:
        best = best_member(self.network.graph.nodes, set_pop.nodes)  # line 6
        vectors = trial_vectors(set_pop.vectors, best, self.settings, self.rng)  # line 8
        set_u, distances = self.determine_new_nodes(vectors)
        tau = self.settings.tau
        set_true, set_pred, stale = self.update_network_and_node_types(distances, tau)  # line 9
        yield from self.query_accuracy(set_true)  # line 10
        if self.settings.ranks and len(stale):  # ranks shift as the search finds new cells
            stale = np.union1d(stale, set_pop.nodes[set_pop.nodes != NO_NODE])
        self.predictor.predict(self.network, stale)  # line 11
        if self.settings.query_best_predicted:
            yield from self.query_accuracy(self.best_predicted(set_pred)[:1])  # lines 12-15
        next_generation(self.network.graph.nodes, set_pop, set_u)  # line 16

    def determine_new_nodes(self, vectors: Floats) -> tuple[Population, Floats]:
        """Algorithm 3, line 1. A duplicate becomes the stored node, with that node's vector."""
        nodes, distances = self.solutions.admit(self.space.decode_many(vectors))
        population = Population(vectors, np.array(nodes))
        first, self.with_vector = self.with_vector, len(self.solutions.cells)
        self.vectors = with_room(self.vectors, self.with_vector, first)
        exchange_vectors(self.vectors, first, self.with_vector, *population)
        return population, distances

    def update_network_and_node_types(
        self, distances: Floats, tau: int
    ) -> tuple[list[int], list[int], Ints]:
        """Algorithm 3 from line 2. Return the new true and predicted nodes, and all to predict."""
        settings, network = self.settings, self.network
        new, candidates = network.add_untyped(distances)  # line 2
        candidates = candidates.take(candidates["distance"].argsort(kind="stable"))  # line 3
        best_value = 1 if settings.ranks else self.best_value
        alpha = max(best_value - settings.alpha_margin, settings.alpha_floor)
        coins = self.rng.random(len(new))
        stale = add_edges_and_types(  # lines 4-8
            network.graph, new.start, network.size, candidates, network.k, alpha, coins
        )
        type_isolated(network.graph.nodes, new.start, distances, self.best_node, tau)  # line 9
        of_kind: dict[int, list[int]] = {TRUE: [], PREDICTED: [], REMOVED: []}
        for node, kind in enumerate(network.kinds[new.start : new.stop].tolist(), new.start):
            of_kind[kind].append(node)
        self.solutions.forget(of_kind[REMOVED])
        return of_kind[TRUE], of_kind[PREDICTED], stale

    def note_true(self, node: int, value: float) -> None:
        if value > self.best_value:  # Algorithm 2, line 7
            self.best_node, self.best_value = node, value


@kernel
def add_edges_and_types(
    graph: Graph, first_new: int, size: int, edges: Records, k: float, alpha: float, coins: Floats
) -> Ints:
    """Algorithm 3, lines 4-8. Return the predicted nodes that gained an edge."""
    nodes = graph.nodes
    gained = np.zeros(size, np.bool_)
    for edge in edges:
        v, w = edge.v, edge.w
        if not allows_edge(nodes, v, w, edge.distance, k):  # Eq. 12
            continue
        add_edge(graph, v, w, edge.distance)  # lines 5 and 8
        gained[v] = gained[w] = True
        if nodes[v].kind != UNTYPED:  # a node is typed at its first edge, once and for all
            v, w = w, v
        if nodes[v].kind != UNTYPED:
            continue
        if nodes[w].kind == TRUE:  # rule (i)
            nodes[v].kind = PREDICTED
        elif w >= first_new:  # rule (ii)
            if nodes[w].kind == UNTYPED:
                nodes[w].kind = TRUE if coins[v - first_new] < 0.5 else PREDICTED
            nodes[v].kind = PREDICTED if nodes[w].kind == TRUE else TRUE
        else:  # rule (iii). New nodes have no value yet, so Eq. 7 leaves them out.
            estimate = nodes[w].value if k == NO_BOUND else weighted_mean(graph, w)
            nodes[v].kind = TRUE if estimate > alpha else PREDICTED
    return np.array([n for n in range(size) if gained[n] and nodes[n].kind == PREDICTED], np.int64)


@kernel
def type_isolated(nodes: Records, first: int, distances: Floats, best_node: int, tau: int) -> None:
    """Algorithm 3, line 9: the τ isolated nodes nearest to X* become true, and the rest leave."""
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


@kernel
def exchange_vectors(
    stored: Floats, first_new: int, size: int, vectors: Floats, nodes: Ints
) -> None:
    """Store the first vector that decodes to a node, and give every later one the stored one."""
    for node in range(first_new, size):
        stored[node, 0] = np.nan
    for row, node in enumerate(nodes):
        if node != NO_NODE:
            source, target = (
                (vectors[row], stored[node])
                if isnan(stored[node, 0])
                else (stored[node], vectors[row])
            )
            for gene in range(len(source)):
                target[gene] = source[gene]


@kernel
def fitness(nodes: Records, node: int) -> float:
    """A member's current value, true or predicted. Without one it ranks last."""
    return FAILED if node == NO_NODE or isnan(nodes[node].value) else nodes[node].value


@kernel
def best_member(nodes: Records, members: Ints) -> int:
    best = 0
    for member in range(len(members)):
        if fitness(nodes, members[member]) > fitness(nodes, members[best]):
            best = member
    return best


@kernel
def next_generation(nodes: Records, set_pop: Population, set_u: Population) -> None:
    """Selection, in place. The trial wins ties."""
    for member, trial in enumerate(set_u.nodes):
        if fitness(nodes, trial) >= fitness(nodes, set_pop.nodes[member]):
            set_pop.nodes[member] = trial
            for gene in range(set_u.vectors.shape[1]):
                set_pop.vectors[member, gene] = set_u.vectors[member, gene]
