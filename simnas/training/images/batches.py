"""Reads any number of picture files, a batch at a time, and goes on past unreadable ones."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from simnas.support.errors import InputError
from simnas.training.images.folders import SECONDS_BEFORE_PROGRESS_BAR, check_channels, read_picture
from simnas.training.images.labelled import Pixels

_FILES_AT_ONCE = 256


class Batch(NamedTuple):
    """The files that were read and their pixels, and a message for each one that was not."""

    files: list[Path]
    pixels: Pixels
    problems: list[str]


def readable_batches(files: Sequence[Path], shape: tuple[int, int, int]) -> Iterator[Batch]:
    """Yield the pictures in order, cropped and scaled to `shape`: channels, height and width."""
    check_channels(shape[0])
    starts = range(0, len(files), _FILES_AT_ONCE)
    for start in tqdm(starts, "Batches", delay=SECONDS_BEFORE_PROGRESS_BAR, leave=False):
        read, pictures, problems = [], [], []
        for file in files[start : start + _FILES_AT_ONCE]:
            try:
                pictures.append(read_picture(file, shape))
                read.append(file)
            except InputError as error:
                problems.append(str(error))
        yield Batch(read, np.array(pictures, np.uint8), problems)
