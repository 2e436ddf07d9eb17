"""Measure what hints gain on real tables. It needs `SIMNAS_TEST_DATA`.

Each figure is the geometric mean over the seeds of a cell's true rank in its table.
"""

import os
import zlib
from argparse import ArgumentParser
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from scipy.stats import gmean
from tabulate import tabulate

from simnas import Benchmark, Search, load_table

# Each task was held out from tuning, and gets its hint from another task of the same space.
SISTERS = {
    "transnas_micro_class_scene": "transnas_micro_class_object",
    "transnas_micro_room_layout": "transnas_micro_jigsaw",
    "transnas_macro_class_scene": "transnas_macro_class_object",
    "transnas_macro_autoencoder": "transnas_macro_normal",
    "nb201_hardware_imagenet16_120": "nb201_hardware_cifar100",
    "fcnet_parkinsons_telemonitoring": "fcnet_protein_structure",
    "hpobench_mlp_kc1": "hpobench_mlp_vehicle",
    "nas_bench_graph_pubmed": "nas_bench_graph_cora",
}
_EARLIER_SEARCHES = 10  # The seeds take turns with this many, since each costs 100 trials.


@cache
def table(name: str) -> Benchmark:
    path = Path(os.environ["SIMNAS_TEST_DATA"], "tables", f"{name}.csv.gz")
    if name.startswith("fcnet") or name.endswith("room_layout"):
        return load_table(path, minimize="loss")
    return load_table(path, maximize="valid", space="201" if name.startswith("nb201") else None)


def searched(name: str, seed: int, queries: int, *hints: Any) -> Search:
    benchmark = table(name).seeded(seed)
    search = Search(benchmark.space, seed=seed, direction=benchmark.source.direction, hints=hints)
    search.run(lambda cell: benchmark.query(cell).value, queries, progress=False)
    return search


@cache
def earlier(name: str, number: int) -> Search:
    return searched(name, 500 + number, 100)


def noise(seed: int) -> Callable[[Any], int]:
    return lambda cell: zlib.crc32(f"{seed} {cell}".encode())


def mean_rank(name: str, trials: list[Any]) -> float:
    return float(gmean(table(name).ranks([trial.cell for trial in trials])))


def main() -> None:
    parser = ArgumentParser(prog="python -m tools.hints", description=__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    seeds = range(parser.parse_args().seeds)
    rows = []
    for name, sister in SISTERS.items():
        alone = [searched(name, seed, 25).best for seed in seeds]
        hinted = [
            searched(name, seed, 25, earlier(sister, seed % _EARLIER_SEARCHES)).best
            for seed in seeds
        ]
        misled = [searched(name, seed, 25, noise(seed)).best for seed in seeds]
        rows.append([name, *(mean_rank(name, trials) for trials in (alone, hinted, misled))])
    print(tabulate(rows, ["At 25 trials", "No hint", "A sister task", "Noise"], floatfmt=".1f"))


if __name__ == "__main__":
    main()
