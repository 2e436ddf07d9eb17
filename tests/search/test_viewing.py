"""`to_frame`, and `importance` on objectives with a planted answer."""

import shutil
from math import log10
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

from simnas import Float, InputError, Int, Search, get_space, read_journal
from simnas.reports.search_page.outlook import outlook

SPACE = {
    "idle": Float(0, 1),
    "rate": Float(1e-5, 1e-1, log=True),
    "kind": ["sgd", "adam"],
    "momentum": Float(0, 1, when={"kind": ["sgd"]}),
    "depth": Int(1, 8),
}


def test_a_journal_gives_the_same_typed_frame_and_no_name_is_lost(tmp_path):
    space = {
        "state": ["1", "2"],
        "parameter_state": [True, False],
        "loss": Int(1, 9, when={"state": ["1"]}),
    }
    with Search(space, "rs", objectives={"loss": "minimize"}, journal=tmp_path / "j") as search:
        search.run(lambda cell: {"loss": 0.5, "number": 7}, queries=20)
        frame = search.to_frame()
        pd.testing.assert_frame_equal(frame, read_journal(tmp_path / "j").to_frame())
    cells = [trial.cell for trial in search.trials]
    assert frame["parameter_parameter_state"].tolist() == [cell["state"] for cell in cells]
    assert frame["parameter_state"].tolist() == [cell["parameter_state"] for cell in cells]
    assert frame["loss"].dtype == "Int64"
    assert frame["loss"].tolist() == [cell.get("loss", pd.NA) for cell in cells]
    others = frame[["state", "value", "metric_loss", "metric_number"]].drop_duplicates()
    assert others.values.tolist() == [["complete", 0.5, 0.5, 7]]


def test_the_trials_of_a_killed_search_are_not_under_way(tmp_path, monkeypatch):
    def under_way(folder):
        return outlook(read_journal(folder).snapshot(), None)["Under way"]

    living, killed = tmp_path / "living", tmp_path / "killed"
    with Search(SPACE, "rs", direction="minimize", journal=living / "journal.jsonl") as search:
        search.ask()
        # A kill leaves the files as they are at this moment, and nobody holds their locks.
        shutil.copytree(living, killed, copy_function=lambda _, copy: Path(copy).touch())
        shutil.copy(living / "journal.jsonl", killed)
        assert under_way(living) == "Trial 0."
    assert under_way(killed) == "Nothing. Cut off, and waiting to be trained again: 1."
    # Here a free lock says nothing about a search on another host.
    mount = SimpleNamespace(mountpoint=str(tmp_path.resolve()), fstype="nfs", opts="rw,nolock")
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [mount])
    assert under_way(killed) == "Trial 0."


def test_shares_are_those_of_the_variance_despite_failures_and_outliers():
    rng = np.random.default_rng(0)

    def objective(cell):
        # The variances are 4/3 from the rate and 1/4 from the kind, or 84% and 16%.
        value = log10(cell["rate"]) + (cell["kind"] == "sgd")
        return rng.choice([value, np.nan, 1e9], p=[0.92, 0.05, 0.03])

    search = Search(SPACE, "rs", direction="minimize")
    search.run(objective, queries=200)
    shares = search.importance()
    assert list(shares)[:2] == ["rate", "kind"]
    assert shares["rate"] == pytest.approx(0.84, abs=0.2)
    assert sum(shares.values()) == pytest.approx(1)


def test_a_crowd_at_the_optimum_does_not_hide_what_matters():
    rng, search = (
        np.random.default_rng(0),
        Search({name: Float(0, 1) for name in "abc"}, "rs", direction="maximize"),
    )
    for count in range(200):
        a, b, c = rng.random(3) * (1 if count < 20 else np.array([0.001, 0.3, 1]))
        search.add({"a": a, "b": b, "c": c}, -3 * a - b)
    assert search.importance() == pytest.approx({"a": 0.9, "b": 0.1, "c": 0}, abs=0.08)


def test_a_short_default_search_of_a_bowl_shows_what_matters():
    search = Search({name: Float(0, 1) for name in "abcd"}, direction="minimize")
    search.run(lambda cell: 10 * (cell["a"] - 0.3) ** 2 + 3 * (cell["b"] - 0.6) ** 2, queries=30)
    shares = search.importance()
    assert list(shares)[:2] == ["a", "b"]
    assert shares["c"] + shares["d"] < 0.03


def test_a_planted_path_is_found_from_the_journal(tmp_path):
    def objective(cell):
        names, edges, last = cell.operations, cell.edges, len(cell.operations) - 1
        return sum(
            (names[a][:7], names[b][:7]) == ("conv3x3", "conv1x1")
            for a, b in edges
            if (0, a) in edges and (b, last) in edges
        )

    with Search(get_space("101"), "rs", journal=tmp_path / "j") as search:
        search.run(objective, queries=150)
    name, share = next(iter(read_journal(tmp_path / "j").importance().items()))
    assert (name, share > 0.7) == ("path conv3x3 → conv1x1", True)


def test_too_few_results_are_refused_and_noise_is_flagged(caplog):
    rng, search = np.random.default_rng(0), Search(SPACE, "rs", direction="maximize")
    with pytest.raises(InputError, match="needs 10 results"):
        search.importance()
    for seed in range(5):
        search = Search(SPACE, "rs", direction="maximize", seed=seed)
        search.run(lambda cell: rng.random(), queries=40)
        search.importance()
    assert caplog.text.count("may be chance") >= 4  # One search of noise in about twenty passes.
