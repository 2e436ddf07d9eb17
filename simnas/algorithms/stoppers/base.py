"""The protocol that every stopper offers: report, finish, estimate."""

from abc import ABC, abstractmethod
from bisect import insort
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from math import isfinite
from statistics import median
from typing import TypeVar

from simnas.algorithms.result import FAILED, Result
from simnas.spaces.base import Cell

Entry = TypeVar("Entry")

LATEST_RIVALS = 100
"""Where each training has rivals of its own, a rule seeks them among this many, to stay quick."""
_LEADERS = 6
_RECENT = 0.7  # The steps from this share of a step up to it are the recent ones.


class _Shown(Mapping[Cell, Entry]):
    """The entries of some cells. Nothing is copied, so a rule pays only for those that it reads."""

    def __init__(self, entries: Mapping[Cell, Entry], is_shown: Callable[[Cell], bool]) -> None:
        self._entries, self._is_shown = entries, is_shown

    def __getitem__(self, cell: Cell) -> Entry:
        if not self._is_shown(cell):
            raise KeyError(cell)
        return self._entries[cell]

    def __iter__(self) -> Iterator[Cell]:
        return filter(self._is_shown, self._entries)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Stopper(ABC):
    """A rule that watches learning curves, and says which trainings to give up.

    A subclass needs only `should_stop`. Its answers must follow from the calls so far, so that a
    resumed search can repeat them. Several trainings may be under way at once.
    """

    needs_replay = True
    """Whether a resume has to repeat `should_stop` even for the trainings that have ended."""

    def __init__(self, steps: int | None = None) -> None:
        self.steps = steps
        """The length of a full training, if that is known."""
        self.is_shown: Callable[[Cell], bool] | None = None
        """Says which trainings count just now, unless all do. See `among`."""
        self._curves: dict[Cell, dict[int, float]] = {}
        self._finals: dict[Cell, float] = {}
        self._best_first: list[Cell] = []  # These are the complete trainings that have a curve.
        self._diverged: set[Cell] = set()

    @property
    def curves(self) -> Mapping[Cell, dict[int, float]]:
        """The finite merits that each training has reported, by step. Higher is better."""
        return _Shown(self._curves, self.is_shown) if self.is_shown else self._curves

    @property
    def finals(self) -> Mapping[Cell, float]:
        """The merit of each training that ran to its end."""
        return _Shown(self._finals, self.is_shown) if self.is_shown else self._finals

    @property
    def leaders(self) -> list[Cell]:
        """The best few complete trainings that have a curve, the best first."""
        return self._best(_LEADERS)

    def _best(self, count: int) -> list[Cell]:
        shown = filter(self.is_shown, self._best_first) if self.is_shown else self._best_first
        return list(islice(shown, count))

    @contextmanager
    def among(self, is_shown: Callable[[Cell], bool] | None) -> Iterator[None]:
        """Hide all other trainings, while one of those shown is reported or estimated."""
        self.is_shown = is_shown
        try:
            yield
        finally:
            self.is_shown = None

    def report(self, cell: Cell, step: int, merit: float) -> bool:
        """Take in a training's merit after a step, and return whether to stop that training."""
        self.note(cell, step, merit)
        if self.steps is not None and step >= self.steps:
            return False
        return cell in self._diverged or self.should_stop(cell, step)

    def note(self, cell: Cell, step: int, merit: float) -> None:
        """Take in a training's merit after a step, without a decision."""
        if isfinite(merit):
            self._curves.setdefault(cell, {})[step] = merit
            self._diverged.discard(cell)
        else:
            self._diverged.add(cell)

    def finish(self, cell: Cell, result: Result) -> None:
        """Take in the end of a training, whether it was complete, stopped or failed."""
        if result.failed:
            self._curves.pop(cell, None)  # A second try starts a curve of its own.
        elif result.step is None:
            self._finals[cell] = result.merit
            if cell in self._curves:
                insort(self._best_first, cell, key=lambda other: -self._finals[other])

    def forget(self, cell: Cell) -> None:
        """Drop an ended training, whose result was bogus."""
        self._curves.pop(cell, None)
        self._finals.pop(cell, None)
        self._diverged.discard(cell)
        if cell in self._best_first:
            self._best_first.remove(cell)

    def estimate(self, cell: Cell) -> float:
        """Return the merit that a stopped training would probably have ended with.

        It gains what the leaders typically gained from that step on, but never beats the best
        complete training. It is `FAILED` if the training's last merit was not finite.
        """
        if cell in self._diverged or cell not in self.curves:
            return FAILED
        step = max(self.curves[cell])
        level = self.level(cell, step)
        if not (leaders := self.leaders):
            return level
        gain = median(self._finals[other] - self.level(other, step) for other in leaders)
        return min(level + gain, self._finals[leaders[0]])

    def deviation(self, cell: Cell) -> float:
        """Return how far off a stopped training's `estimate` may be, or 0 if that is not known."""
        return 0.0

    def level(self, cell: Cell, step: int) -> float:
        """Return where a curve stood at a step: its best recent merit, which ignores brief dips.

        A curve that lacks the step is read at the last step before it, or else at its first.
        """
        curve = self._curves[cell]
        last = max((at for at in curve if at <= step), default=min(curve))
        return max(merit for at, merit in curve.items() if _RECENT * last <= at <= last)

    @abstractmethod
    def should_stop(self, cell: Cell, step: int) -> bool:
        """Return whether to stop a training, whose merit at `step` has just joined `curves`."""
