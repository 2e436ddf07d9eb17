"""Regenerate the figures of "Novel Surrogate Measures Based on a Similarity Network for Neural
Architecture Search" (Kuş, Akkan and Gülcü), and those of CATE (Yan et al.)."""

import sys
from collections.abc import Sequence
from pathlib import Path

from simnas.commands.parser import Parser, job_count, names, positive_number, whole_number


def make_parser() -> Parser:
    parser = Parser(description=__doc__, allow_abbrev=False)

    scores = parser.add_argument_group("scores (by default, those downloaded, or else built-in)")
    benches = ["101", "201", "301", "all"]
    scores.add_argument(
        "--bench", choices=benches, help="all is 101 and 301 (101; for --study cate, all)"
    )
    source = scores.add_mutually_exclusive_group()
    source.add_argument(
        "--data",
        action="append",
        metavar="PATH",
        help="official files or a CSV table; with --bench all, 101=PATH or 301=PATH for each",
    )
    source.add_argument("--download", action="store_true", help="fetch the official file, once")
    scores.add_argument("--dataset", help="of 201: cifar100 (the default), cifar10, imagenet16_120")
    scores.add_argument(
        "--noise-free", action="store_true", help="search on the mean of the repeats"
    )

    runs = parser.add_argument_group("runs")
    add = runs.add_argument
    add(
        "--seeds", type=whole_number(1, 10**6), metavar="N", help="runs of each configuration (500)"
    )
    add("--first-seed", type=whole_number(0, 2**32), metavar="N", help="the first seed (0)")
    add("--jobs", type=job_count, default=-1, metavar="N", help="processes (one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, like tcp://HOST:8786")
    add("--encoder", action="append", metavar="FILE", help="a CATE encoder of your own")
    add = runs.add_mutually_exclusive_group().add_argument
    add("--queries", type=whole_number(1, 10**9), metavar="N", help="a run's budget, in trainings")
    add("--seconds", type=positive_number, metavar="S", help="or in training time")

    add = parser.add_argument_group("output").add_argument
    add("--out", type=Path, metavar="DIR", help="where everything goes (figures/BENCH-SOURCE)")
    add("--figures", type=names, metavar="15,17", help="only these figures")
    add(
        "--algorithms",
        type=names,
        metavar="A,B",
        help="compare only these: suade-wa, suade-rg, suals-wa, suals-rg, subo, suade-gp, "
        "suals-gp, cate-dngo-ls, cate-dngo, cate-ls, cate-re, cate-rs, dngo, bananas, rs, ls, "
        "de, re",
    )
    add(
        "--study",
        choices=["few-shot", "ablation", "cate"],
        help="run this study instead of the figures",
    )
    add("--redraw", action="store_true", help="draw again from the runs stored in DIR")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = make_parser()
    options = parser.parse_args(arguments)
    if options.bench is None:
        named = all(text.startswith(("101=", "301=")) for text in options.data or ())
        options.bench = "all" if options.study == "cate" and named else "101"

    def work() -> None:
        from simnas.commands.planning import redraw, run

        (redraw if options.redraw else run)(options)

    return parser.status_of(work)


if __name__ == "__main__":
    sys.exit(main())
