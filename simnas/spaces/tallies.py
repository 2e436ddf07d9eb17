"""How often a cell picks each option, among choices that have the same options.

Such choices are mostly the layers of a network. How many layers are convolutions often says more
than which of them are, and a model can learn it from far fewer results.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from simnas.support.arrays import Floats, Ints, Levels

_MOST_OPTIONS = 32  # Choices with more options would rarely pick the same one.
_TOP_LEVEL = 255


class Tallies:
    def __init__(self, options: Sequence[Sequence[Hashable]], ordered: Sequence[bool]) -> None:
        """Take each choice's options, and whether they are numbers in ascending order."""
        groups: dict[tuple[tuple[Hashable, ...], bool], list[int]] = defaultdict(list)
        for at, (own, is_ordered) in enumerate(zip(options, ordered, strict=True)):
            if 1 < len(own) <= _MOST_OPTIONS:
                groups[tuple(own), is_ordered].append(at)
        self._groups = [
            (choices, _levels(len(own), is_ordered) * _TOP_LEVEL / len(choices))
            for (own, is_ordered), choices in groups.items()
            if len(choices) > 1
        ]

    def __bool__(self) -> bool:
        return bool(self._groups)

    def of(self, picks: Ints) -> tuple[Levels, ...]:
        """Return the tallies as one part of cells' coordinates, or no part if there are none.

        `picks` (cells × choices) holds the positions of options, and −1 for an inactive choice.
        """
        tallies = [levels.take(picks.T[choices], 0).sum(axis=0) for choices, levels in self._groups]
        return (np.rint(np.hstack(tallies)).astype(np.uint8),) if tallies else ()


def _levels(count: int, is_ordered: bool) -> Floats:
    """Return what each option adds to the tally. The last row is that of an inactive choice."""
    heights = np.linspace(0, 1, count)
    levels = np.column_stack([heights, 1 - heights]) if is_ordered else np.eye(count)
    return np.vstack([levels, np.zeros(levels.shape[1])])
