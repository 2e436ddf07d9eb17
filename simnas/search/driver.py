"""The loop that spends a budget on trainings. `Search.run` and the benchmark runner both use it."""

from dataclasses import dataclass
from math import inf
from typing import Protocol, TypeVar

from simnas.algorithms.base import Exhausted
from simnas.algorithms.result import Result

Ticket = TypeVar("Ticket")


@dataclass(frozen=True)
class Budget:
    """A limit on training time, on the number of trainings, or on both."""

    seconds: float | None = None
    queries: int | None = None

    def share_spent(self, queries: int, seconds: float) -> float:
        """Return how much of the budget those totals use. From 1 on, no training may start."""
        return max(_share(queries, self.queries), _share(seconds, self.seconds))

    def __str__(self) -> str:
        # Stored runs lie in a folder that is named after this text, so it must not change.
        if self.queries:
            return f"{self.queries:,} queries"
        return f"{self.seconds:,.10g} s of training"


def _share(spent: float, limit: float | None) -> float:
    """Return the share of one limit that is used. A limit of 0 is used up from the start."""
    if limit is None:
        return 0.0
    return spent / limit if limit else inf


class Account:
    """Keeps count of what has been spent of a budget."""

    def __init__(self, budget: Budget, queries: int = 0, seconds: float = 0.0) -> None:
        self.budget = budget
        self.queries, self.seconds = queries, seconds
        self.share_spent = budget.share_spent(queries, seconds)

    def pay(self, seconds: float | None, queries: int = 1) -> None:
        """Count trainings and their time. A time that is not known costs nothing."""
        self.queries += queries
        self.seconds += seconds or 0
        self.share_spent = self.budget.share_spent(self.queries, self.seconds)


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
