"""A user's class in a `Search`: its settings, its mistakes, journals and pickles."""

import json
import math
import pickle
import subprocess
import sys
import zlib

import pytest

from simnas import Algorithm, CategoricalSpace, InputError, Search, Stepwise
from simnas.algorithms.catalogue import method, paper_settings
from simnas.suals import SuALS
from tests.manual import ROOT

GRID = CategoricalSpace({"x": range(8), "y": range(8)})
CORNER = {"x": 0, "y": 0}
SOURCE = """
from simnas import Algorithm

class Mine(Algorithm):
    draws = 2

    def choose(self):
        return self.random_cells(self.draws)[-1]
"""


def score(cell):
    return zlib.crc32(str(cell).encode())


def cells_of(search, queries):
    search.run(score, queries)
    return [trial.cell for trial in search.trials]


class Mine(Algorithm):
    draws = 2
    patience = math.inf
    _private = 1

    def __init__(self, space, rng, rate=0.1, *, sizes=(1, 2), pick=max):
        super().__init__(space, rng)
        self.given = (self.draws, rate, sizes, pick)

    def choose(self):
        return self.random_cells(self.draws)[-1]


class Child(Mine):
    def __init__(self, *arguments, extra=None, **keywords):
        super().__init__(*arguments, **keywords)
        self.extra = extra


class PlainSuALS(SuALS):
    pass


class WiderSuALS(SuALS):
    def __init__(self, space, rng, settings, width=3):
        super().__init__(space, rng, settings)
        self.width = width


def choosing(choose):
    return type("Chooser", (Algorithm,), {"choose": choose})


def stepping(steps):
    return type("Stepper", (Stepwise,), {"steps": steps})


def test_a_class_with_only_choose_is_random_search_if_it_draws_alike():
    mine = choosing(lambda self: self.random_cells(1)[0])
    assert cells_of(Search(GRID, mine, direction="maximize"), 100) == cells_of(
        Search(GRID, "rs", direction="maximize"), 100
    )


def test_keywords_and_plain_attributes_are_settings():
    search = Search(GRID, Child, direction="maximize", draws=3, rate=0.3, extra="a")
    assert set(vars(search.settings)) == {"draws", "patience", "rate", "sizes", "pick", "extra"}
    assert (search.algorithm.given, search.algorithm.extra) == ((3, 0.3, (1, 2), max), "a")
    assert Child.draws == 2
    with pytest.raises(InputError, match="Did you mean 'rate'"):
        Search(GRID, Child, direction="maximize", rat=0.3)


def test_a_subclass_of_a_built_in_algorithm_keeps_its_settings():
    assert cells_of(Search("201", PlainSuALS), 40) == cells_of(Search("201", "suals-wa"), 40)
    search = Search("201", WiderSuALS, width=5, initial=4)
    assert (search.algorithm.width, search.algorithm.settings.initial) == (5, 4)
    assert paper_settings(WiderSuALS, "301").revisit
    with pytest.raises(InputError, match="initial must be"):
        Search("201", WiderSuALS, initial=0)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (Mine(GRID, None), "the class Mine, not an instance"),
        (dict, "dict is no algorithm"),
        (None, "an algorithm is a name"),
        (["rs"], "an algorithm is a name"),
        (type("Empty", (Algorithm,), {}), "Empty lacks the method choose"),
        (type("Empty", (Stepwise,), {}), "Empty lacks the method steps"),
        (type("Odd", (Mine,), {"__init__": lambda self: None}), "must start with"),
        (type("Odd", (Mine,), {"__init__": lambda self, space, rng, k: None}), "give it a default"),
        (type("Odd", (Mine,), {"__init__": lambda self, space, rng: None}), "must call super"),
        (type("Odd", (Mine,), {"updated": 1}), "rename it"),
        ("mine.py", "as in mine.py:Mine"),
        ("absent.py:Mine", "there is no file"),
        ("absent.module:Mine", "No module named"),
    ],
)
def test_what_is_no_algorithm_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        Search(GRID, given, direction="maximize").ask()


@pytest.mark.parametrize("spelled", [CORNER, str(GRID.cell(CORNER))])
def test_a_dict_or_a_text_stands_for_its_cell_and_is_paid_for_once(spelled):
    search = Search(GRID, choosing(lambda self: spelled), direction="maximize")
    trial = search.ask()
    assert type(trial.cell) is type(GRID.cell(CORNER))
    with pytest.raises(InputError, match=r"Chooser\.choose .* is pending already"):
        search.ask()
    search.tell(trial, 1)
    with pytest.raises(InputError, match=r"Chooser\.choose .* has been trained already"):
        search.run(score, 5)
    assert (search.trials, search.pending) == ([trial], [])


@pytest.mark.parametrize("space", [GRID, "101", "201", "301"], ids=str)
@pytest.mark.parametrize("returned", [None, 3, "x", {"x": 99, "y": 0}, [CORNER]], ids=str)
def test_what_is_no_cell_is_refused(space, returned):
    with pytest.raises(InputError, match=r"Chooser\.choose returned .* which is no cell"):
        Search(space, choosing(lambda self: returned), direction="maximize").ask()


def test_drawing_until_a_cell_is_new_ends_with_the_space():
    def choose(self):
        while not self.is_new(cell := self.space.sample(self.rng)):
            pass
        return cell

    assert len(cells_of(Search(GRID, choosing(choose), direction="maximize"), 100)) == 64


@pytest.mark.parametrize("count", [0, 1])
def test_steps_that_end_end_the_search(count):
    def steps(self):
        for _ in range(count):
            assert (yield [CORNER, CORNER]) == [score(GRID.cell(CORNER))] * 2

    search = Search(GRID, stepping(steps), direction="maximize")
    assert len(cells_of(search, 10)) == len(cells_of(search, 10)) == count


@pytest.mark.parametrize(
    ("batch", "message"),
    [([CORNER], "no new cell"), ([], "no new cell"), (CORNER, "yield a list"), ([1], "no cell")],
)
def test_steps_that_lead_nowhere_are_stopped(batch, message):
    def steps(self):
        while True:
            yield batch

    with pytest.raises(InputError, match=rf"Stepper\.steps .*{message}"):
        Search(GRID, stepping(steps), direction="maximize").run(score, 10)


def test_steps_must_be_a_generator():
    with pytest.raises(InputError, match="must yield"):
        Search(GRID, stepping(lambda self: [CORNER]), direction="maximize").ask()


def test_an_exception_keeps_the_users_traceback():
    with pytest.raises(ZeroDivisionError) as caught:
        Search(GRID, choosing(lambda self: 1 / 0), direction="maximize").run(score, 5)
    assert str(caught.traceback[-1].path) == __file__


def test_a_journal_resumes_exactly_whatever_the_settings_hold(tmp_path):
    path = tmp_path / "run.jsonl"
    for total, spelled in [(10, Mine), (20, f"{__name__}:Mine"), (30, Mine)]:
        with Search(GRID, spelled, direction="maximize", journal=path, draws=3) as search:
            cells = cells_of(search, total)
    assert cells == cells_of(Search(GRID, Mine, direction="maximize", draws=3), 30)
    events = map(json.loads, path.read_text().splitlines())
    assert [event["algorithm"] for event in events if "algorithm" in event] == ["Mine"]


@pytest.mark.parametrize("cls", [Mine, WiderSuALS])
def test_a_pickled_search_goes_on_alike(cls):
    search = Search(GRID, cls, direction="maximize")
    search.run(score, 15)
    copy = pickle.loads(pickle.dumps(search))
    assert copy.settings == search.settings
    assert cells_of(copy, 30) == cells_of(search, 30)


def test_a_search_by_a_files_class_is_unpickled_in_another_process(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    search = Search(GRID, "mine.py:Mine", direction="maximize", draws=3)
    search.run(score, 5)
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).ask().cell)"
    command = [sys.executable, "-c", script]
    printed = subprocess.check_output(command, input=pickle.dumps(search), cwd=ROOT)
    assert printed.decode().strip() == str(search.ask().cell)


def test_an_edit_is_seen_but_leaves_a_search_under_way_alone(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(SOURCE)
    first, search = method(f"{file}:Mine"), Search(GRID, f"{file}:Mine", direction="maximize")
    assert (first.label, first.code) == ("Mine", method(f"{file}:Mine").code)
    file.write_text(SOURCE.replace("[-1]", "[99]"))
    assert method(f"{file}:Mine").code != first.code
    assert len(cells_of(search, 5)) == 5
