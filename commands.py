"""What `run_all.py` does, once its options are parsed."""

import re
import sys
import warnings
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
from joblib import Parallel

from benchmarks.base import SECONDS, Benchmark
from benchmarks.loading import default_data, load_benchmark, official_space
from cate import read_encoder
from cate_study import CATE_QUERIES, CATE_SEEDS
from encoder_study import study_encoders
from encoding_study import study_encoding
from errors import InputError
from experiments import (
    MAX_QUERIES,
    PAPERS_SPACES,
    PROTOCOLS,
    Budget,
    Experiment,
    choose_figures,
    study_figures,
)
from fanout import code_digest, fan_out
from few_shot import DEFAULT_DRAWS, study_few_shot
from outputs import write_outputs
from results import Plan, Store
from spaces import get_space
from workers import workers

DEFAULT_SEEDS = 500
_QUERIES_WITHOUT_TIMES = 150


def run(options: Namespace) -> None:
    data = _data_by_space(options)
    if options.study and options.algorithms:
        raise InputError("a --study chooses its own algorithms; leave those out")
    figures = (
        study_figures(options.study, list(data), options.figures)
        if options.study
        else choose_figures(list(data), options.figures, options.algorithms)
    )
    encoders = _encoders_by_space(options.encoder or [], list(data))
    benchmarks = [
        _open_benchmark(space, path, options)
        for space, path in data.items()
        if options.study or set(figures) & set(PROTOCOLS[space].figures)
    ]
    experiments = [
        Experiment(
            item.space.name,
            item.source,
            _budget(item, options),
            options.noise_free,
            code_digest(encoders.get(item.space.name)),
            encoders.get(item.space.name),
        )
        for item in benchmarks
    ]
    plan, seeds = Plan(experiments, figures, options.algorithms), _seeds(options)
    store = Store(options.out or _default_folder(options))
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
    store = Store(options.out or _default_folder(options))
    plan = store.plan()
    spaces = [experiment.space for experiment in plan.experiments]
    if options.study and options.figures:
        plan = replace(plan, figures=study_figures(options.study, spaces, options.figures))
    elif options.figures or options.algorithms:
        algorithms = options.algorithms or plan.algorithms
        figures = choose_figures(spaces, options.figures, algorithms)
        plan = replace(plan, figures=figures, algorithms=algorithms)
    chosen = options.seeds is not None or options.first_seed is not None
    write_outputs(store, plan, _seeds(options) if chosen else None, options.jobs)


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _seeds(options: Namespace) -> range:
    first = options.first_seed or 0
    default = {"few-shot": DEFAULT_DRAWS, "cate": CATE_SEEDS}.get(options.study, DEFAULT_SEEDS)
    return range(first, first + (options.seeds or default))


def _encoders_by_space(files: list[str], spaces: list[str]) -> dict[str, str]:
    encoders: dict[str, str] = {}
    for path in (Path(file).expanduser().resolve() for file in files):
        space = read_encoder(path).space
        if space.name not in spaces or space.name in encoders:
            raise InputError(
                f"{path} encodes {space.title}; give one --encoder for each space of --bench"
            )
        encoders[space.name] = str(path)
    return encoders


def _data_by_space(options: Namespace) -> dict[str, Path | None]:
    """The spaces that --bench names, each with its --data."""
    data: dict[str, Path | None] = dict.fromkeys(
        PAPERS_SPACES if options.bench == "all" else [options.bench]
    )
    for text in options.data or ():
        space, equals, rest = text.partition("=")
        if equals and space in data:
            path = Path(rest)
        else:
            path = Path(text)
            space = options.bench if len(data) == 1 else path.exists() and official_space(path)
        if not space:
            raise InputError(
                f"with --bench all, say what {text} is for: --data 101=PATH or 301=PATH"
            )
        if data[space]:
            raise InputError(f"--data is given twice for {space}; give it once")
        data[space] = path
    return data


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


def _budget(benchmark: Benchmark, options: Namespace) -> Budget:
    if options.queries:
        if options.queries > MAX_QUERIES:
            raise InputError(f"--queries may be {MAX_QUERIES:,} at most, not {options.queries:,}")
        return Budget(queries=options.queries)
    if options.study == "few-shot":  # it has no budget, and its table may lack cells
        return PROTOCOLS[benchmark.space.name].budget
    if options.study == "cate" and not options.seconds:
        return Budget(queries=CATE_QUERIES[benchmark.space.name])
    if not benchmark.source.has_seconds:
        if options.seconds:
            raise InputError(f"{benchmark.source} has no training times; use --queries")
        return Budget(
            queries=PROTOCOLS[benchmark.space.name].budget.queries or _QUERIES_WITHOUT_TIMES
        )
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
    sources = []
    for space, path in _data_by_space(options).items():
        if path:
            sources.append(re.sub(r"[^\w-]+", "_", path.absolute().name.split(".")[0]))
        elif space == "201":
            sources.append("package")
        else:
            official = options.download or default_data(get_space(space))
            sources.append("official" if official else "builtin")
    name = "-".join(
        [options.bench, *dict.fromkeys(sources), *filter(None, [options.dataset, options.study])]
    )
    return Path("figures", name + "-noise-free" * options.noise_free)
