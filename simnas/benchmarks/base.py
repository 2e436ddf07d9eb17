"""What every source of scores offers."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isnan, nan
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple, Self

import numpy as np

from simnas.benchmarks.noise import noise_generator
from simnas.spaces.base import Cell, Space
from simnas.support.arrays import Floats, Ints
from simnas.support.errors import InputError
from simnas.support.files import expanded

# These are the columns of an array of scores.
SCORE_COLUMNS = 3
VALID, TEST, SECONDS = range(SCORE_COLUMNS)
Row = tuple[float, float, float]


class _Triple(NamedTuple):
    valid: float
    test: float | None
    seconds: float | None


class Score(_Triple):
    """The outcome of one training, which unpacks to valid, test and seconds.

    `valid` is the objective in its own unit, or NaN if the training failed. Accuracies of built-in
    benchmarks are fractions. What the source lacks is None.
    """

    metrics: Mapping[str, float] = MappingProxyType({})
    """All that a table says of the same training, by the names of its columns."""

    @property
    def value(self) -> float:
        """Another name for `valid`, which suits an objective such as a latency."""
        return self.valid

    @classmethod
    def of(cls, valid: float, test: float, seconds: float) -> "Score":
        """Return the score of one row of an array of scores, in which NaN means unknown."""
        known = (valid, None if isnan(test) else test, None if isnan(seconds) else seconds)
        return tuple.__new__(cls, known)  # This takes a third of the time of `cls(...)`.


@dataclass(frozen=True)
class Source:
    """A source says where scores come from, and which of them there are."""

    label: str
    digest: str
    """This identifies the scores, so that results from different sources never mix."""
    builtin: bool = False
    """If so, the scores are simulated."""
    has_valid: bool = True
    """If not, a score's `valid` repeats its `test`, and searches select on test accuracy."""
    has_test: bool = True
    has_seconds: bool = True
    warning: str = ""
    """This is shown each time that the source is loaded."""
    objective: str = "accuracy"
    """The name of the metric that a score's `valid` holds, and that searches work on."""
    direction: str = "maximize"
    """Whether searches "maximize" or "minimize" that metric."""
    reading: str = ""
    """A sentence on how a table was understood, such as which of its columns are choices."""
    optimum: float | None = None
    """The best value that there is, if regret is to be counted from it."""
    tolerance: float = 0.0
    """The regret below which differences no longer matter."""
    further: tuple[tuple[str, str], ...] = ()
    """The name and the direction of each objective after the first."""
    bounds: tuple[tuple[str, float | None, float | None], ...] = ()
    """The name, the lowest value and the highest value of each metric that has a limit."""

    def __post_init__(self) -> None:
        # The cache's JSON gives lists, which could not be hashed.
        object.__setattr__(self, "further", tuple(map(tuple, self.further)))
        object.__setattr__(self, "bounds", tuple(map(tuple, self.bounds)))

    @property
    def objectives(self) -> dict[str, str]:
        """The direction of each objective, as `Search` takes them."""
        return {self.objective: self.direction, **dict(self.further)}

    @property
    def limits(self) -> dict[str, tuple[float | None, float | None]]:
        """The limits, as `Search` takes them."""
        return {name: (low, high) for name, low, high in self.bounds}

    @property
    def has_criteria(self) -> bool:
        """Whether a training is judged by more than one number."""
        return bool(self.further or self.bounds)

    @property
    def sign(self) -> int:
        """The factor that turns a value into a merit, of which higher is better."""
        return 1 if self.direction == "maximize" else -1

    def __str__(self) -> str:
        return self.label


class Benchmark(ABC):
    """A benchmark looks up or predicts what training a cell would give.

    A subclass supplies `means` and `_draw`. It may override `query` with a quicker equivalent.
    """

    file: Path | None = None
    """The user's file that the scores were read from, if there is one."""

    def __init__(self, space: Space, source: Source) -> None:
        self.space, self.source = space, source
        self.noise_free = False
        self._noise_seed: tuple[int, int] | None = None

    @cached_property
    def _rng(self) -> np.random.Generator:
        """The generator of the noise. A table without repeats never needs one."""
        return noise_generator(self._noise_seed)

    @property
    def name(self) -> str:
        """A short name, which a comparison uses if it is given no other."""
        return self.space.name

    @property
    def direction(self) -> str:
        """The direction that a `Search` of these scores takes, unless it is given one."""
        return self.source.direction

    @property
    def results_identity(self) -> str:
        """What a journal knows these scores by, so that it takes no others."""
        return f"{self.source.digest} {self.source.objective} {self.noise_free}"

    @property
    def cell_count(self) -> int | None:
        """The number of cells that `ranks` counts among, or None if there are no ranks."""
        return None

    def ranks(self, cells: Sequence[Cell]) -> Floats:
        """Return each cell's rank by its mean, with 1 for the optimum, or NaN if it is unknown.

        Cells with equal means share the best of their ranks, and those that always fail are last.
        With limits, only the cells within them count, and all others are last.
        """
        return np.full(len(cells), np.nan)

    def true_front(self) -> Floats:
        """Return a row of mean objectives for each cell that no other beats in all of them.

        It is empty unless this is a table with several objectives.
        """
        return np.empty((0, len(self.source.objectives)))

    def missed_share(self, cells: Sequence[Cell]) -> float:
        """Return the share of the true front's hypervolume that those cells' means miss, or NaN.

        Each objective counts as a percentile of the cells that are within the limits.
        """
        return np.nan

    def seeded(self, seed: int | None, stream: int = 1) -> Self:
        """Return a benchmark with the same scores and a noise generator of its own.

        Stream 0 of a seed belongs to the search, so the noise is independent of its choices.
        """
        twin = object.__new__(type(self))  # `copy.copy` would take as long as ten queries.
        vars(twin).update(vars(self))
        vars(twin).pop("_rng", None)
        twin._noise_seed = None if seed is None else (seed, stream)
        return twin

    def stand_in(self) -> Self:
        """Return what to rehearse a search on: itself, unless its queries may be dear."""
        return self

    def query(self, cell: Cell) -> Score:
        """Return the score of one training of `cell`. Each call draws its noise anew."""
        return Score.of(*self.query_many([cell])[0].tolist())

    def query_row(self, cell: Cell) -> Row:
        """Return a `query` as a row of `query_many`. A subclass may spare the making of a score."""
        valid, test, seconds = self.query(cell)
        return valid, nan if test is None else test, nan if seconds is None else seconds

    def query_many(self, cells: Sequence[Cell]) -> Floats:
        """Return a row of valid, test and seconds for each cell, with NaN for what is unknown."""
        return self.means(cells) if self.noise_free else self._draw(cells)

    def curve(self, cell: Cell) -> list[Score]:
        """Return the score after each step of one training of `cell`."""
        return [self.query(cell)]

    def curve_lengths(self) -> Ints:
        """Return the number of steps of each training, or raise `InputError` without curves."""
        raise InputError(
            f"{self.source} has no learning curves, so a budget cannot be in steps; use a table "
            "with a row for each epoch, and name that column with --step (step= in Python)"
        )

    def mean(self, cell: Cell) -> Score:
        """Return the score of `cell` without noise."""
        return Score.of(*self.means([cell])[0].tolist())

    @abstractmethod
    def means(self, cells: Sequence[Cell]) -> Floats:
        """Return the same rows as `query_many`, without noise."""

    @abstractmethod
    def _draw(self, cells: Sequence[Cell]) -> Floats:
        """Return the same rows as `query_many`, always with noise."""

    def sample_cells(self, count: int, rng: np.random.Generator) -> list[Cell]:
        """Return up to `count` distinct random cells that have a score."""
        return list(dict.fromkeys(self.space.sample(rng) for _ in range(count)))

    def require_whole_space(self) -> None:  # noqa: B027 (a model answers for every cell)
        """Raise `InputError` if a search could ask for a cell that has no score."""

    def __repr__(self) -> str:
        return f"<benchmark: {self.source}>"


def as_loaded(benchmark: Benchmark, data: object, seed: int | None, noise_free: bool) -> Benchmark:
    """Finish a benchmark that a user's call has opened from `data`, and show its warning."""
    if benchmark.source.warning:
        warnings.warn(benchmark.source.warning, stacklevel=3)
    benchmark.noise_free = noise_free
    benchmark.file = expanded(data) if isinstance(data, str | PathLike) else None
    return benchmark.seeded(seed)
