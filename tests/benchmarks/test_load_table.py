"""`load_table`, compared with what pandas makes of the same rows."""

import pickle
from math import inf, isnan, nan

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from simnas import InputError, get_space, load_table
from tests.benchmarks.made_up_tables import CHOICES, GRID, crossed, curves, grid, measured, repeats

FIRST = {"depth": 1, "lr": 1e-4, "activation": "relu"}


def assert_agrees_with_pandas(bench, frame, choices, objective):
    """The cells are the distinct choices, and their means are those of the curves' ends."""
    assert sorted(bench.space.options) == sorted(choices)
    if "epoch" in frame:
        training = [*choices, "seed"] if "seed" in frame else choices
        frame = frame.sort_values("epoch").drop_duplicates(training, keep="last")
    finite = frame.assign(**{objective: frame[objective].replace([inf, -inf], nan)})
    means = finite.groupby(choices, dropna=False, as_index=False)[objective].mean()
    assert bench.space.size == len(means)
    means = means.sample(min(len(means), 200), random_state=0)
    cells = [bench.space.cell(row) for row in means[choices].to_dict("records")]
    assert bench.means(cells)[:, 0] == approx(means[objective].to_numpy(), nan_ok=True)


@pytest.mark.parametrize("make", CHOICES)
def test_each_kind_of_table_opens_alike_from_a_frame_and_a_file(make, tmp_path):
    frame = make()
    frame.to_csv(tmp_path / "mine.csv.gz", index=False)
    from_frame = load_table(frame, minimize="loss", choices=CHOICES[make])
    from_file = load_table(tmp_path / "mine.csv.gz", minimize="loss", choices=CHOICES[make])
    assert_agrees_with_pandas(from_file, frame, CHOICES[make], "loss")
    assert from_frame.source.digest == from_file.source.digest
    assert (from_file.name, from_file.source.label) == ("mine", "the table mine")


@pytest.mark.parametrize("make", CHOICES)
def test_the_order_of_rows_does_not_matter(make):
    shuffled = make().sample(frac=1, random_state=1)
    tables = [
        load_table(rows, minimize="loss", choices=CHOICES[make]) for rows in (make(), shuffled)
    ]
    assert tables[0].source.digest == tables[1].source.digest


def test_the_reading_names_each_columns_role():
    frame = curves().assign(test_loss=lambda rows: rows["loss"] + 1, host="a")
    assert load_table(frame, minimize="loss").source.reading == (
        "It has 36 cells and 72 trainings, of which 0 failed; choices: depth, lr, activation; "
        "repeats: seed; step: epoch; objective: loss; test: test_loss; not used: host."
    )


@pytest.mark.parametrize("marked", [True, False])
def test_a_query_draws_all_metrics_of_one_repeat(marked):
    frame = repeats() if marked else repeats().drop(columns="seed")
    rows = frame.head(3)
    bench = load_table(frame, minimize="loss", choices=list(GRID), seed=0)
    scores = [bench.query(FIRST) for _ in range(50)]
    assert {(score.value, score.seconds) for score in scores} == set(
        zip(rows["loss"], rows["seconds"], strict=True)
    )
    assert all(score.metrics == {"loss": score.value, "seconds": score.seconds} for score in scores)
    again = load_table(frame, minimize="loss", choices=list(GRID), seed=0)
    assert [again.query(FIRST) for _ in range(50)] == scores
    steady = load_table(frame, minimize="loss", choices=list(GRID), noise_free=True)
    assert steady.query(FIRST).value == approx(rows["loss"].mean())


@pytest.mark.parametrize("scale", [1e-15, 1, 1e9])
@pytest.mark.parametrize("direction", ["minimize", "maximize"])
def test_a_metric_keeps_its_unit_and_ranks_in_either_direction(direction, scale):
    frame = grid().assign(loss=lambda rows: scale * rows["loss"])
    bench = load_table(frame, **{direction: "loss"})
    cells = [bench.space.cell(row) for row in frame[list(GRID)].to_dict("records")]
    assert [bench.query(cell).value for cell in cells] == frame["loss"].tolist()
    expected = frame["loss"].rank(ascending=direction == "minimize")
    assert bench.ranks(cells).tolist() == expected.tolist()


@pytest.mark.parametrize("failure", [nan, inf, -inf])
def test_a_blank_or_infinite_value_is_a_failed_training(failure):
    frame = grid()
    frame.loc[0, "loss"] = failure
    bench = load_table(frame, minimize="loss")
    assert isnan(bench.query(FIRST).value)
    assert bench.ranks([bench.space.cell(FIRST)]) == [len(frame)]
    assert "of which 1 failed" in bench.source.reading


def test_a_curve_that_diverges_has_failed():
    frame = measured(crossed(**GRID, epoch=[1, 2]))
    frame.loc[1, "loss"] = nan
    assert isnan(load_table(frame, minimize="loss").query(FIRST).value)


def test_where_picks_one_task_and_a_mixture_is_refused():
    frame = measured(crossed(task=["heart", "spam"], **GRID))
    bench = load_table(frame, minimize="loss", where={"task": "spam"})
    assert_agrees_with_pandas(bench, frame[frame["task"] == "spam"], list(GRID), "loss")
    assert bench.source.label == "a table, task=spam"
    with pytest.raises(InputError, match="--where task=VALUE"):
        load_table(frame, minimize="loss")


def test_a_table_is_read_in_a_given_space_by_its_choices_or_its_texts():
    space = get_space("201")
    cells = list(space.cells())[::300]
    losses = np.arange(len(cells)) / 7
    edges = pd.DataFrame(map(dict, cells)).rename(columns=lambda e: f"edge_{e.replace('-', '_')}")
    for frame in (edges, pd.DataFrame({"arch": map(str, cells)})):
        bench = load_table(frame.assign(loss=losses), minimize="loss", space="201")
        bench = pickle.loads(pickle.dumps(bench))
        assert [bench.query(cell).value for cell in cells] == losses.tolist()
        assert (bench.space.feature_table(cells) == space.feature_table(cells)).all()
    with pytest.raises(InputError, match="needs columns for 0-1"):
        load_table(edges.drop(columns="edge_0_1").assign(loss=losses), minimize="loss", space="201")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"minimize": None}, "--minimize or to --maximize"),
        ({"maximize": "loss"}, "named twice as an objective"),
        ({"minimize": "los"}, "unknown column"),
        ({"minimize": "activation"}, "line 2.*activation"),
        ({"choices": ["depth", "loss"]}, "loss is named twice"),
        ({"choices": []}, "name one choice"),
        ({"where": {"depth": 3}}, "there are 1, 2, 4, 16"),
        ({"where": "depth=1"}, "as a dict"),
        ({"dataset": "cifar10"}, "no data sets"),
        ({"seed": -1}, "whole number"),
        ({"data": "absent.csv"}, "Check the path"),
        ({"data": "NATS-absent-simple", "dataset": "cifar10"}, "Check the path"),
        ({"data": [1]}, "give a DataFrame"),
        ({"data": grid().assign(loss=inf)}, "no training has a finite loss"),
        (
            {"data": pd.concat([curves(), curves().head(1)]), "choices": list(GRID)},
            "same choices and epoch",
        ),
    ],
)
def test_a_wrong_request_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        load_table(**{"data": grid(), "minimize": "loss", **arguments})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Total,,,99.5,100.5", "line 38 is a row of totals"),
        ("1,0.1,ReLU,1.5,2.5", "line 38.*spell them alike"),
        ("1,0.1,relu.,1.5,2.5", "line 38.*spell them alike"),
        ("1,0.1,\x1b[1mrelu\x1b[0m,1.5,2.5", "line 38.*spell them alike"),
        ("1,0.1,relu\x00,1.5,2.5", "line 38.*spell them alike"),
        ("1,0.1,relu,oops,2.5", "line 38.*oops"),
        ("1,0.1 approx,relu,1.5,2.5", "line 38.*among numbers"),
        ("1,#REF!,relu,1.5,2.5", "line 38: lr is '#REF!'"),
        (",,,1.5,2.5", "line 38 has none of the choices"),
    ],
)
def test_a_row_that_is_no_training_is_named(row, message, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text(f"{grid().to_csv(index=False)}{row}\n")
    with pytest.raises(InputError, match=message):
        load_table(path, minimize="loss")


@pytest.mark.parametrize(
    "style", [{"sep": ";", "decimal": ","}, {"sep": "\t", "encoding": "utf-16"}, {"index": True}]
)
def test_a_file_as_spreadsheets_save_it_gives_the_same_table(style, tmp_path):
    grid().to_csv(tmp_path / "mine.csv", **{"index": False, **style})
    saved = load_table(tmp_path / "mine.csv", minimize="loss")
    assert saved.source.digest == load_table(grid(), minimize="loss").source.digest


# One table of each family, with its objective and its last choice. Choices come first in them.
REAL = {
    "accel_nasbench": ("valid", "block6_se"),
    "curves_naap440_cifar10": ("test", "layer4_residual"),
    "curves_resnet_tinyimagenet": ("valid", "lr_step"),
    "fcnet_protein_structure": ("loss", "n_units_2"),
    "hpobench_mlp_vehicle": ("valid", "width"),
    "nas_bench_graph_cora": ("valid", "op4"),
    "nb201_hardware_cifar100": ("latency_edgetpu", "edge_2_3"),
    "nb201_zero_cost_cifar10": ("valid", "edge_2_3"),
    "nmt_lora_curves_fr_en": ("bleu", "learning_rate"),
    "nmt_sw_en": ("bleu", "learning_rate"),
    "taskset_imdb_patch32_gru128_bs128": ("loss", "exponential_decay"),
    "transnas_macro_normal": ("valid", "module6"),
    "transnas_micro_jigsaw": ("valid", "edge_2_3"),
    "xgboost_10_tasks": ("loss", "max_depth_index"),
}


@pytest.mark.parametrize("name", REAL)
def test_a_real_table_agrees_with_pandas(name, real_data):
    (objective, last_choice), path = REAL[name], real_data / f"tables/{name}.csv.gz"
    frame, where = pd.read_csv(path), None
    if "task" in frame:
        frame, where = frame[frame.pop("task") == "heart"], {"task": "heart"}
    choices = [column for column in frame.loc[:, :last_choice] if column != "arch_id"]
    given = choices if name.startswith(("accel", "taskset", "xgboost")) else None
    bench = load_table(path, minimize=objective, where=where, choices=given)
    assert_agrees_with_pandas(bench, frame, choices, objective)


def test_a_file_whose_name_starts_with_a_tilde_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~runs.csv").write_text("depth,loss\n1,0.5\n2,0.25\n")
    table = load_table("~runs.csv", minimize="loss", choices=["depth"])
    assert table.mean(table.space.cell({"depth": 2})).value == 0.25


def test_the_space_may_be_a_dict_of_parameters():
    frame = pd.DataFrame({"cell": ["depth=1", "depth=2"], "loss": [0.5, 0.25]})
    table = pickle.loads(pickle.dumps(load_table(frame, minimize="loss", space={"depth": [1, 2]})))
    assert table.mean(table.space.cell({"depth": 2})).value == 0.25
