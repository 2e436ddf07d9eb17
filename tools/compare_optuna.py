"""SuBO against Optuna's TPE and GP samplers, by the same rules and on the same budget.

python -m tools.compare_optuna [--spaces 101 ...] [--tpe-seeds N] [--gp-seeds N] [--data-201 PATH]

Optuna picks each gene's bin as a categorical parameter. Infeasible and known cells cost it nothing.
Its GP sampler needs PyTorch, and a minute or more for a run.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any, Never

import numpy as np
import optuna
from joblib import Parallel, delayed
from tabulate import tabulate

from simnas.algorithms.base import Steps, Stepwise
from simnas.algorithms.catalogue import METHODS, Method
from simnas.algorithms.settings import Settings
from simnas.benchmarks.base import Benchmark
from simnas.benchmarks.built_in import BUILT_IN
from simnas.benchmarks.loading import load_benchmark
from simnas.experiments.configurations import Configuration
from simnas.experiments.runner import run_search
from simnas.experiments.studies.paper import PROTOCOLS
from simnas.reports.outcomes import estimate
from simnas.reports.significance import compare
from simnas.reports.summaries import with_margin
from simnas.spaces.base import Space

BINS = {
    "101": [2] * 21 + [3] * 5,
    "201": [5] * 6,
    "301": [bins for node in range(4) for bins in (node + 2, 7, node + 1, 7)] * 2,
}
SAMPLERS = {"tpe": optuna.samplers.TPESampler, "gp": optuna.samplers.GPSampler}
_PATIENCE = 2  # trials with no new cell, after which it is given a new neighbour of its best


class OptunaSearch(Stepwise):
    def __init__(
        self,
        sampler: Callable[..., optuna.samplers.BaseSampler],
        space: Space,
        rng: np.random.Generator,
        _: Settings,
    ) -> None:
        super().__init__(space, rng)
        self.study = optuna.create_study(
            direction="maximize", sampler=sampler(seed=int(rng.integers(2**31)))
        )

    def steps(self) -> Steps[Never]:
        bins, idle = BINS[self.space.name], 0
        while True:
            if idle >= _PATIENCE:
                best = max(self.values or self.random_cells(1), key=lambda c: self.values.get(c, 0))
                near = filter(self.is_new, self.space.shuffled_neighbours(best, self.rng))
                vector: Any = self.space.vector(
                    next(near, None) or self.random_cells(1)[0], self.rng
                )
                genes = np.minimum(np.multiply(vector, bins), np.subtract(bins, 1)).astype(int)
                self.study.enqueue_trial({str(at): pick for at, pick in enumerate(genes.tolist())})
            trial = self.study.ask()
            picks = [
                trial.suggest_categorical(str(at), list(range(n))) for at, n in enumerate(bins)
            ]
            cell = self.space.decode((np.array(picks) + 0.5) / bins)
            idle = idle + 1 if cell is None or cell in self.values else 0
            if cell is not None:
                self.study.tell(trial, (yield [cell])[0])
            elif self.values:
                self.study.tell(trial, min(self.values.values()))
            else:
                self.study.tell(trial, state=optuna.trial.TrialState.FAIL)


def final_accuracy(benchmark: Benchmark, name: str, seed: int) -> float:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    if name in SAMPLERS:
        METHODS[name] = Method(name, partial(OptunaSearch, SAMPLERS[name]), Settings())
    run = run_search(benchmark, Configuration(name), PROTOCOLS[benchmark.space.name].budget, seed)
    return 100 * (run.test if benchmark.source.has_test else run.valid)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tpe-seeds", type=int, default=30)
    parser.add_argument("--gp-seeds", type=int, default=6)
    parser.add_argument("--spaces", nargs="+", choices=list(BINS), default=list(BINS))
    parser.add_argument("--data-201")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    counts = {"subo": options.tpe_seeds, "tpe": options.tpe_seeds, "gp": options.gp_seeds}
    for space in options.spaces:
        benchmark = (
            load_benchmark(space, options.data_201)
            if space == "201"
            else BUILT_IN[space].open_fallback()
        )
        run = Parallel(options.jobs)
        finals = {
            name: np.array(
                run(delayed(final_accuracy)(benchmark, name, seed) for seed in range(count))
            )
            for name, count in counts.items()
        }
        tests = compare([(finals["subo"], finals[name]) for name in SAMPLERS])
        rows = [
            [name, len(values), with_margin(estimate(values)), p]
            for (name, values), p in zip(
                finals.items(), [None, *(test.p for test in tests)], strict=True
            )
        ]
        print(
            benchmark.source,
            tabulate(rows, ["", "Seeds", "Accuracy (%)", "p"]),
            sep="\n",
            flush=True,
        )


if __name__ == "__main__":
    main()
