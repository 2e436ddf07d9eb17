"""Walks the forms in which NATS-Bench comes, and collects its trainings. No pickle is run.

The `-simple` folder, and its tar, have a compressed pickle for each cell, named by its index in
the list that `meta.pickle.pbz2` holds. The single `.pickle.pbz2` holds that list and all records.
"""

import bz2
import io
import re
import tarfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from simnas.benchmarks.formats.inert_pickle import Expected, load_inert
from simnas.benchmarks.nats.trainings import Training, trainings_of
from simnas.support.arrays import Floats
from simnas.support.errors import InputError
from simnas.support.files import expanded

_META = "meta"
_MEMBER = re.compile(rf"({_META}|[0-9]+)\.pickle\.pbz2")
# The settings and weights that a record may hold are never read, so holders stand in for them.
_EXPECTED = Expected(
    "NATS-Bench's",
    names=frozenset({"argparse.Namespace", "builtins.set", "builtins.frozenset", "builtins.range"}),
    packages=frozenset({"collections", "numpy", "torch", "nats_bench", "xautodl", "models"}),
)
_PROGRESS: dict[str, Any] = {"desc": "Converting NATS-Bench", "delay": 2, "mininterval": 1}
_LARGE_SINGLE_FILE = 500_000_000  # bytes
_MEND = "Download or unpack it again"


class Contents(NamedTuple):
    """All that we keep of the benchmark."""

    cells: list[str]
    trainings: Floats
    """Each row is a `Training`."""


def is_nats(data: Any) -> bool:
    """Say whether a path or an object has the form of NATS-Bench, without reading any file."""
    if not isinstance(data, str | PathLike):
        return hasattr(data, "meta_archs") and hasattr(data, "arch2infos_dict")
    path = expanded(data)
    if path.is_dir():
        return any(_MEMBER.fullmatch(file.name) for file in path.glob("*.pbz2"))
    return path.suffix in (".pbz2", ".tar")


def files_of(path: Path) -> list[Path]:
    """Return the files that `read_path` reads."""
    if path.is_dir():
        return sorted(file for file in path.iterdir() if _MEMBER.fullmatch(file.name))
    return [path]


def read_path(path: Path) -> Contents:
    """Return the contents of the folder, the tar or the single file."""
    with reading(str(path)):
        if path.is_dir():
            files = tqdm(files_of(path), unit=" files", **_PROGRESS)
            return _from_members(path, ((file.name, file.read_bytes()) for file in files))
        size = path.stat().st_size
        with path.open("rb") as file, tqdm.wrapattr(file, "read", size, **_PROGRESS) as watched:
            if path.suffix == ".tar":
                return _from_members(path, _tar_members(watched))
            return _from_single_file(path, watched)


def read_object(loaded: Any) -> Contents:
    """Return the contents of a `nats_bench` object that holds its records in memory."""
    with reading("the nats_bench object"):
        records = {
            cell_index: {budget: results.state_dict() for budget, results in record.items()}
            for cell_index, record in loaded.arch2infos_dict.items()
        }
        return _from_records(loaded.meta_archs, records)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever goes wrong with the data called `name` into an error that says so."""
    try:
        yield
    except InputError:
        raise
    except (OSError, EOFError, tarfile.TarError) as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"cannot read {name}: {error.strerror}. Check the path") from None
        raise InputError(f"{name} is truncated or damaged ({error}). {_MEND}") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{name} does not hold NATS-Bench's records ({error!r}). Give its -simple folder, "
            "that folder's tar, or its single .pickle.pbz2"
        ) from None


def _unpickled(name: str, stream: io.BufferedIOBase) -> Any:
    try:
        return load_inert(stream, _EXPECTED)
    except InputError as error:
        raise InputError(f"cannot read {name}: {error}. {_MEND}") from None


def _from_single_file(path: Path, file: Any) -> Contents:
    """Read the one pickle, which must be in memory whole because any part may refer to another."""
    if _MEMBER.fullmatch(path.name):
        raise InputError(f"{path} is only one part of NATS-Bench; give its folder")
    if path.stat().st_size > _LARGE_SINGLE_FILE:
        warnings.warn(
            f"converting {path.name} may take 30 GB of memory; its -simple tar takes very little",
            stacklevel=2,
        )
    with bz2.open(file) as stream:
        whole = _unpickled(str(path), stream)
        stream.read(1)  # The last checksum is only checked at the end of the stream.
    return _from_records(whole["meta_archs"], whole["arch2infos"])


def _from_records(cells: Iterable[str], records: Mapping[int, Any]) -> Contents:
    indices = tqdm(sorted(records), unit=" cells", **_PROGRESS)
    return _contents(cells, [_rows(cell_index, records[cell_index]) for cell_index in indices])


def _tar_members(file: Any) -> Iterator[tuple[str, bytes]]:
    """Yield the name and bytes of each pickle in one pass. Nothing is written to disk."""
    with tarfile.open(fileobj=file, mode="r|") as archive:
        for member in archive:
            name = PurePosixPath(member.name).name
            if member.isfile() and _MEMBER.fullmatch(name):
                stream = archive.extractfile(member)
                assert stream is not None
                yield name, stream.read()


def _from_members(path: Path, members: Iterable[tuple[str, bytes]]) -> Contents:
    """Read a few members at a time. Threads help since most of the time goes to decompression."""
    parallel = Parallel(n_jobs=-1, backend="threading", return_as="generator")
    found: dict[int | str, Any] = {}
    for key, content in parallel(delayed(_read_member)(path, *member) for member in members):
        if key in found:
            raise InputError(f"{path} has two files for {key}; keep one copy of one benchmark")
        found[key] = content
    if _META not in found:
        raise InputError(f"{path} lacks NATS-Bench's {_META}.pickle.pbz2. {_MEND}")
    cells = found.pop(_META)
    if missing := [cell_index for cell_index in range(len(cells)) if cell_index not in found]:
        raise InputError(
            f"{path} lacks the files of {len(missing):,} of its {len(cells):,} cells, "
            f"such as {missing[0]:06d}.pickle.pbz2. {_MEND}"
        )
    return _contents(cells, [found[cell_index] for cell_index in sorted(found)])


def _read_member(path: Path, name: str, compressed: bytes) -> tuple[int | str, Any]:
    """Return a cell's index and its trainings, or else `_META` and the list of cells."""
    stem, label = name.partition(".")[0], f"{name} in {path}"
    with reading(label):
        # Unlike `bz2.decompress`, this raises EOFError for a file that is cut short.
        pickled = bz2.BZ2File(io.BytesIO(compressed)).read()
        content = _unpickled(label, io.BytesIO(pickled))
        if stem == _META:
            return _META, content["meta_archs"]
        return int(stem), _rows(int(stem), content)


def _rows(cell_index: int, record: Mapping[str, Any]) -> Floats:
    return np.array(trainings_of(cell_index, record), np.float64).reshape(-1, len(Training._fields))


def _contents(cells: Iterable[str], rows_of_cells: list[Floats]) -> Contents:
    texts, trainings = list(cells), np.concatenate(rows_of_cells)
    if not all(isinstance(text, str) for text in texts) or len(set(texts)) < len(texts):
        raise ValueError("its cells are not distinct texts")
    indices = trainings[:, Training._fields.index("cell_index")]
    if indices.min() < 0 or indices.max() >= len(texts):
        raise ValueError("it has a record of a cell that it does not list")
    return Contents(texts, trainings)
