"""Reads the TFRecord container, without TensorFlow."""

import struct
from collections.abc import Iterator
from pathlib import Path

from google_crc32c import value as crc32c

from simnas.support.errors import InputError

# A record is its payload's length, that length's checksum, the payload, and the payload's checksum.
_HEADER = struct.Struct("<QI")
_LENGTH_BYTES, _CHECKSUM_BYTES = 8, 4
_MASK_OFFSET = 0xA282EAD8
_BUFFER_BYTES = 1 << 20


def _masked_checksum(data: bytes) -> int:
    """Return the CRC-32C as the format stores it: rotated right by 15 bits, and then offset."""
    crc = crc32c(data)
    rotated = (crc >> 15) | (crc << 17)
    return (rotated + _MASK_OFFSET) & 0xFFFFFFFF


def _payload_length(header: bytes) -> int | None:
    """Return the length that a header states, or None if it is cut short or fails its checksum."""
    if len(header) < _HEADER.size:
        return None
    length, checksum = _HEADER.unpack(header)
    return length if checksum == _masked_checksum(header[:_LENGTH_BYTES]) else None


def is_tfrecord(path: Path) -> bool:
    """Say whether the file is named like a TFRecord file, or starts like one."""
    with path.open("rb") as file:
        return path.suffix.lower() == ".tfrecord" or bool(_payload_length(file.read(_HEADER.size)))


def payloads(path: Path) -> Iterator[bytes]:
    """Yield each record's payload, after checking both of its checksums."""
    size, offset = path.stat().st_size, 0
    # Records have few distinct lengths, so each distinct header is checked only once.
    lengths: dict[bytes, int | None] = {}

    def damaged(problem: str) -> InputError:
        return InputError(f"{path} is {problem} at byte {offset:,}; download or copy it again")

    with path.open("rb", buffering=_BUFFER_BYTES) as file:
        while header := file.read(_HEADER.size):
            if header not in lengths:
                lengths[header] = _payload_length(header)
            if (length := lengths[header]) is None:
                cut = len(header) < _HEADER.size
                raise damaged("truncated" if cut else "corrupt, or not a TFRecord file,")
            end = offset + _HEADER.size + length + _CHECKSUM_BYTES
            if end > size:
                raise damaged("truncated")
            payload = file.read(length)
            if int.from_bytes(file.read(_CHECKSUM_BYTES), "little") != _masked_checksum(payload):
                raise damaged("corrupt (a checksum is wrong)")
            yield payload
            offset = end
