"""The `simnas` command: a subcommand, or else the options of `run_all.py`."""

import sys
from collections.abc import Sequence
from difflib import get_close_matches
from pkgutil import resolve_name

from simnas.commands.subcommands import SUBCOMMANDS


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command with those arguments, or else the process's. Return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments and arguments[0] in SUBCOMMANDS:
        return resolve_name(SUBCOMMANDS[arguments[0]].main)(arguments[1:])
    is_word = bool(arguments) and not arguments[0].startswith("-")
    if is_word and (close := get_close_matches(arguments[0], SUBCOMMANDS, n=1)):
        print(
            f"simnas: error: unknown subcommand {arguments[0]!r}. Did you mean {close[0]!r}?",
            file=sys.stderr,
        )
        return 2
    from simnas.run_all import main as run_all  # A subcommand has no need of it.

    return run_all(arguments)
