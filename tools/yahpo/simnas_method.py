"""The default search of simnas."""

from collections.abc import Iterator
from typing import Any

from simnas import Choice, Float, Int, Search
from tools.yahpo.tasks import Column, Task


def accuracies(task: Task, seed: int) -> Iterator[float]:
    space = {column["name"]: _parameter(column) for column in task.choices}
    search = Search(space, direction="maximize", seed=seed)
    while True:
        trial = search.ask()
        search.tell(trial, accuracy := task.accuracy(trial.cell))
        yield accuracy


def _parameter(column: Column) -> Any:
    if "codes" in column:
        return Choice(list(column["codes"]), when=column.get("when"))
    kind = Int if column["type"] == "int" else Float
    return kind(column["low"], column["high"], log=column["log"], when=column.get("when"))
