"""The options of `simnas tune` that steer and end a search, and what it leaves for programs."""

import json
import sys
from argparse import ArgumentTypeError
from pathlib import Path

import pytest

from simnas import main, read_journal
from simnas.commands.parser import duration

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the script needs sh")


def tune(options, script="sh train.sh {x}"):
    return main(
        f"tune space.toml --minimize loss --algorithm rs --out out {options} -- {script}".split()
    )


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("simnas.commands.live_report.LiveReport.write", lambda *_: None)
    Path("space.toml").write_text("x = {low = 1, high = 99, default = 50}")
    Path("train.sh").write_text('[ -e hang ] && exec sleep 60; echo "{\\"loss\\": $1}"')


def test_a_search_is_steered_gains_a_parameter_and_is_confirmed(capsys):
    Path("old.csv").write_text("x,loss\n70,70\n200,1\n")
    assert tune("--enqueue x=2 --enqueue x=1 --add old.csv --target 1") == 0
    printed = capsys.readouterr().out
    assert "Trial 1: loss 2 after" in printed
    assert "as the target is reached" in printed
    assert "The defaults gave 50, in trial 0. The search has gained 49 (98.0%)" in printed

    with Path("space.toml").open("a") as space:
        space.write('\nnorm = {options = ["a", "b"], default = "a"}')
    options, script = "--discard 2 --trials 0 --confirm 2 --repeats 2", "sh train.sh {x} {norm}"
    assert tune(options, script) == 2
    assert tune(f"{options} --accept-changes", script) == 0
    assert "Repeats of trial 1: a mean of 2 over 2" in capsys.readouterr().out
    best = json.loads(Path("out/best.json").read_text())
    assert (best["trial"], best["cell"], best["metrics"]) == (1, {"x": 2, "norm": "a"}, {"loss": 2})
    assert best["confirmed"] == {"mean": 2, "low": 2, "high": 2, "repeats": 2}


def test_a_trials_line_has_every_judged_metric_and_says_what_is_over_a_limit(capsys):
    Path("train.sh").write_text('echo "loss: $1 size: $((100 - $1))"')
    assert tune("--limit size<=60 --enqueue x=2 --trials 2") == 0
    printed = capsys.readouterr().out
    assert "Trial 0: loss 50, size 50 after" in printed
    assert "Trial 1: loss 2, size 98 (over a limit) after" in printed


def test_a_deadline_ends_a_silent_script(capsys):
    Path("hang").touch()
    assert tune("--deadline 1s") == 0
    assert "as the deadline has passed" in capsys.readouterr().out
    assert [trial.number for trial in read_journal("out").pending] == [0]


def test_durations():
    spelled = ["90", "90s", "45min", "45m", "1h30m", "8h", "2d", "08:00:00"]
    assert list(map(duration, spelled)) == [90, 90, 2700, 2700, 5400, 28800, 172800, 28800]
    for wrong in ("soon", "-5", "8:00", "1e3", "0", "nan", ""):
        with pytest.raises(ArgumentTypeError):
            duration(wrong)
