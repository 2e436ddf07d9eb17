"""Writes made-up NATS-Bench files with the classes of the authors' own package."""

import itertools
import tarfile
from argparse import Namespace
from collections import OrderedDict

import numpy as np
from nats_bench import ArchResults, ResultsCount, pickle_save

SPLITS = {
    "cifar10-valid": ("x-valid", "ori-test"),
    "cifar10": ("ori-test",),
    "cifar100": ("x-valid", "x-test", "ori-test"),
    "ImageNet16-120": ("x-valid", "x-test", "ori-test"),
}
BUDGETS = {"tss": ("12", "200"), "sss": ("01", "12", "90")}
OPERATIONS = ("none", "skip_connect", "nor_conv_1x1", "nor_conv_3x3", "avg_pool_3x3")
CELLS = {
    "tss": [
        "|{}~0|+|{}~0|{}~1|+|{}~0|{}~1|{}~2|".format(*operations)
        for operations in itertools.product(OPERATIONS, repeat=6)
    ][::-1301],
    "sss": [f"{a}:16:{b}:8:{c}" for a in (64, 8, 16) for b in (8, 24) for c in (32, 40)],
}


def training(rng, dataset, seed, epochs, number):
    def curve(high):
        return OrderedDict(enumerate(map(number, rng.uniform(1, high, epochs))))

    # Seeds disagree on the sizes, as some of the real ones do.
    params, flops = map(number, rng.uniform(1, 2, 2))
    latency = None if seed == 999 else rng.uniform(0.01, 0.02, 2).tolist()
    config = {"options": Namespace(channels=np.arange(3))}
    result = ResultsCount(dataset, None, {}, {}, params, flops, config, seed, epochs, latency)
    result.update_train_info(curve(100), None, curve(5), curve(30))
    keys = [f"{split}@{epoch}" for split in SPLITS[dataset] for epoch in range(epochs)]
    result.update_eval(
        *({key: number(rng.uniform(1, high)) for key in keys} for high in (100, 5, 3))
    )
    return result


def record(kind, place, cell):
    """Return one cell's record. Its seeds, and the type of its numbers, vary with its place."""
    rng = np.random.default_rng(place)
    number = (float, np.float64, float, np.float32)[place % 4]
    by_budget = OrderedDict()
    for budget in BUDGETS[kind]:
        results = ArchResults(place, cell)
        for shift, dataset in enumerate(SPLITS):
            for seed in (888, 777, 999)[: 1 + (place + shift) % 3]:
                results.update(dataset, seed, training(rng, dataset, seed, int(budget), number))
        by_budget[budget] = results.state_dict()
    return by_budget


def write_all_forms(parent, kind):
    """Write the folder, its tar and the single file, and return their paths."""
    cells = CELLS[kind]
    records = {place: record(kind, place, cell) for place, cell in enumerate(cells)}
    folder = parent / f"NATS-{kind}-simple"
    folder.mkdir()
    pickle_save({"meta_archs": cells}, folder / "meta.pickle")
    for place, content in records.items():
        pickle_save(content, folder / f"{place:06d}.pickle")
    with tarfile.open(folder.with_suffix(".tar"), "w") as archive:
        archive.add(folder, folder.name)
    whole = {"meta_archs": cells, "arch2infos": records, "evaluated_indexes": set(records)}
    pickle_save(whole, parent / f"NATS-{kind}.pickle")
    single = parent / f"NATS-{kind}.pickle.pbz2"
    return {"folder": folder, "tar": folder.with_suffix(".tar"), "single": single}
