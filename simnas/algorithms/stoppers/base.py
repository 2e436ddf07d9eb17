"""The protocol that every stopper offers: report, finish, estimate."""

from abc import ABC, abstractmethod
from math import isfinite

from simnas.algorithms.result import FAILED, Result
from simnas.spaces.base import Cell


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

    def report(self, cell: Cell, step: int, merit: float) -> bool:
        """Take in a training's merit after a step, and return whether to stop that training."""
        at_the_end = self.steps is not None and step >= self.steps
        if not isfinite(merit):
            return not at_the_end
        self.curves.setdefault(cell, {})[step] = merit
        return not at_the_end and self.should_stop(cell, step)

    def finish(self, cell: Cell, result: Result) -> None:
        """Take in the end of a training, whether it was complete, stopped or failed."""
        if result.step is None and not result.failed:
            self.finals[cell] = result.merit

    def estimate(self, cell: Cell) -> float:
        """Return the merit that a stopped training would probably have ended with.

        It is `FAILED` for a training that never reported a finite merit.
        """
        if not (curve := self.curves.get(cell)):
            return FAILED
        step = max(curve)
        gains = [
            final - self.curves[other][step]
            for other, final in self.finals.items()
            if step in self.curves.get(other, ())
        ]
        return curve[step] + (sum(gains) / len(gains) if gains else 0.0)

    @abstractmethod
    def should_stop(self, cell: Cell, step: int) -> bool:
        """Return whether to stop a training, whose merit at `step` has just joined `curves`."""
