"""Checks that a script can get its parameters. One that it never gets would be tuned on noise."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from simnas.commands.tune.named_files import small_text
from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.parameter import Parameter
from simnas.support.errors import InputError

CELL_VARIABLE = "SIMNAS_CELL"

_MOST_FILES = 2000
_log = logging.getLogger("simnas")


def check_delivery(
    unnamed: Mapping[str, Parameter], command: Sequence[str], scripts: list[Path]
) -> None:
    """Refuse parameters that vary and have no placeholder, if nothing reads them otherwise."""
    varied = [
        name
        for name, parameter in unnamed.items()
        if not (isinstance(parameter, Choice) and len(parameter.options) == 1)
    ]
    if varied and not _may_read_the_variable(command, scripts):
        raise InputError(
            f"the script would never get {', '.join(varied)}. Add a placeholder like "
            f"{{{varied[0]}}} to the command, or read the variable {CELL_VARIABLE}. If an "
            f"installed package reads it, name {CELL_VARIABLE} in a comment of the script"
        )
    if unnamed:
        _log.warning("The script gets %s only in %s.", ", ".join(unnamed), CELL_VARIABLE)


def _may_read_the_variable(command: Sequence[str], scripts: list[Path]) -> bool:
    """Look for its name in the scripts' folders, since a module of a script may read it.

    A compiled or installed program, and a folder with too many files, get the benefit of the doubt.
    """
    if not scripts or any(CELL_VARIABLE in word for word in command):
        return True
    folders = {script.resolve().parent for script in scripts}
    files = list(islice(_files_in(folders), _MOST_FILES))
    texts = (small_text(str(file)) or b"" for file in scripts + files)
    return len(files) == _MOST_FILES or any(CELL_VARIABLE.encode() in text for text in texts)


def _files_in(folders: set[Path]) -> Iterator[Path]:
    for folder in folders:
        for parent, children, names in os.walk(folder):
            children[:] = [child for child in children if not child.startswith(".")]
            yield from (Path(parent, name) for name in names)
