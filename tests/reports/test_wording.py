"""The numbers, sentences and colours that a comparison shows to people."""

from math import nan

import pandas as pd
import pytest

from simnas import compare, compare_predictors, load_table
from simnas.reports import folder
from simnas.reports.labels import rounded_alike
from simnas.reports.palette import looks_of
from simnas.reports.significance import Estimate
from tests.reports.test_report import Page


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setattr(folder, "draw", lambda _, stem: stem.with_suffix(".png").touch())
    rows = [(a, b, a + 0.01 * b - 30) for a in range(8) for b in range(8)]
    return load_table(pd.DataFrame(rows, columns=["a", "b", "loss"]), minimize="loss")


def test_one_benchmarks_values_have_the_same_decimals():
    values = [Estimate(5.63457, 0), Estimate(5.741, 0.242), Estimate(6.87, 1.2), Estimate(nan, nan)]
    assert rounded_alike(values) == ["5.63 ± 0.00", "5.74 ± 0.24", "6.87 ± 1.20", ""]
    assert rounded_alike([Estimate(0.00123456, nan)]) == ["0.0012346"]


def test_a_method_keeps_its_colour_in_any_order():
    assert looks_of(["Mine", "rs", "Yours"]) == looks_of(["Yours", "Mine", "rs"])


@pytest.mark.parametrize("names", [["one"], ["one", "two"]])
def test_a_tie_has_no_leader(table, names, tmp_path):
    benchmarks = dict.fromkeys(names, table)
    results = compare(benchmarks, ["rs", "ls"], queries=64, seeds=2, jobs=1, out=tmp_path)
    assert "Random search and Local search share the lead" in Page(tmp_path / "report.html").text
    assert results.to_latex().count(r"\textbf{$-$30.000") == 2 * len(names)


def test_the_few_shot_report_opens_with_the_best_predictor(table, tmp_path):
    taus = compare_predictors(table, ["wa", "gp"], sizes=[20, 9], seeds=2, jobs=1, out=tmp_path)
    means = taus[taus["size"] == 20].groupby("predictor")["kendall"].mean()
    text = Page(tmp_path / "report.html").text
    assert f"{means.idxmax().upper()} has the highest Kendall's τ" in text
    assert f"from 20 cells: {means.max():.3f}" in text
