"""Comparisons on tables with several objectives or limits."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from simnas import Algorithm, InputError, compare, compare_predictors, load_results, load_table
from simnas.algorithms.catalogue import default_settings, make_algorithm
from simnas.algorithms.goal import Goal
from simnas.algorithms.result import FAILED, Result
from simnas.commands.compare import compare_main

# The front is a, b and d. In quarters, their percentiles are (4, 1), (3, 3) and (1, 4), and c's
# are (2, 2). So the front covers 11 sixteenths.
FOUR = pd.DataFrame(
    {"op": list("abcd"), "accuracy": [0.9, 0.8, 0.7, 0.1], "latency": [900, 2, 3, 1]}
)
BOTH = {"maximize": "accuracy", "minimize": "latency"}


class InOrder(Algorithm):
    takes_several_objectives = True
    order = "cabd"

    def choose(self):
        cells = (self.space.cell({"op": op}) for op in self.order)
        return next(filter(self.is_new, cells))


def run_in_order(table, queries=4, **aims):
    bench = load_table(table, choices=["op"], **aims)
    return compare(bench, [InOrder], queries=queries, seeds=1, noise_free=True, jobs=1)


def grid():
    table = pd.DataFrame(product(range(1, 9), [16, 32, 64, 128]), columns=["depth", "width"])
    table["accuracy"] = 1 - 0.3 / table["depth"] - 4 / table["width"]
    table["latency"] = table["depth"] * (1 + table["width"] / 50)
    return table


def test_the_missed_share_is_the_one_worked_out_by_hand():
    results = run_in_order(FOUR, **BOTH)
    assert results.front_curves["queries"].tolist() == [1, 2, 3, 4]
    assert results.front_curves["missed"].tolist() == pytest.approx([7 / 11, 5 / 11, 1 / 11, 0])
    assert results.fronts["mean_latency"].tolist() == [1, 2, 900]
    assert results.runs["missed"].tolist() == [0]


def test_ranks_and_fronts_count_only_the_cells_within_the_limits():
    limits = {"latency": (None, 3)}
    curves = run_in_order(FOUR, maximize="accuracy", limits=limits).curves
    assert curves[["queries", "value", "rank"]].values.tolist() == [[1, 0.7, 2], [3, 0.8, 1]]
    # In thirds, b is at (3, 2), d at (1, 3) and c at (2, 1).
    changes = run_in_order(FOUR, limits=limits, **BOTH).front_curves
    assert changes["missed"].tolist() == pytest.approx([5 / 7, 1 / 7, 0])


def test_a_run_that_finds_nothing_within_the_limits_comes_last():
    runs = run_in_order(FOUR, queries=2, limits={"latency": (None, 2)}, **BOTH).runs
    assert runs[["missed", "rank"]].values.tolist() == [[1, 4]]


def test_a_blank_in_a_further_objective_is_a_failure():
    results = run_in_order(FOUR.assign(latency=[np.nan, 2, 3, 1]), **BOTH)
    assert results.runs[["value", "rank", "missed"]].values.tolist() == [[0.8, 1, 0]]


def test_a_lucky_repeat_within_a_limit_ranks_last():
    table = pd.concat([FOUR.assign(seed=0), FOUR.assign(seed=1, latency=[1, 2, 3, 1])])
    bench = load_table(table, choices=["op"], maximize="accuracy", limits={"latency": (None, 3)})
    runs = compare(bench, ["rs"], queries=4, seeds=12, jobs=1).runs
    assert set(zip(runs["value"], runs["rank"], strict=True)) == {(0.9, 4), (0.8, 1)}


def test_a_budget_in_steps_judges_the_ends_of_the_curves():
    table = pd.concat([FOUR.assign(epoch=1, accuracy=0.0), FOUR.assign(epoch=2)])
    bench = load_table(table, choices=["op"], **BOTH)
    changes = compare(bench, [InOrder], steps=4, seeds=1, jobs=1).front_curves
    assert changes["steps"].tolist() == [2, 4]
    assert changes["missed"].tolist() == pytest.approx([7 / 11, 5 / 11])


def test_a_stopper_spares_the_cells_of_a_front():
    rows = [
        {"width": width, "kind": kind, "epoch": epoch, "latency": width}
        | {"accuracy": width / 10 - kind / 2 - 1 / epoch}
        for width in range(1, 5)
        for kind in range(8)
        for epoch in range(1, 21)
    ]
    bench = load_table(pd.DataFrame(rows), choices=["width", "kind"], **BOTH)
    runs = compare(bench, ["rs+auto"], steps="32x", seeds=3, jobs=1).runs
    assert runs["stopped"].min() >= 10
    assert runs["missed"].max() == 0


def test_other_aims_never_share_stored_runs():
    aims = [{}, {"minimize": "latency"}, *({"limits": {"latency": (None, n)}} for n in (5, 6))]
    tables = [load_table(FOUR, choices=["op"], maximize="accuracy", **aim) for aim in aims]
    assert len({table.source.digest for table in tables}) == len(aims)


@pytest.mark.parametrize(
    ("aims", "cause"),
    [
        ({"minimize": "latncy"}, "latency"),
        ({"minimize": "depth"}, "depth is a choice"),
        ({"limits": {"width": (None, 32)}}, "width is a choice"),
        ({"limits": {"latency": 4}}, r"must be \(least, most\)"),
        ({"limits": {"latency": (None, 1)}}, "runs from 1.32 to 28.48"),
    ],
)
def test_bad_aims_are_refused(aims, cause):
    with pytest.raises(InputError, match=cause):
        load_table(grid(), maximize="accuracy", **aims)


def test_what_takes_one_objective_says_so():
    bench = load_table(grid(), **BOTH)
    with pytest.raises(InputError, match=r"several objectives.*subo"):
        compare(bench, ["ls"], queries=5, seeds=1, jobs=1)
    with pytest.raises(InputError, match="one metric"):
        compare_predictors(bench)


def test_an_own_class_with_one_objective_is_refused_before_any_run(tmp_path):
    class Mine(InOrder):
        takes_several_objectives = False

    with pytest.raises(InputError, match="takes_several_objectives = True"):
        compare(load_table(grid(), **BOTH), ["rs", Mine], queries=5, jobs=1, out=tmp_path)
    assert not list(tmp_path.iterdir())


def test_too_many_objectives_are_refused_before_the_file_is_read():
    with pytest.raises(InputError, match="up to 4 objectives"):
        load_table("absent.csv", minimize=list("abcde"))


def test_a_latex_table_of_values_says_that_its_places_are_of_fronts():
    bench = load_table(grid(), **BOTH, limits={"latency": (None, 9)})
    latex = compare({"a": bench, "b": bench}, ["rs"], queries=5, seeds=2, jobs=1).to_latex()
    assert "maximize accuracy, minimize latency, with latency ≤ 9; 2 seeds" in latex
    assert "placed by the mean share of the true front's hypervolume" in latex


@pytest.mark.parametrize("sampler", ["optuna:TPESampler", "optuna:NSGAIISampler"])
def test_optuna_gets_every_direction_and_constraint(sampler):
    pytest.importorskip("optuna")
    space = load_table(grid(), **BOTH).space
    peer = make_algorithm(sampler, space, 0, default_settings(sampler, space), Goal(2, 1))
    for result in [Result(9, None, None, (9,), (-1,)), Result(1, None, None, (2,), (1,))]:
        peer.learn(peer.propose(), result)
    peer.learn(peer.propose(), Result(FAILED))
    assert {tuple(trial.values) for trial in peer.study.best_trials} == {(1, 2)}


def test_the_command_draws_a_front_that_can_be_opened_again(tmp_path, capsys):
    grid().to_csv(tmp_path / "grid.csv", index=False)
    suite, out = tmp_path / "suite.toml", tmp_path / "out"
    suite.write_text(
        '[tables]\ngrid = { file = "grid.csv", maximize = "accuracy", minimize = ["latency"], '
        'limit = "latency<=9" }'
    )
    options = f"--algorithms subo,rs --queries 32 --seeds 2 --jobs 1 --out {out}"
    assert compare_main([str(suite), *options.split()]) == 0
    assert "maximize accuracy, minimize latency, with latency ≤ 9" in capsys.readouterr().out

    within = grid().query("latency <= 9").sort_values("latency")
    true = within["latency"][within["accuracy"] == within["accuracy"].cummax()].tolist()
    drawn = pd.read_csv(out / "figure_front.csv").groupby("series")["x"].agg(list)
    assert drawn["True front"] == drawn["SuBO"] == pytest.approx(true)
    assert load_results(out).summary["missed"].tolist() == [0, 0]
