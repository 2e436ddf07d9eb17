"""A headline speaks of the figure beneath it."""

import re
from html import unescape
from shutil import copytree

import pytest

from simnas.experiments.store import Store
from simnas.reports import folder
from tests.test_run_all import rows, run


def openings(out):
    """Return the sentences that a report opens with, by the name of the figure beneath them."""
    page = (out / "report.html").read_text("utf-8")
    found = re.findall(r'((?:<p class="lead">[^<]*</p>\s*)+)<figure id="figure_([^"]+)"', page)
    return {name: unescape(sentences) for sentences, name in found}


@pytest.mark.parametrize(
    ("study", "figures", "opens_with"),
    [
        ("all", None, ["17", "18"]),
        ("all", "11,12,13,14", ["11"]),
        ("all", "11,15", ["15", "11"]),
        ("all", "3", []),
        ("cate", None, ["cate-search"]),
    ],
)
def test_a_headline_names_only_what_its_figure_shows(
    folders, tmp_path, monkeypatch, study, figures, opens_with
):
    monkeypatch.setattr(folder, "draw", lambda _, stem: stem.with_suffix(".png").touch())
    out = copytree(folders / study, tmp_path / study)
    plan = Store(out).plan()
    options = ("--figures", figures) if figures else ()
    assert run("--redraw", *options, "--jobs", 1, "--out", out) == 0
    assert list(openings(out)) == opens_with
    for figure in plan.figures:
        if sentences := openings(out).get(figure.name):
            drawn = rows(out / f"figure_{figure.name}.csv")
            shown = figure.title + " ".join({row["series"] for row in drawn})
            named = {setup.label for setup in plan.setups if setup.label in sentences}
            assert named
            assert all(label in shown for label in named)
            benchmarks = set(re.findall(r"NAS-Bench-\d+", sentences))
            assert all(any(name in row["source"] for row in drawn) for name in benchmarks)


def test_the_leader_and_its_number_are_first_in_the_legend(folders, charts, tmp_path):
    out = copytree(folders / "all", tmp_path / "all")
    assert run("--redraw", "--figures", "17,ours", "--jobs", 1, "--out", out) == 0
    leader, accuracy = charts["all/17"].panels[0].series[0].label.split(": ")
    assert re.search(f"In Figure 17, {leader} leads .* of {accuracy} ±", openings(out)["17"])


def test_a_comparison_opens_with_a_chart_of_all_its_methods(folders):
    assert list(openings(folders / "tables")) == ["critical-difference"]
    assert list(openings(folders / "front")) == ["missed"]
