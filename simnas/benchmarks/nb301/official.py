"""The official model of NAS-Bench-301 (Zela et al.), from its zip or its unpacked folder."""

import hashlib
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from simnas.benchmarks.base import Source
from simnas.benchmarks.conversion import Converted, converted, file_digest, file_identity, reopened
from simnas.benchmarks.download import RemoteFile
from simnas.benchmarks.formats.boosters import read_booster
from simnas.benchmarks.modelled import Modelled
from simnas.benchmarks.nb301.columns import variable_columns
from simnas.benchmarks.nb301.forest import Forest, compile_member, join, predict_members
from simnas.benchmarks.nb301.memo import Memo
from simnas.spaces.base import Space
from simnas.spaces.darts.graph import CELL_EDGES, INPUTS, NODES
from simnas.spaces.darts.space import OPERATIONS, DartsCell, DartsSpace, Genotype
from simnas.support.arrays import Floats, Ints
from simnas.support.disk_cache import Arrays
from simnas.support.errors import InputError

MODELS_ZIP = RemoteFile(
    "nasbench301_models_v1.0.zip",
    "https://ndownloader.figshare.com/files/24992018",
    "e807411d6a454841965d3157a977896683b716dc48743049bd6be0ce94210824",
)
ACCURACY, RUNTIME = "xgb_v1.0", "lgb_runtime_v1.0"
_ENSEMBLES = (ACCURACY, RUNTIME)
_EARLIER_ENSEMBLE = re.compile(r"(xgb|gnn_gin|lgb_runtime)_v0\.9/")
ACCURACY_MEMBERS = 10
_LARGEST_MEMBER = 2 * 1024**3  # This is in bytes.
_SECONDS_TOLERANCE = 0.1  # This is a share of KNOWN_SECONDS.

# These are answers of the official model that others have reported. Each maps a genotype, as
# `spelled` reads it, to its accuracy and a tolerance. The report on DARTS-V2 included noise.
DARTS_V2 = ("33333225 00200220", "01011002 01210221")
KNOWN_SECONDS = 4781
KNOWN_ACCURACIES = {
    DARTS_V2: (0.9417, 0.005),
    ("24343333 00003334", "01010101 01010134"): (0.9479792, 0.0001),
    ("32223243 00003334", "01020104 01010134"): (0.9419630, 0.0001),
    ("24515062 05204124", "01122313 01121214"): (0.9236949, 0.0001),
}


class Official301(Modelled):
    """A query gives the mean of the accuracy models, with noise as wide as their disagreement."""

    def __init__(self, space: Space, converted: Converted) -> None:
        super().__init__(space, converted.source)
        self._converted = converted
        self._model: _Ensembles | Memo = _Ensembles(converted.arrays)

    def predict(self, keys: Ints) -> Floats:
        return self._model.predict(keys)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_model"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Each of a worker's tasks brings a new copy, and the configurations of one seed ask about
        # many of the same genotypes. The original forgets, so its rehearsals show the full cost.
        vars(self).update(state)
        self._model = _memo_of_this_process(self._converted.folder)


class _Ensembles:
    """The accuracy models and the runtime models, from the arrays of a conversion."""

    def __init__(self, arrays: Arrays) -> None:
        self._accuracy, self._runtime = (
            Forest(*(arrays[f"{ensemble}-{field}"] for field in Forest._fields))
            for ensemble in _ENSEMBLES
        )

    def predict(self, keys: Ints) -> Floats:
        """Return the rows of `Modelled.predict`."""
        features = variable_columns(keys)
        percent = predict_members(self._accuracy, features)
        seconds = predict_members(self._runtime, features)
        accuracy, deviation = percent.mean(axis=1) / 100, percent.std(axis=1) / 100
        return np.column_stack([accuracy, deviation, seconds.mean(axis=1)])


@lru_cache(maxsize=1)
def _memo_of_this_process(folder: Path) -> Memo:
    return Memo(_Ensembles(reopened(folder).arrays).predict)


def is_official_301(path: Path) -> bool:
    """Say whether `path` is a zip, or a folder with model files somewhere inside."""
    if path.is_dir():
        return bool(_member_files(path))
    if suffixes := {path.suffix.lower(), path.resolve().suffix.lower()} - {""}:
        return ".zip" in suffixes
    return zipfile.is_zipfile(path)


def open_official_301(space: Space, path: Path) -> Official301:
    """Return the model in a zip or a folder, whose trees are converted once and then cached."""
    files = _member_files(path) if path.is_dir() else {path.name: path}
    identity = " ".join(f"{name} {file_identity(file)}" for name, file in files.items())
    # The fields are named so that a conversion to another layout is not taken for this one.
    return Official301(space, converted(f"{identity} as {Forest._fields}", lambda: _convert(path)))


def spelled(operations: str, sources: str) -> DartsCell:
    """Return the genotype whose 16 edges have these operations and sources, a digit for each."""
    pairs = zip(operations.replace(" ", ""), sources.replace(" ", ""), strict=True)
    edges = [(OPERATIONS[int(operation)], int(source)) for operation, source in pairs]
    normal, reduction = edges[:CELL_EDGES], edges[CELL_EDGES:]
    all_nodes = range(INPUTS, INPUTS + NODES)
    return DartsSpace().from_genotype(Genotype(normal, all_nodes, reduction, all_nodes))


def _member_files(folder: Path) -> dict[str, Path]:
    """Return the model files in a folder, by the names that a zip of it would give them.

    The folder of one ensemble stands for both, since the other lies beside it.
    """
    for spelling in (folder.absolute(), folder.resolve()):
        beside = {name: spelling.with_name(name) for name in _ENSEMBLES if spelling.name}
        if spelling.name in beside and all(map(Path.is_dir, beside.values())):
            return {
                name: file
                for ensemble, found in beside.items()
                for name, file in _files_below(found, ensemble)
            }
    own_name = folder.name if folder.name in _ENSEMBLES else folder.resolve().name
    return dict(_files_below(folder, own_name))


def _files_below(
    folder: Path, name: str, above: tuple[Path, ...] = ()
) -> Iterator[tuple[str, Path]]:
    """Yield each model file and its name below `name`. Follow links, but not those that lead up."""
    real = folder.resolve()
    if any(visited.is_relative_to(real) for visited in above) or not os.access(real, os.R_OK):
        return
    for entry in sorted(folder.iterdir()):
        if entry.is_dir():
            yield from _files_below(entry, f"{name}/{entry.name}", (*above, real))
        elif entry.name.endswith("surrogate_model.model"):
            yield f"{name}/{entry.name}", entry


def _convert(path: Path) -> tuple[Source, Arrays]:
    """Compile both ensembles into arrays, and label them by whether they look official."""
    digest = hashlib.sha256()
    arrays: dict[str, np.ndarray] = {}
    with _open_files(path) as files:
        for ensemble, names in _members(path, files).items():
            members = []
            for name in tqdm(names, f"Converting {ensemble}", unit=" models", disable=None):
                try:
                    data = files[name]()
                    members.append(compile_member(read_booster(data)))
                except InputError as error:
                    raise InputError(f"{name} in {path}: {error}. Download it again") from None
                digest.update(data)
            for field, array in join(members)._asdict().items():
                arrays[f"{ensemble}-{field}"] = array

    mismatches = list(_mismatches(_Ensembles(arrays)))
    if path.is_file() and file_digest(path) == MODELS_ZIP.sha256:
        label = "NAS-Bench-301, official model v1.0"
    else:
        label = (
            f"NAS-Bench-301 models in {path.resolve().name} (official layout, no checksum to match)"
        )
    warning = ""
    if mismatches:
        label += ", which miss the known values"
        warning = (
            f"the models in {path.resolve().name} miss values reported for the official v1.0: "
            f"{'; '.join(mismatches)}. Those reports are second-hand. Check that you have v1.0"
        )
    return Source(label, digest.hexdigest(), has_test=False, warning=warning), arrays


def _mismatches(ensembles: _Ensembles) -> Iterator[str]:
    """Yield a clause for each reported value that these models do not give."""
    for number, (spelling, (known, tolerance)) in enumerate(KNOWN_ACCURACIES.items()):
        accuracy, _, seconds = ensembles.predict(np.array([spelled(*spelling).key]))[0]
        name = "DARTS-V2" if spelling == DARTS_V2 else f"reference {number}"
        if not abs(accuracy - known) <= tolerance:
            yield f"{name} scores {accuracy:.2%}, not {known:.2%}"
        if spelling == DARTS_V2 and not abs(seconds / KNOWN_SECONDS - 1) <= _SECONDS_TOLERANCE:
            yield f"{name} takes {seconds:,.0f} s, not {KNOWN_SECONDS:,}"


@contextmanager
def _open_files(path: Path) -> Iterator[Mapping[str, Callable[[], bytes]]]:
    """Give a function that reads each file of the zip or the folder, by the file's name."""

    def reader(size: int, read: Callable[[], bytes]) -> Callable[[], bytes]:
        def refuse() -> bytes:
            raise InputError(f"it has {size:,} bytes, and the limit is {_LARGEST_MEMBER:,}")

        return read if size <= _LARGEST_MEMBER else refuse

    if path.is_dir():
        yield {
            name: reader(file.stat().st_size, file.read_bytes)
            for name, file in _member_files(path).items()
        }
        return
    try:
        with zipfile.ZipFile(path) as archive:
            yield {
                info.filename.replace("\\", "/"): reader(
                    info.file_size, partial(archive.read, info)
                )
                for info in archive.infolist()
            }
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path} is truncated or corrupt ({error}); download it again") from None


def _members(path: Path, files: Mapping[str, object]) -> dict[str, list[str]]:
    """Return the names of each ensemble's model files, and refuse a set that is incomplete."""
    members = {}
    for ensemble in _ENSEMBLES:
        folder = rf"(^|/){re.escape(ensemble)}/(.*/)?"
        file = r"(?!\._)[^/]*surrogate_model\.model$"  # macOS adds "._" files to an archive.
        members[ensemble] = sorted(name for name in files if re.search(folder + file, name))
    if not members[ACCURACY] and any(map(_EARLIER_ENSEMBLE.search, files)):
        raise InputError(
            f"{path} holds v0.9, the earlier release of NAS-Bench-301's models. "
            "simnas reads v1.0; fetch that with --download (download=True in Python)"
        )
    if len(members[ACCURACY]) != ACCURACY_MEMBERS or not members[RUNTIME]:
        raise InputError(
            f"{path} has {len(members[ACCURACY])} of the {ACCURACY_MEMBERS} models of {ACCURACY}, "
            f"and {len(members[RUNTIME])} of {RUNTIME}. Give the whole v1.0 zip, or the folder "
            "that holds those two, or use --download (download=True in Python)"
        )
    return members
