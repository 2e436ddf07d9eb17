"""The real learning curves on which the default stopper is fitted, and those it is measured on.

They lie under the folder that `SIMNAS_TEST_DATA` names. docs/data.md says where they are from.
"""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simnas import Benchmark, CategoricalSpace, Search, Space, load_table
from simnas.support.arrays import Floats

_LCBENCH = "batch_size learning_rate momentum weight_decay num_layers max_units max_dropout"
_TASKSET = "learning_rate beta1 beta2 epsilon l1 l2 linear_decay exponential_decay"


def _lcbench(*names: str) -> dict[str, tuple[str, dict[str, Any]]]:
    options = {"minimize": "loss", "choices": _LCBENCH.split()}
    return {name: (f"lcbench/{name}", options) for name in names}


def _taskset(model: str) -> tuple[str, dict[str, Any]]:
    options = {"minimize": "loss", "choices": _TASKSET.split()}
    return f"tables/taskset_imdb_patch32_{model}_bs128", options


TUNING = _lcbench("jasmine", "christine", "kc1", "adult", "amazon_employee_access", "covertype") | {
    "gru": _taskset("gru128"),
    "naap": ("tables/curves_naap440_cifar10", {"maximize": "test"}),
}
REPORTING = _lcbench("fabert", "blood_transfusion", "vehicle", "segment", "dionis", "higgs") | {
    "lstm": _taskset("lstm128"),
    "rnn": _taskset("vrnn128_tanh"),
    "resnets": ("tables/curves_resnet_tinyimagenet", {"maximize": "valid"}),
}
ALGOPERF_TUNING = ("criteo1tb", "imagenet_resnet", "librispeech_deepspeech", "ogbg")
ALGOPERF_REPORTING = ("fastmri", "imagenet_vit", "librispeech_conformer", "wmt")


class CurveTask(NamedTuple):
    """A loss to minimize."""

    space: Space
    curve: Callable[[Any], Floats]
    steps: int

    def search(self, trainings: float, algorithm: str = "subo", **options: Any) -> Search:
        """Search until the steps of that many whole trainings are spent."""
        if algorithm == "subo":  # It must not take a stopped training for a cheap one.
            options["cost_weight"] = 0
        search = Search(self.space, algorithm, direction="minimize", steps=self.steps, **options)

        def train(cell: Any) -> Any:
            for step, loss in enumerate(self.curve(cell).tolist(), 1):
                yield {"value": loss, "seconds": step}

        # Each step counts as a second.
        search.run(train, seconds=trainings * self.steps, progress=False)
        return search


def _file(name: str) -> Path:
    return Path(os.environ["SIMNAS_TEST_DATA"], f"{name}.csv.gz")


@cache
def table(name: str) -> Benchmark:
    file, options = (TUNING | REPORTING)[name]
    return load_table(_file(file), **options)


def table_task(name: str) -> CurveTask:
    benchmark = table(name)

    @cache
    def curve(cell: Any) -> Floats:
        return -benchmark.source.sign * np.array([score.value for score in benchmark.curve(cell)])

    return CurveTask(benchmark.space, curve, int(benchmark.curve_lengths().max()))


@cache
def algoperf_task(name: str) -> CurveTask:
    """Return a workload's trainings, which differ in length. They suit only a random search."""
    frame = pd.read_csv(_file(f"algoperf/{name}")).query("epoch > 0")
    metric = frame.columns[4]
    sign = 1 if metric in ("loss", "wer") else -1
    trainings = frame.groupby(["optimizer", "setting", "seed"])[metric]
    curves = [sign * values.to_numpy() for _, values in trainings]
    space = CategoricalSpace({"training": range(len(curves))})
    return CurveTask(space, lambda cell: curves[cell["training"]], max(map(len, curves)))
