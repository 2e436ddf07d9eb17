"""Syne Tune's conformal quantile regression, which searches all choices.

Beside `syne-tune` it needs `huggingface_hub`, XGBoost and scikit-learn.
"""

from collections.abc import Iterator
from datetime import datetime
from itertools import count
from typing import Any

from syne_tune import config_space
from syne_tune.backend.trial_status import Trial
from syne_tune.optimizer.baselines import CQR

from tools.yahpo.tasks import Column, Task


def accuracies(task: Task, seed: int) -> Iterator[float]:
    space = {column["name"]: _parameter(column) for column in task.choices}
    scheduler = CQR(space, metric="error", do_minimize=True, random_seed=seed)
    for number in count():
        trial = Trial(number, scheduler.suggest().config, datetime.now())
        scheduler.on_trial_add(trial)
        accuracy = task.accuracy(trial.config)
        scheduler.on_trial_complete(trial, {"error": 100 - accuracy})
        yield accuracy


def _parameter(column: Column) -> Any:
    if "codes" in column:
        return config_space.choice(list(column["codes"]))
    name = "log" * column["log"] + ("randint" if column["type"] == "int" else "uniform")
    return getattr(config_space, name)(column["low"], column["high"])
