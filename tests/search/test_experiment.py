"""A journal takes the results of one experiment only."""

import ast
import linecache
import runpy
import shutil
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from simnas import InputError, Search, load_table, read_journal
from tests.manual import ROOT

SPACE = {"x": list(range(1, 30))}
AID = "BASE = 1\ndef shifted(x):\n    return x + BASE\n"
SCRIPT = """
import functools, os
from aid import BASE, shifted
from simnas import Search

SCALE = 2
RANK = os.urandom(4)
calls = 0

class Model:
    def loss(self, x):
        return x * x

@functools.cache
def scaled(x):
    return SCALE * x

def unused():
    return 0

def train(cell, epochs=BASE):
    global calls
    calls += len(RANK) + len(search.trials)
    return scaled(Model().loss(shifted(cell["x"])))

search = Search({"x": list(range(1, 30))}, "rs", direction="minimize", journal="run.jsonl")
search.run(train, len(search.trials) + 1)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


def run_script(script=SCRIPT, aid=AID):
    Path("aid.py").write_text(aid)
    Path("script.py").write_text(script)
    linecache.clearcache()
    try:
        runpy.run_path(str(Path("script.py").resolve()))
    finally:
        del sys.modules["aid"]
    return len(read_journal("run.jsonl").trials)


def search(**options):
    return Search(SPACE, "rs", direction="minimize", journal="run.jsonl", **options)


def loss(cell, scale=1):
    return scale * cell["x"]


def other_loss(cell):
    return 100 * cell["x"]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("return scaled(", "return -scaled(", "edited"),
        ("SCALE = 2", "SCALE = 200", "SCALE"),
        ("SCALE * x", "SCALE / x", "scaled"),
        ("x * x", "x * x * x", "Model"),
        ("x + BASE", "x - BASE", "shifted"),
        ("BASE = 1", "BASE = 5", "BASE"),
    ],
)
def test_an_edit_is_refused_until_it_is_accepted(old, new, named):
    run_script()
    before = Path("run.jsonl").read_bytes()
    script, aid = SCRIPT.replace(old, new), AID.replace(old, new)
    with pytest.raises(InputError, match=rf"{named}.*accept_changes=True"):
        run_script(script, aid)
    assert Path("run.jsonl").read_bytes() == before
    assert run_script(script.replace('"rs"', '"rs", accept_changes=True'), aid) == 2
    assert run_script(script, aid) == 3


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    global calls", '    """A docstring."""\n    # A comment.\n\n    global calls'),
        ("SCALE = 2", "\n\n\nSCALE = (2)"),
        ("return 0", "return 1"),
        ("train", "objective"),
        ("30", "40"),
    ],
)
def test_what_cannot_change_a_result_is_no_edit(old, new):
    run_script()
    assert run_script(SCRIPT.replace(old, new)) == 2


def test_an_edit_to_the_file_of_a_running_program_is_none_to_its_objective():
    Path("aid.py").write_text("def train(cell):\n    return cell['x']\n")
    train = runpy.run_path(str(Path("aid.py").resolve()))["train"]
    search().run(train, 1)
    Path("aid.py").write_text("# A new first line.\ndef train(cell):\n    return 0\n")
    search().run(train, 2)
    assert len(read_journal("run.jsonl").trials) == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda cell: cell["x"], lambda cell: -cell["x"]),
        (partial(loss, scale=1), partial(loss, scale=100)),
        (loss, other_loss),
    ],
)
def test_another_objective_is_refused(first, second):
    search().run(first, 2)
    with pytest.raises(InputError, match="another experiment"):
        search().run(second, 3)
    assert search().run(first, 3)


@pytest.mark.parametrize("keeps_source", [True, False])
def test_a_notebooks_cell_may_be_run_again_but_not_edited(keeps_source, monkeypatch):
    notebook = {"__name__": "__main__", "_ih": []}

    def run_cell(text):
        name = f"<cell {len(notebook['_ih'])} {keeps_source}>"
        notebook["_ih"].append(text)
        if keeps_source:
            entry = (len(text), None, text.splitlines(keepends=True), name)
            monkeypatch.setitem(linecache.cache, name, entry)
        for statement in ast.parse(text).body:
            exec(compile(ast.Module([statement], []), name, "exec"), notebook)

    cell = "import math\ndef train(cell):\n    return SCALE * math.log(cell['x'])\n"
    run_cell("SCALE = 1")
    for queries, text in enumerate([cell, f"# Again.\n{cell}"], 1):
        run_cell(text)
        search().run(notebook["train"], queries)
    for edit in ("SCALE = 2", "SCALE = 1\n" + cell.replace("log", "exp")):
        run_cell(edit)
        with pytest.raises(InputError, match="another experiment"):
            search().run(notebook["train"], 3)
    assert len(read_journal("run.jsonl").trials) == 2


def test_an_objective_may_be_mended_until_it_gives_a_result():
    search().add({"x": 1}, 1)
    search().run(lambda cell: cell["typo"], 1)
    assert search().run(loss, 3).value == 1


def test_other_steps_are_refused():
    search(steps=3).ask()
    first = search(steps=5)
    first.tell(first.ask(), 1)
    with pytest.raises(InputError, match="steps was 5, and is now 9"):
        search(steps=9)
    looking = search()
    assert looking.best.value == 1
    with pytest.raises(InputError, match="steps was 5, and is now not given"):
        looking.ask()
    search(steps=9, accept_changes=True).ask()
    assert search(steps=9).run(loss, 2)


def test_a_benchmark_is_known_by_its_scores():
    def table(scale):
        rows = pd.DataFrame({"x": range(9), "loss": [scale * x for x in range(9)]})
        return load_table(rows, minimize="loss", choices=["x"])

    def run(bench, queries):
        return Search(bench.space, "rs", journal="run.jsonl").run(bench.query, queries)

    run(table(1), 2)
    assert run(table(1), 9).value == 0
    with pytest.raises(InputError, match="another experiment"):
        run(table(2), 9)


def test_a_sharer_with_other_code_is_refused_while_the_first_trial_is_trained():
    refusals = []

    def train(cell):
        with search(shared=True) as second, pytest.raises(InputError) as refusal:
            second.run(other_loss, 5)
        refusals.append(str(refusal.value))
        return 1

    with search(shared=True) as first:
        first.run(train, 1)
    assert ["another experiment" in refusal for refusal in refusals] == [True]


def test_an_old_journal_takes_the_first_objective_that_resumes_it():
    shutil.copy(ROOT / "tests/formats/2/retried.jsonl", "run.jsonl")
    before = Path("run.jsonl").read_bytes()
    options = {"journal": "run.jsonl", "steps": 4}
    old = Search({"a": [1, 2, 3]}, "rs", **options)
    assert Path("run.jsonl").read_bytes() == before
    assert old.run(lambda cell: cell["a"], 3)
    with pytest.raises(InputError, match="another experiment"):
        old.run(lambda cell: -cell["a"], 3)


def test_version_5_opens_whole_and_knows_its_objective():
    shutil.copy(ROOT / "tests/formats/5/conditions.jsonl", "run.jsonl")
    assert len(search().trials) == 2
    with pytest.raises(InputError, match="another experiment"):
        search(steps=3).run(other_loss, 3)
    search(steps=3).run(loss, 3)
    assert len(read_journal("run.jsonl").trials) == 3
