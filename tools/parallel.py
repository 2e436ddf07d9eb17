"""Measure what parallel trials cost: the workers' idle time, and the search's extra trials.

`busy` runs workers on trials that sleep. `extra` simulates workers with ask and tell, and compares
the number of trials that they and a sequential search need to reach the same result.
"""

import os
import time
from argparse import ArgumentParser, Namespace
from heapq import heappop, heappush
from pathlib import Path
from zlib import crc32

import numpy as np
from scipy.stats import gmean, rankdata
from tabulate import tabulate

from simnas import Benchmark, Float, Search, load_table
from simnas.spaces.base import Cell
from simnas.support.arrays import Floats
from tools.ranges.tasks import TUNING

SHORTEST, LONGEST = 0.5, 2.0  # A trial's seconds are drawn evenly from this range.
TABLES = {
    "fcnet_protein_structure": {"minimize": "loss"},
    "transnas_micro_class_object": {"maximize": "valid"},
    "nmt_sw_en": {"maximize": "bleu"},
}
RANGES = ["rosenbrock-4", "mixed-network", "conditional-optimisers"]
FIRST_SEED = 1000
RESAMPLES = 500


def measure_busy(options: Namespace) -> None:
    def sleep(cell: Cell) -> float:
        seconds = SHORTEST + (LONGEST - SHORTEST) * crc32(str(cell).encode()) / 2**32
        time.sleep(seconds)
        return sum(value**2 for value in cell.values())

    space = {name: Float(-1, 1) for name in "abcd"}
    # This compiles the kernels.
    Search(space, direction="minimize").run(lambda cell: cell["a"], queries=20)
    search = Search(space, direction="minimize")
    start = time.perf_counter()
    search.run(sleep, queries=options.trials, jobs=options.jobs)
    elapsed = time.perf_counter() - start
    slept = sum(trial.seconds or 0 for trial in search.trials)
    print(f"{options.jobs} workers were busy for {slept / options.jobs / elapsed:.1%}", end=" ")
    print(f"of the {elapsed:.1f} s that `run` took for {options.trials} trials.")


def best_so_far(task: Benchmark, direction: str, jobs: int, trials: int, seed: int) -> Floats:
    """Return the best merit after each result, with `jobs` trials pending all the time."""
    search, rng = Search(task.space, direction=direction, seed=seed), np.random.default_rng(seed)
    running: list = []
    now, merits = 0.0, []
    for asked in range(trials + jobs - 1):
        heappush(running, (now + rng.uniform(SHORTEST, LONGEST), asked, search.ask()))
        if len(running) == jobs:
            now, _, trial = heappop(running)
            search.tell(trial, task.mean(trial.cell).value)
            merits.append(search.merit(trial))
    return np.maximum.accumulate(np.nan_to_num(merits, nan=-np.inf))


def extra_trials(alone: Floats, together: Floats) -> float:
    """Return how many times more trials `together` needs to draw level with the end of `alone`.

    Each has a row for each seed. They are level when a random run of one is as likely to be ahead
    of a random run of the other as behind it. If that never happens, all trials count.
    """
    last, seeds = alone[:, -1], len(alone)
    ranks = rankdata(np.vstack([together, np.tile(last[:, None], together.shape[1])]), axis=0)
    is_level = ranks[:seeds].mean(axis=0) >= ranks[seeds:].mean(axis=0)
    needed = is_level.argmax() + 1 if is_level.any() else together.shape[1]
    return needed / alone.shape[1]


def tasks() -> dict[str, tuple[Benchmark, str]]:
    found: dict[str, tuple[Benchmark, str]] = {name: (TUNING[name], "minimize") for name in RANGES}
    for name, goal in TABLES.items():
        path = Path(os.environ.get("SIMNAS_TEST_DATA", ""), "tables", f"{name}.csv.gz")
        found[name] = load_table(path, **goal), next(iter(goal))  # type: ignore[arg-type]
    return found


def measure_extra(options: Namespace) -> None:
    seeds = range(FIRST_SEED, FIRST_SEED + options.seeds)
    rng, rows, resampled = np.random.default_rng(0), [], []
    for name, (task, direction) in tasks().items():
        alone, together = (
            np.array([best_so_far(task, direction, jobs, trials, seed) for seed in seeds])
            for jobs, trials in [(1, options.trials), (options.jobs, 2 * options.trials)]
        )
        rows.append((name, extra_trials(alone, together)))
        draws = rng.integers(len(seeds), size=(RESAMPLES, len(seeds)))
        resampled.append([extra_trials(alone[draw], together[draw]) for draw in draws])
    print(tabulate(rows, ["task", "times the trials (2 at most)"], floatfmt=".2f"))
    low, high = np.percentile(gmean(resampled), [2.5, 97.5])
    mean = gmean([ratio for _, ratio in rows])
    print(f"Geometric mean: {mean:.2f} (95% bootstrap interval {low:.2f} to {high:.2f})")


def main() -> None:
    parser = ArgumentParser(prog="python -m tools.parallel", description=__doc__)
    measures = parser.add_subparsers(required=True)
    busy, extra = measures.add_parser("busy"), measures.add_parser("extra")
    for subparser, measure, trials in [(busy, measure_busy, 400), (extra, measure_extra, 50)]:
        subparser.add_argument("--jobs", type=int, default=8)
        subparser.add_argument("--trials", type=int, default=trials)
        subparser.set_defaults(measure=measure)
    extra.add_argument("--seeds", type=int, default=12)
    options = parser.parse_args()
    options.measure(options)


if __name__ == "__main__":
    main()
