"""A search's trials as a table. It reads cells or their texts, and runs no kernel."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simnas.search.state.confirmation import Confirmation
from simnas.spaces.base import Cell
from simnas.spaces.options import plain_value
from simnas.spaces.parameters.choice import Choice
from simnas.spaces.parameters.parameter import Parameter

if TYPE_CHECKING:
    from simnas.search.views.snapshot import Snapshot


def trial_frame(snapshot: "Snapshot") -> pd.DataFrame:
    """Return a row for each trial of a search.

    A parameter or metric whose name is taken gets "parameter_" or "metric_" in front of it.
    """
    trials = snapshot.trials

    def column(field: str, dtype: str | None) -> pd.Series:
        return pd.Series([getattr(trial, field) for trial in trials], dtype=dtype)

    first = {
        "number": column("number", "Int64"),
        "state": column("state", "str"),
        "value": column("value", "float64"),
    }
    if snapshot.limits:
        is_within = pd.Series(snapshot.flags(snapshot.ranking), dtype="boolean")
        first["within_limits"] = is_within.where(first["state"] == "complete")
    if len(snapshot.objectives) > 1:
        first["on_front"] = pd.Series(snapshot.flags(snapshot.front))
    last_reports = [trial.observations[-1] if trial.observations else None for trial in trials]
    last = {
        "step": _typed([report and report.step for report in last_reports]),
        "last_report": _typed([report and report.value for report in last_reports]),
        "seconds": column("seconds", "float64"),
        "started": _times(column("started", "float64")),
        "ended": _times(column("ended", "float64")),
        "worker": _typed([trial.worker for trial in trials]),
        "error": column("error", "object"),
    }
    parameters = snapshot.parameters
    metrics = _columns([trial.metrics for trial in trials])
    if "value" in metrics and all(
        trial.metrics.get("value", trial.value) == trial.value for trial in trials
    ):
        del metrics["value"]  # That column is there already.

    middle: dict[str, pd.Series] = {}
    for prefix, columns in (("parameter_", parameters), ("metric_", metrics)):
        for own_name, values in columns.items():
            name, taken = own_name, {*first, *last, *middle}
            while name in taken or (name != own_name and (name in parameters or name in metrics)):
                name = prefix + name
            middle[name] = values
    return pd.DataFrame(first | middle | last)


def confirmation_frame(snapshot: "Snapshot") -> pd.DataFrame:
    """Return a row for each cell that has been trained again, the best first."""
    frame = pd.DataFrame(snapshot.confirmations, columns=Confirmation._fields)
    trials = frame.pop("trial")
    frame.insert(0, "number", pd.Series([trial.number for trial in trials], dtype="Int64"))
    frame.insert(1, "value", [trial.value for trial in trials])
    frame["cell"] = [str(trial.cell) for trial in trials]
    return frame if snapshot.limits else frame.drop(columns="within_limits")


def parameter_columns(
    cells: Sequence[Cell], scalars: Mapping[str, Parameter | None]
) -> dict[str, pd.Series]:
    """Return the values of each parameter, which are blank where it is inactive.

    A part is its text. So is a cell that has no named parameters, in the one column "cell".
    """
    rows = [_assignments(str(cell)) for cell in cells]
    if None in rows:
        return {"cell": pd.Series(list(map(str, cells)), dtype="str")}
    # An option such as "1" may be text, which its label does not show.
    texts = {
        name: {option for option in scalar.options if isinstance(option, str)}
        for name, scalar in scalars.items()
        if isinstance(scalar, Choice)
    }

    plain = cache(plain_value)  # Most labels come again and again.

    def value_of(cell: Cell, name: str, label: str) -> Any:
        is_mapping = not isinstance(cell, str) and isinstance(cell, Mapping)
        is_text = is_mapping and isinstance(cell.get(name), str)
        return label if is_text or label in texts.get(name, ()) else plain(label)

    values = [
        {name: value_of(cell, name, label) for name, label in (row or {}).items()}
        for cell, row in zip(cells, rows, strict=True)
    ]
    return _columns(values, first_names=list(scalars))


def _times(seconds: pd.Series) -> pd.Series:
    """Return times to the millisecond, as a journal keeps them. Later digits are noise."""
    return pd.to_datetime(seconds, unit="s", utc=True).dt.round("ms")


def _assignments(text: str) -> dict[str, str] | None:
    """Return the labels in a text like `rate=0.1 depth=2`, or None if it is of another kind."""
    with suppress(ValueError):
        is_quoted = any(mark in text for mark in "'\"\\")
        words = shlex.split(text) if is_quoted else text.split(" ")  # The latter is far quicker.
        labels = dict(word.split("=", 1) for word in words)
        if len(labels) == len(words) and shlex.join(words) == text:
            return labels
    return None


def _columns(
    rows: Sequence[Mapping[str, Any]], first_names: Sequence[str] = ()
) -> dict[str, pd.Series]:
    names = dict.fromkeys([*first_names, *(name for row in rows for name in row)])
    return {name: _typed([row.get(name) for row in rows]) for name in names}


def _typed(values: list[Any]) -> pd.Series:
    """Return a column in which whole numbers and truth values stay so beside a blank (None)."""
    kinds = {type(value) for value in values if value is not None}
    limits = np.iinfo(np.int64)
    if kinds == {int} and not all(limits.min <= (value or 0) <= limits.max for value in values):
        return pd.Series(values, dtype=object)
    if None in values and kinds in ({int}, {bool}):
        return pd.Series(values, dtype="Int64" if kinds == {int} else "boolean")
    return pd.Series(values, dtype=None if kinds else "float64")
