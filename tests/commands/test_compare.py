"""`compare` and its command, checked against the tables themselves."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean, ttest_ind

from simnas import InputError, compare, load_results, load_table, main
from simnas.cate.encoder import SHIPPED
from simnas.reports import folder
from tests.manual import ROOT
from tests.reports.test_report import Page


def make_table(seed, repeats=2):
    rng = np.random.default_rng(seed)
    grid = product([1, 2, 4, 8], [0.1, 0.2, 0.3, 0.4], "abcd", range(repeats))
    table = pd.DataFrame(grid, columns=["depth", "rate", "kind", "seed"])
    noise = rng.normal(0, 0.3, len(table))
    table["loss"] = 20 + (table["depth"] - 4).abs() + 5 * table["rate"] + noise
    table["seconds"] = 10.0 * table["depth"]
    return table


@pytest.fixture
def no_drawing(monkeypatch):
    monkeypatch.setattr(folder, "draw", lambda _, stem: stem.with_suffix(".png").touch())


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    tables = {"one": make_table(1), "=a_&<b>": make_table(2)}
    benchmarks = {name: load_table(table, minimize="loss") for name, table in tables.items()}
    sweep = {"re.population": [4, 8]}
    options = {"queries": 15, "seeds": 6, "jobs": 1, "baseline": "rs", "settings": sweep}
    return tables, compare(benchmarks, ["suals-wa", "re", "rs"], out=out, **options), out


def test_values_and_ranks_are_the_tables_own(study):
    tables, results, _ = study
    assert len(results.runs) == 2 * 4 * 6
    for run in results.runs.itertuples():
        table = tables[run.benchmark]
        means = table.groupby(["depth", "rate", "kind"])["loss"].transform("mean")
        mean = means[table["loss"] == run.value].item()
        assert run.mean == pytest.approx(mean)
        assert run.rank == 1 + (means < mean).sum() / 2
        assert run.queries == 15
    assert set(results.runs["settings"]) == {"", "population=4", "population=8"}


def test_a_run_keeps_the_lowest_loss_that_it_saw(study):
    _, results, _ = study
    for _, curve in results.curves.groupby(["benchmark", "method", "seed"]):
        assert curve["value"].is_monotonic_decreasing
        assert curve["queries"].iloc[0] == 1


def test_summaries_places_and_tests_follow_from_the_runs(study):
    _, results, _ = study
    ranks = results.runs.groupby(["benchmark", "method"])["rank"]
    summary = results.summary.set_index(["benchmark", "method"])["rank"]
    assert summary.to_dict() == pytest.approx(ranks.agg(gmean).to_dict())
    places = ranks.agg(gmean).round(9).unstack("benchmark").rank()
    assert results.ranks()["average"].to_dict() == pytest.approx(places.mean(axis=1).to_dict())
    assert set(results.tests["baseline"]) == {"Random search"}
    for test in results.tests.itertuples():
        own, random = (
            np.log(ranks.get_group((test.benchmark, name))) for name in (test.method, test.baseline)
        )
        assert test.p >= ttest_ind(own, random, equal_var=False).pvalue - 1e-12
        assert np.sign(test.effect) == np.sign(round(random.mean() - own.mean(), 9))


def test_the_folder_has_the_same_numbers_and_keeps_names_as_text(study):
    _, results, out = study
    pd.testing.assert_frame_equal(load_results(out).runs, results.runs)
    stored = pd.read_csv(out / "runs.csv", converters={"value": float})
    assert stored["value"].tolist() == results.runs["value"].tolist()
    assert set(stored["benchmark"]) == {"one", "'=a_&<b>"}
    assert not any("±" in path.read_text("utf-8") for path in out.glob("*.csv"))
    assert len(list(out.glob("*.png"))) == 6
    assert r"=a\_\&" in (out / "table_value.tex").read_text("utf-8")
    assert "b" not in Page(out / "report.html").tags


def test_the_latex_table_has_the_lowest_loss_in_bold(study):
    _, results, _ = study
    row = next(line for line in results.to_latex().splitlines() if line.startswith("one &"))
    numbers = [float(re.search(r"[\d.]+", text)[0]) for text in row.split(" & ")[1:]]
    assert float(re.search(r"textbf\{([\d.]+)", row)[1]) == pytest.approx(min(numbers), abs=0.06)
    assert len(numbers) == 4


def test_the_report_opens_with_the_leader_and_the_main_picture(study):
    _, results, out = study
    text = (out / "report.html").read_text("utf-8")
    assert (
        text.index(f"{results.ranks().index[0]} leads") < text.index("<img") < text.index("<table")
    )
    assert text[text.index("<img") :].startswith('<img alt="Average places"')
    assert "The best cells found" in text


def test_minimising_a_loss_is_maximising_its_negative():
    table = make_table(3)
    options = {"queries": 20, "seeds": 3, "jobs": 1}
    algorithms = ["subo", "suade-rg", "ls"]
    lowest = compare(load_table(table, minimize="loss"), algorithms, **options).runs
    negated = load_table(table.assign(loss=-table["loss"]), maximize="loss")
    highest = compare(negated, algorithms, **options).runs
    assert lowest["cell"].tolist() == highest["cell"].tolist()
    assert lowest["value"].tolist() == (-highest["value"]).tolist()


def test_failed_trainings_cost_a_query_and_a_run_of_only_those_ranks_last(tmp_path):
    table = make_table(4, repeats=1)
    table.loc[table["depth"] > 1, "loss"] = np.inf
    bench = load_table(table, minimize="loss")
    runs = compare(bench, ["rs", "subo"], queries=2, seeds=12, jobs=1, out=tmp_path).runs
    assert set(runs["queries"]) == {2}
    assert set(runs["rank"][runs["value"].isna()]) == {64}
    assert 0 < runs["rank"][runs["value"].notna()].max() <= 16


def test_a_budget_past_the_table_finds_its_optimum_and_one_in_seconds_is_kept():
    bench = load_table(make_table(5), minimize="loss")
    options = {"seeds": 2, "jobs": 1, "noise_free": True}
    whole = compare(bench, ["rs", "suals-wa"], queries=500, **options).runs
    assert (set(whole["rank"]), set(whole["queries"])) == ({1}, {64})
    timed = compare(bench, ["subo"], seconds=300, **options)
    assert timed.curves["seconds"].max() <= 300 <= timed.runs["seconds"].min()
    assert not bench.noise_free


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"algorithms": []}, "as a list"),
        ({"algorithms": ["subbo"]}, "Did you mean 'subo'"),
        ({"settings": {"re.population": 4}}, "unknown algorithm in the setting"),
        ({"settings": {"ls.inital": 4}}, "Did you mean 'initial'"),
        ({"settings": {"ls.initial": [3, -1]}}, "whole number"),
        ({"settings": {"initial": 4}}, "whose setting"),
        ({"settings": {"ls.initial": range(1, 10**6)}}, "1,000 points"),
        ({"settings": {"ls.initial": [2, 3]}, "baseline": "ls"}, "several settings"),
        ({"baseline": "rs"}, "unknown baseline"),
        ({"seeds": 0}, "seeds is a number"),
        ({"queries": 10**6}, "queries is a whole number"),
        ({"queries": 5, "seconds": 5}, "either"),
        ({"benchmarks": {"mine": pd.DataFrame()}}, "load_table"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_is_written(options, cause, tmp_path):
    usual = {"benchmarks": load_table(make_table(1), minimize="loss"), "algorithms": ["ls"]}
    with pytest.raises(InputError, match=cause):
        compare(**usual | options, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_algorithm_that_cannot_search_a_table_is_named():
    bench = load_table(make_table(1), minimize="loss")
    with pytest.raises(InputError, match="DNGO on mine: only the spaces 101 and 301"):
        compare({"mine": bench}, ["rs", "dngo"], seeds=1, jobs=1)


def test_the_command_and_a_suite_give_the_runs_of_the_function(study, tmp_path, capsys, no_drawing):
    tables, results, _ = study
    tables["one"].to_csv(tmp_path / "one.csv", index=False)
    (tmp_path / "suite.toml").write_text(
        'algorithms = ["re"]\nqueries = 15\nseeds = 99\n[set]\nre.population = [4, 8]\n'
        '[tables.one]\nfile = "one.csv"\nminimize = "loss"\n'
    )
    expected = results.runs.query("benchmark == 'one' and algorithm == 're'")
    direct = [
        "--minimize",
        "loss",
        "--algorithms",
        "RE",
        "--set",
        "re.population=4,8",
        "--queries",
        "15",
    ]
    for name, options in (("one.csv", direct), ("suite.toml", [])):
        out = tmp_path / f"from-{name}"
        common = ["--seeds", "6", "--jobs", "1", "--out", str(out)]
        assert main(["compare", str(tmp_path / name), *options, *common]) == 0
        assert load_results(out).runs["cell"].tolist() == expected["cell"].tolist()
        assert "depth, rate" in capsys.readouterr().err
        assert "--seeds 6" in Page(out / "report.html").text
    assert (
        main(["--redraw", "--out", str(out), "--baseline", "Regularized evolution (population=8)"])
        == 0
    )
    assert set(load_results(out).tests["method"]) == {"Regularized evolution (population=4)"}


@pytest.mark.parametrize(
    ("suite", "options", "cause"),
    [
        ("seed = 3\n[tables.a]\nfile = 'a.csv'", [], "unknown field `seed`"),
        ("[tables.a]\nfile = 'a.csv'\nminimise = 'loss'", [], "table a: .*`minimise`"),
        ("[tables]\na.b = { file = 'a.csv' }", [], "table a: .*`b`"),
        ("[tables.a]\nminimize = 'loss'", [], "give the table a a file"),
        ("[tables.a]\nbench = '101'\nminimize = 'loss'", [], "takes no minimize"),
        ("[tables.a\n", [], "is no suite"),
        ("[tables.a]\nfile = 'a.csv'", ["--minimize", "loss"], "put --minimize into the file"),
    ],
)
def test_a_wrong_suite_is_refused_with_its_entry(suite, options, cause, tmp_path, capsys):
    (tmp_path / "suite.toml").write_text(suite)
    assert main(["compare", str(tmp_path / "suite.toml"), *options]) == 2
    assert re.search(cause, capsys.readouterr().err)


def test_run_all_sweeps_a_setting_and_takes_a_baseline(tmp_path, builtin):
    options = "--algorithms suals-wa,rs --set suals-wa.delta=0.5,0.7 --baseline rs --queries 40"
    assert main([*options.split(), "--seeds", "3", "--jobs", "1", "--out", str(tmp_path)]) == 0
    labels = {"SuALS-WA (delta=0.5)", "SuALS-WA (delta=0.7)"}
    assert set(pd.read_csv(tmp_path / "tests.csv")["Algorithm"]) == labels
    assert pd.read_csv(tmp_path / "figure_15.csv").groupby("series")["x"].nunique().min() > 5
    runs = load_results(tmp_path).runs
    assert runs["value"].tolist() == pytest.approx(
        pd.read_csv(tmp_path / "runs.csv")["valid"].tolist()
    )
    assert runs["rank"].min() >= 1


def test_the_report_names_an_encoder_only_if_it_was_used(tmp_path, builtin, no_drawing):
    options = ["--algorithms", "rs", "--encoder", str(SHIPPED / "101-indirect.safetensors")]
    assert main([*options, "--seeds", "1", "--jobs", "1", "--out", str(tmp_path)]) == 0
    assert "Encoder" not in Page(tmp_path / "report.html").text


def test_the_suite_of_held_out_tables_runs(real_data, tmp_path, no_drawing):
    suite = str(ROOT / "examples/held_out_tables.toml")
    options = [
        "--data",
        str(real_data / "tables"),
        "--seeds",
        "1",
        "--queries",
        "12",
        "--jobs",
        "1",
    ]
    assert main(["compare", suite, *options, "--out", str(tmp_path)]) == 0
    assert load_results(tmp_path).ranks().drop(columns="average").shape == (9, 20)
