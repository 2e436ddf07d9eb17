"""The benchmark's sections on synthetic files in the official formats."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from simnas.benchmarks.conversion import reopened
from simnas.benchmarks.nb301.official import Official301
from simnas.spaces import get_space
from simnas.spaces.nb101.space import Space101
from tools.measuring import Row, best_time, cost_of
from tools.synthetic_nb101 import records, write_tfrecord
from tools.synthetic_nb301 import (
    as_old_pickle,
    official_columns,
    random_keys,
    repeated,
    train,
    write_zip,
)


def official_files(scratch: Path) -> Iterator[Row]:
    for name, budgets in (("only108", [108]), ("full", [4, 12, 36, 108])):
        path = write_tfrecord(scratch / f"{name}.tfrecord", records(Space101().cells(), budgets))
        script = f"import simnas; simnas.load_benchmark('101', {str(path)!r})"
        size = f"a synthetic `{name}` file of {path.stat().st_size / 1e6:,.0f} MB"
        yield Row(f"Converting {size}", str(cost_of(scratch, "-c", script)))
        yield Row(
            "Opening it afterwards, Python's start included", str(cost_of(scratch, "-c", script))
        )
        path.unlink()


def official_trees(scratch: Path) -> Iterator[Row]:
    booster = repeated(train(50_000, 200, seed=0), 10)
    runtime = as_old_pickle(train(1000, 1, seed=0, seconds=True))
    path = write_zip(scratch / "models.zip", [as_old_pickle(booster)] * 10, [runtime])
    script = f"import simnas; simnas.load_benchmark('301', {str(path)!r})"
    conversion = cost_of(scratch, "-c", script)
    (folder,) = (scratch / "data").glob("*/")
    arrays = reopened(folder).arrays
    ours = Official301(get_space("301"), reopened(folder))
    nodes = len(arrays["xgb_v1.0-splits"])
    yield Row(
        f"Converting 10 synthetic models of 2,000 trees, {nodes / 1e6:.0f} million nodes",
        str(conversion),
    )

    theirs = [booster.copy() for _ in range(10)]
    for member in theirs:
        member.set_param({"nthread": 1})
    for size in (1, 30):
        batches = np.split(random_keys(20 * size, seed=1), 20)
        columns = [official_columns(keys) for keys in batches]
        own = best_time(partial(_each, [ours.predict], batches), 3) / 20
        peer = best_time(partial(_each, [m.inplace_predict for m in theirs], columns), 3) / 20
        what = f"Their prediction for {size} genotype{'s' * (size > 1)}, one thread"
        yield Row(what, f"{1000 * own:.2f} ms", f"xgboost: {1000 * peer:.2f} ms")


def _each(functions: Sequence[Callable[[Any], object]], arguments: Sequence[Any]) -> None:
    for argument in arguments:
        for function in functions:
            function(argument)
