"""Measure simnas's speed and memory, each figure beside its peer.

python -m tools.benchmark [SECTION ...]
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import simsimd
from scipy.sparse import csr_array
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from simnas.algorithms.catalogue import make_algorithm, paper_settings
from simnas.algorithms.surrogate_assisted import SurrogateAssisted
from simnas.benchmarks.built_in import BUILT_IN
from simnas.encoding import encode, jaccard
from simnas.experiments.configurations import Configuration
from simnas.experiments.runner import run_search
from simnas.experiments.studies.paper import PAPERS_ALGORITHMS, PROTOCOLS, Budget
from simnas.spaces import get_space
from tools.benchmark_formats import official_files, official_trees
from tools.measuring import Cost, Row, best_time, cost_of, gain_of_two_cores

_TARGET_MS: dict[str, dict[str, float]] = {
    "101": {"suade": 1.5, "suals": 1.5},
    "301": {"suade": 10, "suals": 4},
}
_SEARCHED_CELLS = 1000
AUTHORS_SECONDS = {  # their released code, measured apart on this kind of machine
    "101": {"suade": "4-7 s", "suals": "4-7 s"},
    "301": {"suade": "90 s", "suals": "7-16 s"},
}


def distances(scratch: Path) -> Iterator[Row]:
    for name, target in (("101", 2), ("301", 5)):
        space = get_space(name)
        codes = encode(space, _cells_of_a_search(name))
        octets = codes.view(np.uint8)
        ways: dict[str, Callable[[], Any]] = {
            "simnas": partial(jaccard, codes, codes),
            "simsimd": partial(simsimd.cdist, octets, octets, "jaccard", dtype="bin8", threads=1),
            "scipy sparse": partial(
                _sparse_jaccard, csr_array(np.unpackbits(octets, axis=1), dtype=np.float32)
            ),
        }
        for way in ways.values():
            np.testing.assert_allclose(np.asarray(way()), ways["simnas"](), atol=1e-6)
        rates = {label: len(codes) ** 2 / best_time(way, 15) / 1e6 for label, way in ways.items()}
        own = rates.pop("simnas")
        yield Row(
            f"Jaccard at {space.feature_count:,} bits, million pairs a second",
            f"{own:.0f} ({own / max(rates.values()):.1f}× the faster peer)",
            "; ".join(f"{label}: {rate:.0f}" for label, rate in rates.items()),
            f"{target}×",
        )


def _cells_of_a_search(name: str) -> list[Any]:
    """Those in SuADE's network. They are more alike than random ones."""
    benchmark = BUILT_IN[name].open_fallback().seeded(0)
    search = make_algorithm("suade-wa", benchmark.space, 0, paper_settings("suade-wa", name))
    assert isinstance(search, SurrogateAssisted)
    while len(search.solutions.cells) < _SEARCHED_CELLS:
        cell = search.propose()
        search.observe(cell, benchmark.query(cell).valid)
    return search.solutions.cells[:_SEARCHED_CELLS]


def _sparse_jaccard(bits: Any) -> Any:
    shared, counts = (bits @ bits.T).toarray(), bits.sum(axis=1)
    return 1 - shared / (counts[:, None] + counts - shared)


def searches(scratch: Path) -> Iterator[Row]:
    for name, peer in AUTHORS_SECONDS.items():
        benchmark, budget = BUILT_IN[name].open_fallback(), PROTOCOLS[name].budget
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
                f"{_TARGET_MS[name][algorithm[:5]]} ms",
            )


def commands(scratch: Path) -> Iterator[Row]:
    def run_all(out: str, options: str) -> Cost:
        return cost_of(scratch, "run_all.py", "--out", scratch / out, *options.split())

    first = "--seeds 20 --figures 17"
    yield Row("`--help`", f"{run_all('', '--help').seconds:.2f} s", target="0.5 s")
    yield Row(f"`{first}`, first run ever", str(run_all("first", first)), target="45 s")
    run_all("first", "--seeds 20")  # compiles the rest
    cost, alone = run_all("all", "--bench 101"), run_all("alone", "--bench 101 --jobs 1")
    yield Row("`--bench 101`, compiled", str(cost), target="60 s")
    ratio = alone.seconds / cost.seconds
    peer = f"A plain Python loop gains {gain_of_two_cores():.2f}× from the second core"
    yield Row("The same with `--jobs 1`", f"{alone} ({ratio:.2f}× as long)", peer, "1.8×")
    yield Row("`--redraw`", str(run_all("all", "--redraw")), target="10 s")
    for number, more in enumerate(("", " --seeds 5000", " --seconds 800000")):
        options = f"--figures 17{more}"
        yield Row(f"`{options}`", str(run_all(f"scale-{number}", options)))


def command_301(scratch: Path) -> Iterator[Row]:
    cost = cost_of(scratch, "run_all.py", "--out", scratch / "out", "--bench", 301)
    yield Row("`--bench 301`, first run ever", str(cost))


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
    "distances": distances,
    "searches": searches,
    "commands": commands,
    "command-301": command_301,
    "official-files": official_files,
    "official-trees": official_trees,
    "ask-and-tell": ask_and_tell,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"{', '.join(SECTIONS)} (the first three)")
    threadpool_limits(1)
    for name in parser.parse_args().sections or list(SECTIONS)[:3]:
        with tempfile.TemporaryDirectory() as scratch:
            rows = list(SECTIONS[name](Path(scratch)))
        print(
            tabulate(rows, [name.capitalize(), "simnas", "Peer", "Target"], "github"),
            end="\n\n",
            flush=True,
        )


if __name__ == "__main__":
    main()
