"""Arrays and the facts about them, in a versioned safetensors file. Opening one runs no code."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from errors import InputError
from files import replacing

FORMAT_VERSION = 1

Facts = TypeVar("Facts")
Tensors = Mapping[str, NDArray[Any]]


class _Envelope(msgspec.Struct):
    kind: str
    version: int
    facts: msgspec.Raw


def save_tensors(path: Path, kind: str, tensors: Tensors, facts: object) -> None:
    envelope = msgspec.json.encode({"kind": kind, "version": FORMAT_VERSION, "facts": facts})
    with replacing(path) as temporary:
        temporary.write_bytes(save(dict(tensors), {"simnas": envelope.decode()}))


def load_tensors(path: Path, kind: str, facts: type[Facts]) -> tuple[Tensors, Facts]:
    try:
        with safe_open(path, "numpy") as file:
            envelope = msgspec.json.decode((file.metadata() or {})["simnas"], type=_Envelope)
            if envelope.version > FORMAT_VERSION:
                raise InputError(f"{path} was written by a later simnas; upgrade to open it")
            if envelope.kind != kind:
                raise InputError(f"{path} is a {envelope.kind}, not a {kind}; name the right file")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        return tensors, msgspec.json.decode(envelope.facts, type=facts)
    except OSError as error:
        raise InputError(f"cannot read the {kind} {path}: {error}. Check the path") from None
    except (SafetensorError, KeyError, msgspec.DecodeError):
        raise InputError(f"{path} is damaged, or is no {kind} of simnas; make it again") from None
