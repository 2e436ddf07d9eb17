"""The sections of `tools.benchmark` that read synthetic files in the official formats."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from simnas.benchmarks.conversion import reopened
from simnas.benchmarks.nb301.official import ACCURACY, ACCURACY_MEMBERS, Official301
from simnas.spaces import get_space
from simnas.spaces.nb101.space import Space101
from tools.measuring import Row, best_time, cost_of
from tools.synthetic_nb101 import records, write_tfrecord
from tools.synthetic_nb301 import official_columns, random_keys, write_official_size

_BATCHES = 20


def official_files(scratch: Path) -> Iterator[Row]:
    """Time the first and the second opening of NAS-Bench-101 files of the official sizes."""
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
    """Time the conversion of large NAS-Bench-301 models, and their predictions beside XGBoost's."""
    path = scratch / "models.zip"
    booster = write_official_size(path)
    script = f"import simnas; simnas.load_benchmark('301', {str(path)!r})"
    conversion = cost_of(scratch, "-c", script)
    (folder,) = (scratch / "data").glob("*/")
    converted = reopened(folder)
    ours = Official301(get_space("301"), converted)
    leaves = len(converted.arrays[f"{ACCURACY}-leaves"])
    yield Row(
        f"Converting 10 synthetic models of 2,000 trees, {leaves / 1e6:.0f} million leaves",
        str(conversion),
    )

    theirs = [booster.copy() for _ in range(ACCURACY_MEMBERS)]
    for member in theirs:
        member.set_param({"nthread": 1})
    their_predictions = [member.inplace_predict for member in theirs]
    for size, batch_name in ((1, "1 genotype"), (30, "30 genotypes")):
        batches = np.split(random_keys(_BATCHES * size, seed=1), _BATCHES)
        columns = [official_columns(keys) for keys in batches]
        own = best_time(partial(_each, [ours.predict], batches), repeats=3) / _BATCHES
        peer = best_time(partial(_each, their_predictions, columns), repeats=3) / _BATCHES
        what = f"Their prediction for {batch_name}, one thread"
        yield Row(what, f"{1000 * own:.2f} ms", f"xgboost: {1000 * peer:.2f} ms")


def _each(functions: Sequence[Callable[[Any], object]], arguments: Sequence[Any]) -> None:
    """Call every function on every argument."""
    for argument in arguments:
        for function in functions:
            function(argument)
