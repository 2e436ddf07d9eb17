"""Remembers a dear model's predictions, in a table of fixed size."""

from collections.abc import Callable
from threading import Lock

import numpy as np

from simnas.benchmarks.base import SCORE_COLUMNS
from simnas.support.arrays import Floats, Ints

# This prime spreads the keys, and its slots take 64 MB. The paper's configurations ask about
# 11,000 genotypes for a seed, and they take turns with 100 seeds at a time.
_SLOTS = 2_097_143
_EMPTY = -1


class Memo:
    """Each key has one slot, which it takes over from whichever key was there."""

    def __init__(self, predict: Callable[[Ints], Floats], slots: int = _SLOTS) -> None:
        self._predict = predict
        self._keys = np.full(slots, _EMPTY, np.int64)
        self._rows = np.empty((slots, SCORE_COLUMNS))
        self._lock = Lock()  # A Dask worker may run several searches in threads.

    def predict(self, keys: Ints) -> Floats:
        """Return the model's row for each key, and ask the model only for those not remembered."""
        slots = keys % len(self._keys)
        with self._lock:
            rows = self._rows[slots]
            (unknown,) = np.nonzero(self._keys[slots] != keys)
            if len(unknown):
                rows[unknown] = self._predict(keys[unknown])
                for at in unknown.tolist():  # Two of these keys may want the same slot.
                    self._keys[slots[at]], self._rows[slots[at]] = keys[at], rows[at]
        return rows
