"""The default stopper: give a training up when it is further behind than it can make good."""

from itertools import combinations
from math import log2

from simnas.algorithms.result import Result
from simnas.algorithms.stoppers.base import Stopper
from simnas.spaces.base import Cell

_COMPLETE_BEFORE_STOPPING = 2
_FIRST_LOOK, _FIRST_LOOK_AS_A_SHARE = 3, 0.02
_SPACING = 1.25  # Each look at a curve is this much later than the last, so noise has few chances.
_LASTING_SHARE = 0.7  # A training is trusted to keep up this share of its pace.


class AutoStopper(Stopper):
    """Stop a training if it trails the best one's curve by more than two allowances together.

    One is for its own pace, which keeps a slow starter alive for as long as it climbs. The other
    is the largest comeback among the leaders, which grows when early merits prove misleading.
    """

    needs_replay = False

    def __init__(self, steps: int | None = None) -> None:
        super().__init__(steps)
        self._next_look: dict[Cell, float] = {}

    def finish(self, cell: Cell, result: Result) -> None:
        super().finish(cell, result)
        self._next_look.pop(cell, None)

    def should_stop(self, cell: Cell, step: int) -> bool:
        if step < self._next_look.get(cell, 1) or len(self.curves[cell]) < 2:
            return False
        if len(leaders := self.leaders) < _COMPLETE_BEFORE_STOPPING:
            return False
        length = self.steps or max(next(reversed(self.curves[leader])) for leader in leaders)
        if step < max(min(_FIRST_LOOK, length / 3), _FIRST_LOOK_AS_A_SHARE * length):
            return False
        self._next_look[cell] = _SPACING * step
        levels = [self.level(leader, step) for leader in leaders]
        # A comeback is how far a leader trailed another at this step, and still beat it.
        comeback = max(0.0, *(loser - winner for winner, loser in combinations(levels, 2)))
        return levels[0] - self.level(cell, step) > comeback + self._reach(cell, step, length)

    def _reach(self, cell: Cell, step: int, length: int) -> float:
        """Return what a training may yet gain. Curves rise about evenly with each doubling."""
        pace = max(0.0, self.level(cell, step) - self.level(cell, step // 2))
        # Where the length is only a guess, a training may well go on past it.
        doublings = log2(length / step) if self.steps else max(1.0, log2(max(length, 1) / step))
        return _LASTING_SHARE * pace * doublings
