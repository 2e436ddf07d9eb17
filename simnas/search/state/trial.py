"""A trial: one cell that a search asked for, and what came of training it."""

from dataclasses import dataclass, field
from typing import Any

from simnas.search.results.reading import SECONDS

# The errors of trials that failed without an exception.
NOT_FINITE = "its value was not finite"
NO_VALUE = "the objective returned None"
NO_REASON = "failed"


@dataclass(eq=False)
class Trial:
    """One training in a `Search`, which fills in its value or its error when it ends."""

    number: int | None
    """Its place among the asks, from 0. A result from earlier work has none."""
    cell: Any
    """The cell to train."""
    value: float | None = None
    """The objective's value, or None if the trial is not complete."""
    seconds: float | None = None
    """How long the training took, if that is known."""
    error: str | None = None
    """Why it failed, if it did."""
    search_id: str = field(default="", repr=False)
    """Lets a search recognise its trial in a copy that comes back from another process."""
    traceback: str | None = field(default=None, repr=False)
    """Where the exception that failed it was raised, as Python prints that."""
    retries: int = field(default=0, repr=False)
    """How often it has been made pending again after a failure."""
    metrics: dict[str, Any] = field(default_factory=dict, repr=False)
    """All that it was told, by name. A stopped trial has its last report's, less the objective."""
    curve: list[tuple[int, float]] = field(default_factory=list, repr=False)
    """The (step, value) of each report. A value that was not finite is NaN."""
    estimate: float | None = field(default=None, repr=False)
    """For a stopped trial, the value with which the stopper expected it to end."""
    started: float | None = field(default=None, repr=False)
    """When its latest training was handed out, in seconds since 1970."""
    ended: float | None = field(default=None, repr=False)
    """When it ended, in seconds since 1970."""
    worker: str | None = field(default=None, repr=False)
    """Who trains it. Whoever hands it on may change this and `started`, which its end stores."""

    def numbers(self, objective_name: str) -> dict[str, Any]:
        """Return its metrics with its time among them, and its value under that name."""
        return self.metrics | {SECONDS: self.seconds, objective_name: self.value}

    @property
    def state(self) -> str:
        """The trial is "pending", "complete", "stopped" or "failed"."""
        if self.error:
            return "failed"
        if self.estimate is not None:
            return "stopped"
        return "pending" if self.value is None else "complete"
