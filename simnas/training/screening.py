"""A search that puts each proposal to a slow test, such as a measurement, before it is a trial."""

from collections.abc import Callable
from typing import Any

from simnas.algorithms.base import Algorithm, Exhausted
from simnas.algorithms.result import FAILED, Result
from simnas.search.ask_tell import Search
from simnas.spaces.base import Cell

MOST_REFUSALS = 200


class ScreenedSearch(Search):
    """It asks only for cells that `passes` accepts. The others cost no trial, and are not stored.

    `Space.where` would test each of the hundreds of cells that an algorithm weighs for one trial.
    The search ends once `MOST_REFUSALS` proposals in a row have been refused.
    """

    def __init__(self, *arguments: Any, passes: Callable[[Cell], bool], **keywords: Any) -> None:
        self._passes = passes
        super().__init__(*arguments, **keywords)

    def _new_algorithm(self) -> Algorithm:
        return _Screened(super()._new_algorithm(), self._passes)


class _Screened(Algorithm):
    """Another algorithm, which learns of each refused cell as a failure, and so steers away."""

    def __init__(self, inner: Algorithm, passes: Callable[[Cell], bool]) -> None:
        super().__init__(inner.space, inner.rng)
        self._inner, self._passes = inner, passes
        self.values, self.pending = inner.values, inner.pending
        self.needs_replay, self.takes_hints = inner.needs_replay, inner.takes_hints
        self.goal = inner.goal
        self._refusals = 0

    def choose(self) -> Cell:
        while self._refusals < MOST_REFUSALS:
            if self._passes(cell := self._inner.propose()):
                self._refusals = 0
                return cell
            self._inner.learn(cell, Result(FAILED))
            self._refusals += 1
        raise Exhausted(f"{MOST_REFUSALS} proposals in a row were refused")

    def learn(self, cell: Cell, result: Result) -> None:
        self._inner.learn(cell, result)

    def recommended(self) -> Cell | None:
        return self._inner.recommended()

    def close(self) -> None:
        self._inner.close()
