"""Finds the secrets that release 0.2.0 left in a search's folder, so that reports can mask them.

Its journal may echo a secret without the option's name. Only the stored commands give that away.
"""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from simnas.search.state.trial import Trial
from simnas.support.masking import Secrets
from simnas.support.shell import shell_line


def secrets_of_folder(folder: Path, command: Sequence[str] = ()) -> Secrets:
    """Return the secrets of a command, of the folder's conditions and of its logs' commands."""
    words, texts = list(command), []
    with suppress(OSError):
        texts.append((folder / "conditions.json").read_text("utf-8", "surrogateescape"))
    for log in folder.glob("logs/*.log"):
        words += _first_words(log)
    return Secrets(words, texts)


def logged_command(folder: Path, trial: Trial | None) -> str | None:
    """Return the command with which `tune` ran a trial, without its secrets."""
    prompt, *words = (trial and _first_words(folder / f"logs/{trial.number}.log")) or [""]
    if trial is None or prompt != "$":
        return None
    return shell_line(Secrets(words).masked_command(words, trial.cell))


def _first_words(log: Path) -> list[str]:
    with suppress(OSError, ValueError), log.open(errors="surrogateescape") as file:
        return shlex.split(file.readline())
    return []
