"""The tasks. Their models are read from the folder `yahpo` in `SIMNAS_TEST_DATA`."""

import json
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

Column = dict[str, Any]
"""One input of a model, as its JSON file describes it."""

# Each model has an output, and a factor and an offset that turn that into an accuracy in percent.
_ACCURACIES = {
    "lcbench": ("val_accuracy", 1, 0),
    "rbv2_rpart": ("acc", 100, 0),
    "rbv2_xgboost": ("acc", 100, 0),
    "iaml_super": ("mmce", -100, 100),
}


class Task:
    def __init__(self, model: str, data_set: int) -> None:
        self.model, self.data_set, self.name = model, data_set, f"{model} {data_set}"

    @cached_property
    def choices(self) -> list[Column]:
        """The columns that are searched. Those with `codes` are categories, and come first."""
        columns = self._description["x_cat"] + self._description["x_cont"]
        return [column for column in columns if column["role"] == "choice"]

    def accuracy(self, cell: Mapping[str, Any]) -> float:
        """Return the accuracy in percent, at the highest fidelity. Inactive choices are ignored."""
        inputs = {
            name: np.array([[self._input(each, cell) for each in self._description[name]]], kind)
            for name, kind in (("x_cat", np.int32), ("x_cont", np.float32))
        }
        output, factor, offset = _ACCURACIES[self.model]
        outputs = self._session.run(None, inputs)[0][0]
        return offset + factor * float(outputs[self._description["outputs"].index(output)])

    def _input(self, column: Column, cell: Mapping[str, Any]) -> float:
        if column["role"] == "task":
            return column["codes"][str(self.data_set)]
        if column["role"] == "fidelity":
            return column["high"]
        if not is_active(column, cell):
            return 0
        value = cell[column["name"]]
        return column["codes"][value] if "codes" in column else value

    @cached_property
    def _description(self) -> dict[str, Any]:
        return json.loads(self._path.with_suffix(".json").read_text())

    @cached_property
    def _session(self) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(self._path.with_suffix(".onnx"), options)

    @property
    def _path(self) -> Path:
        return Path(os.environ["SIMNAS_TEST_DATA"], "yahpo", self.model)


def is_active(column: Column, cell: Mapping[str, Any]) -> bool:
    return all(cell.get(parent) in values for parent, values in column.get("when", {}).items())


def _tasks(**data_sets: list[int]) -> list[Task]:
    return [Task(model, each) for model, own in data_sets.items() for each in own]


TUNING = _tasks(
    lcbench=[3945, 7593, 34539, 126025, 146212, 167104, 167152, 168908],
    rbv2_xgboost=[3, 14, 28, 182, 375, 1476, 40982, 41163],
    rbv2_rpart=[12, 22, 54, 1501],
    iaml_super=[40981, 1067],
)
REPORTING = _tasks(
    lcbench=[167168, 189873, 189906],
    rbv2_xgboost=[12, 16, 1501, 40499],
    rbv2_rpart=[14, 40499],
    iaml_super=[41146, 1489],
)
