"""Fit the simulation of NAS-Bench-101, and measure it on cells that it never saw.

python -m tools.fit_nb101_simulation FOLDER [--keep-network]

FOLDER holds mean_test.csv.gz, validation_sample.csv.gz and repeats_sample.csv.gz (docs/data.md).
The validation accuracy in validation_sample is that of each cell's best repeat.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.special import ndtri
from scipy.stats import kendalltau, rankdata

from simnas.benchmarks.base import SCORE_COLUMNS, SECONDS, TEST, VALID
from simnas.benchmarks.columnar.accuracies import Rows, read_rows
from simnas.benchmarks.nb101.inputs import model_inputs
from simnas.benchmarks.nb101.simulated import (
    MODEL_PATH,
    REPEATS,
    WIDEST_USUAL_GAP,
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
GAP_LEVELS += [0.99, 0.996, 0.999]
SHARE_LEVELS = [0.02, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9]
_HIDDEN_LAYERS = (256, 128, 64)
_QUANTILES_PER_BIN = 1000
_LEAST_GAP = 0.001  # A share of a narrower gap would be mostly noise.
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


def fit_network(table: Rows, epochs: int) -> Model:
    """Return the layers that predict a cell's standing and the log of its seconds."""
    standing = normal_scores(table.scores[:, TEST])
    targets = np.column_stack([standing, np.log(table.scores[:, SECONDS])])
    return fit_perceptron(model_inputs(table.keys), targets, _HIDDEN_LAYERS, epochs)


def stored_network() -> Model:
    """Return the layers of the simulation as it is."""
    with np.load(MODEL_PATH) as stored:
        return {name: stored[name] for name in stored if name.startswith(("weights", "biases"))}


def fit_test_accuracy(network: Model, table: Rows) -> Model:
    """Return the network's residuals, and the curve from a standing to a test accuracy."""
    test = table.scores[:, TEST]
    standing = normal_scores(test)
    smooth = network_outputs(network, table.keys)[:, 0]
    bins, residuals = quantiles_by_bin(smooth, standing - smooth, RESIDUAL_LEVELS)
    standings = np.linspace(standing.min(), standing.max(), _STANDINGS)
    return {
        "residual_bins": bins,
        "residuals": residuals,
        "standings": standings,
        "accuracies": np.interp(standings, np.sort(standing), np.sort(test)),
    }


def fit_best_repeat(validation: Rows) -> Model:
    """Return the gaps of the best repeat, by the cell's test accuracy."""
    best, test = validation.scores[:, VALID], validation.scores[:, TEST]
    bins, gaps = quantiles_by_bin(test, best - gap_origin(test), GAP_LEVELS)
    return {"best_gap_bins": bins, "best_gaps": gaps}


def fit_other_repeats(repeats: Rows) -> Model:
    """Return where the mean and the worst repeat lie, by the best repeat's gap.

    The mean's gap is a share of the best repeat's. The other two repeats together fall short of the
    best one, and the worst has a share of that. These cells are no uniform sample and have wider
    gaps than most, so only those shares are taken from them.
    """
    by_cell = np.argsort(repeats.keys, kind="stable")
    scores = repeats.scores[by_cell].reshape(-1, REPEATS, SCORE_COLUMNS)
    gaps = scores[:, :, VALID] - scores[:, :, TEST].mean(axis=1, keepdims=True)
    has_shares = (gaps.max(axis=1) > _LEAST_GAP) & (np.ptp(gaps, axis=1) > 0)
    worst, middle, best = np.sort(gaps[has_shares], axis=1).T
    mean_share = (worst + middle + best) / REPEATS / np.minimum(best, WIDEST_USUAL_GAP)
    worst_share = (best - worst) / ((best - worst) + (best - middle))
    bins, mean_shares = quantiles_by_bin(best, mean_share, SHARE_LEVELS)
    _, worst_shares = quantiles_by_bin(best, worst_share, SHARE_LEVELS)
    return {
        "mean_share_bins": bins,
        "mean_shares": mean_shares,
        "worst_share_bins": bins,
        "worst_shares": worst_shares,
    }


def report(model: Model, table: Rows, validation: Rows) -> None:
    """Print how near the best simulated repeat of these cells is to the real scores."""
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
        print(f"  Kendall of the best validation repeat against test, {name}: {tau:.3f}")


def part(rows: Rows, held_out: bool) -> Rows:
    """Return the rows of the held-out cells, or those of all the others."""
    chosen = is_held_out(rows.keys) == held_out
    return Rows(rows.keys[chosen], rows.scores[chosen])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--epochs", type=int, default=40)
    parser.add_argument(
        "--keep-network", action="store_true", help="refit all but the network, in seconds"
    )
    options = parser.parse_args()
    names = ("mean_test", "validation_sample", "repeats_sample")
    table, validation, repeats = (
        read_rows(options.folder / f"{name}.csv.gz", get_space("101")) for name in names
    )
    seen = part(table, held_out=False)
    network = stored_network() if options.keep_network else fit_network(seen, options.epochs)
    model = {
        **network,
        **fit_test_accuracy(network, seen),
        **fit_best_repeat(part(validation, held_out=False)),
        **fit_other_repeats(part(repeats, held_out=False)),
    }
    np.savez_compressed(MODEL_PATH, allow_pickle=False, **model)
    print(f"Wrote {MODEL_PATH.name}, {MODEL_PATH.stat().st_size / 1000:.0f} kB.")
    report(model, part(table, held_out=True), part(validation, held_out=True))


if __name__ == "__main__":
    main()
