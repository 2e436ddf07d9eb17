"""Reads pictures from a folder for each class."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from tqdm import tqdm

from simnas.support.errors import InputError
from simnas.training.images.labelled import PART_NAMES, Labelled, Pixels, check_memory

# Pictures that all have one size keep it, up to a limit. Others are scaled to the default.
_DEFAULT_SIDE, _MOST_KEPT_SIDE = 32, 64
_SECONDS_BEFORE_PROGRESS_BAR = 2
# Pillow lists these, but needs a plug-in or another program to read them.
_PASSED_OVER_SUFFIXES = {".h5", ".hdf", ".eps", ".ps"}
# Pillow may not know a phone's photographs, but they must not be left out in silence.
_PHONE_SUFFIXES = {".heic"}


def read_folders(path: Path, size: int | None) -> dict[str, Labelled]:
    """Return the pictures by part, all in one shape. A picture's label is its folder's name."""
    files = {part: _files_by_class(root) for part, root in _part_folders(path).items()}
    shape = _common_shape([file for listed in files.values() for file in listed], size)
    return {
        part: Labelled(read_pictures(list(listed), shape), np.array(list(listed.values())))
        for part, listed in files.items()
    }


def _part_folders(path: Path) -> dict[str, Path]:
    """Return the folder of each part. It is `path` itself if that holds the classes directly."""
    inside = _folders(path)
    named_as_parts = [folder for folder in inside if folder.name.lower() in PART_NAMES]
    parts = {PART_NAMES[folder.name.lower()]: folder for folder in named_as_parts}
    has_only_parts = len(named_as_parts) == len(inside)
    # "train" is a part if it has only parts beside it, or holds folders. Otherwise it is a class.
    if "train" in parts and (has_only_parts or _folders(parts["train"])):
        return parts
    return {"train": path}


def read_pictures(files: Sequence[Path], shape: tuple[int, int, int]) -> Pixels:
    """Return the pictures as bytes, cropped and scaled to `shape`: channels, height and width."""
    channels, height, width = shape
    check_memory(len(files) * channels * height * width)
    pixels = np.empty((len(files), *shape), np.uint8)
    mode = "L" if channels == 1 else "RGB"
    progress = tqdm(files, "Reading images", delay=_SECONDS_BEFORE_PROGRESS_BAR, leave=False)
    for row, file in enumerate(progress):
        fitted = ImageOps.fit(_read_picture(file).convert(mode), (width, height))
        channels_last = np.atleast_3d(np.asarray(fitted))
        pixels[row] = channels_last.transpose(2, 0, 1)
    return pixels


def _read_picture(file: Path) -> Image.Image:
    """Return the picture upright, with 8 bits to a channel, and on white if it is transparent."""
    try:
        with Image.open(file) as opened:
            picture = ImageOps.exif_transpose(opened)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise _unreadable(file, error) from None
    if picture.mode.startswith("I;16"):
        high_bytes = np.asarray(picture) >> 8
        return Image.fromarray(high_bytes.astype(np.uint8))
    if picture.mode in ("I", "F"):
        raise InputError(f"{file} has 32-bit pixels of no fixed range; give those in an .npz")
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        return Image.alpha_composite(white, picture.convert("RGBA"))
    return picture


def _unreadable(file: Path, error: Exception) -> InputError:
    return InputError(f"cannot read the image {file} ({error}); remove or replace it")


def _is_hidden(path: Path) -> bool:
    return any(name.startswith((".", "__MACOSX")) for name in path.parts)


def _folders(path: Path) -> list[Path]:
    """Return the folders directly inside `path` that are not hidden, sorted by name."""
    return sorted(p for p in path.iterdir() if p.is_dir() and not _is_hidden(p.relative_to(path)))


def _files_by_class(root: Path) -> dict[Path, str]:
    """Return each picture's class. Hidden files and those of other kinds are passed over."""
    folders = _folders(root)
    if len(folders) < 2:
        raise InputError(
            f"{root} has {len(folders)} folders; put each of two or more classes in its own"
        )
    suffixes = {
        suffix for suffix, kind in Image.registered_extensions().items() if kind in Image.OPEN
    }
    suffixes = (suffixes - _PASSED_OVER_SUFFIXES) | _PHONE_SUFFIXES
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
    """Return the channels, height and width to which all the pictures are brought."""
    sizes, grey = set(), True
    for file in files:
        try:
            with Image.open(file) as picture:
                sizes.add((picture.height, picture.width))
                grey &= Image.getmodebase(picture.mode) == "L" and picture.mode != "P"
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise _unreadable(file, error) from None
    channels = 1 if grey else 3
    if size is None and len(sizes) == 1:
        height, width = sizes.pop()
        if max(height, width) <= _MOST_KEPT_SIDE:
            return channels, height, width
    side = size or _DEFAULT_SIDE
    return channels, side, side
