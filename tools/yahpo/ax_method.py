"""Ax, from `ax-platform`, with its default strategy on all choices."""

import logging
from collections.abc import Iterator
from typing import Any

from ax.api.client import Client
from ax.api.configs import ChoiceParameterConfig, RangeParameterConfig

from tools.yahpo.tasks import Column, Task


def accuracies(task: Task, seed: int) -> Iterator[float]:
    logging.disable(logging.WARNING)
    client = Client(random_seed=seed)
    client.configure_experiment(parameters=list(map(_parameter, task.choices)))
    client.configure_optimization(objective="accuracy")
    client.configure_generation_strategy(initialization_random_seed=seed)
    while True:
        ((number, cell),) = client.get_next_trials(max_trials=1).items()
        accuracy = task.accuracy(cell)
        client.complete_trial(number, raw_data={"accuracy": accuracy})
        yield accuracy


def _parameter(column: Column) -> Any:
    name = column["name"]
    if "codes" in column:
        return ChoiceParameterConfig(name, list(column["codes"]), "str", is_ordered=False)
    bounds, scaling = (column["low"], column["high"]), "log" if column["log"] else "linear"
    return RangeParameterConfig(name, bounds, column["type"], scaling=scaling)
