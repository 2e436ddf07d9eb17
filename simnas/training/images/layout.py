"""Tells whether a user's folders are classes, or the parts for training, validation and test."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from simnas.support.errors import InputError
from simnas.training.images.labelled import PART_NAMES

# Pillow lists these, but needs a plug-in or another program to read them.
_PASSED_OVER_SUFFIXES = {".h5", ".hdf", ".eps", ".ps", ".mpg", ".mpeg"}
# Pillow may not know a phone's photographs, but they must not be left out in silence.
PHONE_SUFFIXES = {".heic", ".heif"}
_UNLABELLED = "unlabelled"
_PART_OF_WORD = PART_NAMES | dict.fromkeys(
    ("pred", "predict", "prediction", "predictions", "unlabeled", "unlabelled"), _UNLABELLED
)
# These words end or join a part's name without changing its meaning, as in trainset or val_images.
_FILLER = re.compile(r"(dataset|set|data|image|img|split)s?$")


class _Name(NamedTuple):
    """What a folder's name says: seg_train has the part "train", and the other word "seg"."""

    part: str | None
    other_words: tuple[str, ...]


def part_folders(path: Path) -> dict[str, Path]:
    """Return the folder of each part's classes. With no parts, all classes are for training."""
    root = _unwrapped(path)
    inside = [folder for folder in folders_in(root) if any(pictures_under(folder))]
    if not _look_like_parts(inside):
        for folder in inside:
            if _are_named_as_parts(folders_in(_unwrapped(folder))):
                raise InputError(
                    f"{folder} has parts of its own; name that folder, or if it is a class, "
                    "arrange the images as train/CLASS and test/CLASS"
                )
        return {"train": root}
    parts: dict[str, Path] = {}
    for folder in inside:
        part = _read_name(folder).part
        if part is None or part == _UNLABELLED:
            raise InputError(
                f"the folders in {root} look like parts, but {folder.name} is none for training, "
                "validation or the test; move it away, or arrange the images as train/CLASS, "
                "valid/CLASS and test/CLASS. If they are classes, put them all into a folder train"
            )
        if part in parts:
            raise InputError(
                f"both {parts[part]} and {folder} hold {part} images; join them, or move one away"
            )
        parts[part] = folder
    for folder in folders_in(root):
        if folder not in inside and folder.name.lower() in PART_NAMES:
            raise InputError(f"{folder} has no images; fill or remove it")
    if "train" not in parts:
        raise InputError(f"{root} has no part for training; name its folder train")
    return {part: _unwrapped(folder) for part, folder in parts.items()}


def folders_in(path: Path) -> list[Path]:
    """Return the folders directly inside `path` that are not hidden, sorted by name."""
    return sorted(inner for inner in path.iterdir() if inner.is_dir() and not _is_hidden(inner))


def pictures_in(folder: Path) -> list[Path]:
    """Return the pictures that lie directly in the folder, sorted by name."""
    return sorted(file for file in folder.iterdir() if _is_picture(file))


def pictures_under(folder: Path) -> Iterator[Path]:
    """Yield the pictures at any depth. Hidden files and those of other kinds are passed over."""
    for inner in _folders_under(folder):
        yield from pictures_in(inner)


def other_files_under(folder: Path) -> Iterator[Path]:
    """Yield the files at any depth that are neither hidden nor named as pictures."""
    for inner in _folders_under(folder):
        for file in inner.iterdir():
            if not (file.is_dir() or _is_hidden(file) or _is_picture(file)):
                yield file


def _folders_under(folder: Path) -> Iterator[Path]:
    """Yield the folder, and all inside it that are not hidden."""
    yield folder
    for inner in folders_in(folder):
        links_back = folder.resolve().is_relative_to(inner.resolve())
        if not links_back:
            yield from _folders_under(inner)


def _look_like_parts(folders: list[Path]) -> bool:
    """Tell by their names, or by the classes that they seem to hold, whether these are parts."""
    if _are_named_as_parts(folders):
        return True
    contents = [{inner.name for inner in folders_in(_unwrapped(folder))} for folder in folders]
    for folder, inner_names in zip(folders, contents, strict=True):
        # A folder "train" that holds only pictures, and has others beside it, is a class.
        if _read_name(folder) == _Name("train", ()) and (inner_names or len(folders) == 1):
            return True
    return any(len(one & other) > 1 for one, other in combinations(filter(None, contents), 2))


def _are_named_as_parts(folders: list[Path]) -> bool:
    """Tell whether two names differ only in their part. bullet_train and test_tube do not."""
    names = {name for name in map(_read_name, folders) if name.part}
    return len({name.other_words for name in names}) < len(names)


def _read_name(folder: Path) -> _Name:
    """Return the part that the folder's name speaks of, if it speaks of exactly one."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", folder.name)
    stems = [stem for word in words if (stem := _FILLER.sub("", word.lower()))]
    parts = {_PART_OF_WORD[stem] for stem in stems if stem in _PART_OF_WORD}
    other_words = tuple(stem for stem in stems if stem not in _PART_OF_WORD)
    return _Name(parts.pop() if len(parts) == 1 else None, other_words)


def _unwrapped(folder: Path) -> Path:
    """Return the folder, or what it merely wraps, as unpacking leaves seg_train/seg_train."""
    inside = folders_in(folder)
    if len(inside) != 1 or pictures_in(folder) or not folders_in(inside[0]):
        return folder
    is_lone_part = _read_name(inside[0]).part and not _read_name(folder).part
    return folder if is_lone_part else _unwrapped(inside[0])


def _is_picture(path: Path) -> bool:
    """Tell by its name. A broken link counts too, so that it is not left out in silence."""
    return path.suffix.lower() in _picture_suffixes() and not (_is_hidden(path) or path.is_dir())


@cache
def _picture_suffixes() -> set[str]:
    known = {suffix for suffix, kind in Image.registered_extensions().items() if kind in Image.OPEN}
    return (known - _PASSED_OVER_SUFFIXES) | PHONE_SUFFIXES


def _is_hidden(path: Path) -> bool:
    return path.name.startswith((".", "__MACOSX"))
