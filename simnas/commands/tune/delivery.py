"""Checks that a script can get its parameters. One that it never gets would be tuned on noise."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.parameter import Parameter
from simnas.support.errors import InputError

CELL_VARIABLE = "SIMNAS_CELL"

_MOST_FILES, _MOST_BYTES = 2000, 2**20
_log = logging.getLogger("simnas")


def check_delivery(unnamed: Mapping[str, Parameter], command: Sequence[str]) -> None:
    """Refuse parameters that vary and have no placeholder, if nothing reads them otherwise."""
    varied = [
        name
        for name, parameter in unnamed.items()
        if not (isinstance(parameter, Choice) and len(parameter.options) == 1)
    ]
    if varied and not _may_read_the_variable(command):
        raise InputError(
            f"the script would never get {', '.join(varied)}. Add a placeholder like "
            f"{{{varied[0]}}} to the command, or read the variable {CELL_VARIABLE}. If an "
            f"installed package reads it, name {CELL_VARIABLE} in a comment of the script"
        )
    if unnamed:
        _log.warning("The script gets %s only in %s.", ", ".join(unnamed), CELL_VARIABLE)


def _may_read_the_variable(command: Sequence[str]) -> bool:
    """Look for its name in the script's folder, since a module of the script may read it.

    A compiled or installed program, and a folder with too many files, get the benefit of the doubt.
    """
    scripts = [Path(word).resolve() for word in command if _text_of(Path(word))]
    # An interpreter is named alone or by its full path, and one's own program like ./train.
    program = Path(command[0])
    is_compiled = program.is_file() and not program.is_absolute() and not _text_of(program)
    if is_compiled or not scripts or any(CELL_VARIABLE in word for word in command):
        return True
    files = list(islice(_files_in({script.parent for script in scripts}), _MOST_FILES))
    name = CELL_VARIABLE.encode()
    return len(files) == _MOST_FILES or any(name in _text_of(file) for file in scripts + files)


def _files_in(folders: set[Path]) -> Iterator[Path]:
    for folder in folders:
        for parent, children, names in os.walk(folder):
            children[:] = [child for child in children if not child.startswith(".")]
            yield from (Path(parent, name) for name in names)


def _text_of(path: Path) -> bytes:
    """Return the content of a small text file, and nothing for any other path."""
    try:
        is_small = path.is_file() and path.stat().st_size <= _MOST_BYTES
        content = path.read_bytes() if is_small else b""
    except (OSError, ValueError):
        return b""
    return b"" if b"\0" in content else content
