"""Reads labelled images: an .npz, a folder for each class, or CIFAR-10's binary files."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from tqdm import tqdm

from errors import InputError, excerpt

Pixels = NDArray[Any]  # by image, channel, row and column

_DEFAULT_SIDE, _MOST_KEPT_SIDE = 32, 64
_MOST_BYTES = 8 << 30
_PART_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_ARRAY_NAMES = {
    **dict.fromkeys(("images", "image", "x", "data", "arr0"), "images"),
    **dict.fromkeys(("labels", "label", "y", "target", "targets", "arr1"), "labels"),
}
_CIFAR_RECORD = 1 + 3 * 32 * 32


class Labelled(NamedTuple):
    pixels: Pixels
    labels: NDArray[Any]


def read_images(path: Path, size: int | None) -> dict[str, Labelled]:
    """By part: "train", and "valid" and "test" if the source sets them apart."""
    if not path.exists():
        raise InputError(f"{path} does not exist; name an .npz file or a folder of images")
    if path.is_file():
        parts = _read_npz(path)
    elif batches := _cifar_folder(path):
        parts = _read_cifar(batches)
    else:
        return _read_folders(path, size)
    return {name: Labelled(resized(part.pixels, size), part.labels) for name, part in parts.items()}


def as_pixels(images: Any, name: str = "the images") -> Pixels:
    """From grey images, or colour ones with their channels first or last."""
    array = np.asarray(images)
    if array.dtype.kind not in "buif" or array.ndim not in (3, 4):
        raise InputError(
            f"{name} have the shape {array.shape} and type {array.dtype}; give numbers in the "
            "shape (count, height, width) or (count, height, width, channels)"
        )
    if array.ndim == 3:
        array = array[:, None]
    elif array.shape[3] <= array.shape[1]:
        array = array.transpose(0, 3, 1, 2)
    if array.dtype != np.uint8:
        array = array.astype(np.float32, copy=False)
        if not (finite := np.isfinite(array).all(axis=(1, 2, 3))).all():
            raise InputError(f"image {finite.argmin()} of {name} has NaN or infinity; remove it")
    return array


def as_labels(labels: Any, count: int, name: str = "the labels") -> NDArray[Any]:
    """From numbers, names or one-hot rows."""
    array = np.asarray(labels)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    elif array.ndim == 2 and np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all():
        array = array.argmax(axis=1)
    if array.shape != (count,):
        raise InputError(
            f"there are {count:,} images, but {name} have the shape {array.shape}; "
            "give one label for each image"
        )
    if array.dtype.kind == "f":
        if not (whole := np.isfinite(array) & (array == array.round())).all():
            raise InputError(f"{name} hold {array[~whole][0]}; a class is a whole number or a name")
        return array.astype(np.int64)
    return array if array.dtype.kind in "iu" else array.astype(str)


def resized(pixels: Pixels, size: int | None) -> Pixels:
    if size is None or pixels.shape[2:] == (size, size):
        return pixels
    _check_memory(pixels[:, :, :1, :1].nbytes * size**2)
    planes = pixels.reshape(-1, *pixels.shape[2:])
    fitted = [ImageOps.fit(Image.fromarray(plane), (size, size)) for plane in planes]
    return np.array(fitted, pixels.dtype).reshape(*pixels.shape[:2], size, size)


def read_pictures(files: Sequence[Path], shape: tuple[int, int, int]) -> Pixels:
    """Each is turned upright, cropped to the shape's proportions and scaled to it."""
    channels, height, width = shape
    _check_memory(len(files) * channels * height * width)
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


def _check_memory(size: int) -> None:
    if size > _MOST_BYTES:
        raise InputError(
            f"the images would take {size / 2**30:,.0f} GB of memory, and "
            f"{_MOST_BYTES >> 30} is the limit; give fewer or smaller ones"
        )


def _unreadable(file: Path, error: Exception) -> InputError:
    return InputError(f"cannot read the image {file} ({error}); remove or replace it")


def _read_npz(path: Path) -> dict[str, Labelled]:
    if not zipfile.is_zipfile(path):
        raise InputError(
            f"{path} is not a whole .npz file; save it with numpy.savez, or name a folder "
            "with a folder for each class or with CIFAR-10's unpacked binary files"
        )
    found: dict[str, dict[str, Any]] = {}
    try:
        with np.load(path, allow_pickle=False) as file:
            _check_memory(sum(member.file_size for member in file.zip.infolist()))
            for key in (keys := file.files):
                words = re.findall(r"[a-z]+|\d+", key.lower())
                kind = _ARRAY_NAMES.get("".join(w for w in words if w not in _PART_NAMES))
                part = next((_PART_NAMES[word] for word in words if word in _PART_NAMES), "train")
                # scikit-learn's sets have `data`, which is flat, beside `images`.
                if kind and (kind not in found.get(part, {}) or kind in words):
                    found.setdefault(part, {})[kind] = file[key]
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


def _cifar_folder(path: Path) -> Path | None:
    for folder in (path, path / "cifar-10-batches-bin", path / "cifar-10-batches-py"):
        if any(folder.glob("data_batch_*.bin")):
            return folder
        if (folder / "data_batch_1").exists():
            raise InputError(
                f"{folder} is CIFAR-10's Python version, whose pickles simnas does not run; "
                "get its binary version"
            )
    return None


def _read_cifar(folder: Path) -> dict[str, Labelled]:
    meta = folder / "batches.meta.txt"
    names = meta.read_text("utf-8", "replace").split() if meta.exists() else []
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


def _read_folders(path: Path, size: int | None) -> dict[str, Labelled]:
    inside = _folders(path)
    roots = {_PART_NAMES.get(folder.name.lower(), ""): folder for folder in inside}
    if "train" not in roots or not _folders(roots["train"]):  # a class may be called "train"
        roots = {"train": path}
    roots.pop("", None)
    files = {part: _files_by_class(root) for part, root in roots.items()}
    shape = _common_shape([file for listed in files.values() for file in listed], size)
    return {
        part: Labelled(read_pictures(list(listed), shape), np.array(list(listed.values())))
        for part, listed in files.items()
    }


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
