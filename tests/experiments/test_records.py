"""A new method, study or built-in benchmark needs its record, and nothing else."""

from dataclasses import replace

from simnas import get_space
from simnas.algorithms.catalogue import METHODS
from simnas.benchmarks.built_in import BUILT_IN
from simnas.experiments.configurations import Configuration, configure
from simnas.experiments.plan import Arm, Claim, Comparison, FigureSpec
from simnas.experiments.studies import paper
from simnas.experiments.studies.registry import STUDIES
from simnas.experiments.studies.study import Study
from tests.test_run_all import rows, run

SMALL = ("--seeds", 2, "--queries", 12, "--jobs", 1)


def test_a_new_method_is_run_and_drawn_even_after_it_is_gone(tmp_path, monkeypatch, builtin):
    with monkeypatch.context() as patch:
        patch.setitem(METHODS, "new", replace(METHODS["ls"], label="Newcomer"))
        assert run(*SMALL, "--algorithms", "new,rs", "--out", tmp_path) == 0
    (tmp_path / "summary.csv").unlink()
    assert run("--redraw", "--out", tmp_path) == 0
    assert "Newcomer" in {row["Algorithm"] for row in rows(tmp_path / "summary.csv")}


def test_a_new_study_is_run_and_reported(tmp_path, monkeypatch, builtin):
    small, usual = configure("re", population=4), Configuration("re")
    arms = (Arm("Four", small, "four"), Arm("Thirty", usual, "thirty"))
    comparison = Comparison("101", arms, claims=(Claim("Fewer are better", small, usual),))
    figure = FigureSpec("sizes", "Populations", (comparison,), "curves", ("claims",))
    monkeypatch.setitem(STUDIES, "sizes", Study("sizes", lambda _: [figure]))
    assert run(*SMALL, "--study", "sizes", "--out", tmp_path) == 0
    assert [row["Claim"] for row in rows(tmp_path / "claims.csv")] == ["Fewer are better"]
    assert (tmp_path / "figure_sizes.png").exists()


def test_a_benchmark_without_a_protocol_gets_the_general_one(tmp_path, monkeypatch):
    assert BUILT_IN["201"].space is get_space("201")
    monkeypatch.delitem(paper.PROTOCOLS, "201")
    assert run("--bench", 201, "--algorithms", "rs", "--seeds", 1, "--out", tmp_path) == 0
    assert [row["queries"] for row in rows(tmp_path / "runs.csv")] == ["100"]
