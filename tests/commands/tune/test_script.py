"""Real scripts, as objectives in this process."""

import sys

import psutil
import pytest

from simnas import ParameterSpace, Search
from simnas.algorithms.stoppers import Stopper
from simnas.commands.tune.script import Script
from simnas.commands.tune.template import Template

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the scripts use POSIX signals")
SPACE = ParameterSpace({"x": [3], "on": [True]})
PRELUDE = """
import json, os, signal, subprocess, sys, time
def say(**metrics):
    print(json.dumps(metrics))
"""


class StopsAtOnce(Stopper):
    def should_stop(self, cell, step):
        return True


@pytest.fixture
def trial_of(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    monkeypatch.setattr("simnas.commands.tune.process.SECONDS_OF_GRACE", 1)

    def trial_of(code, stopper=None, timeout=60, steps=None, objective="loss"):
        (tmp_path / "train.py").write_text(PRELUDE + code)
        template = Template([sys.executable, "-S", "train.py", "{x}"], SPACE.parameters)
        search = Search(SPACE, "rs", objectives={objective: "minimize"}, stopper=stopper)
        search.run(Script(template, [objective], tmp_path, timeout, steps), 1)
        return search.trials[0]

    return trial_of


def is_gone(pid):
    try:
        psutil.Process(pid).wait(0.3)
    except psutil.TimeoutExpired:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        pass
    return True


def test_a_script_gets_its_cell_and_gives_a_curve_and_metrics(trial_of, tmp_path):
    trial = trial_of(
        "say(**json.loads(os.environ['SIMNAS_CELL']))\n"
        "print('a warning', end='', file=sys.stderr)\n"
        "say(step=10, loss=9); say(step=15, other=1); say(step=20, loss=8, shape=[1])\n"
        "say(loss=int(sys.argv[1])); say(cell=os.environ['SIMNAS_CELL'])"
    )
    assert trial.curve == [(10, 9), (20, 8)]
    assert trial.metrics == {"loss": 3, "other": 1, "cell": '{"x": 3, "on": true}'}
    assert "a warning" in (tmp_path / "logs/0.log").read_text()


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("say(loss=1); 1 / 0", ["exited with code 1", "| ZeroDivisionError", "0.log"]),
        ("print({'loss': 1})", ["printed no result", "| {'loss': 1}"]),
        ("say(Loss=1)", ["printed only 'Loss'"]),
        ("", ["printed no result", "wrote nothing"]),
        ("say(loss='low')", ["must be one number"]),
        ("say(loss=1, step=0.5)", ["whole number"]),
        ("say(loss=None)", ["not finite"]),
        ("os.kill(os.getpid(), 9)", ["signal 9"]),
    ],
)
def test_a_failure_says_why(trial_of, code, said):
    error = trial_of(code).error
    assert [words for words in said if words not in error] == []


def test_a_script_that_hangs_fails_at_its_timeout(trial_of):
    assert "timeout of 0.2 s" in trial_of("time.sleep(600)", timeout=0.2).error


def test_a_stopped_script_is_asked_to_end_and_then_killed(trial_of, tmp_path):
    trial = trial_of(
        "signal.signal(signal.SIGTERM, lambda *_: print('asked to end'))\n"
        "say(step=1, loss=1, pid=os.getpid()); time.sleep(600)",
        StopsAtOnce(),
    )
    assert trial.state == "stopped"
    assert "asked to end" in (tmp_path / "logs/0.log").read_text()
    assert is_gone(trial.metrics["pid"])


def test_a_child_that_is_left_behind_does_not_hold_the_trial_up(trial_of):
    trial = trial_of("say(loss=1, pid=subprocess.Popen(['sleep', '600']).pid)")
    assert trial.value == 1
    assert is_gone(trial.metrics["pid"])


@pytest.mark.parametrize(
    "code",
    [
        "say(loss=0.5, per_class=[0.9, 0.8], report={'cat': {'f1': 1}}, best=None, **{'': 1})",
        "say(loss='cross entropy'); say(loss=0.5)",
        "say(loss='0.5')",
        "say(loss=[0.5], step=[1])",
        "say(loss=0.5, step='final')",
        "say(loss=0.5, step=None)",
        "say(loss=0.5, seconds='3 min')",
        "print(json.dumps({'other': 1}) + json.dumps({'loss': 0.5}))",
        "sys.stdout.reconfigure(encoding='utf-16', newline='\\r\\n'); say(loss=0.5)",
    ],
)
def test_no_result_is_lost_to_its_form(trial_of, code):
    trial = trial_of(code)
    assert (trial.error, trial.value) == (None, 0.5)


def test_a_nested_metric_can_be_the_objective(trial_of):
    assert trial_of("say(train={'loss': 1}, val={'loss': 2})", objective="val.loss").value == 2


@pytest.mark.parametrize(
    ("code", "steps", "curve"),
    [
        ("say(epoch=1, loss=9); say(epoch=2, loss=8)", 2, [(1, 9), (2, 8)]),
        ("say(epoch=0.5, loss=9); say(epoch=1.0, loss=8)", 2, [(1, 8)]),
        ("say(epoch=1, step=50, loss=9); say(epoch=1, loss=8)", 100, [(50, 9)]),
        ("say(epoch=1, loss=9); say(epoch=2, loss=8)", None, []),
    ],
)
def test_epochs_count_as_steps_if_the_length_is_given(trial_of, code, steps, curve):
    trial = trial_of(code, steps=steps)
    assert (trial.curve, trial.value) == (curve, 8)


def test_a_secret_is_masked_before_a_long_line_is_cut(trial_of, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "made-up-0123456789")
    error = trial_of("sys.exit('.' * 290 + os.environ['SERVICE_TOKEN'])").error
    assert "...***" in error
    assert "made-up" not in error
