"""Do searches of the built-in simulations end where searches of the real benchmarks do?

python -m tools.check_simulation FOLDER

FOLDER holds the real data in nb101/ and nb301/ (docs/data.md).
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import kendalltau
from tabulate import tabulate

from simnas.benchmarks.base import SCORE_COLUMNS, TEST, VALID, Benchmark
from simnas.benchmarks.built_in import BUILT_IN
from simnas.benchmarks.conversion import shared
from simnas.benchmarks.formats.score_csv import read_rows
from simnas.benchmarks.loading import load_benchmark
from simnas.benchmarks.nb101.simulated import MODEL_PATH, REPEATS, simulate
from simnas.benchmarks.nb301.simulated import Simulated301
from simnas.benchmarks.table import Table
from simnas.benchmarks.table import tabulate as table_arrays
from simnas.experiments.configurations import Configuration
from simnas.experiments.runner import run_search
from simnas.experiments.studies.paper import protocol_of
from simnas.search.budget import Budget
from simnas.spaces import get_space
from simnas.spaces.nb101.space import Cell101, all_keys
from simnas.support.arrays import Floats

ALGORITHMS = ("subo", "suals-wa", "suals-rg", "re", "ls", "suade-wa", "suade-rg", "de", "rs")
_BUDGETS_101 = (protocol_of("101").budget, Budget(queries=150))
_BUDGET_301 = protocol_of("301").budget
_PERCENTILES = (50, 90, 99, 99.9, 99.99, 100)
_PERCENTILES_301 = (50, 90, 99, 100)  # The real sample is too small for any between the last two.
_TOP_PLACES = (1, 2, 5, 10)


class Ending(NamedTuple):
    """Where one run ended. Accuracies are in percent."""

    cell: str
    seen: float
    """The best value that the search saw, with its noise."""
    mean: float
    """That cell's value without noise."""
    rank: float


Endings = dict[str, list[Ending]]
"""The endings of each algorithm."""


def endings(benchmark: Benchmark, algorithm: str, budget: Budget, seeds: range) -> list[Ending]:
    """Search with each seed, and return where the runs end."""
    runs = (run_search(benchmark, Configuration(algorithm), budget, seed) for seed in seeds)
    return [Ending(run.architecture, 100 * run.valid, 100 * run.mean, run.rank) for run in runs]


def largest_tie(ends: Sequence[Ending]) -> int:
    """Return the most runs that end on one value. Those with its commonest cell count as one."""
    cells_by_value: dict[float, Counter[str]] = defaultdict(Counter)
    for end in ends:
        cells_by_value[end.seen][end.cell] += 1
    return max(cells.total() - max(cells.values()) + 1 for cells in cells_by_value.values())


def check_percentiles_101(folder: Path) -> None:
    """Print the tops of the real and the simulated accuracies."""
    table, sample, repeats = (
        read_rows(folder / f"{name}.csv.gz", get_space("101"))
        for name in ("mean_test", "validation_sample", "repeats_sample")
    )
    with np.load(MODEL_PATH) as model:
        simulated = simulate(dict(model), all_keys())
    of_sample = simulated[all_keys().searchsorted(sample.keys), :, VALID]
    accuracies = {
        "Mean test, real": table.scores[:, TEST],
        "Mean test, built-in": simulated[:, 0, TEST],
        "Best repeat of the sample's cells, real": sample.scores[:, VALID],
        "Best repeat of the sample's cells, built-in": of_sample.max(axis=1),
    }
    _show_percentiles("101: percentiles of accuracy (%)", accuracies, _PERCENTILES)

    by_cell = np.argsort(repeats.keys, kind="stable")
    real = repeats.scores[by_cell].reshape(-1, REPEATS, SCORE_COLUMNS)[:, :, VALID]
    accuracies = {
        "One repeat, real (a lower bound)": real,
        "One repeat, built-in": simulated[:, :, VALID],
        "Mean, real (a lower bound)": real.mean(axis=1),
        "Mean, built-in": simulated[:, :, VALID].mean(axis=1),
    }
    places = np.array(_TOP_PLACES)
    rows = [[name, *100 * np.sort(item, axis=None)[-places]] for name, item in accuracies.items()]
    _show("101: the highest validation accuracies (%)", ["Place", *map(str, places)], rows)


def check_searches_101(folder: Path, seeds: range, parallel: Parallel) -> None:
    """Print where searches end on the real table and on the simulation.

    The real table has test accuracy alone, so the simulation is searched on that too, and then
    also on its noisy validation accuracy, as users search it.
    """
    real = load_benchmark("101", folder / "mean_test.csv.gz", noise_free=True)
    simulation = BUILT_IN["101"].open_fallback()
    for budget in _BUDGETS_101:
        sources = {
            "Real": _search(real, budget, seeds, parallel),
            "Built-in": _search(_on_test_accuracy(simulation), budget, seeds, parallel),
            "Built-in, noisy": _search(simulation, budget, seeds, parallel),
        }
        columns = [f"{name}: {what}" for name in sources for what in ("mean", "rank", "tie")]
        rows = [
            [algorithm, *(item for ends in sources.values() for item in _sum_up(ends[algorithm]))]
            for algorithm in ALGORITHMS
        ]
        _show(f"101: where searches end after {budget}", ["Algorithm", *columns], rows)
        real_means = _means(sources.pop("Real"))
        for name, ends in sources.items():
            tau = kendalltau(real_means, _means(ends)).statistic
            print(f"{name}: Kendall's tau with the real order of the algorithms is {tau:.2f}.")


def check_301(folder: Path, seeds: range, parallel: Parallel) -> None:
    """Print the simulation's top beside the official model's answers, and where searches end."""
    simulation = Simulated301(get_space("301"))
    accuracies = {}
    for name, file in (("Random", "official_noisy.csv.gz"), ("Good", "official_noise_free.csv")):
        official = read_rows(folder / file, simulation.space)
        accuracies[f"{name} genotypes, official"] = official.scores[:, VALID]
        accuracies[f"{name} genotypes, built-in"] = simulation.predict(official.keys)[:, VALID]
    _show_percentiles("301: percentiles of accuracy (%)", accuracies, _PERCENTILES_301)

    rows = []
    for algorithm, ends in _search(simulation, _BUDGET_301, seeds, parallel).items():
        means = [end.mean for end in ends]
        # Noise would hide a plateau, so ties are sought among the values without it.
        tie = largest_tie([end._replace(seen=round(end.mean, 6)) for end in ends])
        rows.append([algorithm, np.mean(means), np.std(means), max(means), tie])
    columns = ["Algorithm", "Mean", "Deviation", "Highest", "Tie"]
    _show(f"301: where searches end after {_BUDGET_301}", columns, rows)


def _on_test_accuracy(simulation: Benchmark) -> Benchmark:
    """Return the simulation as a table that has its test accuracy alone, like the real one."""
    keys = all_keys()
    scores = simulation.means(list(map(Cell101, keys.tolist())))
    scores[:, VALID] = scores[:, TEST]
    source = replace(simulation.source, has_valid=False)
    return Table(simulation.space, shared(source, table_arrays(keys, scores)))


def _search(benchmark: Benchmark, budget: Budget, seeds: range, parallel: Parallel) -> Endings:
    found = parallel(delayed(endings)(benchmark, name, budget, seeds) for name in ALGORITHMS)
    return dict(zip(ALGORITHMS, found, strict=True))


def _sum_up(ends: Sequence[Ending]) -> tuple[float, int, int]:
    """Return the mean value, the median rank in the table, and the largest tie."""
    median_rank = round(np.median([end.rank for end in ends]))
    return float(np.mean([end.mean for end in ends])), median_rank, largest_tie(ends)


def _means(ends: Endings) -> list[float]:
    return [float(np.mean([end.mean for end in ends[name]])) for name in ALGORITHMS]


def _show_percentiles(title: str, accuracies: dict[str, Floats], levels: Sequence[float]) -> None:
    rows = [[name, *100 * np.percentile(values, levels)] for name, values in accuracies.items()]
    _show(title, ["Percentile", *map(str, levels)], rows)


def _show(title: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"\n{title}\n\n{tabulate(rows, columns, 'github', floatfmt='.2f')}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    parallel = Parallel(n_jobs=options.jobs)
    check_percentiles_101(options.folder / "nb101")
    check_searches_101(options.folder / "nb101", seeds, parallel)
    check_301(options.folder / "nb301", seeds, parallel)


if __name__ == "__main__":
    main()
