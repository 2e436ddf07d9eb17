"""Reads CIFAR-10's binary files: records of a label and three colour planes."""

from pathlib import Path

import numpy as np

from simnas.support.errors import InputError
from simnas.training.images.labelled import Labelled, Pixels

_CIFAR_RECORD = 1 + 3 * 32 * 32


def cifar_folder(path: Path) -> Path | None:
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
    meta = folder / "batches.meta.txt"
    names = meta.read_text("utf-8-sig", "replace").split() if meta.exists() else []
    labels = np.array(names) if len(set(names)) == len(names) == 10 else np.arange(10)
    parts = {}
    for part, pattern in (("train", "data_batch_*.bin"), ("test", "test_batch.bin")):
        if batches := [_cifar_records(file) for file in sorted(folder.glob(pattern))]:
            records = np.concatenate(batches)
            parts[part] = Labelled(records[:, 1:].reshape(-1, 3, 32, 32), labels[records[:, 0]])
    return parts


def _cifar_records(file: Path) -> Pixels:
    content = np.fromfile(file, np.uint8)
    if not len(content) or len(content) % _CIFAR_RECORD or content[::_CIFAR_RECORD].max() > 9:
        raise InputError(f"{file} is cut short, or is not CIFAR-10's; unpack it again")
    return content.reshape(-1, _CIFAR_RECORD)
