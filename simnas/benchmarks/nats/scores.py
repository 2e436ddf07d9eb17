"""NATS-Bench's scores on one data set, as a data frame or as a benchmark of the 201 space."""

import hashlib
import re
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simnas.benchmarks.base import Source
from simnas.benchmarks.conversion import file_identity, shared
from simnas.benchmarks.nats.archives import Contents, files_of, read_object, read_path, reading
from simnas.benchmarks.nats.trainings import STORED_DATASETS, Training
from simnas.benchmarks.table import Table, tabulate
from simnas.spaces.base import Space
from simnas.spaces.tabular.axis import find_option
from simnas.support.disk_cache import Arrays, cached
from simnas.support.errors import InputError, unknown
from simnas.support.files import expanded

if TYPE_CHECKING:
    from pandas import DataFrame

# This maps each name that a user may give to the training that has its validation accuracy.
DATASETS = {
    "cifar100": "cifar100",
    "cifar10": "cifar10-valid",
    "cifar10-valid": "cifar10-valid",
    "imagenet16_120": "ImageNet16-120",
    "ImageNet16-120": "ImageNet16-120",
}
_DEFAULT_DATASET = "cifar100"
_FULL_EPOCHS = {"topology": 200, "size": 90}
_CHANNEL_COLUMNS = [f"channels_{layer}" for layer in range(1, 6)]
_SIZE_CELL = re.compile(r"[0-9]{1,9}(:[0-9]{1,9}){4}")
_READER_VERSION = 1  # Raise this when what is cached changes.


class Scores(NamedTuple):
    """The trainings on one data set under one budget of epochs."""

    frame: "DataFrame"
    """It has a row for each cell and seed: the choices, `seed`, and the metrics of a `Training`."""
    choices: list[str]
    """These are `cell`, the text of a 201 cell, or else the five counts of channels."""
    label: str
    digest: str

    @property
    def is_topology(self) -> bool:
        return self.choices != _CHANNEL_COLUMNS


def read_scores(data: Any, dataset: str | None = None, epochs: int | str | None = None) -> Scores:
    """Return the scores in a path or a `nats_bench` object, by default those of full trainings."""
    import pandas as pd

    dataset = dataset or _DEFAULT_DATASET
    if dataset not in DATASETS:
        raise unknown("data set", dataset, DATASETS)
    cells, trainings = _contents_of(data)
    kind = "size" if all(map(_SIZE_CELL.fullmatch, cells)) else "topology"
    everything = pd.DataFrame(trainings, columns=Training._fields)
    everything = everything.astype({"cell_index": int, "epochs": int, "seed": int})
    epochs = _budget(everything, _FULL_EPOCHS[kind] if epochs is None else epochs)
    rows = _chosen_rows(everything, dataset, epochs)

    texts = pd.Series(cells).take(rows.pop("cell_index")).reset_index(drop=True)
    if kind == "size":
        choices = texts.str.split(":", expand=True).astype(int).set_axis(_CHANNEL_COLUMNS, axis=1)
    else:
        choices = texts.to_frame("cell")
    # Every form of the same data gets the same digest.
    digest = hashlib.sha256("\n".join(texts).encode() + rows.to_numpy(float).tobytes()).hexdigest()
    label = f"NATS-Bench {kind}, {dataset}, {epochs} epochs, {texts.nunique():,} cells"
    frame = choices.join(rows.dropna(axis="columns", how="all"))
    return Scores(frame, list(choices.columns), label, digest)


def open_topology(space: Space, data: Any, dataset: str | None) -> Table:
    """Return the topology space's full trainings, with accuracies as fractions."""
    if space.name != "201":
        raise InputError(f"that data has the form of NATS-Bench, not {space.title}; check --bench")
    scores = read_scores(data, dataset)
    if not scores.is_topology:
        raise InputError(
            f"that is NATS-Bench's size space, not {space.title}; "
            "open it with load_table or `simnas compare`"
        )
    key_of = {text: space.key(space.parse(text)) for text in scores.frame["cell"].unique()}
    keys = scores.frame["cell"].map(key_of).to_numpy(np.int64)
    in_percent = scores.frame.reindex(columns=["valid_acc", "test_acc", "seconds"])
    complete = in_percent.notna().all()
    if not complete["valid_acc"]:
        raise InputError(f"{scores.label} lacks some validation accuracies; use load_table")
    source = Source(
        scores.label,
        scores.digest,
        has_test=bool(complete["test_acc"]),
        has_seconds=bool(complete["seconds"]),
    )
    return Table(space, shared(source, tabulate(keys, in_percent.to_numpy() / (100, 100, 1))))


def _contents_of(data: Any) -> Contents:
    """Return all data sets and budgets, which one pass over the files puts in the cache."""
    if not isinstance(data, str | PathLike):
        if not (data.fast_mode and data.archive_dir):
            return read_object(data)
        data = data.archive_dir  # The object would fetch its records there, and run the pickles.
    path = expanded(data)

    def convert() -> tuple[dict[str, Any], Arrays]:
        cells, trainings = read_path(path)
        return {"cells": cells}, {"trainings": trainings}

    with reading(str(path)):
        identities = [file_identity(file) for file in files_of(path)]
    entry = cached(f"NATS-Bench {_READER_VERSION} {identities}", convert)
    return Contents(entry.facts["cells"], entry.arrays["trainings"])


def _budget(everything: "DataFrame", epochs: int | str) -> int:
    """Return the budget that is given as a number or as text, as the command and the files do."""
    budgets = sorted(everything["epochs"].unique().tolist())
    budget = find_option({budget: budget for budget in budgets}, epochs)
    if budget is None:
        raise InputError(
            f"this NATS-Bench has no trainings of {epochs!r} epochs; "
            f"choose from {budgets} with load_table's where={{'epochs': ...}}"
        )
    return budget


def _chosen_rows(everything: "DataFrame", dataset: str, epochs: int) -> "DataFrame":
    """Return the index, seed and metrics of each training on `dataset` under one budget."""
    rows = _trainings_on(everything, DATASETS[dataset], epochs)
    if lacking := everything["cell_index"].nunique() - rows["cell_index"].nunique():
        raise InputError(
            f"{lacking:,} cells of this NATS-Bench have no {epochs}-epoch training on "
            f"{DATASETS[dataset]}; choose another data set, or give the complete files"
        )
    if dataset == "cifar10":
        # The benchmark's test accuracy is that of a second training, on all training images.
        # Where that was not run with the same seed, the mean of the cell's seeds stands in.
        retrained = _trainings_on(everything, "cifar10", epochs)
        tests = ["test_acc", "test_loss"]
        same_seed = rows[["cell_index", "seed"]].merge(
            retrained, how="left", on=["cell_index", "seed"]
        )
        means = rows[["cell_index"]].join(
            retrained.groupby("cell_index")[tests].mean(), on="cell_index"
        )
        rows[tests] = same_seed[tests].fillna(means[tests])
    return rows


def _trainings_on(everything: "DataFrame", stored_dataset: str, epochs: int) -> "DataFrame":
    on_dataset = everything["dataset"] == STORED_DATASETS.index(stored_dataset)
    rows = everything[on_dataset & (everything["epochs"] == epochs)]
    return rows.drop(columns=["dataset", "epochs"]).sort_values(
        ["cell_index", "seed"], ignore_index=True
    )
