"""Refusing to search over a parameter that would never reach the script."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from simnas.spaces.parameters.parameter import Parameter
from simnas.support.errors import InputError

_VARIABLE = "SIMNAS_CELL"
_MOST_FILES = 2000

_log = logging.getLogger("simnas")


def check_delivery(
    unnamed: Sequence[str],
    parameters: Mapping[str, Parameter],
    command: Sequence[str],
    scripts: Sequence[Path],
) -> None:
    """Refuse the parameters without a placeholder, unless the script may read the whole cell."""
    deciding = deciding_names(parameters)
    varied = [name for name in unnamed if parameters[name].size != 1 and name not in deciding]
    if varied and scripts and not _is_variable_read(command, scripts):
        raise InputError(
            f"the script would not get {', '.join(varied)}: add a placeholder such as "
            f"{{{varied[0]}}} to the command, or read {_VARIABLE} in {scripts[0]}. If a library "
            "reads that variable, name it in a comment there"
        )
    if unnamed:
        _log.warning("The script gets %s only in %s.", ", ".join(unnamed), _VARIABLE)


def deciding_names(parameters: Mapping[str, Parameter]) -> set[str]:
    """Return the parameters on which others depend. They show in which of those a script gets."""
    return {name for parameter in parameters.values() for name in parameter.when or ()}


def _is_variable_read(command: Sequence[str], scripts: Sequence[Path]) -> bool:
    """Look in the command, its scripts, and the code in their folders, which they may call."""
    if any(_VARIABLE in word for word in command):
        return True
    for file in chain(scripts, islice(_code_beside(scripts), _MOST_FILES)):
        with suppress(OSError):
            if _VARIABLE.encode() in file.read_bytes():
                return True
    return False


def _code_beside(scripts: Sequence[Path]) -> Iterator[Path]:
    for folders in ("", "[!.]*/", "[!.]*/*/"):
        for script in scripts:
            for suffix in {script.suffix, ".py"} - {""}:
                yield from script.parent.glob(f"{folders}*{suffix}")
