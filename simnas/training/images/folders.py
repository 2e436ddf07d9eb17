"""Reads pictures from a folder for each class."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from tqdm import tqdm

from simnas.support.errors import InputError
from simnas.training.images.labelled import PART_NAMES, Labelled, Pixels, check_memory

_DEFAULT_SIDE, _MOST_KEPT_SIDE = 32, 64


def read_folders(path: Path, size: int | None) -> dict[str, Labelled]:
    inside = _folders(path)
    roots = {PART_NAMES.get(folder.name.lower(), ""): folder for folder in inside}
    # "train" is a part if it holds folders or has only parts beside it. Otherwise it is a class.
    if "train" not in roots or ("" in roots and not _folders(roots["train"])):
        roots = {"train": path}
    roots.pop("", None)
    files = {part: _files_by_class(root) for part, root in roots.items()}
    shape = _common_shape([file for listed in files.values() for file in listed], size)
    return {
        part: Labelled(read_pictures(list(listed), shape), np.array(list(listed.values())))
        for part, listed in files.items()
    }


def read_pictures(files: Sequence[Path], shape: tuple[int, int, int]) -> Pixels:
    """Each is turned upright, cropped to the shape's proportions and scaled to it."""
    channels, height, width = shape
    check_memory(len(files) * channels * height * width)
    pixels = np.empty((len(files), *shape), np.uint8)
    for row, file in enumerate(tqdm(files, "Reading images", delay=2, leave=False)):
        try:
            with Image.open(file) as opened:
                picture = ImageOps.exif_transpose(opened)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise _unreadable(file, error) from None
        if picture.mode.startswith("I;16"):
            picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        elif picture.mode in ("I", "F"):
            raise InputError(f"{file} has 32-bit pixels of no fixed range; give those in an .npz")
        elif picture.has_transparency_data:
            white = Image.new("RGBA", picture.size, "white")
            picture = Image.alpha_composite(white, picture.convert("RGBA"))
        fitted = ImageOps.fit(picture.convert("L" if channels == 1 else "RGB"), (width, height))
        pixels[row] = np.atleast_3d(np.asarray(fitted)).transpose(2, 0, 1)
    return pixels


def _unreadable(file: Path, error: Exception) -> InputError:
    return InputError(f"cannot read the image {file} ({error}); remove or replace it")


def _is_hidden(path: Path) -> bool:
    return any(name.startswith((".", "__MACOSX")) for name in path.parts)


def _folders(path: Path) -> list[Path]:
    return sorted(p for p in path.iterdir() if p.is_dir() and not _is_hidden(p.relative_to(path)))


def _files_by_class(root: Path) -> dict[Path, str]:
    """Each picture's class. Hidden files and those of other kinds are passed over."""
    if len(folders := _folders(root)) < 2:
        raise InputError(
            f"{root} has {len(folders)} folders; put each of two or more classes in its own"
        )
    suffixes = {
        suffix for suffix, kind in Image.registered_extensions().items() if kind in Image.OPEN
    }
    # Those left out need a plug-in or another program. A phone's .heic must not be passed over.
    suffixes = suffixes - {".h5", ".hdf", ".eps", ".ps"} | {".heic"}
    classes = {}
    for folder in folders:
        files = [
            file
            for file in sorted(folder.rglob("*"))
            if file.suffix.lower() in suffixes and not _is_hidden(file.relative_to(folder))
        ]
        if not files:
            raise InputError(f"the class folder {folder} has no images; fill or remove it")
        classes.update(dict.fromkeys(files, folder.name))
    return classes


def _common_shape(files: list[Path], size: int | None) -> tuple[int, int, int]:
    sizes, grey = set(), True
    for file in files:
        try:
            with Image.open(file) as picture:
                sizes.add(picture.size[::-1])
                grey &= Image.getmodebase(picture.mode) == "L" and picture.mode != "P"
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise _unreadable(file, error) from None
    if size is None and len(sizes) == 1 and max(only := sizes.pop()) <= _MOST_KEPT_SIDE:
        return 1 if grey else 3, *only
    return 1 if grey else 3, size or _DEFAULT_SIDE, size or _DEFAULT_SIDE
