import csv
import subprocess
import sys
from pathlib import Path

import pytest

from simnas.experiments.configurations import Configuration
from simnas.experiments.runner import run_search
from simnas.run_all import main
from simnas.search.budget import Budget

ROOT = Path(__file__).parent.parent


def run(*arguments):
    try:
        return main(list(map(str, arguments)))
    except SystemExit as stop:
        return stop.code


def rows(path, without="cpu_seconds"):
    with path.open(encoding="utf-8", newline="") as file:
        return [row | {without: None} for row in csv.DictReader(file)]


@pytest.fixture(scope="module")
def everything(tmp_path_factory, builtin):
    out = tmp_path_factory.mktemp("everything")
    assert run("--bench", 101, "--seeds", 4, "--jobs", 1, "--out", out) == 0
    return out


def test_every_output_is_there_and_names_its_source(everything, builtin):
    for figure in (3, 4, 5, 11, 12, 13, 14, 15, 17):
        assert (everything / f"figure_{figure}.png").read_bytes().startswith(b"\x89PNG")
        assert (everything / f"figure_{figure}.pdf").read_bytes().startswith(b"%PDF")
    assert not list(everything.glob("figure_ours*"))
    for table in everything.glob("*.csv"):
        assert str(builtin.source) in table.read_text(encoding="utf-8")
    assert len(rows(everything / "table_4.csv")) == 12


def test_runs_and_figures_agree_with_the_benchmark(everything, builtin):
    runs = rows(everything / "runs.csv")
    assert len(runs) == 87 * 4
    for row in runs:
        cell = builtin.space.parse(row["architecture"])
        assert float(row["test"]) == pytest.approx(builtin.mean(cell).test)
        assert float(row["seconds"]) >= 80_000
        assert row["kendall"] == "" or row["algorithm"].startswith("su")
    mean = sum(float(row["test"]) for row in runs if row["algorithm"] == "ls") / 4
    curve = [row for row in rows(everything / "figure_17.csv") if "Local" in row["series"]]
    assert (float(curve[-1]["x"]), float(curve[-1]["y"])) == pytest.approx((80_000, 100 * mean))


def test_redraw_makes_the_same_files(everything):
    before = {path: path.read_bytes() for path in everything.glob("*.*")}
    for path in before:
        path.unlink()
    assert run("--redraw", "--out", everything) == 0
    assert {path: path.read_bytes() for path in everything.glob("*.*")} == before


def test_a_seed_gives_the_same_run_at_any_jobs(everything, tmp_path):
    options = ["--figures", "17", "--seeds", "3", "--first-seed", "1", "--jobs", "2"]
    subprocess.run([sys.executable, ROOT / "run_all.py", *options, "--out", tmp_path], check=True)
    parallel, serial = rows(tmp_path / "runs.csv"), rows(everything / "runs.csv")
    assert len(parallel) == 24
    assert all(row in serial for row in parallel)


@pytest.mark.parametrize("asking", ["--figures ours", "--algorithms subo", "--set subo.initial=3"])
def test_our_figure_is_drawn_when_it_is_asked_for(asking, tmp_path, builtin):
    assert run(*asking.split(), "--seeds", 1, "--queries", 6, "--jobs", 1, "--out", tmp_path) == 0
    assert any("SuBO" in row["series"] for row in rows(tmp_path / "figure_ours.csv"))


def test_the_papers_runs_are_those_of_release_0_2_0(real_table):
    """These are the totals of seeds 0-19: the queries, and the ranks of the cells found."""
    released = {
        "suade-wa": (1019, 28578),
        "suade-rg": (1019, 24763),
        "suals-wa": (760, 4955),
        "suals-rg": (777, 5335),
        "rs": (1169, 73098),
        "ls": (866, 7265),
        "de": (1114, 45665),
        "re": (839, 9442),
    }

    for algorithm, totals in released.items():
        configuration, budget = Configuration(algorithm), Budget(seconds=80_000.0)
        runs = [run_search(real_table, configuration, budget, seed) for seed in range(20)]
        assert (sum(run.queries for run in runs), sum(run.rank for run in runs)) == totals


def test_outputs_of_two_experiments_never_mix(tmp_path, builtin):
    (tmp_path / "figure_99.png").write_text("the user's own")
    common = ("--seeds", 1, "--jobs", 1, "--out", tmp_path)
    assert run(*common, "--algorithms", "suals-wa", "--queries", 5) == 0
    assert run(*common, "--algorithms", "RS, ls", "--queries", 5, "--noise-free") == 0
    assert {path.name for path in tmp_path.glob("*.png")} == {"figure_17.png", "figure_99.png"}
    assert [row["algorithm"] for row in rows(tmp_path / "runs.csv")] == ["rs", "ls"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--bench 102", "unknown benchmark '102'"),
        ("--study ablations", "unknown study"),
        ("--algorithms suade", "unknown algorithm 'suade'"),
        ("--figures 18", "unknown figure"),
        ("--figures 11 --algorithms ls", "no comparison"),
        ("--seeds 0", "--seeds"),
        ("--first-seed -1", "--first-seed"),
        ("--jobs 0", "--jobs"),
        ("--seconds nan", "--seconds"),
        ("--seconds 3", "must pay for"),
        ("--seconds 1e15", "must pay for"),
        ("--queries 1.5", "--queries"),
        ("--queries 9999999", "at most"),
        ("--queries 5 --seconds 5", "not allowed"),
        ("--data absent.csv", "No such file"),
        ("--data partial.csv", "does not cover the space: it has 1 of the 423,624"),
        ("--redraw", "no stored runs"),
        ("--out partial.csv", "--out"),
    ],
)
def test_a_wrong_call_exits_2(arguments, cause, tmp_path, monkeypatch, capsys, builtin):
    monkeypatch.chdir(tmp_path)
    Path("partial.csv").write_text("architecture,valid\ninput output | 0-1,0.5\n")
    assert run(*arguments.split()) == 2
    assert cause in capsys.readouterr().err.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["partial.csv"]
