"""Finds the secrets that release 0.2.0 left in a search's folder, so that reports can mask them.

Its journal may echo a secret without the option's name. Only the stored commands give that away.
"""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from simnas.support.masking import Secrets


def secrets_of_folder(folder: Path, command: Sequence[str] = ()) -> Secrets:
    """Return the secrets of a command, of the folder's conditions and of its logs' commands."""
    words, texts = list(command), []
    with suppress(OSError):
        texts.append((folder / "conditions.json").read_text("utf-8", "surrogateescape"))
    for log in folder.glob("logs/*.log"):
        with suppress(OSError, ValueError), log.open(errors="surrogateescape") as file:
            words += shlex.split(file.readline())
    return Secrets(words, texts)
