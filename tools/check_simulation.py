"""Is the simulation of NAS-Bench-101 as hard to search as the real table?

python -m tools.check_simulation mean_test.csv.gz
"""

import argparse

import numpy as np
from joblib import Parallel, delayed
from tabulate import tabulate

from simnas.benchmarks.base import Benchmark
from simnas.benchmarks.built_in import BUILT_IN
from simnas.benchmarks.loading import load_benchmark
from simnas.experiments.configurations import Configuration
from simnas.experiments.runner import run_search
from simnas.search.driver import Budget

BUDGETS = (Budget(seconds=80_000.0), Budget(queries=150))
_SEEDS = 500
_FIRST_QUERIES = 10


def gain(benchmark: Benchmark, algorithm: str, budget: Budget, seeds: range) -> float:
    """Return how far the best value rises after a run's first queries, in percentage points."""
    runs = [run_search(benchmark, Configuration(algorithm), budget, seed) for seed in seeds]
    starts = [
        max(best.valid for best in run.incumbents if best.queries <= _FIRST_QUERIES) for run in runs
    ]
    return 100 * float(np.mean([run.valid for run in runs]) - np.mean(starts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + _SEEDS)
    real = load_benchmark("101", options.table, noise_free=True)
    simulation = BUILT_IN["101"].open_fallback()
    simulation.noise_free = True
    rows = []
    for algorithm in ("rs", "ls", "de", "suade-wa"):
        cases = [(source, budget) for budget in BUDGETS for source in (real, simulation)]
        gains = Parallel(n_jobs=-1)(
            delayed(gain)(source, algorithm, budget, seeds) for source, budget in cases
        )
        rows.append([algorithm, *gains])
    columns = [f"{name}, {budget}" for budget in BUDGETS for name in ("Real", "Simulated")]
    print(tabulate(rows, ["Algorithm", *columns], "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
