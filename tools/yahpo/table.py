"""Print the regrets of the runs in some files, each of which `tools.yahpo.run` has written.

A run's regret is how many points its accuracy lies below the task's record in those files. A tenth
is added, so that no solved task decides the geometric mean of the tasks' mean regrets.
"""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from tools.yahpo.run import read_runs

_TRIALS = (25, 50, 100)
_LEAST_REGRET = 0.1
# For the suite's own tasks, Pfisterer et al. (2022) give a budget, the best and the worst accuracy
# known, and the best method's regret at that budget, in hundredths of the distance between them.
_PUBLISHED = {
    "lcbench 167168": (126, 89.372, 17.063, 1.25),
    "lcbench 189873": (126, 99.229, 0.080, 2.10),
    "lcbench 189906": (126, 95.230, 8.905, 0.72),
    "rbv2_rpart 14": (110, 80.236, 7.098, 0.32),
    "rbv2_rpart 40499": (110, 88.594, 7.463, 0.03),
    "rbv2_xgboost 12": (170, 100.0, 5.188, 1.32),
    "rbv2_xgboost 16": (170, 99.220, 3.964, 1.01),
    "rbv2_xgboost 1501": (170, 99.902, 3.709, 4.04),
    "rbv2_xgboost 40499": (170, 99.998, 5.332, 0.00),
}

Runs = list[dict[str, Any]]


def best_after(runs: Runs, task: str, trials: int) -> np.ndarray:
    """Return the best accuracy of each run on a task, or NaN for a run that is shorter."""
    own = (run["accuracies"] for run in runs if run["task"] == task)
    return np.array([max(each[:trials]) if len(each) >= trials else np.nan for each in own])


def regrets(runs: Runs, optima: dict[str, float]) -> np.ndarray:
    """Return the mean regrets, as tasks × budgets."""
    means = [[best_after(runs, task, count).mean() for count in _TRIALS] for task in optima]
    return np.array(list(optima.values()))[:, None] - means + _LEAST_REGRET


def published_row(task: str, methods: dict[str, Runs]) -> list[Any]:
    budget, best, worst, published = _PUBLISHED[task]
    found = (best_after(runs, task, budget) for runs in methods.values())
    shares = (np.maximum(best - each, 0).mean() / (best - worst) for each in found)
    return [task, published, *(100 * share for share in shares)]


def main() -> None:
    parser = ArgumentParser(prog="python -m tools.yahpo.table", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    methods = {path.stem: read_runs(path) for path in parser.parse_args().files}
    optima: dict[str, float] = {}
    for run in (run for runs in methods.values() for run in runs):
        optima[run["task"]] = max(optima.get(run["task"], -np.inf), *run["accuracies"])
    tables = {name: regrets(runs, optima) for name, runs in methods.items()}
    rows = [
        [
            name,
            len(runs) / len(optima),
            *np.exp(np.log(tables[name]).mean(axis=0)),
            np.mean([run["seconds"][:50][-1] for run in runs]),
        ]
        for name, runs in methods.items()
    ]
    headers = ["Method", "Seeds", *(f"{count} trials" for count in _TRIALS), "CPU s of 50 trials"]
    print(tabulate(rows, headers, floatfmt=".3g"), end="\n\n")
    by_task = [
        [task, *(" / ".join(f"{x:.2f}" for x in each[at] if x == x) for each in tables.values())]
        for at, task in enumerate(optima)
    ]
    print(tabulate(by_task, ["Task", *methods]), end="\n\n")
    rows = [published_row(task, methods) for task in _PUBLISHED if task in optima]
    print(tabulate(rows, ["At the full budget", "Published", *methods], floatfmt=".2f"))


if __name__ == "__main__":
    main()
