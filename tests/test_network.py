"""The network, its predictors and Algorithm 3, against the paper and against plain twins."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from simnas.network import (
    NO_BOUND,
    PREDICTED,
    REMOVED,
    TRUE,
    Network,
    best_first,
    candidate_edges,
    upper_bound,
)
from simnas.predictors import Regression, TrueMean, WeightedAverage, solve_weighted_average
from simnas.suade import link_and_type, type_isolated
from simnas.support.errors import InputError
from tests import twins


def distance_matrix(size, edges):
    matrix = 1 - np.eye(size)
    for (v, w), distance in edges.items():
        matrix[v, w] = matrix[w, v] = distance
    return matrix


def grow(network, matrix, values):
    for node, value in enumerate(values):
        network.add(matrix[node : node + 1, : node + 1], None if value is None else [value])
    return network


def add_generation(network, distances, alpha, coins):
    """Run Algorithm 3 with τ = 0, so that every isolated node is removed."""
    first = network.add_untyped(distances).start
    rules = (network.delta, network.k, alpha, network.k != NO_BOUND, coins)
    return link_and_type(*network.graph, first, distances, *rules, -1, 0)


def random_case(seed, delta, k, size=70):
    rng = np.random.default_rng(seed)
    matrix = squareform(pdist(rng.random((size + 25, 3)))) / 2
    values = [rng.random() if rng.random() < 0.5 else None for _ in range(size)]
    twin = twins.Network(delta, k)
    for node, value in enumerate(values):
        twin.add(node, matrix[node], *([PREDICTED] if value is None else [TRUE, value]))
    predicted = [node for node, value in enumerate(values) if value is None]
    return grow(Network(delta, k), matrix, values), twin, predicted, matrix


def figure_7():
    """Nodes keep the paper's numbers, so node 0 is a spare. Table 2 needs JD(2, 6) = 0.26320."""
    edges = {(1, 6): 0.07724, (2, 6): 0.26320, (7, 6): 0.45618}
    edges |= {(3, 8): 0.46528, (4, 9): 0.23907, (8, 9): 0.53702}
    values = [0.0, 0.9767, 0.5420, 0.8550, 0.6619, 0.8618, None, 0.725, None, None, 0.9729]
    return grow(Network(0.6), distance_matrix(11, edges), values)


def test_table_2():
    network = figure_7()
    for targets, sweeps in (([6], [1, 1]), ([8], [4, 6])):
        taken = solve_weighted_average(network.graph, 11, np.array(targets), 0.5, 0.001)
        assert list(taken) == sweeps
    nodes = network.graph.nodes[[6, 8, 9]]
    assert nodes["reliability"] == pytest.approx([0.77599, 0.46932, 0.53054], abs=2e-5)
    assert nodes["value"] == pytest.approx([0.76467, 0.80305, 0.69830], abs=2e-5)


@pytest.mark.parametrize(
    ("tolerance", "row"),
    [(1, [0.73765, 0.62007]), (0.07, [0.77734, 0.68147]), (0.03, [0.79764, 0.69173])],
)
def test_table_2_sweep_by_sweep(tolerance, row):
    predictions = WeightedAverage(tolerance=tolerance).predict(figure_7(), [8, 9])
    assert predictions == pytest.approx(row, abs=2e-5)


def test_figure_10():
    edges = {(9, 1): 0.2, (9, 2): 0.2, (9, 3): 0.2, (13, 4): 0.26}
    edges |= {(14, 20): 0.05, (18, 19): 0.12, (13, 18): 0.19, (9, 20): 0.46, (14, 19): 0.3}
    matrix = distance_matrix(21, edges)
    network = grow(Network(0.5, 1), matrix, [None if n in (9, 13) else 0.9 for n in range(18)])
    WeightedAverage().predict(network, [9, 13])
    set_true, set_pred, _, stale = add_generation(network, matrix[18:], 0.6, np.zeros(3))

    assert network.kinds[18:21].tolist() == [TRUE, PREDICTED, PREDICTED]
    assert network.neighbours(20) == {14: 0.05}
    assert network.neighbours(19) == {18: 0.12}
    assert network.neighbours(18) == {19: 0.12, 13: 0.19}
    bounds = [upper_bound(network.graph.nodes, node) for node in (20, 19, 13, 9)]
    assert bounds == [0.05, 0.12, 0.19, 0.2]
    assert (set_true.tolist(), set_pred.tolist()) == ([18], [19, 20])
    assert stale.tolist() == [13, 19, 20]


@pytest.mark.parametrize("k", [1, 1.4, NO_BOUND])
@pytest.mark.parametrize("seed", range(4))
def test_edges_and_types_agree_with_the_twin(seed, k):
    network, twin, predicted, matrix = random_case(seed, 0.15, k)
    assert {node: network.neighbours(node) for node in range(70)} == twin.edges

    WeightedAverage().predict(network, predicted)
    for node in predicted:
        record = network.graph.nodes[node]
        twin.value[node], twin.reliability[node] = record.value, record.reliability
    coins = np.random.default_rng(seed).random(25)
    add_generation(network, matrix[70:], 0.5, coins)
    twin.update_and_type(range(70, 95), matrix, 0.5, coins)
    assert {node: network.neighbours(node) for node in range(95)} == twin.edges
    assert network.kinds[:95].tolist() == [twin.kind.get(node, REMOVED) for node in range(95)]


def test_the_isolated_nodes_nearest_the_best_become_true():
    matrix = distance_matrix(5, {(0, 1): 0.9, (0, 2): 0.6, (0, 3): 0.8, (0, 4): 0.7})
    network = grow(Network(0.5), matrix, [0.9])
    network.add_untyped(matrix[1:])
    type_isolated(network.graph.nodes, 1, matrix[1:], 0, 2)
    assert network.kinds[1:5].tolist() == [REMOVED, TRUE, REMOVED, TRUE]


@pytest.mark.parametrize("seed", range(5))
def test_wa_converges_to_the_fixed_point(seed):
    network, twin, predicted, _ = random_case(seed, 0.14, 1.6)
    for _ in range(40):  # reliabilities stop at the paper's tolerance, and resume from there
        predictions = WeightedAverage(tolerance=1e-12).predict(network, predicted)
    exact = twin.weighted_average()
    np.testing.assert_allclose(predictions, [exact.get(p, np.nan) for p in predicted], atol=1e-8)


@pytest.mark.parametrize("n_min", [3, 7, 50])
@pytest.mark.parametrize("seed", range(4))
def test_rg_equals_polyfit(seed, n_min):
    network, twin, predicted, _ = random_case(seed, 0.25, NO_BOUND)
    rg = Regression(n_min)
    np.testing.assert_allclose(
        rg.predict(network, predicted[:8]), twin.regression(predicted[:8], n_min)
    )
    assert (rg.fitted == 0) == (n_min == 50)


def test_equations_4_and_5_use_only_the_true_neighbours_of_figure_7():
    similarities = np.exp([-0.07724, -0.26320, -0.45618])
    weighted = np.average([0.9767, 0.5420, 0.725], weights=similarities)
    assert weighted == pytest.approx(0.76467, abs=2e-5)  # Table 2, where Eq. 7 is Eq. 5
    # The paper's text says that Eq. 5 gives node 8 the value of node 3.
    assert TrueMean(weighted=True).predict(figure_7(), [6, 8, 9]) == pytest.approx(
        [weighted, 0.8550, 0.6619]
    )
    assert TrueMean().predict(figure_7(), [6, 8, 1]) == pytest.approx([0.7479, 0.8550, 0.9767])


def test_rg_refuses_a_network_without_edges_between_true_nodes():
    network = grow(Network(0.5, k=1.2), 0.1 * (1 - np.eye(5)), [0.1, 0.2, 0.3, 0.8, None])
    with pytest.raises(InputError, match=r"k=1\.2 leaves out"):
        Regression(3).predict(network, [4])


@pytest.mark.parametrize("levels", [1, 3, 10**9])
def test_candidate_edges_are_sorted_as_numpys_stable_sort_does(levels):
    distances = np.random.default_rng(levels).integers(levels, size=(40, 40)) / levels
    network = Network(0.7)
    network.add_untyped(distances)
    ends, lengths = candidate_edges(network.graph.nodes, 0, distances, 0.7)
    pairs = np.argwhere((distances <= 0.7) & np.tri(40, k=-1, dtype=bool))
    expected = pairs[distances[*pairs.T].argsort(kind="stable")]
    assert ends.tolist() == expected.tolist()
    assert lengths.tolist() == distances[*expected.T].tolist()


def test_the_best_prediction_comes_first_and_a_missing_one_last():
    network = grow(Network(0.1), 1 - np.eye(6), [None, 0.2, 0.7, None, 0.2, 0.9])
    ranked = np.arange(6)
    best_first(network.graph.nodes, ranked)
    assert ranked.tolist() == [5, 2, 1, 4, 0, 3]


def test_rg_with_equal_distances_is_a_flat_line():
    network = grow(Network(0.5), 0.1 * (1 - np.eye(5)), [0.1, 0.2, 0.3, 0.8, None])
    assert Regression(3).predict(network, [4]) == pytest.approx([0.35])


@pytest.mark.parametrize("predictor", [WeightedAverage(), Regression(), TrueMean(), TrueMean(True)])
def test_no_true_node_in_reach_means_no_prediction(predictor):
    network = grow(Network(0.5), distance_matrix(4, {(1, 2): 0.1}), [0.9, None, None, None])
    assert np.isnan(predictor.predict(network, [1, 2, 3])).all()


def test_a_distance_of_exactly_delta_is_an_edge():
    assert grow(Network(0.4), distance_matrix(2, {(0, 1): 2 / 5}), [1, None]).neighbours(0)


def test_lists_have_no_cap():
    network = Network(1)
    for first in range(0, 600, 100):
        network.add(np.full((100, first + 100), 0.5))
    assert all(sorted([node, *network.neighbours(node)]) == list(range(600)) for node in range(600))


def test_a_failed_node_leaves():
    matrix = distance_matrix(3, {(0, 2): 0.3, (1, 2): 0.25})
    network = grow(Network(0.5, 1.4), matrix, [0.9, 0.1, None])
    network.set_true(1, float("nan"))
    assert (network.kinds[1], network.neighbours(2)) == (REMOVED, {0: 0.3})
    assert upper_bound(network.graph.nodes, 2) == 0.3
    assert WeightedAverage().predict(network, [2]) == pytest.approx([0.9])


def test_wrong_calls_are_refused():
    with pytest.raises(InputError, match="a row for each new node"):
        Network(0.5).add([[0.0, 0.1]])
    with pytest.raises(InputError, match="0 to 10"):
        Regression().predict(figure_7(), [11])


@pytest.mark.parametrize("links_are_held", [False, True])
def test_a_large_network_keeps_every_edge_in_little_more_room_than_they_need(links_are_held):
    matrix = squareform(pdist(np.random.default_rng(0).random((2000, 2))))
    network, held = Network(0.7), []
    for node in range(len(matrix)):
        if links_are_held:  # The array then cannot grow in place.
            held = [network.graph.links]
        network.add(matrix[node : node + 1, : node + 1], [0.5])
    for node in range(0, len(matrix), 37):
        near = [other for other in np.flatnonzero(matrix[node] <= 0.7) if other != node]
        assert list(network.neighbours(node).items()) == [(w, matrix[node, w]) for w in near]
    link_count = (matrix <= 0.7).sum() - len(matrix)
    assert held or network.graph.links.nbytes < 16 * link_count
