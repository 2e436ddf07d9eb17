"""Fit the simulation of NAS-Bench-301, and measure it against the official values.

python -m tools.fit_nb301_simulation FOLDER

FOLDER holds yahpo_outputs.csv.gz, official_noisy.csv.gz and official_noise_free.csv (docs/data.md).
The last is only measured against.
"""

import argparse
import csv
import gzip
from math import comb
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold

from simnas.benchmarks.base import VALID
from simnas.benchmarks.columnar.accuracies import read_rows
from simnas.benchmarks.nb301.simulated import (
    EDGE_KINDS,
    FIRST_ACCURACY,
    INTERCEPT,
    LINEAR_INPUTS,
    MODEL_PATH,
    SECOND_ACCURACY,
    Model,
    Simulated301,
    edge_kinds,
    linear_inputs,
    simulate,
)
from simnas.benchmarks.table import tabulate
from simnas.spaces import get_space
from simnas.spaces.base import Cell
from simnas.spaces.darts.graph import EDGES, unpack
from simnas.support.arrays import Floats, Ints
from tools.fitting import fit_perceptron

# This is the standard deviation, in percentage points, of a genotype's own effect and of the sum of
# its pairs' effects. The fit leaves 0.17 points unexplained.
RUGGEDNESS = 0.07
# These give the network's three targets about equal weight.
_TYPICAL_PERCENT, _LOG_SECONDS_SCALE = 93, 10
_CLIMBS = 500
SPACE = get_space("301")


def imitate_yahpo(path: Path) -> Model:
    """Return a model whose network imitates YAHPO's outputs, with no linear part or noise yet."""
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    inputs = np.zeros((len(rows), EDGE_KINDS), np.float32)
    for ones, row in zip(inputs, rows, strict=True):
        ones[edge_kinds(unpack(SPACE.parse(row["architecture"]).key))] = 1
    names = ("valid_2021", "valid_v2", "seconds_v2")
    outputs = np.array([[row[name] for name in names] for row in rows], float)
    accuracies, seconds = outputs[:, :-1], outputs[:, -1]
    targets = np.column_stack(
        [100 * accuracies - _TYPICAL_PERCENT, _LOG_SECONDS_SCALE * np.log(seconds)]
    )
    network = fit_perceptron(inputs, targets, layers=(96, 48), epochs=60)
    first, second, third = (
        np.vstack([network[f"weights{at}"], network[f"biases{at}"]], dtype=float) for at in range(3)
    )
    third[:, -1] /= _LOG_SECONDS_SCALE
    deviation = RUGGEDNESS / comb(EDGES, 2) ** 0.5
    pairs = np.random.default_rng(0).normal(0, deviation, (EDGE_KINDS, EDGE_KINDS))
    pairs = pairs.astype(np.float16).astype(float)  # Short numbers compress well.
    return Model(first, second, third, np.zeros(LINEAR_INPUTS), pairs, RUGGEDNESS, noise=0.0)


def corrected(model: Model, keys: Ints, accuracies: Floats) -> Model:
    """Return the model with its linear part fitted to those official accuracies."""
    packed = model.packed()
    inputs = np.array([linear_inputs(packed, key) for key in keys.tolist()])
    # Ridge regression hardly penalises an input that is scaled up.
    freedom = np.ones(LINEAR_INPUTS)
    freedom[[FIRST_ACCURACY, SECOND_ACCURACY]] = 10
    ridge = RidgeCV(np.logspace(-1, 3, 20)).fit(inputs * freedom, 100 * accuracies)
    linear = ridge.coef_ * freedom
    linear[INTERCEPT] = ridge.intercept_
    return model._replace(linear=linear)


def local_optimum(benchmark: Simulated301, cell: Cell) -> Cell:
    """Return the cell at which a climb from `cell`, always to the best neighbour, ends."""
    while True:
        cells = [cell, *SPACE.neighbours(cell)]
        best = cells[benchmark.means(cells)[:, VALID].argmax()]
        if best == cell:
            return cell
        cell = best


def cross_validate(network: Model, keys: Ints, accuracies: Floats) -> None:
    """Print how well the linear part predicts official accuracies that it was not fitted to."""
    predicted = np.empty(len(keys))
    for train, test in KFold(10, shuffle=True, random_state=0).split(keys):
        fold = corrected(network, keys[train], accuracies[train])
        predicted[test] = simulate(fold.packed(), keys[test])[:, VALID]
    print(f"Cross-validated Spearman: {spearmanr(predicted, accuracies).statistic:.3f}")
    print(f"Cross-validated bias: {100 * np.mean(predicted - accuracies):+.3f} points")


def report(model: Model, noise_free_table: Path) -> None:
    """Print the model's error on the noise-free values, and the local optima of the saved model."""
    keys, scores = read_rows(noise_free_table, SPACE)
    errors = 100 * (simulate(model.packed(), keys)[:, VALID] - scores[:, VALID])
    print(f"RMSE on the {len(keys)} noise-free values: {np.sqrt(np.mean(errors**2)):.3f} points")

    benchmark, rng = Simulated301(SPACE), np.random.default_rng(0)
    optima = list({local_optimum(benchmark, SPACE.sample(rng)) for _ in range(_CLIMBS)})
    heights = 100 * benchmark.means(optima)[:, VALID]
    extent = f"from {heights.min():.2f} to {heights.max():.2f}%"
    print(f"{_CLIMBS} climbs end in {len(optima)} optima, {extent}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    network = imitate_yahpo(folder / "yahpo_outputs.csv.gz")
    official = tabulate(*read_rows(folder / "official_noisy.csv.gz", SPACE))
    keys, accuracies = official["keys"], official["means"][:, VALID]

    # A few genotypes were asked twice, and only they show the official noise.
    residuals = official["rows"][:, VALID] - np.repeat(accuracies, np.diff(official["starts"]))
    asked_twice = len(residuals) - len(keys)
    noise = float(np.sqrt((residuals**2).sum() / asked_twice))
    model = corrected(network, keys, accuracies)._replace(noise=noise)
    np.savez_compressed(MODEL_PATH, allow_pickle=False, **model._asdict())
    print(f"Wrote {MODEL_PATH.name}, {MODEL_PATH.stat().st_size / 1000:.0f} kB.")
    print(f"Noise: {100 * noise:.3f} points, from {asked_twice} pairs")
    cross_validate(network, keys, accuracies)
    report(model, folder / "official_noise_free.csv")


if __name__ == "__main__":
    main()
