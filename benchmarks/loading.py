"""Chooses the source of scores, and opens it."""

from os import PathLike
from pathlib import Path

from benchmarks.base import Benchmark
from benchmarks.cache import converted, file_digest, file_identity
from benchmarks.csv_table import convert_csv
from benchmarks.nb101_builtin import MODEL_PATH, convert_builtin
from benchmarks.nb101_official import FULL, ONLY_108, convert_official
from benchmarks.table import Table
from benchmarks.tfrecord import is_tfrecord
from errors import InputError
from spaces import get_space
from spaces.base import Space

DOWNLOADS = {"101": ONLY_108}


def load_benchmark(
    name: str | int,
    data: str | PathLike[str] | None = None,
    *,
    seed: int | None = None,
    noise_free: bool = False,
    download: bool = False,
) -> Benchmark:
    """The scores of a space's cells. `.source` says where they come from.

    `data` is an official file or a CSV table. Without it, the source is the official file if it
    has been downloaded (`download=True` does that), and otherwise the built-in surrogate.
    `seed` fixes the noise of queries. With `noise_free`, a query gives the mean of the repeats.
    """
    space = get_space(name)
    if seed is not None and seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
    if download and data is not None:
        raise InputError("give data or ask for a download, not both")
    if download:
        DOWNLOADS[space.name].fetch()
    path = default_data(space) if data is None else Path(data).expanduser()
    try:
        benchmark = builtin_benchmark(space) if path is None else _from_path(space, path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}. Check the path") from None
    benchmark.noise_free = noise_free
    return benchmark.seeded(seed)


def default_data(space: Space) -> Path | None:
    """The official file, if it has been downloaded."""
    path = DOWNLOADS[space.name].path
    return path if path.exists() else None


def builtin_benchmark(space: Space) -> Benchmark:
    return Table(space, converted(f"built-in {file_digest(MODEL_PATH)}", convert_builtin))


def _from_path(space: Space, path: Path) -> Benchmark:
    if path.is_dir():
        files = [path / file.name for file in (ONLY_108, FULL) if (path / file.name).exists()]
        if not files:
            raise InputError(f"{path} is a folder without {ONLY_108.name}; name the file itself")
        path = files[0]
    identity = f"{space.name} {file_identity(path)}"
    if is_tfrecord(path):
        return Table(space, converted(identity, lambda: convert_official(path)))
    return Table(space, converted(identity, lambda: convert_csv(path, space)))
