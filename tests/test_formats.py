"""What was stored in a released format still opens. Never write the files in formats/ again."""

import shutil
from pathlib import Path

import pytest
from sklearn.datasets import load_digits

from simnas import Classifier, ImageData, InputError
from simnas.commands.search_and_retrain import Conditions, Result
from simnas.support import documents as stored
from simnas.support.compatibility import IMAGE_CONDITIONS, IMAGE_RESULT
from tests.test_run_all import rows, run

VERSION_1 = Path(__file__).parent / "formats" / "1"


def test_runs_of_version_1_are_drawn(tmp_path):
    shutil.copytree(VERSION_1 / "runs", tmp_path / "runs")
    assert run("--redraw", "--out", tmp_path) == 0
    assert [row["valid"] for row in rows(tmp_path / "runs.csv")] == ["0.942870795", "0.943277035"]


def test_a_classifier_of_version_1_scores_as_it_did():
    digits, result = load_digits(), stored.load(VERSION_1 / "result.json", IMAGE_RESULT, Result)
    data = ImageData.from_arrays(digits.images, digits.target)
    assert (
        stored.load(VERSION_1 / "conditions.json", IMAGE_CONDITIONS, Conditions).images
        == data.digest
    )
    accuracy = Classifier.load(VERSION_1 / "weights.safetensors").accuracy(data.test)
    assert 1 - accuracy == pytest.approx(result.test_error, abs=0.005)


def test_a_later_version_is_refused_with_the_mend():
    with pytest.raises(InputError, match="upgrade"):
        stored.load(VERSION_1 / "result.json", IMAGE_RESULT._replace(version=0), Result)
