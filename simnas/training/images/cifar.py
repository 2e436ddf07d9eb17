"""Reads CIFAR-10's binary files: records of a label and three colour planes."""

from math import prod
from pathlib import Path

import numpy as np

from simnas.support.decoding import read_text
from simnas.support.errors import InputError
from simnas.training.images.labelled import Labelled, Pixels

_CLASSES = 10
_SHAPE = (3, 32, 32)
_RECORD_BYTES = 1 + prod(_SHAPE)


def cifar_folder(path: Path) -> Path | None:
    """Return the folder at or just inside `path` that holds CIFAR-10, or None if none does."""
    for folder in (path, path / "cifar-10-batches-bin", path / "cifar-10-batches-py"):
        if any(folder.glob("data_batch_*.bin")):
            return folder
        if (folder / "data_batch_1").exists():
            raise InputError(
                f"{folder} is CIFAR-10's Python version, whose pickles simnas does not run; "
                "get its binary version"
            )
    return None


def read_cifar(folder: Path) -> dict[str, Labelled]:
    """Return the part "train", and "test" if its file is there. Unnamed classes get numbers."""
    meta = folder / "batches.meta.txt"
    classes = np.array(_class_names(meta)) if meta.exists() else np.arange(_CLASSES)
    parts = {}
    for part, pattern in (("train", "data_batch_*.bin"), ("test", "test_batch.bin")):
        if batches := [_read_records(file) for file in sorted(folder.glob(pattern))]:
            records = np.concatenate(batches)
            labels, pixels = records[:, 0], records[:, 1:]
            parts[part] = Labelled(pixels.reshape(-1, *_SHAPE), classes[labels])
    return parts


def _class_names(meta: Path) -> list[str]:
    names = [line.strip() for line in read_text(meta).splitlines() if line.strip()]
    if not len(set(names)) == len(names) == _CLASSES:
        raise InputError(
            f"{meta} must have {_CLASSES} different names of classes, one on each line; unpack it "
            "again, or delete it to number the classes"
        )
    return names


def _read_records(file: Path) -> Pixels:
    """Return a row of bytes for each image: its label, and then its pixels."""
    content = np.fromfile(file, np.uint8)
    labels = content[::_RECORD_BYTES]
    if not len(content) or len(content) % _RECORD_BYTES or labels.max() >= _CLASSES:
        raise InputError(f"{file} is cut short, or is not CIFAR-10's; unpack it again")
    return content.reshape(-1, _RECORD_BYTES)
