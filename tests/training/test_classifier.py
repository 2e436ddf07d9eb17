"""What `predict` and `accuracy` take, and what they notice."""

import numpy as np
import pytest
from PIL import Image

from simnas import Classifier, InputError
from simnas.training.classifier import Blueprint
from simnas.training.images.labelled import Labelled
from simnas.training.images.scale import range_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

BYTES = np.random.default_rng(0).integers(256, size=(20, 3, 8, 6), dtype=np.uint8)
SCALES = {"bytes": BYTES, "unit": BYTES / 255, "centred": BYTES / 127.5 - 1, "16": BYTES * 257.0}


def classifier_for(pixels, knows_range=True):
    mean, deviation = (measure(pixels, axis=(0, 2, 3)).tolist() for measure in (np.mean, np.std))
    known = range_of(pixels) if knows_range else None
    cell = "input conv3x3-bn-relu output | 0-1 1-2"
    return Classifier(Blueprint(cell, list("abc"), (3, 8, 6), 8, 1, mean, deviation, known))


@pytest.mark.parametrize("trained", SCALES)
def test_every_other_scale_is_refused(trained):
    classifier = classifier_for(SCALES[trained])
    assert len(classifier.predict(SCALES[trained])) == 20
    for other in SCALES.keys() - {trained}:
        with pytest.raises(InputError, match="another scale"):
            classifier.predict(SCALES[other])


@pytest.mark.parametrize(("trained", "given"), [("bytes", "unit"), ("unit", "bytes")])
def test_weights_without_a_range_notice_a_scale_too(trained, given):
    part = Labelled(SCALES[given].astype(np.float32), np.zeros(20))
    with pytest.raises(InputError, match="another scale"):
        classifier_for(SCALES[trained], knows_range=False).accuracy(part)


def test_one_image_is_taken_in_any_form(tmp_path):
    classifier, channels_last = classifier_for(BYTES), BYTES[0].transpose(1, 2, 0)
    Image.fromarray(channels_last).save(file := tmp_path / "one.png")
    for image in (file, str(file), tmp_path.glob("*.png"), BYTES[0], channels_last):
        assert classifier.predict(image) == classifier.predict(BYTES[:1])
    assert len(classifier.predict(BYTES[0] // 30)) == 1  # A dark image passes.
    with pytest.raises(InputError, match="give a list of its files"):
        classifier.predict(tmp_path)
    with pytest.raises(InputError, match="needs images with labels"):
        classifier.accuracy(tmp_path)


def test_the_check_of_the_scale_can_be_turned_off():
    assert len(classifier_for(BYTES).predict(SCALES["unit"], check_scale=False)) == 20
