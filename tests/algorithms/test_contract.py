from copy import copy

import numpy as np
import pytest

from simnas import check_algorithm, load_benchmark
from simnas.algorithms.base import Exhausted, Waiting
from simnas.algorithms.catalogue import make_algorithm, paper_settings
from simnas.algorithms.settings import SuADESettings, SuALSSettings
from simnas.benchmarks.base import Benchmark
from simnas.experiments.configurations import Configuration, configure
from simnas.experiments.runner import run_search
from simnas.experiments.studies.paper import grid
from simnas.network import PREDICTED, REMOVED, TRUE
from simnas.search.budget import Budget
from simnas.spaces.keyed import INFEASIBLE
from simnas.spaces.nb101.space import Space101
from simnas.suade import SuADE
from simnas.suals import SuALS
from simnas.support.errors import InputError
from tests.example_spaces import ANY_SPACE

VARIANTS = [
    *map(Configuration, ANY_SPACE),
    configure("suade-wa", strategy="rand/1", query_best_predicted=False),
    configure("suade-rg", initialisation="neighbours", n_min=3),
    configure("suade-wa", initialisation="climb"),
    configure("suade-wa", predictor="mean"),
    configure("suals-wa", predictor="weighted"),
    configure("suals-wa", revisit=True),
    configure("suals-rg", delta=0.1),
]
each_variant = pytest.mark.parametrize(
    "variant", VARIANTS, ids=lambda item: f"{item.algorithm} {item.describe('101')}"
)


class SmallSpace(Space101):
    """The 91 cells with at most two operations."""

    size = 91

    def decode_keys(self, vectors):
        keys = super().decode_keys(vectors)
        return np.where(self.fits(keys), keys, INFEASIBLE)

    def fits(self, keys):
        return keys >> 24 & 0xFFFFFF == 0  # Slots 3 to 5 are empty.

    def neighbour_keys(self, key):
        keys = super().neighbour_keys(key)
        return keys[self.fits(keys)]


class Altered(Benchmark):
    """Notes what is paid for, and can give every other cell another score."""

    def __init__(self, original, keep=None):
        super().__init__(original.space, original.source)
        self.original, self.keep, self.paid = original, keep, []

    def query(self, cell):
        self.paid.append(cell)
        return super().query(cell)

    def means(self, cells):
        scores = self.original.means(cells)
        altered = [self.keep is not None and cell not in self.keep for cell in cells]
        scores[altered] = [1.85, 1.85, 9000] - scores[altered]
        return scores

    _draw = means


def start(variant, space, seed=0):
    return make_algorithm(variant.algorithm, space, seed, variant.settings(space.name))


def drive(algorithm, value_of, queries):
    cells = []
    for _ in range(queries):
        cells.append(algorithm.propose())
        algorithm.observe(cells[-1], value_of(cells[-1]), 1000.0)
    return cells


def without_timing(run):
    run = copy(run)
    run.cpu_seconds = 0
    return repr(run)


@each_variant
@pytest.mark.parametrize("name", ["101", "301"])
def test_a_run_is_blind_to_scores_it_never_paid_for(name, variant):
    builtin = load_benchmark(name)
    honest = Altered(builtin)
    first = run_search(honest, variant, Budget(queries=90), 5)
    rigged = Altered(builtin, keep=set(honest.paid))
    second = run_search(rigged, variant, Budget(queries=90), 5)
    assert (rigged.paid, repr(second.incumbents)) == (honest.paid, repr(first.incumbents))
    assert len(set(honest.paid)) == len(honest.paid) == first.queries == 90
    assert first.valid == builtin.means(honest.paid)[:, 0].max()
    if not np.isnan(first.kendall):
        assert second.kendall != first.kendall  # the scores did change


@each_variant
@pytest.mark.parametrize("searched", [None, "101"])
def test_the_algorithm_keeps_the_rules(variant, searched):
    check_algorithm(variant.algorithm, searched, settings=vars(variant.settings("101")))


@each_variant
def test_the_runner_hands_on_the_seed(builtin, variant):
    runs = [run_search(builtin, variant, Budget(seconds=4e4), seed) for seed in (1, 1, 2)]
    assert without_timing(runs[0]) == without_timing(runs[1])
    assert runs[0].incumbents != runs[2].incumbents


@each_variant
def test_the_runners_bare_loop_trains_what_propose_and_observe_do(builtin, variant):
    noting = Altered(builtin)
    run_search(noting, variant, Budget(queries=70), 3)
    algorithm, cells = start(variant, builtin.space, 3), []
    for _ in range(70):
        cells.append(algorithm.propose())
        algorithm.observe(cells[-1], builtin.mean(cells[-1]).valid, builtin.mean(cells[-1]).seconds)
    assert noting.paid == cells


@pytest.mark.parametrize(
    ("name", "algorithm"),
    [("101", "suade-wa"), ("101", "suals-wa"), ("101", "suals-rg"), ("301", "suade-rg")],
)
def test_keys_give_the_same_search_as_cell_objects(name, algorithm):
    benchmark, searches = load_benchmark(name), []
    for space in (benchmark.space, benchmark.space.where(lambda _: True)):
        search = make_algorithm(algorithm, space, 0, paper_settings(algorithm, name))
        searches.append(drive(search, lambda cell: benchmark.mean(cell).valid, 100))
    assert searches[0] == searches[1]


@each_variant
def test_a_small_space_is_exhausted_without_a_repeat(builtin, variant, space, monkeypatch):
    small = SmallSpace()
    cells = [cell for cell in space.cells() if not cell.key >> 24 & 0xFFFFFF]
    monkeypatch.setattr(small, "cells", lambda: iter(cells))
    algorithm = start(variant, small)
    assert set(drive(algorithm, lambda cell: builtin.mean(cell).valid, 91)) == set(cells)
    for _ in range(2):
        with pytest.raises(Exhausted):
            algorithm.propose()


@each_variant
@pytest.mark.parametrize("failing", [3, 1])
def test_failed_trials_end_no_search_and_give_no_prediction(builtin, variant, failing):
    algorithm = start(variant, builtin.space)
    cells = drive(algorithm, lambda c: builtin.mean(c).valid if hash(c) % failing else np.nan, 120)
    assert len(set(cells)) == 120
    assert failing > 1 or not algorithm.predictions()


@pytest.mark.parametrize("name", ["suade-wa", "suade-rg", "suals-wa", "suals-rg"])
def test_the_network_stays_consistent(builtin, name):
    algorithm = start(Configuration(name), builtin.space)
    drive(algorithm, lambda cell: builtin.mean(cell).valid, 400)
    network, nodes = algorithm.network, algorithm.solutions.nodes()
    assert not network.degrees[np.setdiff1d(range(network.size), nodes)].any()
    for node, cell in zip(nodes, algorithm.solutions.cells(nodes), strict=True):
        for other, distance in network.neighbours(node).items():
            assert network.neighbours(other)[node] == distance <= network.delta
        if network.kinds[node] == TRUE and not np.isnan(network.values[node]):
            assert network.values[node] == algorithm.values[cell]  # never overwritten
        assert network.kinds[node] != REMOVED or not network.neighbours(node)
    assert PREDICTED in network.kinds[: network.size]


def test_suals_follows_algorithm_1(space):
    """With no improvement: three random neighbours, the best five of ten predicted, a move."""
    algorithm = start(configure("suals-wa", delta=1.0), space)
    values = iter([0.8, 0.9, *[0.5] * 8, *np.linspace(0.1, 0.4, 20)])
    second_best, best, *_ = drive(algorithm, lambda _: next(values), 10)
    assert set(drive(algorithm, lambda _: next(values), 3)) < set(space.neighbours(best))
    first = algorithm.propose()
    predicted = algorithm.predictions()
    assert len(predicted) == 10
    algorithm.observe(first, next(values))
    queried = [first, *drive(algorithm, lambda _: next(values), 4)]
    assert queried == sorted(predicted, key=predicted.get, reverse=True)[:5]
    assert algorithm.propose() in space.neighbours(second_best)


@pytest.mark.parametrize("revisit", [True, False])
def test_only_the_second_next_best_true_returns_to_an_incumbent(space, revisit):
    settings = configure("suals-rg", delta=1.0, revisit=revisit, num_pred=1, max_true=1)
    algorithm = start(settings, space)
    values = iter([0.8, 0.9, 0.7, *[0.5] * 7, *[0.1] * 5])
    cells = drive(algorithm, lambda _: next(values), 15)
    assert cells[-1] in space.neighbours(cells[1 if revisit else 2])


@pytest.mark.parametrize(("cls", "settings"), [(SuADE, SuADESettings()), (SuALS, SuALSSettings())])
def test_the_papers_searches_take_a_spaces_name(cls, settings, space):
    named, given = (cls(item, np.random.default_rng(0), settings) for item in ("101", space))
    assert named.propose() == given.propose()


def test_an_algorithm_says_when_it_must_wait(space):
    algorithm = start(Configuration("ls"), space)
    cells = [algorithm.propose() for _ in range(10)]
    for value, cell in enumerate(reversed(cells)):
        with pytest.raises(Waiting):
            algorithm.propose()
        algorithm.observe(cell, value)
    assert algorithm.propose() in space.neighbours(cells[0])


def test_a_training_that_ends_after_the_budget_is_paid_but_not_counted(builtin):
    for seed in range(40):
        run = run_search(builtin, Configuration("rs"), Budget(seconds=9000.0), seed)
        assert run.incumbents[-1].seconds <= 9000 < run.seconds
        assert run.incumbents[-1].queries < run.queries


@pytest.mark.parametrize(
    ("name", "reference"), [("rs", 93.59), ("de", 93.64), ("re", 93.87), ("ls", 93.88)]
)
def test_baselines_match_independent_scripts_on_the_real_table(real_table, name, reference):
    runs = [run_search(real_table, Configuration(name), Budget(8e4), seed) for seed in range(300)]
    assert 100 * np.mean([run.test for run in runs]) == pytest.approx(reference, abs=0.05)


def test_the_grid_is_section_vis():
    sizes = {"suade-wa": 16, "suals-wa": 17, "suade-rg": 25, "suals-rg": 25}
    for name, size in sizes.items():
        assert len(set(grid(name))) == size
        assert Configuration(name) in grid(name)


@pytest.mark.parametrize(
    "changes", [{"population": 3}, {"tau": 1.5}, {"delta": np.nan}, {"strategy": "x"}, {"typo": 1}]
)
def test_senseless_settings_are_refused(changes):
    with pytest.raises(InputError, match=next(iter(changes))):
        paper_settings("suade-wa", "101", changes)
