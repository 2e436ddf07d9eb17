"""Folders of earlier releases are drawn as they were, whatever today's studies would run.

`studies.tar.xz` holds the stored runs and the tables that 0.1.0 wrote for each of its studies, on
the simulated benchmarks with two or three seeds. `comparisons.tar.xz` holds the same of 0.2.0: for
the paper's figures, and for a comparison and a few-shot study on a made-up table.
"""

import tarfile
from pathlib import Path

import pytest

from simnas.experiments.store import Store
from simnas.experiments.studies import paper
from simnas.reports import folder
from tests.test_run_all import rows, run

FORMATS = Path(__file__).parents[1] / "formats"
SAMPLES = FORMATS / "1" / "studies.tar.xz"
FIGURES = {"all": 13, "ablation": 0, "few": 1, "algs": 1, "cate": 5}
FIGURES |= {"2/paper": 3, "2/cmp": 2, "2/few": 1}


@pytest.fixture
def released(tmp_path, monkeypatch):
    for sample, out in [(SAMPLES, tmp_path), (FORMATS / "2/comparisons.tar.xz", tmp_path / "2")]:
        with tarfile.open(sample) as archive:
            archive.extractall(out, filter="data")
    # Drawing is slow, and is tested elsewhere.
    monkeypatch.setattr(folder, "draw", lambda _, stem: stem.with_suffix(".png").touch())
    monkeypatch.setattr(paper, "BASELINES", (*paper.BASELINES, "bananas"))
    return tmp_path


@pytest.mark.parametrize("study", FIGURES)
def test_a_folder_gives_the_tables_that_it_had(released, study):
    out = released / study
    tables = {path: rows(path) for path in out.glob("*.csv")}
    assert tables
    # The first call reads the release's plan, and the second the one that the first stored.
    for _ in range(2):
        for path in tables:
            path.unlink()
        assert run("--redraw", "--jobs", 1, "--out", out) == 0
        assert {path: rows(path) for path in tables} == tables
        assert len(list(out.glob("*.png"))) == FIGURES[study]


def test_one_figure_of_a_folder_is_drawn_with_the_algorithms_that_it_had(released):
    assert run("--redraw", "--figures", 17, "--out", released / "all") == 0
    assert len({row["series"] for row in rows(released / "all/figure_17.csv")}) == 8


def test_other_algorithms_are_drawn_if_the_folder_has_their_runs(released, capsys):
    options = ("--redraw", "--jobs", 1, "--out", released / "all", "--figures", 18)
    assert run(*options, "--algorithms", "ls,subo") == 0
    assert {row["Algorithm"] for row in rows(released / "all/summary.csv")} == {
        "Local search",
        "SuBO",
    }
    assert run(*options, "--algorithms", "bananas") == 2
    assert "lacks runs" in capsys.readouterr().err


def test_a_later_plan_is_refused_with_the_mend(tmp_path, capsys):
    (Store.create(tmp_path, []).root / "plan.json").write_text('{"version": 99, "content": {}}')
    assert run("--redraw", "--out", tmp_path) == 2
    assert "upgrade" in capsys.readouterr().err
