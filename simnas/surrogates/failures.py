"""The risk that a cell's training fails, learnt from which trainings have failed so far.

Three kinds of explanation compete, and each counts as much as it is probable given the results:
failures strike at random; they strike where one or two measures pass a threshold, as when memory
runs out; or they strike cells that are similar to each other.
"""

from collections.abc import Callable, Sequence
from itertools import islice
from math import inf, log, sqrt
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import betaln, expit, log_expit, softmax

from simnas.spaces.base import Cell
from simnas.support.arrays import Floats, Ints, Levels, Singles
from simnas.surrogates.kernel import part_distances
from simnas.surrogates.points import Points

Measures = Callable[[Sequence[Cell]], Levels | Singles]
"""Gives a row of counts for each cell, as `Space.measures` does."""

_MEMORY = 120  # It learns from at most this many failures, and as many successes.
_PRIOR_OF_CHANCE, _PRIOR_OF_ONE_THRESHOLD, _PRIOR_OF_TWO, _PRIOR_OF_SIMILARITY = 0.5, 0.2, 0.1, 0.2
_EXTENDED_RULES = 6  # This many of the best thresholds are tried together with each other one.
_KEPT_RULES = 60
_SIMILARITY_VARIANCE, _OFFSET_VARIANCE = 60.0, 4.0  # These are the priors of the log odds.
_NEWTON_STEPS = 6
_FAILURES_PER_ROOT = 1.5  # Risks count in full from this many failures per √(number of results).


class _Beta(NamedTuple):
    """A prior belief about a rate of failure, as counts of imagined results."""

    failures: float
    successes: float

    def log_likelihood(self, failures: Floats, successes: Floats) -> Floats:
        """Return the log probability of a sequence with so many failures and successes."""
        return betaln(self.failures + failures, self.successes + successes) - betaln(*self)

    def rate(self, failures: Floats, successes: Floats) -> Floats:
        """Return the expected rate of failure after those results."""
        return (self.failures + failures) / (sum(self) + failures + successes)


_ANY_RATE, _MOSTLY_FAILS, _MOSTLY_WORKS = _Beta(1, 1), _Beta(1, 0.1), _Beta(0.4, 1)


class FailureRisk:
    """Says how much likelier cells are to fail than those that have worked."""

    def __init__(self, measures_of: Measures, merits: dict[Cell, float]) -> None:
        """`merits` is a search's own record, which grows. A failed cell has minus infinity."""
        self._measures_of, self._merits = measures_of, merits
        self._failed: list[Cell] = []
        self._worked: list[Cell] = []
        self._explanations: list[_Chance | _Thresholds | _Similarity] = []

    def of(self, cells: Sequence[Cell]) -> Floats:
        """Return each cell's risk: how far its chance of failing exceeds a typical working cell's.

        It lies from 0 to 1. It is 0 before the first failure, and about 0 for random failures.
        """
        return self.at(self._measures_of(cells).astype(np.float32))

    def at(self, rows: Singles) -> Floats:
        """Do as `of` does, for cells of which the caller has the measures."""
        self._take_in_new_results()
        if not self._failed:
            return np.zeros(len(rows))
        if not self._explanations:
            self._fit()
        # A few failures fit many wrong explanations, which a search that kept away for good would
        # never correct. So their weight fades as results come in, until it tries there again.
        caution = min(len(self._failed) / (_FAILURES_PER_ROOT * sqrt(len(self._merits))), 1)
        return caution * np.maximum(self._chances(rows) - self._usual_chance, 0)

    def _take_in_new_results(self) -> None:
        if new_count := len(self._merits) - len(self._failed) - len(self._worked):
            newest_first = list(islice(reversed(self._merits.items()), new_count))
            for cell, merit in reversed(newest_first):
                (self._failed if merit == -inf else self._worked).append(cell)
            self._explanations = []

    def _fit(self) -> None:
        failed, worked = _spread(self._failed), _spread(self._worked)
        rows = self._measures_of(failed + worked).astype(np.float32)
        outcomes = np.repeat([1.0, 0.0], [len(failed), len(worked)])
        self._explanations = [kind(rows, outcomes) for kind in (_Chance, _Thresholds, _Similarity)]
        self._weights = softmax([explanation.log_weight for explanation in self._explanations])
        self._usual_chance = np.median(self._chances(rows[len(failed) :])) if worked else 0.0

    def _chances(self, rows: Singles) -> Floats:
        return self._weights @ [explanation.chances(rows) for explanation in self._explanations]


def _spread(cells: list[Cell]) -> list[Cell]:
    """Return at most `_MEMORY` of the cells, evenly spread from the newest to the oldest."""
    places = np.linspace(len(cells) - 1, 0, min(len(cells), _MEMORY)).round().astype(int)
    return [cells[place] for place in places]


# Each explanation is made from rows of measures, and outcomes that are 1 for a failure and else 0.
# Its `log_weight` is the logarithm of its prior times the probability that it gives the outcomes.


class _Chance:
    """Every cell is equally likely to fail."""

    def __init__(self, rows: Singles, outcomes: Floats) -> None:
        counts = outcomes.sum(), (1 - outcomes).sum()
        self.log_weight = log(_PRIOR_OF_CHANCE) + float(_ANY_RATE.log_likelihood(*counts))
        self._rate = _ANY_RATE.rate(*counts)

    def chances(self, rows: Singles) -> Floats:
        return np.full(len(rows), self._rate)


class _Thresholds:
    """Cells fail if they meet one condition, both of two, or either of two.

    A *condition* is that a measure is above a threshold, or that it is below one.
    """

    def __init__(self, rows: Singles, outcomes: Floats) -> None:
        self._columns, self._limits = _conditions(rows)
        if not len(self._columns):
            self.log_weight, self._weights = -inf, np.empty(0)
            return
        met = self._met(rows, np.arange(len(self._columns)))
        # Each measure is equally likely to matter, and its thresholds share that prior.
        per_column = np.bincount(self._columns)
        priors = -np.log(per_column[self._columns] * np.count_nonzero(per_column))
        failed = outcomes.astype(np.float32)
        failures, cells = (failed @ met).astype(float), met.sum(axis=0, dtype=float)
        alone = priors + _rule_likelihood(failures, cells, outcomes)
        best = _highest(alone, _EXTENDED_RULES)

        # These tables are indexed by the way of joining, one of the best conditions, and another.
        both_failures, both_cells = (met[:, best].T * failed) @ met, met[:, best].T @ met
        failures = np.array([both_failures, failures[best, None] + failures - both_failures])
        cells = np.array([both_cells, cells[best, None] + cells - both_cells])
        weights = _rule_likelihood(failures, cells, outcomes) + priors[best, None] + priors
        weights += log(_PRIOR_OF_TWO)
        # A condition that is joined with itself stands alone.
        weights[0, np.arange(len(best)), best] = log(_PRIOR_OF_ONE_THRESHOLD) + alone[best]

        kept = _highest(weights.ravel(), _KEPT_RULES)
        self._is_either, among_best, self._second = np.unravel_index(kept, weights.shape)
        self._first = best[among_best]
        weights, failures, cells = weights.take(kept), failures.take(kept), cells.take(kept)
        self.log_weight, self._weights = float(np.logaddexp.reduce(weights)), softmax(weights)
        inside, outside = _counts(failures, cells, outcomes)
        self._rates = _MOSTLY_FAILS.rate(*inside), _MOSTLY_WORKS.rate(*outside)

    def chances(self, rows: Singles) -> Floats:
        if not len(self._weights):
            return np.zeros(len(rows))
        conditions_met = self._met(rows, self._first) + self._met(rows, self._second)
        applies = conditions_met >= np.where(self._is_either, 1, 2)
        return np.where(applies, *self._rates) @ self._weights

    def _met(self, rows: Singles, conditions: Ints) -> Singles:
        """Return 1 where a row meets a condition, and else 0."""
        measures = _with_negatives(rows)[:, self._columns[conditions]]
        return (measures > self._limits[conditions]).astype(np.float32)


def _highest(scores: Floats, count: int) -> Ints:
    """Return the places of the highest scores. Of equal ones the first win, on any machine."""
    count = min(count, len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def _with_negatives(rows: Singles) -> Singles:
    """Add each measure's negative as a column, so that "above" can also say "below"."""
    return np.hstack([rows, -rows])


def _conditions(rows: Singles) -> tuple[Ints, Singles]:
    """Return the column and the threshold of each condition that some rows meet and some do not."""
    ordered = np.sort(_with_negatives(rows), axis=0)
    places, columns = np.nonzero(np.diff(ordered, axis=0))
    return columns, (ordered[places, columns] + ordered[places + 1, columns]) / 2


def _counts(failures: Floats, cells: Floats, outcomes: Floats) -> list[tuple[Floats, Floats]]:
    """Return the failures and successes inside rules and outside, given the counts inside."""
    successes = cells - failures
    outside = outcomes.sum() - failures, (1 - outcomes).sum() - successes
    return [(failures, successes), outside]


def _rule_likelihood(failures: Floats, cells: Floats, outcomes: Floats) -> Floats:
    """Return the outcomes' log probability under rules that cover so many failures and cells."""
    # There are far more rules than pairs of counts, so each pair is worked out once.
    every_failures, every_successes = np.ogrid[: outcomes.sum() + 1, : (1 - outcomes).sum() + 1]
    inside = _MOSTLY_FAILS.log_likelihood(every_failures, every_successes)
    outside = np.flip(_MOSTLY_WORKS.log_likelihood(every_failures, every_successes))
    return (inside + outside)[failures.astype(int), (cells - failures).astype(int)]


class _Similarity:
    """Similar cells fail alike. It classifies by the Jaccard kernel, in Laplace's approximation.

    Outcomes are not normal, so regression on them would find the edge of a region less well.
    See Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, Algorithm 3.1.
    """

    def __init__(self, rows: Singles, outcomes: Floats) -> None:
        self._rows = rows
        prior, log_odds = self._covariance(rows), np.zeros(len(rows))
        for _ in range(_NEWTON_STEPS):
            chances = expit(log_odds)
            roots = np.sqrt(chances * (1 - chances))
            factor = cho_factor(np.eye(len(rows)) + roots[:, None] * prior * roots)
            pull = roots**2 * log_odds + outcomes - chances
            self._loadings = pull - roots * cho_solve(factor, roots * (prior @ pull))
            log_odds = prior @ self._loadings
        fit = log_expit(np.where(outcomes, log_odds, -log_odds)).sum()
        complexity = self._loadings @ log_odds / 2 + np.log(np.diag(factor[0])).sum()
        self.log_weight = log(_PRIOR_OF_SIMILARITY) + float(fit - complexity)

    def chances(self, rows: Singles) -> Floats:
        return expit(self._covariance(rows) @ self._loadings)

    def _covariance(self, rows: Singles) -> Floats:
        similarity = 1 - part_distances(Points.of_vectors(rows), Points.of_vectors(self._rows))[0]
        return _SIMILARITY_VARIANCE * similarity + _OFFSET_VARIANCE
