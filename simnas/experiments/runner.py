"""One seeded search on a benchmark. The runner sees every score; the algorithm only paid ones."""

from collections.abc import Iterable, Iterator
from math import isfinite, isnan, nan
from time import perf_counter, thread_time

import numpy as np

from simnas.algorithms import catalogue
from simnas.algorithms.base import Algorithm, Exhausted, Stepwise
from simnas.algorithms.catalogue import Method, make_algorithm
from simnas.algorithms.criteria import Criteria
from simnas.algorithms.result import FAILED, Result
from simnas.algorithms.settings import Settings
from simnas.algorithms.surrogate_assisted import SurrogateAssisted
from simnas.benchmarks.base import SECONDS, TEST, VALID, Benchmark
from simnas.experiments.configurations import Configuration
from simnas.experiments.evaluator import PredictionEvaluator
from simnas.experiments.found_front import FoundFront
from simnas.experiments.methods import ComparedMethod
from simnas.experiments.replay import replay_curves
from simnas.experiments.run_record import Incumbent, Run
from simnas.search.budget import Account, Budget
from simnas.spaces.base import Cell

CHECKPOINTS = 40
"""How often a followed configuration's predictions are evaluated, evenly over its budget."""


def run_searches(
    benchmark: Benchmark,
    method: ComparedMethod,
    budget: Budget,
    seeds: Iterable[int],
    encoder: str | None = None,
) -> Iterator[Run]:
    """Yield a run for each seed. `encoder` takes the place of CATE's default one."""
    record = catalogue.method(method.algorithm)
    settings = method.settings(benchmark.space, budget, encoder)
    for seed in seeds:
        search = _BenchmarkSearch(benchmark, method, record, settings, budget, seed)
        search.spend_budget()
        yield search.finish()


def run_search(
    benchmark: Benchmark, configuration: Configuration, budget: Budget, seed: int
) -> Run:
    """Search the benchmark with that configuration and seed until the budget is spent."""
    return next(run_searches(benchmark, ComparedMethod.named(configuration), budget, [seed]))


class _Spent(Exception):
    """The budget is spent."""


class _BenchmarkSearch:
    """A search with a look-up in the benchmark in the place of each training.

    The algorithm chooses each cell as soon as it has the last result. That also brings its
    predictions up to date, so they can be evaluated at any moment, the end of the budget included.
    """

    def __init__(
        self,
        benchmark: Benchmark,
        method: ComparedMethod,
        record: Method,
        settings: Settings,
        budget: Budget,
        seed: int,
    ) -> None:
        configuration = method.configuration
        self._sign = benchmark.source.sign
        self.account = Account(budget)
        self._seed = seed
        self._benchmark = benchmark.seeded(seed)
        self._evaluator = PredictionEvaluator(benchmark, seed)
        is_followed = configuration.is_followed and record.has_predictor
        self._checkpoints = CHECKPOINTS if is_followed else 0
        self._checkpoints_passed = 0
        self._improvements: list[tuple[Cell, float, int, float, int]] = []
        """Each best cell so far, its merit, and the queries, seconds and steps spent."""
        self._best_merit = FAILED
        source = benchmark.source
        self._criteria = Criteria(source.objectives, source.limits) if source.has_criteria else None
        self._front = FoundFront(benchmark)

        self._cpu_start, self._wall_start = thread_time(), perf_counter()
        self._seconds_outside = 0.0
        goal = self._criteria.goal() if self._criteria else None
        self._algorithm = make_algorithm(record, benchmark.space, seed, settings, goal)
        self._repeats = _watch_repeats(self._algorithm) if configuration.pays_repeats else []
        self._stopper, self._stopped = method.stopper, 0
        self._needs_merits_only = type(self._algorithm).learn is Algorithm.learn and not (
            record.code or self._criteria or configuration.pays_repeats
        )
        self._chosen_at = (0, 0.0)

    def spend_budget(self) -> None:
        """Query one cell after another, for as long as any of the budget is left."""
        algorithm = self._algorithm
        try:
            if self.account.budget.steps:
                # A replay is mostly the stopper's work, so its time counts as the search's own.
                replay_curves(self._benchmark, algorithm, self._stopper, self._begin, self._pay)
                raise Exhausted
            if self._needs_merits_only and isinstance(algorithm, Stepwise):
                algorithm.answer_steps(self._merit_of)
            while True:
                cell = algorithm.propose()
                self._begin()
                self._pay(cell, result := self._looked_up(cell))
                algorithm.learn(cell, result)
        except Exhausted:
            self._chosen_at = (self.account.queries, self.account.seconds)
        except _Spent:
            pass

    def finish(self) -> Run:
        """Evaluate the predictions a last time, and return what is to be stored."""
        # The CPU's clock is slow to read, so the search's share of it is taken from the wall's.
        own_share = 1 - self._seconds_outside / (perf_counter() - self._wall_start)
        cpu_seconds = (thread_time() - self._cpu_start) * own_share

        algorithm = self._algorithm
        best_cell, *_ = self._improvements[-1] if self._improvements else [""]
        self._evaluator.evaluate(algorithm, *self._chosen_at)
        share = algorithm.fallback_share() if isinstance(algorithm, SurrogateAssisted) else None
        algorithm.close()
        return Run(
            seed=self._seed,
            queries=self.account.queries,
            seconds=self.account.seconds if self._benchmark.source.has_seconds else nan,
            cpu_seconds=cpu_seconds,
            fallback_share=nan if share is None else share,
            architecture=str(best_cell),
            incumbents=self._incumbents(),
            checkpoints=self._evaluator.checkpoints,
            steps=self.account.steps,
            stopped=self._stopped,
            front_changes=self._front.changes(),
            front=self._front.cells(),
        )

    def _note(self, cell: Cell, result: Result) -> None:
        """Keep a complete training within the limits, if it is the best or joins the front."""
        if result.margins and result.violation:
            return
        if result.merit > self._best_merit:
            self._improve(cell, result.merit)
        if result.others:
            self._front.offer(cell, (result.merit, *result.others), self.account)

    def _improve(self, cell: Cell, merit: float) -> None:
        account, self._best_merit = self.account, merit
        self._improvements.append((cell, merit, account.queries, account.seconds, account.steps))

    def _incumbents(self) -> list[Incumbent]:
        """Add to each improvement what the search could not know: the cell's means and rank."""
        cells = [cell for cell, *_ in self._improvements]
        means, ranks = self._benchmark.means(cells).tolist(), self._benchmark.ranks(cells).tolist()
        return [
            Incumbent(queries, seconds, self._sign * merit, mean[TEST], mean[VALID], rank, steps)
            for (_, merit, queries, seconds, steps), mean, rank in zip(
                self._improvements, means, ranks, strict=True
            )
        ]

    def _begin(self) -> None:
        """Let a training start, if any of the budget is left."""
        account = self.account
        if self._repeats:
            self._pay_for_repeats()
        self._chosen_at = (account.queries, account.seconds)
        if account.share_spent >= 1:
            raise _Spent
        if self._checkpoints:
            self._evaluate_if_due()

    def _pay(self, cell: Cell, result: Result, steps: int = 0) -> None:
        account = self.account
        account.pay(result.seconds, steps=steps)
        if account.share_spent > 1:
            # The training ended after the limit, so a curve at that limit cannot show it.
            raise _Spent
        if result.step is not None:
            self._stopped += 1
        elif result.merit > self._best_merit or result.others:
            self._note(cell, result)

    def _merit_of(self, cell: Cell) -> float:
        """Begin, look up and pay for a training. A `Score` and a `Result` would double the cost."""
        self._begin()
        account = self.account
        start = perf_counter()
        value, _, seconds = self._benchmark.query_row(cell)
        self._seconds_outside += perf_counter() - start
        account.pay(0.0 if isnan(seconds) else seconds)
        if account.share_spent > 1:
            raise _Spent
        merit = self._sign * value if isfinite(value) else FAILED
        if merit > self._best_merit:
            self._improve(cell, merit)
        return merit

    def _looked_up(self, cell: Cell) -> Result:
        start = perf_counter()
        score = self._benchmark.query(cell)
        self._seconds_outside += perf_counter() - start
        if self._criteria:
            return self._criteria.result(score.metrics, score.seconds)
        return Result.of(self._sign * score.valid, score.seconds)

    def _evaluate_if_due(self) -> None:
        due = int(self.account.share_spent * self._checkpoints)
        if due > self._checkpoints_passed:
            start = perf_counter()
            self._checkpoints_passed = due
            self._evaluator.evaluate(self._algorithm, *self._chosen_at)
            self._seconds_outside += perf_counter() - start

    def _pay_for_repeats(self) -> None:
        seconds = float(np.nansum(self._benchmark.means(self._repeats)[:, SECONDS]))
        self.account.pay(seconds, queries=len(self._repeats))
        self._repeats.clear()


def _watch_repeats(algorithm: Algorithm) -> list[Cell]:
    """Return a list that gets each known cell whose value the algorithm looks up again."""
    repeats: list[Cell] = []
    recall = algorithm.recall

    def note_and_recall(cell: Cell) -> float:
        repeats.append(cell)
        return recall(cell)

    algorithm.recall = note_and_recall  # type: ignore[method-assign]
    return repeats
