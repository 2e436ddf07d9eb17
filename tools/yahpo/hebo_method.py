"""HEBO, which knows no conditions, and so searches all choices.

Its own requirements cannot be met together, so give its environment these instead:

    pip install catboost disjoint-set gpytorch 'numpy<2' onnxruntime pandas scikit-learn torch
    pip install 'numpy<2' pymoo==0.6.1.3
    pip install --no-deps HEBO
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from hebo.design_space.design_space import DesignSpace
from hebo.optimizers.hebo import HEBO

from tools.yahpo.tasks import Column, Task


def accuracies(task: Task, seed: int) -> Iterator[float]:
    np.random.seed(seed)  # noqa: NPY002 (HEBO draws from the global generators)
    torch.manual_seed(seed)
    search = HEBO(DesignSpace().parse(list(map(_parameter, task.choices))), scramble_seed=seed)
    while True:
        rows = search.suggest()
        accuracy = task.accuracy(rows.iloc[0].to_dict())
        search.observe(rows, np.array([[1 - accuracy / 100]]))
        yield accuracy


def _parameter(column: Column) -> dict[str, Any]:
    if "codes" in column:
        return {"name": column["name"], "type": "cat", "categories": list(column["codes"])}
    linear, logarithmic = ("int", "pow_int") if column["type"] == "int" else ("num", "pow")
    kind = logarithmic if column["log"] else linear
    return {"name": column["name"], "type": kind, "lb": column["low"], "ub": column["high"]}
