"""What ends a run beside its budget: a deadline, a target, or patience."""

from datetime import timedelta
from math import inf, isfinite
from numbers import Integral, Real
from typing import Any, NamedTuple

from simnas.search.state.history import History
from simnas.support.errors import InputError, excerpt

ENDINGS = {
    "budget": "the budget is spent",
    "deadline": "the deadline has passed",
    "target": "the target is reached",
    "patience": "the latest trials brought no gain",
    "space": "no cell is left to try",
    "sigterm": "it got SIGTERM",
}
"""Each thing that can end a run, with the words for it."""


class Goals(NamedTuple):
    deadline: float = inf
    """Seconds on the wall clock, from the run's start."""
    target: float | None = None
    patience: int | None = None

    @classmethod
    def checked(cls, deadline: Any, target: Any, patience: Any) -> "Goals":
        if isinstance(deadline, timedelta):
            deadline = deadline.total_seconds()
        if not (deadline is None or (isinstance(deadline, Real) and float(deadline) >= 0)):
            raise InputError(f"deadline must be seconds from now, not {excerpt(deadline)}")
        if not (target is None or (isinstance(target, Real) and isfinite(target))):
            raise InputError(f"target must be a value of the objective, not {excerpt(target)}")
        if not (patience is None or (isinstance(patience, Integral) and int(patience) >= 1)):
            raise InputError(f"patience must be a whole number from 1, not {excerpt(patience)}")
        return cls(
            inf if deadline is None else float(deadline),
            None if target is None else float(target),
            None if patience is None else int(patience),
        )

    def reached(self, history: History) -> str | None:
        """Return "target" or "patience" if the trials that have ended say to start no more."""
        if self.target is not None:
            best = history.best
            if best is not None and history.merit(best) >= history.sign * self.target:
                return "target"
        if self.patience is not None and _trials_without_gain(history) >= self.patience:
            return "patience"
        return None


def _trials_without_gain(history: History) -> int:
    """Count the ended trials after the last that beat the best, or that joined the front."""
    firsts: dict[tuple[float, ...], int] = {}
    for trial in history.front:  # Of trials that tie, the first stands first.
        merits = history.criteria.merits(history.numbers(trial))
        firsts.setdefault(merits, -1 if trial.number is None else trial.number)
    last_gain = max(firsts.values(), default=-1)
    return sum((trial.number or 0) > last_gain for trial in history.finished)
