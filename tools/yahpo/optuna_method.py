"""Optuna's samplers, which are asked only for the active choices."""

from collections.abc import Iterator
from typing import Any

import optuna

from tools.yahpo.tasks import Column, Task, is_active


def accuracies(task: Task, seed: int, sampler: str) -> Iterator[float]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    chosen = getattr(optuna.samplers, sampler)(seed=seed)
    study = optuna.create_study(direction="maximize", sampler=chosen)
    while True:
        trial, cell = study.ask(), dict[str, Any]()
        for column in task.choices:
            if is_active(column, cell):
                cell[column["name"]] = _suggested(trial, column)
        study.tell(trial, accuracy := task.accuracy(cell))
        yield accuracy


def _suggested(trial: Any, column: Column) -> Any:
    if "codes" in column:
        return trial.suggest_categorical(column["name"], list(column["codes"]))
    suggest = trial.suggest_int if column["type"] == "int" else trial.suggest_float
    return suggest(column["name"], column["low"], column["high"], log=column["log"])
