"""One of Optuna's parameters as one of ours.

A cell holds a plain number for each parameter, its position on an axis. So Optuna's options may be
any objects, and a planned trial can be stored as JSON.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from math import exp, isfinite, log
from numbers import Real
from typing import Any

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.ranges import Float, Int

Distribution = Any
"""One of Optuna's categorical, integer and float distributions."""
Positions = dict[str, float]
"""A position for each of some parameters, by name."""
Condition = dict[str, list[int]]
"""The positions that each of some earlier parameters must have for a parameter to exist."""

# A range that a user edits holds for many trials. One that the objective computes does not.
_BRIEF_RUN = 4
_BRIEF_RUNS_OF_A_MOVING_RANGE = 2
_MOST_STEPS = 2**32  # A range with more, such as that of a seed, is as good as continuous.
_GRID_TOLERANCE = 1e-6  # This is in steps.


@dataclass(frozen=True)
class Axis(ABC):
    """Turns the values of a parameter into positions, and back."""

    distribution: Distribution

    @property
    @abstractmethod
    def ends(self) -> tuple[float, float]:
        """The lowest and the highest position."""

    @property
    def whole_positions(self) -> range | None:
        """All positions, or None if they are not whole numbers."""
        low, high = self.ends
        return range(low, int(high) + 1) if isinstance(low, int) else None

    @abstractmethod
    def position(self, value: Any, distribution: Distribution) -> float | None:
        """Return where a value from that distribution lies, or None if it is off the axis."""

    @abstractmethod
    def value(self, position: float, distribution: Distribution) -> Any:
        """Return the value that a position stands for, in a distribution that the axis `serves`."""

    def serves(self, distribution: Distribution) -> bool:
        """Return whether every position stands for a value of that distribution."""
        return bool(distribution == self.distribution)

    def holds(self, position: float) -> bool:
        """Return whether a position, which may have been planned on another axis, is on this."""
        low, high = self.ends
        return isinstance(position, type(low)) and low <= position <= high

    def parameter(self, when: Condition | None) -> Choice | Float | Int:
        """Return the parameter of a `ParameterSpace` whose values are the positions."""
        kind: Any = Int if self.whole_positions else Float
        return kind(*self.ends, log=self.distribution.log, when=when)


class OptionAxis(Axis):
    """The axis of a categorical parameter. Options that are all numbers lie in order of size."""

    @cached_property
    def _is_ordered(self) -> bool:
        return all(map(_is_number, self.distribution.choices))

    @cached_property
    def _indices(self) -> list[int]:
        """Optuna's index of each position's option. To Optuna, 1 and True are one option."""
        options = self.distribution.choices
        indices = {int(self.distribution.to_internal_repr(option)) for option in options}
        return sorted(indices, key=options.__getitem__ if self._is_ordered else int)

    @property
    def ends(self) -> tuple[int, int]:
        return 0, len(self._indices) - 1

    def position(self, value: Any, distribution: Distribution) -> int | None:
        try:
            return self._indices.index(self.distribution.to_internal_repr(value))
        except ValueError:
            return None

    def value(self, position: float, distribution: Distribution) -> Any:
        return self.distribution.choices[self._indices[int(position)]]

    def parameter(self, when: Condition | None) -> Choice:
        return Choice(list(range(len(self._indices))), ordered=self._is_ordered, when=when)


class NumberAxis(Axis):
    """The axis of a range without steps, or of every whole number. Its values are positions."""

    @property
    def ends(self) -> tuple[float, float]:
        return self.distribution.low, self.distribution.high

    def position(self, value: Any, distribution: Distribution) -> float | None:
        low, high = self.ends
        return type(low)(value) if _is_number(value) and low <= value <= high else None

    def value(self, position: float, distribution: Distribution) -> float:
        return position


class StepAxis(Axis):
    """The axis of a stepped range. A position counts steps, which keeps rounding out of cells."""

    @property
    def ends(self) -> tuple[int, int]:
        return 0, round((self.distribution.high - self.distribution.low) / self.distribution.step)

    def position(self, value: Any, distribution: Distribution) -> int | None:
        if not _is_number(value):
            return None
        steps = (value - self.distribution.low) / self.distribution.step
        nearest: int = round(steps)
        return nearest if abs(steps - nearest) < _GRID_TOLERANCE and self.holds(nearest) else None

    def value(self, position: float, distribution: Distribution) -> Any:
        return min(distribution.low + position * distribution.step, distribution.high)


class ShareAxis(Axis):
    """The axis of a range that differs from trial to trial. A position is a share of that range."""

    @property
    def ends(self) -> tuple[float, float]:
        return 0.0, 1.0

    def serves(self, distribution: Distribution) -> bool:
        return isinstance(distribution, FloatDistribution | IntDistribution)

    def position(self, value: Any, distribution: Distribution) -> float | None:
        if not self.serves(distribution):
            return None
        # Optuna stores a float, which may lie just past the end of a huge range of integers.
        if not float(distribution.low) <= float(value) <= float(distribution.high):
            return None
        start, end = _span(distribution)
        return ((log(value) if distribution.log else value) - start) / (end - start or 1)

    def value(self, position: float, distribution: Distribution) -> Any:
        start, end = _span(distribution)
        scaled = start + position * (end - start)
        value = exp(scaled) if distribution.log else scaled
        low, step = distribution.low, distribution.step
        if step is not None:
            value = low + round((value - low) / step) * step
        return min(max(value, low), distribution.high)

    def parameter(self, when: Condition | None) -> Float:
        return Float(0.0, 1.0, when=when)


def axis_for(distributions: Sequence[Distribution]) -> Axis:
    """Return the axis of a parameter that has had those distributions, in that order."""
    latest = distributions[-1]
    if isinstance(latest, CategoricalDistribution):
        return OptionAxis(latest)
    runs = [len(list(run)) for _, run in groupby(distributions)]
    if sum(length <= _BRIEF_RUN for length in runs[:-1]) >= _BRIEF_RUNS_OF_A_MOVING_RANGE:
        # The first distribution never changes, so the axis stays equal to itself as trials come.
        return ShareAxis(distributions[0])
    if latest.step and (latest.high - latest.low) / latest.step > _MOST_STEPS:
        return ShareAxis(latest)
    plain_step = 1 if isinstance(latest, IntDistribution) else None
    return NumberAxis(latest) if latest.step == plain_step else StepAxis(latest)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and isfinite(value)


def _span(distribution: Distribution) -> tuple[float, float]:
    """Return a range's ends on its scale, half a step wider so that each value has a full share."""
    margin = (distribution.step or 0) / 2
    start, end = distribution.low - margin, distribution.high + margin
    return (log(start), log(end)) if distribution.log else (start, end)
