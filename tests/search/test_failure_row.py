import subprocess
import sys
import zlib

import pytest

from simnas import CategoricalSpace, InputError, Search
from tests.search.test_ask_tell import GRID, bowl, cells_of

NINE = CategoricalSpace({"a": range(3), "b": range(3)})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


def typo(cell):
    return cell["A"]


def mostly_failing(cell):
    if zlib.crc32(str(cell).encode()) % 5:
        raise MemoryError(f"{bowl(cell)} GB are too many")
    return bowl(cell)


def states(search):
    return [trial.state for trial in search.trials]


def test_a_long_row_stops_the_run_and_each_later_run_gets_further(path):
    for total in (40, 80):
        with pytest.raises(InputError, match=f"last {total} trials failed.*KeyError"):
            Search(GRID, direction="maximize", journal=path).run(typo, seconds=3600)
    search = Search(GRID, direction="maximize", journal=path)
    search.run(bowl, 90)
    assert states(search) == ["complete"] * 90
    assert search.algorithm.values == {trial.cell: trial.value for trial in search.trials}


@pytest.mark.parametrize(("queries", "total"), [(1, 1), (2, 2), (5, 5), (30, 9)])
def test_a_run_in_which_all_failed_is_retried(queries, total, path):
    for _ in range(2):
        assert Search(NINE, direction="maximize", journal=path).run(typo, queries) is None
    search = Search(NINE, direction="maximize", journal=path)
    search.run(bowl, queries)
    assert states(search) == ["complete"] * total


@pytest.mark.parametrize(("failures", "left"), [(2, 2), (6, 0)])
def test_a_row_at_the_end_of_the_budget_is_retried_unless_it_is_short(failures, left):
    search = Search(GRID, "rs", direction="maximize")
    search.run(bowl, 10)
    search.run(typo, 10 + failures)
    search.run(bowl, 10 + failures)
    assert (len(search.trials), states(search).count("failed")) == (10 + failures, left)


@pytest.mark.parametrize("name", ["subo", "rs", "re", "ls"])
def test_a_space_in_which_most_cells_fail_is_searched_to_the_end(name):
    for seed in range(3):
        search = Search(GRID, name, direction="maximize", seed=seed)
        search.run(mostly_failing, 200)
        assert (len(search.trials), search.doubtful) == (200, [])


def test_a_failing_region_that_is_left_to_the_last_stops_nothing():
    search = Search(CategoricalSpace({name: range(6) for name in "abc"}), direction="maximize")
    search.run(lambda cell: bowl(cell) if cell["a"] < 3 else 1 / 0, 1000)
    assert (states(search).count("failed"), len(search.trials)) == (108, 216)


def test_a_row_that_fails_again_leaves_the_search_as_it_was():
    def late(cell):
        return None if cell in first else bowl(cell)

    probe = Search(GRID, "rs", direction="maximize")
    first = {probe.ask().cell for _ in range(6)}
    whole, broken = (
        Search(GRID, "rs", direction="maximize"),
        Search(GRID, "rs", direction="maximize"),
    )
    whole.run(late, 20)
    broken.run(late, 4)
    broken.run(late, 20)
    assert cells_of(broken) == cells_of(whole)


def test_failures_that_the_user_told_are_not_retried_unasked():
    search = Search(GRID, "rs", direction="maximize")
    for _ in range(6):
        search.fail(search.ask())
    search.run(bowl, 8)
    assert states(search) == ["failed"] * 6 + ["complete"] * 2


@pytest.mark.parametrize("name", ["subo", "suade-wa", "ls", "re"])
def test_retry_failed_is_the_same_with_a_journal(name, path):
    outcomes = []
    for journal in (None, path):
        search = Search(GRID, name, direction="maximize", journal=journal)
        search.run(lambda cell: {"value": None if cell["a"] % 2 else bowl(cell), "seconds": 5}, 20)
        failed = [trial for trial in search.trials if trial.state == "failed"]
        assert failed
        assert search.retry_failed() == failed == search.pending
        for total in (20, 25, 30):
            if journal:
                search = Search(GRID, name, journal=journal, accept_changes=True)
            search.run(lambda cell: {"value": bowl(cell), "seconds": 5}, seconds=5 * total)
        assert states(search) == ["complete"] * 30
        outcomes.append(cells_of(search))
    assert outcomes[0] == outcomes[1]


def test_only_a_failed_trial_can_be_retried(path):
    search = Search(GRID, "rs", direction="maximize", journal=path)
    search.run(typo, 1)
    search.run(bowl, 2)
    with pytest.raises(InputError, match="trial 1 has not failed"):
        search.retry_failed(search.trials)
    assert [trial.number for trial in search.retry_failed()] == [0]


def test_a_failure_keeps_its_traceback_and_a_subprocesss_output(path, caplog):
    def train(cell):
        script = "raise SystemExit('no ' + 'memory')"
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)

    Search(GRID, "rs", direction="maximize", journal=path).run(train, 1)
    (trial,) = Search(GRID, "rs", direction="maximize", journal=path).trials
    assert trial.error.endswith("no memory")
    assert "in train" in trial.traceback
    assert "in train" in caplog.text
