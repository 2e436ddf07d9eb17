"""Pools, the predictors on their vectors, and the searches that use them."""

import csv
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, WhiteKernel

from simnas import InputError, Search, get_space, load_benchmark, load_encoder
from simnas.algorithms.catalogue import METHODS
from simnas.algorithms.pooled.pool import Pool
from simnas.algorithms.pooled.regressors import VectorPredictor, bayesian_regression
from simnas.algorithms.settings import PoolSettings
from simnas.algorithms.solutions import CateSolutions
from simnas.cate.encoder import SHIPPED
from simnas.cate.index import CateIndex
from simnas.encoding import encode, jaccard
from simnas.experiments.configurations import configure
from simnas.experiments.runner import run_search
from simnas.search.budget import Budget
from simnas.surrogates.mlp import Design, Mlp, layer
from tests.algorithms.test_contract import Altered, drive, start
from tests.example_spaces import OF_A_POOL
from tests.test_run_all import run

SMALL_POOL = {"101": {"subset": "six-vertices"}, "301": {"darts_cells": 3000}}


def distances_in(pool, vectors):
    matrix = (
        np.eye(vectors.shape[1]) if pool.encoding.whitening is None else pool.encoding.whitening
    )
    return cdist(vectors @ matrix, pool.vectors @ matrix)


@pytest.mark.parametrize("tanh", [True, False])
def test_a_network_trains_like_pytorchs(tanh):
    rng, sizes = np.random.default_rng(0), np.array([6, 9, 5, 1])
    inputs, targets = rng.normal(size=(30, 6)).astype("f4"), rng.normal(size=30)
    design = Design((9, 5), tanh, absolute_error=not tanh, epochs=0, batch=30, rate=0.01)
    untrained, trained = (
        Mlp(design._replace(epochs=epochs), inputs, targets, np.random.default_rng(1))
        for epochs in (0, 20)
    )
    layers = [
        [torch.tensor(part, requires_grad=True) for part in layer(untrained.parameters, sizes, at)]
        for at in range(3)
    ]

    def outputs():
        values = torch.tensor(inputs)
        for at, (weights, biases) in enumerate(layers):
            values = (
                (values.tanh() if tanh else values.relu()) if at else values
            ) @ weights + biases
        return values[:, 0]

    optimiser = torch.optim.AdamW([part for parts in layers for part in parts], 0.01)
    for _ in range(20):
        errors = outputs() - torch.tensor(targets)
        optimiser.zero_grad()
        (errors**2 if tanh else errors.abs()).mean().backward()
        optimiser.step()
    assert trained.predict(inputs) == pytest.approx(outputs().detach().numpy(), abs=1e-3)


def test_bayesian_regression_is_scikit_learns_linear_process():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(90, 12)).astype("f4")
    targets = features[:40] @ rng.normal(size=12) + rng.normal(size=40)
    kernel = 1.0 * DotProduct(0, "fixed") + WhiteKernel()
    process = GaussianProcessRegressor(kernel).fit(features[:40].astype(float), targets)
    mean, deviation = process.predict(features[40:], return_std=True)
    own_mean, own_variance = bayesian_regression(features[:40], targets)(features[40:])
    assert own_mean == pytest.approx(mean, abs=0.02)
    assert own_variance == pytest.approx(deviation**2 - process.kernel_.k2.noise_level, rel=0.05)


@pytest.mark.parametrize("kind", ["dngo", "neural", "gp", "linear"])
def test_a_predictor_learns_and_bears_equal_vectors(kind):
    rng = np.random.default_rng(0)
    vectors = (rng.random((400, 12)) < 0.5).astype(np.uint8)
    values = vectors @ rng.normal(size=12) / 3
    predicted = VectorPredictor(kind, vectors[:100], values[:100], rng).predict(vectors[100:])
    assert np.corrcoef(predicted, values[100:])[0, 1] > 0.9
    blind = VectorPredictor(kind, vectors[[0, 0, 0]], values[:3], rng)
    assert np.isfinite(blind.acquisition(vectors)).all()


@pytest.mark.parametrize("encoding", ["cate", "adjacency", "paths", "truncated", "extended"])
def test_a_pool_groups_cells_by_vector_and_finds_the_nearest(space, encoding):
    pool = Pool(space, PoolSettings(encoding=encoding, subset="six-vertices"))
    rng, codes = np.random.default_rng(0), range(0, len(pool.vectors), 97)
    assert sum(len(list(pool.members(code, rng))) for code in range(len(pool.vectors))) == 60_669
    for code in codes[:20]:
        assert abs(pool.encode(list(pool.members(code, rng))) - pool.vectors[code]).max() < 1e-4
    distances = distances_in(pool, pool.vectors[5:6])[0]
    found = distances[pool.nearest(pool.vectors[5], 30)]
    assert found == pytest.approx(np.sort(distances)[:30], abs=0.01)


@pytest.mark.parametrize("name", ["101", "301"])
@pytest.mark.parametrize("algorithm", [*OF_A_POOL, "suade-wa", "suals-rg"])
def test_a_run_is_blind_to_scores_it_never_paid_for(name, algorithm):
    changes = SMALL_POOL[name] if algorithm in OF_A_POOL else {"encoding": "cate"}
    variant, honest = configure(algorithm, **changes), Altered(load_benchmark(name))
    run_search(honest, variant, Budget(queries=40), 5)
    rigged = Altered(honest.original, keep=set(honest.paid))
    run_search(rigged, variant, Budget(queries=40), 5)
    assert rigged.paid == honest.paid
    assert len(set(honest.paid)) == 40


@pytest.mark.parametrize("algorithm", OF_A_POOL)
def test_a_search_bears_failures_and_a_warm_start_and_resumes(algorithm, tmp_path):
    benchmark = load_benchmark("301")
    earlier = benchmark.sample_cells(5, np.random.default_rng(0))

    def search(journal, *totals):
        for total in totals:
            found = Search("301", algorithm, journal=journal, darts_cells=3000)
            for cell in earlier:
                found.add(cell, benchmark.mean(cell).valid)
            found.run(lambda c: benchmark.mean(c).valid if c.key % 5 else np.nan, total)
        return [trial.cell for trial in found.trials]

    resumed = search(tmp_path / "run.jsonl", 23, 50)
    assert resumed == search(None, 50)
    assert len(set(resumed) - set(earlier)) == 50


@pytest.mark.parametrize("algorithm", OF_A_POOL)
def test_a_pool_that_runs_out_repeats_no_cell(algorithm):
    search = Search("301", algorithm, darts_cells=20)
    search.run(lambda cell: cell.key % 97, 30)
    assert len({trial.cell for trial in search.trials}) == len(search.trials) >= 20


def test_a_round_of_dngo_ls_ends_with_the_best_cells_nearest_neighbours():
    algorithm = start(configure("cate-dngo-ls", darts_cells=3000), get_space("301"))
    values = iter([*range(16), *[-1] * 10])
    cells = drive(algorithm, lambda _: next(values), 26)
    codes = range(len(algorithm.pool.vectors))
    everything = [next(algorithm.pool.members(code, algorithm.rng)) for code in codes]
    distances = distances_in(algorithm.pool, algorithm.pool.encode(cells[15:10:-1]))
    for at, row in enumerate(distances):
        by_distance = (everything[code] for code in np.argsort(row))
        assert cells[21 + at] == next(c for c in by_distance if c not in cells[: 21 + at])


def test_dngo_ls_beats_random_search_in_its_pool(real_table):
    def mean_best(name):
        variant = configure(name, subset="six-vertices")
        return np.mean(
            [run_search(real_table, variant, Budget(queries=80), s).test for s in range(6)]
        )

    assert mean_best("cate-dngo-ls") > mean_best("cate-rs") + 0.002


@pytest.mark.parametrize("name", ["101", "301"])
def test_cates_distance_admits_as_many_edges_as_jaccards(name):
    space, rng, shares = get_space(name), np.random.default_rng(1), []
    for _ in range(30):
        walk = [space.sample(rng)]
        while len(walk) < 26:
            walk.append(next(c for c in space.shuffled_neighbours(walk[-1], rng) if c not in walk))
        solutions = CateSolutions(space, CateIndex(load_encoder(space)))
        nodes, distances = solutions.admit(space.keys(walk + walk[:1]))
        assert nodes.tolist() == [*range(26), 0]
        shares.append(
            [(distances < 0.6).mean(), (jaccard(*[encode(space, walk)] * 2) < 0.6).mean()]
        )
    assert np.mean(shares, axis=0)[0] == pytest.approx(np.mean(shares, axis=0)[1], abs=0.06)


def test_other_spaces_and_senseless_settings_are_refused():
    for space, algorithm, changes, cause in [
        ("201", "cate-ls", {}, "101 and 301"),
        ("201", "dngo", {}, "101 and 301"),
        ("301", "cate-dngo", {"encoding": "paths"}, "no paths encoding"),
        ("301", "cate-dngo", {"subset": "six-vertices"}, "only NAS-Bench-101"),
        ("101", "cate-dngo", {"encoder": 3}, "name or a path"),
    ]:
        with pytest.raises(InputError, match=cause):
            Search(space, algorithm, **changes).ask()


def test_the_study_draws_every_figure_and_keeps_an_own_encoders_runs_apart(
    tmp_path, monkeypatch, builtin
):
    for name in OF_A_POOL:
        settings = METHODS[name].settings.updated(SMALL_POOL["101"])
        monkeypatch.setitem(METHODS, name, replace(METHODS[name], settings=settings))
    monkeypatch.setattr("simnas.experiments.fanout._REHEARSED_QUERIES", 2)
    common = ("--bench", 101, "--study", "cate", "--seeds", 2, "--queries", 18, "--jobs", 1)

    def best_cells():
        with (tmp_path / "runs.csv").open(encoding="utf-8") as file:
            return {
                (r["algorithm"], r["settings"], r["seed"]): r["architecture"]
                for r in csv.DictReader(file)
            }

    assert run(*common, "--out", tmp_path) == 0
    assert {path.stem[7:] for path in tmp_path.glob("*.png")} == {
        f"cate-{name}" for name in ("encodings", "search", "outside", "learning", "metric")
    }
    assert "Pre-trained predicts better than Untrained" in (tmp_path / "claims.csv").read_text(
        "utf-8"
    )
    shipped = best_cells()
    own = ("--encoder", SHIPPED / "101-indirect.safetensors", "--figures", "cate-search")
    assert run(*common, *own, "--out", tmp_path) == 0
    changed = {key[0] for key, cell in best_cells().items() if cell != shipped[key]}
    assert changed and all(name.startswith("cate") for name in changed)
    assert "101-indirect" in (tmp_path / "report.html").read_text("utf-8")
