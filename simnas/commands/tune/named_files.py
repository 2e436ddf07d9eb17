"""The files that a script's command names. A journal knows its objective by their digests."""

import os
import re
import shlex
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from simnas.search.storage.conditions import Code
from simnas.support.sources import digest_of
from simnas.support.syntax import digest_of_trees, parsed

MOST_BYTES = 2**20
_PYTHON = re.compile(r"python[\d.]*(\.exe)?")
_SCRIPT_SUFFIXES = {".py", ".sh", ".bash", ".r", ".jl", ".js", ".m", ".lua", ".pl", ".rb", ".ps1"}


class NamedFiles(Code):
    """The small text files that a command names, but for its interpreter and its outputs."""

    def __init__(self, command: Sequence[str], config: Path | None = None) -> None:
        """The file of `--config` counts too, and is never taken for an output."""
        self._inputs = [os.path.normpath(config)] if config else []
        self._modified = {
            name: _modified(name)
            for name in [*_possible_names(command), *self._inputs]
            if not is_interpreter(name) and _small_text(name) is not None
        }

    @property
    def scripts(self) -> list[Path]:
        return [Path(name) for name in self._modified if _is_script(name)]

    def digests(self) -> dict[str, str]:
        """Return each file's digest as it is now: Python's by its syntax, and others' by bytes."""
        contents = {name: _small_text(name) for name in self._modified}
        return {name: _digest(name, text) for name, text in contents.items() if text is not None}

    def forget_outputs(self, recorded: Mapping[str, str]) -> list[str]:
        """Take the files that have been written meanwhile for the script's own, and return them."""
        digests = self.digests()
        outputs = [
            name
            for name, modified in self._modified.items()
            if not _is_script(name) and name not in self._inputs
            if _modified(name) != modified or digests.get(name) != recorded.get(name)
        ]
        for name in outputs:
            del self._modified[name]
        return outputs


def is_interpreter(word: str) -> bool:
    """Say whether a word of a command is a Python, whichever its version and its folder."""
    return bool(_PYTHON.fullmatch(Path(word).name))


def _possible_names(command: Sequence[str]) -> Iterator[str]:
    """Yield each word, also those of a shell's command, and what follows `=` or `-m` in them."""
    words = list(command)
    for word in command:
        with suppress(ValueError):  # A word may have a lone quote.
            words += shlex.split(word)
    for previous, word in zip(["", *words], words, strict=False):
        for name in (word, *re.split("[=,;@]", word)):
            yield os.path.normpath(name)
        if previous == "-m":
            module = word.replace(".", os.sep)
            yield from (f"{module}.py", f"{module}{os.sep}__main__.py")


def _small_text(name: str) -> bytes | None:
    """Return the content of a small text file, or None if that is not what the name stands for."""
    path = Path(name)
    try:
        if not (path.is_file() and path.stat().st_size <= MOST_BYTES):
            return None
        content = path.read_bytes()
    except (OSError, ValueError):  # Most words are no names of files, and some cannot be.
        return None
    is_text = b"\0" not in content or content.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    return content if is_text else None


def _is_script(name: str) -> bool:
    is_program = (_small_text(name) or b"").startswith(b"#!")
    return is_program or Path(name).suffix.lower() in _SCRIPT_SUFFIXES


def _modified(name: str) -> int | None:
    with suppress(OSError):
        return Path(name).stat().st_mtime_ns
    return None


def _digest(name: str, content: bytes) -> str:
    first_line = content.partition(b"\n")[0]
    is_python = name.endswith(".py") or (first_line.startswith(b"#!") and b"python" in first_line)
    tree = parsed(content) if is_python else None
    return digest_of_trees([tree]) if tree else digest_of([content])
