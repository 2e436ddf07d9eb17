"""`Float` and `Int`: ranges of numbers, on a linear or a logarithmic scale, or in steps."""

import math
from abc import abstractmethod
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from simnas.spaces.base import Gene
from simnas.spaces.parameters.parameter import INACTIVE, Entry, Scalar, When
from simnas.support.arrays import Floats, Ints
from simnas.support.errors import InputError, excerpt

_CONTINUOUS_STEPS = 2**30
_SHORTEST_MOVES_IN_A_RANGE = 256
_MOST_STEPS = 2**40  # With more, a vector's number could not tell neighbouring values apart.
_STEP_TOLERANCE = 1e-6  # A value within this share of a step is taken for rounded, as 0.1 * 3 is.
_ROUNDING_ULPS = 4  # Working a value out may be off by so many gaps between neighbouring floats.


class Range(Scalar):
    """What `Float` and `Int` share."""

    def __init__(self, low: Any, high: Any, log: bool, step: Any, when: When) -> None:
        self.low, self.high, self.log, self.step, self.when = low, high, bool(log), step, when
        if low > high:
            raise InputError(f"{self!r} has its ends the wrong way round; give the lower one first")
        if log and low <= 0:
            raise InputError(f"{self!r} needs a lower end above 0, as its scale is logarithmic")
        if step is not None and step <= 0:
            raise InputError(f"{self!r} needs a step above 0")
        self._origin = math.log(low) if log else low
        self._span = (math.log(high) if log else high) - self._origin
        if not math.isfinite(self._span):
            raise InputError(f"{self!r} is too wide; bring its ends closer")
        super().__init__(self._steps() + 1)

    @abstractmethod
    def _steps(self) -> int:
        """Return the number of steps from end to end, or refuse a step that does not fit."""

    def position(self, value: float) -> float:
        return ((math.log(value) if self.log else value) - self._origin) / (self._span or 1)

    def _check_steps(self, steps: float, is_whole: bool) -> None:
        if steps > _MOST_STEPS:
            raise InputError(f"{self!r} has over {_MOST_STEPS:,} steps; use a Float without step")
        if not is_whole:
            reached = self.low + math.floor(steps) * self.step
            end = reached if isinstance(reached, int) else f"{reached:.15g}"
            raise InputError(f"the steps of {self!r} miss its upper end; end it at {end}")

    def _refusal(self, spelled: Any) -> InputError:
        return InputError(f"{excerpt(spelled)} is not in {self!r}")

    def __repr__(self) -> str:
        has_step = self.step != (1 if isinstance(self, Int) else None)
        log, step = ["log=True"] if self.log else [], [f"step={self.step}"] if has_step else []
        return self._spelled(repr(self.low), repr(self.high), *log, *step)


class Float(Range):
    """A real number from `low` to `high`, both included.

    Args:
        low: The least value.
        high: The greatest value.
        log: Whether equal ratios count as equal distances, as suits a learning rate.
        step: The distance between values. Without it, the range is continuous.
        when: The values of other parameters at which this one is active, as {"name": [values]}.
        default: The value that is used without a search. The cell of all defaults is trained first,
            and trials from before the parameter was added have this value.
    """

    def __init__(
        self,
        low: float,
        high: float,
        *,
        log: bool = False,
        step: float | None = None,
        when: When = None,
        default: Any = ...,
    ) -> None:
        if log and step is not None:
            raise InputError("a Float has either log=True or a step; drop one, or list the values")
        step = None if step is None else _finite(step)
        super().__init__(_finite(low), _finite(high), log, step, when)
        if step is not None:
            self._decimals = max(map(_decimals, (self.low, step)))
        elif self._last:
            self.size = None
            self._shortest_move = max(self._last // _SHORTEST_MOVES_IN_A_RANGE, 1)
        self._set_default(default)

    def _steps(self) -> int:
        if self.step is None:
            # In a very narrow range the steps widen, so that no two picks have the same value.
            steps = _CONTINUOUS_STEPS
            while steps > 1 and self._span / steps < 4 * self._rounding:
                steps //= 2
            return steps if self.low < self.high else 0
        if self.low < self.high and self.step < 4 * self._rounding:
            raise InputError(
                f"floats of that size cannot tell the steps of {self!r} apart; widen the step"
            )
        share = self._span / self.step
        self._check_steps(share, share > _MOST_STEPS or self._is_on_a_step(share))
        return round(share)

    @property
    def _rounding(self) -> float:
        """How far rounding may carry a value, on the range's own scale."""
        ends = (self._origin, self._origin + self._span, 1.0 if self.log else 0.0)
        return _ROUNDING_ULPS * math.ulp(max(map(abs, ends)))

    def _is_on_a_step(self, steps: float) -> bool:
        return abs(steps - round(steps)) <= max(_STEP_TOLERANCE, self._rounding / self.step)

    def entry_of(self, spelled: Any) -> Entry:
        number = float(_read(spelled))
        if self.step is None:
            if self.low <= number <= self.high:
                pick = self._last if number == self.high else self.pick_near(self.position(number))
                return pick, None if self.value_at(pick) == number else number
        else:
            steps = (number - self.low) / self.step
            if -0.5 < steps < self._last + 0.5 and self._is_on_a_step(steps):
                return round(steps), None
        raise self._refusal(spelled)

    def value_at(self, pick: int) -> float:
        if pick in (0, self._last):
            return self.high if pick else self.low
        if self.step is not None:
            return round(self.low + pick * self.step, self._decimals) + 0.0  # This is never -0.0.
        scaled = self._origin + pick / self._last * self._span
        return min(max(math.exp(scaled) if self.log else scaled, self.low), self.high)


class Int(Range):
    """A whole number from `low` to `high`, both included. Its arguments are those of `Float`."""

    def __init__(
        self,
        low: int,
        high: int,
        *,
        log: bool = False,
        step: int = 1,
        when: When = None,
        default: Any = ...,
    ) -> None:
        if log and step != 1:
            raise InputError("an Int has either log=True or a step; drop one, or list the values")
        super().__init__(_whole(low), _whole(high), log, _whole(step), when)
        self.is_drawn_evenly = not log
        self._set_default(default)

    def _steps(self) -> int:
        steps, rest = divmod(self.high - self.low, self.step)
        self._check_steps(steps, rest == 0)
        return steps

    def entry_of(self, spelled: Any) -> Entry:
        number = _read(spelled)
        if math.isfinite(number) and abs(number - round(number)) <= _STEP_TOLERANCE:
            pick, rest = divmod(round(number) - self.low, self.step)
            if 0 <= pick <= self._last and not rest:
                return pick, None
        raise self._refusal(spelled)

    def value_at(self, pick: int) -> int:
        return self.low + pick * self.step

    def positions(self, picks: Ints) -> Floats:
        if not self.log:
            return super().positions(picks)
        values = np.where(picks == INACTIVE, np.nan, picks + float(self.low))
        return np.clip((np.log(values) - self._origin) / (self._span or 1), 0, 1)

    def pick_near(self, position: float) -> int:
        if not self.log:
            return super().pick_near(position)
        return self._pick_rounded(math.exp(self._origin + position * self._span))

    def pick_drawn(self, share: float) -> int:
        if not self.log:
            return super().pick_drawn(share)
        return self._pick_rounded((self.low - 0.5) * self._drawn_ratio**share)

    def _pick_rounded(self, number: float) -> int:
        return min(max(round(number) - self.low, 0), self._last)

    @property
    def _drawn_ratio(self) -> float:
        """The ratio of the greatest to the least number that rounds to a value of the range."""
        return (self.high + 0.5) / (self.low - 0.5)

    def vector(self, entry: Entry, rng: np.random.Generator) -> Floats:
        if not self.log:
            return super().vector(entry, rng)
        unrounded = self.value_at(entry[0]) + rng.uniform(-0.49, 0.49, 1)
        return np.log(unrounded / (self.low - 0.5)) / math.log(self._drawn_ratio)

    def genes(self, name: str) -> list[Gene]:
        """On a logarithmic scale the values' parts are unequal, so the gene is continuous."""
        return [Gene(name)] if self.log else super().genes(name)

    def snapped(self, numbers: Floats) -> Floats:
        if not self.log:
            return super().snapped(numbers)
        values = np.rint(np.exp(self._origin + numbers * self._span))
        return np.clip((np.log(values) - self._origin) / (self._span or 1), 0, 1)


def _read(spelled: Any) -> float:
    """Return the number that is given as itself or as text, or NaN if there is none."""
    if not isinstance(spelled, bool | np.bool_):
        with suppress(ValueError, TypeError, OverflowError):
            number = float(spelled) + 0.0
            is_whole = isinstance(spelled, Integral) or str(spelled).lstrip("-").isdecimal()
            return int(spelled) if is_whole and math.isfinite(number) else number
    return math.nan


def _finite(number: Any) -> float:
    if not (isinstance(number, Real) and math.isfinite(_read(number))):
        raise InputError(f"a range's ends and step are finite numbers, not {excerpt(number)}")
    return float(number) + 0.0


def _whole(number: Any) -> int:
    if not _finite(number).is_integer():
        raise InputError(f"an Int's ends and step are whole numbers, not {number}; use a Float")
    return int(number)


def _decimals(number: float) -> int:
    return -int(Decimal(repr(number)).as_tuple().exponent)
