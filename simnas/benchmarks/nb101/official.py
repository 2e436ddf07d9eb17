"""Reads the official NAS-Bench-101 files (Ying et al., 2019)."""

from array import array
from binascii import a2b_base64
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from math import isqrt
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from simnas.benchmarks.base import SCORE_COLUMNS, SECONDS, Source
from simnas.benchmarks.conversion import converted, file_digest, file_identity
from simnas.benchmarks.download import RemoteFile
from simnas.benchmarks.formats.tfrecord import is_tfrecord, payloads
from simnas.benchmarks.table import Table, tabulate
from simnas.spaces.base import Space
from simnas.spaces.graph_text import Edges
from simnas.spaces.nb101.space import Cell101, Space101, cell_from_graph
from simnas.support.disk_cache import Arrays
from simnas.support.errors import InputError

EPOCHS = 108
REPEATS = 3
_FINAL_EVALUATION = 2  # It follows that of the untrained network, and the one halfway.

ONLY_108 = RemoteFile(
    "nasbench_only108.tfrecord",
    "https://storage.googleapis.com/nasbench/nasbench_only108.tfrecord",
    "4c39c3936e36a85269881d659e44e61a245babcb72cb374eacacf75d0e5f4fd1",
)
FULL = RemoteFile(
    "nasbench_full.tfrecord",
    "https://storage.googleapis.com/nasbench/nasbench_full.tfrecord",
    "3d64db8180fb1b0207212f9032205064312b6907a3bbc81eabea10db2f5c7e9c",
)


class Training(NamedTuple):
    """One record of an official file: a cell, its official hash, and its final scores."""

    hash: str
    cell: Cell101
    parameters: int
    valid: float
    test: float
    seconds: float


def is_official_101(path: Path) -> bool:
    """Say whether `path` is a TFRecord file, or a folder with a file of an official name."""
    return bool(_official_files_in(path)) if path.is_dir() else is_tfrecord(path)


def open_official_101(space: Space, path: Path) -> Table:
    """Return the table of an official file, or of the smaller official file in a folder."""
    file = _official_files_in(path)[0] if path.is_dir() else path
    return Table(space, converted(file_identity(file), lambda: _convert(file)))


def _official_files_in(folder: Path) -> list[Path]:
    return [folder / file.name for file in (ONLY_108, FULL) if (folder / file.name).exists()]


def _convert(path: Path) -> tuple[Source, Arrays]:
    """Read a whole file into a table's arrays, and refuse it if any training is missing."""
    keys, numbers = array("q"), array("d")
    with ThreadPoolExecutor(1) as pool:
        hashing = pool.submit(file_digest, path)
        for training in read_trainings(path):
            keys.append(training.cell.key)
            numbers.extend((training.valid, training.test, training.seconds))
    scores = np.array(numbers).reshape(-1, SCORE_COLUMNS)

    # A file that is cut between two records passes every checksum.
    _, repeats = np.unique(keys, return_counts=True)
    if len(repeats) != Space101.size or (repeats != REPEATS).any():
        raise InputError(
            f"{path} is truncated, or not NAS-Bench-101: it has {len(keys):,} trainings of "
            f"{EPOCHS} epochs, not {REPEATS} for each of {Space101.size:,} cells. "
            "Use --download, or copy the official file again"
        )
    accuracies, seconds = scores[:, :SECONDS], scores[:, SECONDS]
    if not ((accuracies >= 0) & (accuracies <= 1)).all() or not (seconds > 0).all():
        raise InputError(f"{path} holds impossible accuracies or times; use --download")

    digest = hashing.result()
    if digest in (ONLY_108.sha256, FULL.sha256):
        label = f"NAS-Bench-101, official file {path.name}"
    else:
        label = f"NAS-Bench-101 file {path.name} (official format, but not the official checksum)"
    return Source(label, digest), tabulate(np.array(keys), scores)


def read_trainings(path: Path, epochs: int = EPOCHS) -> Iterator[Training]:
    """Yield each training in the file that ran for that many epochs."""
    decode = msgspec.json.Decoder(tuple[str, int, str, str, str]).decode
    parse_metrics = _metrics_message().FromString
    for number, payload in enumerate(payloads(path), 1):
        try:
            cell_hash, budget, adjacency, operations, encoded = decode(payload)
            if budget != epochs:
                continue
            metrics = parse_metrics(a2b_base64(encoded))
            final = metrics.evaluations[_FINAL_EVALUATION]
            cell = _cell(adjacency, operations)
        except (ValueError, IndexError, DecodeError, msgspec.DecodeError) as error:
            raise InputError(
                f"record {number:,} of {path} is not a NAS-Bench-101 training ({error}); "
                f"give {ONLY_108.name} or {FULL.name}"
            ) from None
        yield Training(cell_hash, cell, metrics.parameters, final.valid, final.test, final.seconds)


@lru_cache(maxsize=16)  # A cell's repeats usually follow one another.
def _cell(adjacency: str, operations: str) -> Cell101:
    return cell_from_graph(operations.split(","), _edges(adjacency))


@lru_cache(maxsize=65_536)  # Many cells differ only in their operations.
def _edges(adjacency: str) -> Edges:
    """Return the edges of an adjacency matrix that is written row by row as 0s and 1s."""
    vertices = isqrt(len(adjacency))
    return tuple(divmod(at, vertices) for at, digit in enumerate(adjacency) if digit == "1")


@cache
def _metrics_message() -> Any:
    """Return a class for the official ModelMetrics message, with just the fields that we use."""
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="metrics.proto")
    evaluation = file.message_type.add(name="Evaluation")
    for name, number in (("seconds", 2), ("valid", 4), ("test", 5)):
        evaluation.field.add(name=name, number=number, type=field.TYPE_DOUBLE)
    metrics = file.message_type.add(name="Metrics")
    metrics.field.add(
        name="evaluations", number=1, type_name=".Evaluation", label=field.LABEL_REPEATED
    )
    metrics.field.add(name="parameters", number=2, type=field.TYPE_INT32)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Metrics"))
