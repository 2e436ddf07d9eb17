"""Takes the final scores of each training from NATS-Bench's record of one cell.

A record maps each budget of epochs, written as text, to the results under it. Those hold a
training for each data set and seed, whose curves have an entry for each epoch.
"""

from collections import defaultdict
from collections.abc import Mapping
from math import nan
from statistics import fmean
from typing import Any, NamedTuple

from simnas.benchmarks.formats.inert_pickle import number_in

# These are the files' names. "cifar10-valid" trains on half of CIFAR-10's training images and
# validates on the rest. "cifar10" trains on all of them, so it has no validation accuracy.
STORED_DATASETS = ("cifar10-valid", "cifar10", "cifar100", "ImageNet16-120")
# Some seeds were stored with outdated sizes. The authors' package then trusts this one.
_SEED_WITH_TRUE_SIZES = 888
_SIZE_DECIMALS = 5


class Training(NamedTuple):
    """One training after its last epoch. Accuracies are in percent, and NaN is not recorded."""

    cell_index: int
    """The index of the cell in the benchmark's list."""
    epochs: int
    dataset: int
    """An index into `STORED_DATASETS`."""
    seed: int
    valid_acc: float
    test_acc: float
    train_acc: float
    valid_loss: float
    test_loss: float
    train_loss: float
    seconds: float
    params: float
    flops: float
    latency: float


def trainings_of(cell_index: int, record: Mapping[str, Any]) -> list[Training]:
    """Return the cell's trainings under every budget, on every data set and with every seed."""
    trainings = []
    for budget, results in record.items():
        by_dataset: dict[str, dict[int, Any]] = defaultdict(dict)
        for (dataset, seed), stored in results["all_results"].items():
            by_dataset[dataset][int(number_in(seed))] = stored
        for dataset, by_seed in by_dataset.items():
            costs, number = _costs(by_seed), STORED_DATASETS.index(dataset)
            for seed, stored in by_seed.items():
                metrics = _final_scores(dataset, stored) | costs
                trainings.append(Training(cell_index, int(budget), number, seed, **metrics))
    return trainings


def _final_scores(dataset: str, stored: Mapping[str, Any]) -> dict[str, float]:
    epochs = int(number_in(stored["epochs"]))
    last = epochs - 1
    # Outside CIFAR-10, "ori-test" is the union of "x-valid" and "x-test", so it is no fair test.
    test_split = "ori-test" if dataset in ("cifar10-valid", "cifar10") else "x-test"
    valid, test = f"x-valid@{last}", f"{test_split}@{last}"
    accuracies, losses, times = stored["eval_acc1es"], stored["eval_losses"], stored["train_times"]
    return {
        "valid_acc": number_in(accuracies.get(valid, nan)),
        "test_acc": number_in(accuracies.get(test, nan)),
        "train_acc": number_in(stored["train_acc1es"][last]),
        "valid_loss": number_in(losses.get(valid, nan)),
        "test_loss": number_in(losses.get(test, nan)),
        "train_loss": number_in(stored["train_losses"][last]),
        "seconds": sum(number_in(times[epoch]) for epoch in range(epochs)) if times else nan,
    }


def _costs(by_seed: Mapping[int, Mapping[str, Any]]) -> dict[str, float]:
    """Return the costs that belong to the network, and so are the same for all of its seeds."""
    timings = [stored["latency"] for stored in by_seed.values() if stored["latency"]]
    latencies = [fmean(map(number_in, timing)) for timing in timings]
    measured = [latency for latency in latencies if latency > 0]
    return {
        "params": _size(by_seed, "params"),
        "flops": _size(by_seed, "flop"),
        "latency": fmean(measured) if measured else nan,
    }


def _size(by_seed: Mapping[int, Mapping[str, Any]], name: str) -> float:
    sizes = {seed: number_in(stored[name]) for seed, stored in by_seed.items()}
    seeds_disagree = len({round(size, _SIZE_DECIMALS) for size in sizes.values()}) > 1
    if seeds_disagree and _SEED_WITH_TRUE_SIZES in sizes:
        return sizes[_SEED_WITH_TRUE_SIZES]
    return fmean(sizes.values())
