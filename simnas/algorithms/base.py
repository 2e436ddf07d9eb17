"""The protocol that every search algorithm offers: propose, learn, predictions.

An algorithm never sees a benchmark, so it cannot learn a value that it did not pay for.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Sequence
from functools import cached_property
from heapq import nlargest
from math import nan
from typing import Never, TypeVar

import numpy as np

from simnas.algorithms.goal import Goal
from simnas.algorithms.result import FAILED, Result
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats

Returned = TypeVar("Returned")
Steps = Generator[Sequence[Cell], list[float], Returned]
"""A part of an algorithm. It yields cells, is sent their merits, and may return something."""

# These count random draws in a row that gave no new cell.
_DRAWS_BEFORE_LISTING = 200
_DRAWS_BEFORE_GIVING_UP = 20_000


class Exhausted(Exception):
    """Every cell of the space has been proposed."""


class Waiting(Exception):
    """The algorithm cannot go on until a pending cell has its result."""


class Algorithm(ABC):
    """A search that proposes cells and learns their merits, of which higher is better.

    A subclass needs only `choose`. No cell is ever proposed twice, and several may be pending at
    once. A warm start is a set of results for cells that the algorithm did not propose.
    """

    needs_replay = True
    """Whether its choices depend on its earlier ones, so that a resume has to repeat them all."""

    takes_several_objectives = False
    """Whether it weighs a result's `others`. If not, it is refused for several objectives."""

    takes_hints = False
    """Whether it reads `goal.hints`. If not, a search with hints warns that they are ignored."""

    goal = Goal()
    """The objectives, limits and hints. A driver sets it before the first result or proposal."""

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self.space, self.rng = space, rng
        self.values: dict[Cell, float] = {}
        """The merit of each cell whose training has ended; `FAILED` if it failed.

        A cell over a limit has its result's `standing`, which is good only for ranking.
        """
        self.any_failed = False
        self.pending: set[Cell] = set()
        """The cells that were proposed, and whose results are still to come."""
        self.unused: list[Cell] = []
        """The cells of a warm start that the algorithm has yet to take in."""

    def propose(self) -> Cell:
        """Return the next cell to train. This may raise `Waiting` or `Exhausted`."""
        cell = self.choose()
        self.pending.add(cell)
        return cell

    def learn(self, cell: Cell, result: Result) -> None:
        """Take in the result of training a cell. Drivers call this, and subclasses may extend it.

        A cell that was never proposed is part of a warm start.
        """
        try:
            self.pending.remove(cell)
        except KeyError:
            self.unused.append(cell)
        self.values[cell] = standing = result.standing if result.margins else result.merit
        if standing == FAILED:
            self.any_failed = True

    def observe(self, cell: Cell, value: float, seconds: float | None = None) -> None:
        """Call `learn` with a plain number. A value that is not finite marks a failed training."""
        self.learn(cell, Result.of(value, seconds))

    def recall(self, cell: Cell) -> float:
        """Return the merit of a cell that the algorithm wants again, which costs no training.

        The merit is NaN while that cell's first training is still pending. A study that charges for
        such repeats watches this method, so call it even if you do not need the merit.
        """
        return self.values.get(cell, nan)

    def predictions(self) -> dict[Cell, float]:
        """Return the predicted merit of each cell for which the algorithm now holds a guess."""
        return {}

    def predicted_cells(self) -> tuple[list[Cell], Floats]:
        """Return the `predictions` as a list and an array. A subclass may have a quicker way."""
        predictions = self.predictions()
        return list(predictions), np.fromiter(predictions.values(), float)

    def choose_among(self, cells: Sequence[Cell]) -> Cell:
        """Return the one of those new cells to train. They complete a cell that a user enqueued.

        The first takes its other values from the best cell so far. No later choice may change.
        """
        return cells[0]

    def recommended(self) -> Cell | None:
        """Return the trained cell that is believed best, or None to go by the results alone."""
        return None

    def close(self) -> None:  # noqa: B027 (most algorithms have nothing to let go of)
        """End the search, so that its memory is freed at once."""

    @abstractmethod
    def choose(self) -> Cell:
        """Return the cell to train next, for which `is_new` must hold."""

    def is_new(self, cell: Cell) -> bool:
        """Return whether the cell is neither trained nor pending."""
        return cell not in self.values and not (self.pending and cell in self.pending)

    def warm_cells(self, count: int) -> list[Cell]:
        """Take in a warm start, and return up to `count` of the best cells known.

        The list is empty if no warm start has come since the last call.
        """
        if not self.unused:
            return []
        self.unused = []
        return self.best_cells(count)

    def best_cells(self, count: int) -> list[Cell]:
        """Return up to `count` trained cells that did not fail, the best first."""
        known = [cell for cell, value in self.values.items() if value != FAILED]
        return nlargest(count, known, key=self.values.__getitem__)

    def starting_cells(self, count: int) -> list[Cell]:
        """Return `count` cells to start from: the best after a warm start, then random ones."""
        cells = self.warm_cells(count)
        return cells + self.random_cells(count - len(cells))

    def random_cells(self, count: int) -> list[Cell]:
        """Return `count` distinct new cells, or all that are left. With none, raise `Exhausted`."""
        cells: dict[Cell, None] = {}  # A dict keeps the order of the draws, as a set would not.
        misses = 0
        while len(cells) < count and misses < _DRAWS_BEFORE_GIVING_UP:
            listed = self._remaining_cells if misses >= _DRAWS_BEFORE_LISTING else None
            if listed is not None and not listed:
                break
            wanted = min(count - len(cells), _DRAWS_BEFORE_LISTING)
            if wanted > 1 and not misses:
                drawn = self.space.sample_many(wanted, self.rng)
            else:
                drawn = [listed.pop() if listed else self.space.sample(self.rng)]
            for cell in drawn:
                if self.is_new(cell) and cell not in cells:
                    cells[cell] = None
                    misses = 0
                else:
                    misses += 1
        if count and not cells:
            raise Exhausted(f"every cell of {self.space.title} has been tried")
        return list(cells)

    @cached_property
    def _remaining_cells(self) -> list[Cell] | None:
        """List the new cells in random order, for when sampling no longer finds the last ones.

        It is None if the space cannot list its cells.
        """
        if (listed := self.space.cells()) is None:
            return None
        cells = list(filter(self.is_new, listed))
        self.rng.shuffle(cells)
        return cells


class Stepwise(Algorithm):
    """An algorithm that is written as a generator, so that it reads like pseudo-code.

    A subclass needs only `steps`. It may yield known cells, which are answered from memory at no
    cost.
    """

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        super().__init__(space, rng)
        self._steps: Steps[Never] | None = None
        self._batch: Sequence[Cell] = ()  # These are the cells that `steps` yielded last.
        self._queue: deque[Cell] = deque()  # These are the ones of them not yet proposed.

    @abstractmethod
    def steps(self) -> Steps[Never]:
        """Yield lists of cells for ever. Each `yield` evaluates to their merits."""

    def choose(self) -> Cell:
        while True:
            while self._queue:
                cell = self._queue.popleft()
                if self.is_new(cell):
                    return cell
                self.recall(cell)
            self._advance()

    def close(self) -> None:
        if self._steps is not None:
            self._steps.close()  # The generator refers back to this object.

    def answer_steps(self, merit_of: Callable[[Cell], float]) -> Never:
        """Search from the start, until `merit_of` or the search itself raises `Exhausted`.

        It chooses the same cells as `propose` and `learn` in turn. It keeps none pending, which
        halves the cost of a query on a benchmark.
        """
        self._steps = self.steps()
        send, values = self._steps.send, self.values
        batch = next(self._steps)
        while True:
            merits = []
            for cell in batch:
                merit = values.get(cell)
                if merit is None:
                    merit = values[cell] = merit_of(cell)
                    if merit == FAILED:
                        self.any_failed = True
                merits.append(merit)
            batch = send(merits)

    def _advance(self) -> None:
        """Send `steps` the merits of its last batch, and queue the batch that it yields next."""
        if self._steps is None:
            self._steps = self.steps()
            self._batch = next(self._steps)
        elif self.pending and not self.pending.isdisjoint(self._batch):
            raise Waiting("the algorithm cannot go on without a pending result; tell it, then ask")
        else:
            try:
                self._batch = self._steps.send([self.values[cell] for cell in self._batch])
            except StopIteration:  # An earlier `Exhausted` has ended the generator.
                raise Exhausted(f"every cell of {self.space.title} has been tried") from None
        self._queue.extend(self._batch)
