"""Several objectives, limits and known metrics, judged against whole listed spaces."""

import pickle
import shutil
from pathlib import Path

import moocore
import numpy as np
import optuna
import pytest

from simnas import Algorithm, Float, InputError, OptunaSampler, Search, get_space, read_journal
from simnas.algorithms.criteria import Criteria
from simnas.algorithms.result import FAILED, Result

SPACE = get_space({name: list(range(6)) for name in "abc"})
BOTH = {"loss": "minimize", "latency": "minimize"}
SAMPLE = Path(__file__).parents[1] / "formats" / "4" / "front.jsonl"


def size(cell):
    return cell["a"] + cell["b"] + cell["c"]


def train(cell):
    loss = 1 / (1 + 3 * cell["a"] + 2.1 * cell["b"] + 0.7 * cell["c"])
    return {
        "loss": loss,
        "latency": cell["a"] ** 2 + 2 * cell["b"] + 3 * cell["c"],
        "mb": size(cell),
    }


def points(metrics):
    return np.array([(each["loss"], each["latency"]) for each in metrics])


def missed_hypervolume(metrics):
    """Return the share of the true front's hypervolume that is missed, with metrics as ranks."""
    everything = points(map(train, SPACE.cells()))

    def volume(rows):
        ranks = (rows[:, None, :] > everything).mean(axis=1)
        return moocore.hypervolume(ranks, [1, 1])

    return 1 - volume(points(metrics)) / volume(everything)


def test_the_front_of_a_whole_space_is_the_true_one_within_the_limits(tmp_path):
    path, small = tmp_path / "run.jsonl", get_space({"a": [0, 1, 2], "b": [0, 1, 2], "c": [0, 1]})
    search = Search(small, "rs", objectives=BOTH, limits={"mb": (1, 3)}, journal=path)
    search.run(train, 100)
    within = points(train(cell) for cell in small.cells() if 1 <= size(cell) <= 3)
    true = sorted(moocore.filter_dominated(within).tolist())
    for view in (search, read_journal(path), search.snapshot()):
        assert points(trial.metrics for trial in view.front).tolist() == true
        assert sum(map(view.is_within_limits, view.trials)) == len(within)
    assert search.best is search.front[0]
    assert {trial.state for trial in search.trials} == {"complete"}


@pytest.mark.parametrize(("algorithm", "queries", "most"), [("subo", 30, 0.04), ("re", 60, 0.04)])
def test_a_search_covers_the_front(algorithm, queries, most):
    """Random search misses 0.10 or more at 30 trials, and 0.045 or more at 60, on six seeds."""
    search = Search(SPACE, algorithm, objectives=BOTH)
    search.run(train, queries)
    assert missed_hypervolume([trial.metrics for trial in search.front]) < most


def test_a_pareto_tournament_is_won_by_both_ends_and_never_by_a_dominated_cell():
    search = Search(SPACE, "re", objectives=BOTH, limits={"mb": (None, 1)}, tournament=60)
    cells = list(SPACE.cells())[:4]
    for cell, numbers in zip(cells, [(1, 9, 0), (9, 1, 0), (2, 10, 0), (0, 0, 2)], strict=True):
        search.add(cell, dict(zip(["loss", "latency", "mb"], numbers, strict=True)))
    search.ask()
    assert {search.algorithm._tournament_winner() for _ in range(30)} == set(cells[:2])


@pytest.mark.parametrize(
    ("algorithm", "queries"), [("subo", 20), ("ls", 70), ("re", 90), ("suals-wa", 70)]
)
def test_a_search_heads_for_a_limit_that_few_cells_meet(algorithm, queries):
    space = get_space({name: list(range(6)) for name in "abcd"})  # 15 of its 1,296 cells fit.
    search = Search(space, algorithm, objectives={"loss": "minimize"}, limits={"mb": (None, 2)})
    search.run(lambda cell: train(cell) | {"mb": size(cell) + cell["d"]}, queries)
    assert sum(map(search.is_within_limits, search.trials)) >= 4
    assert search.best.metrics["mb"] <= 2


def test_a_result_over_a_limit_ranks_between_those_within_and_failures():
    criteria = Criteria({"loss": "minimize"}, {"mb": (1, 4)})
    best_first = [(1, 4), (1e30, 1), (5, 4.1), (0, 0.5), (0, 9)]
    standings = [criteria.result({"loss": loss, "mb": mb}).standing for loss, mb in best_first]
    assert np.all(np.diff([*standings, Result(FAILED).standing]) < 0)


def test_known_metrics_cost_no_trial_and_are_stored(tmp_path):
    path = tmp_path / "run.jsonl"
    objectives = {"size": "minimize", "loss": "minimize"}
    options = {"limits": {"size": (2, 4)}, "metrics": {"size": size}, "journal": path}
    search = Search(SPACE, objectives=objectives, **options)
    search.run(lambda cell: train(cell)["loss"], 15)
    assert all(2 <= size(trial.cell) == trial.value <= 4 for trial in search.trials)
    assert [trial.cell for trial in read_journal(path).front] == [
        f"a={a} b=0 c=0" for a in (2, 3, 4)
    ]


def test_ranges_with_a_limit_on_an_objective():
    space = {"x": Float(0, 1), "y": Float(0, 1)}
    search = Search(space, objectives=BOTH, limits={"latency": (None, 0.5)})
    search.run(lambda cell: (1 - cell["x"] + cell["y"], cell["x"]), 20)
    assert sum(trial.cell["y"] < 0.05 for trial in search.front) >= 5
    assert max(trial.cell["x"] for trial in search.front) <= 0.5
    assert all(trial.seconds != trial.cell["x"] for trial in search.trials)


def test_seconds_can_be_an_objective_and_have_a_limit():
    objectives = {"loss": "minimize", "seconds": "minimize"}
    search = Search(SPACE, "rs", objectives=objectives, limits={"seconds": (None, 8)})
    for loss, seconds in [(1, 9), (2, 8), (3, 1), (4, 2)]:
        search.tell(search.ask(), loss, seconds)
    assert [trial.value for trial in search.front] == [2, 3]
    with pytest.raises(InputError, match="no number for 'seconds'"):
        search.tell(search.ask(), 1)


def test_a_missing_metric_is_refused_and_one_that_is_not_finite_fails_the_trial():
    search = Search(SPACE, "rs", objectives=BOTH, limits={"mb": (None, 4)})
    trial = search.ask()
    for wrong in [{"loss": 1, "latency": 2}, {"loss": 1, "latency": "slow", "mb": 1}, 1, (1, 2, 3)]:
        with pytest.raises(InputError, match=r"no number for|a value for each"):
            search.tell(trial, wrong)
    search.tell(trial, {"loss": 1, "latency": np.inf, "mb": 1})
    search.tell(search.ask(), np.nan)
    errors = [trial.error for trial in search.trials]
    assert errors == ["its latency was not finite", "its value was not finite"]
    assert (search.best, search.front) == (None, [])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"algorithm": "ls", "objectives": BOTH}, "Local search cannot.*'subo', 'rs', 're'"),
        ({"objectives": dict.fromkeys("vwxyz", "minimize")}, "one to 4"),
        ({"limits": {"mb": 4}}, r"\(least, most\)"),
        ({"limits": {"mb": (4, 1)}}, "nothing can meet"),
        ({"limits": {"mb": (None, None)}}, "open on both sides"),
        ({"metrics": {"size": 3}}, "functions of a cell"),
    ],
)
def test_wrong_criteria_are_refused_before_a_journal_is_made(options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        Search(SPACE, journal=tmp_path / "run.jsonl", **options)
    assert not list(tmp_path.iterdir())


def test_a_users_class_can_take_several_objectives():
    class Mine(Algorithm):
        takes_several_objectives = True

        def choose(self):
            return self.random_cells(1)[0]

    search = Search(SPACE, Mine, objectives=BOTH)
    assert search.run(train, 3) is not None
    assert search.algorithm.goal.objectives == 2


@pytest.mark.parametrize("algorithm", ["subo", "re"])
def test_a_resumed_or_pickled_search_goes_on_as_an_unbroken_one(algorithm, tmp_path):
    options = {
        "objectives": BOTH,
        "limits": {"mb": (None, 9), "s": (2, None)},
        "metrics": {"s": size},
    }
    whole = Search(SPACE, algorithm, **options)
    whole.run(train, 8)
    copied = pickle.loads(pickle.dumps(whole))
    Search(SPACE, algorithm, journal=tmp_path / "run.jsonl", **options).run(train, 8)
    resumed = Search(SPACE, algorithm, journal=tmp_path / "run.jsonl", **options)
    for search in (whole, copied, resumed):
        search.run(train, 13)
        assert [trial.cell for trial in search.trials] == [trial.cell for trial in whole.trials]


def test_limits_may_change_between_runs_but_objectives_may_not(tmp_path, caplog):
    path = shutil.copy(SAMPLE, tmp_path)
    assert [trial.number for trial in read_journal(path).front] == [2, 0]
    options = {"objectives": BOTH, "journal": path, "accept_changes": True}
    search = Search(SPACE, limits={"size": (None, 3)}, metrics={"size": size}, **options)
    assert "All results are kept" in caplog.text
    assert [trial.number for trial in search.front] == [0]
    assert [trial.number for trial in read_journal(path).front] == [0]
    search.run(train, 6)
    assert all(size(trial.cell) <= 3 for trial in search.trials[4:])

    search = Search(SPACE, limits={"watts": (None, 1)}, **options)
    assert "6 results lack a metric" in caplog.text
    assert search.run(lambda cell: train(cell) | {"watts": 1}, 8).number >= 6
    assert len(search.algorithm.values) == 2
    for objectives in [{"loss": "minimize"}, dict(reversed(BOTH.items()))]:
        with pytest.raises(InputError, match="other objectives"):
            Search(SPACE, objectives=objectives, journal=path)


def test_a_cut_off_trial_is_not_offered_again_if_a_new_limit_rules_it_out(tmp_path):
    options = {
        "direction": "maximize",
        "metrics": {"size": size},
        "journal": tmp_path / "run.jsonl",
    }
    assert size(Search(SPACE, "rs", **options).ask().cell) > 1
    assert size(Search(SPACE, "rs", limits={"size": (None, 1)}, **options).ask().cell) <= 1


def test_sharers_see_one_front(tmp_path):
    options = {"objectives": BOTH, "limits": {"mb": (None, 9)}, "journal": tmp_path / "run.jsonl"}
    one, other = (Search(SPACE, name, shared=True, **options) for name in ("subo", "re"))
    for queries in range(1, 9):
        (one if queries % 2 else other).run(train, queries)
    assert [trial.cell for trial in one.front] == [trial.cell for trial in other.front] != []


def follow(search, loss, **metrics):
    """Train a trial whose curve is flat, and return its state. Only step 1 has the metrics."""
    trial = search.ask()
    for step in range(1, 10):
        if search.report(trial, step, {"loss": loss, **(metrics if step == 1 else {})}):
            return trial.state
    search.tell(trial, {"loss": loss, "latency": 5, "mb": 1} | metrics)
    return trial.state


@pytest.mark.parametrize("stopper", ["auto", "median", "halving"])
def test_a_trial_is_stopped_only_in_favour_of_its_rivals(stopper, caplog):
    search = Search(SPACE, objectives=BOTH, limits={"mb": (None, 4)}, steps=9, stopper=stopper)
    for loss in (0.3, 0.2, 0.1):
        assert follow(search, loss, latency=1, mb=5) == "complete"
    for loss in (1.3, 1.2, 1.1):  # The better trials are all over the limit.
        assert follow(search, loss, latency=5, mb=1) == "complete"
    assert follow(search, 9, latency=4, mb=1) == "complete"  # No faster one is within it.
    assert follow(search, 10, latency=6, mb=1) == "stopped"
    assert search.trials[-1].metrics == {"latency": 6, "mb": 1}
    assert not caplog.text
    assert follow(search, 11) == "complete"
    assert "before it has reported latency and mb" in caplog.text


@pytest.mark.parametrize("stopper", ["auto", "median", "halving"])
def test_a_resumed_search_stops_the_same_trials(stopper, tmp_path):
    def steps(cell):
        loss, latency = sum(cell.values()), cell["a"]
        yield from ((loss + cell["b"] / step, latency + step % 2) for step in range(1, 10))

    def lengths(journal, *budgets):
        for queries in budgets:
            options = {"steps": 9, "stopper": stopper, "journal": tmp_path / journal}
            with Search(SPACE, "rs", objectives=BOTH, **options) as search:
                search.run(steps, queries)
        return [len(trial.curve) for trial in search.trials]

    unbroken = lengths("unbroken", 40)
    assert lengths("resumed", 20, 40) == unbroken
    assert min(unbroken[20:]) < max(unbroken[20:])


def test_an_objective_that_still_improves_is_compared_at_the_same_step():
    search = Search(SPACE, "rs", objectives={"loss": "minimize", "f1": "maximize"}, steps=9)
    kinds = iter([(1, 1), (1, 1), (5, 2), (5, 0.5)])

    def steps(cell):
        loss, pace = next(kinds)
        yield from ((loss, pace * step) for step in range(1, 10))

    search.run(steps, 4)
    assert [trial.state for trial in search.trials[2:]] == ["complete", "stopped"]


def suggested(trial):
    return {name: trial.suggest_int(name, 0, 5) for name in "abc"}


def test_the_optuna_sampler_takes_several_directions():
    def objective(trial):
        metrics = train(suggested(trial))
        return -metrics["loss"], metrics["latency"]

    study = optuna.create_study(directions=["maximize", "minimize"], sampler=OptunaSampler())
    study.optimize(objective, 30)
    assert missed_hypervolume([train(trial.params) for trial in study.best_trials]) < 0.06
    study = optuna.create_study(directions=["minimize"] * 2, sampler=OptunaSampler("ls"))
    with pytest.raises(InputError, match="cannot search on several"):
        study.optimize(objective, 1)


@pytest.mark.parametrize("by_function", [True, False])
def test_the_optuna_sampler_keeps_to_constraints(by_function):
    if not (by_function or hasattr(optuna.Trial, "set_constraint")):
        pytest.skip("Optuna 4 has only constraints_func")

    def objective(trial):
        cell = suggested(trial)
        if not by_function:
            trial.set_constraint("size", size(cell) - 2)
        return train(cell)["loss"]

    function = (lambda trial: [size(trial.params) - 2]) if by_function else None
    study = optuna.create_study(sampler=OptunaSampler(constraints_func=function))
    study.optimize(objective, 22)
    assert study.best_params == {"a": 2, "b": 0, "c": 0}
