"""What the options of `run_all.py` come to, with their defaults filled in."""

import re
from argparse import Namespace
from pathlib import Path

import numpy as np

from simnas.benchmarks.base import SECONDS, Benchmark, Source
from simnas.benchmarks.built_in import BUILT_IN
from simnas.benchmarks.loading import official_space
from simnas.cate.encoder import read_encoder
from simnas.experiments.studies.paper import PAPERS_SPACES, protocol_of
from simnas.experiments.studies.registry import study_named
from simnas.experiments.studies.study import Study
from simnas.search.budget import Budget
from simnas.support.errors import InputError, unknown
from simnas.support.files import expanded

MAX_QUERIES = 20_000
_QUERIES_WITHOUT_TIMES = 150
_CELLS_FOR_A_TYPICAL_TIME = 50


def study_of(options: Namespace) -> Study:
    return study_named(options.study or "paper")


def bench_of(options: Namespace) -> str:
    """Return `--bench`. Without it, data that does not say what it is for belongs to 101."""
    if options.bench is None:
        prefixes = tuple(f"{name}=" for name in PAPERS_SPACES)
        all_named = all(text.startswith(prefixes) for text in options.data or ())
        return study_of(options).default_bench if all_named else "101"
    if options.bench not in (*BUILT_IN, "all"):
        raise unknown("benchmark", options.bench, [*BUILT_IN, "all"])
    return options.bench


def seeds_of(options: Namespace) -> range:
    first = options.first_seed or 0
    return range(first, first + (options.seeds or study_of(options).seeds))


def encoders_by_space(files: list[str], spaces: list[str]) -> dict[str, str]:
    """Sort the files of `--encoder` by the space that each encodes."""
    encoders: dict[str, str] = {}
    for file in files:
        path = expanded(file).resolve()
        space = read_encoder(path).space
        if space.name not in spaces or space.name in encoders:
            raise InputError(
                f"{path} encodes {space.title}; give one --encoder for each space of --bench"
            )
        encoders[space.name] = str(path)
    return encoders


def data_by_space(options: Namespace) -> dict[str, Path | None]:
    """Return the spaces that `--bench` names, each with its `--data` if it has one."""
    bench = bench_of(options)
    data: dict[str, Path | None] = dict.fromkeys(PAPERS_SPACES if bench == "all" else [bench])
    for text in options.data or ():
        space, path = _space_and_path(text, list(data))
        if data[space]:
            raise InputError(f"--data is given twice for {space}; give it once")
        data[space] = path
    return data


def _space_and_path(text: str, spaces: list[str]) -> tuple[str, Path]:
    """Read one `--data`, which is SPACE=PATH, or a path whose space is clear."""
    prefix, equals, rest = text.partition("=")
    if equals and prefix in spaces:
        return prefix, expanded(rest)
    path = expanded(text)
    if len(spaces) == 1:
        return spaces[0], path
    if path.exists() and (space := official_space(path)) in spaces:
        return space, path
    raise InputError(f"with --bench all, say what {text} is for: --data 101=PATH or 301=PATH")


def is_noise_free(source: Source, options: Namespace) -> bool:
    """Say whether searches see each cell's mean, because the user or else the study wants that."""
    if options.noise_free or options.noisy:
        return bool(options.noise_free)
    return study_of(options).prefers_means and source.has_valid and source.has_test


def budget_of(benchmark: Benchmark, options: Namespace) -> Budget:
    """Return the budget that the user gave, or else the study's, or else the benchmark's."""
    study, name = study_of(options), benchmark.space.name
    if options.queries:
        if options.queries > MAX_QUERIES:
            raise InputError(f"--queries may be {MAX_QUERIES:,} at most, not {options.queries:,}")
        return Budget(queries=options.queries)
    usual = protocol_of(name).budget
    if not study.searches:
        return usual
    if name in study.queries and not options.seconds:
        return Budget(queries=study.queries[name])
    if not (benchmark.source.has_seconds or options.seconds):
        return Budget(queries=usual.queries or _QUERIES_WITHOUT_TIMES)
    budget = Budget(seconds=options.seconds) if options.seconds else usual
    if budget.seconds:
        check_seconds(budget.seconds, benchmark)
    return budget


def check_seconds(seconds: float, benchmark: Benchmark) -> None:
    """Refuse a time that pays for no training, or for so many that a run would not end."""
    if not benchmark.source.has_seconds:
        raise InputError(f"{benchmark.source} has no training times; use --queries")
    rng = np.random.default_rng(0)
    cells = [benchmark.space.sample(rng) for _ in range(_CELLS_FOR_A_TYPICAL_TIME)]
    typical = np.nanmean(benchmark.means(cells)[:, SECONDS])
    if not 1 <= seconds / typical <= MAX_QUERIES:
        raise InputError(
            f"a training takes about {typical:,.4g} s here, and {Budget(seconds)} must pay for 1 "
            f"to {MAX_QUERIES:,} of them; choose other --seconds, or --queries"
        )


def folder_of(options: Namespace) -> Path:
    """Return `--out`, or else a folder for the sources, such as figures/101-builtin."""
    if options.out:
        return options.out
    sources = []
    for space, path in data_by_space(options).items():
        if path:
            stem = path.absolute().name.split(".")[0]
            sources.append(re.sub(r"[^\w-]+", "_", stem))
        else:
            sources.append(BUILT_IN[space].default_source(options.download))
    words = [bench_of(options), *dict.fromkeys(sources), options.dataset, options.study]
    if options.noise_free:
        words.append("noise-free")
    elif options.noisy and study_of(options).prefers_means:
        words.append("noisy")
    return Path("figures", "-".join(filter(None, words)))
