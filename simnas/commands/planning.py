"""Turns the options of `run_all.py` into a plan, and opens the benchmarks that it needs."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from simnas.benchmarks.base import Benchmark
from simnas.benchmarks.built_in import BUILT_IN
from simnas.benchmarks.loading import load_benchmark
from simnas.commands.defaults import (
    budget_of,
    data_by_space,
    encoders_by_space,
    is_noise_free,
    study_of,
)
from simnas.commands.shared_options import refuse_predictor_options
from simnas.experiments.methods import ComparedMethod, swept
from simnas.experiments.plan import COMPARE, Experiment, Plan, find_baseline
from simnas.experiments.studies import few_shot
from simnas.experiments.studies.paper import PAPERS_SPACES, protocol_of
from simnas.experiments.studies.registry import study_named
from simnas.experiments.studies.study import Measure, Request
from simnas.support.errors import InputError


def make_plan(
    options: Namespace, command: str
) -> tuple[Plan, list[Benchmark], list[ComparedMethod]]:
    """Return what to run and to draw, each experiment's benchmark, and the methods asked for."""
    study, data = study_of(options), data_by_space(options)
    if (options.algorithms or options.set or options.baseline) and not study.takes_algorithms:
        raise InputError(
            "a --study chooses its own algorithms; leave out --algorithms, --set and --baseline"
        )
    if study.name != few_shot.NAME:
        refuse_predictor_options(options)
    elif unused := [name for name in ("queries", "seconds", "encoder") if getattr(options, name)]:
        _say(f"Warning: --{unused[0]} has no effect on the few-shot study, which runs no search.")
    figures = study.figures(Request(list(data), options.figures, options.algorithms, options.set))
    encoders = encoders_by_space(options.encoder or [], list(data))

    needed = {comparison.benchmark for figure in figures for comparison in figure.comparisons}
    benchmarks = [_open(name, path, options) for name, path in data.items() if name in needed]
    experiments = [_experiment(item, encoders.get(item.space.name), options) for item in benchmarks]
    spaces = [benchmark.space for benchmark in benchmarks]
    # A plan masks secret settings, so it could not make these again.
    methods = swept(options.algorithms or [], options.set, scale_free=False)
    plan = Plan.of(
        study.name,
        experiments,
        figures,
        spaces,
        methods,
        algorithms=options.algorithms,
        baseline=options.baseline,
        command=command,
    )
    return plan, benchmarks, methods


def measures_of(options: Namespace, benchmarks: list[Benchmark]) -> Mapping[str, Measure]:
    """Return the functions that measure what the study needs apart from runs."""
    study = study_of(options)
    if study.name == few_shot.NAME:
        return few_shot.few_shot_measures(benchmarks, options.predictors, options.sizes)
    return study.measurements


def narrowed_plan(stored: Plan, options: Namespace) -> Plan:
    """Return the plan that `--redraw` draws, given the one that is stored.

    Figures that the stored plan has are drawn as they were. Others are planned by today's lists,
    and can be drawn if the folder happens to hold their runs.
    """
    if options.baseline:
        stored = replace(stored, baseline=find_baseline(options.baseline, stored.setups))
    by_name = {figure.name: figure for figure in stored.figures}
    names = options.figures or list(by_name)
    if not options.algorithms and by_name.keys() >= set(names):
        return replace(stored, figures=[by_name[name] for name in by_name if name in names])
    has_own_tables = any(experiment.name not in BUILT_IN for experiment in stored.experiments)
    if stored.study == COMPARE or has_own_tables:
        raise InputError(
            f"a comparison has the figures {', '.join(by_name)}; for other algorithms, run "
            "simnas compare again, which reuses the stored runs"
        )
    study = study_named("paper" if options.algorithms else stored.study)
    algorithms = options.algorithms or stored.algorithms
    benchmarks = [experiment.name for experiment in stored.experiments]
    figures = study.figures(Request(benchmarks, options.figures, algorithms))
    spaces = [BUILT_IN[name].space for name in benchmarks]
    plan = Plan.of(study.name, stored.experiments, figures, spaces, algorithms=algorithms)
    return replace(plan, baseline=stored.baseline, command=stored.command)


def _say(message: str) -> None:
    """Tell the user what is going on, apart from the results on standard output."""
    print(message, file=sys.stderr, flush=True)


def _open(name: str, path: Path | None, options: Namespace) -> Benchmark:
    _say(
        "Opening the scores. A new source is converted once, and a first run compiles its kernels."
    )
    # A source's warning is said below, without the file and line that Python would add.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        benchmark = load_benchmark(name, path, download=options.download, dataset=options.dataset)
    benchmark.noise_free = is_noise_free(benchmark.source, options)
    if benchmark.source.warning:
        _say(f"Warning: {benchmark.source.warning}.")
    if study_of(options).searches:
        benchmark.require_whole_space()
    _say(f"Source: {benchmark.source}")
    if benchmark.noise_free and not options.noise_free:
        _say("Searches see mean validation accuracy. For single repeats, add --noisy.")
    if benchmark.source.builtin:
        _say("For the real benchmark, add --download or --data PATH.")
    return benchmark


def _experiment(benchmark: Benchmark, encoder: str | None, options: Namespace) -> Experiment:
    space, source = benchmark.space, benchmark.source
    budget = budget_of(benchmark, options)
    # The paper plots against time, even where its budget is in queries.
    as_in_paper = space.name in PAPERS_SPACES and budget == protocol_of(space.name).budget
    by_time = budget.seconds or (as_in_paper and source.has_seconds)
    axis = "seconds" if by_time else "queries"
    return Experiment.of(space.name, space.title, benchmark, budget, axis, encoder)
