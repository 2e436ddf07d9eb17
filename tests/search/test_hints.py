"""Hints of every kind, projecting cells onto other spaces, and the recommended trial."""

import pickle

import numpy as np
import pandas as pd
import pytest

from simnas import (
    Algorithm,
    CategoricalSpace,
    Float,
    InputError,
    Int,
    Predictor,
    Search,
    get_space,
    load_table,
    read_journal,
)
from simnas.search.transfer.projection import projected

SPACE = get_space({name: list("pqrstu") for name in "abcd"})
WORTH = dict(zip("abcd", np.random.default_rng(0).normal(size=(4, 6)).tolist(), strict=True))


def worth(cell):
    return sum(WORTH[name]["pqrstu".index(cell[name])] for name in "abcd")


def rank(trial):
    return 1 + sum(worth(cell) > trial.value for cell in SPACE.cells())


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    path = tmp_path_factory.mktemp("hints") / "earlier.jsonl"
    with Search(SPACE, "re", direction="minimize", seed=9, journal=path) as search:
        search.run(lambda cell: -3 * worth(cell), 80)
    return search, path


def test_a_search_its_journal_and_its_reader_give_the_same_head_start(earlier):
    search, path = earlier
    found = [
        Search(SPACE, direction="maximize", hints=[hint]).run(worth, 5)
        for hint in (search, path, read_journal(path))
    ]
    assert found[0].cell == found[1].cell == found[2].cell
    assert rank(found[0]) <= 10 < rank(Search(SPACE, direction="maximize").run(worth, 5))


def test_a_folder_stands_for_its_journal(earlier, tmp_path):
    (tmp_path / "journal.jsonl").write_bytes(earlier[1].read_bytes())
    assert (
        len(
            {
                Search(SPACE, direction="maximize", hints=[hint]).ask().cell
                for hint in (earlier[1], tmp_path)
            }
        )
        == 1
    )


def test_the_direction_of_a_function_or_a_predictor_is_found_out(earlier):
    cells, values = zip(*((trial.cell, trial.value) for trial in earlier[0].trials), strict=True)
    without = rank(Search(SPACE, direction="maximize").run(worth, 10))
    for hint in (worth, lambda cell: -worth(cell), Predictor(SPACE).fit(cells, values)):
        assert rank(Search(SPACE, direction="maximize", hints=[hint]).run(worth, 10)) < without


def test_a_good_function_is_trusted_within_a_few_trials():
    searches = (Search(SPACE, direction="maximize", hints=[worth], seed=seed) for seed in range(9))
    assert np.mean([rank(search.run(worth, 12)) for search in searches]) < 2


def test_a_function_that_fails_for_some_cells_gets_one_warning(caplog):
    def patchy(cell):
        return {"p": None, "q": np.nan, "r": "text", "s": 1.0, "t": 2.0}[cell["a"]]

    search = Search(SPACE, direction="maximize", hints=[patchy])
    search.run(worth, 7)
    assert [trial.state for trial in search.trials] == ["complete"] * 7
    assert caplog.text.count("no score from hint 1") == 1


def test_hints_keep_to_known_limits_and_survive_a_pickle(earlier):
    search = Search(
        SPACE,
        direction="maximize",
        hints=[earlier[0]],
        metrics={"w": worth},
        limits={"w": (None, 0)},
    )
    search.run(worth, 5)
    assert (
        search.trials[-1].cell != pickle.loads(pickle.dumps(search)).ask().cell == search.ask().cell
    )
    assert all(trial.value <= 0 for trial in search.trials)


@pytest.mark.parametrize(
    ("text", "carried"),
    [
        ("rate=0.01 depth=4 width=32 act=relu gone=1", (0.01, 4, 32)),
        ("rate=0.12 depth=4.8 width=50 act=relu", (0.1, 4, 64)),
        ("rate=1 depth=4 width=32 act=relu", None),
        ("rate=0 depth=4 width=32 act=relu", None),
        ("rate=0.01 depth=4 width=512 act=relu", None),
        ("rate=0.01 depth=4 width=32 act=tanh", None),
        ("input conv3x3 output | 0-1 1-2", None),
    ],
)
def test_a_cell_is_carried_to_the_nearest_one_or_to_none(text, carried):
    numbers = {"rate": Float(1e-3, 0.1, log=True), "depth": Int(2, 8, step=2), "width": [32, 64]}
    space = get_space(
        numbers | {"act": ["relu", "gelu"], "new": ["x", "y"], "part": get_space("201")}
    )
    cell = projected(text, space)
    assert (cell and tuple(cell[name] for name in numbers)) == pytest.approx(carried)


@pytest.mark.parametrize("name", ["101", "201"])
def test_a_cell_is_carried_between_a_space_and_one_that_has_it_as_a_part(name):
    part = get_space(name)
    cell = part.sample(np.random.default_rng(0))
    larger = projected(cell, get_space({"cell": part, "width": [8, 16]}))
    assert larger["cell"] == cell == projected(larger, part)


RANGES = {"layers": Int(2, 6), "dropout": Float(0.1, 0.5), "rate": Float(1e-5, 1e-2, log=True)}


def loss(cell):
    return abs(np.log10(cell["rate"]) + 3) + cell["dropout"] + 0.1 / cell["layers"]


def table_of(cells):
    frame = pd.DataFrame({**cell, "loss": loss(cell)} for cell in cells)
    return load_table(frame, minimize="loss", choices=list(cells[0]))


def scores_of(hint, space, cells):
    scores = []

    class ReadsHint(Algorithm):
        takes_hints = True

        def choose(self):
            scores.extend(self.goal.hints[0].scores(cells))
            return cells[0]

    Search(space, ReadsHint, direction="minimize", hints=[hint]).ask()
    return pd.Series(scores)


@pytest.mark.parametrize("kind", ["own columns", "part of a space", "narrowed", "a part"])
def test_a_predictor_on_a_table_scores_cells_that_are_no_rows(kind):
    space, rng = get_space(RANGES), np.random.default_rng(0)
    rows, cells = space.samples(80, rng), space.samples(100, rng)
    if kind == "part of a space":
        frame = pd.DataFrame({"cell": map(str, rows), "loss": map(loss, rows)})
        table = load_table(frame, minimize="loss", space=space).space
    else:
        table = table_of(rows).space
    table = table.where(lambda cell: True) if kind == "narrowed" else table
    known, losses = list(map(table.cell, rows)), list(map(loss, cells))
    if kind == "a part":
        table, space = get_space({"inner": table}), get_space({"inner": space})
        known, cells = [{"inner": row} for row in known], [space.cell({"inner": c}) for c in cells]
    scores = scores_of(Predictor(table).fit(known, list(map(loss, rows))), space, cells)
    assert scores.count() >= 80
    assert scores.corr(pd.Series(losses), "spearman") > 0.5


def test_an_earlier_search_on_ranges_is_a_hint_for_a_table():
    earlier = Search(RANGES, "rs", direction="minimize")
    earlier.run(loss, 60)
    table = table_of(earlier.space.samples(80, np.random.default_rng(1))).space
    rows = list(table.cells())
    assert scores_of(earlier, table, rows).corr(pd.Series(map(loss, rows)), "spearman") < -0.5


def test_what_cannot_be_carried_over_is_counted(earlier, caplog):
    search, path = earlier
    Search(
        CategoricalSpace({"a": list("pqr"), "b": list("pqrstu"), "e": [1, 2]}),
        direction="maximize",
        hints=[path],
    )
    lost = sum(trial.cell["a"] not in "pqr" for trial in search.trials)
    assert f"{lost} of the 80 trials of hint 1" in caplog.text
    with pytest.raises(InputError, match="of which 80 are not"):
        Search({"z": [1, 2]}, direction="maximize", hints=[path])


def test_a_wrong_hint_is_refused_and_an_ignored_one_is_said_to_be(caplog):
    for hint, cause in [
        (3, "must be a Search"),
        ("none.jsonl", "cannot read"),
        (Predictor(SPACE), "fit"),
    ]:
        with pytest.raises(InputError, match=cause):
            Search(SPACE, direction="maximize", hints=[hint])
    Search(SPACE, "re", direction="maximize", hints=[worth])
    assert "Regularized evolution ignores the hints. Use 'subo'" in caplog.text


def test_the_recommended_trial_is_not_the_lucky_one():
    search = Search({"x": Float(0, 1)}, direction="maximize")
    assert search.recommended is None
    noise = np.random.default_rng(0).normal(0, 0.1, 41)
    for place, x in enumerate(np.linspace(0, 1, 41)):
        search.add({"x": x}, 1.3 if place == 12 else x + noise[place])
    assert search.best.cell["x"] == pytest.approx(0.3)
    assert search.recommended.cell["x"] > 0.8
    plain = Search(SPACE, "rs", direction="maximize")
    assert plain.run(worth, 3) is plain.recommended


def test_asking_for_the_recommended_trial_changes_no_choice():
    watched, alone = Search(SPACE, direction="maximize"), Search(SPACE, direction="maximize")
    for queries in range(1, 16):
        watched.run(worth, queries)
        assert watched.recommended in watched.trials
    alone.run(worth, 15)
    assert [trial.cell for trial in watched.trials] == [trial.cell for trial in alone.trials]
