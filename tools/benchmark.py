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
from simnas.benchmarks.base import Benchmark
from simnas.benchmarks.built_in import BUILT_IN
from simnas.encoding import encode, jaccard
from simnas.experiments.configurations import Configuration
from simnas.experiments.runner import run_search
from simnas.experiments.studies.paper import PAPERS_ALGORITHMS, PROTOCOLS
from simnas.search.budget import Budget
from simnas.spaces import get_space
from tools.benchmark_formats import official_files, official_trees
from tools.benchmark_tables import tables_and_spaces
from tools.measuring import Cost, Row, best_time, cost_of, gain_of_two_cores

_SPACES = ("101", "301")
_SEARCHED_CELLS = 1000
# These are the times of a run of the authors' released code, measured apart on a like machine.
AUTHORS_SECONDS = {
    "101": {"suade": "4-7 s", "suals": "4-7 s"},
    "301": {"suade": "90 s", "suals": "7-16 s"},
}
_TRIAL_COUNTS = {"101": (150, 1000, 1500, 15_000), "301": (150, 1000, 1500)}
_DEFAULT_SECTIONS = ("distances", "searches", "commands")

# This runs in a process of its own, so that its peak memory is that of one search.
_ASK_AND_TELL = """
import pathlib, sys, time
import simnas

name, algorithm, trials, result_file = sys.argv[1:]
bench = simnas.load_benchmark(name, seed=0)
simnas.Search(name, algorithm).run(bench.query, 60)  # This loads the kernels.
search = simnas.Search(name, algorithm)
seconds = 0.0
for _ in range(int(trials)):
    start = time.perf_counter()
    trial = search.ask()
    seconds += time.perf_counter() - start
    value = bench.query(trial.cell).valid
    start = time.perf_counter()
    search.tell(trial, value)
    seconds += time.perf_counter() - start
pathlib.Path(result_file).write_text(str(1000 * seconds / int(trials)))
"""


def distances(scratch: Path) -> Iterator[Row]:
    """Time all the Jaccard distances among a search's cells, once the peers agree on them."""
    for name in _SPACES:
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
        million_pairs = len(codes) ** 2 / 1e6
        rates = {label: million_pairs / best_time(way, repeats=15) for label, way in ways.items()}
        own = rates.pop("simnas")
        yield Row(
            f"Jaccard at {space.feature_count:,} bits, million pairs a second",
            f"{own:.0f} ({own / max(rates.values()):.1f}× the faster peer)",
            "; ".join(f"{label}: {rate:.0f}" for label, rate in rates.items()),
        )


def _cells_of_a_search(name: str) -> list[Any]:
    """Return the cells in SuADE's network, which are more alike than random ones."""
    benchmark = BUILT_IN[name].open_fallback().seeded(0)
    search = make_algorithm("suade-wa", benchmark.space, 0, paper_settings("suade-wa", name))
    assert isinstance(search, SurrogateAssisted)
    while len(search.solutions.nodes()) < _SEARCHED_CELLS:
        cell = search.propose()
        search.observe(cell, benchmark.query(cell).valid)
    return search.solutions.cells(search.solutions.nodes()[:_SEARCHED_CELLS])


def _sparse_jaccard(bits: Any) -> Any:
    shared, counts = (bits @ bits.T).toarray(), bits.sum(axis=1)
    return 1 - shared / (counts[:, None] + counts - shared)


def searches(scratch: Path) -> Iterator[Row]:
    """Time the algorithms' own work in a run on the simulated benchmarks."""
    for name in _SPACES:
        benchmark = BUILT_IN[name].open_fallback()
        subo_budget = Budget(queries=150)
        _mean_milliseconds(benchmark, "subo", subo_budget, range(1))  # This loads the kernels.
        mean = _mean_milliseconds(benchmark, "subo", subo_budget, range(1, 31))
        yield Row(f"Search time of a {name} run of {subo_budget}, subo", f"{mean:.0f} ms")

        budget, seeds = PROTOCOLS[name].budget, range(200)
        for algorithm in PAPERS_ALGORITHMS:
            # A whole first pass loads even the kernels that few runs need.
            _mean_milliseconds(benchmark, algorithm, budget, seeds)
            mean = _mean_milliseconds(benchmark, algorithm, budget, seeds)
            family, _, _ = algorithm.partition("-")
            peer = f"Authors' code: {AUTHORS_SECONDS[name][family]}"
            yield Row(f"Search time of a {name} run, {algorithm}", f"{mean:.2f} ms", peer)


def _mean_milliseconds(benchmark: Benchmark, algorithm: str, budget: Budget, seeds: range) -> float:
    runs = [run_search(benchmark, Configuration(algorithm), budget, seed) for seed in seeds]
    return 1000 * float(np.mean([run.cpu_seconds for run in runs]))


def commands(scratch: Path) -> Iterator[Row]:
    """Time `run_all.py` on NAS-Bench-101, starting with nothing compiled or converted."""

    def run_all(out: str, options: str) -> Cost:
        return cost_of(scratch, "run_all.py", "--out", scratch / out, *options.split())

    first = "--seeds 20 --figures 17"
    yield Row("`--help`", f"{run_all('', '--help').seconds:.2f} s")
    yield Row(f"`{first}`, first run ever", str(run_all("first", first)))
    run_all("first", "--seeds 20")  # This compiles the kernels of the other figures.
    cost, alone = run_all("all", "--bench 101"), run_all("alone", "--bench 101 --jobs 1")
    yield Row("`--bench 101`, compiled", str(cost))
    ratio = alone.seconds / cost.seconds
    peer = f"A plain Python loop gains {gain_of_two_cores():.2f}× from the second core"
    yield Row("The same with `--jobs 1`", f"{alone} ({ratio:.2f}× as long)", peer)
    yield Row("`--redraw`", str(run_all("all", "--redraw")))
    for number, more in enumerate(("", " --seeds 5000", " --seconds 800000")):
        options = f"--figures 17{more}"
        yield Row(f"`{options}`", str(run_all(f"scale-{number}", options)))


def command_301(scratch: Path) -> Iterator[Row]:
    """Time `run_all.py` on NAS-Bench-301, compiling included."""
    cost = cost_of(scratch, "run_all.py", "--out", scratch / "out", "--bench", 301)
    yield Row("`--bench 301`, first run ever", str(cost))


def ask_and_tell(scratch: Path) -> Iterator[Row]:
    """Measure the time of one `ask` and `tell`, and the memory, in ever longer searches."""
    for name, algorithm in product(_SPACES, PAPERS_ALGORITHMS):
        _cost_of_a_trial(scratch, name, algorithm, 300)  # This compiles the kernels.
        counts = _TRIAL_COUNTS[name]
        figures = [_cost_of_a_trial(scratch, name, algorithm, trials) for trials in counts]
        lengths = "; ".join(f"{trials:,}" for trials in counts)
        yield Row(f"{name} {algorithm}, a trial of {lengths}", "; ".join(figures))


def _cost_of_a_trial(scratch: Path, name: str, algorithm: str, trials: int) -> str:
    result_file = scratch / "milliseconds"
    cost = cost_of(scratch, "-c", _ASK_AND_TELL, name, algorithm, trials, result_file)
    return f"{float(result_file.read_text()):.2f} ms, {cost.megabytes:,.0f} MB"


# Each section takes an empty folder for its files, and yields the rows of its table.
SECTIONS: dict[str, Callable[[Path], Iterator[Row]]] = {
    "distances": distances,
    "searches": searches,
    "commands": commands,
    "command-301": command_301,
    "official-files": official_files,
    "official-trees": official_trees,
    "tables-and-spaces": tables_and_spaces,
    "ask-and-tell": ask_and_tell,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"{', '.join(SECTIONS)} (the first three)")
    threadpool_limits(1)
    for name in parser.parse_args().sections or _DEFAULT_SECTIONS:
        with tempfile.TemporaryDirectory() as scratch:
            rows = list(SECTIONS[name](Path(scratch)))
        table = tabulate(rows, [name.capitalize(), "simnas", "Peer"], "github")
        print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
