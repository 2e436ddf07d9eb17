"""Nothing is maximised by guess."""

from functools import partial

import pandas as pd
import pytest

from simnas import InputError, Search, get_space, load_table, read_journal
from simnas.algorithms.criteria import Criteria
from simnas.search.transfer.hints import make_hints

SPACE = {"width": [1, 2, 4, 8, 16]}


def loss(cell):
    return 1 / cell["width"]


@pytest.fixture
def losses():
    widths = SPACE["width"]
    table = pd.DataFrame({"width": widths, "loss": [1 / width for width in widths]})
    return load_table(table, minimize="loss", choices=["width"])


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(
    "use",
    [
        lambda search: search.run(loss, 5),
        lambda search: search.ask(),
        lambda search: search.add({"width": 1}, 1),
        lambda search: search.direction,
    ],
)
def test_a_space_of_ones_own_needs_a_direction(use, shared, tmp_path):
    journal = tmp_path / "run.jsonl"
    with (
        Search(SPACE, "rs", journal=journal, shared=shared) as search,
        pytest.raises(InputError, match='direction="minimize"'),
    ):
        use(search)
    assert not journal.exists()
    best = Search(SPACE, "rs", direction="minimize", journal=journal).run(loss, 5)
    assert best.value == 0.0625


@pytest.mark.parametrize("given", [{"direction": "minimize"}, {"objectives": {"a": "minimize"}}])
def test_a_journal_says_which(given, tmp_path):
    Search(SPACE, "rs", journal=tmp_path / "run.jsonl", **given).run(loss, 2)
    assert Search(SPACE, "rs", journal=tmp_path / "run.jsonl").run(loss, 5).value == 0.0625


def test_a_sharer_takes_the_direction_of_one_that_began_later(tmp_path):
    options = {"journal": tmp_path / "run.jsonl", "shared": True}
    with Search(SPACE, "rs", **options) as first:
        with Search(SPACE, "rs", direction="minimize", **options) as second:
            second.run(loss, 2)
        assert first.run(loss, 5).value == 0.0625


@pytest.mark.parametrize("shared", [False, True])
def test_a_benchmark_says_which(losses, shared, tmp_path):
    with Search(losses.space, "rs", journal=tmp_path / "run.jsonl", shared=shared) as search:
        assert search.run(partial(losses.query), 5).value == 0.0625
    assert read_journal(tmp_path / "run.jsonl").direction == "minimize"


def test_a_journal_that_contradicts_the_benchmark_is_refused(losses, tmp_path):
    options = {"journal": tmp_path / "run.jsonl"}
    assert Search(losses.space, direction="maximize", **options).run(losses.query, 5).value == 1
    with pytest.raises(InputError, match="one to minimize"):
        Search(losses.space, **options).run(losses.query, 5)


def test_a_built_in_space_maximizes_a_plain_number():
    search = Search(get_space("201").where(lambda cell: cell.parameters < 500_000), "rs")
    best = search.run(lambda cell: cell.parameters, 5)
    assert best.value == max(trial.value for trial in search.trials)


def test_a_built_in_space_does_not_maximize_a_named_loss():
    assert Search("201", "rs").run(lambda cell: {"accuracy": 0.9}, 2).value == 0.9
    with pytest.raises(InputError, match="'val_loss' would be maximized"):
        Search("201", "rs").run(lambda cell: {"val_loss": 0.3}, 2)


def test_a_hint_of_the_same_metric_is_read_in_the_new_direction():
    earlier = Search(SPACE, "rs", objectives={"loss": "maximize"})
    earlier.run(loss, 5)
    (hint,) = make_hints([earlier], earlier.space, Criteria({"loss": "minimize"}))
    assert hint.favourites[0]["width"] == 16
