"""Whether two sets of runs differ."""

import warnings
from collections.abc import Sequence
from math import nan
from typing import NamedTuple

import numpy as np
from scipy.stats import false_discovery_control, ttest_ind

from simnas.reports.outcomes import Estimate
from simnas.support.arrays import Floats

LEVEL = 0.05
METHOD = "Welch's t-tests, with p corrected for the table's rows (Benjamini-Yekutieli)."


class Comparison(NamedTuple):
    difference: Estimate
    effect: float
    """Cohen's d."""
    p: float


def compare(pairs: Sequence[tuple[Floats, Floats]]) -> list[Comparison]:
    """The first of each pair less the second. p is NaN where there is nothing to test."""
    raw = [_compare(first[~np.isnan(first)], second[~np.isnan(second)]) for first, second in pairs]
    corrected = iter(false_discovery_control([item.p for item in raw if item.p >= 0], method="by"))
    return [item._replace(p=float(next(corrected))) if item.p >= 0 else item for item in raw]


def _compare(first: Floats, second: Floats) -> Comparison:
    if min(len(first), len(second)) < 2 or not (spread := first.var(ddof=1) + second.var(ddof=1)):
        difference = first.mean() - second.mean() if len(first) and len(second) else nan
        return Comparison(Estimate(difference, nan), nan, nan)
    with warnings.catch_warnings(action="ignore"):  # one side may have found the optimum every time
        test = ttest_ind(first, second, equal_var=False)
    difference = first.mean() - second.mean()
    margin = test.confidence_interval().high - difference
    return Comparison(Estimate(difference, margin), difference / (spread / 2) ** 0.5, test.pvalue)
