"""A search's trials: what was asked for, and what came of it."""

from dataclasses import dataclass, field
from math import isfinite
from typing import Any

from simnas.spaces.base import Cell
from simnas.support.errors import InputError, excerpt


@dataclass(eq=False)
class Trial:
    number: int | None
    """Counts the asks from 0. A result from earlier work has none."""
    cell: Cell
    value: float | None = None
    seconds: float | None = None
    error: str | None = None
    """Why it failed."""
    search_id: str = field(default="", repr=False)

    @property
    def state(self) -> str:
        """One of "pending", "complete" and "failed"."""
        return "failed" if self.error else "pending" if self.value is None else "complete"


def checked_value(value: Any) -> float | None:
    """None for one that is not finite."""
    number = _number("a value", value)
    return number if isfinite(number) else None


def checked_seconds(seconds: Any) -> float | None:
    if seconds is None:
        return None
    if not (isfinite(number := _number("seconds", seconds)) and number >= 0):
        raise InputError(f"seconds must be finite and 0 or more, not {seconds}")
    return number


def _number(what: str, value: Any) -> float:
    try:
        if not isinstance(value, str | bytes):
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{what} must be one number, not the {type(value).__name__} {excerpt(value)}")
