import logging
import pickle
import warnings

import numpy as np
import pytest

from simnas import CategoricalSpace, Float, Int, ParameterSpace, Search, compare, load_table
from simnas.algorithms import optuna_peer
from simnas.algorithms.base import Exhausted
from simnas.algorithms.optuna_peer import optuna_method
from simnas.spaces.base import Gene, Space
from simnas.support.errors import InputError
from tests.benchmarks.made_up_tables import sampled
from tests.example_spaces import SPACES

optuna = pytest.importorskip("optuna")

SMALL = CategoricalSpace(
    {"width": [64, 8, 32, 16], "act": ["relu", "tanh", "gelu"], "bias": [False, True]},
    feasible=lambda cell: cell["width"] > 8 or cell["bias"],
)
SMALL_SIZE = 21


class Conditional(CategoricalSpace):
    """The third choice matters only if the second is active and "b"."""

    def genes(self):
        first, second, third = super().genes()
        return [
            first,
            second._replace(when=((0, frozenset({1})),)),
            third._replace(when=((1, frozenset({1})),)),
        ]


class Digits(Space):
    """It has only the four methods that a space must have."""

    dimensions = 1

    def decode(self, vector):
        return min(int(vector[0] * 10), 9)

    def neighbours(self, cell):
        return []

    def features(self, cell):
        return [cell]

    def parse(self, text):
        return int(text)


def start(name, space, seed=0, **changes):
    record = optuna_method(name)
    return record.build(space, np.random.default_rng(seed), record.settings.updated(changes))


def score(cell):
    return float(sum(str(cell).encode()) % 17)


def drive(algorithm, queries, value_of=score):
    cells = []
    for _ in range(queries):
        cells.append(algorithm.propose())
        algorithm.observe(cells[-1], value_of(cells[-1]))
    return cells


@pytest.mark.parametrize("name", ["TPE", "Random", "NSGAII", "QMC", "BruteForce", "Grid"])
def test_a_sampler_exhausts_a_space_within_a_bounded_number_of_trials(name):
    algorithm = start(f"{name}Sampler", SMALL, patience=2)
    assert set(drive(algorithm, SMALL_SIZE)) == set(SMALL.cells())
    assert len(algorithm.study.trials) <= 3 * SMALL_SIZE
    for _ in range(2):
        with pytest.raises(Exhausted):
            algorithm.propose()


@pytest.mark.parametrize(("name", "package"), [("GP", "torch"), ("CmaEs", "cmaes")])
def test_a_sampler_works_with_the_package_that_it_needs(name, package):
    pytest.importorskip(package)
    assert len(set(drive(start(f"{name}Sampler", SMALL, n_startup_trials=3), 6))) == 6


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setattr(optuna_peer, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install cmaes"):
        optuna_method.__wrapped__("CmaEsSampler")


def test_the_trials_are_those_of_a_plain_optuna_script():
    widths, acts = [8, 16, 32, 64, 128, 256], ["relu", "tanh", "gelu"]
    space = CategoricalSpace({"width": widths[::-1], "act": acts, "depth": range(9)})

    def accuracy(cell):
        return -abs(cell["width"] - 40) - abs(cell["depth"] - 5) + len(set(cell["act"]) & {"g"})

    def objective(trial):
        cell = {
            "width": widths[trial.suggest_int("width", 0, 5)],
            "act": trial.suggest_categorical("act", acts),
            "depth": trial.suggest_int("depth", 0, 8),
        }
        tried.append(space.cell(cell))
        return accuracy(cell)

    tried = []
    seed = int(np.random.default_rng(0).integers(2**31))
    with warnings.catch_warnings(action="ignore"):
        sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True)
    optuna.create_study(direction="maximize", sampler=sampler).optimize(objective, 40)
    distinct = list(dict.fromkeys(tried))
    assert len(distinct) < len(tried)
    assert drive(start("TPESampler", space, patience=40), len(distinct), accuracy) == distinct


@pytest.mark.parametrize("name", SPACES)
def test_every_space_is_searched_and_the_seed_decides_how(name):
    runs = [drive(start("TPESampler", SPACES[name], seed), 13) for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]
    assert len(set(runs[0])) == 13


@pytest.mark.parametrize("name", SPACES)
def test_a_cell_depends_only_on_the_parts_that_its_genes_declare(name):
    space, rng = SPACES[name], np.random.default_rng(0)
    genes = space.genes()
    assert len({gene.name for gene in genes}) == space.dimensions
    for vector in rng.random((100, space.dimensions)):
        moved = [
            value if gene.options is None else (int(value * gene.options) + 0.5) / gene.options
            for gene, value in zip(genes, vector, strict=True)
        ]
        assert space.decode(np.array(moved)) == space.decode(vector)


def test_only_numbers_are_ordered():
    assert SMALL.genes() == [
        Gene("width", 4, ascending=(1, 3, 2, 0)),
        Gene("act", 3, ordered=False),
        Gene("bias", 2, ordered=False),
    ]


def test_inactive_genes_are_not_suggested():
    algorithm = start("RandomSampler", Conditional(dict.fromkeys("xyz", ("a", "b"))))
    drive(algorithm, 8)
    shapes = {tuple(trial.params.values()) for trial in algorithm.study.trials}
    assert shapes == {(0,), (1, 0), (1, 1, 0), (1, 1, 1)}


@pytest.mark.parametrize(("name", "sees_all"), [("TPESampler", False), ("GPSampler", True)])
def test_ranges_are_native_and_the_gp_is_shown_inactive_ones(name, sees_all):
    pytest.importorskip("torch")
    choices = {"kind": ["a", "b"], "depth": Int(1, 9), "rate": Float(0, 1, when={"kind": ["a"]})}
    record = optuna_method(name)
    peer = record.build(ParameterSpace(choices), np.random.default_rng(0), record.settings)
    for _ in range(8):
        peer.observe(peer.propose(), 0.0)
    kinds = {
        key: type(kind).__name__
        for trial in peer.study.trials
        for key, kind in trial.distributions.items()
    }
    assert kinds == {
        "kind": "CategoricalDistribution",
        "depth": "IntDistribution",
        "rate": "FloatDistribution",
    }
    assert all("rate" in trial.params for trial in peer.study.trials) == sees_all


def test_a_failure_ranks_below_every_value():
    algorithm = start("TPESampler", SPACES["201"])
    assert len(set(drive(algorithm, 15, lambda cell: np.nan))) == 15
    assert {trial.value for trial in algorithm.study.trials} == {-np.inf}


def test_a_table_of_sampled_floats_gives_each_point_an_untried_row():
    table = load_table(sampled(), minimize="loss", choices=["lr", "dropout", "layers"])
    algorithm = start("TPESampler", table.space, n_startup_trials=3)
    drive(algorithm, 30, lambda cell: -abs(cell["dropout"] - 0.3))
    assert len(algorithm.study.trials) == 30


def test_pending_trials_stay_open_until_they_are_told():
    algorithm = start("TPESampler", SMALL)
    cells = [algorithm.propose() for _ in range(SMALL_SIZE)]
    assert len(set(cells)) == SMALL_SIZE
    for cell in reversed(cells):
        algorithm.observe(cell, cell["width"])
    for trial in algorithm.study.trials:
        assert trial.value in (8 << trial.params["width"], -np.inf)


def test_a_warm_start_reaches_the_sampler():
    algorithm = start("TPESampler", SMALL)
    algorithm.observe(SMALL.cell({"width": 64, "act": "tanh", "bias": False}), 7.0)
    algorithm.propose()
    first = algorithm.study.trials[0]
    assert (first.params, first.value) == ({"width": 3, "act": 1, "bias": 0}, 7.0)


def test_a_space_without_vectors_is_searched_and_its_warm_start_is_warned_of(caplog):
    algorithm = start("TPESampler", Digits(), patience=1)
    algorithm.observe(3, 1.0)
    assert sorted(drive(algorithm, 9)) == [0, 1, 2, 4, 5, 6, 7, 8, 9]
    assert "cannot learn from earlier trials" in caplog.text


def test_it_is_quiet_and_leaves_the_verbosity_alone(caplog, recwarn, monkeypatch):
    logger = logging.getLogger("optuna")
    monkeypatch.setattr(logger, "propagate", True)
    with caplog.at_level(logging.DEBUG, "optuna"):
        drive(start("QMCSampler", SMALL), 5)
        assert optuna.logging.get_verbosity() == logging.DEBUG
    assert (caplog.text, recwarn.list) == ("", [])


def test_the_settings_are_the_constructors_and_can_be_pickled():
    settings = optuna_method("TPESampler").settings.updated({"n_startup_trials": 3})
    assert pickle.loads(pickle.dumps(settings)) == settings
    runs = [drive(start("TPESampler", SPACES["201"], multivariate=on), 14) for on in (True, False)]
    assert runs[0] != runs[1]


@pytest.mark.parametrize(
    ("name", "space", "changes", "message"),
    [
        ("TPE", "201", {}, "choose from .*TPESampler"),
        ("BaseSampler", "201", {}, "unknown Optuna sampler"),
        ("TPESampler", "201", {"typo": 1}, "unknown setting"),
        ("TPESampler", "201", {"multivariate": "yes"}, "multivariate must be"),
        ("TPESampler", "201", {"patience": 0}, "patience must be"),
        ("NSGAIISampler", "201", {"population_size": 1}, "refuses its settings"),
        ("GridSampler", "301", {}, "1,000,000 points"),
        ("BruteForceSampler", "protocol", {}, "continuous genes"),
    ],
)
def test_bad_input_is_refused(name, space, changes, message):
    with pytest.raises(InputError, match=message):
        start(name, SPACES[space], **changes)


def test_a_search_resumes_from_its_journal(tmp_path):
    def cells(queries, **options):
        search = Search(SPACES["201"], algorithm="optuna:TPESampler", seed=1, **options)
        search.run(score, queries=queries)
        search.close()
        return [trial.cell for trial in search.trials]

    cells(12, journal=tmp_path / "journal")
    assert cells(16, journal=tmp_path / "journal") == cells(16)


def test_a_comparison_sweeps_a_samplers_setting(builtin):
    sweep = {"TPESampler.multivariate": [True, False]}
    results = compare(builtin, ["optuna:TPESampler"], queries=5, seeds=2, settings=sweep, jobs=1)
    assert "Optuna TPE (multivariate=False)" in str(results)
