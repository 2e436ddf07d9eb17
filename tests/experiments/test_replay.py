"""Comparisons with a budget in steps, on tables of learning curves."""

import numpy as np
import optuna
import pandas as pd
import pytest

from simnas import InputError, Stopper, compare, load_results, load_table, main
from simnas.algorithms.catalogue import default_settings, make_algorithm
from simnas.experiments.replay import replay_curves

EPOCHS = 9


def curve_frame(first_epoch=1):
    """Return 40 curves that never cross. The cell with `width` 0 is the best."""
    rows = [
        {"width": width, "epoch": epoch, "loss": 1 / (epoch + 1) + width / 100}
        for width in range(40)
        for epoch in range(first_epoch, EPOCHS + 1)
    ]
    return pd.DataFrame(rows)


@pytest.fixture(scope="module")
def table():
    return load_table(curve_frame(), minimize="loss", choices=["width"])


class StopsAtThree(Stopper):
    def should_stop(self, cell, step):
        return step == 3


def test_without_a_stopper_steps_buy_what_queries_do(table):
    by_steps = compare(table, ["rs"], steps="4x", seeds=5, jobs=1).runs
    by_queries = compare(table, ["rs"], queries=4, seeds=5, jobs=1).runs
    assert list(by_steps["cell"]) == list(by_queries["cell"])
    assert set(by_steps["steps"]) == {4 * EPOCHS}


def test_a_training_that_ends_past_the_budget_does_not_count(table):
    by_steps = compare(table, ["rs"], steps=2 * EPOCHS - 1, seeds=8, jobs=1).runs
    by_queries = compare(table, ["rs"], queries=1, seeds=8, jobs=1).runs
    assert list(by_steps["cell"]) == list(by_queries["cell"])


def test_a_stopped_training_costs_its_steps_and_is_never_the_result(table):
    runs = compare(table, [("rs", {"stopper": StopsAtThree})], steps=30, seeds=2, jobs=1).runs
    assert set(runs["queries"]) == set(runs["stopped"]) == {10}
    assert set(runs["cell"]) == {""}
    assert set(runs["rank"]) == {40}


def test_the_row_before_any_training_is_no_step():
    table = load_table(curve_frame(first_epoch=0), minimize="loss", choices=["width"])
    assert set(table.curve_lengths()) == {EPOCHS}
    curve = table.curve(table.space.sample(np.random.default_rng(0)))
    assert curve[0].value - curve[-1].value == pytest.approx(1 / 2 - 1 / 10)


def test_stoppers_find_better_cells_where_curves_never_cross(table):
    methods = ["rs", "rs+auto", "rs+halving", "rs+median"]
    summary = compare(table, methods, steps="8x", seeds=30, jobs=1).summary
    unstopped, *others = summary["rank"]
    assert max(others) < unstopped


@pytest.mark.parametrize("pruner", ["HyperbandPruner", "SuccessiveHalvingPruner", "MedianPruner"])
def test_a_sampler_sees_pruned_trials_as_in_optuna(table, pruner):
    def search():
        name = "optuna:TPESampler"
        peer = make_algorithm(name, table.space, 0, default_settings(name, table.space))
        results = []
        replay_curves(
            table, peer, pruner, lambda: None, lambda _, result, __: results.append(result)
        )
        return peer.study, results

    study, results = search()
    pruned = study.get_trials(states=[optuna.trial.TrialState.PRUNED])
    stopped = {(result.step, result.merit) for result in results if result.step}
    assert stopped
    assert {(trial.last_step, trial.value) for trial in pruned} == stopped
    assert search()[1] == results


def test_a_suite_has_a_budget_in_steps(tmp_path):
    curve_frame().to_csv(tmp_path / "long.csv", index=False)
    curve_frame().query("epoch < 6").to_csv(tmp_path / "short.csv", index=False)
    (tmp_path / "suite.toml").write_text(
        'algorithms = ["rs", "rs+halving"]\nbaseline = "rs+halving"\nsteps = "3x"\nseeds = 2\n'
        "[tables]\n"
        'long = { file = "long.csv", minimize = "loss", choices = ["width"] }\n'
        'short = { file = "short.csv", minimize = "loss", choices = ["width"] }\n'
    )
    out = tmp_path / "out"
    assert main(["compare", str(tmp_path / "suite.toml"), "--jobs", "1", "--out", str(out)]) == 0
    results = load_results(out)
    assert list(results.runs.query("method == 'Random search'")["steps"]) == [27, 27, 15, 15]
    assert set(results.tests["baseline"]) == {"Random search + halving"}


@pytest.mark.parametrize(
    ("algorithm", "options", "message"),
    [
        ("rs+auto", {}, "needs a budget in steps"),
        ("rs+halfing", {"steps": 50}, "halving"),
        ("rs+", {"steps": 50}, "stopper"),
        ("rs+HyperbandPruner", {"steps": 50}, "only with Optuna's samplers"),
        (("rs", {"stopper": StopsAtThree()}), {"steps": 50}, "subclass of Stopper"),
        ("rs", {"steps": 5}, "write 5x"),
        ("rs", {"steps": 0}, "whole number"),
        ("rs", {"steps": 50, "queries": 5}, "one budget"),
        ("rs", {"steps": 50, "noise_free": True}, "single trainings"),
    ],
)
def test_wrong_requests_are_refused(table, algorithm, options, message):
    with pytest.raises(InputError, match=message):
        compare(table, [algorithm], seeds=1, jobs=1, **options)


def test_a_table_without_curves_is_refused():
    ends = load_table(curve_frame().query("epoch == 9"), minimize="loss", choices=["width"])
    with pytest.raises(InputError, match="no learning curves"):
        compare(ends, ["rs"], steps=50, seeds=1, jobs=1)


def sized_curves(**aims):
    frame = curve_frame().eval("params = 40 - width")
    return load_table(frame, choices=["width"], **aims)


def test_a_sampler_keeps_to_a_limit_while_its_pruner_stops_trainings():
    table = sized_curves(minimize="loss", limits={"params": (None, 30)})
    results = compare(table, ["optuna:TPESampler+MedianPruner"], steps=200, seeds=1, jobs=1)
    assert results.runs["queries"].item() > 200 // EPOCHS + 1


def test_a_pruner_is_refused_for_several_objectives():
    table = sized_curves(minimize=["loss", "params"])
    with pytest.raises(InputError, match="MedianPruner takes only one objective"):
        compare(table, ["optuna:TPESampler+MedianPruner"], steps=50, seeds=1, jobs=1)
