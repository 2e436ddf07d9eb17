"""How exactly a mean over runs is known, and whether two sets of runs differ.

Welch's test and its correction are written out, since importing `scipy.stats` for them would take
longer than drawing two figures.
"""

from collections.abc import Sequence
from math import isnan, nan
from typing import NamedTuple

import numpy as np
import scipy  # It loads `scipy.stats`, which is slow, only on first use.

from simnas.support.arrays import Floats

LEVEL = 0.05
METHOD = "Welch's t-tests, with p corrected for the table's rows (Benjamini-Yekutieli)."


class Estimate(NamedTuple):
    mean: float
    margin: float
    """Half the width of the 95% confidence interval."""


class Difference(NamedTuple):
    size: Estimate
    effect: float
    """Cohen's d: the size in standard deviations."""
    p: float
    """NaN where there is nothing to test."""


def estimate(values: Sequence[float] | Floats) -> Estimate:
    """Estimate the mean of the values that are not missing."""
    known = _known(np.asarray(values))
    return Estimate(float(known.mean()) if len(known) else nan, float(margins(known)))


def margins(values: Floats) -> Floats:
    """Return half the width of the 95% confidence interval of each column's mean."""
    if len(values) < 2:
        return np.full(values.shape[1:], nan)
    quantile = scipy.special.stdtrit(len(values) - 1, 0.975)
    return quantile * values.std(axis=0, ddof=1) / len(values) ** 0.5


def quartiles(values: Floats) -> Floats:
    """Return the first and the third quartile of each column's values that are not missing.

    It equals `np.nanquantile`, which takes the columns one by one and is many times slower.
    """
    ascending = np.sort(values, axis=0)  # The missing values come last.
    positions = np.outer([0.25, 0.75], (~np.isnan(values)).sum(axis=0) - 1)
    below = np.take_along_axis(ascending, np.floor(positions).astype(int), axis=0)
    above = np.take_along_axis(ascending, np.ceil(positions).astype(int), axis=0)
    return below + (positions % 1) * (above - below)


def differences(pairs: Sequence[tuple[Floats, Floats]]) -> list[Difference]:
    """Test the first of each pair against the second, correcting for the number of pairs."""
    results = [_difference(_known(first), _known(second)) for first, second in pairs]
    tested = [at for at, result in enumerate(results) if not isnan(result.p)]
    corrected = _benjamini_yekutieli(np.array([results[at].p for at in tested]))
    for at, p in zip(tested, corrected, strict=True):
        results[at] = results[at]._replace(p=float(p))
    return results


def critical_difference(methods: int, benchmarks: int) -> float:
    """Return the least difference of two average ranks that Nemenyi's test finds significant."""
    spread = (methods * (methods + 1) / (12 * benchmarks)) ** 0.5
    return float(scipy.stats.studentized_range.ppf(1 - LEVEL, methods, np.inf)) * spread


def friedman_p(ranks: Floats) -> float:
    """Test that all methods, one in each row, are alike. It is NaN for fewer than three."""
    if len(ranks) < 3 or (ranks == ranks[0]).all():
        return nan
    return float(scipy.stats.friedmanchisquare(*ranks).pvalue)


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _difference(first: Floats, second: Floats) -> Difference:
    fewest = min(len(first), len(second))
    size = first.mean() - second.mean() if fewest else nan
    variance = (first.var(ddof=1) + second.var(ddof=1)) / 2 if fewest > 1 else 0
    if not variance:
        return Difference(Estimate(size, nan), nan, nan)
    counts = np.array([len(first), len(second)])
    variances_of_means = np.array([first.var(ddof=1), second.var(ddof=1)]) / counts
    error = variances_of_means.sum() ** 0.5
    shares = variances_of_means / variances_of_means.sum()
    degrees = 1 / (shares**2 / (counts - 1)).sum()  # This is the Welch-Satterthwaite equation.
    p = 2 * scipy.special.stdtr(degrees, -abs(size) / error)
    margin = scipy.special.stdtrit(degrees, 0.975) * error
    return Difference(Estimate(size, margin), size / variance**0.5, p)


def _benjamini_yekutieli(p: Floats) -> Floats:
    """Correct p-values for their number, so that they bound the false discovery rate."""
    order, ranks = np.argsort(p), np.arange(1, len(p) + 1)
    scaled = p[order] * len(p) / ranks * (1 / ranks).sum()
    corrected = np.empty(len(p))
    # No p-value may end above one that was larger.
    corrected[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.minimum(corrected, 1)
