"""Defaults, enqueued cells, discarded results, the ends of a run, and confirming."""

import time
from datetime import timedelta

import numpy as np
import pytest
from scipy import stats

from simnas import Choice, Float, InputError, Int, Search, current_trial, main, read_journal
from simnas.algorithms.stoppers import Stopper

SPACE = {"rate": Float(1e-4, 1, log=True, default=0.01), "depth": Int(1, 8, default=2)}
GRID = {"a": range(9), "b": range(9)}


@pytest.fixture
def open_search(tmp_path):
    def open_search(space=SPACE, algorithm="subo", **options):
        return Search(
            space, algorithm, direction="minimize", journal=tmp_path / "j.jsonl", **options
        )

    return open_search


def loss(cell):
    return abs(np.log10(cell["rate"]) + 3) + 1 / cell["depth"] + (cell.get("norm") == "layer")


def test_the_defaults_are_trained_first_once_and_give_the_gain(open_search, tmp_path, capsys):
    for total in (3, 12):
        search = open_search()
        search.run(loss, total)
    assert dict(search.trials[0].cell) == {"rate": 0.01, "depth": 2}
    assert [trial.is_queued for trial in search.trials] == [True] + [False] * 11
    assert main(["show", str(tmp_path / "j.jsonl")]) == 0
    gain = f"The defaults gave 1.5, in trial 0. The search has gained {1.5 - search.best.value:.5g}"
    assert gain in capsys.readouterr().out


def test_a_wrong_default_is_refused_and_none_is_an_option():
    with pytest.raises(InputError, match="the default is wrong: '2' is not in Float"):
        Float(0, 1, default=2)
    search = Search({"norm": Choice(["batch", None], default=None)}, direction="minimize")
    assert search.ask().cell["norm"] is None


def test_an_added_parameter_keeps_the_results_under_its_first_default(open_search, tmp_path):
    open_search().run(loss, 6)
    for default in ("batch", "layer"):
        search = open_search(SPACE | {"norm": Choice(["batch", "layer"], default=default)})
        assert [trial.cell["norm"] for trial in search.trials] == ["batch"] * 6
    assert set(read_journal(tmp_path / "j.jsonl").to_frame()["norm"]) == {"batch"}
    assert dict(search.ask().cell) == {"rate": 0.01, "depth": 2, "norm": "layer"}
    assert len(open_search().trials) == 6


@pytest.mark.parametrize("algorithm", ["subo", "rs", "ls", "suals-wa"])
def test_enqueued_cells_come_next_and_a_resume_changes_nothing(open_search, algorithm):
    def script(search, total):
        search.run(lambda cell: cell["a"] + cell["b"], 12)
        search.enqueue({"a": 8})
        search.enqueue("a=8 b=8")
        search.run(lambda cell: cell["a"] + cell["b"], total)
        return [trial.cell for trial in search.trials]

    whole = script(Search(GRID, algorithm, direction="minimize"), 25)
    for total in (13, 18, 25):
        resumed = script(open_search(GRID, algorithm), total)
    assert resumed == whole
    assert whole[12]["a"] == 8
    assert "a=8 b=8" in map(str, whole[:14])


def test_the_model_fills_in_a_partial_cell_and_its_conditions():
    space = SPACE | {"sgd": [False, True], "momentum": Float(0, 1, when={"sgd": True})}
    search = Search(space, direction="minimize")
    search.run(loss, 25)
    assert search.enqueue({"momentum": 0.9})
    cell = search.ask().cell
    assert (cell["sgd"], cell["momentum"]) == (True, 0.9)
    assert loss(cell) < 0.7


@pytest.mark.parametrize(
    ("cell", "cause"),
    [({"rate": 5}, "is not in Float"), ({"rat": 1}, "unknown parameter"), ({"depth": 8}, "limits")],
)
def test_an_impossible_cell_is_not_enqueued(cell, cause):
    known = {"metrics": {"size": lambda cell: cell["depth"]}, "limits": {"size": (None, 4)}}
    with pytest.raises(InputError, match=cause):
        Search(SPACE, direction="minimize", **known).enqueue(cell)


def test_a_running_shared_search_takes_an_outsiders_cell_and_never_stops_it(open_search):
    def train(cell):
        if current_trial().number == 5:
            with open_search(GRID, "rs", shared=True) as outsider:
                outsider.enqueue({"a": 8, "b": 8})
        yield from [cell["a"] + cell["b"] + 1 / step for step in range(1, 11)]

    search = open_search(GRID, "rs", shared=True, steps=10, stopper="halving")
    search.run(train, 9)
    assert (str(search.trials[6].cell), search.trials[6].state) == ("a=8 b=8", "complete")


@pytest.mark.parametrize("stopper", ["auto", "median", "halving"])
def test_a_discarded_result_leaves_the_model_the_stopper_and_the_budget(open_search, stopper):
    def curve(search, level):
        trial = search.ask()
        if not any(search.report(trial, step, level + 1 / step) for step in range(1, 11)):
            search.tell(trial, level + 0.1)
        return trial

    search = open_search(GRID, steps=10, stopper=stopper)
    bogus = [curve(search, level) for level in (-100, -101, -102)]
    for trial in [*bogus, bogus[0].number]:
        search.discard(trial)
    for level in (5, 4):
        assert curve(search, level).state == "complete"
        search = open_search(GRID, steps=10, stopper=stopper)
    assert (len(search.trials), len(search.discarded), search.best.value) == (2, 3, 4.1)
    assert min(search.algorithm.values.values()) == -5.1 < max(search.algorithm.values.values()) < 0


def test_a_stopped_trial_may_be_discarded_while_it_cleans_up():
    class StopsAtOnce(Stopper):
        def should_stop(self, cell, step):
            return True

    def train(cell):
        if current_trial().number == 0 and current_trial().report(1, 1):
            search.discard(0)
        return 1

    search = Search(GRID, "rs", direction="minimize", stopper=StopsAtOnce())
    search.run(train, 2)
    assert [trial.number for trial in search.discarded + search.trials] == [0, 1, 2]


def test_a_discarded_earlier_result_is_not_added_again(open_search):
    for _ in range(2):
        search = open_search(GRID)
        search.add("a=1 b=1", -5)
        for trial in search.earlier:
            search.discard(trial)
    assert (search.best, len(search.discarded)) == (None, 1)
    search.add("a=1 b=1", 3)
    assert open_search(GRID).best.value == 3


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_deadline_leaves_its_trials_pending(jobs):
    def endless(cell):
        while not current_trial().report(current_trial().step + 1, 1):
            time.sleep(0.02)

    search = Search(GRID, "rs", direction="minimize")
    search.run(endless, deadline=timedelta(seconds=0.5), jobs=jobs)
    assert (search.ended_by, search.trials, len(search.pending)) == ("deadline", [], jobs)
    search.run(lambda cell: 1, 3)
    assert ([trial.number for trial in search.trials], search.ended_by) == ([0, 1, 2], "budget")


def test_a_target_and_patience_end_a_run_and_the_next_one_too(caplog):
    values = [5, 4, 4, 6, 3, 3, 7, 8, 9, 1, 0]
    search = Search(GRID, "rs", direction="minimize")
    for _ in range(2):
        search.run(lambda cell: values[current_trial().number], patience=3)
        assert (len(search.trials), search.ended_by) == (8, "patience")
    search.run(lambda cell: values[current_trial().number], target=2)
    assert (len(search.trials), search.ended_by) == (10, "target")
    assert "the target is reached" in caplog.text
    search.run(lambda cell: 9, target=-1)
    assert search.ended_by == "space"


def noisy(cell):
    luck = np.random.default_rng([current_trial().seed, cell["a"]]).normal()
    return cell["a"] + luck if current_trial().repeat else [1, 0, 2, 9][cell["a"] // 3]


def test_confirming_finds_the_best_mean_and_is_paid_for_once(open_search, tmp_path):
    space, calls = {"a": [0, 3, 6, 9]}, []

    def counted(cell):
        calls.append(current_trial().seed)
        return noisy(cell)

    for _ in range(2):
        search = open_search(space)
        search.run(counted, 4)
        table = search.confirm(counted, top=2, repeats=6)
    assert (len(calls), len(set(calls)), len(search.trials)) == (16, 10, 4)
    assert (search.best.cell["a"], search.recommended.cell["a"]) == (3, 0)
    values = [trial.value for trial in search.repeats if trial.cell["a"] == 0]
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    first = table.iloc[0]
    assert (first["mean"], first["low"], first["high"]) == pytest.approx(
        (np.mean(values), *interval)
    )
    assert (table["cell"].tolist(), first["value"]) == (["a=0", "a=3"], 1)
    assert len(read_journal(tmp_path / "j.jsonl").snapshot().confirmations) == 2


def test_an_interrupted_confirmation_goes_on_and_failures_rank_last():
    def fragile(cell):
        trial = current_trial()
        if trial.repeat == 2 and len(trial.attempts) == 1 and cell["a"] == 0:
            raise KeyboardInterrupt
        return None if (trial.repeat, cell["a"]) == (3, 0) else cell["a"]

    search = Search({"a": range(4)}, direction="minimize")
    search.run(fragile, 4)
    with pytest.raises(KeyboardInterrupt):
        search.confirm(fragile, top=2, repeats=3)
    search.run(fragile, 9)
    assert [trial.state for trial in search.repeats] == ["complete", "complete", "pending"]
    table = search.confirm(fragile, top=2, repeats=3)
    assert table[["mean", "repeats", "failed"]].to_numpy().tolist() == [[1, 3, 0], [0, 2, 1]]
