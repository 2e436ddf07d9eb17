"""Makes a search's report.html."""

import gzip
import warnings
from collections import defaultdict
from functools import cache
from heapq import nlargest
from html import escape
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from time import time
from typing import Any

from plotly.offline import get_plotlyjs

from simnas.reports.pages import page_text, write_page
from simnas.reports.search_page.advice import advice
from simnas.reports.search_page.analyses import Analyses
from simnas.reports.search_page.chart_data import chart_data
from simnas.reports.search_page.hypervolume import hypervolume_of
from simnas.reports.search_page.outlook import outlook
from simnas.reports.search_page.words import (
    aims,
    findings,
    headline,
    key_of,
    reference_point,
    spelled,
    state_counts,
    trial_name,
)
from simnas.search.results.outcome import words_of
from simnas.search.views.snapshot import Snapshot
from simnas.spaces.base import Cell

_MOST_SHARES, _MOST_ERRORS = 10, 5
_DOTS_PER_INCH = 170
_SCRIPTS = (
    *("trials", "selection", "axes", "dragging", "plots"),
    *("charts", "table", "details", "start"),
)


def write_search_report(
    snapshot: Snapshot, path: Path, analyses: Analyses | None = None, command: str | None = None
) -> None:
    """Write the report of a search, whose `snapshot()` a `Search` and a read journal both give.

    Args:
        snapshot: The search.
        path: The file, which is replaced at one stroke.
        analyses: Those of the last report of this search, which are reused while they are fresh.
        command: The one that trains the leading cell, without secrets.
    """
    write_page(path, "search.html", _content(snapshot, analyses or Analyses(), command))


def notebook_frame(snapshot: Snapshot) -> str:
    """Return the report in a frame, which keeps its styles and scripts apart from a notebook's."""
    page = escape(page_text("search.html", _content(snapshot, Analyses(), None)))
    style = "width: 100%; height: 48rem; border: 0"
    return f'<iframe title="simnas search" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'  # noqa: E501


def _content(snapshot: Snapshot, analyses: Analyses, command: str | None) -> dict[str, Any]:
    analyses.update(snapshot)
    hypervolume = hypervolume_of(snapshot)
    return {
        "written": round(time(), 3),
        "headline": headline(snapshot),
        "objective": snapshot.objective,
        "counts": state_counts(snapshot),
        "aims": aims(snapshot),
        "findings": findings(snapshot),
        "outlook": outlook(snapshot, hypervolume),
        "advice": advice(snapshot, analyses.shares_of(snapshot.objective)),
        "best": _best(snapshot),
        "command": command,
        "front": hypervolume and (hypervolume.shares[-1], reference_point(hypervolume)),
        "importances": {
            metric: (found, _shown_shares(analyses.shares_of(metric)))
            for metric, found in analyses.importances.items()
        },
        "has_limits": bool(snapshot.limits),
        "lacks_space": snapshot.parsed is None and snapshot.has_only_texts,
        "errors": _commonest_errors(snapshot),
        "identity": snapshot.identity,
        "data": chart_data(snapshot, analyses, hypervolume),
        **_code(),
    }


@cache
def _code() -> dict[str, Any]:
    """Return the page's own scripts, and Plotly, which takes under half the room when packed."""
    folder = files("simnas.reports") / "templates" / "search"
    return {
        "script": "\n".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
        "library": gzip.compress(get_plotlyjs().encode(), compresslevel=4, mtime=0),
    }


def _shown_shares(shares: dict[str, float]) -> list[tuple[str, float]]:
    """Return the greatest shares, and the sum of the others."""
    pairs = list(shares.items())
    if len(pairs) <= _MOST_SHARES + 1:
        return pairs
    rest = [share for _, share in pairs[_MOST_SHARES:]]
    return [*pairs[:_MOST_SHARES], (f"{len(rest)} others together", sum(rest))]


def _best(snapshot: Snapshot) -> dict[str, Any] | None:
    if (best := snapshot.leader) is None:
        return None
    by = f" by {snapshot.objective}" if len(snapshot.objectives) > 1 else ""
    by = " by its repeats" if best is snapshot.confirmed else by
    place = snapshot.trials.index(best)
    values = {name: spelled(column.iloc[place]) for name, column in snapshot.parameters.items()}
    cell: Cell = snapshot.parsed[1][place] if snapshot.parsed else None
    return {
        "title": f"The best cell{by}" if snapshot.ranking else "The cell nearest to the limits",
        "name": trial_name(best),
        "key": key_of(best),
        "parameters": {name: text for name, text in values.items() if text},
        "metrics": {name: spelled(value) for name, value in best.metrics.items()},
        "text": str(best.cell),
        "picture": _picture(cell) if hasattr(cell, "diagrams") and cell.diagrams() else None,
    }


def _commonest_errors(snapshot: Snapshot) -> list[tuple[str, list[int]]]:
    """Return the latest error of each kind, and its trials. Those of a kind differ in numbers."""
    kinds = defaultdict(list)
    for place, trial in enumerate(snapshot.trials):
        if trial.error:
            # The order is ignored, since a script's two streams of output mix by chance.
            kinds[frozenset(words_of(trial.error))].append(place)
    commonest = nlargest(_MOST_ERRORS, kinds.values(), len)
    return [(snapshot.trials[places[-1]].error or "", places) for places in commonest]


def _picture(cell: Cell) -> dict[str, Any]:
    # Only a graph needs Matplotlib, which is slow to import.
    import matplotlib as mpl

    from simnas.pictures.cell_diagram import draw_cell
    from simnas.pictures.style import LOOK

    with mpl.rc_context(LOOK), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The page has every name in full.
        figure = draw_cell(cell)
        figure.savefig(buffer := BytesIO(), format="png", dpi=_DOTS_PER_INCH)
    width, height = (figure.get_size_inches() * 104).round().astype(int).tolist()
    return {"png": buffer.getvalue(), "attributes": {"width": width, "height": height}}
