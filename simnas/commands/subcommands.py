"""The subcommands of `simnas`."""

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
