"""Asynchronous successive halving (Li et al., 2020), in the form that never pauses a training."""

from bisect import bisect_right, insort
from collections import defaultdict, deque

from simnas.algorithms.stoppers.base import LATEST_RIVALS, Stopper
from simnas.spaces.base import Cell

_REDUCTION = 3
_MOST_RUNGS = 4


class HalvingStopper(Stopper):
    """At each rung, stop a training unless it is in the best third of all that got there.

    Each rung is three times as far as the one before it.
    """

    def __init__(self, steps: int | None = None) -> None:
        super().__init__(steps)
        self._ascending: dict[int, list[float]] = defaultdict(list)  # Both are kept by rung.
        self._latest: dict[int, deque[tuple[Cell, float]]] = {}
        self._next_rung: dict[Cell, int] = {}
        self._arrivals: dict[Cell, list[tuple[int, float]]] = defaultdict(list)

    def forget(self, cell: Cell) -> None:
        super().forget(cell)
        self._next_rung.pop(cell, None)
        for rung, merit in self._arrivals.pop(cell, ()):
            self._ascending[rung].remove(merit)

    def should_stop(self, cell: Cell, step: int) -> bool:
        first_rung = max(1, (self.steps or 0) // _REDUCTION**_MOST_RUNGS)
        merit = self.curves[cell][step]
        # A training that reports seldom may pass several rungs at once.
        while (rung := self._next_rung.get(cell, first_rung)) <= step:
            self._next_rung[cell] = rung * _REDUCTION
            if not self._is_among_best(cell, merit, rung):
                return True
        return False

    def _is_among_best(self, cell: Cell, merit: float, rung: int) -> bool:
        """Say so of a training that arrives at a rung, and count it in for later ones."""
        others = self._ascending[rung]
        latest = self._latest.setdefault(rung, deque(maxlen=LATEST_RIVALS))
        if is_shown := self.is_shown:
            others = sorted(theirs for other, theirs in latest if is_shown(other))
        better, places = len(others) - bisect_right(others, merit), (len(others) + 1) // _REDUCTION
        insort(self._ascending[rung], merit)
        latest.append((cell, merit))
        self._arrivals[cell].append((rung, merit))
        return better < max(1, places)
