"""A user's images, checked and split into training, validation and test."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from simnas.support.errors import InputError, excerpt
from simnas.support.files import expanded
from simnas.training.images.cifar import cifar_folder, read_cifar
from simnas.training.images.folders import read_folders
from simnas.training.images.labelled import Labelled, as_labels, as_pixels, resized
from simnas.training.images.npz import read_npz

LEAST_SIDE, MOST_SIDE = 4, 512
_LEAST_OF_A_CLASS = 5
# A missing test or validation part takes this share of the training images, up to a limit.
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 5000
_DIGEST_LENGTH = 16


@dataclass(frozen=True, eq=False)
class ImageData:
    """Labelled images in three parts, for training, validation and the test.

    A label is a place in `classes`. No image is in two parts.
    """

    train: Labelled
    valid: Labelled
    test: Labelled
    classes: list[str]
    repeats: int
    """How many images were left out, as copies of others."""

    @classmethod
    def load(cls, path: str | PathLike[str], *, size: int | None = None, seed: int = 0) -> Self:
        """Read an .npz file, a folder with a folder for each class, or CIFAR-10's binary files.

        `size` crops and scales the images to that many pixels square. `seed` decides which are held
        out, where the source has no validation or test part of its own.
        """
        if size is not None and not LEAST_SIDE <= size <= MOST_SIDE:
            raise InputError(f"the size must be from {LEAST_SIDE} to {MOST_SIDE}, not {size}")
        try:
            return cls._split(read_images(expanded(path), size), seed)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error}. Check its permissions") from None

    @classmethod
    def from_arrays(cls, images: Any, labels: Any, *, seed: int = 0) -> Self:
        """Split images that are already in memory. `seed` decides which are held out.

        `images` has the shape (count, height, width), or has channels too, first or last. `labels`
        holds a number, a name or a one-hot row for each image.
        """
        pixels = as_pixels(images)
        return cls._split({"train": Labelled(pixels, as_labels(labels, len(pixels)))}, seed)

    @classmethod
    def _split(cls, given: dict[str, Labelled], seed: int) -> Self:
        """Check the given parts, drop repeated images, and hold out the parts that are missing."""
        classes = _checked_classes(given)
        numbered = {
            name: Labelled(pixels, _places(labels, classes))
            for name, (pixels, labels) in given.items()
        }
        parts = _without_repeats(numbered)
        repeats = sum(len(given[name].labels) - len(parts[name].labels) for name in parts)
        counts = np.bincount(parts["train"].labels, minlength=len(classes))
        if counts.min() < _LEAST_OF_A_CLASS:
            raise InputError(
                f"the class {excerpt(classes[counts.argmin()])} has too few examples: "
                f"{counts.min()} distinct ones to train on, of the {_LEAST_OF_A_CLASS} it needs; "
                "add some, or remove the class"
            )
        rng = np.random.default_rng(seed)
        for name in ("test", "valid"):
            if name not in parts:
                parts["train"], parts[name] = _hold_out(parts["train"], rng)
            elif not len(parts[name].labels):
                raise InputError(f"there are no {name} images of their own; add some, or omit them")
        return cls(parts["train"], parts["valid"], parts["test"], classes, repeats)

    @property
    def shape(self) -> tuple[int, ...]:
        """One image has these channels, height and width."""
        return self.train.pixels.shape[1:]

    @cached_property
    def digest(self) -> str:
        """This text identifies the images and their split. Stored searches rely on it."""
        digest = hashlib.sha256(repr((self.shape, self.classes)).encode())
        for array in (*self.train, *self.valid, *self.test):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:_DIGEST_LENGTH]

    def __str__(self) -> str:
        train, valid, test = (len(part.labels) for part in (self.train, self.valid, self.test))
        shape = "×".join(map(str, self.shape))
        text = (
            f"{len(self.classes)} classes of {shape} images: {train:,} for training, "
            f"{valid:,} for validation and {test:,} for the test"
        )
        if self.repeats:
            text += f" ({self.repeats:,} repeated ones are left out)"
        return text


def read_images(path: Path, size: int | None) -> dict[str, Labelled]:
    """Return the part "train", and "valid" and "test" if the source sets them apart."""
    if not path.exists():
        raise InputError(f"{path} does not exist; name an .npz file or a folder of images")
    if path.is_file():
        parts = read_npz(path)
    elif batches := cifar_folder(path):
        parts = read_cifar(batches)
    else:
        return read_folders(path, size)
    return {name: Labelled(resized(part.pixels, size), part.labels) for name, part in parts.items()}


def _checked_classes(parts: dict[str, Labelled]) -> list[str]:
    """Return the sorted classes, once all parts are known to agree on them and on the shape."""
    training = parts["train"].pixels
    height, width = training.shape[2:]
    classes = np.unique(parts["train"].labels).astype(str).tolist()
    if len(classes) < 2:
        raise InputError(f"the labels name {len(classes)} classes; give two or more")
    if not LEAST_SIDE <= min(height, width) <= max(height, width) <= MOST_SIDE:
        raise InputError(
            f"the images are {height} by {width} pixels; give a size (--size) "
            f"from {LEAST_SIDE} to {MOST_SIDE}"
        )
    for name, (pixels, labels) in parts.items():
        if (pixels.shape[1:], pixels.dtype) != (training.shape[1:], training.dtype):
            raise InputError(
                f"the {name} images are {pixels.dtype} {pixels.shape[1:]}, but the training images "
                f"are {training.dtype} {training.shape[1:]}; make them alike"
            )
        if strangers := set(labels.astype(str).tolist()) - set(classes):
            raise InputError(
                f"the {name} images have the class {excerpt(min(strangers))}, which no training "
                "image has; spell the classes alike, or remove it"
            )
    return classes


def _places(labels: Any, classes: list[str]) -> Any:
    """Return the place of each label in `classes`."""
    place_of = {name: place for place, name in enumerate(classes)}
    return np.array([place_of[name] for name in labels.astype(str).tolist()], np.int64)


def _without_repeats(parts: dict[str, Labelled]) -> dict[str, Labelled]:
    """Keep one copy of each image, in the test part if it is there, or else in validation.

    A copy of a test image among the training images would flatter the test.
    """
    seen = set()
    distinct: dict[str, Labelled] = {}
    for name in ("test", "valid", "train"):
        if name not in parts:
            continue
        kept = []
        for row, image in enumerate(parts[name].pixels):
            digest = hashlib.blake2b(image.tobytes()).digest()
            if digest not in seen:
                seen.add(digest)
                kept.append(row)
        distinct[name] = parts[name].select(kept)
    return distinct


def _hold_out(part: Labelled, rng: np.random.Generator) -> tuple[Labelled, Labelled]:
    """Return the images that remain, and those held out: the same share of each class."""
    share = min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(part.labels))
    held = np.zeros(len(part.labels), np.bool_)
    for label in np.unique(part.labels):
        rows = np.flatnonzero(part.labels == label)
        count = max(round(share * len(rows)), 1)
        held[rng.choice(rows, count, replace=False)] = True
    return part.select(~held), part.select(held)
