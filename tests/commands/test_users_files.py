"""No command replaces a user's file, and each replaces its own outputs."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_digits

from simnas import Classifier, InputError, Search, compare, load_table, main
from simnas.support.compatibility import OUTPUT_DIGESTS
from simnas.support.documents import load
from simnas.support.output_folder import DIGESTS_FILE, OutputFolder
from tests.manual import ROOT

TABLE = "depth,width,loss\n" + "".join(
    f"{depth},{width},{1 / depth + 3 / width}\n" for depth in (1, 2, 3, 5) for width in (8, 16, 32)
)
COMPARE = "--minimize loss --algorithms rs --queries 5 --seeds 2 --jobs 1 --out ."
FIGURES = "--algorithms rs --queries 5 --seeds 2 --jobs 1 --out ."
TUNE = "tune space.toml --minimize loss --algorithm rs --out . --trials"
SCRIPT = ["--", sys.executable, "-c", "print('{{\"loss\": 1}}')", "{depth}"]
IMAGES = "images digits.npz --out . --space 201 --algorithm rs --trials 1 --epochs 1 --width 5"
COMMANDS = {
    "compare": f"compare table.csv {COMPARE}".split(),
    "figures": FIGURES.split(),
    "tune": [*f"{TUNE} 1".split(), *SCRIPT],
    "show": ["show", "search.jsonl"],
    "images": f"{IMAGES} --device cpu --final-epochs 1".split(),
}


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text(TABLE)
    Path("space.toml").write_text("depth = [1, 2, 3]\n")
    digits = load_digits()
    np.savez("digits.npz", images=digits.images[:150], labels=digits.target[:150])
    with Search({"depth": [1, 2]}, "rs", direction="minimize", journal="search.jsonl") as search:
        search.run(lambda cell: cell["depth"], 1)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *[("compare", name) for name in ("runs.csv", "summary.csv", "table_rank.tex")],
        *[("figures", name) for name in ("figure_17.pdf", "summary.csv", "report.html")],
        *[("tune", name) for name in ("trials.csv", "report.html", "logs/0.log")],
        *[("images", name) for name in ("result.json", "weights.safetensors", "cell.png")],
        ("show", "report.html"),
    ],
)
def test_a_users_file_of_an_outputs_name_is_kept(command, name, capsys, builtin):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(TABLE)
    assert main(COMMANDS[command]) == 2
    assert f"{Path(name)} is not an output of simnas" in capsys.readouterr().err
    assert Path(name).read_text() == TABLE


@pytest.mark.parametrize(
    ("command", "name"),
    [("compare", "table_rank.tex"), ("tune", "trials.csv"), ("show", "report.html")],
)
def test_outputs_are_replaced_until_the_user_edits_them(command, name, capsys):
    assert main(COMMANDS[command]) == main(COMMANDS[command]) == 0
    Path(DIGESTS_FILE).unlink()  # Earlier releases kept no digests, and wrote no best.json.
    Path("best.json").unlink(missing_ok=True)
    assert main(COMMANDS[command]) == 0
    Path(name).write_bytes(edited := Path(name).read_bytes() + b"my own line\n")
    assert main(COMMANDS[command]) == 2
    assert f"{name} has changed since" in capsys.readouterr().err
    assert Path(name).read_bytes() == edited


def test_a_table_that_took_the_name_of_an_earlier_releases_output_is_kept():
    assert main(COMMANDS["compare"]) == 0
    Path(DIGESTS_FILE).unlink()
    Path("summary.csv").write_text(TABLE)
    assert main(COMMANDS["compare"]) == 2
    assert Path("summary.csv").read_text() == TABLE


def test_an_edited_figure_outlives_the_removal_of_old_ones(builtin):
    assert main(["--algorithms", "suals-wa", *FIGURES.split()[2:]]) == 0
    Path("figure_15.pdf").write_text("touched up")
    assert main([*COMMANDS["figures"], "--noise-free"]) == 0
    assert [path.read_text() for path in Path().glob("figure_15.*")] == ["touched up"]


def test_an_earlier_output_that_is_now_the_input_is_kept():
    assert main(COMMANDS["compare"]) == 0
    runs = Path("runs.csv").read_bytes()
    table = load_table("runs.csv", minimize="value", choices=["seed"])
    with pytest.raises(InputError, match=r"runs\.csv is an input"):
        compare({"runs": table}, ["rs"], queries=1, seeds=1, jobs=1, out=".")
    assert Path("runs.csv").read_bytes() == runs


def test_a_named_output_is_replaced_unless_it_is_the_input():
    Path("mine.html").write_text("old")
    assert main(["show", "search.jsonl", "--out", "mine.html"]) == 0
    assert "<title>simnas" in Path("mine.html").read_text("utf-8")
    shutil.copy("search.jsonl", "search.html")
    assert main(["show", "search.html", "--out", "search.html"]) == 2
    assert Path("search.html").read_bytes() == Path("search.jsonl").read_bytes()


@pytest.mark.parametrize(
    "folder", sorted((ROOT / "figures").glob("*/")), ids=lambda path: path.name
)
def test_the_committed_figures_may_be_drawn_again(folder):
    shutil.copytree(folder, "copy", ignore=shutil.ignore_patterns("runs", ".*"))
    names = sorted(path.name for path in Path("copy").iterdir())
    assert [path.name for path in OutputFolder(Path("copy")).own(names)] == names


@pytest.mark.parametrize(
    "folder", sorted((ROOT / "figures").glob("*/")), ids=lambda path: path.name
)
def test_the_committed_digests_are_those_of_the_committed_figures(folder):
    """A checkout then restores both together. They must not list the files that Git ignores."""
    if (folder / "runs").exists():
        pytest.skip("the folder has been drawn again here")
    names = sorted(path.name for path in folder.glob("[!.]*"))
    assert list(load(folder / DIGESTS_FILE, OUTPUT_DIGESTS, dict)) == names
    assert [path.name for path in OutputFolder(folder).own(names)] == names


def test_a_finished_model_is_kept_when_another_is_trained():
    assert main(COMMANDS["images"]) == main(COMMANDS["images"]) == 0
    assert not Path("model-1").exists()
    first = Path("weights.safetensors").read_bytes()
    Path(DIGESTS_FILE).unlink()
    assert main([*COMMANDS["images"], "--final-epochs", "2"]) == 0
    assert Path("model-1/weights.safetensors").read_bytes() == first
    assert Path("weights.safetensors").read_bytes() != first
    assert Classifier.load("model-1").classes == Classifier.load(".").classes
