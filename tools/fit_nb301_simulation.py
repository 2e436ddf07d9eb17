"""Fit the built-in NAS-Bench-301 surrogate, and measure it against the official values.

python -m tools.fit_nb301_simulation FOLDER

FOLDER holds yahpo_outputs.csv.gz, official_noisy.csv.gz and official_noise_free.csv (docs/data.md).
The last is only measured against.
"""

import argparse
import csv
import gzip
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold

from simnas.benchmarks.base import VALID
from simnas.benchmarks.formats.score_csv import read_rows
from simnas.benchmarks.nb301.simulated import (
    EDGE_KINDS,
    LINEAR_INPUTS,
    MODEL_PATH,
    Model,
    Simulated301,
    describe,
    edge_kinds,
    simulate,
)
from simnas.benchmarks.table import tabulate
from simnas.spaces import get_space
from simnas.spaces.base import Cell
from simnas.spaces.darts.graph import unpack
from simnas.support.arrays import Floats, Ints
from tools.fitting import fit_perceptron

RUGGEDNESS = 0.07  # points, of each of the two effects. The fit leaves 0.17 unexplained.
SPACE = get_space("301")


def imitate_yahpo(path: Path) -> Model:
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    inputs = np.zeros((len(rows), EDGE_KINDS), np.float32)
    for ones, row in zip(inputs, rows, strict=True):
        ones[edge_kinds(unpack(SPACE.parse(row["architecture"]).key))] = 1
    names = ("valid_2021", "valid_v2", "seconds_v2")
    targets = np.array([[row[name] for name in names] for row in rows], float)
    # In units that give the three about equal weight.
    targets = np.column_stack([100 * targets[:, :2] - 93, 10 * np.log(targets[:, 2])])
    network = fit_perceptron(inputs, targets, (96, 48), epochs=60)
    first, second, third = (
        np.vstack([network[f"weights{at}"], network[f"biases{at}"]], dtype=float) for at in range(3)
    )
    third[:, 2] /= 10
    pairs = np.random.default_rng(0).normal(0, RUGGEDNESS / 120**0.5, (EDGE_KINDS, EDGE_KINDS))
    pairs = pairs.astype(np.float16).astype(float)
    return Model(first, second, third, np.zeros(LINEAR_INPUTS), pairs, RUGGEDNESS, 0.0)


def corrected(model: Model, keys: Ints, accuracies: Floats) -> Model:
    inputs = np.empty((len(keys), LINEAR_INPUTS))
    for key, row in zip(keys.tolist(), inputs, strict=True):
        describe(model, unpack(key), row)
    freedom = np.ones(LINEAR_INPUTS)
    freedom[1:3] = 10  # the network's two accuracies are hardly penalised
    ridge = RidgeCV(np.logspace(-1, 3, 20)).fit(inputs * freedom, 100 * accuracies)
    linear = ridge.coef_ * freedom
    linear[0] = ridge.intercept_
    return model._replace(linear=linear)


def local_optimum(benchmark: Simulated301, cell: Cell) -> Cell:
    while True:
        cells = [cell, *SPACE.neighbours(cell)]
        if (best := int(benchmark.means(cells)[:, VALID].argmax())) == 0:
            return cell
        cell = cells[best]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    network = imitate_yahpo(folder / "yahpo_outputs.csv.gz")
    official = tabulate(*read_rows(folder / "official_noisy.csv.gz", SPACE))
    keys, accuracies = official["keys"], official["means"][:, VALID]

    # A few genotypes were asked twice, and only they show the official noise.
    residuals = official["rows"][:, VALID] - np.repeat(accuracies, np.diff(official["starts"]))
    noise = float(np.sqrt((residuals**2).sum() / (len(residuals) - len(keys))))
    model = corrected(network, keys, accuracies)._replace(noise=noise)
    np.savez_compressed(MODEL_PATH, allow_pickle=False, **model._asdict())
    print(f"Wrote {MODEL_PATH.name}, {MODEL_PATH.stat().st_size / 1000:.0f} kB.")
    print(f"Noise: {100 * noise:.3f} points, from {len(residuals) - len(keys)} pairs")

    predicted = np.empty(len(keys))
    for train, test in KFold(10, shuffle=True, random_state=0).split(keys):
        fold = corrected(network, keys[train], accuracies[train])
        predicted[test] = simulate(fold, keys[test])[:, VALID]
    print(f"Cross-validated Spearman: {spearmanr(predicted, accuracies)[0]:.3f}")
    print(f"Cross-validated bias: {100 * np.mean(predicted - accuracies):+.3f} points")

    keys, scores = read_rows(folder / "official_noise_free.csv", SPACE)
    errors = 100 * (simulate(model, keys)[:, VALID] - scores[:, VALID])
    print(f"RMSE on the {len(keys)} noise-free values: {np.sqrt(np.mean(errors**2)):.3f} points")

    benchmark, rng = Simulated301(SPACE), np.random.default_rng(0)
    optima = list({local_optimum(benchmark, SPACE.sample(rng)) for _ in range(500)})
    heights = 100 * benchmark.means(optima)[:, VALID]
    print(
        f"500 climbs end in {len(optima)} optima, from {heights.min():.2f} to {heights.max():.2f}%"
    )


if __name__ == "__main__":
    main()
