"""Reads images and labels from an .npz file."""

import re
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from simnas.support.errors import InputError, excerpt
from simnas.training.images.labelled import (
    PART_NAMES,
    Labelled,
    as_labels,
    as_pixels,
    check_memory,
)

# An array's name, less any word for its part, says whether it holds images or labels.
_ARRAY_NAMES = {
    **dict.fromkeys(("images", "image", "x", "data", "arr0"), "images"),
    **dict.fromkeys(("labels", "label", "y", "target", "targets", "arr1"), "labels"),
}
_IMAGE_WORDS = {"images", "x"}


def read_npz(path: Path) -> dict[str, Labelled]:
    """Return the file's images by part. Arrays whose names give no part are for training."""
    if not zipfile.is_zipfile(path):
        raise InputError(
            f"{path} is not a whole .npz file; save it with numpy.savez, or name a folder "
            "with a folder for each class or with CIFAR-10's unpacked binary files"
        )
    found: dict[str, dict[str, Any]] = {}
    try:
        with np.load(path, allow_pickle=False) as file:
            check_memory(sum(member.file_size for member in file.zip.infolist()))
            keys = file.files
            for key in keys:
                words = re.findall(r"[a-z]+|\d+", key.lower())
                part, kind = _part_and_kind(words)
                # The first array of a kind is taken, unless a later one has the kind's own name:
                # scikit-learn's sets have `data`, which is flat, beside `images`.
                if kind and (kind not in found.get(part, {}) or kind in words):
                    found.setdefault(part, {})[kind] = file[key]
                elif _IMAGE_WORDS.intersection(words):
                    warnings.warn(
                        f"the array {key} in {path} is left out; if it holds images, join it with "
                        "those for training, validation or the test",
                        stacklevel=2,
                    )
    except InputError:
        raise
    except (ValueError, OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"cannot read {path} ({error}); save arrays of numbers or text, not Python objects"
        ) from None
    if "train" not in found or any(len(arrays) < 2 for arrays in found.values()):
        raise InputError(
            f"{path} holds {excerpt(', '.join(keys))}; give the arrays images and labels, "
            "or x_train, y_train, x_test and y_test"
        )
    parts = {}
    for part, arrays in found.items():
        which = f"{part} " if len(found) > 1 else ""
        pixels = as_pixels(arrays["images"], f"the {which}images in {path}")
        parts[part] = Labelled(
            pixels, as_labels(arrays["labels"], len(pixels), f"the {which}labels in {path}")
        )
    return parts


def _part_and_kind(words: list[str]) -> tuple[str, str | None]:
    """Return what the words of an array's name mean: x_test gives "test" and "images".

    The kind is None for an array that holds neither images nor labels.
    """
    parts = [PART_NAMES[word] for word in words if word in PART_NAMES]
    rest = "".join(word for word in words if word not in PART_NAMES)
    return parts[0] if parts else "train", _ARRAY_NAMES.get(rest)
