"""Compare search algorithms on tables of trained configurations, and write a report."""

import shlex
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simnas.commands.limits import parse_limits
from simnas.commands.parser import Parser, algorithm_names, assignment, column_names, user_path
from simnas.commands.shared_options import (
    add_method_options,
    add_predictor_options,
    add_run_options,
    refuse_predictor_options,
)
from simnas.commands.suite import Suite, SuiteTable, read_suite
from simnas.support.errors import InputError

if TYPE_CHECKING:
    from simnas.benchmarks.base import Benchmark

DEFAULT_ALGORITHMS = ["subo", "suals-wa", "re", "ls", "rs"]
_SEARCH_OPTIONS = ("algorithms", "set", "baseline", "queries", "seconds", "steps")
_TABLE_OPTIONS = ("minimize", "maximize", "limit", "choices", "step", "where", "space", "dataset")


def make_parser() -> Parser:
    parser = Parser(prog="simnas compare", description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "tables",
        nargs="+",
        metavar="TABLE",
        help="CSV or NATS-Bench files, built-in benchmarks such as 101, or one suite.toml",
    )
    group = parser.add_argument_group("tables")
    add = group.add_argument
    add("--minimize", action="append", metavar="COLUMN", help="an objective, if lower is better")
    add("--maximize", action="append", metavar="COLUMN", help="if higher is; repeat for a front")
    add("--limit", action="append", metavar="LIMIT", help="a metric's limit, like 'params<=2e6'")
    add("--choices", type=column_names, metavar="A,B", help="the columns that make a configuration")
    add("--step", metavar="COLUMN", help="the column that counts epochs")
    add("--where", type=assignment, action="append", metavar="COLUMN=VALUE", help="only those rows")
    add("--space", metavar="NAME", help="read the rows as cells of this space, such as 201")
    add("--dataset", metavar="NAME", help="the data set of NATS-Bench's files, or of 201")
    add(
        "--data",
        type=user_path,
        metavar="DIR",
        help="where a suite's tables lie (beside the suite)",
    )
    add("--noise-free", action="store_true", help="search on the mean of a cell's repeats")

    group = parser.add_argument_group("methods")
    group.add_argument(
        "--algorithms",
        type=algorithm_names,
        metavar="A,B",
        help=f"ours, optuna:SAMPLER or FILE.py:CLASS, each with any +STOPPER "
        f"({','.join(DEFAULT_ALGORITHMS)})",
    )
    add_method_options(group)
    group.add_argument("--study", choices=["few-shot"], help="compare predictors, not searches")
    add_predictor_options(parser)
    group = parser.add_argument_group("runs (by default 50 seeds of 100 queries)")
    add_run_options(group)
    group.add_argument(
        "--steps", metavar="N", help="or in steps of the curves; 10x is those of 10 full trainings"
    )
    group.add_argument(
        "--out", type=user_path, metavar="DIR", help="(comparison, or the study's name)"
    )
    return parser


def compare_main(arguments: Sequence[str]) -> int:
    """Run `simnas compare` with those arguments, and return its exit status."""
    parser = make_parser()
    options = parser.parse_args(arguments)
    return parser.status_of(lambda: _work(options, f"{parser.prog} {shlex.join(arguments)}"))


def _work(options: Namespace, command: str) -> None:
    suite = _suite_of(options)
    _check_study(options, suite)
    # This is imported late, so that --help and a wrong call do not wait for Numba.
    from simnas.commands.comparison import DEFAULT_SEEDS, compare
    from simnas.commands.predictor_study import compare_predictors

    # An option of the command overrides the suite's.
    budget = options if options.queries or options.seconds or options.steps else suite
    first = (suite.first_seed or 0) if options.first_seed is None else options.first_seed
    count = options.seeds or (DEFAULT_SEEDS if suite.seeds is None else suite.seeds)
    benchmarks = {name: _open(name, table) for name, table in suite.tables.items()}
    shared: dict[str, Any] = {
        "seeds": range(first, first + count),
        "noise_free": options.noise_free or suite.noise_free,
        "out": options.out or Path(options.study or "comparison"),
        "jobs": options.jobs,
        "scheduler": options.scheduler,
        "command": command,
    }
    if options.study:
        compare_predictors(benchmarks, options.predictors, sizes=options.sizes, **shared)
        return
    compare(
        benchmarks,
        options.algorithms or suite.algorithms or DEFAULT_ALGORITHMS,
        queries=budget.queries,
        seconds=budget.seconds,
        steps=budget.steps,
        settings=suite.set | options.set,
        baseline=options.baseline or suite.baseline,
        **shared,
    )


def _check_study(options: Namespace, suite: Suite) -> None:
    """Refuse the options that would be ignored. One suite may serve searches and the study."""
    if not options.study:
        refuse_predictor_options(options)
    elif given := [f"--{name}" for name in _SEARCH_OPTIONS if getattr(options, name)]:
        raise InputError(
            f"--study few-shot runs no search; leave out {', '.join(given)}, and choose with "
            "--predictors and --sizes"
        )
    elif unused := [name for name in _SEARCH_OPTIONS if getattr(suite, name)]:
        print(f"The study does not use the suite's {', '.join(unused)}.", file=sys.stderr)


def _suite_of(options: Namespace) -> Suite:
    """Read the suite file, or make a suite of the tables that the command names."""
    given = {name: getattr(options, name) for name in _TABLE_OPTIONS if getattr(options, name)}
    if any(text.lower().endswith(".toml") for text in options.tables):
        if len(options.tables) > 1:
            raise InputError("give one suite file alone, and list all tables in it")
        if given:
            raise InputError(f"a suite describes its own tables; put --{min(given)} into the file")
        return read_suite(user_path(options.tables[0]), options.data)
    if options.data:
        raise InputError("--data is the folder of a suite's tables; give these by their paths")
    if options.where:
        given["where"] = dict(options.where)
        if len(given["where"]) < len(options.where):
            raise InputError("--where names a column twice; list several tables in a suite file")

    paths = [user_path(text) for text in dict.fromkeys(options.tables)]
    stems = [path.absolute().name.split(".")[0] for path in paths]
    tables = {}
    for path, stem in zip(paths, stems, strict=True):
        name = stem if stem and stems.count(stem) == 1 else str(path)
        if str(path).isdigit() and not path.exists():
            tables[name] = SuiteTable(bench=name, **given)
        else:
            tables[name] = SuiteTable(file=str(path), **given)
    return Suite(tables)


def _open(name: str, table: SuiteTable) -> "Benchmark":
    """Open one table, and say how it was read."""
    from simnas.benchmarks.columnar.opening import load_table
    from simnas.benchmarks.loading import load_benchmark

    given = {key: getattr(table, key) for key in _TABLE_OPTIONS if getattr(table, key) is not None}
    # Warnings are said below, without the file and line that Python would add.
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        if not table.bench:
            texts = given.pop("limit", ())
            limits = parse_limits([texts] if isinstance(texts, str) else texts)
            benchmark = load_table(table.file, limits=limits, **given)
        elif unused := given.keys() - {"dataset"}:
            raise InputError(
                f"the built-in benchmark {table.bench} takes no {min(unused)}; leave it out, or "
                "describe each table apart in a suite file"
            )
        else:
            benchmark = load_benchmark(table.bench, table.file, dataset=table.dataset)
    print(f"{name}: {benchmark.source}. {benchmark.source.reading}".strip(), file=sys.stderr)
    for warning in caught or ():
        print(f"Warning: {warning.message}.", file=sys.stderr)
    return benchmark
