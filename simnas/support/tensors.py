"""Arrays and the facts about them, in a versioned safetensors file. Opening one runs no code."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from simnas.support.compatibility import Format
from simnas.support.errors import InputError
from simnas.support.files import replacing

Facts = TypeVar("Facts")
Tensors = Mapping[str, NDArray[Any]]


class _Envelope(msgspec.Struct):
    """What simnas puts in a file's header. The facts are decoded once the rest is checked."""

    kind: str
    version: int
    facts: msgspec.Raw


def save_tensors(path: Path, file_format: Format, tensors: Tensors, facts: object) -> None:
    """Write the arrays, with `facts` as JSON in the file's header."""
    kind, version = file_format
    envelope = msgspec.json.encode({"kind": kind, "version": version, "facts": facts})
    with replacing(path) as temporary:
        temporary.write_bytes(save(dict(tensors), {"simnas": envelope.decode()}))


def load_tensors(path: Path, file_format: Format, facts: type[Facts]) -> tuple[Tensors, Facts]:
    """Return the arrays and the facts that `save_tensors` wrote. `facts` is the latter's type."""
    kind = file_format.name
    try:
        with safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            envelope = msgspec.json.decode(header["simnas"], type=_Envelope)
            if envelope.kind != kind:
                raise InputError(f"{path} is a {envelope.kind}, not a {kind}; name the right file")
            file_format.check(envelope.version, path)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        return tensors, msgspec.json.decode(envelope.facts, type=facts)
    except OSError as error:
        raise InputError(f"cannot read the {kind} {path}: {error}. Check the path") from None
    except (SafetensorError, KeyError, msgspec.DecodeError):
        raise InputError(f"{path} is damaged, or is no {kind} of simnas; make it again") from None
