"""How often a cell picks each option, among choices that have the same options.

Such choices are mostly the layers of a network. How many layers are convolutions often says more
than which of them are, and a model can learn it from far fewer results.
"""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from simnas.support.arrays import Floats, Ints, Levels

_MOST_OPTIONS = 32  # Choices with more options would rarely pick the same one.
_TOP_LEVEL = 255


class Tallies:
    def __init__(self, choices: Mapping[int, tuple[tuple[str, ...], bool]]) -> None:
        """Take by column each choice's labels, and whether they are numbers in ascending order."""
        groups: dict[tuple[tuple[str, ...], bool], list[int]] = defaultdict(list)
        for at, (labels, ascends) in choices.items():
            if 1 < len(labels) <= _MOST_OPTIONS:
                groups[labels, ascends].append(at)
        self._groups = [
            (columns, _levels(len(labels), ascends) * _TOP_LEVEL / len(columns))
            for (labels, ascends), columns in groups.items()
            if len(columns) > 1
        ]

    def of(self, picks: Ints) -> tuple[Levels, ...]:
        """Return the tallies as one part of cells' coordinates, or no part if there are none.

        `picks` (cells × parameters) holds the positions of options, and −1 for an inactive choice.
        """
        tallies = [levels.take(picks.T[columns], 0).sum(axis=0) for columns, levels in self._groups]
        return (np.rint(np.hstack(tallies)).astype(np.uint8),) if tallies else ()


def _levels(count: int, is_ordered: bool) -> Floats:
    """Return what each option adds to the tally. The last row is that of an inactive choice."""
    heights = np.linspace(0, 1, count)
    levels = np.column_stack([heights, 1 - heights]) if is_ordered else np.eye(count)
    return np.vstack([levels, np.zeros(levels.shape[1])])
