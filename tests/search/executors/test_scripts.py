"""Real scripts, and what is read from their output."""

import signal
import sys
import time
from contextlib import closing, suppress

import pytest

from simnas import InputError, ParameterSpace
from simnas.algorithms.stoppers import Stopper
from simnas.commands.tune.script_search import ScriptSearch
from simnas.commands.tune.template import Template
from simnas.search.budget import Budget
from simnas.search.executors.resources import environments
from simnas.search.executors.scripts.executor import Command, Script, ScriptExecutor
from simnas.search.executors.scripts.expected import Expected
from tests.search.executors.kinds import is_gone, new_search, script_executor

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
    monkeypatch.setattr("simnas.search.executors.scripts.process.SECONDS_OF_GRACE", 1)

    def trial_of(code, stopper=None, timeout=60, steps=None, objective="loss"):
        (tmp_path / "train.py").write_text(PRELUDE + code)
        template = Template([sys.executable, "-S", "train.py", "{x}"], SPACE.parameters)
        search = ScriptSearch(SPACE, "rs", objectives={objective: "minimize"}, stopper=stopper)
        script = Script(template.command_of, Expected([objective], [], steps), tmp_path / "logs")
        with suppress(InputError):  # It is refused at once if a metric is missing.
            search.run_scripts(ScriptExecutor(script, [{}], timeout), Budget(None, 1))
        return search.trials[0]

    return trial_of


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
        ("print('val loss: 1')", ["printed no result", "--pattern", "| val loss: 1"]),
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


def test_a_report_has_the_metrics_since_the_last_and_the_scripts_own_time(trial_of):
    trial = trial_of(
        "say(size=3); say(step=1, loss=9, seconds=50); say(other=1); say(step=2, loss=8)"
    )
    metrics = [{"size": 3, "loss": 9}, {"other": 1, "loss": 8}]
    assert [each.metrics for each in trial.observations] == metrics
    assert [each.seconds for each in [*trial.observations, trial]] == [50] * 3


def test_a_script_that_is_slow_to_end_holds_up_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr("simnas.search.executors.scripts.process.SECONDS_OF_GRACE", 600)

    def train(trial):
        def wait_for(name):
            while not (tmp_path / name).exists():
                time.sleep(0.01)

        if trial.number == 0:
            signal.signal(signal.SIGTERM, lambda *_: (tmp_path / "asked").touch())
            trial.report(1, 1)
            wait_for("2")
        wait_for("asked")
        (tmp_path / str(trial.number)).touch()
        return 1

    search = new_search(stopper=StopsAtOnce())
    search.run_scripts(script_executor(train, tmp_path, jobs=2), Budget(None, 3))
    assert [trial.state for trial in search.trials] == ["stopped", "complete", "complete"]


def test_closing_gives_a_script_time_to_end(tmp_path):
    def train(trial):
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        try:
            trial.report(1, 1)
            time.sleep(600)
        finally:
            time.sleep(0.3)
            (tmp_path / "checkpoint").touch()

    steps = []
    with closing(script_executor(train, tmp_path)) as executor:
        executor.start(new_search().ask(), lambda step, *_: steps.append(step))
        while not steps:
            assert not list(executor.collect(0.1))
    assert (tmp_path / "checkpoint").exists()


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_log_without_room_fails_no_trial(stream, tmp_path):
    resource = pytest.importorskip("resource")

    def train(trial):
        print("." * 2_000_000, file=getattr(sys, stream))
        return 1

    search, limits = new_search(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(InputError, match=r"Make room.*0\.log cannot be written"):
            search.run_scripts(script_executor(train, tmp_path), Budget(None, 1))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (search.trials, len(search.pending)) == ([], 1)


def test_a_log_that_cannot_be_made_fails_no_trial(tmp_path):
    (tmp_path / "logs").touch()
    search = new_search()
    with pytest.raises(InputError, match=r"0\.log cannot be written"):
        search.run_scripts(script_executor(lambda trial: 1, tmp_path), Budget(None, 1))
    assert (search.trials, len(search.pending)) == ([], 1)


def test_each_job_has_its_device_and_threads(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    words = ["sh", "-c", 'echo "{\\"loss\\": $MKL_NUM_THREADS$CUDA_VISIBLE_DEVICES}"']
    script = Script(lambda trial: Command(words, {}), Expected(["loss"]), tmp_path)
    search = new_search()
    search.run_scripts(ScriptExecutor(script, environments(None, [5, 7])), Budget(None, 4))
    values = {"worker 1 (GPU 5)": 35, "worker 2 (GPU 7)": 37}
    assert [trial.value for trial in search.trials] == [
        values[each.worker] for each in search.trials
    ]
