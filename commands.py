"""What `run_all.py` does, once its options are parsed."""

import re
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.base import SECONDS, Benchmark
from benchmarks.loading import default_data, load_benchmark
from catalogue import entry
from encoding_study import study_encoding
from errors import InputError
from experiments import MAX_QUERIES, PROTOCOLS, Budget, Experiment, choose_figures
from fanout import code_digest, fan_out
from outputs import write_outputs
from results import Plan, Store
from spaces import get_space

DEFAULT_SEEDS = 500
_QUERIES_WITHOUT_TIMES = 150


def run(options: Namespace) -> None:
    spaces = [options.bench]
    for name in options.algorithms or ():
        entry(name)
    figures = choose_figures(spaces, options.figures, options.algorithms)
    benchmarks = [_open_benchmark(space, options) for space in spaces]
    experiments = [
        Experiment(
            item.space.name, item.source, _budget(item, options), options.noise_free, code_digest()
        )
        for item in benchmarks
    ]
    plan, seeds = Plan(experiments, figures, options.algorithms), _seeds(options)
    store = Store(options.out or _default_folder(options))
    (store.out / "runs").mkdir(parents=True, exist_ok=True)

    for benchmark, experiment in zip(benchmarks, experiments, strict=True):
        configurations = plan.configurations(experiment)
        _say(
            f"{benchmark.space.title}: {len(configurations)} configurations × {len(seeds):,} "
            f"seeds, {experiment.budget} each. A first run compiles its kernels."
        )
        fan_out(benchmark, experiment, configurations, seeds, store, options.jobs)
        if set(figures) & set(PROTOCOLS[experiment.space].encoding_figures):
            store.save_study(experiment, "encoding", study_encoding(benchmark))
    write_outputs(store, plan, seeds)


def redraw(options: Namespace) -> None:
    store = Store(options.out or _default_folder(options))
    plan = store.plan()
    if options.figures or options.algorithms:
        for name in options.algorithms or ():
            entry(name)
        spaces = [experiment.space for experiment in plan.experiments]
        algorithms = options.algorithms or plan.algorithms
        figures = choose_figures(spaces, options.figures, algorithms)
        plan = replace(plan, figures=figures, algorithms=algorithms)
    chosen = options.seeds is not None or options.first_seed is not None
    write_outputs(store, plan, _seeds(options) if chosen else None)


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _seeds(options: Namespace) -> range:
    first = options.first_seed or 0
    return range(first, first + (options.seeds or DEFAULT_SEEDS))


def _open_benchmark(space: str, options: Namespace) -> Benchmark:
    _say("Opening the scores. A new source is converted once.")
    benchmark = load_benchmark(
        space, options.data, noise_free=options.noise_free, download=options.download
    )
    benchmark.require_whole_space()
    _say(f"Source: {benchmark.source}")
    if benchmark.source.builtin:
        _say("For the real benchmark, add --download or --data PATH.")
    return benchmark


def _budget(benchmark: Benchmark, options: Namespace) -> Budget:
    if options.queries:
        if options.queries > MAX_QUERIES:
            raise InputError(f"--queries may be {MAX_QUERIES:,} at most, not {options.queries:,}")
        return Budget(queries=options.queries)
    if not benchmark.source.has_seconds:
        if options.seconds:
            raise InputError(f"{benchmark.source} has no training times; use --queries")
        return Budget(queries=_QUERIES_WITHOUT_TIMES)
    budget = Budget(options.seconds) if options.seconds else PROTOCOLS[benchmark.space.name].budget
    if budget.seconds:
        rng = np.random.default_rng(0)
        cells = [benchmark.space.sample(rng) for _ in range(50)]
        typical = benchmark.means(cells)[:, SECONDS].mean()
        if not 1 <= budget.seconds / typical <= MAX_QUERIES:
            raise InputError(
                f"a training takes about {typical:,.4g} s here, and {budget} must pay for 1 to "
                f"{MAX_QUERIES:,} of them; choose other --seconds, or --queries"
            )
    return budget


def _default_folder(options: Namespace) -> Path:
    """A folder for each source, like figures/101-builtin or figures/101-mean_test."""
    if options.data:
        source = re.sub(r"[^\w-]+", "_", options.data.absolute().name.split(".")[0])
    else:
        official = options.download or default_data(get_space(options.bench))
        source = "official" if official else "builtin"
    return Path("figures", f"{options.bench}-{source}{'-noise-free' * options.noise_free}")
