"""A trial: one cell that a search asked for, and what came of training it."""

from dataclasses import dataclass, field

from simnas.spaces.base import Cell

# The errors of trials that failed without an exception.
NOT_FINITE = "its value was not finite"
NO_VALUE = "the objective returned None"
NO_REASON = "failed"


@dataclass(eq=False)
class Trial:
    """One training in a `Search`, which fills in its value or its error when it ends."""

    number: int | None
    """Its place among the asks, from 0. A result from earlier work has none."""
    cell: Cell
    """The cell to train."""
    value: float | None = None
    """The objective's value, or None if the trial is pending or has failed."""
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

    @property
    def state(self) -> str:
        """The trial is "pending", "complete" or "failed"."""
        if self.error:
            return "failed"
        return "pending" if self.value is None else "complete"
