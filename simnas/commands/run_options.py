"""What the options of `run_all.py` come to, with their defaults filled in."""

import re
from argparse import Namespace
from pathlib import Path

import numpy as np

from simnas.benchmarks.base import SECONDS, Benchmark
from simnas.benchmarks.loading import default_data, official_space
from simnas.cate.encoder import read_encoder
from simnas.experiments.studies.few_shot import DEFAULT_DRAWS
from simnas.experiments.studies.paper import (
    MAX_QUERIES,
    PAPERS_SPACES,
    PROTOCOLS,
    Budget,
)
from simnas.experiments.studies.poster import CATE_QUERIES, CATE_SEEDS
from simnas.spaces import get_space
from simnas.support.errors import InputError

DEFAULT_SEEDS = 500
_QUERIES_WITHOUT_TIMES = 150


def seeds_of(options: Namespace) -> range:
    first = options.first_seed or 0
    default = {"few-shot": DEFAULT_DRAWS, "cate": CATE_SEEDS}.get(options.study, DEFAULT_SEEDS)
    return range(first, first + (options.seeds or default))


def encoders_by_space(files: list[str], spaces: list[str]) -> dict[str, str]:
    encoders: dict[str, str] = {}
    for path in (Path(file).expanduser().resolve() for file in files):
        space = read_encoder(path).space
        if space.name not in spaces or space.name in encoders:
            raise InputError(
                f"{path} encodes {space.title}; give one --encoder for each space of --bench"
            )
        encoders[space.name] = str(path)
    return encoders


def data_by_space(options: Namespace) -> dict[str, Path | None]:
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


def budget_of(benchmark: Benchmark, options: Namespace) -> Budget:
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


def default_folder(options: Namespace) -> Path:
    """A folder for each source, like figures/101-builtin or figures/101-mean_test."""
    sources = []
    for space, path in data_by_space(options).items():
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
