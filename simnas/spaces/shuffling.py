"""A random order of very many things, of which only the first few will be wanted."""

from collections.abc import Iterator

import numpy as np

_SHUFFLED_AT_ONCE = 1000


def shuffled_range(count: int, rng: np.random.Generator) -> Iterator[int]:
    """Yield the numbers below `count`, with every order equally likely, at a fixed cost each."""
    if count <= _SHUFFLED_AT_ONCE:
        yield from rng.permutation(count).tolist()
        return
    # This is the shuffle of Fisher and Yates, on a list of which only the changes are stored.
    swapped: dict[int, int] = {}
    for last in reversed(range(count)):
        place = int(rng.integers(last + 1))
        yield swapped.get(place, place)
        swapped[place] = swapped.get(last, last)
