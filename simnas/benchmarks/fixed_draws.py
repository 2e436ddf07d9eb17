"""Random numbers that depend on a cell's key alone, for the simulated benchmarks."""

import numpy as np

from simnas.support.arrays import Floats, Ints
from simnas.support.jit import kernel

# These are the constants of the SplitMix64 generator (Steele, Lea and Flood, 2014).
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)
_FRACTION_BITS = 52  # A float holds this many exactly.


@kernel
def fixed_draw(key: int, stream: int) -> float:
    """Return a number that is uniform on (0, 1). Each stream gives a key an independent one."""
    bits = np.uint64(key) + _INCREMENT * np.uint64(stream + 1)
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MULTIPLIER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MULTIPLIER
    bits = bits ^ (bits >> np.uint64(31))
    top_bits = bits >> np.uint64(64 - _FRACTION_BITS)
    return (float(top_bits) + 0.5) / 2**_FRACTION_BITS


@kernel
def fixed_draws(keys: Ints, stream: int) -> Floats:
    """Return the `fixed_draw` of each cell's key in `keys`."""
    draws = np.empty(len(keys))
    for at in range(len(keys)):
        draws[at] = fixed_draw(keys[at], stream)
    return draws
