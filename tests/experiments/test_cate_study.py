import numpy as np
import pytest

from simnas import load_benchmark
from simnas.algorithms.settings import PoolMoveSettings
from simnas.benchmarks.base import Source
from simnas.commands.defaults import folder_of, is_noise_free
from simnas.commands.figure_options import make_parser
from simnas.experiments.configurations import Configuration
from simnas.experiments.runner import run_search
from simnas.experiments.studies import poster
from simnas.experiments.studies.study import Request
from simnas.reports import folder
from simnas.search.budget import Budget
from tests.test_run_all import rows, run

SEEDS = 3
STUDY = ("--study", "cate", "--bench", 101, "--figures", "cate-search", "--jobs", 1)


@pytest.fixture
def two_quick_methods(monkeypatch, builtin):
    monkeypatch.setattr(poster, "_METHODS", ("suals-wa", "rs"))
    monkeypatch.setattr(folder, "draw", lambda _, stem: stem.with_suffix(".png").touch())


def test_cate_meets_other_encodings_only_under_its_own_rule_for_moving():
    (exhibit,) = poster.STUDY.exhibits(Request(["101"], ["cate-encodings"]))
    for comparison in exhibit.comparisons[:3]:
        *of_encodings, of_rules = comparison.claims
        rivals = []
        for claim in of_encodings:
            assert claim.better.algorithm == claim.worse.algorithm
            assert claim.better.settings("101").encoding == "cate"
            ((setting, encoding),) = claim.worse.changes
            assert setting == "encoding"
            rivals.append(encoding)
        assert rivals == ["adjacency", "paths", "truncated", "extended"]
        assert not isinstance(of_rules.better.settings("101"), PoolMoveSettings)
        assert of_rules.worse.settings("101").encoding == "adjacency"


@pytest.mark.parametrize(
    ("arguments", "facts", "expected"),
    [
        ("--study cate", {}, True),
        ("--study cate", {"has_valid": False}, False),
        ("--study cate", {"has_test": False}, False),
        ("--study cate --noise-free", {"has_test": False}, True),
        ("--study cate --noisy", {}, False),
        ("--study ablation", {}, False),
        ("", {}, False),
    ],
)
def test_the_posters_protocol_is_the_default_where_a_source_has_both(arguments, facts, expected):
    options = make_parser().parse_args(arguments.split())
    assert is_noise_free(Source("a table", "digest", **facts), options) is expected


def test_a_noisy_study_has_a_folder_of_its_own():
    options = make_parser().parse_args(["--study", "cate", "--noisy", "--bench", "101"])
    assert folder_of(options).name == "101-builtin-cate-noisy"


@pytest.mark.parametrize("noisy", [False, True])
def test_searches_see_the_mean_and_are_judged_on_test(two_quick_methods, builtin, tmp_path, noisy):
    noise = ["--noisy"] if noisy else []
    assert run(*STUDY, *noise, "--seeds", SEEDS, "--queries", 50, "--out", tmp_path) == 0
    runs = rows(tmp_path / "runs.csv")
    for row in runs:
        mean = builtin.mean(builtin.space.parse(row["architecture"]))
        assert (float(row["valid"]) == pytest.approx(mean.valid)) != noisy
        assert float(row["test"]) == pytest.approx(mean.test)
    for row in rows(tmp_path / "summary.csv"):
        assert "Test accuracy (%)" in row
    assert not list(tmp_path.glob("*_at_50.csv"))


def test_the_results_at_50_queries_are_those_of_runs_that_end_there(two_quick_methods, tmp_path):
    assert run(*STUDY, "--seeds", SEEDS, "--out", tmp_path) == 0
    benchmark, budget = load_benchmark("101", noise_free=True), Budget(queries=50)

    def mean_of(algorithm):
        runs = [run_search(benchmark, Configuration(algorithm), budget, s) for s in range(SEEDS)]
        return f"{100 * np.mean([short.test for short in runs]):.2f}"

    summary = rows(tmp_path / "summary_at_50.csv")
    means = {row["Algorithm"]: row["Test accuracy (%)"].split()[0] for row in summary}
    assert means == {"SuALS-WA": mean_of("suals-wa"), "Random search": mean_of("rs")}
    (early,), (final,) = rows(tmp_path / "claims_at_50.csv"), rows(tmp_path / "claims.csv")
    assert early["Our figure"] == f"{mean_of('suals-wa')} against {mean_of('rs')}"
    assert early["Our figure"] != final["Our figure"]
