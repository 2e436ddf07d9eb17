"""Writes files in the official NAS-Bench-101 format with independent libraries.

The scores are made up. The files stand in for the official ones in tests and benchmarks.
"""

import base64
import json
import struct
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from tfrecord.writer import TFRecordWriter

from simnas.spaces.nb101.space import Cell101

_EVALUATION_FIELDS = ("epoch", "training_time", "train_accuracy", "valid_accuracy", "test_accuracy")


def made_up_score(cell: Cell101, repeat: int) -> tuple[float, float, float]:
    """Return a validation accuracy, a test accuracy and seconds that vary by cell and repeat."""
    level = 0.85 + cell.key % 997 / 12_000
    return level + repeat / 1000, level - repeat / 500, 900.0 + cell.key % 1009 + repeat


def _metrics_class() -> Any:
    """Return the class of the whole official message, declared apart from our reader's."""
    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="m.proto", package="nasbench", syntax="proto2")
    data = file.message_type.add(name="EvaluationData")
    for number, name in enumerate(_EVALUATION_FIELDS, 1):
        data.field.add(name=name, number=number, type=field.TYPE_DOUBLE)
    data.field.add(name="checkpoint_path", number=6, type=field.TYPE_STRING)
    metrics = file.message_type.add(name="ModelMetrics")
    metrics.field.add(
        name="data", number=1, label=field.LABEL_REPEATED, type_name=".nasbench.EvaluationData"
    )
    metrics.field.add(name="trainable_parameters", number=2, type=field.TYPE_INT32)
    metrics.field.add(name="total_time", number=3, type=field.TYPE_DOUBLE)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("nasbench.ModelMetrics"))


def records(
    cells: Iterable[Cell101], budgets: Sequence[int] = (108,), official_hashes: bool = False
) -> Iterator[bytes]:
    """Yield the payloads of three repeats of each cell, once for each budget of epochs.

    The `nasbench` package finds a cell only by its official hash, which is slow to compute.
    """
    metrics = _metrics_class()(trainable_parameters=1_234_567, total_time=9999.0)
    for epoch in (0, 54, 108):
        metrics.data.add(**dict.fromkeys(_EVALUATION_FIELDS, 0.1) | {"epoch": epoch})
    final = metrics.data[-1]
    for cell in cells:
        operations, edges = cell.operations, cell.edges
        digits = ["0"] * len(operations) ** 2
        for source, target in edges:
            digits[source * len(operations) + target] = "1"
        graph = ("".join(digits), ",".join(operations))
        cell_hash = cell.official_hash if official_hashes else f"{cell.key:032x}"
        for repeat in range(3):
            score = made_up_score(cell, repeat)
            final.valid_accuracy, final.test_accuracy, final.training_time = score
            encoded = base64.encodebytes(metrics.SerializeToString()).decode()
            for epochs in budgets:
                yield json.dumps([cell_hash, epochs, *graph, encoded]).encode()


def write_tfrecord(path: Path, payloads: Iterable[bytes]) -> Path:
    """Write the payloads, with the `tfrecord` package's checksums, and return `path`."""
    length_checksum = lru_cache(maxsize=64)(TFRecordWriter.masked_crc)
    with path.open("wb") as file:
        for payload in payloads:
            length = struct.pack("<Q", len(payload))
            file.write(length + length_checksum(length))
            file.write(payload + TFRecordWriter.masked_crc(payload))
    return path
