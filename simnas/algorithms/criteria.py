"""A user's objectives and limits, and their translation into what algorithms understand."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from math import isfinite, nan
from typing import Any

from simnas.algorithms.goal import Goal, Hint
from simnas.algorithms.result import FAILED, Result
from simnas.spaces.base import Cell, Space
from simnas.spaces.feasible_cells import Graded
from simnas.support.aims import MOST_OBJECTIVES, SIGNS, checked_limits, is_by_name
from simnas.support.errors import InputError, excerpt, unknown

Measured = Mapping[str, Any]
"""The metrics of one training, by name."""


class Criteria:
    """Judges trainings by their metrics, and makes a `Goal` and `Result`s of them.

    Args:
        objectives: Each objective's direction, by its metric's name.
        limits: The (least, most) of any metrics.
        known: Functions of a cell that give metrics without training. A limit on one of those is
            kept by `narrowed`, so algorithms get no margin for it.
    """

    def __init__(
        self,
        objectives: Mapping[str, str],
        limits: Mapping[str, Sequence[float | None]] | None = None,
        known: Mapping[str, Callable[[Cell], float]] | None = None,
    ) -> None:
        self.objectives = _checked_objectives(objectives)
        self.limits = checked_limits(limits)
        self.known = _checked_functions({} if known is None else known)
        self.names = list(self.objectives | self.limits)
        """Every metric on which the verdict depends, the objectives first."""
        self._signs = {name: SIGNS[direction] for name, direction in self.objectives.items()}
        self._known_limits = [name for name in self.limits if name in self.known]
        self._all_sides = sides = [
            (name, bound, sign)
            for name, limit in self.limits.items()
            for bound, sign in zip(limit, (1, -1), strict=True)
            if bound is not None
        ]
        self._sides = [side for side in sides if side[0] not in self.known]
        self._known_sides = [side for side in sides if side[0] in self.known]

    def goal(self, hints: Iterable[Hint] = ()) -> Goal:
        """Return what an algorithm has to know before its first result."""
        known = {
            place: partial(self._known_merit, name)
            for place, name in enumerate(self.objectives)
            if name in self.known
        }
        return Goal(len(self.objectives), len(self._sides), known, tuple(hints))

    def result(
        self, metrics: Measured, seconds: float | None = None, step: int | None = None
    ) -> Result:
        """Return a training's result. It has failed unless every number in it is finite."""
        merit, *others = merits = self.merits(metrics)
        margins = _margins(metrics, self._sides)
        if not all(map(isfinite, merits + margins)):
            return Result(FAILED, seconds, step)
        return Result(merit, seconds, step, tuple(others), margins)

    def merits(self, metrics: Measured) -> tuple[float, ...]:
        """Return each objective with the sign that makes higher better, or NaN if it is missing."""
        return tuple(sign * _number(metrics, name) for name, sign in self._signs.items())

    def lacking(self, metrics: Measured) -> list[str]:
        """Return the objectives and limited metrics that have no finite number."""
        return [name for name in self.names if not isfinite(_number(metrics, name))]

    def is_within(self, metrics: Measured) -> bool:
        """Say whether every limit is met. One whose metric is missing is not."""
        return all(margin >= 0 for margin in _margins(metrics, self._all_sides))

    def breaks_a_limit(self, metrics: Measured) -> bool:
        """Say whether some metric is outside its limit. One that is missing is not."""
        return any(margin < 0 for margin in _margins(metrics, self._all_sides))

    def front(self, trainings: Sequence[Measured]) -> list[int]:
        """Return the places of the trainings within the limits that no other such one dominates.

        They are ordered by the first objective, from its best. Exact ties are all kept.
        """
        from moocore import is_nondominated

        merits = {
            place: self.merits(metrics)
            for place, metrics in enumerate(trainings)
            if self.is_within(metrics) and not self.lacking(metrics)
        }
        best_first = sorted(merits, key=merits.__getitem__, reverse=True)
        if len(self.objectives) == 1 or not merits:
            return [place for place in best_first if merits[place] == merits[best_first[0]]]
        points = [merits[place] for place in best_first]
        are_kept = is_nondominated(points, maximise=True, keep_weakly=True)
        return [place for place, is_kept in zip(best_first, are_kept, strict=True) if is_kept]

    def computed(self, cell: Cell) -> dict[str, float]:
        """Return the metrics that are known without training."""
        return {name: self._computed(name, cell) for name in self.known}

    def admits(self, cell: Cell) -> bool:
        """Say whether a cell meets the limits that are known without training."""
        return not self._known_limits or self._excess(cell) <= 0

    def narrowed(self, space: Space) -> Space:
        """Return the space of the cells that `admits` lets through."""
        return space.where(Graded(self._excess)) if self._known_limits else space

    def _excess(self, cell: Cell) -> float:
        """Return how far a cell breaks the limits that `admits` checks, as shares of the bounds.

        If it meets them, this is the room below the nearest one, as a negative number.
        """
        numbers = {name: self._computed(name, cell) for name in self._known_limits}
        margins = _margins(numbers, self._known_sides)
        return -(sum(margin for margin in margins if margin < 0) or min(margins))

    def _known_merit(self, name: str, cell: Cell) -> float:
        return self._signs[name] * self._computed(name, cell)

    def _computed(self, name: str, cell: Cell) -> float:
        mend = "it must give a finite number for every cell, so mend it or narrow the space"
        try:
            given = self.known[name](cell)
            number = nan if given is None or isinstance(given, str) else float(given)
        except Exception as error:
            raise InputError(f"the metric {name!r} raised {error!r} for {cell}; {mend}") from error
        if not isfinite(number):
            raise InputError(f"the metric {name!r} is {excerpt(given)} for {cell}; {mend}")
        return given if type(given) is int else number


def _margins(metrics: Measured, sides: list[tuple[str, float, int]]) -> tuple[float, ...]:
    """Return them as shares of their bounds, so that limits in different units can be added up."""
    return tuple(
        sign * (_number(metrics, name) - bound) / (abs(bound) or 1) for name, bound, sign in sides
    )


def _number(metrics: Measured, name: str) -> float:
    metric = metrics.get(name)
    return nan if metric is None or isinstance(metric, str) else float(metric)


def _checked_objectives(objectives: Any) -> dict[str, str]:
    if not (is_by_name(objectives) and 1 <= len(objectives) <= MOST_OBJECTIVES):
        raise InputError(
            f"objectives must name one to {MOST_OBJECTIVES} metrics and their directions, as "
            f'{{"loss": "minimize"}} does, not {excerpt(objectives)}'
        )
    return {name: _checked_direction(direction) for name, direction in objectives.items()}


def _checked_direction(direction: Any) -> str:
    spelled = str(direction).replace("ise", "ize")  # British spelling is accepted.
    if spelled not in SIGNS:
        raise unknown("direction", direction, SIGNS)
    return spelled


def _checked_functions(known: Any) -> dict[str, Callable[[Cell], float]]:
    if not (is_by_name(known) and all(map(callable, known.values()))):
        raise InputError(
            'metrics must be functions of a cell by name, as {"params": count_parameters} is, '
            f"not {excerpt(known)}"
        )
    return dict(known)
