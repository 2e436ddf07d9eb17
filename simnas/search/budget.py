"""What a search may spend, and what it has spent."""

from dataclasses import dataclass, field
from math import inf


@dataclass(frozen=True)
class Budget:
    """A limit on training time, on the number of trainings, on their steps, or on several."""

    seconds: float | None = None
    queries: int | None = None
    steps: int | None = None

    def share_spent(self, queries: int, seconds: float, steps: int = 0) -> float:
        """Return how much of the budget those totals use. From 1 on, no training may start."""
        share = 0.0
        if self.queries is not None:
            share = queries / self.queries if self.queries else inf
        if self.seconds is not None:
            of_seconds = seconds / self.seconds if self.seconds else inf
            share = of_seconds if of_seconds > share else share  # `max` would double the time.
        if self.steps:
            share = max(share, steps / self.steps)
        return share

    def __str__(self) -> str:
        # Stored runs lie in a folder that is named after this text, so it must not change.
        if self.queries:
            return f"{self.queries:,} queries"
        if self.steps:
            return f"{self.steps:,} steps"
        return f"{self.seconds:,.10g} s of training"


@dataclass
class Account:
    """What has been spent of a budget."""

    budget: Budget
    queries: int = 0
    seconds: float = 0.0
    steps: int = 0
    share_spent: float = field(init=False)
    """The methods keep this up to date, as it is read several times for each training."""

    def __post_init__(self) -> None:
        self.share_spent = self.budget.share_spent(self.queries, self.seconds, self.steps)

    def pay(self, seconds: float | None, queries: int = 1, steps: int = 0) -> None:
        self.queries += queries
        self.seconds += seconds or 0
        self.steps += steps
        self.share_spent = self.budget.share_spent(self.queries, self.seconds, self.steps)
