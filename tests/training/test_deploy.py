"""`simnas predict` and `simnas export`, on untrained networks of each kind of cell."""

import csv
import json
import runpy
import zipfile

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image

from simnas import Classifier, main
from simnas.spaces.darts.space import Genotype
from simnas.training import export
from simnas.training.classifier import Blueprint
from tests.manual import ROOT

CLASSES = ["=1+1", "007", "é\x1b[2J"]
PIXELS = np.random.default_rng(0).integers(256, size=(5, 3, 7, 6), dtype=np.uint8)
EDGES = [("dil_conv_3x3", 0), ("max_pool_3x3", 1), ("skip_connect", 0), ("avg_pool_3x3", 2)]
EDGES += [("skip_connect", 2), ("skip_connect", 3)] * 2
# Between them, these have every kind of layer that a network can have.
CELLS = {
    "101": "input conv3x3-bn-relu maxpool3x3 conv1x1-bn-relu output | 0-1 0-4 1-2 1-3 2-4 3-4",
    "201": "|none~0|+|avg_pool_3x3~0|skip_connect~1|+|none~0|none~1|nor_conv_3x3~2|",
    "301": str(Genotype(EDGES, [2, 3, 4, 5], EDGES, [2, 3, 4, 5])),
}


def saved(folder, space="101", scale=1.0):
    """Store a network whose batch norms have seen images, and return it."""
    moments, known = ([120 * scale] * 3, [70 * scale] * 3), (0, 255 * scale)
    depth = 2 if space == "301" else 1
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = Classifier(Blueprint(CELLS[space], CLASSES, (3, 7, 6), 5, depth, *moments, known))
    for _ in range(20):
        model(torch.tensor(PIXELS) * scale)
    model.save(folder / "weights.safetensors")
    return model.eval()


@pytest.mark.parametrize("space", CELLS)
def test_onnxruntime_gives_the_classifiers_answers(space, tmp_path):
    classifier, file = saved(tmp_path, space), tmp_path / "model.onnx"
    assert main(["export", str(tmp_path), str(file)]) == 0
    session = onnxruntime.InferenceSession(file)
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == CLASSES
    for pixels in (PIXELS, PIXELS[:1]):
        (given,) = session.run(None, {"pixels": pixels})
        assert given == pytest.approx(classifier.probabilities(pixels), abs=1e-5)
    assert b"classifier.py" not in file.read_bytes()


def test_the_example_ends_in_a_small_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shorter = "--algorithm rs --trials 1 --epochs 1 --final-epochs 1"
    monkeypatch.setattr("sys.argv", ["example", *shorter.split()])
    runpy.run_path(str(ROOT / "examples/images_to_onnx.py"))
    (expected,) = Classifier.load("small-search").predict("digits/three/3.png")
    assert f"shows a {expected} " in capsys.readouterr().out
    assert (tmp_path / "digits.onnx").stat().st_size <= 64_000


def test_a_program_takes_floats_if_the_training_did(tmp_path, capsys):
    classifier, file = saved(tmp_path, scale=1 / 255), tmp_path / "model.pt2"
    assert main(["export", str(tmp_path), str(file)]) == 0
    assert "float32" in capsys.readouterr().out
    extras, pixels = {"classes": ""}, (PIXELS / 255).astype(np.float32)
    given = torch.export.load(file, extra_files=extras).module()(torch.tensor(pixels))
    assert given.detach().numpy() == pytest.approx(classifier.probabilities(pixels), abs=1e-5)
    assert json.loads(extras["classes"]) == CLASSES
    with zipfile.ZipFile(file) as archive:
        assert not any(b"classifier.py" in archive.read(name) for name in archive.namelist())


def test_a_model_that_fails_its_check_is_not_written(tmp_path, monkeypatch, capsys):
    saved(tmp_path)
    (file := tmp_path / "model.pt2").write_text("earlier")
    monkeypatch.setattr(
        export._Deployed, "forward", lambda self, pixels: self.classifier(pixels * 0.9).softmax(1)
    )
    assert main(["export", str(tmp_path), str(file)]) == 2
    assert "differs from the original" in capsys.readouterr().err
    assert main(["export", str(tmp_path), str(tmp_path / "model.h5")]) == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.pt2", "weights.safetensors"]
    assert file.read_text() == "earlier"


def test_predict_answers_for_what_it_can_read_and_names_the_rest(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    logits = saved(tmp_path)(torch.tensor(PIXELS[:2])).detach()
    (tmp_path / "new/inner").mkdir(parents=True)
    for name, pixels in zip(("=a.png", "new/inner/b.png"), PIXELS, strict=False):
        Image.fromarray(pixels.transpose(1, 2, 0)).save(name)
    for name in ("new/broken.png", "new/notes.txt"):
        (tmp_path / name).write_text("no picture")

    assert main(["predict", ".", "=a.png", "new", "absent.png", "--csv", "out.csv"]) == 2
    said = capsys.readouterr().err
    assert all(name in said for name in ("broken.png", "notes.txt", "2 of the 4"))
    assert "absent.png does not exist" in said
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8").splitlines()))
    assert [row["file"] for row in rows] == ["'=a.png", "new/inner/b.png"]
    assert [row["class"].lstrip("'") for row in rows] == [CLASSES[at] for at in logits.argmax(1)]
    expected = (logits.exp().amax(1) / logits.exp().sum(1)).tolist()
    assert [float(row["probability"]) for row in rows] == pytest.approx(expected, abs=1e-5)

    Image.open("=a.png").save("\x1b[2J.png")
    assert main(["predict", "weights.safetensors", "\x1b[2J.png"]) == 0
    table = capsys.readouterr().out
    assert "\x1b" not in table
    assert f"{expected[0]:.4f}" in table


def test_a_folder_without_weights_is_refused(tmp_path, capsys):
    assert main(["predict", str(tmp_path), "a.png"]) == 2
    assert "has no weights.safetensors" in capsys.readouterr().err
