"""Small versioned files, in JSON or MessagePack, that are written whole or not at all."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec

from errors import InputError
from files import replacing

FORMAT_VERSION = 1

Content = TypeVar("Content")


class _Envelope(msgspec.Struct):
    version: int
    content: msgspec.Raw


def _codec(path: Path) -> Any:
    return msgspec.json if path.suffix == ".json" else msgspec.msgpack


def save(path: Path, content: object) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(_codec(path).encode({"version": FORMAT_VERSION, "content": content}))


def load(path: Path, kind: type[Content]) -> Content:
    try:
        envelope = _codec(path).decode(path.read_bytes(), type=_Envelope)
        if envelope.version > FORMAT_VERSION:
            raise InputError(f"{path} was written by a later simnas; upgrade to open it")
        return _codec(path).decode(envelope.content, type=kind)
    except msgspec.DecodeError as error:
        raise InputError(
            f"{path} is damaged ({error}); delete it, and run the command that made it"
        ) from None
