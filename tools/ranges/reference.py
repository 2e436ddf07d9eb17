"""Find the best value of a task by a long search that is none of those compared on it.

python -m tools.ranges.reference svr-diabetes svc-cancer
"""

import sys

import numpy as np
from scipy.optimize import differential_evolution

from simnas import Benchmark
from tools.ranges.tasks import REPORTING, TUNING

_POPULATION, _GENERATIONS = 40, 60


def best_value(task: Benchmark) -> float:
    """Return the least value that SciPy's differential evolution finds."""

    def value(vector: np.ndarray) -> float:
        return np.nan_to_num(task.query(task.space.decode(vector)).value, nan=np.inf)

    start = np.random.default_rng(0).random((_POPULATION, task.space.dimensions))
    bounds = [(0, 1)] * task.space.dimensions
    return differential_evolution(
        value, bounds, init=start, maxiter=_GENERATIONS, tol=0, polish=False, rng=0
    ).fun


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(name, best_value((TUNING | REPORTING)[name]), flush=True)
