"""Reads the TFRecord container, without TensorFlow."""

import struct
from collections.abc import Iterator
from pathlib import Path

from google_crc32c import value as crc32c

from simnas.support.errors import InputError

_HEADER = struct.Struct("<QI")  # the payload's length, and that length's checksum


def _masked_checksum(data: bytes) -> int:
    crc = crc32c(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def _payload_length(header: bytes) -> int | None:
    if len(header) < _HEADER.size:
        return None
    length, checksum = _HEADER.unpack(header)
    return length if checksum == _masked_checksum(header[:8]) else None


def is_tfrecord(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == ".tfrecord" or bool(_payload_length(file.read(_HEADER.size)))


def payloads(path: Path) -> Iterator[bytes]:
    """Each record's payload, with both of its checksums checked."""
    size, offset = path.stat().st_size, 0
    lengths: dict[bytes, int | None] = {}  # records have few lengths, so check each header once

    def damaged(problem: str) -> InputError:
        return InputError(f"{path} is {problem} at byte {offset:,}; download or copy it again")

    with path.open("rb", buffering=1 << 20) as file:
        while header := file.read(_HEADER.size):
            if header not in lengths:
                lengths[header] = _payload_length(header)
            if (length := lengths[header]) is None:
                cut = len(header) < _HEADER.size
                raise damaged("truncated" if cut else "corrupt, or not a TFRecord file,")
            end = offset + _HEADER.size + length + 4
            if end > size:
                raise damaged("truncated")
            payload = file.read(length)
            if int.from_bytes(file.read(4), "little") != _masked_checksum(payload):
                raise damaged("corrupt (a checksum is wrong)")
            yield payload
            offset = end
