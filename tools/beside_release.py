"""Measure this checkout's speed and memory beside another's, such as that of a release.

    git worktree add ../release 2665c71
    python -m tools.beside_release ../release [SECTION ...]

Each job is run by the two in turn, through what both offer in public. Keep the machine quiet.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from tabulate import tabulate

from simnas.experiments.studies.paper import PAPERS_ALGORITHMS
from simnas.support.sources import PACKAGE
from tools.measuring import Cost, cost_of
from tools.synthetic_nb301 import write_official_size

Figures = Iterator[tuple[str, float]]
"""What was measured, with its unit, and the figure. Less is better."""

# A job runs twice in a process of its own, first in small, so that its kernels are loaded.
_TIMED = """
import pathlib, sys, time, warnings
import numpy as np
import simnas
warnings.simplefilter("ignore")
folder, size = pathlib.Path(sys.argv[1]), int(sys.argv[2])
{job}
for count in (min(size, 60), size):
    work = prepared(count)
    start = time.perf_counter()
    work()
(folder / "seconds").write_text(str(time.perf_counter() - start))
"""
_QUERIES = """
bench, rng = simnas.load_benchmark("301", folder.parent / "models.zip"), np.random.default_rng(0)
def prepared(count):
    cells = [bench.space.sample(rng) for _ in range(count)]
    return lambda: [bench.query(cell) for cell in cells]
"""
_PREDICTOR = """
bench = simnas.load_benchmark("101")
def prepared(count):
    cells = bench.sample_cells(count + 1000, np.random.default_rng(0))
    known, values = cells[:count], bench.means(cells[:count])[:, 0]
    return lambda: simnas.Predictor("101", "gp").fit(known, values).predict(cells[count:])
"""
_LONG_SEARCH = """
def prepared(count):
    bench = simnas.load_benchmark("101", seed=0)
    return lambda: simnas.Search("101", {algorithm!r}).run(bench.query, count)
"""
_MANY_CHOICES = """
space = simnas.CategoricalSpace({f"layer {at}": ["a", "b", "c", "d"] for at in range(1000)})
def objective(cell):
    return sum(cell[f"layer {at}"] == "a" for at in range(0, 1000, 10))
def prepared(count):
    return lambda: simnas.Search(space, direction="maximize").run(objective, count)
"""
_RESUMING = """
bench = simnas.load_benchmark("101", seed=0)
def prepared(count):
    journal = folder / f"{count}.jsonl"
    if not journal.exists():
        with simnas.Search("101", journal=journal) as search:
            search.run(bench.query, count)
    return lambda: simnas.Search("101", journal=journal).ask()
"""


class Side(NamedTuple):
    """One of the two checkouts, with a folder for its caches and outputs."""

    checkout: Path
    scratch: Path

    def run_all(self, out: str, options: str) -> Cost:
        arguments = ("run_all.py", "--out", self.scratch / out, *options.split())
        return cost_of(self.scratch, *arguments, checkout=self.checkout)

    def milliseconds_of_a_run(self, out: str, algorithm: str) -> float:
        """Return the mean search time in an earlier `run_all`, over all settings of the grid."""
        runs = pd.read_csv(self.scratch / out / "runs.csv")
        return 1000 * runs["cpu_seconds"][runs["algorithm"] == algorithm].mean()

    def timed(self, job: str, size: int) -> Cost:
        """Return the seconds of the job's own work, and the memory of its whole process."""
        script = _TIMED.format(job=job)
        for count in (1 + size // 100, size):  # The first process compiles, which takes memory.
            cost = cost_of(self.scratch, "-c", script, self.scratch, count, checkout=self.checkout)
        return cost._replace(seconds=float((self.scratch / "seconds").read_text()))


def on_101(side: Side) -> Figures:
    yield "`--bench 101` in a fresh clone (s)", side.run_all("first", "--bench 101").seconds
    yield from _of_the_paper(side, "--bench 101 --figures 11,12,13,14,15,17")


def on_301(side: Side) -> Figures:
    options = "--bench 301 --figures 11,12,13,14,16,18"
    side.run_all("first", f"{options} --seeds 4")  # This compiles the kernels.
    yield from _of_the_paper(side, options)


def _of_the_paper(side: Side, options: str) -> Figures:
    yield f"`{options}`, compiled (s)", side.run_all("paper", options).seconds
    for algorithm in PAPERS_ALGORITHMS:
        yield f"A run of `{algorithm}` (ms)", side.milliseconds_of_a_run("paper", algorithm)


def official_trees(side: Side) -> Figures:
    if not (models := side.scratch.parent / "models.zip").exists():
        write_official_size(models)
    yield "A query of 301 models of the official size (ms)", side.timed(_QUERIES, 1000).seconds


def large_jobs(side: Side) -> Figures:
    jobs = {
        '`Predictor("gp")` on 5,000 cells': (_PREDICTOR, 5000),
        "`suals-gp`, 5,000 trials": (_LONG_SEARCH.format(algorithm="suals-gp"), 5000),
        "The default search, 1,000 choices and 200 trials": (_MANY_CHOICES, 200),
    }
    for what, (job, size) in jobs.items():
        yield from _both_figures(what, side.timed(job, size))
    yield "Resuming a journal of 2,000 trials (s)", side.timed(_RESUMING, 2000).seconds


def long_regression(side: Side) -> Figures:
    job = _LONG_SEARCH.format(algorithm="suals-rg")
    yield from _both_figures("`suals-rg`, 15,000 trials", side.timed(job, 15_000))


def _both_figures(what: str, cost: Cost) -> Figures:
    yield f"{what} (s)", cost.seconds
    yield f"{what} (MB)", cost.megabytes


SECTIONS: dict[str, Callable[[Side], Figures]] = {
    "101": on_101,
    "301": on_301,
    "official-trees": official_trees,
    "large-jobs": large_jobs,
    "long-regression": long_regression,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the folder of the other checkout")
    parser.add_argument("sections", nargs="*", help=f"{', '.join(SECTIONS)} (all)")
    options = parser.parse_args()
    for name in options.sections or SECTIONS:
        with tempfile.TemporaryDirectory() as scratch:
            theirs = SECTIONS[name](Side(options.other, Path(scratch, "theirs")))
            ours = SECTIONS[name](Side(PACKAGE.parent, Path(scratch, "ours")))
            rows = [
                (what, other, own, other / own)
                for (what, other), (_, own) in zip(theirs, ours, strict=True)
            ]
        table = tabulate(rows, [name, "The other", "This one", "Ratio"], "github", floatfmt=".4g")
        print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
