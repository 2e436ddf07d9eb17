"""What one training came to, in the form in which drivers and algorithms pass it on."""

from math import inf, isfinite
from typing import NamedTuple

FAILED = -inf
"""The merit of a training that failed. It ranks below every other."""
_OVER_A_LIMIT = -1e100  # This lies below any real merit, and its square is still finite.
_MOST_VIOLATION = 1e30


class Result(NamedTuple):
    merit: float
    """The objective's value, with the sign that makes higher better, or else `FAILED`."""
    seconds: float | None = None
    """How long the training took, if that is known."""
    step: int | None = None
    """The step at which the training was stopped early, or None if it was not.

    The merit of a stopped training is only an estimate of what it would have ended with.
    """
    others: tuple[float, ...] = ()
    """The merits of any further objectives."""
    margins: tuple[float, ...] = ()
    """How far the result is within each limit. A negative margin breaks its limit."""
    deviation: float = 0.0
    """The standard deviation of a merit that is only an estimate, if that is known."""

    @classmethod
    def of(cls, merit: float, seconds: float | None = None, step: int | None = None) -> "Result":
        """Make a result in which any merit that is not finite counts as a failure."""
        fields = (merit if isfinite(merit) else FAILED, seconds, step, (), (), 0.0)
        return tuple.__new__(cls, fields)  # This takes half the time of `cls(...)`.

    @property
    def numbers(self) -> tuple[float, ...]:
        """All merits, and then all margins. Higher is better in each."""
        return (self.merit, *self.others, *self.margins)

    @property
    def violation(self) -> float:
        """The sum of what it breaks its limits by. It is 0 within them."""
        return -sum(margin for margin in self.margins if margin < 0)

    @property
    def standing(self) -> float:
        """The merit within the limits. Over them it is below every merit, by its violation."""
        if not self.margins or self.failed or not self.violation:
            return self.merit
        return _OVER_A_LIMIT * (1 + min(self.violation, _MOST_VIOLATION))

    @property
    def failed(self) -> bool:
        return self.merit == FAILED
