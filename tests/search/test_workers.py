"""`Search.run` with worker processes: crashes, timeouts, devices, Ctrl-C and kills."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil
import pytest

from simnas import InputError, Search, current_trial
from simnas.search.executors import processes
from tests.manual import ROOT

SPACE = {"x": list(range(100))}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it uses signals")


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it never happened")


def is_gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def assert_all_gone(folder, count):
    """The objectives leave an empty file that is named after each process."""
    pids = [int(path.stem) for path in folder.glob("*.pid")]
    assert len(pids) == count
    wait_until(lambda: all(map(is_gone, pids)))


def test_workers_overlap_are_reused_and_get_their_device_and_threads(tmp_path, monkeypatch):
    for name in processes._THREAD_LIMITS:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(processes, "cores", lambda: 7)

    def objective(cell):
        (tmp_path / f"{os.getpid()}.pid").touch()
        while len(list(tmp_path.iterdir())) < 2:  # Neither ends unless both run at once.
            time.sleep(0.01)
        return {
            "loss": cell["x"],
            "number": current_trial().number,
            "device": int(os.environ["CUDA_VISIBLE_DEVICES"]),
            "threads": int(os.environ["OMP_NUM_THREADS"]),
            "numba": int("numba" in sys.modules),
        }

    search = Search(SPACE, "rs", objectives={"loss": "minimize"})
    search.run(objective, queries=9, devices=[5, "cuda:7"], timeout=60)
    assert (len(search.trials), search.pending, current_trial()) == (9, [], None)
    for trial in search.trials:
        device = {"worker 1 (GPU 5)": 5, "worker 2 (GPU 7)": 7}[trial.worker]
        known = {"loss": trial.cell["x"], "number": trial.number, "device": device}
        assert trial.metrics == known | {"threads": 3, "numba": 0}
    assert_all_gone(tmp_path, 2)


@posix_only
def test_a_crash_or_a_timeout_fails_alone_and_leaves_no_process(tmp_path):
    def objective(cell):
        number = current_trial().number
        if number < 3:
            child = subprocess.Popen(["sleep", "600"], start_new_session=number == 0)
            for pid in (os.getpid(), child.pid):
                (tmp_path / f"{pid}.pid").touch()
        if number == 0:
            time.sleep(600)
        if number == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        if number == 2:
            os._exit(3)
        if number == 3:
            sys.exit(4)
        return 1 / (number - 4)

    search = Search(SPACE, "rs", direction="maximize")
    search.run(objective, queries=6, jobs=2, timeout=2)
    assert [trial.error for trial in search.trials] == [
        "it ran past the timeout of 2 s",
        "its process was killed by SIGKILL, as when the system runs out of memory",
        "its process exited with code 3",
        "SystemExit(4)",
        "ZeroDivisionError('division by zero')",
        None,
    ]
    assert "in objective" in search.trials[4].traceback
    assert_all_gone(tmp_path, 6)


def test_a_stopped_generator_is_closed_and_stays_stopped_if_that_crashes(tmp_path):
    def objective(cell):
        number = current_trial().number
        try:
            for _ in range(4):
                yield -number
        except GeneratorExit:
            (tmp_path / str(number)).touch()
            if number == 11:
                os._exit(1)

    here, apart = (
        Search(SPACE, "rs", direction="maximize", steps=4, stopper="median") for _ in range(2)
    )
    apart.run(objective, queries=12, timeout=60)
    stopped = {trial.number for trial in apart.trials if trial.state == "stopped"}
    assert 11 in stopped
    assert {int(path.name) for path in tmp_path.iterdir()} == stopped
    here.run(objective, queries=11)
    assert [trial.curve for trial in here.trials] == [trial.curve for trial in apart.trials[:11]]


SCRIPT = """
import os, pathlib, subprocess, sys
from simnas import Search, current_trial

def objective(cell):
    if current_trial().number >= 3:
        child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        for pid in (os.getpid(), child.pid):
            pathlib.Path(f"{pid}.pid").touch()
        child.wait()
    return cell["x"]

try:
    search = Search({"x": list(range(100))}, "rs", direction="maximize", journal="run.jsonl")
    search.run(objective, 9, jobs=2)
except KeyboardInterrupt:
    sys.exit(130)
"""


@posix_only
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_search_that_is_cut_off_loses_nothing_and_leaves_no_process(name, code, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    with subprocess.Popen(
        [sys.executable, "script.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as script:
        try:
            wait_until(lambda: len(list(tmp_path.glob("*.pid"))) == 4)
        finally:
            os.killpg(script.pid, getattr(signal, name))
        assert_all_gone(tmp_path, 4)
        errors = script.communicate()[1]
    assert (script.returncode, errors) == (code, b"")
    with Search(SPACE, "rs", direction="maximize", journal=tmp_path / "run.jsonl") as search:
        assert [trial.state for trial in search.trials] == ["complete"] * 3
        assert [trial.number for trial in search.pending] == [3, 4]


def test_what_cannot_go_to_a_worker_or_come_back_is_refused():
    lock, search = threading.Lock(), Search(SPACE, "rs", direction="maximize")
    with pytest.raises(InputError, match=r"the objective cannot be pickled.*lock"):
        search.run(lambda cell: lock.locked(), queries=3, jobs=2)
    assert search.pending == []
    with pytest.raises(InputError, match="must be one number, not the lock"):
        search.run(lambda cell: threading.Lock(), queries=1, jobs=2)

    class Unloadable:
        def __call__(self, cell):
            return 1

        def __reduce__(self):
            return __import__, ("a_module_that_is_missing",)

    with pytest.raises(InputError, match=r"cannot unpickle the objective.*that_is_missing"):
        search.run(Unloadable(), queries=1, jobs=2)
    search.run(lambda cell: 1, queries=1)
    assert [(trial.number, trial.value) for trial in search.trials] == [(0, 1)]


def test_workers_that_die_as_they_load_fail_no_trial():
    class Fatal:
        def __call__(self, cell):
            return 1

        def __reduce__(self):
            return os._exit, (9,)

    search = Search(SPACE, "rs", direction="maximize")
    with pytest.raises(InputError, match=r"3 workers in a row died.*code 9"):
        search.run(Fatal(), queries=1, jobs=2)
    assert (search.trials, len(search.pending)) == ([], 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"jobs": 0}, "jobs must be"),
        ({"jobs": 1.5}, "jobs must be"),
        ({"jobs": 10**12}, "up to 512"),
        ({"timeout": 0}, "timeout must be"),
        ({"timeout": float("nan")}, "timeout must be"),
        ({"devices": []}, "devices must list"),
        ({"devices": "01"}, "devices must list"),
        ({"devices": ["cpu"]}, "devices must list"),
        ({"devices": [0, 1], "jobs": 1}, "devices idle"),
        ({"executor": "dask"}, "executor must be"),
        ({"executor": "dask", "devices": [0]}, "devices cannot reach"),
    ],
)
def test_wrong_arguments_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Search(SPACE, "rs", direction="maximize").run(lambda cell: 1, queries=1, **arguments)


def test_deaths_on_loading_fail_one_trial_once_the_objective_is_known_to_load(tmp_path):
    flag = tmp_path / "fatal"

    def objective(cell):
        flag.touch()
        os._exit(1)

    class FatalLater:
        def __call__(self, cell):
            return 1

        def __reduce__(self):
            return lambda: os._exit(9) if flag.exists() else objective, ()

    search = Search(SPACE, "rs", direction="maximize")
    search.run(FatalLater(), queries=2, timeout=60)
    assert [trial.error[-6:] for trial in search.trials] == ["code 1", "code 9"]


def test_loading_a_cell_and_waiting_for_the_search_are_no_training_time():
    class SlowToLoad:
        def __str__(self):
            return "slow"

        def __reduce__(self):
            return time.sleep, (1.5,)

    class BusySearch(Search):
        def report(self, *details):
            time.sleep(1.5)
            return super().report(*details)

    def objective(cell):
        yield 1.0

    search = BusySearch({"x": [SlowToLoad()]}, "rs", direction="maximize")
    search.run(objective, queries=1, timeout=1.4)
    assert [(trial.error, trial.seconds < 1.4) for trial in search.trials] == [(None, True)]
