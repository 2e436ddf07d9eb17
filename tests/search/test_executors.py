"""`Search.run` with a user's executor, and the rules that all parallel runs keep."""

import os
import signal
import sys
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest

from simnas import InputError, Search, current_trial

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


def test_threads_stop_trials_and_other_executors_say_that_they_cannot(threads, caplog):
    search = Search(SPACE, "rs", direction="maximize", steps=4, stopper="median")
    search.run(ever_worse, queries=12, executor=threads, jobs=1)
    assert (search.trials[-1].state, caplog.text) == ("stopped", "")
    with pytest.raises(InputError, match="give it as jobs"):
        search.run(ever_worse, queries=15, executor=AtOnce())
    search.run(ever_worse, queries=15, executor=AtOnce(), jobs=2)
    assert search.trials[-1].curve == [(step, -14) for step in (1, 2, 3, 4)]
    assert search.trials[-1].value == -14
    assert caplog.text.count("No trial is stopped early") == 1


def test_a_broken_pool_leaves_its_trials_pending():
    search = Search(SPACE, "rs", direction="maximize")
    pool = ProcessPoolExecutor(1, get_context("spawn"))
    with pool, pytest.raises(InputError, match="the executor takes no more trials"):
        search.run(lambda cell: os._exit(1) if current_trial().number else 1, 5, executor=pool)
    assert ([trial.value for trial in search.trials], len(search.pending)) == ([1], 1)


@pytest.mark.skipif(sys.platform == "win32", reason="it uses signals")
def test_dask_survives_a_killed_worker_and_keeps_a_timeout(tmp_path):
    distributed = pytest.importorskip("distributed")
    killed = tmp_path / "killed"

    def objective(cell):
        number = current_trial().number
        if number == 3 and not killed.exists():
            killed.touch()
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
    assert killed.exists()
    assert search.trials[8].error == "it ran past the timeout of 1 s"
    others = search.trials[:8] + search.trials[9:]
    assert [trial.value for trial in others] == [trial.cell["x"] for trial in others]
    assert len(others) == 9
