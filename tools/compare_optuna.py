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
from simnas.reports.labels import with_margin
from simnas.reports.significance import differences, estimate
from simnas.spaces.base import Space

# This holds the number of choices that each gene of a space's vector has.
BINS = {
    "101": [2] * 21 + [3] * 5,  # There are 21 possible edges, and then 5 operations.
    "201": [5] * 6,
    # In both cells, each node has a source, an operation, another source and another operation.
    "301": [bins for node in range(4) for bins in (node + 2, 7, node + 1, 7)] * 2,
}
SAMPLERS = {"tpe": optuna.samplers.TPESampler, "gp": optuna.samplers.GPSampler}
# After this many trials with no new cell, Optuna is given a new neighbour of its best cell.
_PATIENCE = 2
_SAMPLER_SEEDS = 2**31


class OptunaSearch(Stepwise):
    """An Optuna sampler in the form of one of our algorithms, so that the same rules apply."""

    def __init__(
        self,
        sampler: Callable[..., optuna.samplers.BaseSampler],
        space: Space,
        rng: np.random.Generator,
        _: Settings,
    ) -> None:
        super().__init__(space, rng)
        self.study = optuna.create_study(
            direction="maximize", sampler=sampler(seed=int(rng.integers(_SAMPLER_SEEDS)))
        )

    def steps(self) -> Steps[Never]:
        bins, idle = BINS[self.space.name], 0
        while True:
            if idle >= _PATIENCE:
                self._enqueue_a_new_cell(bins)
            trial = self.study.ask()
            picks = [
                trial.suggest_categorical(str(gene), list(range(count)))
                for gene, count in enumerate(bins)
            ]
            bin_centres = (np.array(picks) + 0.5) / bins
            cell = self.space.decode(bin_centres)
            idle = idle + 1 if cell is None or cell in self.values else 0
            if cell is not None:
                (value,) = yield [cell]
                self.study.tell(trial, value)
            elif self.values:  # An infeasible cell counts as the worst so far.
                self.study.tell(trial, min(self.values.values()))
            else:
                self.study.tell(trial, state=optuna.trial.TrialState.FAIL)

    def _enqueue_a_new_cell(self, bins: list[int]) -> None:
        """Make Optuna's next trial a new neighbour of the best cell, or else a random cell."""
        best = max(self.values or self.random_cells(1), key=lambda cell: self.values.get(cell, 0))
        new_neighbours = filter(self.is_new, self.space.shuffled_neighbours(best, self.rng))
        cell = next(new_neighbours, None) or self.random_cells(1)[0]
        vector: Any = self.space.vector(cell, self.rng)
        picks = np.minimum(np.multiply(vector, bins), np.subtract(bins, 1)).astype(int)
        self.study.enqueue_trial({str(gene): pick for gene, pick in enumerate(picks.tolist())})


def final_accuracy(benchmark: Benchmark, name: str, seed: int) -> float:
    """Return one run's result in percent: the test accuracy, if the benchmark has one."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    if name in SAMPLERS:  # Each worker process has its own catalogue, so this is done here.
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
        if space == "201":
            benchmark = load_benchmark(space, options.data_201)
        else:
            benchmark = BUILT_IN[space].open_fallback()
        finals = {}
        for name, count in counts.items():
            runs = (delayed(final_accuracy)(benchmark, name, seed) for seed in range(count))
            finals[name] = np.array(Parallel(options.jobs)(runs))
        tests = differences([(finals["subo"], finals[name]) for name in SAMPLERS])
        p_values = {name: test.p for name, test in zip(SAMPLERS, tests, strict=True)}
        rows = [
            [name, len(values), with_margin(estimate(values)), p_values.get(name)]
            for name, values in finals.items()
        ]
        print(benchmark.source)
        print(tabulate(rows, ["", "Seeds", "Accuracy (%)", "p"]), flush=True)


if __name__ == "__main__":
    main()
