"""Search for the best settings of any script. Its command follows --, with a placeholder such as
{rate} for each parameter. It prints its result like loss: 0.31, loss=0.31 or {"loss": 0.31},
with a step or an epoch for each point of a learning curve. The same command resumes."""

import sys
from collections.abc import Sequence
from functools import partial

from simnas.commands.parser import (
    Parser,
    column_names,
    duration,
    finite_number,
    positive_number,
    user_path,
    whole_number,
)
from simnas.commands.shared_options import add_stopper_option

_EXAMPLE = "Example: simnas tune space.toml --minimize loss -- python train.py --lr {rate}"


def make_parser() -> Parser:
    """Return the parser of what stands before `--`. Help texts end with their defaults."""
    parser = Parser(prog="simnas tune", description=__doc__, epilog=_EXAMPLE, allow_abbrev=False)
    add = parser.add_argument
    add("space", type=user_path, help="a TOML file with an entry for each parameter")
    add("--out", type=user_path, metavar="DIR", help="where everything goes (SPACE-search)")

    group = parser.add_argument_group("search (with no budget, 20 trials)")
    add = group.add_argument
    for direction in ("minimize", "maximize"):
        add(
            f"--{direction}",
            type=partial(_objective, direction),
            action="append",
            dest="objectives",
            metavar="METRIC",
            help=f"the name of a printed number to {direction}; up to four objectives in all",
        )
    add(
        "--limit", action="append", metavar="'METRIC<=N'", help="a bound, with <= or >=; repeatable"
    )
    add(
        "--hint",
        type=user_path,
        action="append",
        metavar="JOURNAL",
        help="of an earlier search; repeatable",
    )
    add("--trials", type=whole_number(0, 10**6), metavar="N", help="a budget in trainings")
    add("--seconds", type=positive_number, metavar="S", help="a budget in training time")
    add("--deadline", type=duration, metavar="TIME", help="leave after this long, such as 8h")
    add("--target", type=finite_number, metavar="X", help="a value that is good enough")
    add("--patience", type=whole_number(1, 10**6), metavar="N", help="trials without a gain")
    add("--algorithm", default="subo", metavar="NAME", help="(subo)")
    add("--seed", type=whole_number(0, 2**32), default=0, metavar="N", help="(0)")
    add("--steps", type=whole_number(1, 10**12), metavar="N", help="a full training's last step")
    add_stopper_option(group)
    add("--final", choices=["last", "best"], default="last", help="a curve's result (last)")
    add("--retry-failed", action="store_true", help="run the failed trials again")
    add("--accept-changes", action="store_true", help="go on, though the script has changed")

    add = parser.add_argument_group("the script's input and output").add_argument
    add("--config", type=user_path, metavar="FILE", help="YAML, JSON or TOML to copy as {config}")
    add("--step", metavar="NAME", help="the printed counter of steps (step, or epoch)")
    add("--pattern", action="append", metavar="'NAME=REGEX'", help="finds a number; repeatable")

    add = parser.add_argument_group("steering (the first three are repeatable)").add_argument
    repeatable = partial(add, action="append", default=[])
    repeatable("--enqueue", metavar="'NAME=VALUE …'", help="train this whole or partial cell")
    repeatable("--add", type=user_path, metavar="CSV", help="take in earlier results")
    number = whole_number(0, 10**9)
    repeatable("--discard", type=number, metavar="TRIAL", help="drop a bogus result")
    add("--confirm", type=whole_number(1, 1000), metavar="N", help="train the N best cells again")
    add("--repeats", type=whole_number(1, 1000), default=5, metavar="N", help="for --confirm (5)")

    add = parser.add_argument_group("workers").add_argument
    add("--jobs", type=whole_number(1, 512), metavar="N", help="scripts at once (1 a device, or 1)")
    add("--devices", type=column_names, metavar="0,1", help="the GPUs to share out among the jobs")
    add("--timeout", type=positive_number, metavar="S", help="fail a trial that takes longer")
    add("--shared", action="store_true", help="let several commands work on one folder")
    return parser


def _objective(direction: str, metric: str) -> tuple[str, str]:
    return metric, direction


def tune_main(arguments: Sequence[str] | None = None) -> int:
    """Run the command on `arguments`, by default the process's, and return its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    end = words.index("--") if "--" in words else len(words)
    parser = make_parser()
    command = words[end + 1 :]
    if not (command or {"-h", "--help"} & set(words)):
        parser.error("end with -- and the script's command, like -- python train.py --lr {rate}")
    options = parser.parse_args(words[:end])
    if not options.objectives:
        parser.error("name a metric that the script prints, like --minimize loss")
    if len(dict(options.objectives)) < len(options.objectives):
        parser.error("a metric is named twice by --minimize or --maximize; name each once")

    def work() -> None:
        # This imports Numba, which --help need not wait for.
        from simnas.commands.tune.tuning import tune

        tune(options, command)

    return parser.status_of(work)
