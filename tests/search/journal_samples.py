"""The searches behind `tests/formats/1/journals/`, which release 0.1.0 wrote.

This file uses public names only. To sample another release, run it under that release with an
empty folder as its argument. Never change the spaces or the objective: the samples depend on them.
"""

import json
import shutil
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np

from simnas import CategoricalSpace, EdgeCellSpace, NodeCellSpace, Search, Space, get_space

TRIALS_STORED = 12
TRIALS_IN_THE_END = 30


class Digits(Space):
    """A user's own space, whose cells are strings of five digits."""

    dimensions = 5

    def decode(self, vector):
        return "".join(str(min(int(10 * x), 9)) for x in vector)

    def neighbours(self, cell):
        return [
            cell[:at] + digit + cell[at + 1 :]
            for at in range(self.dimensions)
            for digit in "0123456789"
            if digit != cell[at]
        ]

    def features(self, cell):
        return enumerate(cell)

    def parse(self, text):
        return text


SPACES = {
    "101": get_space("101"),
    "201": get_space("201"),
    "301": get_space("301"),
    "categorical": CategoricalSpace(
        {
            "depth": range(1, 7),
            "rate": [0.1, 1e-05, 3],
            "norm": [True, None],
            "odd name": ["a b", "it's", "=", (3, 3)],
        }
    ),
    "edges": EdgeCellSpace(["none", "GRU", "attention"], nodes=4),
    "nodes": NodeCellSpace(["GRU", "mlp", "conv"], nodes=6, max_edges=8),
    "own": Digits(),
}
CONTINUED = [f"{space}_{algorithm}" for space in SPACES for algorithm in ("ls", "suals-wa")]
SAMPLES = [*CONTINUED, "101_default"]


def objective(cell):
    """Return a value and seconds that depend on nothing but the cell's text."""
    checksum = zlib.crc32(str(cell).encode())
    return {"value": checksum % 1000 / 1000, "seconds": 1 + checksum % 7}


def open_search(sample, path):
    space, algorithm = sample.split("_")
    if algorithm == "default":
        return Search(SPACES[space], direction="maximize", journal=path)
    direction = "minimize" if algorithm == "ls" else "maximize"
    return Search(SPACES[space], algorithm, seed=3, direction=direction, journal=path)


def contents(search):
    """Return every trial of a search as a row of plain values."""
    return [
        [trial.number, str(trial.cell), trial.state, trial.value, trial.seconds, trial.error]
        for trial in search.earlier + search.trials + search.pending
    ]


def continuation(search):
    """Finish a reopened search, and return the cells that this took."""
    search.run(objective, TRIALS_IN_THE_END)
    return [str(trial.cell) for trial in search.trials[TRIALS_STORED:]]


def write_sample(sample, folder):
    """Write a journal with every kind of event, and beside it what it holds and leads to."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, f"{sample}.jsonl")
        with open_search(sample, path) as search:
            rng = np.random.default_rng(99)
            first, second, *_ = dict.fromkeys(search.space.sample(rng) for _ in range(20))
            search.add(first, 0.5, seconds=2)
            search.add(second, float("nan"))
            search.run(objective, 4)
            search.fail(search.ask(), MemoryError("out of memory"), seconds=0.25)
            search.tell(search.ask(), float("inf"))
            search.run(objective, TRIALS_STORED)
            search.ask()
            expected = {"contents": contents(search)}
        shutil.copy(path, folder)
        if sample in CONTINUED:
            with open_search(sample, path) as search:
                expected["continuation"] = continuation(search)
    (folder / f"{sample}.expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    for name in SAMPLES:
        write_sample(name, Path(sys.argv[1]))
