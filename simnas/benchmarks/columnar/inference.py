"""Finds the columns that are choices, and refuses where the evidence does not decide.

There are four kinds of evidence. A column's name may be a usual one. The rows may need the column
to be told apart, or be told apart without it. It may stand among choices or among metrics. And its
values may look drawn at random, as those of a metric seldom do.
"""

from collections.abc import Sequence
from math import prod

import numpy as np

from simnas.benchmarks.columnar import vocabulary
from simnas.benchmarks.columnar.fields import Field, count_combinations
from simnas.support.arrays import Floats, Ints
from simnas.support.errors import InputError

HOW_TO_NAME = "name the choices with --choices (choices= in Python)"

_MOST_OPTIONS = 32  # A column with more values than this is no axis of a grid, unless it is even.
_TELLING_COINCIDENCES = 5  # If chance would make so many rows coincide, it tells that none do.
_FEWEST_DRAWS = 30  # Fewer values do not show how they were drawn.
_SIGNIFICANCE = 1e-3
_ERRORS_WORTH_A_TEST = 2.5  # A correlation within so many standard errors of 0 is not tested.


def infer_choices(fields: Sequence[Field], objective: str, keys: Sequence[Field]) -> list[str]:
    """Return the names of the choices. `keys` are the repeats and the step, and not in `fields`."""
    return _Inference(fields, objective, keys).choices()


class _Inference:
    """Starts from the columns that could be the axes of a grid, and then judges the rest."""

    def __init__(self, fields: Sequence[Field], objective: str, keys: Sequence[Field]) -> None:
        self._names = [field.name for field in fields]
        self._keys, self._rows = list(keys), len(fields[0].codes)
        self._objective = objective
        self._metrics: list[Field] = []
        self._records: list[Field] = []
        self._named: list[Field] = []  # These are choices by their names.
        self._few_valued: list[Field] = []
        self._many_valued: list[Field] = []
        for field in fields:
            if field.name == objective or len(field.values) > 1:
                self._first_guess(field).append(field)

    def _first_guess(self, field: Field) -> list[Field]:
        name = field.name
        if name == self._objective:
            return self._metrics
        if vocabulary.is_record(name):
            return self._records
        if field.is_numeric and vocabulary.is_metric(name):
            return self._metrics
        if vocabulary.is_choice(name):
            return self._named
        if _has_few_values(field):
            return self._few_valued
        is_counter = field.is_numeric and (np.diff(field.numbers) == 1).all()
        return self._many_valued if field.is_numeric and not is_counter else self._records

    def choices(self) -> list[str]:
        self._drop_what_follows()
        grid = self._named + self._few_valued
        sampled = [field for field in self._many_valued if not self._is_outcome(field, grid)]
        sampled_choices = [field for field in sampled if self._is_sampled_choice(field, sampled)]
        chosen = grid + sampled_choices
        doubtful = [
            *(field for field in sampled if field.name not in _names(sampled_choices)),
            *(field for field in self._few_valued if not self._is_surely_choice(field, chosen)),
            *(field for field in self._metrics + self._records if self._may_choose(field, chosen)),
        ]
        sure = [name for name in self._in_order(chosen) if name not in _names(doubtful)]
        if doubtful:
            others = f"{', '.join(sure)} seem to be choices, and " if sure else ""
            raise InputError(
                f"it is not clear which columns are choices: {others}"
                f"{', '.join(self._in_order(doubtful))} may or may not be; {HOW_TO_NAME}"
            )
        return sure

    def _drop_what_follows(self) -> None:
        """Drop the columns that a well-filled grid of the others settles, as it does a size."""
        most_values_first = sorted(self._few_valued, key=lambda field: len(field.values))[::-1]
        for field in most_values_first:
            others = _without(self._named + self._few_valued, field)
            is_switch = any(_switches(field, other) for other in others)
            if not is_switch and _is_well_filled(others) and not self._is_needed(field, others):
                self._few_valued = _without(self._few_valued, field)

    def _is_needed(self, field: Field, others: list[Field]) -> bool:
        """Say whether the field tells rows apart that the others, repeats and steps do not."""
        known = others + self._keys
        return count_combinations([*known, field]) > count_combinations(known)

    def _is_outcome(self, field: Field, grid: list[Field]) -> bool:
        """Say whether a column of many numbers is surely a metric."""
        if grid and not self._is_needed(field, grid):
            varies_in_a_cell = count_combinations([*grid, field]) > count_combinations(grid)
            if _is_well_filled(grid) or (varies_in_a_cell and self._repeats_much(grid)):
                return True
        if self._side(field) != "metrics":
            return False
        return not _looks_drawn(field) or _is_evenly_repeated(grid)

    def _repeats_much(self, grid: list[Field]) -> bool:
        """Say whether cells have several rows by design, and not through a few coincidences."""
        return bool(self._keys) and self._rows >= 2 * count_combinations(grid)

    def _is_sampled_choice(self, field: Field, sampled: list[Field]) -> bool:
        if self._side(field) != "choices" or not _looks_drawn(field):
            return False
        others = _without(self._named + self._few_valued + sampled, field)
        _, rows = np.unique(field.codes, return_index=True)  # Repeats and steps must count once.
        return not any(_are_correlated(field, other, rows) for other in others if other.is_numeric)

    def _is_surely_choice(self, field: Field, chosen: list[Field]) -> bool:
        side, others = self._side(field), _without(chosen, field)
        if side == "choices" or any(_switches(field, other) for other in others):
            return True
        if self._is_needed(field, others):
            # Among unmarked repeats, a metric also tells some rows apart.
            return count_combinations(chosen + self._keys) == self._rows or _is_even(field)
        return side is None and (not field.is_numeric or _looks_drawn(field))

    def _may_choose(self, field: Field, chosen: list[Field]) -> bool:
        """Say whether a column with the name of a metric or a label behaves like a choice."""
        if field.name == self._objective or not _has_few_values(field):
            return False
        if self._is_needed(field, chosen):
            crossed = count_combinations(chosen) * len(field.values)
            is_label = field.name in _names(self._records)
            return is_label or 2 * count_combinations([*chosen, field]) > crossed + self._rows / 2
        if _is_well_filled(chosen) or not field.is_numeric:
            return False
        return count_combinations(chosen) > len(field.values) and _looks_drawn(field)

    def _side(self, field: Field) -> str | None:
        """Return whether it stands among the "choices" or "metrics", or None if those are mixed."""
        position = self._names.index
        labels = [other for other in self._few_valued if not other.is_numeric]
        choices = [position(other.name) for other in _without(self._named + labels, field)]
        metrics = [position(other.name) for other in self._metrics]
        unknown = [position(other.name) for other in self._few_valued + self._many_valued]
        if max(choices or [min(unknown)]) < min(metrics):
            return "choices" if position(field.name) < min(metrics) else "metrics"
        if min(choices or unknown) > max(metrics):
            # What follows the last known metric may be a further one.
            if position(field.name) > min(choices, default=max(metrics)):
                return "choices"
            return "metrics" if position(field.name) < max(metrics) else None
        return None

    def _in_order(self, fields: list[Field]) -> list[str]:
        return sorted(_names(fields), key=self._names.index)


def _names(fields: list[Field]) -> set[str]:
    return {field.name for field in fields}


def _without(fields: list[Field], field: Field) -> list[Field]:
    return [other for other in fields if other is not field]


def _has_few_values(field: Field) -> bool:
    values, rows = len(field.values), len(field.codes)
    if 2 * values > rows + 2:
        return False
    if values <= _MOST_OPTIONS or not field.is_numeric:
        return True
    # Numbers that are evenly spaced, on a linear or a log scale, were set and not measured.
    numbers = np.asarray(field.values, np.float64)
    steps = [np.diff(scaled) for scaled in _on_each_scale(numbers[np.isfinite(numbers)])]
    return any(np.allclose(step, step.mean(), rtol=0.05, atol=0) for step in steps)


def _is_even(field: Field) -> bool:
    """Say whether all values have the same number of rows."""
    return not np.ptp(np.bincount(field.codes))


def _is_well_filled(fields: list[Field]) -> bool:
    """Say whether the rows fill so much of the grid that a further choice would show in it."""
    cells, grid = count_combinations(fields), prod(len(field.values) for field in fields)
    return bool(fields) and (cells == grid or cells**2 >= 2 * _TELLING_COINCIDENCES * grid)


def _is_evenly_repeated(grid: list[Field]) -> bool:
    """Say whether this is a whole grid by design, and not one that random draws have filled."""
    is_whole = count_combinations(grid) == prod(len(field.values) for field in grid)
    return bool(grid) and is_whole and all(map(_is_even, grid))


def _switches(field: Field, other: Field) -> bool:
    """Say whether a field of a few values decides where the other is blank."""
    blanks = other.blanks
    if not blanks.any() or len(field.values) > _MOST_OPTIONS:
        return False
    is_decided = not np.isin(field.codes[blanks], field.codes[~blanks]).any()
    return is_decided and len(field.values) ** 2 <= len(field.codes)


def _on_each_scale(numbers: Floats) -> list[Floats]:
    """Return the numbers as they are and, if they can be, on the log scales of x and of 1 - x."""
    positive = [side for side in (numbers, 1 - numbers) if (side > 0).all()]
    return [numbers, *map(np.log, positive)]


def _looks_drawn(field: Field) -> bool:
    """Say whether the values pass for uniform draws, from a few options or on some scale."""
    from scipy import stats

    if len(field.codes) < _FEWEST_DRAWS:
        return False
    if _has_few_values(field):
        counts = np.bincount(field.codes[~field.blanks])
        counts //= np.gcd.reduce(counts)  # Repeats and steps multiply all counts alike.
        return len(counts) > 1 and stats.chisquare(counts).pvalue > _SIGNIFICANCE
    numbers = np.asarray(field.values, np.float64)
    numbers = numbers[np.isfinite(numbers)]
    return len(numbers) >= _FEWEST_DRAWS and any(
        stats.kstest((scaled - scaled.min()) / np.ptp(scaled), "uniform").pvalue > _SIGNIFICANCE
        for scaled in _on_each_scale(numbers)
    )


def _are_correlated(field: Field, other: Field, rows: Ints) -> bool:
    from scipy import stats

    rows = rows[~(field.blanks | other.blanks)[rows]]
    codes, other_codes = field.codes[rows], other.codes[rows]
    if len(rows) < _FEWEST_DRAWS or not np.ptp(other_codes):
        return False
    # Many pairs are tried, so most must be settled quickly, and each test must be stricter.
    if abs(np.corrcoef(codes, other_codes)[0, 1]) * len(rows) ** 0.5 < _ERRORS_WORTH_A_TEST:
        return False
    return stats.spearmanr(codes, other_codes).pvalue < _SIGNIFICANCE**2
