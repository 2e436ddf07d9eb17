"""The rule that finds the choices of a table which neither the user nor an export has named.

They are the columns left of the objective that are not named like a metric or a record. Each must
take few values, and together they must tell the trainings apart. Any other table is refused.
"""

import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from math import prod

import numpy as np

from simnas.support.arrays import Ints
from simnas.support.errors import InputError
from simnas.tables import vocabulary
from simnas.tables.fields import Field, combined, count_combinations

HOW_TO_NAME = "name the choices with --choices (choices= in Python)"

_MOST_OPTIONS = 32


class ChoiceRule:
    """Applies the rule to one table."""

    def __init__(
        self,
        fields: Mapping[str, Field],
        objectives: Collection[str],
        repeats: Sequence[str],
        steps: Sequence[str],
        states: Collection[str],
    ) -> None:
        self._lines = next(iter(fields.values())).column.lines
        self._steps = [fields[name] for name in steps]
        self._repeats = [fields[name] for name in repeats]
        self._position = {name: at for at, name in enumerate(fields)}
        self._objective = min(objectives, key=self._position.__getitem__)
        self._varying = [
            field
            for name, field in fields.items()
            if name not in (*objectives, *repeats, *steps, *states) and len(field.values) > 1
        ]
        self._eligible = [field for field in self._varying if not _is_metric_or_record(field)]
        self._left = [field for field in self._eligible if self._is_left(field, self._objective)]
        trainings = self._keys([*(self._left or self._eligible), *self._repeats])
        _, self._row_of_each_training = np.unique(trainings, return_index=True)

    def choices(self) -> list[str]:
        """Return the choices. A refusal names the part of the rule that the table breaks."""
        doubt = next(self._doubts(), None)
        if doubt is None:
            return _names(self._left)
        if suggested := _names(self._suggestion()):
            raise InputError(
                f"its choices are not certain, as {doubt}. Name them; we suggest --choices "
                f"{shlex.quote(','.join(suggested))} (choices={suggested} in Python)"
            )
        raise InputError(
            f"none of its columns {', '.join(self._position)} seems to be a choice; {HOW_TO_NAME}, "
            "or give the space whose cells one of them spells with --space (space=)"
        )

    def choice_beyond(self, known: list[Field]) -> str | None:
        """Return a column that may be a choice, and that tells apart rows which `known` do not."""
        for field in self._eligible:
            may_be_choice = self._is_left(field, self._objective) or _is_named_like_choice(field)
            if may_be_choice and self._tells_more_apart(field, known):
                return field.name
        return None

    def _doubts(self) -> Iterator[str]:
        """Yield a clause for each way in which the table breaks the rule, or could mislead it."""
        left = self._left
        if not left:
            yield f"no column left of {self._objective} can be one"
            return
        for field in left:
            if not self._has_few_values(field):
                yield f"{field.name} takes too many values to be told from a measurement or a label"
        if lines := self._lines_alike(left):
            yield (
                f"lines {lines[0]} and {lines[1]} agree in all that may be choices left of "
                f"{self._objective}, and no column like seed marks them as repeats"
            )
        for field in self._varying:
            is_among_choices = self._is_left(field, left[-1].name) and self._has_few_values(field)
            if is_among_choices and field.is_numeric and vocabulary.is_outcome(field.name):
                yield f"{field.name} is named like a metric, but stands among the choices"
            if _is_named_like_choice(field) and not self._is_left(field, self._objective):
                yield f"{field.name} is named like a choice, but stands right of {self._objective}"
        for field in reversed(left):
            if _follows_from_grid(field, left):
                yield f"{field.name} follows from the other choices"

    def _suggestion(self) -> list[Field]:
        """Return the likeliest choices, which the user has to confirm."""
        candidates = self._left or self._eligible
        likely = list(filter(self._has_few_values, candidates))
        if self._lines_alike(likely):
            likely += [field for field in _without(candidates, likely) if field.is_numeric]
        likely += filter(_is_named_like_choice, _without(self._eligible, likely))
        # A column of few values is worth suggesting, whatever its name, if the table needs it.
        for field in _without(self._varying, likely):
            may_be_choice = self._is_left(field, self._objective) or not _is_metric_or_record(field)
            is_needed = self._has_few_values(field) and self._tells_more_apart(field, likely)
            if may_be_choice and is_needed:
                likely.append(field)
        for field in likely[::-1]:
            if _follows_from_grid(field, likely) and not _is_named_like_choice(field):
                likely = _without(likely, [field])
        return sorted(likely or self._left, key=lambda field: self._position[field.name])

    def _is_left(self, field: Field, of: str) -> bool:
        return self._position[field.name] < self._position[of]

    def _has_few_values(self, field: Field) -> bool:
        """Say whether it has few values, which on average are each in two trainings or more."""
        values = len(field.values) - int(field.blanks.any())
        trainings = np.count_nonzero(~field.blanks[self._row_of_each_training])
        return values <= _MOST_OPTIONS and 2 * values <= int(trainings)

    def _keys(self, fields: list[Field]) -> Ints:
        return combined(fields, np.zeros(len(self._lines), np.int64))

    def _lines_alike(self, choices: list[Field]) -> list[int]:
        """Return two lines that the choices do not tell apart, or none."""
        keys = self._keys(self._with_keys(choices))
        _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        shared = groups[sizes[groups] > 1]
        return self._lines[groups == shared[0]][:2].tolist() if len(shared) else []

    def _tells_more_apart(self, field: Field, choices: list[Field]) -> bool:
        known = self._with_keys(choices)
        return count_combinations([*known, field]) > count_combinations(known)

    def _with_keys(self, choices: list[Field]) -> list[Field]:
        """Add the steps and the repeats, but not an ID of each run, which tells any rows apart."""
        trainings = count_combinations(choices + self._repeats)
        repeats = [field for field in self._repeats if len(field.values) < trainings]
        return choices + repeats + self._steps


def _is_metric_or_record(field: Field) -> bool:
    # A column of words may be a choice under a metric's name, as the loss function is.
    is_metric = (vocabulary.is_outcome if field.is_numeric else vocabulary.is_duration)(field.name)
    return is_metric or vocabulary.is_record(field.name)


def _is_named_like_choice(field: Field) -> bool:
    return vocabulary.is_choice(field.name) and not _is_metric_or_record(field)


def _follows_from_grid(field: Field, choices: list[Field]) -> bool:
    """Say whether the other choices make a whole grid that settles the field, as it does a size."""
    others = _without(choices, [field])
    if not others or any(other.blanks.any() for other in others):
        return False
    grid = prod(len(other.values) for other in others)
    is_whole_grid = grid <= len(field.codes) and count_combinations(others) == grid
    return is_whole_grid and count_combinations(choices) == grid


def _names(fields: list[Field]) -> list[str]:
    return [field.name for field in fields]


def _without(fields: list[Field], others: list[Field]) -> list[Field]:
    return [field for field in fields if field.name not in _names(others)]
