"""Compare SuBO with Optuna's samplers and random search on tasks with ranges.

Regrets are geometric means over the seeds, since they span powers of ten and `compare` tests their
logarithms. A regret below the task's tolerance counts as that tolerance, so that no single run
which lands on the optimum decides the mean. The ratio is SuBO's regret over that of the better of
Optuna's two samplers, at the same number of trials.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np
import pandas as pd
from tabulate import tabulate

from simnas import Benchmark, Results, compare, load_results
from simnas.experiments.code_identity import space_digest
from simnas.experiments.store import Store
from tools.ranges.tasks import REPORTING, TUNING

HALVES = {"tuning": (TUNING, 1000), "reporting": (REPORTING, 0)}  # Each has its first seed.
METHODS = {"subo": "subo", "tpe": "optuna:TPESampler", "gp": "optuna:GPSampler", "rs": "rs"}
PEERS = ["tpe", "gp"]
TRIALS = [25, 50, 100]
# On the tuning half, `deterministic_objective` did not help GPSampler on the mixed task or the real
# model. The nearest measured XGBoost training is a rough function, which is best taken for noise.
GP_FITS_NOISE = ("mixed", "sv", "xgboost")


def parse() -> Namespace:
    parser = ArgumentParser(prog="python -m tools.ranges", description=__doc__)
    add = parser.add_argument
    add("half", choices=HALVES)
    add("--run", nargs="*", choices=METHODS, default=list(METHODS), help="the methods to run (all)")
    add("--keep", nargs="+", choices=METHODS, default=[], help="show their runs as they are stored")
    add("--tasks", nargs="+", help="only the tasks whose names start so")
    add("--seeds", type=int, default=20)
    add("--gp-seeds", type=int, default=6, help="fewer, as GPSampler is slow")
    add("--jobs", type=int, default=1)
    add("--out", type=Path, help="keeps the runs, with a report for each method and task")
    options = parser.parse_args()
    if options.keep and not options.out:
        parser.error("--keep needs --out")
    return options


def run(method: str, name: str, task: Benchmark, options: Namespace) -> Results:
    first = HALVES[options.half][1]
    count = options.gp_seeds if method == "gp" else options.seeds
    is_exact = method == "gp" and not name.startswith(GP_FITS_NOISE)
    return compare(
        {name: task},
        [(METHODS[method], {"deterministic_objective": True} if is_exact else {})],
        queries=max(TRIALS),
        seeds=range(first, first + count),
        out=options.out and options.out / method / name,
        jobs=options.jobs,
    )


def kept(folder: Path, task: Benchmark) -> tuple[Results, str] | None:
    """Return the finished runs on that same function, and a note on what they ran on."""
    store = Store(folder)
    if not store.has_plan():
        return None
    (experiment,) = store.plan().experiments
    if experiment.source.digest != task.source.digest:
        return None
    note = f"simnas's code {experiment.code}"
    if experiment.space_code != space_digest(task.space):
        note += f". WARNING: the space of {folder.name} has another identity now; check its ranges"
    return load_results(folder), note


def summed_up(results: Results, task: Benchmark) -> dict[str | int, float]:
    """Return the seeds, a run's CPU seconds, and the regret after each number of trials."""
    row: dict[str | int, float] = {"seeds": len(results.runs)}
    for trials in TRIALS:
        best = results.curves.query(f"queries <= {trials}").groupby("seed")["value"].min()
        regrets = best.reindex(results.runs["seed"], fill_value=np.inf) - task.source.optimum
        row[trials] = geometric_mean(regrets.clip(lower=task.source.tolerance))
    return row | {"CPU s": results.runs["cpu_seconds"].mean()}


def geometric_mean(numbers: pd.Series) -> float:
    return float(np.exp(np.log(numbers).mean()))


def show(table: pd.DataFrame) -> None:
    """Print the rows, which are by task and method, and then the ratios."""
    print(tabulate(table.reset_index(), "keys", showindex=False, floatfmt=".3g"))
    methods = table.index.get_level_values("method")
    if "subo" not in methods or not methods.isin(PEERS).any():
        return
    peers = table.loc[methods.isin(PEERS), TRIALS].groupby("task", sort=False)
    ours = table.xs("subo", level="method")[TRIALS]
    ratios = (ours / peers.min()).dropna()
    ratios["all"] = ratios.apply(geometric_mean, axis=1)
    ratios.loc["geometric mean"] = ratios.apply(geometric_mean)
    ratios["peers"] = peers.size().astype(str).reindex(ratios.index, fill_value="")
    print("\nSuBO's regret over the better peer's:\n" + tabulate(ratios, "keys", floatfmt=".2f"))


def main() -> None:
    options = parse()
    rows, notes = {}, []
    for name, task in HALVES[options.half][0].items():
        if options.tasks and not name.startswith(tuple(options.tasks)):
            continue
        notes.append(f"{name}: {task.source}.")
        for method in METHODS:
            if method in options.keep:
                if found := kept(options.out / method / name, task):
                    rows[name, method] = summed_up(found[0], task)
                    notes.append(f"The runs of {method} were kept from {found[1]}.")
                else:
                    notes.append(f"MISSING: {method} has no finished runs on today's {name}.")
            elif method in options.run:
                rows[name, method] = summed_up(run(method, name, task, options), task)
    if not rows:
        raise SystemExit("Nothing was run or kept; check --tasks, --run and --keep.")
    show(pd.DataFrame.from_dict(rows, orient="index").rename_axis(["task", "method"]))
    print("", *dict.fromkeys(notes), sep="\n")


if __name__ == "__main__":
    main()
