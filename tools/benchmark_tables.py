"""The section of `tools.benchmark` that makes tables and spaces ten times larger, side by side."""

import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import simnas
from tools.measuring import Row, cost_of

_USUAL = {"cells": 5000, "choices": 6, "metrics": 4, "epochs": 10, "objectives": 1}
_LARGER = {"cells": 50_000, "choices": 60, "metrics": 40, "epochs": 100, "objectives": 4}
_TINY = _USUAL | {"cells": 200}
_USUAL_PARAMETERS = 20
_OPTIONS = 8


def tables_and_spaces(scratch: Path) -> Iterator[Row]:
    """Give the CPU time of each job without imports, and the peak memory of its whole process."""
    _write_table(scratch / "tiny.csv", **_TINY)
    _cost(scratch, "compare", scratch / "tiny.csv", 2)  # This compiles the kernels.
    usual = ", ".join(f"{count:,} {name}" for name, count in _USUAL.items() if count > 1)
    tables = {f"a table of {usual}": _USUAL}
    tables |= {f"with {count:,} {name}": _USUAL | {name: count} for name, count in _LARGER.items()}
    for job in ("load_table", "compare"):
        for number, (what, sizes) in enumerate(tables.items()):
            if not (path := scratch / f"table_{number}.csv").exists():
                _write_table(path, **sizes)
            yield Row(f"`{job}`, {what}", _cost(scratch, job, path, sizes["objectives"]))
    for job in ("ParameterSpace", "CategoricalSpace"):
        for count in (_USUAL_PARAMETERS, 10 * _USUAL_PARAMETERS):
            what = f"`{job}` of {count} parameters: 2,000 cells drawn, moved, read and encoded"
            yield Row(what, _cost(scratch, job, count))


def _write_table(path: Path, cells: int, choices: int, metrics: int, epochs: int, **_: int) -> None:
    """Write made-up learning curves of random cells. Their metrics pull in different directions."""
    rng = np.random.default_rng(0)
    picks = np.unique(rng.integers(_OPTIONS, size=(cells, choices)), axis=0)
    ends = picks @ rng.normal(size=(choices, metrics))
    table = pd.DataFrame(picks.repeat(epochs, axis=0)).add_prefix("width_")
    table["epoch"] = np.tile(np.arange(1, epochs + 1), len(picks))
    values = ends.repeat(epochs, axis=0) + 10 / table[["epoch"]].to_numpy()
    losses = pd.DataFrame(values + rng.normal(0, 0.1, values.shape)).add_prefix("loss_")
    table.join(losses.round(4)).to_csv(path, index=False)


def _cost(scratch: Path, *arguments: object) -> str:
    timing = scratch / "seconds.txt"
    cost = cost_of(scratch, "-m", "tools.benchmark_tables", timing, *arguments)
    return f"{float(timing.read_text()):.2f} s, {cost.megabytes:.0f} MB"


def _opening(path: str | Path, objectives: str) -> Callable[[], Any]:
    load_table, losses = simnas.load_table, [f"loss_{at}" for at in range(int(objectives))]
    return lambda: load_table(path, minimize=losses)


def _comparing(path: str, objectives: str) -> Callable[[], Any]:
    """Prepare three seeds of three methods, each with the steps of 50 whole trainings."""
    methods = ["subo+auto" if objectives == "1" else "subo", "re", "rs"]
    tiny = _opening(Path(path).with_name("tiny.csv"), objectives)()
    simnas.compare(tiny, methods, steps="20x", seeds=1, jobs=1)  # This loads the kernels.
    table = _opening(path, objectives)()
    return lambda: simnas.compare(table, methods, steps="50x", seeds=3, jobs=1)


def _using(kind: Callable[[dict[str, Any]], simnas.Space], count: str) -> Callable[[], Any]:
    kinds: list[object] = [range(_OPTIONS), ["relu", "gelu", "tanh"]]
    if kind is simnas.ParameterSpace:
        kinds += [simnas.Float(0, 1), simnas.Int(1, 99, when={"p1": ["relu"]})]

    def use() -> None:
        space = kind({f"p{at}": kinds[at % len(kinds)] for at in range(int(count))})
        rng = np.random.default_rng(0)
        cells = space.samples(2000, rng)
        for cell in cells:
            space.cell(dict(next(space.shuffled_neighbours(cell, rng))))
        space.feature_table(cells)
        space.coordinates(cells)

    return use


def _time_one_job(timing: str, job: str, *arguments: str) -> None:
    if job.endswith("Space"):
        work = _using(getattr(simnas, job), *arguments)
    else:
        work = (_opening if job == "load_table" else _comparing)(*arguments)
    start = time.process_time()
    work()
    Path(timing).write_text(str(time.process_time() - start))


if __name__ == "__main__":
    _time_one_job(*sys.argv[1:])
