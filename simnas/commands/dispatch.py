"""The `simnas` command: a subcommand, or else the options of `run_all.py`."""

import sys
from collections.abc import Sequence
from difflib import get_close_matches
from pkgutil import resolve_name
from typing import NamedTuple


class Subcommand(NamedTuple):
    """A main function, which is imported only when it is run, and its line in `simnas --help`."""

    main: str
    summary: str


SUBCOMMANDS = {
    "tune": Subcommand(
        "simnas.commands.tune.options:tune_main", "search for the best settings of any script"
    ),
    "show": Subcommand("simnas.commands.show:show_main", "show a search, and write its report"),
    "images": Subcommand(
        "simnas.commands.images:images_main", "search for a network on your own images"
    ),
    "predict": Subcommand(
        "simnas.commands.predict:predict_main", "classify images with the network that was found"
    ),
    "export": Subcommand(
        "simnas.commands.export:export_main", "write that network as ONNX or for torch.export"
    ),
    "compare": Subcommand(
        "simnas.commands.compare:compare_main", "compare any algorithms on any tables"
    ),
    "pretrain": Subcommand("simnas.commands.pretrain:pretrain_main", "pre-train a CATE encoder"),
}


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
    return resolve_name("simnas.run_all:main")(arguments)
