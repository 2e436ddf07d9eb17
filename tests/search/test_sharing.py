"""Several searches on one journal. Each has locks of its own, so one process can hold several."""

import multiprocessing
import os
import random
import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from time import sleep

import pytest
from filelock import FileLock

from simnas import Algorithm, InputError, Search, current_trial, read_journal
from simnas.search.dispatcher import Dispatcher
from simnas.search.state.events import Add
from simnas.search.storage.journal import Journal
from tools import kill_searches

SPACE = {"a": list(range(9)), "b": list(range(9))}
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture
def join(tmp_path):
    def join(algorithm="rs", shared=True):
        return Search(
            SPACE,
            algorithm,
            direction="maximize",
            journal=tmp_path / "journal.jsonl",
            shared=shared,
        )

    return join


@pytest.mark.parametrize("algorithm", ["rs", "re", "ls", "subo"])
def test_runs_of_one_seed_split_the_budget(join, algorithm):
    trained = []

    def objective(cell):
        trained.append(cell)
        sleep(0.01)
        return cell["a"] - cell["b"]

    searches = [join(algorithm) for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        bests = list(pool.map(lambda search: search.run(objective, 30).value, searches))
    assert len(trained) == len(set(trained)) == 30
    assert bests == [max(cell["a"] - cell["b"] for cell in trained)] * 3


def test_a_result_that_two_workers_add_at_once_counts_once(join, tmp_path, monkeypatch):
    first, second, append = join(), join(), Journal.append

    def overtaken(journal, event):
        if isinstance(event, Add):
            monkeypatch.undo()
            second.add("a=1 b=2", 5)
        return append(journal, event)

    monkeypatch.setattr(Journal, "append", overtaken)
    first.add("a=1 b=2", 5)
    assert [len(each.earlier) for each in (first, second, read_journal(tmp_path))] == [1, 1, 1]


def test_a_trial_is_taken_over_only_when_its_owner_has_gone(join):
    first, second = join(), join()
    held = first.ask()
    second.run(lambda cell: 1, queries=4)
    assert (len(second.trials), [trial.cell for trial in second.pending]) == (3, [held.cell])
    first.close()
    assert second.ask().cell == held.cell
    assert join().ask().cell != held.cell


def test_a_cell_that_kills_three_processes_fails(join):
    for _ in range(3):
        process = multiprocessing.get_context("fork").Process(
            target=lambda: join().run(lambda cell: os._exit(9), 1)
        )
        process.start()
        process.join()
        assert process.exitcode == 9
    search = join()
    assert search.ask().number == 1
    assert "cut off three times" in search.trials[0].error


def test_ctrl_c_sets_the_trial_free(join):
    def interrupted(cell):
        raise KeyboardInterrupt

    first, second = join(), join()
    with pytest.raises(KeyboardInterrupt):
        first.run(interrupted, 5)
    assert second.ask().number == 0


def test_half_a_line_of_a_dead_sharer_is_dropped(join, tmp_path):
    search = join()
    trial = search.ask()
    with (tmp_path / "journal.jsonl").open("a") as file:
        file.write('{"event":"ask","tri')
    assert len(read_journal(tmp_path / "journal.jsonl").pending) == 1
    search.tell(trial, 2)
    assert read_journal(tmp_path / "journal.jsonl").best.value == 2


def test_a_lone_search_cannot_join_sharers_but_can_follow_them(join, tmp_path):
    with join() as sharer:
        cell = sharer.ask().cell
        with pytest.raises(InputError, match="shared=True"):
            join(shared=False)
    assert join(shared=False).ask().cell == cell
    with pytest.raises(InputError, match="needs a journal"):
        Search(SPACE, direction="maximize", shared=True)


@pytest.mark.parametrize("way", ["alone", "shared"])
def test_kills_lose_nothing(tmp_path, way):
    counts = kill_searches.torment(tmp_path, "re", way, 15, random.Random(0))
    assert counts["searches killed"] > 0
    assert not any(counts[fault] for fault in kill_searches.FAULTS), counts


def test_a_worker_that_ends_its_trial_and_leaves_frees_no_budget(join, monkeypatch):
    leaving, staying = join(), join()
    trial, free_trial = leaving.ask(), Dispatcher._free_trial

    def look_and_let_it_leave(self, repeats):
        free = free_trial(self, repeats)
        if trial.state == "pending":
            leaving.tell(trial, 1.0)
            leaving.close()
        return free

    assert staying.algorithm  # Its start would otherwise bring it up to date.
    monkeypatch.setattr(Dispatcher, "_free_trial", look_and_let_it_leave)
    monkeypatch.setattr(Dispatcher, "algorithm", lambda self: self.scheduler.algorithm)
    staying.run(lambda cell: 2.0, queries=1)
    assert [each.value for each in staying.trials] == [1.0]


def test_a_worker_that_is_stuck_in_its_choice_blocks_nobody(join):
    has_begun, may_go_on = Event(), Event()

    class Stuck(Algorithm):
        def choose(self):
            has_begun.set()
            may_go_on.wait()
            return self.random_cells(1)[0]

    with ThreadPoolExecutor() as pool:
        stuck = pool.submit(join(Stuck).run, lambda cell: 0, 5)
        has_begun.wait()
        other = join()
        other.run(lambda cell: 0, 5)
        may_go_on.set()
        stuck.result()
    assert (len(other.trials), other.pending) == (5, [])


def test_a_lock_that_a_suspended_worker_holds_is_replaced(join, tmp_path, monkeypatch):
    monkeypatch.setattr("simnas.search.storage.journal._SECONDS_FOR_A_WRITE", 0.1)
    search = join()
    with FileLock(tmp_path / "journal.jsonl.sharers" / "turn"):
        search.run(lambda cell: 1, 3)
    assert len(search.trials) == 3


def test_a_run_does_not_wait_for_a_suspended_training(join, monkeypatch, caplog):
    monkeypatch.setattr("simnas.search.storage.leases._SECONDS_OF_SILENCE", 0.5)

    def suspending(cell):
        if current_trial().number:
            return 1
        os.kill(os.getpid(), signal.SIGSTOP)
        return 7

    process = multiprocessing.get_context("fork").Process(target=lambda: join().run(suspending, 1))
    process.start()
    os.waitpid(process.pid, os.WUNTRACED)
    try:
        search = join()
        search.run(suspending, 4)
        assert (len(search.trials), len(search.pending)) == (3, 1)
        assert "suspended" in caplog.text
    finally:
        os.kill(process.pid, signal.SIGCONT)
        process.join()
    assert search.best.value == 7


def test_the_line_of_a_worker_that_lost_a_race_counts_for_nothing(join, tmp_path):
    search, path = join(), tmp_path / "journal.jsonl"
    search.tell(search.ask(), 1)
    with path.open("a") as file:
        file.write('{"event":"ask","trial":0,"cell":"a=0 b=0","owner":"late","seed":1}\n')
    for view in (search, join(), read_journal(path)):
        assert (len(view.trials), view.pending) == (1, [])
