"""The loop with which `Search.run` spends a budget on trainings.

A run with workers overlaps its trainings in `parallel_run`, and the benchmark runner has a bare
loop. Both keep the same `Budget` and `Account`.
"""

from dataclasses import dataclass, field
from math import inf
from typing import Protocol, TypeVar

from simnas.algorithms.base import Exhausted
from simnas.algorithms.result import Result

Ticket = TypeVar("Ticket")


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
        self.set_totals(self.queries, self.seconds)

    def set_totals(self, queries: int, seconds: float) -> None:
        self.queries, self.seconds = queries, seconds
        self.share_spent = self.budget.share_spent(queries, seconds, self.steps)

    def pay(self, seconds: float | None, queries: int = 1, steps: int = 0) -> None:
        self.queries += queries
        self.seconds += seconds or 0
        self.steps += steps
        self.share_spent = self.budget.share_spent(self.queries, self.seconds, self.steps)


class Trainings(Protocol[Ticket]):
    """The three steps of a search. A ticket stands for a cell from its `ask` to its `tell`."""

    def ask(self) -> Ticket:
        """Choose the next cell to train, or raise `Exhausted` to end the search."""

    def train(self, ticket: Ticket) -> Result:
        """Train that cell."""

    def tell(self, ticket: Ticket, result: Result) -> None:
        """Take in the result. It has been paid for, which may have overdrawn the account."""


def drive(trainings: Trainings[Ticket], account: Account) -> None:
    """Start one training after another for as long as any of the budget is left.

    A training's time is known only when it ends, so the last one may cross a limit in seconds.
    It is paid for in full. Whether its result still counts is for `tell` to decide.
    """
    while account.share_spent < 1:
        try:
            ticket = trainings.ask()
        except Exhausted:
            return
        result = trainings.train(ticket)
        account.pay(result.seconds)
        trainings.tell(ticket, result)
