"""Measure stoppers on real and made-up learning curves, after the steps of 5 to 30 trainings.

Run it as `python -m tools.stopping reporting`, with the real data in `SIMNAS_TEST_DATA`. No method
knows its budget, so one run of 30 trainings gives the results of all four budgets.
"""

import argparse
import logging
from collections.abc import Iterator
from itertools import accumulate

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from simnas import compare
from tools.curve_tasks import (
    ALGOPERF_REPORTING,
    REPORTING,
    TUNING,
    CurveTask,
    algoperf_task,
    table,
    table_task,
)
from tools.made_up_curves import KINDS, MadeUpTask

BUDGETS = (5, 10, 20, 30)
_ASHA = "asha"
_FIRST_RUNG, _REDUCTION = 1 / 81, 3  # Optuna's pruners have the same.
_STEPS_OF_MADE_UP_TASKS = 48

Found = list[tuple[int, float]]
"""The steps spent at each improvement, and the true rank of the best cell then."""


def _on_table(name: str, method: str, seeds: range) -> list[Found]:
    """Return the true ranks that each run finds."""
    if method == _ASHA:
        return [list(_asha(name, seed)) for seed in seeds]
    budget = f"{BUDGETS[-1]}x"
    curves = compare(table(name), [method], steps=budget, seeds=seeds, jobs=1).curves
    runs = (curves[curves["seed"] == seed] for seed in seeds)
    return [list(zip(run["steps"], run["rank"], strict=True)) for run in runs]


def _asha(name: str, seed: int) -> Iterator[tuple[int, float]]:
    """Run random search under ASHA with promotion (Li et al., 2020), which pays only new steps."""
    task, rng = table_task(name), np.random.default_rng(seed)
    cells = list(task.space.cells() or ())
    unseen = rng.permutation(len(cells)).tolist()
    rungs = [max(1, round(_FIRST_RUNG * task.steps))]
    while rungs[-1] < task.steps:
        rungs.append(min(_REDUCTION * rungs[-1], task.steps))
    losses: list[dict[int, float]] = [{} for _ in rungs]
    spent, best = 0, np.inf
    while spent < BUDGETS[-1] * task.steps and unseen:
        promotions = (
            (rung + 1, place)
            for rung, arrived in reversed(list(enumerate(losses[:-1])))
            for place in sorted(arrived, key=arrived.__getitem__)[: len(arrived) // _REDUCTION]
            if place not in losses[rung + 1] and arrived[place] < np.inf
        )
        rung, place = next(promotions, None) or (0, unseen.pop())
        curve = task.curve(cells[place])[: rungs[rung]]
        spent += max(len(curve) - (rungs[rung - 1] if rung else 0), 0)
        loss = losses[rung][place] = curve[-1] if np.isfinite(curve[-1]) else np.inf
        if rung == len(rungs) - 1 and loss < best:
            best = loss
            yield spent, float(table(name).ranks([cells[place]])[0])


def _on_task(name: str, method: str, seeds: range) -> list[Found]:
    """Do the same on a workload, or among 2,000 random cells of each seed's made-up task."""
    logging.disable(logging.WARNING)
    algorithm, _, stopper = method.partition("+")
    runs = []
    for seed in seeds:
        task = _task(name, seed)
        search = task.search(BUDGETS[-1], algorithm, seed=seed, stopper=stopper or None)
        spent = accumulate(int(trial.seconds or 0) for trial in search.trials)
        rng = np.random.default_rng(seed)
        cells = task.space.cells() or (task.space.sample(rng) for _ in range(2000))
        finals = np.sort([task.curve(cell)[-1] for cell in cells])
        ends = [(at, each.value) for at, each in zip(spent, search.trials, strict=True)]
        ranks = [
            (at, 1.0 + finals.searchsorted(loss).item()) for at, loss in ends if loss is not None
        ]
        runs.append(
            list(zip((at for at, _ in ranks), accumulate((r for _, r in ranks), min), strict=True))
        )
    return runs


def _task(name: str, seed: int) -> CurveTask:
    if name not in KINDS:
        return algoperf_task(name)
    made_up = MadeUpTask(name, seed, _STEPS_OF_MADE_UP_TASKS)
    return CurveTask(made_up.space, made_up.curve, made_up.steps)


def _rows(name: str, method: str, seeds: range) -> list[dict[str, object]]:
    if name in TUNING | REPORTING:
        runs, benchmark = _on_table(name, method, seeds), table(name)
        steps, last = benchmark.curve_lengths().mean(), benchmark.space.size
    else:
        runs, steps, last = _on_task(name, method, seeds), _task(name, 0).steps, 2000
    return [
        {"task": name, "method": method, "seed": seed, "budget": budget}
        | {"rank": [last, *(rank for spent, rank in run if spent <= budget * steps)][-1]}
        for seed, run in zip(seeds, runs, strict=True)
        for budget in BUDGETS
    ]


def main() -> None:
    groups = {
        "reporting": REPORTING,
        "tuning": TUNING,
        "made-up": KINDS[:-1],
        "algoperf": ALGOPERF_REPORTING,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", choices=groups)
    parser.add_argument(
        "--methods", nargs="+", default=["subo+auto", "subo"], help="as for compare, or asha"
    )
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--csv", help="a file for the rank of every run")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    parts = Parallel(n_jobs=-1)(
        delayed(_rows)(name, method, seeds)
        for name in groups[arguments.tasks]
        for method in arguments.methods
    )
    ranks = pd.DataFrame([row for part in parts for row in part])
    if arguments.csv:
        ranks.to_csv(arguments.csv, index=False)
    logarithms = ranks.assign(rank=np.log(ranks["rank"]))
    means = logarithms.pivot_table("rank", ["task", "method"], "budget", margins=True, sort=False)
    print(np.exp(means.iloc[:-1]).round(1).to_string())
    print(np.exp(logarithms.groupby("method")["rank"].mean()).round(1).to_string())


if __name__ == "__main__":
    main()
