"""What is stored of one run. The fields are stored by position, so add new ones at the end."""

from math import nan
from typing import NamedTuple

import msgspec


class Incumbent(NamedTuple):
    """The scores of a cell that was the best so far, and what had been spent when it was found."""

    queries: int
    seconds: float
    valid: float
    """The value that the search saw, in the benchmark's own unit."""
    test: float
    mean: float = nan
    """The cell's mean of that value over its repeats."""
    rank: float = nan
    """The cell's place in its table by that mean, with 1 for the optimum."""
    steps: int = 0


class Checkpoint(NamedTuple):
    """How well the algorithm's predictions correlated with the benchmark at one moment."""

    queries: int
    seconds: float
    pearson: float
    spearman: float
    kendall: float


class FrontChange(NamedTuple):
    """What had been spent when a cell joined the run's front, and how good that front was."""

    queries: int
    seconds: float
    steps: int
    missed: float
    """The share of the true front's hypervolume that it missed."""


class FrontCell(NamedTuple):
    text: str
    means: list[float]
    """The cell's mean of each objective over its repeats."""


class Run(msgspec.Struct, array_like=True, gc=False):
    """One seeded search on a benchmark. A number that is missing is NaN."""

    seed: int
    queries: int
    """The queries that it paid for, including the one that crossed a time limit."""
    seconds: float
    """The training time of those queries."""
    cpu_seconds: float
    """The time of the search itself, without the benchmark's."""
    fallback_share: float
    """The share of RG's predictions that were simple averages."""
    architecture: str
    """The text of the best cell."""
    incumbents: list[Incumbent]
    checkpoints: list[Checkpoint]
    steps: int = 0
    """The steps that it paid for, if its budget is in steps."""
    stopped: int = 0
    """How many of its trainings were stopped early."""
    front_changes: list[FrontChange] = []
    """With several objectives, each time that the front grew better."""
    front: list[FrontCell] = []
    """With several objectives, the front that it ended with."""

    @property
    def missed(self) -> float:
        return self.front_changes[-1].missed if self.front_changes else nan

    @property
    def valid(self) -> float:
        return self.incumbents[-1].valid if self.incumbents else nan

    @property
    def test(self) -> float:
        return self.incumbents[-1].test if self.incumbents else nan

    @property
    def mean(self) -> float:
        return self.incumbents[-1].mean if self.incumbents else nan

    @property
    def rank(self) -> float:
        return self.incumbents[-1].rank if self.incumbents else nan

    @property
    def kendall(self) -> float:
        return self.checkpoints[-1].kendall if self.checkpoints else nan
