"""Writes a search's report.html."""

import warnings
from collections import defaultdict
from heapq import nlargest
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from simnas.pictures.cell_diagram import draw_cell
from simnas.pictures.style import LOOK
from simnas.reports.pages import write_page
from simnas.reports.search_page.axes import COLOURS
from simnas.reports.search_page.charts import Charts
from simnas.reports.search_page.front_charts import hypervolume_chart, metric_pairs
from simnas.reports.search_page.hypervolume import hypervolume_of
from simnas.reports.search_page.nearness import nearness_map
from simnas.reports.search_page.words import (
    aims,
    findings,
    from_the_best,
    headline,
    reference_point,
    shown_frame,
    spelled,
    state_counts,
)
from simnas.search.results.outcome import words_of
from simnas.search.views.importance import importance_of
from simnas.search.views.snapshot import Snapshot
from simnas.support.errors import InputError

_MOST_SHARES, _MOST_PARAMETERS, _MOST_ERRORS, _MOST_OF_FRONT = 10, 24, 5, 30
_DOTS_PER_INCH = 170


def write_search_report(snapshot: Snapshot, path: Path, explained: str | None = None) -> None:
    """Write the report of a search, whose `snapshot()` a `Search` and a read journal both give.

    It shows the importances for the `explained` metric, or else for each objective.
    """
    with mpl.rc_context(LOOK), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The table has every name in full.
        content = _content(snapshot, [explained] if explained else list(snapshot.objectives))
    write_page(path, "search.html", content)


def _content(snapshot: Snapshot, explained: list[str]) -> dict[str, Any]:
    charts = Charts(snapshot)
    importances = {metric: _importance(snapshot, metric) for metric in explained}
    shares = importances[explained[0]].get("shares", {})
    names = [name for name in snapshot.parameters if not _is_whole_cell(snapshot, name)]
    names.sort(key=lambda name: -shares.get(name, 0))
    panels = {name: _image(charts.parameter(name)) for name in names[:_MOST_PARAMETERS]}
    frame = shown_frame(snapshot).iloc[from_the_best(snapshot, snapshot.trials)]
    return {
        "headline": headline(snapshot),
        "objective": snapshot.objective,
        "counts": state_counts(snapshot),
        "colours": COLOURS,
        "aims": [*aims(snapshot), *findings(snapshot)],
        "best": _best(snapshot),
        "front": _front(snapshot, frame),
        "pairs": {title: _image(chart) for title, chart in metric_pairs(snapshot).items()},
        "progress": _image(charts.progress()),
        "curves": _image(charts.curves()),
        "importances": importances,
        "panels": {name: image for name, image in panels.items() if image},
        "parameters_left_out": len(names[_MOST_PARAMETERS:]),
        "timeline": _image(charts.timeline()),
        "network": _image(nearness_map(snapshot)),
        "has_limits": bool(snapshot.limits),
        "lacks_space": snapshot.parsed is None and snapshot.has_only_texts,
        "errors": _commonest_errors(snapshot),
        "trials": _table(frame),
        "identity": snapshot.identity,
    }


def _importance(snapshot: Snapshot, metric: str) -> dict[str, Any]:
    try:
        found = importance_of(snapshot, metric)
    except InputError as error:
        return {"why_none": str(error)}
    return {"found": found, "shares": found.shares, "bars": _shown_shares(found.shares)}


def _front(snapshot: Snapshot, frame: pd.DataFrame) -> dict[str, Any] | None:
    """Return the front, with which `frame` begins, and its hypervolume, if there is one."""
    if (hypervolume := hypervolume_of(snapshot)) is None:
        return None
    listed = min(len(snapshot.front), _MOST_OF_FRONT)
    frame = frame.iloc[:listed].drop(columns=["state", "worker"], errors="ignore")
    return {
        "table": _table(frame.dropna(axis="columns", how="all")),
        "left_out": len(snapshot.front) - listed,
        "chart": _image(hypervolume_chart(snapshot, hypervolume)),
        "share": hypervolume.shares[-1],
        "reference": reference_point(hypervolume),
    }


def _shown_shares(shares: dict[str, float]) -> list[tuple[str, float]]:
    """Return the greatest shares, and the sum of the others."""
    pairs = list(shares.items())
    if len(pairs) <= _MOST_SHARES + 1:
        return pairs
    rest = [share for _, share in pairs[_MOST_SHARES:]]
    return [*pairs[:_MOST_SHARES], (f"{len(rest)} others together", sum(rest))]


def _is_whole_cell(snapshot: Snapshot, name: str) -> bool:
    """Say whether a column holds the texts of graphs, which no axis could order."""
    cells = snapshot.parsed[1] if snapshot.parsed else []
    parts = (cell.get(name) for cell in cells if hasattr(cell, "get"))
    return snapshot.has_only_texts or any(hasattr(part, "diagrams") for part in parts)


def _best(snapshot: Snapshot) -> dict[str, Any] | None:
    """Return the best trial, or else the one that is nearest to the limits."""
    if not (leading := snapshot.ranking or snapshot.over_a_limit):
        return None
    best = leading[0]
    by = f" by {snapshot.objective}" if len(snapshot.objectives) > 1 else ""
    place = snapshot.trials.index(best)
    values = {name: spelled(column.iloc[place]) for name, column in snapshot.parameters.items()}
    cell = snapshot.parsed[1][place] if snapshot.parsed else None
    is_graph = cell is not None and hasattr(cell, "diagrams") and cell.diagrams()
    return {
        "title": f"The best cell{by}" if snapshot.ranking else "The cell nearest to the limits",
        "parameters": {name: text for name, text in values.items() if text},
        "metrics": {name: spelled(value) for name, value in best.metrics.items()},
        "text": str(best.cell),
        "picture": _image(draw_cell(cell)) if is_graph else None,
    }


def _commonest_errors(snapshot: Snapshot) -> list[tuple[str, int]]:
    """Return the latest error of each kind, and its count. Those of one kind differ in numbers."""
    kinds = defaultdict(list)
    for trial in snapshot.trials:
        if trial.error:
            # The order is ignored, since a script's two streams of output mix by chance.
            kinds[frozenset(words_of(trial.error))].append(trial.error)
    return [(errors[-1], len(errors)) for errors in nlargest(_MOST_ERRORS, kinds.values(), len)]


def _table(frame: pd.DataFrame) -> dict[str, Any]:
    """Return the texts of some trials. Sorting uses each column's order, not its rounded text."""
    texts = [list(map(spelled, frame[name].tolist())) for name in frame]
    return {
        "columns": list(frame),
        "rows": list(zip(*texts, strict=True)),
        "ranks": [_ranks(frame[name]) for name in frame],
    }


def _ranks(column: pd.Series) -> list[int]:
    """Return each value's rank from 1, or 0 for a blank."""
    comparable = column if column.dtype.kind in "ifb" else column.map(str, na_action="ignore")
    return comparable.rank(method="dense").fillna(0).astype(int).tolist()


def _image(figure: Figure | None) -> dict[str, Any] | None:
    if figure is None:
        return None
    figure.savefig(buffer := BytesIO(), format="png", dpi=_DOTS_PER_INCH)
    width, height = (figure.get_size_inches() * 104).round().astype(int).tolist()
    return {"png": buffer.getvalue(), "attributes": {"width": width, "height": height}}
