"""Small versioned files, in JSON or MessagePack, that are written whole or not at all."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from simnas.support.compatibility import Format
from simnas.support.errors import InputError
from simnas.support.files import replacing

Content = TypeVar("Content")

# The type that a file of an earlier version holds, and the function that brings it up to date.
Migration = tuple[type, Callable[[Any], Content]]


class _Envelope(msgspec.Struct):
    version: int
    content: msgspec.Raw


def save(path: Path, file_format: Format, content: object) -> None:
    """Write `content` as JSON if the name ends in .json, and otherwise as MessagePack."""
    envelope = {"version": file_format.version, "content": content}
    with replacing(path) as temporary:
        temporary.write_bytes(_codec(path).encode(envelope))


def load(
    path: Path,
    file_format: Format,
    kind: type[Content],
    migrations: Mapping[int, Migration[Content]] | None = None,
) -> Content:
    """Read what `save` wrote as a `kind`. `migrations` reads earlier versions, by their number."""
    codec = _codec(path)
    try:
        envelope = codec.decode(path.read_bytes(), type=_Envelope)
        file_format.check(envelope.version, path)
        if migrations and envelope.version in migrations:
            earlier_kind, migrate = migrations[envelope.version]
            return migrate(codec.decode(envelope.content, type=earlier_kind))
        return codec.decode(envelope.content, type=kind)
    except msgspec.DecodeError as error:
        raise InputError(
            f"{path} is damaged, or is not simnas's ({error}); move it away and run the command "
            "again, or choose another --out"
        ) from None


def _codec(path: Path) -> Any:
    return msgspec.json if path.suffix == ".json" else msgspec.msgpack
