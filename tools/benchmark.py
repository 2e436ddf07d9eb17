"""Measure simnas's speed and memory, each figure beside its peer.

python -m tools.benchmark [SECTION ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from benchmarks.loading import builtin_benchmark
from experiments import PAPERS_ALGORITHMS, PROTOCOLS, Configuration
from runner import run_search
from spaces import get_space
from spaces.nb101 import Space101
from tools.synthetic_nb101 import records, write_tfrecord

ROOT = Path(__file__).parent.parent
AUTHORS_SECONDS = {"101": "4-7 s"}  # their released code, measured apart on this kind of machine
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
        for algorithm in PAPERS_ALGORITHMS:
            runs = [run_search(benchmark, Configuration(algorithm), budget, s) for s in range(201)]
            mean = 1000 * np.mean([run.cpu_seconds for run in runs[1:]])  # the first loads kernels
            yield Row(
                f"Search time of a {name} run, {algorithm}",
                f"{mean:.2f} ms",
                f"Authors' code: {peer}",
            )


def commands(scratch: Path) -> Iterator[Row]:
    def run_all(out: str, *options: object) -> str:
        return str(cost_of(scratch, "run_all.py", "--out", scratch / out, *options))

    yield Row("`--bench 101`, first run ever", run_all("first", "--bench", 101))
    yield Row("`--bench 101`, compiled", run_all("second", "--bench", 101))
    yield Row("`--redraw`", run_all("second", "--redraw"))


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


SECTIONS: dict[str, Callable[[Path], Iterator[Row]]] = {
    "searches": searches,
    "commands": commands,
    "official-files": official_files,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"{', '.join(SECTIONS)} (all)")
    for name in parser.parse_args().sections or SECTIONS:
        with tempfile.TemporaryDirectory() as scratch:
            rows = list(SECTIONS[name](Path(scratch)))
        print(
            tabulate(rows, [name.capitalize(), "simnas", "Peer"], "github"), end="\n\n", flush=True
        )


if __name__ == "__main__":
    main()
