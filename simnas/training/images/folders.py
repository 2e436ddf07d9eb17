"""Reads pictures from a folder for each class."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from tqdm import tqdm

from simnas.support.errors import InputError
from simnas.training.images.labelled import Labelled, Pixels, check_memory
from simnas.training.images.layout import (
    PHONE_SUFFIXES,
    folders_in,
    part_folders,
    pictures_in,
    pictures_under,
)

# Pictures that all have one size keep it, up to a limit. Others are scaled to the default.
_DEFAULT_SIDE, _MOST_KEPT_SIDE = 32, 64
SECONDS_BEFORE_PROGRESS_BAR = 2


def read_folders(path: Path, size: int | None) -> dict[str, Labelled]:
    """Return the pictures by part, all in one shape. A picture's label is its folder's name."""
    roots = part_folders(path)
    files = {part: _files_by_class(root) for part, root in roots.items()}
    _warn_of_loose_pictures(path, list(roots.values()))
    shape = _common_shape([file for listed in files.values() for file in listed], size)
    return {
        part: Labelled(read_pictures(list(listed), shape), np.array(list(listed.values())))
        for part, listed in files.items()
    }


def _warn_of_loose_pictures(path: Path, roots: list[Path]) -> None:
    """Say so if pictures lie beside the folders of the parts or the classes, and so have none."""
    above = {folder for root in roots for folder in (root, *root.parents)}
    inside = sorted(folder for folder in above if folder.is_relative_to(path))
    if loose := [file for folder in inside for file in pictures_in(folder)]:
        warnings.warn(
            f"pictures that are in no class's folder are left out: {len(loose):,}, such as "
            f"{loose[0]}; move them into one, or away",
            stacklevel=2,
        )


def read_pictures(files: Sequence[Path], shape: tuple[int, int, int]) -> Pixels:
    """Return the pictures as bytes, cropped and scaled to `shape`: channels, height and width."""
    channels, height, width = shape
    check_channels(channels)
    check_memory(len(files) * channels * height * width)
    pixels = np.empty((len(files), *shape), np.uint8)
    progress = tqdm(files, "Reading images", delay=SECONDS_BEFORE_PROGRESS_BAR, leave=False)
    for row, file in enumerate(progress):
        pixels[row] = read_picture(file, shape)
    return pixels


def read_picture(file: Path, shape: tuple[int, int, int]) -> Pixels:
    """Return one picture as bytes, cropped and scaled to `shape`."""
    channels, height, width = shape
    fitted = ImageOps.fit(_opened(file).convert("L" if channels == 1 else "RGB"), (width, height))
    channels_last = np.atleast_3d(np.asarray(fitted))
    return channels_last.transpose(2, 0, 1)


def check_channels(channels: int) -> None:
    if channels not in (1, 3):
        raise InputError(f"a picture file cannot fill {channels} channels; give an array")


def _opened(file: Path) -> Image.Image:
    """Return the picture upright, with 8 bits to a channel, and on white if it is transparent."""
    try:
        with Image.open(file) as opened:
            picture = ImageOps.exif_transpose(opened)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise _unreadable(file, error) from None
    # Pillow holds the 16 bits of a PGM file in 32.
    if picture.mode.startswith("I;16") or (picture.mode == "I" and opened.format == "PPM"):
        high_bytes = np.asarray(picture) >> 8
        return Image.fromarray(high_bytes.astype(np.uint8))
    if picture.mode in ("I", "F"):
        raise InputError(f"{file} has 32-bit pixels of no fixed range; give those in an .npz")
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        return Image.alpha_composite(white, picture.convert("RGBA"))
    return picture


def _unreadable(file: Path, error: Exception) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"the image {file} does not exist; check the path")
    mend = "convert it to JPEG" if file.suffix.lower() in PHONE_SUFFIXES else "remove or replace it"
    return InputError(f"cannot read the image {file} ({error}); {mend}")


def _files_by_class(root: Path) -> dict[Path, str]:
    """Return each picture's class, which is the name of its folder in `root`."""
    folders = folders_in(root)
    if len(folders) < 2:
        raise InputError(
            f"{root} has {len(folders)} folders; put each of two or more classes in its own, "
            "and move away images that have no class"
        )
    classes = {}
    for folder in folders:
        files = sorted(pictures_under(folder))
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
