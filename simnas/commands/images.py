"""Search for a cell on your own images, then retrain the best one and test it."""

from argparse import SUPPRESS
from collections.abc import Sequence

from simnas.commands.image_goals import SETTING_TYPES, add_goal_options
from simnas.commands.parser import Parser, job_count, positive_number, user_path, whole_number
from simnas.commands.shared_options import add_stopper_option
from simnas.support.errors import require_extra


def make_parser() -> Parser:
    """Return the command's parser. Each help text ends with the default, in brackets."""
    parser = Parser(prog="simnas images", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("data", type=user_path, help="an .npz, a folder for each class, or CIFAR-10's binary files")
    add("--out", type=user_path, metavar="DIR", help="where everything goes (DATA-search)")
    add("--size", type=whole_number(4, 512), metavar="N", help="crop and scale to N by N pixels")
    add("--seed", type=whole_number(0, 2**32), default=0, metavar="N", help="(0)")
    add("--device", help="such as cpu or cuda:1 (a GPU, if there is one)")

    group = parser.add_argument_group("search (with no budget, 20 trials)")
    add = group.add_argument
    add("--trials", type=whole_number(1, 10**6), metavar="N", help="a budget in trainings")
    add("--seconds", type=positive_number, metavar="S", help="a budget in training time")
    add("--space", choices=["101", "201", "301"], default="101", help="301 is DARTS (101)")
    add("--algorithm", default="subo", metavar="NAME", help="(subo)")
    add_stopper_option(group, default=SUPPRESS)  # The default depends on the output folder.
    add(
        "--hint",
        action="append",
        default=[],
        metavar="HINT",
        help="synflow, naswot, or an earlier search's journal or folder; may be repeated",
    )
    add("--jobs", type=job_count, default=1, metavar="N", help="trials at once (1)")

    add_goal_options(
        parser.add_argument_group(
            "goals (a COST is the final network's params, multiply_adds or latency in ms)"
        )
    )

    add = parser.add_argument_group("training (by default, as in the preset)").add_argument
    add("--preset", choices=["quick", "darts"], default="quick", help="(quick)")
    add("--batch", type=whole_number(2, 10**5), metavar="N")
    add("--rate", type=positive_number, metavar="R", help="the first learning rate")
    for prefix, stage in (("", "a trial"), ("final-", "the final network")):
        add(f"--{prefix}epochs", type=whole_number(1, 10**5), metavar="N", help=f"of {stage}")
        add(f"--{prefix}width", type=SETTING_TYPES["width"], metavar="N", help="its channels")
        add(f"--{prefix}depth", type=SETTING_TYPES["depth"], metavar="N", help="its cells")
    return parser


def images_main(arguments: Sequence[str]) -> int:
    """Run `simnas images` with those arguments, and return its exit status."""
    parser = make_parser()
    options = parser.parse_args(arguments)

    def work() -> None:
        require_extra("torch", "training")
        # This imports PyTorch, which --help must work without.
        from simnas.commands.search_and_retrain import search_and_retrain

        search_and_retrain(options)

    return parser.status_of(work)
