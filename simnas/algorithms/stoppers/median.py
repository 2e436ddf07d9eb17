"""The median rule of Golovin et al. (2017)."""

from bisect import insort
from collections import defaultdict
from itertools import islice
from math import inf

from simnas.algorithms.result import Result
from simnas.algorithms.stoppers.base import LATEST_RIVALS, Stopper
from simnas.spaces.base import Cell

_COMPLETE_BEFORE_STOPPING = 3


class MedianStopper(Stopper):
    """Stop a training whose best merit so far is below the complete ones' median at that step."""

    needs_replay = False

    def __init__(self, steps: int | None = None) -> None:
        super().__init__(steps)
        self._ascending: dict[int, list[float]] = defaultdict(list)  # They are kept by step.
        self._best_so_far: dict[Cell, float] = {}

    def note(self, cell: Cell, step: int, merit: float) -> None:
        super().note(cell, step, merit)
        self._best_so_far[cell] = max(self._best_so_far.get(cell, -inf), merit)

    def finish(self, cell: Cell, result: Result) -> None:
        super().finish(cell, result)
        self._best_so_far.pop(cell, None)
        if cell in self._finals:
            for step, merit in self._curves.get(cell, {}).items():
                insort(self._ascending[step], merit)

    def forget(self, cell: Cell) -> None:
        for step, merit in self._curves.get(cell, {}).items() if cell in self._finals else ():
            self._ascending[step].remove(merit)
        super().forget(cell)

    def should_stop(self, cell: Cell, step: int) -> bool:
        merits = self._ascending.get(step, [])
        if self.is_shown:
            rivals = filter(self.is_shown, islice(reversed(self._finals), LATEST_RIVALS))
            curves = (self._curves.get(other, {}) for other in rivals)
            merits = sorted(curve[step] for curve in curves if step in curve)
        if len(merits) < _COMPLETE_BEFORE_STOPPING:
            return False
        median = (merits[len(merits) // 2] + merits[(len(merits) - 1) // 2]) / 2
        return self._best_so_far[cell] < median
