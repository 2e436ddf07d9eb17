"""Metrics, reports and stopped trials."""

import pickle
from math import isnan, log10, nan
from pathlib import Path
from statistics import mean

import pytest

from simnas import Float, InputError, Search, read_journal
from simnas.algorithms.stoppers import Stopper
from tools.made_up_curves import MadeUpTask

SPACE = {"x": list(range(30))}
LOSS = {"loss": "minimize"}


class OddAtTwo(Stopper):
    def should_stop(self, cell, step):
        return step == 2 and cell["x"] % 2 == 1

    def estimate(self, cell):
        return -50.0


def test_a_mapping_is_kept_and_its_objective_is_searched_on():
    search = Search(SPACE, "rs", objectives=LOSS)
    trial = search.ask()
    with pytest.raises(InputError, match="lack the objective, 'loss'"):
        search.tell(trial, {"error": 1})
    search.tell(trial, {"loss": 0.2, "note": 7, "seconds": 3})
    assert (trial.value, trial.seconds, trial.metrics) == (0.2, 3, {"loss": 0.2, "note": 7})


def test_only_a_lone_metric_needs_no_name():
    search = Search(SPACE, "rs", direction="maximize")
    with pytest.raises(InputError, match="objectives="):
        search.tell(search.ask(), {"a": 1, "b": 2})
    assert search.run(lambda cell: {"a": 4, "seconds": 1}, 1).value == 4


def test_a_stopped_trial_is_closed_learnt_by_its_estimate_and_never_best(tmp_path):
    closed = []

    def objective(cell):
        try:
            for step in (1, 2, 3):
                yield {"loss": -cell["x"] * step, "size": 5}
        finally:
            closed.append(cell)

    options = {"objectives": LOSS, "steps": 3, "journal": tmp_path / "journal"}
    search = Search(SPACE, "rs", stopper=OddAtTwo(), **options)
    assert search.run(objective, 30).cell["x"] == 28
    assert len(closed) == 30
    # What was decided stays, although the resumed search has no stopper.
    resumed = Search(SPACE, "rs", stopper=None, **options)
    (trial,) = (trial for trial in resumed.trials if trial.cell["x"] == 29)
    assert (trial.state, trial.value, trial.metrics) == ("stopped", None, {"size": 5})
    assert trial.curve == [(1, -29), (2, -58)]
    assert resumed.algorithm.values[trial.cell] == -50
    with pytest.raises(InputError, match="was stopped"):
        resumed.tell(trial, 1)


def test_a_curve_may_diverge_end_early_or_start_again(caplog):
    search = Search(SPACE, "rs", direction="maximize", steps=9, stopper="median")
    diverging, short = search.ask(), search.ask()
    assert search.report(diverging, 1, nan)
    assert diverging.state == "failed"
    assert isnan(diverging.curve[0][1])
    for step, value in [(1, 1), (2, 2), (3, 3), (2, 4), (2, 5)]:
        assert not search.report(short, step, value)
    assert short.curve == [(1, 1), (2, 5)]
    assert "step 2 after step 3" in caplog.text
    search.tell(short, 5)
    assert pickle.loads(pickle.dumps(search)).best.curve == short.curve


def test_version_3_opens_whole():
    journal = read_journal(Path(__file__).parents[1] / "formats" / "3" / "shared.jsonl")
    assert journal.objectives == LOSS
    assert [trial.state for trial in journal.trials] == ["complete", "stopped"]
    assert journal.best.metrics == {"loss": 0.5, "size": 7}
    assert [trial.curve for trial in journal.pending] == [[(1, 0.75)]]


def test_the_best_point_is_the_result_with_its_own_metrics(tmp_path):
    def overfitting(cell):
        for step, loss in enumerate([3, 1, 2, nan if cell["x"] % 2 else 4], 1):
            yield {"loss": loss - cell["x"] / 100, "at": step}

    options = {"objectives": LOSS, "steps": 4, "journal": tmp_path / "journal"}
    with Search(SPACE, "rs", final="best", stopper=None, **options) as search:
        search.run(overfitting, 8)
    for trial in read_journal(tmp_path / "journal").trials:
        assert (trial.value, trial.metrics["at"]) == (1 - int(trial.cell[2:]) / 100, 2)
    with pytest.raises(InputError, match="final was best, and is now last"):
        Search(SPACE, "rs", **options)
    with pytest.raises(InputError, match="choose from last, best"):
        Search(SPACE, objectives=LOSS, final="top")


def test_a_best_point_outlasts_a_divergence_but_not_a_crash():
    search = Search(SPACE, "rs", direction="minimize", steps=9, final="best")
    diverging, crashing = search.ask(), search.ask()
    for trial in (diverging, crashing):
        search.report(trial, 1, 0.5)
    assert search.report(diverging, 2, nan)
    search.fail(crashing)
    assert [(trial.state, trial.value) for trial in search.trials] == [
        ("complete", 0.5),
        ("failed", None),
    ]


def test_the_default_stopper_waits_for_a_drop_of_the_learning_rate():
    def train(cell):
        for epoch in range(1, 31):
            held_back = 1.5 * cell["rate"] ** 0.5 * (epoch <= 20)
            yield (cell["width"] - 0.6) ** 2 - 0.1 * log10(cell["rate"]) + held_back + 0.7**epoch

    def best(seed, stopper):
        space = {"rate": Float(1e-4, 0.1, log=True), "width": Float(0, 1)}
        search = Search(space, direction="minimize", steps=30, seed=seed, stopper=stopper)
        return search.run(train, 30).value

    assert mean(best(seed, "auto") - best(seed, None) for seed in range(6)) < 0.02


def test_a_resumed_search_stops_the_same_trials(tmp_path):
    task = MadeUpTask("noisy", 0, steps=20)
    options = {"direction": "minimize", "steps": 20}
    whole = Search(task.space, **options)

    def train(cell):
        yield from task.curve(cell).tolist()

    whole.run(train, 40)
    for total in (15, 28, 40):
        resumed = Search(task.space, journal=tmp_path / "journal", **options)
        resumed.run(train, total)
    assert any(trial.deviation for trial in whole.trials)
    ends = [[(t.cell, t.step, t.estimate) for t in each.trials] for each in (whole, resumed)]
    assert ends[0] == ends[1]
