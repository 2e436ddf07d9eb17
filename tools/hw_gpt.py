"""Search HW-GPT-Bench (Sukthanker et al., 2024) for the lowest perplexity under a limit on size.

Run it as `python -m tools.hw_gpt m`, with the real data in `SIMNAS_TEST_DATA`. The perplexities are
outputs of the benchmark's own predictor, and not measurements. The space `s` is for tuning.
"""

import os
from argparse import ArgumentParser
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from tabulate import tabulate

from simnas import Choice, ParameterSpace, Search

_TRIALS = (25, 50, 100)
_MLP_RATIOS = (2, 3, 4)
_ANNEALING_STEPS, _TEMPERATURES = 60_000, (0.05, 0.0005)


class Task(NamedTuple):
    name: str
    embeds: tuple[int, ...]
    layers: tuple[int, ...]
    heads: tuple[int, ...]
    limit: float

    @property
    def options(self) -> dict[str, tuple[Any, ...]]:
        """Each choice's options, in the order of the predictor's inputs."""
        places = range(self.layers[-1])
        return (
            {"embed": self.embeds, "layers": self.layers}
            | {f"mlp{place}": _MLP_RATIOS for place in places}
            | {f"heads{place}": self.heads for place in places}
            | {"bias": (True, False)}
        )

    def space(self) -> ParameterSpace:
        def parameter(name: str, options: tuple[Any, ...]) -> Choice:
            place = int("0" + "".join(filter(str.isdigit, name)))
            deep_enough = [count for count in self.layers if count > place]
            return Choice(options, when=None if place < self.layers[0] else {"layers": deep_enough})

        return ParameterSpace({name: parameter(name, own) for name, own in self.options.items()})

    def perplexity(self, cell: Mapping[str, Any]) -> float:
        bits = [cell.get(name) == option for name, own in self.options.items() for option in own]
        return _predictor(self.name).run(None, {"x": np.array([bits], np.float32)})[0].item()


TASKS = {
    "s": Task("s", (192, 384, 768), (10, 11, 12), (4, 8, 12), 147.1e6),
    "m": Task("m", (256, 512, 1024), (22, 23, 24), (8, 12, 16), 381.1e6),
}


@cache
def _predictor(name: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    path = Path(os.environ["SIMNAS_TEST_DATA"], "hw_gpt", f"perplexity_{name}.onnx")
    return onnxruntime.InferenceSession(path, options)


def parameters(cell: Mapping[str, Any]) -> int:
    embed, layers = cell["embed"], cell["layers"]
    mlps, heads = (sum(cell[f"{kind}{at}"] for at in range(layers)) for kind in ("mlp", "heads"))
    biases = cell["bias"] * (2 * embed * (layers + mlps) + 192 * heads)
    return embed * (100_510 + 3 * embed * mlps + 256 * heads + 4 * layers) + biases


def annealed_optimum(task: Task) -> float:
    """Return the lowest perplexity that annealing finds, with one or two moves at a time."""
    space, rng = task.space(), np.random.default_rng(0)
    cells = [space.sample(rng) for _ in range(300)]
    cell = min((each for each in cells if parameters(each) <= task.limit), key=task.perplexity)
    best = value = task.perplexity(cell)
    for temperature in np.geomspace(*_TEMPERATURES, _ANNEALING_STEPS):
        moved = cell
        for _ in range(rng.integers(1, 3)):
            moved = next(space.shuffled_neighbours(moved, rng))
        if parameters(moved) <= task.limit:
            tried = task.perplexity(moved)
            if tried < value + temperature * rng.exponential():
                cell, value, best = moved, tried, min(best, tried)
    return best


def lowest_perplexities(task: Task, algorithm: str, seed: int) -> list[float]:
    """Return the best value after each number of trials, and then the run's CPU seconds."""
    search = Search(
        task.space(),
        algorithm,
        direction="minimize",
        seed=seed,
        metrics={"size": parameters},
        limits={"size": (None, task.limit)},
    )
    start = process_time()
    search.run(task.perplexity, _TRIALS[-1], progress=False)
    values = [trial.value or np.inf for trial in search.trials]
    return [*(min(values[:count]) for count in _TRIALS), process_time() - start]


def main() -> None:
    parser = ArgumentParser(prog="python -m tools.hw_gpt", description=__doc__)
    parser.add_argument("space", choices=TASKS)
    parser.add_argument("--algorithms", nargs="+", default=["subo", "rs"])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    task, first = TASKS[arguments.space], arguments.first_seed
    optimum, rows = annealed_optimum(task), []
    for algorithm in arguments.algorithms:
        runs = [lowest_perplexities(task, algorithm, first + at) for at in range(arguments.seeds)]
        *lowest, seconds = np.mean(runs, axis=0).tolist()
        rows.append([algorithm, *(value - optimum for value in lowest), seconds])
    print(f"Mean regret from {optimum:.3f}, by the benchmark's predictor")
    print(tabulate(rows, ["Algorithm", *(f"{n} trials" for n in _TRIALS), "CPU s"], floatfmt=".3f"))


if __name__ == "__main__":
    main()
