"""`Search.run` with a user's executor, and the rules that all parallel runs keep."""

import os
import signal
import socket
import subprocess
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from multiprocessing import AuthenticationError, get_context
from multiprocessing.connection import Client

import pytest
from joblib.externals.loky import get_reusable_executor

from simnas import InputError, Search, current_trial
from simnas.search.executors.channels import LocalChannel
from tests.search.executors.kinds import is_gone, posix_only, wait_until

SPACE = {"x": list(range(10)), "y": list(range(10))}


class AtOnce(Executor):
    """An executor of no known kind, whose tasks end before `submit` returns."""

    def submit(self, function, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


@pytest.fixture
def threads():
    with ThreadPoolExecutor(4) as executor:
        yield executor


def ever_worse(cell):
    for _ in range(4):
        yield -current_trial().number


def test_the_budget_counts_running_and_earlier_trials(threads):
    calls, search = [], Search(SPACE, "rs", direction="maximize")
    search.run(lambda cell: 1, queries=3)
    search.run(lambda cell: calls.append(cell) or time.sleep(0.02) or 1, 9, executor=threads)
    assert (len(calls), len(search.trials), search.pending) == (6, 9, [])


def test_a_budget_in_seconds_and_a_spent_space_end_the_run(threads):
    search = Search(SPACE, "rs", direction="maximize")
    search.run(lambda cell: {"value": 1, "seconds": 1000}, seconds=4500, executor=threads, jobs=1)
    assert len(search.trials) == 5
    search.run(lambda cell: 1, queries=500, executor=threads)
    assert (len(search.trials), search.pending) == (100, [])


def test_an_algorithm_that_waits_says_so_once(threads, caplog):
    search = Search(SPACE, "ls", direction="maximize")
    search.run(lambda cell: time.sleep(0.01) or cell["x"], queries=30, executor=threads)
    assert len(search.trials) == 30
    assert caplog.text.count("some workers are idle") == 1


def test_a_row_of_failures_stops_the_run_and_is_tried_again(threads):
    search = Search(SPACE, "rs", direction="maximize")
    with pytest.raises(InputError, match=r"the search has stopped.*typo"):
        search.run(lambda cell: cell["typo"], queries=90, executor=threads)
    assert 40 <= len(search.trials) <= 43
    search.run(lambda cell: 1, queries=90, executor=threads)
    assert [trial.state for trial in search.trials] == ["complete"] * 90


def test_ctrl_c_tells_the_results_that_are_in():
    class Interrupted(AtOnce):
        def submit(self, *arguments):
            signal.raise_signal(signal.SIGINT)
            return super().submit(*arguments)

    search = Search(SPACE, "rs", direction="maximize")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        search.run(lambda cell: 7, queries=5, executor=Interrupted(), jobs=2)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert ([trial.value for trial in search.trials], search.pending) == ([7], [])


def test_an_executor_that_trains_as_it_submits_stops_trials(caplog):
    search = Search(SPACE, "rs", direction="maximize", steps=4, stopper="median")
    with pytest.raises(InputError, match="give it as jobs"):
        search.run(ever_worse, queries=12, executor=AtOnce())
    search.run(ever_worse, queries=12, executor=AtOnce(), jobs=1)
    assert (search.trials[-1].state, caplog.text) == ("stopped", "")


class Blocking(ProcessPoolExecutor):
    def submit(self, function):
        future = super().submit(function)
        future.result()
        return future


def test_a_submit_that_waits_for_another_process_stops_trials():
    search = Search(SPACE, "rs", direction="maximize", steps=4, stopper="median")
    with Blocking(1, get_context("spawn")) as pool:
        search.run(ever_worse, queries=12, executor=pool)
    assert len(search.trials[-1].curve) < 4


@posix_only
def test_tasks_that_cannot_reach_the_search_hand_in_their_steps_at_the_end(caplog):
    def refuse_connections():
        def refuse(*_):
            raise FileNotFoundError("its socket is on another machine")

        socket.socket.connect = refuse

    search = Search(SPACE, "rs", direction="maximize", steps=4, stopper=None)
    with get_reusable_executor(1, initializer=refuse_connections) as pool:
        search.run(ever_worse, queries=3, executor=pool)
    assert search.trials[-1].curve == [(step, -2) for step in (1, 2, 3, 4)]
    assert caplog.text.count("cannot reach the search") == 1


def test_a_caller_without_the_key_gets_no_hearing_and_holds_up_nobody():
    questions = []
    with closing(LocalChannel(lambda question: questions.append(question) or False)) as channel:
        path = channel.address.path
        with Client(path), pytest.raises(AuthenticationError):
            Client(path, authkey=b"another")
        with Client(path), channel.address.connect() as ask:
            assert ask("go on?") is False
    assert questions == ["go on?"]


def test_of_a_task_that_runs_twice_only_the_later_run_counts(tmp_path):
    class Twice(ProcessPoolExecutor):
        def submit(self, function):
            super().submit(function)
            wait_until((tmp_path / "first").exists)
            return super().submit(function)

    def objective(cell):
        trial = current_trial()
        if not (tmp_path / "first").exists():
            (tmp_path / "first").touch()
            wait_until((tmp_path / "second").exists)
            (tmp_path / f"told {trial.report(2, -1)}").touch()
            return -1
        trial.report(1, 1)
        (tmp_path / "second").touch()
        wait_until(lambda: list(tmp_path.glob("told *")))
        return 1

    search = Search(SPACE, "rs", direction="maximize")
    with Twice(2, get_context("spawn")) as pool:
        search.run(objective, queries=1, executor=pool)
    assert [(trial.value, trial.curve) for trial in search.trials] == [(1, [(1, 1)])]
    assert (tmp_path / "told True").exists()


def test_a_broken_pool_leaves_its_trials_pending():
    search = Search(SPACE, "rs", direction="maximize")
    pool = ProcessPoolExecutor(1, get_context("spawn"))
    with pool, pytest.raises(InputError, match="the executor takes no more trials"):
        search.run(lambda cell: os._exit(1) if current_trial().number else 1, 5, executor=pool)
    assert ([trial.value for trial in search.trials], len(search.pending)) == ([1], 1)


@posix_only
def test_dask_survives_a_killed_worker_and_keeps_a_timeout(tmp_path):
    distributed = pytest.importorskip("distributed")
    killed = tmp_path / "killed"

    def objective(cell):
        number = current_trial().number
        if number == 3 and not killed.exists():
            child = subprocess.Popen(["sleep", "600"], start_new_session=True)
            killed.write_text(str(child.pid))
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(600 if number == 8 else 0)
        return cell["x"]

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    search = Search(SPACE, "rs", direction="maximize")
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        search.run(objective, queries=8, executor=client.get_executor())
        search.run(objective, queries=10, executor=client, timeout=1)
    assert is_gone(int(killed.read_text()))
    assert search.trials[8].error == "it ran past the timeout of 1 s"
    others = search.trials[:8] + search.trials[9:]
    assert [trial.value for trial in others] == [trial.cell["x"] for trial in others]
    assert len(others) == 9
