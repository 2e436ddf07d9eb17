"""Measure what `confirm` gains on noisy real tables, beside the same trainings spent on searching.

It needs `SIMNAS_TEST_DATA`. Each figure is a geometric mean over the seeds of a cell's true rank.
"""

from argparse import ArgumentParser
from typing import Any

from scipy.stats import gmean
from tabulate import tabulate

from simnas import Search
from tools.hints import table

NOISY = ["fcnet_parkinsons_telemonitoring", "hpobench_mlp_kc1"]
_TOP, _REPEATS = 3, 5
_TOTALS = (50, 100, 200)


def ranks(name: str, seed: int) -> list[list[int]]:
    """Return for each total the ranks of `best`, of `recommended`, and of that after `confirm`."""
    benchmark = table(name).seeded(seed)

    def train(cell: Any) -> float:
        return benchmark.query(cell).value

    def new_search() -> Search:
        return Search(benchmark.space, seed=seed, direction=benchmark.source.direction)

    search, found = new_search(), []
    for total in _TOTALS:
        search.run(train, total - _TOP * _REPEATS, progress=False)
        confirming = new_search()  # The repeats of one total must not help at the next.
        for trial in search.trials:
            confirming.add(trial.cell, trial.value or 0.0)
        confirming.confirm(train, _TOP, _REPEATS, progress=False)
        search.run(train, total, progress=False)
        picks: list[Any] = [search.best, search.recommended, confirming.recommended]
        found.append(benchmark.ranks([trial.cell for trial in picks]).tolist())
    return found


def main() -> None:
    parser = ArgumentParser(prog="python -m tools.confirming", description=__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    seeds, rows = range(parser.parse_args().seeds), []
    for name in NOISY:
        means = gmean([ranks(name, seed) for seed in seeds]).tolist()
        rows += [[name, total, *row] for total, row in zip(_TOTALS, means, strict=True)]
    print(
        tabulate(rows, ["Table", "Trainings", "best", "recommended", "confirmed"], floatfmt=".1f")
    )


if __name__ == "__main__":
    main()
