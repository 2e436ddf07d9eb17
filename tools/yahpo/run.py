"""Run one method on YAHPO's tasks, and add each run to a file. Runs that it has are skipped."""

import json
from argparse import ArgumentParser
from importlib import import_module
from itertools import islice
from pathlib import Path
from time import process_time
from typing import Any

from tools.yahpo.tasks import REPORTING, TUNING

HALVES = {"tuning": (TUNING, 1000), "reporting": (REPORTING, 0)}  # Each has its first seed.
# Each method has an adapter, and perhaps further arguments for that.
METHODS = {
    "subo": ["simnas"],
    "tpe": ["optuna", "TPESampler"],
    "gp": ["optuna", "GPSampler"],
    "rs": ["optuna", "RandomSampler"],
    "hebo": ["hebo"],
    "ax": ["ax"],
    "cqr": ["cqr"],
}


def read_runs(path: Path) -> list[dict[str, Any]]:
    return list(map(json.loads, path.read_text().splitlines()))


def main() -> None:
    parser = ArgumentParser(prog="python -m tools.yahpo.run", description=__doc__)
    parser.add_argument("method", choices=METHODS)
    parser.add_argument("file", type=Path)
    parser.add_argument("--half", choices=HALVES, default="reporting")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--trials", type=int, default=170)
    options = parser.parse_args()
    adapter, *arguments = METHODS[options.method]
    search = import_module(f"tools.yahpo.{adapter}_method").accuracies
    tasks, first = HALVES[options.half]
    options.file.touch()
    done = {(run["task"], run["seed"]) for run in read_runs(options.file)}
    for seed in range(first, first + options.seeds):
        for task in (each for each in tasks if (each.name, seed) not in done):
            start, accuracies, seconds = process_time(), [], []
            for accuracy in islice(search(task, seed, *arguments), options.trials):
                accuracies.append(accuracy)
                seconds.append(round(process_time() - start, 4))
            run = {"task": task.name, "seed": seed, "accuracies": accuracies, "seconds": seconds}
            with options.file.open("a") as file:
                print(json.dumps(run), file=file)


if __name__ == "__main__":
    main()
