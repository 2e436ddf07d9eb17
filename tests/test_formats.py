"""What was stored in a released format still opens. Never write the files in formats/ again."""

import json
import shutil
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits

from simnas import (
    Classifier,
    ImageData,
    InputError,
    Trainer,
    load_encoder,
    main,
)
from simnas.cate.encoder import Encoder
from simnas.cate.presets import PRESETS, Recipe
from simnas.cate.pretraining.loop import Pretrainer
from simnas.commands.image_folder import ImageConditions, Result
from simnas.support import compatibility, documents
from simnas.support.compatibility import CONDITIONS, IMAGE_RESULT
from simnas.support.tensors import load_tensors, save_tensors
from simnas.training.checkpoint_names import checkpoint_names
from simnas.training.latency import Latencies
from simnas.training.recipes import TrainingRecipe
from tests.test_run_all import rows, run
from tests.training.test_trainer import CHAIN, stop_at

VERSION_1 = Path(__file__).parent / "formats" / "1"
DIGITS = load_digits()


def test_runs_of_version_1_are_drawn(tmp_path):
    shutil.copytree(VERSION_1 / "runs", tmp_path / "runs")
    assert run("--redraw", "--out", tmp_path) == 0
    assert [row["valid"] for row in rows(tmp_path / "runs.csv")] == ["0.942870795", "0.943277035"]


def test_a_classifier_of_version_1_scores_as_it_did():
    data = ImageData.from_arrays(DIGITS.images, DIGITS.target)
    conditions = documents.load(VERSION_1 / "conditions.json", CONDITIONS, ImageConditions)
    result = documents.load(VERSION_1 / "result.json", IMAGE_RESULT, Result)
    assert conditions.images == data.digest
    accuracy = Classifier.load(VERSION_1 / "weights.safetensors").accuracy(data.test)
    assert 1 - accuracy == pytest.approx(result.test_error, abs=0.005)


def test_an_encoder_of_version_1_keeps_its_digests_and_vectors():
    path = VERSION_1 / "encoder.safetensors"
    encoder = load_encoder("101", path)
    assert encoder.digest == "3eaa21060730449a"
    assert load_encoder("101", path, readout="last").digest == "1048d25b96114126"
    assert encoder.encode([CHAIN])[0, :3] == pytest.approx([1.26547, -0.90222, 0.76939], abs=1e-4)


def shrink(preset, monkeypatch):
    """Give the preset the model of the sample checkpoints, which keeps their files small."""
    tiny = replace(
        PRESETS[preset],
        cell_blocks=1,
        cross_blocks=1,
        heads=4,
        cell_feed_forward=4,
        cross_feed_forward=4,
        batch=16,
        checked_every=2,
    )
    monkeypatch.setitem(PRESETS, preset, tiny)
    monkeypatch.setattr("simnas.cate.pretraining.transformer.WIDTH", 4)


def finish_pretraining(checkpoint, monkeypatch):
    """Go on with the sample's pre-training."""
    shrink("small", monkeypatch)
    pretrainer = Pretrainer(Recipe("101", "small", 4, "direct", cells="small"), torch.device("cpu"))
    pretrainer.run(checkpoint)
    return pretrainer.progress


def test_a_pretraining_of_version_1_resumes(tmp_path, monkeypatch):
    shutil.copy(VERSION_1 / "pretraining.checkpoint", tmp_path)
    step, steps = Pretrainer._step, []

    def counted(self, number):
        steps.append(number)
        step(self, number)

    monkeypatch.setattr(Pretrainer, "_step", counted)
    progress = finish_pretraining(tmp_path / "pretraining.checkpoint", monkeypatch)
    assert steps == [2, 3]
    # Release 0.1.0 reached this loss without a stop.
    assert progress.best_loss == pytest.approx(1.9875685, abs=1e-5)


def test_a_full_pretraining_of_0_2_0_goes_on_with_the_posters_masks(tmp_path, monkeypatch, capsys):
    shrink("full", monkeypatch)
    shutil.copy(VERSION_1 / "pretraining-full.checkpoint", tmp_path / "mine.checkpoint")
    check, losses = Pretrainer._check, {}

    def noted(self, step):
        losses[step] = check(self, step)
        return losses[step]

    monkeypatch.setattr(Pretrainer, "_check", noted)
    options = "--preset full --cells small --steps 4 --device cpu"
    command = [*options.split(), "--out", str(tmp_path / "mine")]
    assert main(["pretrain", *command]) == 2
    assert "give --mask indirect to go on from it" in capsys.readouterr().err
    assert main(["pretrain", *command, "--mask", "indirect"]) == 0
    # Release 0.2.0 reached this loss without a stop.
    assert losses == {4: pytest.approx(1.9804277, abs=1e-5)}


def skip_with_old_numpy():
    pytest.importorskip("numpy", "2.3", "the sample's name has the last digits of NumPy 2.3's sums")


def finish_training(checkpoints):
    """Go on with the sample's training, which was stopped after the first of its two epochs."""
    skip_with_old_numpy()
    data = ImageData.from_arrays(DIGITS.images[:300], DIGITS.target[:300])
    trainer = Trainer(data, width=5, device="cpu", checkpoints=checkpoints)
    return trainer.retrain("input maxpool3x3 output | 0-1 1-2", epochs=2)


def test_a_training_of_version_1_is_found_and_resumes(tmp_path, monkeypatch):
    checkpoints = shutil.copytree(VERSION_1 / "checkpoints", tmp_path / "checkpoints")
    epochs = stop_at(monkeypatch, None)
    biases = finish_training(checkpoints).network.classifier.bias.tolist()
    assert epochs == [1]
    assert not list(checkpoints.iterdir())
    # Release 0.1.0 reached these weights without a stop.
    assert biases[:3] == pytest.approx([0.151868, 0.213653, -0.214258], abs=1e-4)


def finish_image_search(out):
    """Go on with the sample's search, which was stopped halfway through its second trial."""
    data = out.parent / "digits.npz"
    np.savez(data, images=DIGITS.images[:300], labels=DIGITS.target[:300])
    options = "--algorithm rs --trials 3 --epochs 2 --final-epochs 2 --width 5 --device cpu"
    return main(["images", str(data), "--out", str(out), *options.split()])


def test_an_image_search_of_version_1_resumes(tmp_path, monkeypatch, capsys):
    skip_with_old_numpy()
    out = shutil.copytree(VERSION_1 / "interrupted-search", tmp_path / "search")
    epochs = stop_at(monkeypatch, None)
    assert finish_image_search(out) == 0
    assert epochs == [1, 0, 1, 0, 1]  # They are of the second trial, the third and the retraining.
    assert "in 3 trials\n" in capsys.readouterr().out
    assert not list((out / "checkpoints").iterdir())


def test_an_image_search_with_conditions_of_version_3_knows_its_recipe(tmp_path, capsys):
    (out := tmp_path / "search").mkdir()
    shutil.copy(VERSION_1.parent / "3" / "conditions.json", out)
    shutil.copy(VERSION_1 / "interrupted-search" / "journal.jsonl", out)
    assert finish_image_search(out) == 2
    assert "holds a search with epochs = 1." in capsys.readouterr().err


def test_latencies_of_version_1_are_not_measured_again(monkeypatch):
    monkeypatch.setattr("platform.node", lambda: "sample")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.delattr("simnas.training.latency.measure_latency")
    cell = "input conv1x1-bn-relu conv3x3-bn-relu maxpool3x3 output | 0-1 0-4 1-2 1-3 1-4 2-4 3-4"
    blueprint = replace(Classifier.load(VERSION_1 / "weights.safetensors").blueprint, cell=cell)
    assert Latencies(VERSION_1 / "latencies.json").of(replace(blueprint, width=5, depth=1)) == 0.737


def with_each_field_changed(record):
    """Yield copies of a dataclass, each of which differs from it in one field."""
    for field in fields(record):
        changed = replace(record)
        object.__setattr__(changed, field.name, "another value")
        yield changed


def test_every_setting_counts_in_the_name_of_a_checkpoint():
    blueprint = Classifier.load(VERSION_1 / "weights.safetensors").blueprint
    recipe = TrainingRecipe()
    trainings = [(blueprint, recipe)]
    trainings += [(other, recipe) for other in with_each_field_changed(blueprint)]
    trainings += [(blueprint, other) for other in with_each_field_changed(recipe)]
    names = [checkpoint_names("digest", *training, 0, 100)[0] for training in trainings]
    assert names[0] == "f846f67c0b215087.checkpoint"  # Release 0.3.0 stores it under this name.
    # The pixels' range, mean and deviation follow from the images, which the digest stands for.
    assert names.count(names[0]) == 1 + 3
    assert len(set(names)) == len(trainings) - 3


def test_every_field_counts_in_the_digest_of_an_encoder():
    made = load_encoder("101", VERSION_1 / "encoder.safetensors").pretraining
    recipes = [other for other in with_each_field_changed(made.recipe) if other.space == "101"]
    recipes.append(replace(made.recipe, space="301"))
    variants = [made, *(replace(made, recipe=recipe) for recipe in recipes)]
    variants += [other for other in with_each_field_changed(made) if other.recipe == made.recipe]
    assert len({Encoder({}, variant).digest for variant in variants}) == len(variants)


@pytest.mark.parametrize(
    ("pattern", "file_format", "use"),
    [
        ("encoder.*", compatibility.ENCODER, lambda path, _: load_encoder("101", path)),
        ("weights.*", compatibility.CLASSIFIER, lambda path, _: Classifier.load(path)),
        ("pretraining.*", compatibility.PRETRAINING_CHECKPOINT, finish_pretraining),
        (
            "checkpoints/*",
            compatibility.TRAINING_CHECKPOINT,
            lambda path, _: finish_training(path.parent),
        ),
    ],
)
def test_later_tensors_are_refused_with_the_mend(pattern, file_format, use, tmp_path, monkeypatch):
    (sample,) = VERSION_1.glob(pattern)
    later = file_format._replace(version=file_format.version + 1)
    save_tensors(tmp_path / sample.name, later, *load_tensors(sample, file_format, dict))
    with pytest.raises(InputError, match=r"later simnas.*upgrade"):
        use(tmp_path / sample.name, monkeypatch)


@pytest.mark.parametrize(
    ("name", "file_format"), [("conditions.json", CONDITIONS), ("result.json", IMAGE_RESULT)]
)
def test_a_later_image_search_is_refused_with_the_mend(name, file_format, tmp_path, capsys):
    out = shutil.copytree(VERSION_1 / "interrupted-search", tmp_path / "search")
    shutil.copy(VERSION_1 / "weights.safetensors", out)
    (out / name).write_text(json.dumps({"version": file_format.version + 1, "content": {}}))
    assert finish_image_search(out) == 2
    message = capsys.readouterr().err.splitlines()[-1]
    assert f"{name} was written by a later simnas" in message
    assert "upgrade" in message
