"""Reads images and labels from an .npz file."""

import re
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

_ARRAY_NAMES = {
    **dict.fromkeys(("images", "image", "x", "data", "arr0"), "images"),
    **dict.fromkeys(("labels", "label", "y", "target", "targets", "arr1"), "labels"),
}


def read_npz(path: Path) -> dict[str, Labelled]:
    if not zipfile.is_zipfile(path):
        raise InputError(
            f"{path} is not a whole .npz file; save it with numpy.savez, or name a folder "
            "with a folder for each class or with CIFAR-10's unpacked binary files"
        )
    found: dict[str, dict[str, Any]] = {}
    try:
        with np.load(path, allow_pickle=False) as file:
            check_memory(sum(member.file_size for member in file.zip.infolist()))
            for key in (keys := file.files):
                words = re.findall(r"[a-z]+|\d+", key.lower())
                kind = _ARRAY_NAMES.get("".join(w for w in words if w not in PART_NAMES))
                part = next((PART_NAMES[word] for word in words if word in PART_NAMES), "train")
                # scikit-learn's sets have `data`, which is flat, beside `images`.
                if kind and (kind not in found.get(part, {}) or kind in words):
                    found.setdefault(part, {})[kind] = file[key]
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
        which = f"{part} " * (len(found) > 1)
        pixels = as_pixels(arrays["images"], f"the {which}images in {path}")
        parts[part] = Labelled(
            pixels, as_labels(arrays["labels"], len(pixels), f"the {which}labels in {path}")
        )
    return parts
