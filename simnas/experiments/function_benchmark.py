"""A benchmark that calls a user's function, so that `compare` works on spaces with ranges."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from math import isfinite, nan
from numbers import Real
from typing import Any, Self

import numpy as np

from simnas.benchmarks.base import SCORE_COLUMNS, VALID, Benchmark, Source
from simnas.search.executors.objective_call import Objective, ObjectiveCall
from simnas.spaces import get_space
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats
from simnas.support.definitions import Definitions
from simnas.support.errors import InputError, excerpt, unknown
from simnas.support.fingerprints import fingerprint
from simnas.support.users_code import plain_text

_log = logging.getLogger("simnas")

_DIRECTIONS = ("minimize", "maximize")


class FunctionBenchmark(Benchmark):
    """A function on any space, as a benchmark. A run calls it once for each cell that it trains.

    Args:
        space: The cells that the function takes.
        objective: A function from a cell to a number. An exception or NaN is a failed training.
        direction: Whether searches "minimize" or "maximize" that number.
        optimum: The best value that there is. With it, methods are judged by their regret.
        tolerance: The regret below which differences no longer matter.
        source: Where the values come from, in the report's words. By default, the function's name.
    """

    def __init__(
        self,
        space: Space | str,
        objective: Objective,
        *,
        direction: str,
        optimum: float | None = None,
        tolerance: float = 1e-6,
        source: str | None = None,
    ) -> None:
        if isinstance(space, Mapping):
            raise InputError("the space is a dict; wrap it in ParameterSpace(...)")
        if not callable(objective):
            raise InputError(f"the objective is a function of a cell, not {excerpt(objective)}")
        if direction not in _DIRECTIONS:
            raise unknown("direction", direction, _DIRECTIONS)
        if not (optimum is None or _is_finite(optimum)):
            raise InputError(f"the optimum is a finite number or None, not {excerpt(optimum)}")
        if not (_is_finite(tolerance) and tolerance > 0):
            raise InputError(f"the tolerance is a number above 0, not {excerpt(tolerance)}")
        self._objective = objective
        self._name = str(plain_text(getattr(objective, "func", objective)))
        self._values: dict[Cell, float] = {}
        self._has_failed = False
        described = Source(
            source or f"the function {self._name}",
            fingerprint(objective),
            has_test=False,
            has_seconds=False,
            objective="value",
            direction=direction,
            optimum=None if optimum is None else float(optimum),
            tolerance=float(tolerance),
        )
        super().__init__(get_space(space), described)

    @property
    def name(self) -> str:
        return self._name

    @property
    def results_identity(self) -> str:
        # The source's digest changes with a comment, and in a notebook with every run.
        return repr(Definitions(self._objective).digests)

    def seeded(self, seed: int | None, stream: int = 1) -> Self:
        twin = super().seeded(seed, stream)
        twin._values, twin._has_failed = {}, False
        return twin

    def stand_in(self) -> Self:
        twin = self.seeded(0)
        twin.source = replace(self.source, optimum=None)
        twin._objective = lambda _: twin._rng.random()
        return twin

    def means(self, cells: Sequence[Cell]) -> Floats:
        """Return the values that the cells had, since a second call might cost a training."""
        scores = np.full((len(cells), SCORE_COLUMNS), nan)
        for row, cell in zip(scores, cells, strict=True):
            if cell not in self._values:
                self._values[cell] = self._call(cell)
            row[VALID] = self._values[cell]
        return scores

    def _draw(self, cells: Sequence[Cell]) -> Floats:
        return self.means(cells)

    def _call(self, cell: Cell) -> float:
        outcome = ObjectiveCall(cell).run(self._objective)
        if outcome.value is not None:
            self._check_optimum(outcome.value)
            return outcome.value
        if not self._has_failed:
            self._has_failed = True
            _warn_once(f"A call of {self._name} counts as a failed training: {outcome.error}")
        return nan

    def _check_optimum(self, value: float) -> None:
        source = self.source
        if source.optimum is not None and source.sign * (value - source.optimum) > source.tolerance:
            _warn_once(
                f"{self._name} did better than its optimum of {source.optimum:g}, so the mean "
                "regret is counted from the best value found"
            )


@cache
def _warn_once(message: str) -> None:
    _log.warning("%s", message)


def _is_finite(number: Any) -> bool:
    return isinstance(number, Real) and isfinite(number)
