"""What the exports of Optuna, scikit-learn, Ray Tune and MLflow say about their own columns."""

from collections.abc import Collection, Mapping

import numpy as np

from simnas.tables.fields import Field

_OPTUNA_COLUMNS = {"number", "state", "value", "datetime_start", "datetime_complete", "duration"}
_SCIKIT_LEARN_COLUMNS = {"mean_fit_time", "std_fit_time", "mean_test_score", "rank_test_score"}
_NONE = "None"


def marked_parameters(names: Collection[str]) -> dict[str, str]:
    """Return the columns that an export marks as parameters, and their names without the mark."""
    marks = ["config/", "params."]
    # Elsewhere, a name like params_millions is a network's size.
    unmarked = {name for name in names if not name.startswith("params_")}
    if len(unmarked & _OPTUNA_COLUMNS) > 1 or unmarked == {"value"}:
        marks.append("params_")
    if not _SCIKIT_LEARN_COLUMNS.isdisjoint(names):
        marks.append("param_")
    return {
        name: name.removeprefix(mark) for name in names for mark in marks if name.startswith(mark)
    }


def with_none_as_option(choice: Field, fields: Mapping[str, Field]) -> Field:
    """Return a choice in which None is the option "None", and only a true blank is inactive.

    scikit-learn writes both as a blank, but its column `params` has the None. That option comes
    after all numbers, since it usually means "no limit".
    """
    column = choice.column
    is_none = np.array([text.lower() == "none" for text in column.texts])[column.codes]
    if choice.name.startswith("param_") and "params" in fields:
        entry, params = f"{choice.name.removeprefix('param_')!r}: None", fields["params"].column
        is_none |= np.array([entry in text for text in params.texts])[params.codes]
    is_none &= choice.blanks
    if not is_none.any():
        return choice
    options = [option for option in choice.options() if option is not None]
    if _NONE not in options:
        options.append(_NONE)
    codes = np.where(choice.blanks, len(options), choice.codes)
    codes[is_none] = options.index(_NONE)
    return Field(column, [*options, *[None] * (len(options) in codes)], codes)
