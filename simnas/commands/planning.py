"""What `run_all.py` does, once its options are parsed."""

import sys
import warnings
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from joblib import Parallel

from simnas.benchmarks.base import Benchmark
from simnas.benchmarks.loading import load_benchmark
from simnas.commands.run_options import (
    budget_of,
    data_by_space,
    default_folder,
    encoders_by_space,
    seeds_of,
)
from simnas.experiments.code_identity import code_digest
from simnas.experiments.distances import study_encoding
from simnas.experiments.fanout import fan_out
from simnas.experiments.store import Plan, Store
from simnas.experiments.studies.encoders import study_encoders
from simnas.experiments.studies.few_shot import study_few_shot
from simnas.experiments.studies.paper import (
    PROTOCOLS,
    Experiment,
    choose_figures,
    study_figures,
)
from simnas.experiments.studies.poster import TITLES
from simnas.experiments.workers import workers
from simnas.reports.folder import write_outputs
from simnas.support.errors import InputError


def run(options: Namespace) -> None:
    data = data_by_space(options)
    if options.study and options.algorithms:
        raise InputError("a --study chooses its own algorithms; leave those out")
    figures = (
        study_figures(options.study, list(data), options.figures)
        if options.study
        else choose_figures(list(data), options.figures, options.algorithms)
    )
    encoders = encoders_by_space(options.encoder or [], list(data))
    benchmarks = [
        _open_benchmark(space, path, options)
        for space, path in data.items()
        if options.study or set(figures) & set(PROTOCOLS[space].figures)
    ]
    experiments = [
        Experiment(
            item.space.name,
            item.source,
            budget_of(item, options),
            options.noise_free,
            code_digest(encoders.get(item.space.name)),
            encoders.get(item.space.name),
        )
        for item in benchmarks
    ]
    plan, seeds = Plan(experiments, figures, options.algorithms), seeds_of(options)
    store = Store(options.out or default_folder(options))
    (store.out / "runs").mkdir(parents=True, exist_ok=True)

    with workers(options.jobs, options.scheduler) as parallel:
        for benchmark, experiment in zip(benchmarks, experiments, strict=True):
            _measure(benchmark, experiment, plan, seeds, store, parallel)
    write_outputs(store, plan, seeds, options.jobs)


def _measure(
    benchmark: Benchmark,
    experiment: Experiment,
    plan: Plan,
    seeds: range,
    store: Store,
    parallel: Parallel,
) -> None:
    """Store all that the plan draws from one benchmark."""
    if configurations := plan.configurations(experiment):
        _say(
            f"{benchmark.space.title}: {len(configurations)} configurations × {len(seeds):,} "
            f"seeds, {experiment.budget} each. A first run compiles its kernels."
        )
        fan_out(benchmark, experiment, configurations, seeds, store, parallel)
    if "few-shot" in plan.figures:
        store.save_study(experiment, "few-shot", study_few_shot(benchmark, seeds, parallel))
    if "cate-learning" in plan.figures and experiment.space == "101":
        study = study_encoders(benchmark, experiment.encoder, seeds, parallel)
        store.save_study(experiment, "encoders", study)
    wanted = set(plan.figures) & set(PROTOCOLS[experiment.space].encoding_figures)
    if wanted and not store.has_study(experiment, "encoding"):
        store.save_study(experiment, "encoding", study_encoding(benchmark))


def redraw(options: Namespace) -> None:
    store = Store(options.out or default_folder(options))
    plan = store.plan()
    spaces = [experiment.space for experiment in plan.experiments]
    if options.figures and TITLES.keys() & plan.figures:
        plan = replace(plan, figures=study_figures("cate", spaces, options.figures))
    elif options.figures or options.algorithms:
        algorithms = options.algorithms or plan.algorithms
        figures = choose_figures(spaces, options.figures, algorithms)
        plan = replace(plan, figures=figures, algorithms=algorithms)
    chosen = options.seeds is not None or options.first_seed is not None
    write_outputs(store, plan, seeds_of(options) if chosen else None, options.jobs)


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _open_benchmark(space: str, path: Path | None, options: Namespace) -> Benchmark:
    _say("Opening the scores. A new source is converted once.")
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        benchmark = load_benchmark(
            space,
            path,
            noise_free=options.noise_free,
            download=options.download,
            dataset=options.dataset,
        )
    if benchmark.source.warning:
        _say(f"Warning: {benchmark.source.warning}.")
    if options.study != "few-shot":
        benchmark.require_whole_space()
    _say(f"Source: {benchmark.source}")
    if benchmark.source.builtin:
        _say("For the real benchmark, add --download or --data PATH.")
    return benchmark
