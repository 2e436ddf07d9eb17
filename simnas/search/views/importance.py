"""Says which parameters, or which parts of a graph cell, a metric depends on.

Boosted trees or a Gaussian process, whichever predicts held-out trials better, learn the value from
the trials' factors. A factor's effect is the variance of the prediction when that factor alone is
drawn anew, which is its total effect (Sobol', 2001). A search crowds around its best cell, where
the factors that matter most no longer vary. So effects and the bounds of outliers are measured on
trials that lie far apart, and not on all alike.
"""

import logging
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.model_selection import KFold

from simnas.search.views.factors import Factor, factors_of
from simnas.search.views.snapshot import Snapshot
from simnas.support.arrays import Floats, Ints
from simnas.support.blas_threads import one_blas_thread
from simnas.support.errors import InputError
from simnas.surrogates.gaussian_process import GaussianProcess
from simnas.surrogates.points import Points
from simnas.surrogates.priors import FOR_RANGES, LogNormal

Model = Callable[[Floats], Floats]

FEWEST_RESULTS = 10
_MOST_RESULTS, _MOST_FEATURES = 1000, 100
_MOST_SMOOTH_ROWS, _MOST_SMOOTH_COLUMNS = 300, 40
_FOLDS, _DRAWS = 5, 500
_LEAST_AGREEMENT = 0.3
_CHANCE_DEVIATIONS = 2
# Effects are shares of the values' own variance, so the warping is held nearly straight.
_SMOOTH_PRIORS = FOR_RANGES._replace(curvature=LogNormal(0.01, 0.1))

_log = logging.getLogger("simnas")


class Importance(NamedTuple):
    shares: dict[str, float]
    """Each factor's share of all effects, from the greatest."""
    results: int
    """How many trials the model learnt from."""
    agreement: float
    """The rank correlation of their values with the predictions of models that lacked them."""

    @property
    def is_reliable(self) -> bool:
        return self.agreement > max(_LEAST_AGREEMENT, _CHANCE_DEVIATIONS / self.results**0.5)


def importance_shares(snapshot: Snapshot, metric: str | None = None) -> dict[str, float]:
    """Return the shares alone, with a warning if they may be chance."""
    found = importance_of(snapshot, metric)
    if not found.is_reliable:
        _log.warning(
            "These importances may be chance: the cells hardly foretell the values "
            "(rank correlation %.2f on held-out trials). More trials may help.",
            found.agreement,
        )
    return found.shares


@one_blas_thread()
def importance_of(snapshot: Snapshot, metric: str | None = None) -> Importance:
    """Return the importances, or raise an `InputError` that says why there are none."""
    rng = np.random.default_rng(0)
    all_values = snapshot.values_of(snapshot.objective if metric is None else metric)
    places = _learnt_places(all_values, rng)
    values = all_values[places]
    factors = _likeliest([_filled(factor, rng) for factor in factors_of(snapshot, places)], values)
    table = np.hstack([factor.columns for factor in factors] or [np.empty((len(places), 0))])
    if not np.ptp(table, axis=0).any():
        raise InputError(
            "the cells show nothing to compare; for a space of your own, ask a Search on that space"
        )
    spread = _far_apart(table, count=int(np.clip(len(places) // 4, FEWEST_RESULTS, 100)))
    targets = _without_outliers(values, values[spread])

    is_small = len(table) <= _MOST_SMOOTH_ROWS and table.shape[1] <= _MOST_SMOOTH_COLUMNS
    fits = [_fit_trees, _fit_process] if is_small else [_fit_trees]
    models, predictions = min(
        (_cross_fitted(fit, table, targets) for fit in fits),
        key=lambda fitted: np.mean((fitted[1] - targets) ** 2),
    )
    effects = _effects(models, factors, table, spread, rng)
    if not effects.any():
        raise InputError("no parameter foretells the value yet; run more trials")
    shares = effects / effects.sum()
    ranked = {factors[at].name: float(shares[at]) for at in np.argsort(-shares, kind="stable")}
    return Importance(ranked, len(places), _rank_correlation(predictions, values))


def _fit_trees(table: Floats, targets: Floats) -> Model:
    trees = GradientBoostingRegressor(subsample=0.7, min_samples_leaf=2, random_state=0)
    return trees.fit(table, targets).predict


def _fit_process(table: Floats, targets: Floats) -> Model:
    """Fit the Gaussian process, which learns a smooth objective from fewer trials than trees."""
    process = GaussianProcess(_SMOOTH_PRIORS, forgets=False)
    process.update(Points.of_numbers(table), targets)
    return lambda rows: process.predict(Points.of_numbers(rows))


def _cross_fitted(
    fit: Callable[[Floats, Floats], Model], table: Floats, targets: Floats
) -> tuple[list[Model], Floats]:
    """Return models that lack some rows, and each row's prediction by one that lacks it."""
    models, predictions = [], np.empty(len(table))
    for learnt, held_out in KFold(_FOLDS, shuffle=True, random_state=0).split(table):
        models.append(fit(table[learnt], targets[learnt]))
        predictions[held_out] = models[-1](table[held_out])
    return models, predictions


def _learnt_places(values: Floats, rng: np.random.Generator) -> Ints:
    """Return the trials to learn from. Of very many, the first all count, as they vary most."""
    places = np.flatnonzero(np.isfinite(values))
    if len(places) < FEWEST_RESULTS:
        raise InputError(
            f"importance needs {FEWEST_RESULTS} results, and there are {len(places)}; "
            "run more trials"
        )
    if values[places].min() == values[places].max():
        raise InputError("every trial has the same value, so nothing matters; check the metric")
    first, later = np.split(places, [_MOST_RESULTS // 4])
    return np.append(first, rng.permutation(later)[: _MOST_RESULTS - len(first)])


def _filled(factor: Factor, rng: np.random.Generator) -> Factor:
    """Give an inactive factor random values, so that it gets no credit for its condition."""
    columns, active = factor.columns.copy(), factor.active
    if active.any():
        columns[~active] = rng.choice(columns[active], np.count_nonzero(~active))
    return factor._replace(columns=columns)


def _likeliest(factors: list[Factor], values: Floats) -> list[Factor]:
    """Return the parameters, and those features that go most with the value."""
    features = [factor for factor in factors if factor.is_feature]
    ranks = rankdata(values)
    features.sort(key=lambda factor: -abs(_correlation(factor.columns[:, 0], ranks)))
    return [factor for factor in factors if not factor.is_feature] + features[:_MOST_FEATURES]


def _far_apart(table: Floats, count: int) -> Ints:
    """Return rows of which each is the farthest from those before it."""
    rows, gaps = [0], np.full(len(table), np.inf)
    while len(rows) < count:
        gaps = np.minimum(gaps, np.abs(table - table[rows[-1]]).sum(axis=1))
        rows.append(int(gaps.argmax()))
    return np.array(rows)


def _without_outliers(values: Floats, typical: Floats) -> Floats:
    """Return the values from 0 to 1, cut off at Tukey's fences around the typical ones."""
    low, high = np.quantile(typical, [0.25, 0.75])
    reach = 1.5 * (high - low)
    # Where most values tie, the fences would leave nothing.
    cut = np.clip(values, low - reach, high + reach) if reach else rankdata(values)
    return (cut - cut.min()) / np.ptp(cut)


def _effects(
    models: list[Model],
    factors: list[Factor],
    table: Floats,
    spread: Ints,
    rng: np.random.Generator,
) -> Floats:
    """Return the mean square of the change in the prediction between two draws of each factor."""
    rows = np.resize(spread, _DRAWS)
    effects, start = np.zeros(len(factors)), 0
    for at, factor in enumerate(factors):
        own = slice(start, start := start + factor.columns.shape[1])
        if factor.active.any():
            pairs = np.tile(table[rows], (2, 1))
            pairs[:, own] = _drawn(factor, spread, len(pairs), rng)
            one, other = np.split(np.mean([model(pairs) for model in models], axis=0), 2)
            effects[at] = np.mean((one - other) ** 2 * factor.active[rows])
    return effects


def _drawn(factor: Factor, spread: Ints, count: int, rng: np.random.Generator) -> Floats:
    """Draw a parameter evenly from its range or options, and a feature as often as it occurs."""
    if factor.is_feature:
        return rng.choice(factor.columns[spread], count)
    seen = np.unique(factor.columns, axis=0)
    if seen.shape[1] > 1:
        return rng.choice(seen, count)
    return seen[np.abs(rng.random(count) - seen).argmin(axis=0)]


def _rank_correlation(one: Floats, other: Floats) -> float:
    return _correlation(rankdata(one), rankdata(other))


def _correlation(one: Floats, other: Floats) -> float:
    return float(np.corrcoef(one, other)[0, 1]) if np.ptp(one) and np.ptp(other) else 0.0
