"""Makes many moves at once, which is how a search crosses a large space in few trials.

The model says what each single move from a cell would gain, and a limit that needs no training says
what it would cost. If both add up, the best set of moves solves a multiple-choice knapsack problem.
That only proposes candidates. The model then scores them as they are, and the limit tests them.
"""

from itertools import islice

import numpy as np

from simnas.algorithms.subo.features import Batch, Features
from simnas.spaces.parameters.cell import Configuration
from simnas.spaces.parameters.space import ParameterSpace
from simnas.support.arrays import Floats, Ints
from simnas.support.jit import kernel

_MOST_MOVES = 128
_BISECTIONS = 16


class Moves:
    """Moves from one cell, including those that would break a limit on their own."""

    def __init__(
        self,
        space: ParameterSpace,
        features: Features,
        cell: Configuration,
        rng: np.random.Generator,
    ) -> None:
        self._space, self._cell, self._origin = space, cell, space.picks([cell])[0]
        moved = list(islice(space.unconstrained.shuffled_neighbours(cell, rng), _MOST_MOVES))
        points = features.points_of([cell, *moved])
        excesses = np.array(list(map(space.excess, moved)))
        feasible = np.flatnonzero(excesses <= 0)
        self.feasible = Batch([moved[at] for at in feasible], points.taken(feasible + 1))

        # A move inside a part changes no pick. Any other is known by the first pick that it
        # changes, since parameters come after those on which they depend.
        picks = space.picks(moved)
        is_changed = picks != self._origin
        usable = np.flatnonzero(is_changed.any(axis=1) & (excesses < np.inf))
        self._columns = is_changed[usable].argmax(axis=1)
        self._picks = picks[usable, self._columns]
        # A cell of a warm start may be one that the limits refuse.
        excess = space.excess(cell)
        self._room = -excess if excess < np.inf else 0.0
        self._costs = excesses[usable] + self._room
        self.points = points.taken(np.append(0, usable + 1))
        """The points of the cell, and then of the moves that can be combined."""

    def combined(self, gains: Floats) -> list[Configuration]:
        """Return the best combination under each row of the moves' gains, if it is feasible."""
        rows = np.tile(self._origin, (len(gains), 1))
        _combine(gains, self._costs, self._room, self._columns, self._picks, rows)
        return [cell for cell in self._space.cells_at(rows, self._cell) if cell is not None]


@kernel
def _combine(
    gains: Floats, costs: Floats, room: float, columns: Ints, picks: Ints, rows: Ints
) -> None:
    """Make in each row the moves that gain most within the room, by Lagrangian relaxation."""
    chosen = np.empty(rows.shape[1], np.int64)
    for row in range(len(rows)):
        low, high = -20.0, 20.0  # These bound the logarithm of the price of a unit of cost.
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            if _spent(gains[row], costs, np.exp(middle), columns, chosen) > room:
                low = middle
            else:
                high = middle
        _spent(gains[row], costs, np.exp(high), columns, chosen)
        for column in range(len(chosen)):
            if chosen[column] >= 0:
                rows[row, column] = picks[chosen[column]]


@kernel
def _spent(gains: Floats, costs: Floats, price: float, columns: Ints, chosen: Ints) -> float:
    """Choose each column's most profitable move, or else −1, and return what they all cost."""
    profits = np.zeros(len(chosen))
    chosen[:] = -1
    for move in range(len(gains)):
        profit = gains[move] - price * costs[move]
        if profit > profits[columns[move]]:
            profits[columns[move]], chosen[columns[move]] = profit, move
    total = 0.0
    for move in chosen:
        total += costs[move] if move >= 0 else 0.0
    return total
