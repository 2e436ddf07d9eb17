"""A user's images, checked and split into training, validation and test."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from simnas.support.errors import InputError, excerpt
from simnas.training.images.cifar import cifar_folder, read_cifar
from simnas.training.images.folders import read_folders
from simnas.training.images.labelled import Labelled, as_labels, as_pixels, resized
from simnas.training.images.npz import read_npz

LEAST_SIDE, MOST_SIDE = 4, 512
_LEAST_OF_A_CLASS = 5
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 5000


@dataclass(frozen=True, eq=False)
class ImageData:
    """Labels are places in `classes`. No image is in two parts."""

    train: Labelled
    valid: Labelled
    test: Labelled
    classes: list[str]
    repeats: int
    """How many images were left out, as copies of others."""

    @classmethod
    def load(cls, path: str | PathLike[str], *, size: int | None = None, seed: int = 0) -> Self:
        """From an .npz, a folder for each class, or CIFAR-10. `size` makes the images square."""
        if size is not None and not LEAST_SIDE <= size <= MOST_SIDE:
            raise InputError(f"the size must be from {LEAST_SIDE} to {MOST_SIDE}, not {size}")
        try:
            return cls._split(read_images(Path(path).expanduser(), size), seed)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error}. Check its permissions") from None

    @classmethod
    def from_arrays(cls, images: Any, labels: Any, *, seed: int = 0) -> Self:
        pixels = as_pixels(images)
        return cls._split({"train": Labelled(pixels, as_labels(labels, len(pixels)))}, seed)

    @classmethod
    def _split(cls, given: dict[str, Labelled], seed: int) -> Self:
        classes = _checked_classes(given)
        parts = _without_repeats(
            {
                name: Labelled(pixels, _places(labels, classes))
                for name, (pixels, labels) in given.items()
            }
        )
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
        """Of one image: channels, height and width."""
        return self.train.pixels.shape[1:]

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.shape, self.classes)).encode())
        for array in (*self.train, *self.valid, *self.test):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:16]

    def __str__(self) -> str:
        train, valid, test = (len(part.labels) for part in (self.train, self.valid, self.test))
        return (
            f"{len(self.classes)} classes of {'×'.join(map(str, self.shape))} images: {train:,} "
            f"for training, {valid:,} for validation and {test:,} for the test"
            + f" ({self.repeats:,} repeated ones are left out)"
            * bool(self.repeats)
        )


def read_images(path: Path, size: int | None) -> dict[str, Labelled]:
    """By part: "train", and "valid" and "test" if the source sets them apart."""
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
    first = parts["train"].pixels
    classes = np.unique(parts["train"].labels).astype(str).tolist()
    if len(classes) < 2:
        raise InputError(f"the labels name {len(classes)} classes; give two or more")
    if not LEAST_SIDE <= min(first.shape[2:]) <= max(first.shape[2:]) <= MOST_SIDE:
        raise InputError(
            f"the images are {first.shape[2]} by {first.shape[3]} pixels; give a size (--size) "
            f"from {LEAST_SIDE} to {MOST_SIDE}"
        )
    for name, (pixels, labels) in parts.items():
        if (pixels.shape[1:], pixels.dtype) != (first.shape[1:], first.dtype):
            raise InputError(
                f"the {name} images are {pixels.dtype} {pixels.shape[1:]}, but the training images "
                f"are {first.dtype} {first.shape[1:]}; make them alike"
            )
        if strangers := set(labels.astype(str).tolist()) - set(classes):
            raise InputError(
                f"the {name} images have the class {excerpt(min(strangers))}, which no training "
                "image has; spell the classes alike, or remove it"
            )
    return classes


def _places(labels: Any, classes: list[str]) -> Any:
    place_of = {name: place for place, name in enumerate(classes)}
    return np.array([place_of[name] for name in labels.astype(str).tolist()], np.int64)


def _without_repeats(parts: dict[str, Labelled]) -> dict[str, Labelled]:
    """A copy of a test image among the training images would flatter the test."""
    seen, distinct = set(), {}
    for name in filter(parts.__contains__, ("test", "valid", "train")):
        kept = []
        for row, image in enumerate(parts[name].pixels):
            if (digest := hashlib.blake2b(image.tobytes()).digest()) not in seen:
                seen.add(digest)
                kept.append(row)
        distinct[name] = Labelled(*(array[kept] for array in parts[name]))
    return distinct


def _hold_out(part: Labelled, rng: np.random.Generator) -> tuple[Labelled, Labelled]:
    """The rest, and the same share of each class."""
    share = min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(part.labels))
    held = np.zeros(len(part.labels), np.bool_)
    for label in np.unique(part.labels):
        rows = np.flatnonzero(part.labels == label)
        held[rng.choice(rows, max(round(share * len(rows)), 1), replace=False)] = True
    return Labelled(*(a[~held] for a in part)), Labelled(*(a[held] for a in part))
