"""Folders are read as the parts or classes that they are, or refused."""

import numpy as np
import pytest
from PIL import Image

from simnas import InputError
from simnas.training.images.data import read_images


def read(root, layout):
    """Put a picture into each folder, where * stands for cat and dog. Return each part's labels."""
    for folder in {name.replace("*", kind) for name in layout.split() for kind in ("cat", "dog")}:
        (root / folder).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.zeros((4, 4), np.uint8)).save(root / folder / "0.png")
    return {part: images.labels.tolist() for part, images in read_images(root, None).items()}


@pytest.mark.parametrize(
    ("layout", "parts"),
    [
        ("training_set/* test_set/*", "train test"),
        ("seg_train/seg_train/* seg_test/seg_test/*", "train test"),
        ("Train/* Validation/* Testing/*", "train valid test"),
        ("archive/TrainImages/* archive/valset/*", "train valid"),
        ("train2017/*", "train"),
        ("pets/*", "train"),
    ],
)
def test_parts_are_found_under_other_names(tmp_path, layout, parts):
    assert read(tmp_path, layout) == {part: ["cat", "dog"] for part in parts.split()}


@pytest.mark.parametrize(
    "layout", ["car train", "bullet_train test_tube", "invalid valid", "cat/images dog/images"]
)
def test_classes_may_sound_like_parts(tmp_path, layout):
    assert read(tmp_path, layout) == {"train": [name.split("/")[0] for name in layout.split()]}


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ("seg_train/* seg_test/* seg_pred/seg_pred", "seg_pred is none"),
        ("train/* holdout/*", "holdout is none"),
        ("train/* extra", "extra is none"),
        ("fold1/* fold2/*", "fold1 is none"),
        ("*/train */test", "train/CLASS"),
        ("data/train/* data/test/* samples", "parts of its own"),
        ("train/* val/* validation/*", "both"),
        ("valid/* test/*", "no part for training"),
        ("training_set/* test_set", "classes in its own"),
        ("train_images test_images", "classes in its own"),
    ],
)
def test_unclear_folders_are_refused(tmp_path, layout, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, layout)


def test_pictures_without_a_class_are_named(tmp_path):
    with pytest.warns(UserWarning, match="left out: 2"):
        read(tmp_path, "train/* train .")
