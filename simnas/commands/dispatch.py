"""The `simnas` command: a subcommand, or else the options of `run_all.py`."""

import sys
from collections.abc import Sequence
from pkgutil import resolve_name

SUBCOMMANDS = {
    "compare": "simnas.commands.compare:compare_main",
    "images": "simnas.commands.images:images_main",
    "pretrain": "simnas.commands.pretrain:pretrain_main",
    "show": "simnas.commands.show:show_main",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command with those arguments, or else the process's. Return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments and arguments[0] in SUBCOMMANDS:
        return resolve_name(SUBCOMMANDS[arguments[0]])(arguments[1:])
    return resolve_name("simnas.run_all:main")(arguments)
