"""`compare_predictors`: the few-shot study of any predictors on any benchmarks."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from os import PathLike
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from simnas.benchmarks.base import Benchmark
from simnas.commands.comparison import (
    DEFAULT_QUERIES,
    DEFAULT_SEEDS,
    checked_seeds,
    experiment_of,
    opened_benchmarks,
)
from simnas.experiments.plan import Plan
from simnas.experiments.store import Store
from simnas.experiments.studies.few_shot import NAME, STUDY, FewShotScores, few_shot_measures
from simnas.experiments.studies.study import Request
from simnas.reports.folder import check_outputs, write_outputs
from simnas.run_all import fan_out
from simnas.search.budget import Budget
from simnas.support.errors import InputError
from simnas.support.files import expanded


def compare_predictors(
    benchmarks: Mapping[str, Benchmark | str] | Benchmark | str,
    predictors: Iterable[Any] | Mapping[str, Any] | None = None,
    *,
    sizes: Iterable[int] | None = None,
    seeds: int | range = DEFAULT_SEEDS,
    noise_free: bool = False,
    out: str | PathLike[str] | None = None,
    jobs: int = -1,
    scheduler: str | None = None,
    command: str | None = None,
) -> pd.DataFrame:
    """Measure how well each predictor ranks other cells after learning from a few.

    The result has a row for each benchmark, predictor, size and seed, with Kendall's tau. The
    arguments that are not described here are those of `compare`.

    Args:
        predictors: Anything that `Predictor` takes as its kind, in a list or in a dict by name.
            By default they are "gp", "wa" and "rg".
        sizes: The numbers of cells to learn from. By default they are 100, 172 and 424, or else a
            tenth, a quarter and a half of the smallest table.
    """
    seed_range, by_name = checked_seeds(seeds), opened_benchmarks(benchmarks, noise_free)
    opened = list(by_name.values())
    for name, benchmark in by_name.items():
        if benchmark.source.has_criteria:
            raise InputError(f"predictors rank by one metric; give {name} one, and no limits")
    measures = few_shot_measures(opened, predictors, sizes)
    budget = Budget(queries=DEFAULT_QUERIES)  # Every experiment has one, though nothing spends it.
    experiments = [experiment_of(name, benchmark, budget) for name, benchmark in by_name.items()]
    figures = STUDY.figures(Request(list(by_name)))
    spaces = [benchmark.space for benchmark in opened]
    plan = Plan.of(NAME, experiments, figures, spaces, command=command)
    with TemporaryDirectory() if out is None else nullcontext(out) as folder:
        store = Store.create(expanded(folder), opened)
        check_outputs(store, plan)
        fan_out(plan, opened, seed_range, store, jobs, scheduler, measures=measures)
        if out is not None:
            write_outputs(store, plan, seed_range, jobs, quiet=command is None)
        return _frame(store, plan)


def _frame(store: Store, plan: Plan) -> pd.DataFrame:
    rows = []
    for experiment in plan.experiments:
        scores = store.measurement(experiment, NAME, FewShotScores)
        rows += [
            (experiment.name, str(experiment.source), predictor, size, seed, kendall)
            for predictor, draws in scores.kendalls.items()
            for seed, kendalls in zip(scores.seeds, draws, strict=True)
            for size, kendall in zip(scores.sizes, kendalls, strict=True)
        ]
    columns = ["benchmark", "source", "predictor", "size", "seed", "kendall"]
    return pd.DataFrame(rows, columns=columns)
