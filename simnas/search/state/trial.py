"""A trial: everything about one training of one cell."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from simnas.search.results.metrics import Metrics
from simnas.search.results.reading import SECONDS


class Observation(NamedTuple):
    """What a training reported after one step."""

    step: int
    value: float
    """The first objective, or NaN if it was not finite."""
    metrics: Metrics
    """Those that were given at this step."""
    seconds: float | None
    """The training time so far."""


@dataclass
class Attempt:
    """One go at a trial. A trial gets another if it was cut off, or is retried."""

    owner: str | None
    """The name of the lease of the search that handed it out."""
    worker: str | None
    """Who trained it, in words."""
    started: float | None
    ended: float | None = None
    """Both are in seconds since 1970. An attempt that was cut off has no known end."""
    in_run: bool = False
    """Whether `Search.run` trains it, so that other runs may wait for its end."""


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
    traceback: str | None = field(default=None, repr=False)
    """Where the exception that failed it was raised, as Python prints that."""
    metrics: dict[str, Any] = field(default_factory=dict, repr=False)
    """All that it was told, by name. A stopped trial has its reports', less the objective."""
    estimate: float | None = field(default=None, repr=False)
    """For a stopped trial, the value with which the stopper expected it to end."""
    deviation: float | None = field(default=None, repr=False)
    """The standard deviation of that estimate, if the stopper knows it."""
    seed: int = field(default=0, repr=False)
    """A seed for its training, below 2**31. It stays the same over the attempts."""
    step: int = field(default=0, repr=False)
    """The last step that its training has reported, or 0 before the first."""
    observations: list[Observation] = field(default_factory=list, repr=False)
    attempts: list[Attempt] = field(default_factory=list, repr=False)
    owner: str | None = field(default=None, repr=False)
    """The lease under which it is being trained, unless it has ended or was set free."""
    deaths: int = field(default=0, repr=False)
    """How many of its attempts have died since it last reached a new step."""
    retries: int = field(default=0, repr=False)
    """How often it has been made pending again after a failure."""
    is_queued: bool = field(default=False, repr=False)
    """Whether the user enqueued it, or it is the cell of all defaults. It is then never stopped."""
    repeat: int = field(default=0, repr=False)
    """From 1 on, `Search.confirm` has trained its cell again with another seed."""
    search_id: str = field(default="", repr=False)
    """Lets a search recognise its trial in a copy that comes back from another process."""
    search_folder: Path = field(default=Path(), repr=False)
    """The folder that holds those of all the search's trials."""

    @property
    def state(self) -> str:
        """The trial is "pending", "complete", "stopped" or "failed"."""
        if self.error:
            return "failed"
        if self.estimate is not None:
            return "stopped"
        return "pending" if self.value is None else "complete"

    @property
    def curve(self) -> list[tuple[int, float]]:
        """The (step, value) of each report. A value that was not finite is NaN."""
        return [(step, value) for step, value, _, _ in self.observations]

    @property
    def reported(self) -> Metrics:
        """The latest value of each metric that it has reported."""
        return {name: metric for each in self.observations for name, metric in each.metrics.items()}

    @property
    def folder(self) -> Path | None:
        """The place for its checkpoints and logs. A result from earlier work has none."""
        return None if self.number is None else self.search_folder / str(self.number)

    @property
    def started(self) -> float | None:
        """When its latest attempt began, in seconds since 1970."""
        return self.attempts[-1].started if self.attempts else None

    @property
    def ended(self) -> float | None:
        """When it ended, in seconds since 1970."""
        return self.attempts[-1].ended if self.attempts and self.state != "pending" else None

    @property
    def worker(self) -> str | None:
        """Who trains it, or has trained it last."""
        return self.attempts[-1].worker if self.attempts else None

    def numbers(self, objective_name: str) -> dict[str, Any]:
        """Return its metrics with its time among them, and its value under that name."""
        return self.metrics | {SECONDS: self.seconds, objective_name: self.value}
