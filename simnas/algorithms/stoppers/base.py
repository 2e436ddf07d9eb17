"""The protocol that every stopper offers: report, finish, estimate."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Set
from contextlib import contextmanager
from heapq import nlargest
from math import isfinite
from statistics import median

from simnas.algorithms.result import FAILED, Result
from simnas.spaces.base import Cell

_LEADERS = 6
_RECENT = 0.7  # The steps from this share of a step up to it are the recent ones.


class Stopper(ABC):
    """A rule that watches learning curves, and says which trainings to give up.

    A subclass needs only `should_stop`. Its answers must follow from the calls so far, so that a
    resumed search can repeat them. Several trainings may be under way at once.
    """

    def __init__(self, steps: int | None = None) -> None:
        self.steps = steps
        """The length of a full training, if that is known."""
        self.curves: dict[Cell, dict[int, float]] = {}
        """The finite merits that each training has reported, by step. Higher is better."""
        self.finals: dict[Cell, float] = {}
        """The merit of each training that ran to its end."""
        self.leaders: list[Cell] = []
        """The best few complete trainings that have a curve, the best first."""
        self.rivals: Set[Cell] | None = None
        """The only trainings to compare with just now, or None for all. See `among`."""
        self._diverged: set[Cell] = set()

    @contextmanager
    def among(self, rivals: Set[Cell], cell: Cell) -> Iterator[None]:
        """Hide all trainings but the rivals and that cell's, while it is reported or estimated."""
        curves, finals, leaders = self.curves, self.finals, self.leaders
        self.rivals = rivals
        self.curves = {other: curves[other] for other in curves if other in rivals or other == cell}
        self.finals = {other: finals[other] for other in finals if other in rivals}
        followed = filter(curves.__contains__, self.finals)
        self.leaders = nlargest(_LEADERS, followed, finals.__getitem__)
        try:
            yield
        finally:
            curves.update(self.curves)
            self.curves, self.finals, self.leaders, self.rivals = curves, finals, leaders, None

    def report(self, cell: Cell, step: int, merit: float) -> bool:
        """Take in a training's merit after a step, and return whether to stop that training."""
        self.note(cell, step, merit)
        if self.steps is not None and step >= self.steps:
            return False
        return cell in self._diverged or self.should_stop(cell, step)

    def note(self, cell: Cell, step: int, merit: float) -> None:
        """Take in a training's merit after a step, without a decision."""
        if isfinite(merit):
            self.curves.setdefault(cell, {})[step] = merit
            self._diverged.discard(cell)
        else:
            self._diverged.add(cell)

    def finish(self, cell: Cell, result: Result) -> None:
        """Take in the end of a training, whether it was complete, stopped or failed."""
        if result.failed:
            self.curves.pop(cell, None)  # A second try starts a curve of its own.
        elif result.step is None:
            self.finals[cell] = result.merit
            if cell in self.curves:
                self.leaders = nlargest(_LEADERS, [*self.leaders, cell], self.finals.__getitem__)

    def estimate(self, cell: Cell) -> float:
        """Return the merit that a stopped training would probably have ended with.

        It gains what the leaders typically gained from that step on, but never beats the best
        complete training. It is `FAILED` if the training's last merit was not finite.
        """
        if cell in self._diverged or cell not in self.curves:
            return FAILED
        step = max(self.curves[cell])
        level = self.level(cell, step)
        if not self.leaders:
            return level
        gain = median(self.finals[other] - self.level(other, step) for other in self.leaders)
        return min(level + gain, self.finals[self.leaders[0]])

    def level(self, cell: Cell, step: int) -> float:
        """Return where a curve stood at a step: its best recent merit, which ignores brief dips.

        A curve that lacks the step is read at the last step before it, or else at its first.
        """
        curve = self.curves[cell]
        last = max((at for at in curve if at <= step), default=min(curve))
        return max(merit for at, merit in curve.items() if _RECENT * last <= at <= last)

    @abstractmethod
    def should_stop(self, cell: Cell, step: int) -> bool:
        """Return whether to stop a training, whose merit at `step` has just joined `curves`."""
