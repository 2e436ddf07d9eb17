"""Asynchronous successive halving (Li et al., 2020), in the form that never pauses a training."""

from collections import defaultdict

from simnas.algorithms.stoppers.base import Stopper
from simnas.spaces.base import Cell

_REDUCTION = 3
_MOST_RUNGS = 4


class HalvingStopper(Stopper):
    """At each rung, stop a training unless it is in the best third of all that got there.

    Each rung is three times as far as the one before it.
    """

    def __init__(self, steps: int | None = None) -> None:
        super().__init__(steps)
        self._merits_at: dict[int, list[tuple[Cell, float]]] = defaultdict(list)
        self._next_rung: dict[Cell, int] = {}

    def should_stop(self, cell: Cell, step: int) -> bool:
        first_rung = max(1, (self.steps or 0) // _REDUCTION**_MOST_RUNGS)
        merit = self.curves[cell][step]
        # A training that reports seldom may pass several rungs at once.
        while (rung := self._next_rung.get(cell, first_rung)) <= step:
            self._next_rung[cell] = rung * _REDUCTION
            is_shown, arrivals = self.is_shown, self._merits_at[rung]
            others = [theirs for other, theirs in arrivals if not is_shown or is_shown(other)]
            arrivals.append((cell, merit))
            better = sum(theirs > merit for theirs in others)
            if better >= max(1, (len(others) + 1) // _REDUCTION):
                return True
        return False
