"""Measure simnas's speed and memory, each figure beside its peer.

python -m tools.benchmark [SECTION ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from benchmarks.cache import reopened
from benchmarks.loading import builtin_benchmark
from benchmarks.nb301_official import Official301
from configurations import Configuration
from experiments import PAPERS_ALGORITHMS, PROTOCOLS, Budget
from runner import run_search
from spaces import get_space
from spaces.nb101 import Space101
from tools.synthetic_nb101 import records, write_tfrecord
from tools.synthetic_nb301 import (
    as_old_pickle,
    official_columns,
    random_keys,
    repeated,
    train,
    write_zip,
)

ROOT = Path(__file__).parent.parent
AUTHORS_SECONDS = {  # their released code, measured apart on this kind of machine
    "101": {"suade": "4-7 s", "suals": "4-7 s"},
    "301": {"suade": "90 s", "suals": "7-16 s"},
}
# A child's peak memory counts its parent's, so a small process starts each command.
_LAUNCHER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Row(NamedTuple):
    what: str
    simnas: str
    peer: str = ""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def cost_of(scratch: Path, *arguments: object) -> Cost:
    """Of a Python command whose converted data and compiled kernels are those in `scratch`."""
    caches = {"SIMNAS_CACHE": str(scratch / "data"), "NUMBA_CACHE_DIR": str(scratch / "kernels")}
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    result = subprocess.run(
        command, cwd=ROOT, env=os.environ | caches, capture_output=True, text=True
    )
    if result.returncode:
        raise RuntimeError(result.stderr)
    seconds, kilobytes = map(float, result.stdout.split()[-2:])
    return Cost(seconds, kilobytes / 1024)


def searches(scratch: Path) -> Iterator[Row]:
    for name, peer in AUTHORS_SECONDS.items():
        benchmark, budget = builtin_benchmark(get_space(name)), PROTOCOLS[name].budget
        runs = [
            run_search(benchmark, Configuration("subo"), Budget(queries=150), s) for s in range(31)
        ]
        mean = 1000 * np.mean([run.cpu_seconds for run in runs[1:]])
        yield Row(f"Search time of a {name} run of 150 queries, subo", f"{mean:.0f} ms")
        for algorithm in PAPERS_ALGORITHMS:
            for _ in range(2):  # the first pass loads the kernels, the rarely needed ones too
                runs = [
                    run_search(benchmark, Configuration(algorithm), budget, s) for s in range(200)
                ]
            mean = 1000 * np.mean([run.cpu_seconds for run in runs])
            yield Row(
                f"Search time of a {name} run, {algorithm}",
                f"{mean:.2f} ms",
                f"Authors' code: {peer[algorithm[:5]]}",
            )


def commands(scratch: Path) -> Iterator[Row]:
    def run_all(out: str, *options: object) -> str:
        return str(cost_of(scratch, "run_all.py", "--out", scratch / out, *options))

    yield Row("`--bench 101`, first run ever", run_all("first", "--bench", 101))
    yield Row("`--bench 101`, compiled", run_all("second", "--bench", 101))
    yield Row("`--redraw`", run_all("second", "--redraw"))


def command_301(scratch: Path) -> Iterator[Row]:
    cost = cost_of(scratch, "run_all.py", "--out", scratch / "out", "--bench", 301)
    yield Row("`--bench 301`, first run ever", str(cost))


def official_files(scratch: Path) -> Iterator[Row]:
    for name, budgets in (("only108", [108]), ("full", [4, 12, 36, 108])):
        path = write_tfrecord(scratch / f"{name}.tfrecord", records(Space101().cells(), budgets))
        script = f"import simnas; simnas.load_benchmark('101', {str(path)!r})"
        size = f"a synthetic `{name}` file of {path.stat().st_size / 1e6:,.0f} MB"
        yield Row(f"Converting {size}", str(cost_of(scratch, "-c", script)))
        yield Row(
            "Opening it afterwards, Python's start included", str(cost_of(scratch, "-c", script))
        )
        path.unlink()


def best_time(function: Callable[[], object], repeats: int = 7) -> float:
    return min(timeit.repeat(function, number=1, repeat=repeats))


def official_trees(scratch: Path) -> Iterator[Row]:
    booster = repeated(train(50_000, 200, seed=0), 10)
    runtime = as_old_pickle(train(1000, 1, seed=0, seconds=True))
    path = write_zip(scratch / "models.zip", [as_old_pickle(booster)] * 10, [runtime])
    script = f"import simnas; simnas.load_benchmark('301', {str(path)!r})"
    conversion = cost_of(scratch, "-c", script)
    (folder,) = (scratch / "data").glob("*/")
    arrays = reopened(folder).arrays
    ours = Official301(get_space("301"), reopened(folder))
    nodes = len(arrays["xgb_v1.0-splits"])
    yield Row(
        f"Converting 10 synthetic models of 2,000 trees, {nodes / 1e6:.0f} million nodes",
        str(conversion),
    )

    theirs = [booster.copy() for _ in range(10)]
    for member in theirs:
        member.set_param({"nthread": 1})
    for size in (1, 30):
        batches = np.split(random_keys(20 * size, seed=1), 20)
        columns = [official_columns(keys) for keys in batches]
        own = best_time(partial(_each, [ours.predict], batches), 3) / 20
        peer = best_time(partial(_each, [m.inplace_predict for m in theirs], columns), 3) / 20
        what = f"Their prediction for {size} genotype{'s' * (size > 1)}, one thread"
        yield Row(what, f"{1000 * own:.2f} ms", f"xgboost: {1000 * peer:.2f} ms")


def _each(functions: Sequence[Callable[[Any], object]], arguments: Sequence[Any]) -> None:
    for argument in arguments:
        for function in functions:
            function(argument)


def ask_and_tell(scratch: Path) -> Iterator[Row]:
    script = """import sys, time, simnas
name, algorithm, trials = sys.argv[1], sys.argv[2], int(sys.argv[3])
bench = simnas.load_benchmark(name, seed=0)
simnas.Search(name, algorithm).run(bench.query, 60)  # loads the kernels
search, spent = simnas.Search(name, algorithm), 0.0
for _ in range(trials):
    spent -= time.perf_counter()
    trial = search.ask()
    spent += time.perf_counter()
    value = bench.query(trial.cell).valid
    spent -= time.perf_counter()
    search.tell(trial, value)
    spent += time.perf_counter()
open(sys.argv[4], "w").write(str(1000 * spent / trials))"""
    for name, algorithm in product(AUTHORS_SECONDS, PAPERS_ALGORITHMS):
        cost_of(scratch, "-c", script, name, algorithm, 300, scratch / "ms")  # compiles
        figures = []
        for trials in (150, 1000, 1500, 15_000) if name == "101" else (150, 1000, 1500):
            cost = cost_of(scratch, "-c", script, name, algorithm, trials, scratch / "ms")
            figures.append(
                f"{float((scratch / 'ms').read_text()):.2f} ms, {cost.megabytes:,.0f} MB"
            )
        what = f"{name} {algorithm}, a trial of 150; 1,000; 1,500" + "; 15,000" * (name == "101")
        yield Row(what, "; ".join(figures))


SECTIONS: dict[str, Callable[[Path], Iterator[Row]]] = {
    "searches": searches,
    "commands": commands,
    "command-301": command_301,
    "official-files": official_files,
    "official-trees": official_trees,
    "ask-and-tell": ask_and_tell,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"{', '.join(SECTIONS)} (all)")
    threadpool_limits(1)
    for name in parser.parse_args().sections or SECTIONS:
        with tempfile.TemporaryDirectory() as scratch:
            rows = list(SECTIONS[name](Path(scratch)))
        print(
            tabulate(rows, [name.capitalize(), "simnas", "Peer"], "github"), end="\n\n", flush=True
        )


if __name__ == "__main__":
    main()
