"""The forms in which a training's result may come back."""

from collections import namedtuple
from datetime import timedelta
from math import isnan
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simnas import InputError, Score, Search, read_journal
from simnas.experiments.function_benchmark import FunctionBenchmark

SPACE = {"x": list(range(9))}
LOSS = {"loss": "minimize"}
BOTH = {"loss": "minimize", "accuracy": "maximize"}


def yields(result):
    def objective(cell):
        yield result

    return objective


def call_as_a_benchmark(search, result):
    benchmark = FunctionBenchmark(search.space, lambda cell: result, direction="minimize")
    benchmark.mean(search.ask().cell)


@pytest.mark.parametrize("pair", [(0.5, 0.875), [0.5, 0.875], np.array([0.5, 0.875])])
@pytest.mark.parametrize(
    "give",
    [
        lambda search, pair: search.run(lambda cell: pair, 3),
        lambda search, pair: search.run(yields(pair), 3),
        lambda search, pair: search.tell(search.ask(), pair),
        lambda search, pair: search.report(search.ask(), 1, pair),
        lambda search, pair: search.add({"x": 1}, pair),
        call_as_a_benchmark,
    ],
)
def test_a_pair_is_refused_with_the_advice_of_a_mapping(give, pair):
    search = Search(SPACE, "rs", direction="minimize")
    with pytest.raises(InputError, match="Give a mapping"):
        give(search, pair)
    assert search.trials == search.earlier == []


def test_a_worker_refuses_a_pair_too():
    with pytest.raises(InputError, match="Give a mapping"):
        Search(SPACE, "rs", direction="minimize").run(lambda cell: (1, 2), 1, timeout=60)


def test_a_score_gives_its_value_and_seconds_wherever_it_is_taken():
    search, score = Search(SPACE, "rs", direction="maximize"), Score(0.9, 0.8, 70)
    search.add({"x": 1}, score)
    search.tell(search.ask(), score)
    search.run(lambda cell: score, 2)
    search.run(yields(score), 3)
    trials = search.earlier + search.trials
    assert [(trial.value, trial.seconds) for trial in trials] == [(0.9, 70)] * 4


@pytest.mark.parametrize(
    "result",
    [
        (0.5, 0.875),
        namedtuple("Result", "accuracy loss")(0.875, 0.5),
        pd.Series({"accuracy": 0.875, "loss": 0.5}),
    ],
)
def test_two_objectives_go_by_their_labels_or_else_by_their_order(result):
    best = Search(SPACE, "rs", objectives=BOTH).run(lambda cell: result, 1)
    assert best.metrics == {"loss": 0.5, "accuracy": 0.875}


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ({"per_class": [0.9, 0.8]}, {"per_class": "[0.9, 0.8]"}),
        ({"matrix": np.eye(2, dtype=int)}, {"matrix": "[[1, 0], [0, 1]]"}),
        ({"parts": (np.float32(1), np.ones(2))}, {"parts": "[1.0, [1.0, 1.0]]"}),
        ({"one": np.array([[3]])}, {"one": 3}),
        ({"logits": np.zeros((5000, 10))}, {"logits": "<ndarray of shape (5000, 10)>"}),
        ({"all": list(range(5000))}, {"all": "<list of 5000 items>"}),
        ({"val": {"f1": 0.7, 3: {"n": 2}}}, {"val.f1": 0.7, "val.3.n": 2}),
        ({"val": {"f1": 1}, "val.f1": 2}, {"val.f1_": 1, "val.f1": 2}),
        ({1: 1, "1": 2, None: 3, "": 4}, {"1_": 1, "1": 2, "None": 3, "unnamed": 4}),
        ({"file": Path("best.pt"), "empty": {}}, {"file": "best.pt", "empty": "{}"}),
        ({"seconds": "3 min"}, {"seconds": "3 min"}),
        ({"seconds": timedelta(minutes=3)}, {}),
    ],
)
@pytest.mark.parametrize("is_yielded", [False, True])
def test_a_metric_of_any_form_is_kept_with_the_result(given, kept, is_yielded, tmp_path):
    result = {"loss": 0.5} | given
    with Search(SPACE, "rs", objectives=LOSS, journal=tmp_path / "journal.jsonl") as search:
        search.run(yields(result) if is_yielded else lambda cell: result, 1)
    journal = read_journal(tmp_path)
    assert journal.best.metrics == {"loss": 0.5} | kept
    assert journal.to_frame()["value"].tolist() == [0.5]


def test_tensors_and_a_mapping_that_holds_itself_are_kept():
    torch = pytest.importorskip("torch")
    loss = torch.tensor(0.5, requires_grad=True)
    result = {"loss": loss, "per_class": torch.ones(2, requires_grad=True), "none": None}
    result["again"] = result
    best = Search(SPACE, "rs", objectives=LOSS).run(lambda cell: result, 1)
    assert (best.value, best.metrics["per_class"]) == (0.5, "[1.0, 1.0]")
    assert isnan(best.metrics["again.none"])


def test_a_list_is_no_objective():
    search = Search(SPACE, "rs", objectives=LOSS)
    with pytest.raises(InputError, match="'loss' must be one number"):
        search.tell(search.ask(), {"loss": [0.5, 0.4]})
