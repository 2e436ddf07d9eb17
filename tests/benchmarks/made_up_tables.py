"""Small made-up tables, one of each kind that `load_table` reads. Each has a `loss`."""

from itertools import product

import numpy as np
import pandas as pd

GRID = {"depth": [1, 2, 4, 16], "lr": [1e-4, 1e-3, 0.01], "activation": ["relu", "none", "gelu"]}


def measured(frame):
    rng = np.random.default_rng(0)
    losses, seconds = rng.lognormal(1, 0.5, (2, len(frame))).round(6)
    return frame.assign(loss=losses, seconds=seconds)


def crossed(**options):
    return pd.DataFrame(product(*options.values()), columns=list(options))


def grid():
    return measured(crossed(**GRID))


def holes():
    return grid().sample(frac=0.7, random_state=0)


def conditional():
    frame = crossed(optimizer=["adam", "sgd"], momentum=[0.5, 0.9, 0.99], width=[8, 16, 32])
    frame.loc[frame["optimizer"] == "adam", "momentum"] = np.nan
    return measured(frame.drop_duplicates())


def sampled():
    rng = np.random.default_rng(1)
    floats = {"lr": 10 ** rng.uniform(-5, 0, 200), "dropout": rng.random(200)}
    return measured(pd.DataFrame(floats).round(9).assign(layers=rng.integers(1, 5, 200)))


def repeats():
    return measured(crossed(**GRID, seed=[0, 1, 2]))


def curves():
    """Curves have different lengths, and their rows are in no order."""
    frame = measured(crossed(**GRID, seed=[0, 1], epoch=[1, 2, 10])).drop(columns="seconds")
    return frame[(frame["epoch"] < 10) | (frame["depth"] > 1)].sample(frac=1, random_state=0)


CHOICES = {
    grid: list(GRID),
    holes: list(GRID),
    conditional: ["optimizer", "momentum", "width"],
    sampled: ["lr", "dropout", "layers"],
    repeats: list(GRID),
    curves: list(GRID),
}
