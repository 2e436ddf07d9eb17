"""The options that `run_all.py` and `simnas compare` share."""

from argparse import Action, ArgumentError, ArgumentParser, Namespace, _ArgumentGroup
from contextlib import suppress
from typing import Any

from simnas.commands.parser import (
    algorithm_names,
    assignment,
    job_count,
    names,
    positive_number,
    whole_number,
)
from simnas.support.errors import InputError

MAX_SEEDS = 10**6


def add_run_options(group: _ArgumentGroup) -> None:
    add = group.add_argument
    add("--seeds", type=whole_number(1, MAX_SEEDS), metavar="N", help="runs of each configuration")
    add("--first-seed", type=whole_number(0, 2**32), metavar="N", help="the first seed (0)")
    add("--jobs", type=job_count, default=-1, metavar="N", help="processes (one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, like tcp://HOST:8786")
    add = group.add_mutually_exclusive_group().add_argument
    add("--queries", type=whole_number(1, 10**9), metavar="N", help="a run's budget, in trainings")
    add("--seconds", type=positive_number, metavar="S", help="or in training time")


def add_stopper_option(group: _ArgumentGroup, default: str = "auto") -> None:
    group.add_argument(
        "--stopper",
        type=lambda name: None if name.lower() == "none" else name.lower(),
        default=default,
        metavar="NAME",
        help="what ends poor trainings early: auto, median, halving or none (auto)",
    )


def add_method_options(group: _ArgumentGroup) -> None:
    group.add_argument(
        "--set",
        type=assignment,
        action=_AddSweep,
        default={},
        metavar="A.SETTING=X,Y",
        help="change a setting, or try several values, as in re.population=10,30; may be repeated",
    )
    group.add_argument(
        "--baseline", metavar="A", help="test the others against this algorithm (the leader)"
    )


def add_predictor_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("predictors, for --study few-shot").add_argument
    add(
        "--predictors",
        type=algorithm_names,
        metavar="A,B",
        help="ours, MODULE:CLASS or FILE.py:CLASS (gp,wa,rg)",
    )
    add(
        "--sizes",
        type=_sizes,
        metavar="N,M",
        help="how many cells they learn from (100,172,424, or fewer on a small table)",
    )


def refuse_predictor_options(options: Namespace) -> None:
    """Refuse the options of the few-shot study, in a command that does not run it."""
    if options.predictors or options.sizes:
        raise InputError(
            "--predictors and --sizes need --study few-shot; a search takes its predictor "
            "as in --set suals-wa.predictor=gp"
        )


def _sizes(text: str) -> list[int]:
    return list(map(whole_number(1, 10**9), names(text)))


class _AddSweep(Action):
    """Gathers every --set into one dict, with a list of values for each setting."""

    def __call__(self, _: ArgumentParser, options: Namespace, pair: Any, __: Any = None) -> None:
        key, texts = pair
        if key in options.set:
            raise ArgumentError(self, f"{key} is given twice; list its values with commas")
        options.set = options.set | {key: [_value(text.strip()) for text in texts.split(",")]}


def _value(text: str) -> bool | int | float | str:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text
