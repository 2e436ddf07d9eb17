"""Exports of other tools. Optuna and scikit-learn make theirs; the rest have the tools' columns."""

from math import isnan, nan

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.datasets import load_iris
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from simnas import InputError, check_space, compare, load_table
from tests.benchmarks.made_up_tables import GRID, crossed, grid, measured


@pytest.fixture(params=["frame", "file"])
def load(request, tmp_path):
    def load(frame, **options):
        if request.param == "frame":
            return load_table(frame, **options)
        frame.to_csv(tmp_path / "export.csv")
        return load_table(tmp_path / "export.csv", **options)

    return load


def values_of(bench):
    return sorted(bench.mean(cell).value for cell in bench.space.cells())


def optuna_study(prunes):
    optuna = pytest.importorskip("optuna")

    def objective(trial):
        value = trial.suggest_float("x", 0, 1) + trial.suggest_int("n", 1, 3)
        if trial.number == 3:
            raise ArithmeticError
        trial.report(-1, step=1)
        if prunes and trial.number % 5 == 4:
            raise optuna.TrialPruned
        return value

    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    study.optimize(objective, n_trials=20, catch=[ArithmeticError])
    return study


def test_a_study_of_optuna_opens_with_its_failure(load):
    study = optuna_study(prunes=False)
    bench = load(study.trials_dataframe(), minimize="value")
    best = {f"params_{name}": value for name, value in study.best_params.items()}
    assert bench.query(best).value == study.best_value
    assert bench.source.has_seconds
    assert "20 trainings, of which 1 failed" in bench.source.reading


def test_optunas_pruned_and_running_trials_are_no_results(load):
    study = optuna_study(prunes=True)
    study.ask()
    with pytest.raises(InputError, match=r"line 6: state is 'PRUNED'.*--where state=COMPLETE"):
        load(study.trials_dataframe(), minimize="value")
    bench = load(study.trials_dataframe(), minimize="value", where={"state": "COMPLETE"})
    assert (len(bench), values_of(bench)[0]) == (15, study.best_value)
    with pytest.raises(InputError, match="no run has finished"):
        load(study.trials_dataframe(), minimize="value", where={"state": "PRUNED"})


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (DecisionTreeClassifier(random_state=0), {"max_depth": [1, 2, 10, None]}),
        (
            DecisionTreeClassifier(random_state=0),
            [{"max_depth": [1, None]}, {"max_features": [1, None]}],
        ),
        (SVC(), {"class_weight": [None, "balanced"], "C": [0.01, 1]}),
        (SVC(), {"gamma": ["scale", 1e-4, 1e-3, 0.01, 0.1, 10, 100]}),
    ],
)
def test_each_candidate_of_scikit_learn_is_a_cell(load, model, options):
    results = GridSearchCV(model, options, cv=2).fit(*load_iris(return_X_y=True)).cv_results_
    bench = load(pd.DataFrame(results), maximize="mean_test_score")
    assert len(bench) == len(results["params"])
    for params, score in zip(results["params"], results["mean_test_score"], strict=True):
        named = {
            f"param_{name}": "None" if value is None else value for name, value in params.items()
        }
        assert set(bench.space.cell(named)) == set(named)
        assert bench.query(named).value == approx(score)
    check_space(bench.space)


def test_none_lies_above_the_numbers_and_can_be_searched():
    frame = measured(crossed(depth=["10", "2", "None", "5"], width=[8, 16, 32]))
    bench = load_table(frame, minimize="loss")
    assert bench.space.options["depth"] == [2, 5, 10, "None"]
    assert bench.query({"depth": "None", "width": 8}).value == frame["loss"][6]
    runs = compare(bench, ["subo"], queries=12, seeds=1, jobs=1).runs
    assert runs["value"].tolist() == [frame["loss"].min()]


def test_candidates_that_scikit_learns_halving_dropped_are_no_results(load):
    search = HalvingGridSearchCV(SVC(), {"C": np.logspace(-2, 2, 9)}, cv=2, random_state=0)
    frame = pd.DataFrame(search.fit(*load_iris(return_X_y=True)).cv_results_)
    most = search.n_resources_[-1]
    with pytest.raises(InputError, match=f"--where n_resources={most}"):
        load(frame, maximize="mean_test_score")
    bench = load(frame, maximize="mean_test_score", where={"n_resources": most})
    assert len(bench) == search.n_candidates_[-1]


def ray_results(iterations):
    columns = {"done": False, "training_iteration": iterations, "trial_id": list("abcdef")}
    configs = {"config/lr": np.logspace(-4, -1, 6), "config/random_state": range(6)}
    return pd.DataFrame({"loss": np.arange(6) / 8, **columns, **configs})


def test_trials_that_ray_tune_stopped_are_no_results(load):
    frame = ray_results([1, 10, 3, 10, 1, 10])
    with pytest.raises(InputError, match=r"iteration 1 to 10.*--where training_iteration=10"):
        load(frame, minimize="loss")
    bench = load(frame, minimize="loss", where={"training_iteration": 10})
    assert (list(bench.space.options), values_of(bench)) == (["config/lr"], [1 / 8, 3 / 8, 5 / 8])


def test_ray_tunes_short_curves_are_no_results(load):
    frame = measured(crossed(trial_id=list("abc"), training_iteration=range(1, 5)))
    frame = frame.assign(**{"config/lr": [0.1] * 8 + [0.2] * 4})
    assert len(load(frame, minimize="loss")) == 2
    with pytest.raises(InputError, match="training_iteration 2 to 4"):
        load(frame.drop([2, 3]), minimize="loss")


def test_runs_may_differ_in_length_by_a_choice_or_by_the_users_word(load):
    frame = ray_results([5, 10] * 3)
    assert len(load(frame.assign(**{"config/epochs": [5, 10] * 3}), minimize="loss")) == 6
    assert len(load(frame, minimize="loss", step="training_iteration")) == 6


@pytest.mark.parametrize("counter", ["epoch", "_step", "train/epoch", "metrics.epoch"])
def test_a_single_row_of_a_shorter_run_is_no_result(load, counter):
    with pytest.raises(InputError, match=f"end at {counter} 2 to 9"):
        load(grid().assign(**{counter: [9, 9, 2] * 12}), minimize="loss")


def test_mlflows_runs_open_without_the_killed_ones(load):
    frame = pd.DataFrame(
        {
            "run_id": list("abcd"),
            "status": ["FINISHED", "FINISHED", "KILLED", "FINISHED"],
            "metrics.loss": [0.5, 0.25, 0.125, 0.75],
            "params.max_depth": ["3", "None", "5", None],
            "params.model": ["tree", "tree", "tree", "linear"],
            "tags.mlflow.user": ["ann", "bo"] * 2,
        }
    )
    with pytest.raises(InputError, match="--where status=FINISHED"):
        load(frame, minimize="metrics.loss")
    bench = load(frame, minimize="metrics.loss", where={"status": "FINISHED"})
    depths = {bench.mean(cell).value: cell.get("params.max_depth") for cell in bench.space.cells()}
    assert depths == {0.5: 3, 0.25: "None", 0.75: None}
    with pytest.raises(InputError, match=r"2 values of params\.dataset"):
        load(frame.assign(**{"params.dataset": list("xyxy")}), minimize="metrics.loss")


WEIGHTS_AND_BIASES = {
    "Name": [f"run-{number}" for number in range(36)],
    "State": "finished",
    "Notes": "-",
    "User": ["ann", "bo"] * 18,
    "Tags": ["", "draft", "paper"] * 12,
    "Created": ["2024-03-01T10:00:00.000Z", "2024-03-01T10:20:00.000Z"] * 18,
    "Runtime": range(300, 336),
    "Sweep": ["k3", "p7"] * 18,
}
MLFLOW_PAGE = {
    "Start Time": [f"2024-03-01 10:{number:02}:00" for number in range(36)],
    "Duration": ["1.2min", "58.0s"] * 18,
    "Run ID": [f"f{number}" for number in range(36)],
    "Source Type": "LOCAL",
    "Source Name": ["train.py", "again.py"] * 18,
    "Status": "FINISHED",
}


@pytest.mark.parametrize("records", [WEIGHTS_AND_BIASES, MLFLOW_PAGE])
def test_the_records_of_an_export_without_marks_are_no_choices(load, records):
    frame = pd.DataFrame(records).join(grid())
    assert list(load(frame, minimize="loss").space.options) == list(GRID)
    with pytest.raises(InputError, match="--choices depth,lr,activation "):
        load(frame.assign(lr=np.logspace(-5, -1, 36)), minimize="loss")


@pytest.mark.parametrize(
    ("column", "finished", "unfinished"),
    [
        ("State", "finished", "killed"),
        ("State", "finished", "crashed"),
        ("state", "TrialState.COMPLETE", "TrialState.PRUNED"),
        ("trial_status", "TERMINATED", "ERROR"),
        ("status", "done", None),
        ("status", "fertig", "abgebrochen"),
        ("status", 0, 137),
        ("outcome", "success", "timeout"),
        ("finished", True, False),
        ("is_pruned", 0, 1),
    ],
)
def test_an_unfinished_run_is_refused_however_it_is_spelt(load, column, finished, unfinished):
    frame = grid()
    frame.insert(0, column, [finished, finished, finished, unfinished] * 9)
    for choices in (None, list(GRID)):
        with pytest.raises(InputError, match=f"{column} is .* --where {column}="):
            load(frame, minimize="loss", choices=choices)
    bench = load(frame, minimize="loss", where={column: finished})
    assert values_of(bench) == sorted(frame["loss"].drop(range(3, 36, 4)))


def test_a_curve_is_judged_by_the_state_in_its_last_row(load):
    frame = measured(crossed(**GRID, epoch=[1, 2])).assign(status=["running", "finished"] * 36)
    assert len(load(frame, minimize="loss")) == 36
    with pytest.raises(InputError, match="line 72: status is 'running'"):
        load(frame.iloc[:-1], minimize="loss", step="epoch")


def test_a_failed_run_without_a_value_is_a_failed_training(load):
    frame = grid().assign(State="finished")
    frame.loc[0, ["State", "loss"]] = "crashed", nan
    first = {name: options[0] for name, options in GRID.items()}
    assert isnan(load(frame, minimize="loss").query(first).value)
