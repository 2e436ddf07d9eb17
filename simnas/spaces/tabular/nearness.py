"""How far the rows of a table are from any combination of its options."""

from collections.abc import Sequence

import numpy as np

from simnas.spaces.tabular.axis import Axis
from simnas.support.arrays import Floats, Ints

# Positions are whole numbers up to this. Their sums are then exact, so rounding breaks no tie.
_SCALE = 1 << 20
_ANOTHER_NAME = _SCALE**2 / 4  # This is the squared distance of two numbers half the range apart.
_DISTANCES_AT_ONCE = 1 << 18

NEAR_ROWS = 16
"""Where no row is one change away, a move goes to one of so many nearest rows."""


class Nearness:
    """Squared distances between positions. A choice that is inactive in a row adds nothing."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self._axes, self._rows = axes, len(axes[0].codes)
        # Two options lie on a line, whatever they are.
        self._ordered = [at for at, axis in enumerate(axes) if axis.is_numeric or axis.parts <= 2]
        self._named = [at for at in range(len(axes)) if at not in self._ordered]
        self._conditional = [column for column, at in enumerate(self._ordered) if axes[at].parents]
        self._positions = [np.rint(axes[at].middles * _SCALE) for at in self._ordered]
        active = np.array([axes[at].active for at in self._ordered]).reshape(-1, self._rows)
        points = self._points(np.column_stack([axis.codes for axis in axes])).T * active
        # These are the factors of x, x² and 1 in the sum of (x - p)² over a row's active choices.
        self._factors = np.vstack([-2 * points, active[self._conditional], (points**2).sum(axis=0)])

    def nearest(self, codes: Ints) -> Ints:
        """Return the nearest row to each combination in `codes` (combinations × choices)."""
        at_once = max(1, _DISTANCES_AT_ONCE // self._rows)
        batches = (codes[start : start + at_once] for start in range(0, len(codes), at_once))
        return np.concatenate([self.distances(batch).argmin(axis=1) for batch in batches])

    def distances(self, codes: Ints) -> Floats:
        """Return each combination's squared distance to each row, less a constant of its own."""
        points = self._points(codes)
        terms = np.hstack([points, points[:, self._conditional] ** 2, np.ones((len(codes), 1))])
        distances = terms @ self._factors
        for at in self._named:
            axis = self._axes[at]
            distances += _ANOTHER_NAME * ((axis.codes != codes[:, at, None]) & axis.active)
        return distances

    def _points(self, codes: Ints) -> Floats:
        points = np.empty((len(codes), len(self._ordered)))
        for column, at in enumerate(self._ordered):
            points[:, column] = self._positions[column][codes[:, at]]
        return points


def near_rows(distances: Floats, own: int) -> Ints:
    """Return the rows at the least of these distances, without the row `own`."""
    count = min(NEAR_ROWS + 1, len(distances))
    within = np.flatnonzero(distances <= np.partition(distances, count - 1)[count - 1])
    nearest_first = within[np.argsort(distances[within], kind="stable")]
    return nearest_first[nearest_first != own][:NEAR_ROWS]
