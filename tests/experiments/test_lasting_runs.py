"""The command survives interruptions, and gives the same runs however it is spread out."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster
from joblib import delayed

from simnas.experiments import code_identity, fanout
from simnas.experiments.workers import workers
from tests.test_run_all import ROOT, rows, run

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
SEEDS = 400
STUDY = ("--algorithms", "suals-wa,de,re", "--figures", 17, "--queries", 40)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, builtin):
    out = tmp_path_factory.mktemp("unbroken")
    assert run(*STUDY, "--seeds", SEEDS, "--jobs", 1, "--out", out) == 0
    return outcome(out)


def outcome(out):
    return rows(out / "runs.csv"), (out / "figure_17.png").read_bytes()


def stored(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("runs/*/*/*.runs")}


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it


@contextmanager
def started(out, *options):
    arguments = (sys.executable, ROOT / "run_all.py", *STUDY, "--seeds", SEEDS, "--out", out)
    command = list(map(str, (*arguments, "--jobs", 2, *options)))
    with psutil.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=hear_ctrl_c
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()


def wait_for_first_runs(out, process):
    while not stored(out):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


@pytest.mark.parametrize("stop", ["ctrl-c", "kill"])
def test_a_stopped_command_leaves_no_worker_and_goes_on(stop, unbroken, tmp_path):
    with started(tmp_path) as process:
        wait_for_first_runs(tmp_path, process)
        children = process.children(recursive=True)
        os.killpg(process.pid, signal.SIGINT) if stop == "ctrl-c" else process.kill()
        _, messages = process.communicate(timeout=60)  # ends when the last worker closes the pipe
    assert len(children) >= 2
    assert stop == "kill" or (process.returncode, "Traceback" in messages) == (130, False)
    assert not (tmp_path / "runs.csv").exists()
    finished = stored(tmp_path)
    assert run(*STUDY, "--seeds", SEEDS, "--jobs", 1, "--out", tmp_path) == 0
    assert finished.items() < stored(tmp_path).items()
    assert outcome(tmp_path) == unbroken


def test_a_full_disk_leaves_no_half_written_file(unbroken, tmp_path, monkeypatch, capsys):
    write_bytes, options = (
        Path.write_bytes,
        (*STUDY, "--seeds", SEEDS, "--jobs", 1, "--out", tmp_path),
    )

    def filling(path, content):
        if len(stored(tmp_path)) < 4:
            return write_bytes(path, content)
        write_bytes(path, content[:10])
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", filling)
        assert run(*options) == 2
    assert "No space left" in capsys.readouterr().err
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == 4
    assert (run(*options), outcome(tmp_path)) == (0, unbroken)


def test_only_new_seeds_and_runs_of_other_code_are_computed(tmp_path, monkeypatch, builtin):
    run_task, computed = fanout.run_seeds, []

    def noting(benchmark, task):
        computed.extend(task.seeds)
        return run_task(benchmark, task)

    def seeds_computed(*options):
        computed.clear()
        assert run("--algorithms", "ls", "--jobs", 1, "--out", tmp_path, "--seeds", *options) == 0
        return computed

    monkeypatch.setattr(fanout, "run_seeds", noting)
    assert seeds_computed(2) == [0, 1]
    assert seeds_computed(3) == [2]
    assert seeds_computed(1, "--noise-free") == seeds_computed(1, "--queries", 9) == [0]
    monkeypatch.setattr(code_identity, "_OWN_DIGEST", "edited")
    assert seeds_computed(1) == [0]


def test_two_commands_share_a_folder_and_a_new_cache(unbroken, tmp_path, monkeypatch):
    monkeypatch.setenv("SIMNAS_CACHE", str(tmp_path / "cache"))
    with started(tmp_path, "--jobs", 1) as first, started(tmp_path, "--jobs", 1) as second:
        for process in (first, second):
            _, messages = process.communicate()
            assert process.returncode == 0, messages
    assert outcome(tmp_path) == unbroken


def test_seed_ranges_run_apart_and_merge(unbroken, tmp_path):
    for first, count in ((250, SEEDS - 250), (0, 250)):
        out = tmp_path / f"from-{first}"
        assert run(*STUDY, "--first-seed", first, "--seeds", count, "--jobs", 1, "--out", out) == 0
        shutil.copytree(out / "runs", tmp_path / "runs", dirs_exist_ok=True)
    assert (run("--redraw", "--out", tmp_path), outcome(tmp_path)) == (0, unbroken)


def test_a_dask_cluster_of_one_thread_does_the_work(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=1, **options) as cluster,
        workers(-1, cluster.scheduler_address) as parallel,
    ):
        assert list(parallel([delayed(os.getpid)()])) == [cluster.workers[0].pid]


def test_a_dask_cluster_gives_the_local_runs_though_a_worker_dies(
    unbroken, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        address = ("--scheduler", cluster.scheduler_address)
        with started(tmp_path, *address) as process:
            wait_for_first_runs(tmp_path, process)
            os.kill(cluster.workers[0].pid, signal.SIGKILL)
            assert len(stored(tmp_path)) < 3 * SEEDS / 100
            _, messages = process.communicate(timeout=200)
        assert process.returncode == 0, messages
        assert outcome(tmp_path) == unbroken

        monkeypatch.setattr(code_identity, "_OWN_DIGEST", "edited")
        assert run(*STUDY, *address, "--out", tmp_path) == 2
        assert "a worker has another simnas" in capsys.readouterr().err
    monkeypatch.setattr("simnas.experiments.workers._SECONDS_FOR_A_SCHEDULER", 0.2)
    assert run(*STUDY, *address, "--out", tmp_path) == 2
    assert "no Dask scheduler answers" in capsys.readouterr().err
