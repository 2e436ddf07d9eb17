"""Limits, fronts and varied settings in `simnas images`. Trials and timings are made up."""

import csv
import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_digits

from simnas import Classifier, Trainer, build_network, main, read_journal
from simnas.commands import image_folder
from simnas.search.scheduling import scheduler
from simnas.training import latency, zero_cost
from tests.search.executors.kinds import wait_until

FORMATS = Path(__file__).parent.parent / "formats"


def convolutions(cell):
    return str(cell).count("conv")


def parameters(cell, width):
    network = build_network(str(cell), 10, width=width, depth=1, channels=1)
    return sum(parameter.numel() for parameter in network.parameters())


def trials():
    return read_journal("out/journal.jsonl").trials


@pytest.fixture
def measured(monkeypatch):
    """The blueprints that were timed. Each convolution of a cell takes a millisecond."""
    blueprints = []

    def measure(blueprint):
        blueprints.append(blueprint)
        return 1.0 + convolutions(blueprint.cell)

    monkeypatch.setattr(latency, "measure_latency", measure)
    return blueprints


@pytest.fixture
def command(tmp_path, monkeypatch, measured):
    def epochs(self, cell, **changes):
        for step in range(1, self.recipe.epochs + 1):
            accuracy = convolutions(cell) / 10 + len(str(cell)) / 1e4
            yield {"step": step, "accuracy": accuracy, "seconds": 1.0}

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Trainer, "epochs", epochs)
    monkeypatch.setattr(image_folder, "draw_cell", lambda *_: None)
    digits = load_digits()
    np.savez("digits.npz", images=digits.images[:300], labels=digits.target[:300])
    quick = "digits.npz --out out --space 201 --trials 12 --epochs 1 --final-epochs 1 --device cpu"
    return lambda more: main(shlex.split(f"images {quick} {more}"))


def test_a_hint_leads_to_cells_like_an_earlier_searchs_best(command):
    assert command("--width 5") == 0
    assert command("--width 5 --out second --trials 1 --hint out/journal.jsonl") == 0
    (hinted,) = read_journal("second/journal.jsonl").trials
    assert convolutions(hinted.cell) > convolutions(trials()[0].cell)


def test_the_report_is_refreshed_during_the_search(command, monkeypatch):
    made_up, report, seen = Trainer.epochs, Path("out/report.html"), []

    def epochs(self, cell):
        if any(trial.state == "complete" for trial in trials()):
            wait_until(lambda: report.exists() and "1 complete" in report.read_text("utf-8"))
            seen.append(cell)
        yield from made_up(self, cell)

    monkeypatch.setattr(Trainer, "epochs", epochs)
    assert command("--width 5 --algorithm rs --trials 2") == 0
    assert len(seen) == 1
    assert "2 complete" in report.read_text("utf-8")


def test_a_name_that_merely_starts_with_a_tilde_is_no_home_folder(command):
    shutil.copy("digits.npz", "~digits.npz")
    assert len(Trainer("~digits.npz", checkpoints="~checkpoints").data.classes) == 10


def test_a_limit_holds_for_the_final_network_and_may_change(command):
    assert command("--width 5 --final-width 8 --limit params<=26000") == 0
    sizes = [parameters(trial.cell, 8) for trial in trials()]
    assert len(sizes) == 12
    assert min(sizes) < 22_000 < Classifier.load("out").parameter_count <= max(sizes) <= 26_000
    assert command("--width 5 --final-width 8 --limit params<=22000") == 0
    assert len(trials()) == 12
    assert Classifier.load("out").parameter_count <= 22_000
    assert command("--width 5 --final-width 8 --trials 16") == 0
    assert Classifier.load("out").parameter_count > 22_000
    assert max(parameters(trial.cell, 8) for trial in trials()) > 26_000


def test_a_limit_may_be_added_to_a_search_without_one(command):
    assert command("--width 5") == command("--width 5 --limit latency<=3 --trials 14") == 0
    counts = [convolutions(trial.cell) for trial in trials()]
    assert convolutions(Path("out/cell.txt").read_text()) == max(n for n in counts if n <= 2)
    assert max(counts[12:]) <= 2 < max(counts)


@pytest.mark.parametrize("algorithm", ["subo", "re"])
def test_a_slow_network_costs_no_trial_and_is_measured_once(command, measured, algorithm):
    options = f"--width 5 --final-width 6 --limit latency<=3 --algorithm {algorithm}"
    assert (command(f"{options} --trials 6"), command(options)) == (0, 0)
    assert [trial.state for trial in trials()] == ["complete"] * 12
    assert max(convolutions(trial.cell) for trial in trials()) == 2
    assert 12 < len(measured) == len({blueprint.cell for blueprint in measured}) < 100
    assert {blueprint.width for blueprint in measured} == {6}


def test_the_front_has_the_trials_that_none_beats(command):
    assert command("--width 5 --front latency") == 0
    points = {trial.number: (trial.value, -convolutions(trial.cell)) for trial in trials()}
    unbeaten = {
        point
        for point in points.values()
        if not any(
            other != point and min(np.subtract(other, point)) >= 0 for other in points.values()
        )
    }
    rows = list(csv.DictReader(Path("out/front.csv").read_text().splitlines()))
    assert len(rows) > 1
    assert {points[int(row["trial"])] for row in rows} == unbeaten
    assert command("--width 5") == command("--width 5 --front latency --final-width 6") == 2


def test_the_final_network_has_the_best_trials_settings(command):
    assert command("--vary width=5..9 --vary rate --front params --limit params<=20000") == 0
    best = max(trials(), key=lambda trial: trial.value)
    recipe = json.loads(Path("out/result.json").read_text())["content"]["recipe"]
    assert f"width={recipe['width']}" in str(best.cell)
    assert f"rate={recipe['rate']}" in str(best.cell)
    assert Classifier.load("out").parameter_count == best.metrics["params"] <= 20_000


def test_hints_reach_the_algorithm(command, monkeypatch, caplog):
    scored = []
    monkeypatch.setitem(zero_cost.SCORES, "synflow", lambda cell: scored.append(cell) or 1.0)
    assert command("--width 5 --out earlier") == 0
    assert command("--vary width=5..6 --hint synflow") == 0
    assert all(any(str(cell) in str(trial.cell) for cell in scored) for trial in trials())
    assert command("--width 5 --hint earlier --trials 2 --out later") == 0
    assert not caplog.records


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--limit params<=100", "the nearest has params = 73,018"),
        ("--limit latency<=0.5 --algorithm rs", "no network was found with latency<=0.5"),
        ("--limit watts<=3", "unknown cost"),
        ("--hint synflo", "neither synflow, naswot nor"),
        ("--front accuracy", "unknown cost"),
        ("--vary width --final-width 8", "--final-width fixes"),
        ("--vary width=9..6", "from a lower number"),
        ("--vary depth=2", "write --vary depth=1..3"),
    ],
)
def test_a_goal_that_cannot_be_met_is_refused(command, options, cause, capsys, monkeypatch):
    monkeypatch.setattr(scheduler, "MOST_REFUSALS", 10)
    assert command(options) == 2
    assert cause in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize(("version", "stops"), [("1/interrupted-search", False), ("2", True)])
def test_a_folder_of_release_0_1_0_stops_no_trial(command, version, stops):
    Path("out").mkdir()
    stored = (FORMATS / version / "conditions.json").read_text()
    Path("out/conditions.json").write_text(stored.replace('"epochs":2', '"epochs":10'))
    assert command("--space 101 --algorithm rs --epochs 10 --width 5") == 0
    assert any(trial.state == "stopped" for trial in trials()) == stops
