"""Metrics, reports and stopped trials."""

import pickle
from math import isnan, nan
from pathlib import Path

import pytest

from simnas import InputError, Search, read_journal
from simnas.algorithms.stoppers import Stopper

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
