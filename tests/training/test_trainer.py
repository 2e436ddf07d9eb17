"""Training for real, and the command that searches on images."""

import json
from contextlib import closing
from itertools import islice

import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits

from simnas import (
    Classifier,
    ImageData,
    InputError,
    Search,
    Trainer,
    build_network,
    main,
    read_journal,
)
from simnas.support.compatibility import CLASSIFIER
from simnas.support.tensors import load_tensors
from simnas.training.augmentation import cropped_and_flipped, cut_out
from simnas.training.recipes import PRESETS
from simnas.training.trainer import _train_epoch
from tests.spaces.test_sizes import DARTS_V2

CHAIN = "input conv3x3-bn-relu output | 0-1 1-2"
DIGITS = load_digits()


@pytest.fixture(scope="module")
def data():
    return ImageData.from_arrays(DIGITS.images[:400], DIGITS.target[:400])


def stop_at(monkeypatch, count, error=KeyboardInterrupt):
    """Raise in the epoch of that number, counted over all trainings. Return the epochs run."""
    epochs = []

    def counted(*arguments):
        epochs.append(arguments[-1])
        if len(epochs) == count:
            raise error
        _train_epoch(*arguments)

    monkeypatch.setattr("simnas.training.trainer._train_epoch", counted)
    return epochs


def test_a_training_of_few_batches_scores_what_it_has_learnt(data):
    trainer = Trainer(data, epochs=3, width=16)
    assert 3 * trainer.recipe.batches(len(data.train.labels)) < 15
    assert trainer(CHAIN) > 0.3  # With batch norm's running statistics it would guess.


def test_validation_images_on_another_scale_are_refused(data):
    valid = data.valid._replace(pixels=data.valid.pixels * np.float32(255))
    with pytest.raises(InputError, match=r"validation images.*another scale"):
        Trainer(ImageData(data.train, valid, data.test, data.classes, 0))


def test_a_network_must_fit_into_the_jobs_own_memory(data, monkeypatch):
    monkeypatch.setattr("simnas.training.trainer.free_memory", lambda: 1000)
    with pytest.raises(MemoryError, match="lower the width"):
        Trainer(data, device="cpu")(CHAIN)


def test_a_trial_learns_repeatably_and_never_reads_the_test_images(data):
    before = torch.get_rng_state()
    blind = ImageData(data.train, data.valid, None, data.classes, 0)
    accuracies = [Trainer(given, epochs=12)(CHAIN) for given in (data, blind)]
    assert accuracies[0] == accuracies[1] > 0.7
    assert torch.equal(before, torch.get_rng_state())


def test_the_darts_recipe_resumes_exactly(data, tmp_path, monkeypatch):
    monkeypatch.setattr("simnas.training.trainer.SECONDS_BETWEEN_CHECKPOINTS", 0)
    trainer = Trainer(data, "darts", width=6, depth=3, checkpoints=tmp_path)
    whole = trainer.retrain(DARTS_V2, epochs=3)
    epochs = stop_at(monkeypatch, 3)
    with pytest.raises(KeyboardInterrupt):
        trainer.retrain(DARTS_V2, epochs=3)
    resumed = trainer.retrain(DARTS_V2, epochs=3)
    assert epochs == [0, 1, 2, 2]
    assert all(map(torch.equal, whole.state_dict().values(), resumed.state_dict().values()))
    assert not list(tmp_path.iterdir())

    whole.save(tmp_path / "weights")
    assert Classifier.load(tmp_path / "weights").predict(DIGITS.images) == whole.predict(
        DIGITS.images
    )
    weights, _ = load_tensors(tmp_path / "weights", CLASSIFIER, dict)
    plain = build_network(DARTS_V2, 10, width=6, depth=3, channels=1)
    plain.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    assert whole.parameter_count == sum(value.numel() for value in plain.parameters())


def test_each_epoch_is_reported_and_changes_nothing_in_the_training(data):
    trainer = Trainer(data, epochs=3, width=6)
    search = Search("101", "rs", stopper=None)
    best = search.run(trainer.epochs, 1)
    assert [step for step, _ in best.curve] == [1, 2, 3]
    assert best.value == best.curve[-1][1] == trainer(best.cell)


def test_a_checkpoint_outlasts_ctrl_c_between_epochs_but_not_a_stop(data, tmp_path, monkeypatch):
    monkeypatch.setattr("simnas.training.trainer.SECONDS_BETWEEN_CHECKPOINTS", 0)
    trainer = Trainer(data, epochs=4, width=6, checkpoints=tmp_path)
    whole = [(point["step"], point["accuracy"]) for point in trainer.epochs(CHAIN)]
    with pytest.raises(KeyboardInterrupt), closing(trainer.epochs(CHAIN)) as points:
        next(points), next(points)
        raise KeyboardInterrupt
    with closing(trainer.epochs(CHAIN)) as points:
        assert [(point["step"], point["accuracy"]) for point in islice(points, 2)] == whole[1:3]
        assert list(tmp_path.iterdir())
    assert not list(tmp_path.iterdir())


def test_the_darts_augmentation_shifts_by_four_flips_and_cuts_out_sixteen():
    recipe, images = PRESETS["darts"][0], torch.zeros(3000, 1, 32, 32)
    images[:, 0, 10, 6] = 1
    torch.manual_seed(0)
    _, _, rows, columns = cropped_and_flipped(images, recipe).nonzero().T
    assert rows.unique().tolist() == list(range(6, 15))
    assert columns.unique().tolist() == [*range(2, 11), *range(21, 30)]
    holes = (cut_out(torch.ones_like(images), recipe) == 0).sum((1, 2, 3))
    assert (holes.min(), holes.max()) == (8 * 8, 16 * 16)


@pytest.mark.parametrize(
    ("changes", "cause"), [({"rate": 1e30}, "diverged"), ({"width": 100_000}, "GB of memory")]
)
def test_a_training_that_goes_wrong_is_a_failed_trial(data, changes, cause):
    search = Search("101", "rs")
    search.run(Trainer(data, epochs=1, **changes), 2)
    assert [cause in trial.error for trial in search.trials] == [True, True]


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("digits.npz", images=DIGITS.images[:300], labels=DIGITS.target[:300])
    quick = "digits.npz --algorithm rs --trials 3 --epochs 2 --final-epochs 2 --width 6"
    return lambda more="": main(f"images {quick} {more}".split())


def test_the_command_stops_poor_trials_unless_told_not_to(command, monkeypatch, capsys):
    epochs = stop_at(monkeypatch, None)
    assert command("--trials 7 --epochs 4 --stopper halving") == 0
    trials = read_journal("digits-search/journal.jsonl").trials
    stopped = [trial for trial in trials if trial.state == "stopped"]
    assert f"of which {len(stopped)} stopped early" in capsys.readouterr().out
    assert len(epochs) - 2 == sum(len(trial.curve) for trial in trials) < 7 * 4
    assert command("--trials 9 --epochs 4 --stopper none") == 0
    later = read_journal("digits-search/journal.jsonl").trials[7:]
    assert [len(trial.curve) for trial in later] == [4, 4]


def test_ctrl_c_loses_no_trial_and_the_command_resumes(command, tmp_path, monkeypatch, capsys):
    assert command("--out whole") == 0
    assert "Search cost" in capsys.readouterr().out
    epochs = stop_at(monkeypatch, 5)
    assert (command(), command(), command()) == (130, 0, 0)
    assert len(epochs) == 5 + 2 + 2
    for name in ("weights.safetensors", "cell.txt", "cell.png", "result.json"):
        assert (tmp_path / "digits-search" / name).read_bytes() == (
            tmp_path / "whole" / name
        ).read_bytes()

    result = json.loads((tmp_path / "whole/result.json").read_text())["content"]
    accuracy = Classifier.load("whole/weights.safetensors").accuracy(
        ImageData.load("digits.npz").test
    )
    assert f"Test error: {1 - accuracy:.2%}" in capsys.readouterr().out
    assert result["test_error"] == 1 - accuracy


def test_a_full_disk_stops_the_search_and_memory_only_a_trial(command, monkeypatch, capsys):
    stop_at(monkeypatch, 3, OSError(28, "No space left on device"))
    assert command() == 2
    stop_at(monkeypatch, 1, torch.OutOfMemoryError())
    assert command() == 0
    assert "in 3 trials, of which 1 failed" in capsys.readouterr().out


def test_a_budget_of_time_ends_the_search(command, capsys):
    assert command("--trials 1000 --seconds 0.001") == 0
    assert "in 1 trial" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--epochs 3", "a search with epochs = 2"),
        ("--size 12", "other images"),
        ("--space 301", "space = 101"),
        ("--algorithm sub", "unknown algorithm"),
        ("--algorithm cate-ls --space 201 --out other", "101 and 301"),
        ("--device tpu", "no device"),
        ("--rate 1e30 --out other", "all 3 trials failed"),
    ],
)
def test_a_wrong_call_exits_2(command, options, cause, capsys):
    assert (command("--trials 1"), command(options)) == (0, 2)
    assert cause in capsys.readouterr().err.splitlines()[-1]


def test_a_journal_knows_a_trainer_by_its_recipe_and_takes_its_direction(data, tmp_path):
    def run(queries, **changes):
        search = Search({"x": [1, 2, 3]}, "rs", journal=tmp_path / "run.jsonl")
        search.run(FlatTrainer(data, **changes), queries)
        return search

    assert run(1, epochs=2).direction == "maximize"
    assert len(run(2, epochs=2, checkpoints=tmp_path).trials) == 2
    with pytest.raises(InputError, match="another experiment"):
        run(3, epochs=3)


class FlatTrainer(Trainer):
    def __call__(self, cell):
        return 0.5
