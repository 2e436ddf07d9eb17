"""A folder of release 0.3.0, whose journal has every kind of event, opens whole and goes on."""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from simnas import main, read_journal
from tests.manual import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the script needs sh")

SAMPLE = ROOT / "tests/formats/5/tuning"


def tune(trials):
    options = "--minimize loss --limit size<=45 --steps 3 --algorithm rs --stopper median --out out"
    return main(
        f"tune space.toml {options} --trials {trials} -- sh train.sh {{x}} {{kind}}".split()
    )


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLE, tmp_path / "tuning"))


def test_it_gives_the_outputs_that_it_had():
    assert tune(trials=8) == 0
    table = pd.read_csv(SAMPLE / "out/trials.csv")
    pd.testing.assert_frame_equal(pd.read_csv("out/trials.csv")[table.columns], table)
    best = json.loads((SAMPLE / "out/best.json").read_text())
    assert json.loads(Path("out/best.json").read_text()).items() >= best.items()


def test_it_goes_on():
    assert tune(trials=10) == 0
    assert [trial.number for trial in read_journal("out").trials][-2:] == [11, 12]


@pytest.mark.parametrize(
    ("name", "cause"), [("train.sh", "train.sh"), ("out/trials.csv", "changed")]
)
def test_its_digests_still_show_an_edit(name, cause, capsys):
    with Path(name).open("a") as file:
        file.write("true\n")
    assert tune(trials=10) == 2
    assert cause in capsys.readouterr().err
