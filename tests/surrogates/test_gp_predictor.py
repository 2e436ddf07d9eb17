from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest
from joblib import Parallel
from scipy.stats import kendalltau

from simnas import CategoricalSpace, Predictor, get_space, load_benchmark
from simnas.experiments.studies.few_shot import study_few_shot
from simnas.spaces.base import UNIT
from simnas.spaces.darts.space import OPERATIONS as DARTS_OPERATIONS
from simnas.spaces.nb101.space import OPERATIONS as OPERATIONS_101


def plain_measures(graph, operations):
    """From the list of paths, for a graph whose nodes have a `label`, from "in" to "out"."""
    label = dict(graph.nodes(data="label"))
    paths = list(nx.all_simple_paths(graph, "in", "out"))
    graph = graph.subgraph({node for path in paths for node in path})
    flows = [np.prod([1 / graph.in_degree(node) for node in path[1:]]) for path in paths]
    spreads = [np.prod([1 / graph.out_degree(node) for node in path[:-1]]) for path in paths]
    sizes = range(1, operations + 1) if operations <= 4 else (1, operations)
    measures = []
    for labels in (c for size in sizes for c in combinations(range(1, operations + 1), size)):
        own = {node for node in graph if label[node] in labels}
        within = [len(path) - 1 for path in paths if own >= set(path[1:-1])]
        depth = min([nx.shortest_path_length(graph, "in", node) for node in own] + [6])
        measures += [
            8 * sum(flow * len(own & set(path)) for flow, path in zip(flows, paths, strict=True)),
            1.5 * len(own),
            1.25 * (6 - depth),
            len(own & set(graph["in"])),
            4 * np.mean([node in own for node in graph.predecessors("out")]),
            1.5 * len(within),
            (7 - min(within, default=7)) / 2,
            max(within, default=0) / 2,
            6 * sum(spread for spread, path in zip(spreads, paths, strict=True) if path[-2] in own),
        ]
    pairs = np.zeros((operations + 1, operations + 1, 2))
    for a, b in graph.edges:
        through = sum(f for f, path in zip(flows, paths, strict=True) if (a, b) in pairwise(path))
        pairs[label[a] or 0, label[b] or 0] += 1.5, 6 * through
    return np.minimum(UNIT * np.append(measures, pairs), 255)


def line_graph(edges, outputs):
    graph = nx.DiGraph()
    graph.add_nodes_from(["in", "out"])
    for at, (source, target, label) in enumerate(edges):
        graph.add_node(at, label=label)
        graph.add_edges_from((before, at) for before, edge in enumerate(edges) if edge[1] == source)
        graph.add_edges_from([("in", at)] * (source == 0) + [(at, "out")] * (target in outputs))
    return graph


@pytest.mark.parametrize("name", ["101", "201", "301"])
def test_measures_agree_with_their_twin(name):
    space, rng = get_space(name), np.random.default_rng(0)
    for cell in (space.sample(rng) for _ in range(60)):
        if name == "101":
            graph, operations = nx.DiGraph(list(cell.edges)), 3
            nx.set_node_attributes(
                graph, dict(enumerate(map(OPERATIONS_101.get, cell.operations))), "label"
            )
            graph = nx.relabel_nodes(graph, {0: "in", len(graph) - 1: "out"})
        elif name == "201":
            edges = [(a, b, space.operations.index(op)) for a, b, op in cell.edges if op != "none"]
            graph, operations = line_graph(edges, {3}), 4
        else:
            normal = enumerate(cell.to_genotype().normal)
            edges = [
                (max(a - 1, 0), at // 2 + 1, DARTS_OPERATIONS.index(op) + 1)
                for at, (op, a) in normal
            ]
            graph, operations = line_graph(edges, {1, 2, 3, 4}), 7
        measured = space.measures([cell])[0]
        if nx.has_path(graph, "in", "out"):
            expected = plain_measures(graph, operations)
            np.testing.assert_allclose(measured[: len(expected)], expected, atol=2.5)  # rounding
        else:
            assert np.count_nonzero(measured) == 6  # only its edges' operations


def test_few_shot_beats_the_best_published_at_100_and_172(real_data):
    benchmark = load_benchmark("101", real_data / "nb101/validation_sample.csv.gz")
    taus = np.mean(study_few_shot(benchmark, range(4), Parallel()).kendalls["gp"], axis=0)
    assert (taus > [0.72, 0.77, 0.80]).all()


def test_uncertainty_is_about_calibrated_and_updates_learn(real_table):
    cells = real_table.sample_cells(2000, np.random.default_rng(0))
    values = real_table.means(cells)[:, 0]
    predictor = Predictor("101", "gp").fit(cells[:20], values[:20])
    before = kendalltau(predictor.predict(cells[300:]), values[300:])[0]
    for first in range(20, 300, 7):
        predictor.update(cells[first : first + 7], values[first : first + 7]).predict(cells[:1])
    predicted, deviations = predictor.predict_with_uncertainty(cells[300:])
    assert kendalltau(predicted, values[300:])[0] > max(before, 0.78)
    assert 0.55 < np.mean(abs(predicted - values[300:]) < deviations) < 0.85
    assert predictor.neighbours(cells[3])[0].distance == pytest.approx(0)


@pytest.mark.filterwarnings("error")
def test_the_largest_finite_values_do_not_overflow():
    space = CategoricalSpace({"a": range(3)})
    predictor = Predictor(space).fit(["a=0", "a=1", "a=2"], [-1e308, 0, 1e308])
    assert np.isfinite(predictor.predict_with_uncertainty(["a=1"])).all()
