"""Random numbers that depend on a cell's key alone, for the built-in surrogates."""

import numpy as np

from simnas.support.arrays import Floats, Ints
from simnas.support.jit import kernel


@kernel
def fixed_draw(key: int, stream: int) -> float:
    """Uniform on (0, 1), by SplitMix64."""
    bits = np.uint64(key) + np.uint64(0x9E3779B97F4A7C15) * np.uint64(stream + 1)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return (float((bits ^ bits >> np.uint64(31)) >> np.uint64(12)) + 0.5) / 2**52


@kernel
def fixed_draws(keys: Ints, stream: int) -> Floats:
    return np.array([fixed_draw(key, stream) for key in keys])
