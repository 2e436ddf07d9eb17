"""One seeded search on a benchmark. Only this side of the protocol sees unpaid scores."""

from math import nan
from time import perf_counter, thread_time
from typing import NamedTuple

import msgspec
import numpy as np

from simnas.algorithms.base import Algorithm, Exhausted
from simnas.algorithms.catalogue import for_budget, make_algorithm
from simnas.algorithms.surrogate_assisted import SurrogateAssisted
from simnas.benchmarks.base import SECONDS, TEST, VALID, Benchmark
from simnas.experiments.configurations import Configuration, has_predictor
from simnas.experiments.studies.paper import Budget
from simnas.spaces.base import Cell
from simnas.support.correlations import correlations

CHECKPOINTS = 40  # evenly spread over the budget


class Incumbent(NamedTuple):
    """A cell that was the best so far when its training finished."""

    queries: int
    seconds: float
    valid: float
    test: float


class Checkpoint(NamedTuple):
    """How well the predictions then correlated with the benchmark."""

    queries: int
    seconds: float
    pearson: float
    spearman: float
    kendall: float


class Run(msgspec.Struct, array_like=True, gc=False):
    """Missing numbers are NaN. `queries` and `seconds` include the query that crossed the limit."""

    seed: int
    queries: int
    seconds: float
    cpu_seconds: float
    fallback_share: float
    architecture: str
    incumbents: list[Incumbent]
    checkpoints: list[Checkpoint]

    @property
    def valid(self) -> float:
        return self.incumbents[-1].valid if self.incumbents else nan

    @property
    def test(self) -> float:
        return self.incumbents[-1].test if self.incumbents else nan

    @property
    def kendall(self) -> float:
        return self.checkpoints[-1].kendall if self.checkpoints else nan


class Examiner:
    """Scores predictions against one free query of each cell, with noise of its own."""

    def __init__(self, benchmark: Benchmark, seed: int) -> None:
        self._benchmark, self._seed = benchmark, seed
        self._truth: dict[Cell, float] = {}
        self.checkpoints: list[Checkpoint] = []

    def examine(self, algorithm: Algorithm, queries: int, seconds: float) -> None:
        predictions = algorithm.predictions()
        if not predictions and not self.checkpoints:
            return
        if not self.checkpoints:
            self._benchmark = self._benchmark.seeded(self._seed, stream=2)
        if unseen := [cell for cell in predictions if cell not in self._truth]:
            values = self._benchmark.query_many(unseen)[:, VALID].tolist()
            self._truth.update(zip(unseen, values, strict=True))
        truth = np.array([self._truth[cell] for cell in predictions])
        scores = correlations(np.array(list(predictions.values())), truth)
        self.checkpoints.append(Checkpoint(queries, seconds, *scores))


def _note_recalls(algorithm: Algorithm) -> list[Cell]:
    """Return a list that gets each known cell that the algorithm asks for again."""
    recalled: list[Cell] = []
    recall = algorithm.recall

    def noting(cell: Cell) -> float:
        recalled.append(cell)
        return recall(cell)

    algorithm.recall = noting  # type: ignore[method-assign]
    return recalled


def run_search(
    benchmark: Benchmark, configuration: Configuration, budget: Budget, seed: int
) -> Run:
    """Default configurations are examined along the way, and the others only at the end."""
    space, examiner = benchmark.space, Examiner(benchmark, seed)
    benchmark = benchmark.seeded(seed)
    settings = for_budget(
        configuration.algorithm, configuration.settings(space.name), bool(budget.seconds)
    )
    checkpoints = CHECKPOINTS * (
        configuration.is_default and has_predictor(configuration.algorithm)
    )
    best: list[tuple[Cell, int, float, float]] = []
    queries, seconds, examined, unfinished = 0, 0.0, 0, None

    # The CPU's clock is slow to read. So the search's share of its time is taken by the wall's.
    cpu_start, start, outside = thread_time(), perf_counter(), 0.0
    algorithm = make_algorithm(configuration.algorithm, space, seed, settings)
    recalled = _note_recalls(algorithm) if configuration.pays_repeats else []
    while True:
        try:
            cell = algorithm.propose()  # brings the predictions up to date, too
        except Exhausted:
            break
        if recalled:
            queries += len(recalled)
            seconds += float(np.nansum(benchmark.means(recalled)[:, SECONDS]))
            recalled.clear()
        if (spent := budget.share_spent(queries, seconds)) >= 1:
            break

        outside -= perf_counter()
        if int(spent * checkpoints) > examined:
            examined = int(spent * checkpoints)
            examiner.examine(algorithm, queries, seconds)
        valid, _, cost = benchmark.query(cell)
        outside += perf_counter()

        if budget.share_spent(queries, seconds + (cost or 0)) > 1:
            unfinished = cost  # paid for, but its result comes too late
            break
        queries, seconds = queries + 1, seconds + (cost or 0)
        if not best or valid > best[-1][3]:
            best.append((cell, queries, seconds, valid))
        algorithm.observe(cell, valid, cost)
    cpu_seconds = (thread_time() - cpu_start) * (1 - outside / (perf_counter() - start))

    examiner.examine(algorithm, queries, seconds)
    tests = benchmark.means([cell for cell, *_ in best])[:, TEST].tolist()
    share = algorithm.fallback_share() if isinstance(algorithm, SurrogateAssisted) else None
    algorithm.close()
    return Run(
        seed=seed,
        queries=queries + (unfinished is not None),
        seconds=seconds + (unfinished or 0) if benchmark.source.has_seconds else nan,
        cpu_seconds=cpu_seconds,
        fallback_share=nan if share is None else share,
        architecture=str(best[-1][0]) if best else "",
        incumbents=[Incumbent(*row[1:], test) for row, test in zip(best, tests, strict=True)],
        checkpoints=examiner.checkpoints,
    )
