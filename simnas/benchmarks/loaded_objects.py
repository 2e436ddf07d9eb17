"""Benchmark objects that a user has loaded with the `nasbench` or `nasbench301` package."""

import hashlib
from collections.abc import Sequence
from math import nan
from typing import Any

import numpy as np

from simnas.benchmarks.base import SCORE_COLUMNS, SECONDS, VALID, Benchmark, Source
from simnas.benchmarks.conversion import converted
from simnas.benchmarks.nb101.official import EPOCHS
from simnas.benchmarks.table import Table, tabulate
from simnas.spaces.base import Cell, Space
from simnas.spaces.nb101.space import Space101
from simnas.support.arrays import Floats
from simnas.support.errors import InputError

# These are the package's names for the columns of a score.
_SCORE_NAMES = ("final_validation_accuracy", "final_test_accuracy", "final_training_time")
_GLOBAL_SEEDS = 2**32  # NumPy's global generator takes a seed below this.


def from_nasbench(space: Space, nasbench: Any) -> Table | None:
    """Return the table that a `NASBench` holds, or None for an object of another kind.

    It is read through the getters, which leave the object's budget counters and random state alone.
    """
    if not isinstance(space, Space101) or not hasattr(nasbench, "get_metrics_from_hash"):
        return None
    keys, rows = [], []
    for cell_hash in nasbench.hash_iterator():
        fixed, computed = nasbench.get_metrics_from_hash(cell_hash)
        if EPOCHS not in computed:
            raise InputError(f"that NASBench has no {EPOCHS}-epoch results; load an official file")
        cell = space.from_matrix(fixed["module_adjacency"], fixed["module_operations"])
        for repeat in computed[EPOCHS]:
            keys.append(cell.key)
            rows.append([repeat[name] for name in _SCORE_NAMES])
    arrays = tabulate(np.array(keys), np.array(rows, np.float64))
    digest = hashlib.sha256(arrays["keys"].tobytes() + arrays["rows"].tobytes()).hexdigest()
    source = Source("NAS-Bench-101, from a loaded NASBench object", digest)
    return Table(space, converted(digest, lambda: (source, arrays)))


def from_nasbench301(space: Space, loaded: Any) -> Benchmark | None:
    """Adapt an accuracy ensemble or an (accuracy, runtime) pair. Return None for anything else."""
    models = list(loaded) if isinstance(loaded, tuple | list) else [loaded]
    if len(models) in (1, 2) and all(hasattr(model, "predict") for model in models):
        return LoadedEnsembles(space, *models)
    return None


class LoadedEnsembles(Benchmark):
    """A benchmark that passes each query on to the `nasbench301` package's own models."""

    def __init__(self, space: Space, accuracy: Any, runtime: Any = None) -> None:
        label = "NAS-Bench-301, from a loaded nasbench301 ensemble"
        source = Source(
            label, f"object {id(accuracy)}", has_test=False, has_seconds=runtime is not None
        )
        super().__init__(space, source)
        self._accuracy, self._runtime = accuracy, runtime

    def means(self, cells: Sequence[Cell]) -> Floats:
        return self._scores(cells, with_noise=False)

    def _draw(self, cells: Sequence[Cell]) -> Floats:
        # The package draws from NumPy's global generator: seed it, then put it back as it was.
        state = np.random.get_state()  # noqa: NPY002
        np.random.seed(self._rng.integers(_GLOBAL_SEEDS))  # noqa: NPY002
        try:
            return self._scores(cells, with_noise=True)
        finally:
            np.random.set_state(state)  # noqa: NPY002

    def _scores(self, cells: Sequence[Cell], with_noise: bool) -> Floats:
        keys = self.space.keys(cells)  # This refuses a cell of another space.
        scores = np.full((len(keys), SCORE_COLUMNS), nan)
        for row, cell in zip(scores, cells, strict=True):
            row[VALID] = _ask(self._accuracy, cell, with_noise) / 100
            if self._runtime is not None:
                row[SECONDS] = _ask(self._runtime, cell, with_noise=False)
        return scores


def _ask(model: Any, cell: Cell, with_noise: bool) -> float:
    genotype = cell.to_genotype()
    answer = model.predict(config=genotype, representation="genotype", with_noise=with_noise)
    return float(np.squeeze(answer))
