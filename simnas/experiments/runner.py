"""One seeded search on a benchmark. The runner sees every score; the algorithm only paid ones."""

from collections.abc import Iterable, Iterator
from math import nan
from time import perf_counter, thread_time
from typing import NamedTuple

import numpy as np

from simnas.algorithms.base import Algorithm, Exhausted
from simnas.algorithms.catalogue import Method, make_algorithm, method
from simnas.algorithms.criteria import Criteria
from simnas.algorithms.result import FAILED, Result
from simnas.algorithms.settings import Settings
from simnas.algorithms.surrogate_assisted import SurrogateAssisted
from simnas.benchmarks.base import SECONDS, TEST, VALID, Benchmark
from simnas.experiments.configurations import Configuration
from simnas.experiments.contenders import Contender
from simnas.experiments.examiner import Examiner
from simnas.experiments.found_front import FoundFront
from simnas.experiments.replay import Replay
from simnas.experiments.run_record import Incumbent, Run
from simnas.search.driver import Account, Budget, drive
from simnas.spaces.base import Cell

CHECKPOINTS = 40
"""How often a followed configuration's predictions are examined, evenly over its budget."""


def run_searches(
    benchmark: Benchmark,
    contender: Contender,
    budget: Budget,
    seeds: Iterable[int],
    encoder: str | None = None,
) -> Iterator[Run]:
    """Yield a run for each seed. `encoder` takes the place of CATE's default one."""
    record = method(contender.algorithm)
    settings = contender.settings(benchmark.space, budget, encoder)
    for seed in seeds:
        search = _BenchmarkSearch(benchmark, contender, record, settings, budget, seed)
        drive(search, search.account)
        yield search.finish()


def run_search(
    benchmark: Benchmark, configuration: Configuration, budget: Budget, seed: int
) -> Run:
    """Search the benchmark with that configuration and seed until the budget is spent."""
    return next(run_searches(benchmark, Contender.named(configuration), budget, [seed]))


class _Improvement(NamedTuple):
    cell: Cell
    queries: int
    seconds: float
    steps: int
    merit: float


class _BenchmarkSearch:
    """The driver's three steps, with a look-up in the benchmark in the place of a training.

    The algorithm chooses each cell as soon as it has the last result. That also brings its
    predictions up to date, so they can be examined at any moment, the end of the budget included.
    """

    def __init__(
        self,
        benchmark: Benchmark,
        contender: Contender,
        record: Method,
        settings: Settings,
        budget: Budget,
        seed: int,
    ) -> None:
        configuration = contender.configuration
        self._sign = benchmark.source.sign
        self.account = Account(budget)
        self._seed = seed
        self._benchmark = benchmark.seeded(seed)
        self._examiner = Examiner(benchmark, seed)
        is_followed = configuration.is_followed and record.has_predictor
        self._checkpoints = CHECKPOINTS if is_followed else 0
        self._checkpoints_passed = 0
        self._improvements: list[_Improvement] = []
        self._best_merit = FAILED
        source = benchmark.source
        self._criteria = Criteria(source.objectives, source.limits) if source.has_criteria else None
        self._front = FoundFront(benchmark)

        self._cpu_start, self._wall_start = thread_time(), perf_counter()
        self._seconds_outside = 0.0
        goal = self._criteria.goal() if self._criteria else None
        self._algorithm = make_algorithm(record, benchmark.space, seed, settings, goal)
        self._repeats = _watch_repeats(self._algorithm) if configuration.pays_repeats else []
        self._replay, self._stopped = None, 0
        if budget.steps:
            self._replay = Replay(
                self._benchmark, self._algorithm, contender.stopper, self._criteria
            )
        self._choose_next()

    def ask(self) -> Cell:
        if self._next_cell is None:
            raise Exhausted
        return self._next_cell

    def train(self, cell: Cell) -> Result:
        start = perf_counter()
        checkpoints_due = self._checkpoints and int(self.account.share_spent * self._checkpoints)
        if checkpoints_due > self._checkpoints_passed:
            self._checkpoints_passed = checkpoints_due
            self._examiner.examine(self._algorithm, *self._chosen_at)
        if self._replay:
            # A replay is mostly the stopper's work, so its time counts as the search's own.
            self._seconds_outside += perf_counter() - start
            result, steps = self._replay.train(cell)
            self.account.pay(None, queries=0, steps=steps)
            return result
        score = self._benchmark.query(cell)
        self._seconds_outside += perf_counter() - start
        if self._criteria:
            return self._criteria.result(score.metrics, score.seconds)
        return Result.of(self._sign * score.valid, score.seconds)

    def tell(self, cell: Cell, result: Result) -> None:
        if self.account.share_spent > 1:
            # The training ended after the limit, so a curve at that limit cannot show it.
            return
        if result.step is not None:
            self._stopped += 1
        elif result.merit > self._best_merit or result.others:
            self._note(cell, result)
        self._algorithm.learn(cell, result)
        self._choose_next()

    def finish(self) -> Run:
        """Examine the predictions a last time, and return what is to be stored."""
        # The CPU's clock is slow to read, so the search's share of it is taken from the wall's.
        own_share = 1 - self._seconds_outside / (perf_counter() - self._wall_start)
        cpu_seconds = (thread_time() - self._cpu_start) * own_share

        algorithm, improvements = self._algorithm, self._improvements
        self._examiner.examine(algorithm, *self._chosen_at)
        share = algorithm.fallback_share() if isinstance(algorithm, SurrogateAssisted) else None
        algorithm.close()
        return Run(
            seed=self._seed,
            queries=self.account.queries,
            seconds=self.account.seconds if self._benchmark.source.has_seconds else nan,
            cpu_seconds=cpu_seconds,
            fallback_share=nan if share is None else share,
            architecture=str(improvements[-1].cell) if improvements else "",
            incumbents=self._incumbents(),
            checkpoints=self._examiner.checkpoints,
            steps=self.account.steps,
            stopped=self._stopped,
            front_changes=self._front.changes(),
            front=self._front.cells(),
        )

    def _note(self, cell: Cell, result: Result) -> None:
        """Keep a complete training within the limits, if it is the best or joins the front."""
        if result.margins and result.violation:
            return
        account = self.account
        if result.merit > self._best_merit:
            self._best_merit = result.merit
            spent = (account.queries, account.seconds, account.steps)
            self._improvements.append(_Improvement(cell, *spent, result.merit))
        if result.others:
            self._front.offer(cell, (result.merit, *result.others), account)

    def _incumbents(self) -> list[Incumbent]:
        """Add to each improvement what the search could not know: the cell's means and rank."""
        cells = [found.cell for found in self._improvements]
        means, ranks = self._benchmark.means(cells).tolist(), self._benchmark.ranks(cells).tolist()
        return [
            Incumbent(
                found.queries,
                found.seconds,
                self._sign * found.merit,
                mean[TEST],
                mean[VALID],
                rank,
                found.steps,
            )
            for found, mean, rank in zip(self._improvements, means, ranks, strict=True)
        ]

    def _choose_next(self) -> None:
        try:
            self._next_cell = self._algorithm.propose()
        except Exhausted:
            self._next_cell = None
        else:
            if self._repeats:
                seconds = float(np.nansum(self._benchmark.means(self._repeats)[:, SECONDS]))
                self.account.pay(seconds, queries=len(self._repeats))
                self._repeats.clear()
        self._chosen_at = (self.account.queries, self.account.seconds)


def _watch_repeats(algorithm: Algorithm) -> list[Cell]:
    """Return a list that gets each known cell whose value the algorithm looks up again."""
    repeats: list[Cell] = []
    recall = algorithm.recall

    def note_and_recall(cell: Cell) -> float:
        repeats.append(cell)
        return recall(cell)

    algorithm.recall = note_and_recall  # type: ignore[method-assign]
    return repeats
