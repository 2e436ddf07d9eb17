"""The generators of a benchmark's noise, which every configuration makes for the same seeds."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISeedSequence
from numpy.typing import NDArray


def noise_generator(seed: tuple[int, int] | None) -> np.random.Generator:
    """Return a generator that draws what `default_rng(seed)` would.

    Expanding a seed takes as long as ten queries, so each is expanded only once.
    """
    if seed is None:
        return np.random.default_rng()
    return np.random.Generator(np.random.PCG64(_KnownSeed(seed)))  # type: ignore[arg-type]


class _KnownSeed(ISeedSequence):
    def __init__(self, seed: tuple[int, int]) -> None:
        self._seed = seed

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> NDArray[Any]:
        return _expanded(self._seed, n_words, dtype)


@lru_cache(maxsize=4096)
def _expanded(seed: tuple[int, int], words: int, dtype: Any) -> NDArray[Any]:
    return np.random.SeedSequence(seed).generate_state(words, dtype)
