"""The options of `run_all.py`. This imports no Numba, so that --help answers at once."""

from argparse import Namespace, RawDescriptionHelpFormatter

from simnas.commands.parser import Parser, algorithm_names, names, user_path
from simnas.commands.shared_options import (
    add_method_options,
    add_predictor_options,
    add_run_options,
)
from simnas.commands.subcommands import SUBCOMMANDS
from simnas.support.errors import InputError

_DESCRIPTION = """\
subcommands, each with its own --help (in a clone: python -m simnas NAME):
{subcommands}

Without one, this regenerates the figures of "Novel Surrogate Measures Based on
a Similarity Network for Neural Architecture Search" (Kuş, Akkan and Gülcü), and
those of CATE (Yan et al.)."""


def make_parser() -> Parser:
    lines = [f"  simnas {name:<10}{command.summary}" for name, command in SUBCOMMANDS.items()]
    parser = Parser(
        description=_DESCRIPTION.format(subcommands="\n".join(lines)),
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    _add_scores(parser)
    _add_runs(parser)
    _add_output(parser)
    add_predictor_options(parser)
    return parser


def check_redraw(options: Namespace) -> None:
    """Refuse the options on which `--redraw` could not act."""
    ignored = ["queries", "seconds", "encoder", "scheduler", "set", "predictors", "sizes"]
    if options.out:
        # Without --out, these name the folder.
        ignored += ["bench", "data", "download", "dataset", "noise_free", "noisy"]
        study_counts_seeds = options.first_seed is not None and options.seeds is None
        if not study_counts_seeds:
            ignored.append("study")
    if given := ["--" + name.replace("_", "-") for name in ignored if getattr(options, name)]:
        raise InputError(
            f"--redraw draws the runs as they are stored, and would ignore {', '.join(given)}; "
            "leave that out, or run without --redraw"
        )


def _add_scores(parser: Parser) -> None:
    group = parser.add_argument_group("scores (by default those downloaded, or else simulated)")
    group.add_argument(
        "--bench",
        metavar="NAME",
        help="101 (the default), 201, 301, or all for 101 and 301 (the default of --study cate)",
    )
    source = group.add_mutually_exclusive_group()
    source.add_argument(
        "--data",
        action="append",
        metavar="PATH",
        help="official files or a CSV table; with --bench all, 101=PATH or 301=PATH for each",
    )
    source.add_argument("--download", action="store_true", help="fetch the official file, once")
    group.add_argument("--dataset", help="of 201: cifar100 (the default), cifar10, imagenet16_120")
    noise = group.add_mutually_exclusive_group()
    noise.add_argument("--noise-free", action="store_true", help="search on the mean of repeats")
    noise.add_argument(
        "--noisy", action="store_true", help="search on single repeats, even in --study cate"
    )


def _add_runs(parser: Parser) -> None:
    group = parser.add_argument_group("runs (by default 500 seeds)")
    add_run_options(group)
    group.add_argument("--encoder", action="append", metavar="FILE", help="your own CATE encoder")
    add_method_options(group)


def _add_output(parser: Parser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--out", type=user_path, metavar="DIR", help="where everything goes (figures/BENCH-SOURCE)")
    add("--figures", type=names, metavar="15,17", help="only these figures")
    add(
        "--algorithms",
        type=algorithm_names,
        metavar="A,B",
        help="compare only these, such as subo,suals-wa,re; an unknown name lists them all",
    )
    add("--study", metavar="NAME", help="few-shot, ablation or cate, in the place of the figures")
    add("--redraw", action="store_true", help="draw again from the runs stored in DIR")
