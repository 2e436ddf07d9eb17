"""A folder of `tune` takes the results of one script only."""

import sys
from pathlib import Path

import pytest

from simnas import main, read_journal
from simnas.commands.tune import tuning
from simnas.commands.tune.named_files import NamedFiles
from tests.manual import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the script needs sh")

SHELL = 'echo "$1" >> log.txt; echo "{\\"loss\\": $1}"\n'
FIRST, SECOND = "def first():\n    return 1\n", "def second():\n    return 2\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setattr(tuning, "_write_folder", lambda *_, **__: None)  # The report is slow.
    Path("space.toml").write_text("x = {low = 1, high = 99}")
    Path("train.sh").write_text(SHELL)
    Path("base.yaml").write_text("epochs: 1")
    Path("log.txt").write_text("")


def tune(trials, options="", script="sh train.sh {x} --config=base.yaml log.txt"):
    usual = f"tune space.toml --minimize loss --algorithm rs --trials {trials} --out out"
    return main(f"{usual} {options} -- {script}".split())


def count():
    return len(read_journal("out").trials)


def digests(*command):
    return NamedFiles(command).digests()


@pytest.mark.parametrize("name", ["train.sh", "base.yaml"])
def test_an_edit_is_refused_but_what_the_script_writes_is_none(name, capsys):
    assert (tune(1), tune(2)) == (0, 0)
    Path(name).write_text(Path(name).read_text() + "\n")
    assert (tune(3), count()) == (2, 2)
    assert f"changed in {name}." in capsys.readouterr().err
    assert (tune(3, "--accept-changes"), tune(4), count()) == (0, 0, 4)


def test_a_file_in_the_searchs_own_folder_counts_too(capsys):
    assert tune(1, "--out .") == 0
    Path("base.yaml").write_text("epochs: 9")
    assert tune(2, "--out .") == 2
    assert "changed in base.yaml." in capsys.readouterr().err


def test_an_edit_during_the_search_stops_it(capsys):
    Path("train.sh").write_text(SHELL + '[ "$SIMNAS_TRIAL" != 1 ] || echo "epochs: 9" > base.yaml')
    assert (tune(5), count()) == (2, 2)
    assert "base.yaml" in capsys.readouterr().err


def test_python_counts_by_its_syntax():
    def digest(text):
        Path("train.py").write_text(text)
        return digests("python", "-m", "train")["train.py"]

    original = digest(FIRST + SECOND)
    assert digest(f"# A comment.\n{SECOND}\n\n{FIRST}") == original
    assert digest(FIRST + SECOND.replace("2", "2.0")) != original


def test_the_interpreter_and_large_or_binary_files_do_not_count():
    Path("python3").write_text("#!/bin/sh\n")
    Path("large.csv").write_text("1,2\n" * 300_000)
    Path("weights.pt").write_bytes(b"\0\1")
    inner = f"./python3 ./train.sh large.csv weights.pt {'long' * 2000}"
    assert list(digests("sh", "-c", inner, "it's")) == ["train.sh"]


def test_a_parameter_that_cannot_reach_the_script_is_refused(capsys):
    assert tune(1, script="sh train.sh 1") == 2
    assert "would not get x" in capsys.readouterr().err
    Path("settings.py").write_text("import os\nCELL = os.environ['SIMNAS_CELL']")
    assert tune(1, script="sh train.sh 1") == 0
