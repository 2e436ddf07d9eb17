import json
import os
import pickle
import random
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from filelock import FileLock, Timeout

from simnas import CategoricalSpace, InputError, Search, Waiting, read_journal
from tests.example_spaces import ANY_SPACE
from tests.search.test_ask_tell import GRID, bowl, cells_of

ROOT = Path(__file__).parents[2]
VERSION_1 = """\
{"event":"simnas journal","version":1,"id":"0f","space":"101","direction":"maximize"}
{"event":"start","algorithm":"an older one","seed":0,"settings":{}}
{"event":"add","cell":"input output | 0-1","value":0.84}
{"event":"ask","trial":0,"cell":"input maxpool3x3 output | 0-1 1-2"}
{"event":"ask","trial":1,"cell":"input conv1x1-bn-relu output | 0-1 1-2"}
{"event":"ask","trial":2,"cell":"input conv3x3-bn-relu output | 0-1 1-2"}
{"event":"tell","trial":2,"value":0.91,"seconds":1800.0}
{"event":"tell","trial":0,"value":null,"error":"MemoryError()"}
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


def test_version_1_opens_whole(path):
    path.write_text(VERSION_1)
    search = Search("101", journal=path)
    states = [(trial.value, trial.seconds, trial.error) for trial in search.earlier + search.trials]
    assert states == [(0.84, None, None), (None, None, "MemoryError()"), (0.91, 1800, None)]
    assert (search.ask().number, search.ask().number) == (1, 3)


@pytest.mark.parametrize("name", ANY_SPACE)
def test_reopening_at_every_step_changes_nothing(name, path):
    asked = []
    for journal in (None, path):
        search, shuffler = (
            Search(GRID, name, direction="maximize", journal=journal),
            random.Random(0),
        )
        for step in range(45):
            with suppress(Waiting):
                while len(search.pending) < 3:
                    search.ask()
            if step == 20:
                search.add("a=0 b=1 c=2 d=3 e=4", 50)
            if journal:
                search = Search(GRID, name, direction="maximize", journal=journal)
                assert [search.ask() for _ in search.pending] == search.pending
            trial = shuffler.choice(search.pending)
            search.tell(trial, bowl(trial.cell) if step % 9 else float("nan"))
        asked.append([(trial.cell, trial.value) for trial in search.trials])
    assert asked[0] == asked[1]


def test_a_journal_cut_anywhere_keeps_every_whole_result(path):
    Search(GRID, "ls", direction="maximize", journal=path).run(bowl, 3)
    content = path.read_bytes()
    for length in range(len(content)):
        path.write_bytes(content[:length])
        told = [
            line
            for line in content[:length].split(b"\n")
            if b'"tell"' in line and line[-1:] == b"}"
        ]
        search = Search(GRID, "ls", direction="maximize", journal=path)
        assert len(search.trials) == len(told)
        search.run(bowl, 3)
        events = [json.loads(line)["event"] for line in path.read_bytes().splitlines()]
        assert (events.count("ask"), events.count("tell")) == (3, 3)


def test_kill_9_and_another_process(path):
    script = f"""import time, simnas
space = simnas.CategoricalSpace({{name: range(6) for name in "abcde"}})
search = simnas.Search(space, "rs", direction="maximize", journal={str(path)!r})
search.run(lambda cell: 1.0, 7)
print(search.ask().cell, flush=True)
time.sleep(60)"""
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE
    ) as other:
        try:
            unfinished = other.stdout.readline().decode().strip()
            with pytest.raises(InputError, match="in use by another process"):
                Search(GRID, "rs", direction="maximize", journal=path)
        finally:
            other.kill()
    search, paid = Search(GRID, "rs", journal=path, accept_changes=True), []
    search.run(lambda cell: paid.append(str(cell)) or 2.0, 10)
    assert (len(paid), paid[0]) == (3, unfinished)


def test_results_outlive_a_change_in_the_order_of_asks(path):
    first = Search(GRID, "suade-wa", direction="maximize", journal=path)
    first.run(bowl, 30)
    lines = path.read_text().splitlines()
    asks = [at for at, line in enumerate(lines) if '"ask"' in line]
    a, b = (json.loads(lines[at]) for at in asks[:2])
    a["cell"], b["cell"] = b["cell"], a["cell"]
    lines[asks[0]], lines[asks[1]] = json.dumps(a), json.dumps(b)
    path.write_bytes("\r\n\r\n".join(lines).encode("utf-8-sig"))  # as an editor might save it
    for total in (45, 60):
        later = Search(GRID, "suade-wa", direction="maximize", journal=path)
        later.run(bowl, total)
    assert set(cells_of(later)[:30]) == set(cells_of(first))
    assert len(set(cells_of(later))) == 60
    assert path.read_text("utf-8").count('"event":"start"') == 2


def test_a_full_disk_leaves_the_trial_pending(path, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    search = Search(GRID, "rs", direction="maximize", journal=path)
    trial = search.ask()
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", full)
        search.tell(trial, 123456.0)
    search.tell(trial, 1.0)
    assert Search(GRID, "rs", direction="maximize", journal=path).best.value == 1


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (VERSION_1, {"space": "301"}, "another space"),
        (VERSION_1, {"direction": "minimize"}, "another direction"),
        (VERSION_1.replace('"version":1', '"version":9'), {}, "later simnas"),
        (VERSION_1.replace('"trial":1', "trial"), {}, "line 5 .* damaged"),
        (VERSION_1 + '{"event":"tell","trial":2,"value":0.5}\n', {}, "out of place"),
        ("my notes", {}, "not a simnas journal"),
        ('{"loss": 0.3}\n', {}, "not a simnas journal"),
    ],
)
def test_a_refused_journal_is_left_as_it_is(path, content, options, cause):
    path.write_text(content)
    with pytest.raises(InputError, match=cause):
        Search(**{"space": "101"} | options, journal=path)
    assert path.read_text() == content


def test_other_names_are_another_space(path):
    older = Search(GRID, direction="maximize", journal=path)
    with pytest.raises(InputError, match="another space"):
        Search(
            CategoricalSpace({name: range(6) for name in "abcdx"}),
            direction="maximize",
            journal=path,
        )
    with pytest.raises(InputError, match="newer Search"):
        older.ask()


def test_a_line_of_another_program_is_never_removed(path):
    search = Search(GRID, "rs", direction="maximize", journal=path)
    trial = search.ask()
    content = path.read_bytes() + b'{"event":"add","cell":"a=0 b=0 c=0 d=0 e=0","value":1.0}\n'
    path.write_bytes(content)
    with pytest.raises(InputError, match="another program has changed"):
        search.tell(trial, 2)
    assert path.read_bytes() == content


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot delete a lock file that is held.")
def test_a_deleted_lock_is_taken_anew_unless_another_has_it(path):
    search, lock = Search(GRID, "rs", direction="maximize", journal=path), Path(f"{path}.lock")
    lock.unlink()
    search.run(bowl, 2)
    with pytest.raises(Timeout):
        FileLock(lock).acquire(timeout=0)
    lock.unlink()
    with FileLock(lock, timeout=0), pytest.raises(InputError, match="in use by another process"):
        search.ask()


def timed_bowl(cell):
    return {"value": bowl(cell), "seconds": 1 + 3 * cell["a"]}


def test_a_budget_of_seconds_resumes_as_an_unbroken_search(path):
    whole = Search(GRID, direction="maximize")
    whole.run(timed_bowl, seconds=400)
    for seconds in (100, 250, 400):
        resumed = Search(GRID, direction="maximize", journal=path)
        resumed.run(timed_bowl, seconds=seconds)
    assert cells_of(resumed) == cells_of(whole)
    assert path.read_text().count('"event":"start"') == 1


@pytest.mark.parametrize("chosen", [{"cost_weight": 0}, {"settings": {"cost_weight": 0}}])
def test_a_budget_of_seconds_keeps_a_chosen_cost_weight(chosen):
    search = Search(GRID, direction="maximize", **chosen)
    search.run(timed_bowl, seconds=20)
    assert search.settings.cost_weight == 0


@pytest.mark.parametrize("name", ["subo", "suals-wa", "re"])
def test_a_pickled_search_goes_on_as_the_original(name):
    search = Search(GRID, name, direction="maximize")
    search.run(bowl, 15)
    trial = search.ask()
    copy = pickle.loads(pickle.dumps(search))
    for each in (copy, search):
        each.tell(trial, 3)
        each.run(bowl, 30)
    assert cells_of(copy) == cells_of(search)


def test_a_search_with_a_journal_is_not_pickled(path):
    with pytest.raises(InputError, match="make a new Search on that file"):
        pickle.dumps(Search(GRID, direction="maximize", journal=path))


def test_version_2_opens_whole(path):
    path.write_bytes((ROOT / "tests" / "formats" / "2" / "retried.jsonl").read_bytes())
    search = Search(CategoricalSpace({"a": [1, 2, 3]}), "rs", direction="maximize", journal=path)
    trials = [(trial.value, trial.retries) for trial in search.trials + search.pending]
    assert trials == [(0.5, 1), (None, 1)]


def test_a_journals_name_may_begin_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Search({"x": [1, 2]}, "rs", direction="minimize", journal="~no one.jsonl") as search:
        search.add("x=1", 3)
    assert read_journal("~no one.jsonl").best.value == 3
