"""Fit the simulation of NAS-Bench-101, and measure it on cells that it never saw.

python -m tools.fit_nb101_simulation FOLDER

FOLDER holds mean_test.csv.gz, validation_sample.csv.gz and repeats_sample.csv.gz (docs/data.md).
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.special import ndtri
from scipy.stats import kendalltau, rankdata

from simnas.benchmarks.base import SCORE_COLUMNS, SECONDS, TEST, VALID
from simnas.benchmarks.formats.score_csv import Rows, read_rows
from simnas.benchmarks.nb101.inputs import model_inputs
from simnas.benchmarks.nb101.simulated import (
    MODEL_PATH,
    REPEATS,
    Model,
    gap_origin,
    network_outputs,
    simulate,
)
from simnas.spaces import get_space
from simnas.support.arrays import Floats, Ints
from tools.fitting import fit_perceptron

# Bins narrow towards the best cells, where searches spend their time.
RESIDUAL_LEVELS = [0.002, 0.005, 0.01, 0.02, *np.arange(0.05, 0.96, 0.05), 0.98, 0.99, 0.995, 0.998]
GAP_LEVELS = [0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 0.98]
_HIDDEN_LAYERS = (256, 128, 64)
_QUANTILES_PER_BIN = 1000
_STANDINGS = 400  # The curve from a standing to an accuracy is stored at this many points.
_KEY_CLASSES, _HELD_OUT_CLASSES = 1009, 101  # A prime modulus mixes all of a key's bits.


def is_held_out(keys: Ints) -> np.ndarray:
    """Say which cells are in the tenth that no part of the fit sees."""
    return keys % _KEY_CLASSES < _HELD_OUT_CLASSES


def normal_scores(values: Floats) -> Floats:
    """Return the standard normal quantile at each value's rank."""
    return ndtri((rankdata(values) - 0.5) / len(values))


def quantiles_by_bin(by: Floats, values: Floats, levels: list[float]) -> tuple[Floats, Floats]:
    """Cut the cells into bins at those `levels` of `by`, and describe the `values` in each.

    Return the bins' edges, and a row of evenly spaced quantiles for each bin.
    """
    edges = np.quantile(by, levels)
    bins = np.searchsorted(edges, by)
    points = (np.arange(_QUANTILES_PER_BIN) + 0.5) / _QUANTILES_PER_BIN
    table = [np.quantile(values[bins == number], points) for number in range(len(edges) + 1)]
    return edges, np.array(table, np.float32)


def repeat_correlation(repeats: Rows) -> float:
    """Return how alike two repeats of a cell are in their gap from its mean test accuracy."""
    by_cell = np.argsort(repeats.keys, kind="stable")
    scores = repeats.scores[by_cell].reshape(-1, REPEATS, SCORE_COLUMNS)
    gaps = scores[:, :, VALID] - scores[:, :, TEST].mean(axis=1, keepdims=True)
    standings = normal_scores(gaps.ravel()).reshape(-1, REPEATS)
    sum_off_diagonal = np.sum(np.corrcoef(standings.T)) - REPEATS
    return max(0.0, float(sum_off_diagonal / (REPEATS * (REPEATS - 1))))


def fit(table: Rows, validation: Rows, repeats: Rows, epochs: int) -> Model:
    """Return the arrays that `simulate` reads: the network, its residuals, and the gaps."""
    test = table.scores[:, TEST]
    standing = normal_scores(test)
    targets = np.column_stack([standing, np.log(table.scores[:, SECONDS])])
    model = fit_perceptron(model_inputs(table.keys), targets, _HIDDEN_LAYERS, epochs)

    smooth = network_outputs(model, table.keys)[:, 0]
    model["residual_bins"], model["residuals"] = quantiles_by_bin(
        smooth, standing - smooth, RESIDUAL_LEVELS
    )
    model["standings"] = np.linspace(standing.min(), standing.max(), _STANDINGS)
    model["accuracies"] = np.interp(model["standings"], np.sort(standing), np.sort(test))
    valid, test = validation.scores[:, VALID], validation.scores[:, TEST]
    model["gap_bins"], model["gaps"] = quantiles_by_bin(test, valid - gap_origin(test), GAP_LEVELS)
    _, valid_quantiles = quantiles_by_bin(test, valid, GAP_LEVELS)
    model["ceilings"] = valid_quantiles.max(axis=1)
    model["repeat_correlation"] = np.array(repeat_correlation(repeats))
    return model


def report(model: Model, table: Rows, validation: Rows) -> None:
    """Print how near the first simulated repeat of these cells is to the real scores."""
    simulated, real = simulate(model, table.keys)[:, 0], table.scores
    smooth = network_outputs(model, table.keys)[:, 0]
    error = np.abs(simulated[:, SECONDS] / real[:, SECONDS] - 1)
    print(f"On {len(real):,} held-out cells:")
    tau = kendalltau(simulated[:, TEST], real[:, TEST]).statistic
    print(f"  Kendall against mean test accuracy: {tau:.3f}")
    print(f"  the same without the ruggedness: {kendalltau(smooth, real[:, TEST]).statistic:.3f}")
    print(f"  median error of the seconds: {np.median(error):.1%}")
    simulated = simulate(model, validation.keys)[:, 0]
    for name, scores in (("simulated", simulated), ("real", validation.scores)):
        tau = kendalltau(scores[:, VALID], scores[:, TEST]).statistic
        print(f"  Kendall of one validation repeat against test, {name}: {tau:.3f}")


def part(rows: Rows, held_out: bool) -> Rows:
    """Return the rows of the held-out cells, or those of all the others."""
    chosen = is_held_out(rows.keys) == held_out
    return Rows(rows.keys[chosen], rows.scores[chosen])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--epochs", type=int, default=40)
    options = parser.parse_args()
    names = ("mean_test", "validation_sample", "repeats_sample")
    table, validation, repeats = (
        read_rows(options.folder / f"{name}.csv.gz", get_space("101")) for name in names
    )
    model = fit(
        part(table, held_out=False),
        part(validation, held_out=False),
        part(repeats, held_out=False),
        options.epochs,
    )
    np.savez_compressed(MODEL_PATH, allow_pickle=False, **model)
    print(f"Wrote {MODEL_PATH.name}, {MODEL_PATH.stat().st_size / 1000:.0f} kB.")
    report(model, part(table, held_out=True), part(validation, held_out=True))


if __name__ == "__main__":
    main()
