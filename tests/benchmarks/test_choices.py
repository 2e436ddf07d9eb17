"""The rule that finds a table's choices, and what it suggests where it refuses."""

import numpy as np
import pandas as pd
import pytest

from simnas import InputError, get_space, load_table
from simnas.commands.suite import read_suite
from tests.benchmarks import made_up_tables as tables
from tests.benchmarks.made_up_tables import CHOICES, GRID, crossed, grid, measured, repeats, sampled
from tests.manual import ROOT


def with_column(frame, at, name, values):
    frame.insert(at, name, values(frame) if callable(values) else values)
    return frame


def noise(frame):
    return np.random.default_rng(5).lognormal(size=len(frame))


def choices_of(frame, **aims):
    return sorted(load_table(frame, **(aims or {"minimize": "loss"})).space.options)


@pytest.mark.parametrize("make", [grid, tables.holes, tables.conditional, repeats, tables.curves])
def test_the_choices_stand_left_of_the_objective(make):
    assert choices_of(make()) == sorted(CHOICES[make])


@pytest.mark.parametrize(
    ("at", "name", "values"),
    [
        (0, "trial", range(36)),
        (0, "User", ["ann", "bo"] * 18),
        (0, "Runtime", noise),
        (0, "machine", "the same"),
        (3, "best_epoch", [3, 4, 5, 6] * 9),
        (3, "train/learning_rate", [0.1, 0.2] * 18),
        (4, "mystery", noise),
        (4, "gpu", ["old", "new"] * 18),
    ],
)
def test_metrics_records_constants_and_columns_on_the_right_are_no_choices(at, name, values):
    assert choices_of(with_column(grid(), at, name, values)) == sorted(GRID)


def test_a_further_objective_is_no_choice_whatever_its_name():
    frame = with_column(grid(), 3, "mystery", noise)
    assert choices_of(frame, minimize=["loss", "mystery"]) == sorted(GRID)


def test_a_size_is_not_taken_for_a_parameter_of_optuna():
    frame = grid().rename(columns={"loss": "value", "seconds": "params_millions"})
    assert choices_of(frame, minimize="value") == sorted(GRID)


@pytest.mark.parametrize(
    ("frame", "cause", "suggested"),
    [
        (sampled(), "lr takes too many values", "lr,dropout,layers"),
        (sampled().head(12), "lr takes too many values", "lr,dropout,layers"),
        (sampled().set_axis([*"abc", "loss", "seconds"], axis=1), "a takes too many", "a,b,c"),
        (with_column(grid(), 3, "mystery", noise), "mystery takes too many", "depth,lr,activation"),
        (repeats().drop(columns="seed"), "lines 2 and 3 agree", "depth,lr,activation"),
        (grid()[["loss", *GRID]], "no column left of loss", "depth,lr,activation"),
        (
            grid()
            .assign(run_id=range(36))
            .rename(columns={"lr": "x"})[["run_id", "depth", "activation", "loss", "x"]],
            "agree in all",
            "depth,activation,x",
        ),
        (
            grid().assign(dropout=[0, 0.5] * 18),
            "dropout is named like a choice",
            "depth,lr,activation,dropout",
        ),
        (measured(crossed(cost=[1, 10], **GRID)), "agree in all", "cost,depth,lr,activation"),
        (
            with_column(grid(), 0, "cost", [1, 10] * 18),
            "cost is named like a metric",
            "depth,lr,activation",
        ),
        (
            with_column(grid(), 3, "footprint", lambda rows: 100 * rows["depth"] + 7),
            "footprint follows from the other choices",
            "depth,lr,activation",
        ),
    ],
)
def test_a_less_certain_table_is_refused_with_choices_that_open_it(frame, cause, suggested):
    with pytest.raises(InputError, match=rf"{cause}.* --choices {suggested} \(choices="):
        load_table(frame, minimize="loss")
    choices = suggested.split(",")
    bench = load_table(frame, minimize="loss", choices=choices)
    assert bench.space.size == len(frame.drop_duplicates(choices))


def test_a_choice_that_a_given_space_lacks_is_refused():
    texts = list(map(str, get_space("201").cells()))[:5]
    frame = measured(crossed(arch=texts, lr=[0.1, 0.2]))
    with pytest.raises(InputError, match="lr seems to be a choice, but the space lacks it"):
        load_table(frame, minimize="loss", space="201")
    assert len(load_table(frame.drop(columns="lr"), minimize="loss", space="201")) == 5


def test_the_example_suites_name_the_choices_that_the_rule_cannot_find(real_data):
    for name in ("early_stopping", "held_out_tables"):
        suite = read_suite(ROOT / f"examples/{name}.toml", real_data / "tables")
        for table in suite.tables.values():
            if "accel" in table.file or "taskset" in table.file or "xgboost" in table.file:
                columns = pd.read_csv(table.file, nrows=1).columns.drop(
                    ["task", "epoch"], errors="ignore"
                )
                assert table.choices == list(
                    columns[: columns.get_loc(table.minimize or table.maximize)]
                )
