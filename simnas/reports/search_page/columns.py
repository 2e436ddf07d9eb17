"""The trials as columns, from which a page makes both its table and its charts."""

from collections.abc import Iterable, Sequence
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from simnas.reports.search_page.outliers import usual_span
from simnas.reports.search_page.words import spelled
from simnas.search.results.reading import SECONDS
from simnas.search.views.snapshot import Snapshot
from simnas.support.arrays import Floats

Column = dict[str, Any]
"""It has a `name`, a `group` and `values`. Those of text are places among its `options`.

A column of numbers has an `axis`: its two `ends`, and whether it `isLog`.
"""

_LOG_RATIO = 30  # Values of a metric that span this ratio get a logarithmic axis.
_LONGEST_TEXT = 500


def columns_of(snapshot: Snapshot, parameters: Sequence[str]) -> list[Column]:
    """Return the columns in the table's order, with those parameters. Blank ones are left out."""
    trials, judged = snapshot.trials, snapshot.criteria.names
    others = dict.fromkeys(name for trial in trials for name in trial.metrics)
    columns = [
        _column("trial", "trial", _places(snapshot)),
        _column("state", "trial", _states(snapshot)),
        *(_judged(snapshot, name) for name in judged),
        *(_parameter(snapshot, name) for name in parameters),
        *(
            _column(name, "metric", [trial.metrics.get(name) for trial in trials])
            for name in others
            if name not in (*judged, SECONDS)
        ),
        _column("step", "trial", [trial.step or None for trial in trials]),
        _column(SECONDS, "trial", [None if SECONDS in judged else each.seconds for each in trials]),
        _column("worker", "trial", [trial.worker for trial in trials]),
        _column("error", "trial", [trial.error for trial in trials]),
    ]
    always = 2 + len(judged)
    return columns[:always] + [each for each in columns[always:] if set(each["values"]) - {None}]


def value_axis(values: Floats, direction: str, kept: Sequence[float] = ()) -> dict[str, Any]:
    """Return an axis that the bulk of the values fills, and that reaches those to be `kept`."""
    if not len(finite := values[np.isfinite(values)]):
        return {"ends": [0, 1], "isLog": False}
    least, usual = np.quantile(finite, [0, 0.8])
    is_log = direction == "minimize" and min([least, *kept]) > 0 and usual > _LOG_RATIO * least
    # These are costs, so that the bad side is the upper one in either direction.
    sign = 1 if direction == "minimize" else -1
    span = sign * np.array(usual_span(np.log10(finite) if is_log else sign * finite))
    shown = [*(10**span if is_log else span), *kept]
    return {"ends": rounded([min(shown), max(shown)]), "isLog": bool(is_log)}


def rounded(numbers: Iterable[Any], digits: int = 7) -> list[float | None]:
    """Return numbers as JSON can hold them, and short. Whole ones stay exact."""
    return [
        None if each is None or not isfinite(each) else _shortened(each, digits) for each in numbers
    ]


def _shortened(number: float, digits: int) -> float:
    is_whole = abs(number) < 2**53 and number == int(number)
    return int(number) if is_whole else float(f"{number:.{digits}g}")


def _places(snapshot: Snapshot) -> list[int]:
    """Return each trial's number. Earlier results stand before trial 0."""
    numbers = [trial.number for trial in snapshot.trials if trial.number is not None]
    return [*range(len(numbers) - len(snapshot.trials), 0), *numbers]


def _states(snapshot: Snapshot) -> list[str]:
    special = dict.fromkeys(snapshot.over_a_limit, "over a limit")
    if len(snapshot.objectives) > 1:
        special |= dict.fromkeys(snapshot.front, "on the front")
    return [special.get(trial, trial.state) for trial in snapshot.trials]


def _judged(snapshot: Snapshot, name: str) -> Column:
    """Return an objective or a limited metric. The limits that some trial breaks are in sight."""
    values = snapshot.values_of(name)
    low, high = snapshot.limits.get(name, (None, None))
    kept = [low] if low is not None and (values < low).any() else []
    kept += [high] if high is not None and (values > high).any() else []
    kept += values[snapshot.flags(snapshot.ranking[:1])].tolist()
    if name == snapshot.objective:
        ends = (end for each in snapshot.confirmations for end in (each.mean, each.low, each.high))
        kept += filter(isfinite, ends)
    direction = snapshot.objectives.get(name, "maximize" if high is None else "minimize")
    return {
        "name": name,
        "group": "objective" if name in snapshot.objectives else "limited",
        "values": rounded(values.tolist()),
        "axis": value_axis(values, direction, kept),
        "direction": direction,
        "limits": [bound for bound in (low, high) if bound is not None],
    }


def _parameter(snapshot: Snapshot, name: str) -> Column:
    values = snapshot.parameters[name].astype(object)
    column = _column(name, "parameter", values.where(pd.notna(values), None).tolist())
    if "axis" in column and snapshot.numbers(name) is not None:
        column["axis"]["isLog"] = snapshot.is_logarithmic(name)
    column["isGraph"] = _is_graph(snapshot, name)
    return column


def _is_graph(snapshot: Snapshot, name: str) -> bool:
    """Say whether a column holds the texts of graphs, which no axis could order."""
    cells = snapshot.parsed[1] if snapshot.parsed else []
    parts = (cell.get(name) for cell in cells if hasattr(cell, "get"))
    return snapshot.has_only_texts or any(hasattr(part, "diagrams") for part in parts)


def _column(name: str, group: str, values: Sequence[Any]) -> Column:
    column: Column = {"name": name, "group": group}
    if all(value is None or _fits_an_axis(value, group) for value in values):
        numbers = rounded(values)
        shown = [number for number in numbers if number is not None] or [0, 1]
        axis = {"ends": [min(shown), max(shown)], "isLog": False}
        return column | {"values": numbers, "axis": axis}
    texts = [None if value is None else spelled(value)[:_LONGEST_TEXT] for value in values]
    options = sorted({text for text in texts if text is not None})
    places: dict[str | None, int] = {option: place for place, option in enumerate(options)}
    return column | {"values": list(map(places.get, texts)), "options": options}


def _fits_an_axis(value: Any, group: str) -> bool:
    """A metric that is not finite is left blank, but such a parameter is an option of its own."""
    if type(value) is float and group != "parameter":
        return True
    return type(value) in (int, float) and abs(value) < 1e300
