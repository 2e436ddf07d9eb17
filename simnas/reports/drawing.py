"""Draws a chart as PNG and PDF."""

import textwrap
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from simnas.pictures.style import LOOK
from simnas.reports.parts import Chart, Panel, Series
from simnas.support.files import replacing

# Colour-blind-safe, from Okabe and Ito and from Tol. Baselines are also dashed, for print in grey.
_DASHED, _DOTTED, _DASH_DOT = (0, (5, 2)), (0, (1, 1.4)), (0, (6, 1.5, 1, 1.5))
_LINES: dict[str, tuple[str, Any]] = {
    "suade-wa": ("#0072B2", "-"),
    "suade-rg": ("#56B4E9", "-"),
    "suals-wa": ("#D55E00", "-"),
    "suals-rg": ("#E69F00", "-"),
    "subo": ("#882255", "-"),
    "suade-gp": ("#44AA99", "-"),
    "suals-gp": ("#DDCC77", "-"),
    "cate-dngo-ls": ("#117733", "-"),
    "cate-dngo": ("#33BBEE", "-"),
    "cate-ls": ("#AA4499", "-"),
    "cate-re": ("#661100", "-"),
    "cate-rs": ("#AA7744", _DOTTED),
    "dngo": ("#332288", _DASH_DOT),
    "bananas": ("#999933", _DASHED),
    "cate": ("#CC3311", "-"),
    "adjacency": ("#332288", _DASH_DOT),
    "paths": ("#009E73", _DASHED),
    "truncated": ("#E69F00", (0, (3, 2))),
    "extended": ("#56B4E9", "-"),
    "Pre-trained": ("#CC3311", "-"),
    "Untrained": ("#808080", _DOTTED),
    "Random pairs": ("#009E73", _DASH_DOT),
    "Indirect masks": ("#0072B2", _DASHED),
    "Last node": ("#E69F00", "-"),
    "Indirect masks, last node": ("#000000", (0, (3, 2))),
    "gp": ("#882255", "-"),
    "wa": ("#0072B2", "-"),
    "rg": ("#E69F00", "-"),
    "NN-Former": ("#000000", _DASHED),
    "PINAT": ("#555555", _DASH_DOT),
    "arch2vec": ("#999999", _DOTTED),
    "rs": ("#808080", _DOTTED),
    "ls": ("#009E73", _DASHED),
    "de": ("#CC79A7", _DASH_DOT),
    "re": ("#000000", (0, (3, 2))),
    "jaccard": ("#332288", "-"),
    "hamming": ("#999933", "-"),
}
_STYLES: dict[str, dict[str, Any]] = {
    "used": {"linestyle": "-"},
    "best": {"linestyle": _DASHED, "marker": "^", "markevery": (0.03, 0.12), "markersize": 5},
    "worst": {"linestyle": _DOTTED, "marker": "v", "markevery": (0.09, 0.12), "markersize": 5},
    "points": {"marker": "o", "markersize": 4},
    "hollow": {"marker": "o", "markersize": 4, "linestyle": "", "markerfacecolor": "none"},
}
_PANEL_COLUMNS = 3
_MOST_INSIDE = 8  # entries of a legend within its panel
_ZOOM_FROM = 0.12  # of the horizontal axis


def draw(chart: Chart, stem: Path) -> None:
    """Write `stem`.png and `stem`.pdf."""
    with mpl.rc_context(LOOK):
        figure = _figure(chart)
        with replacing(stem.with_suffix(".png")) as temporary:
            figure.savefig(temporary, format="png", dpi=200)
        figure.set_layout_engine("none")  # it is laid out already
        with replacing(stem.with_suffix(".pdf")) as temporary:
            figure.savefig(temporary, format="pdf", metadata={"CreationDate": None})


def _figure(chart: Chart) -> Figure:
    columns = min(len(chart.panels), _PANEL_COLUMNS)
    rows = -(-len(chart.panels) // columns)
    width = {1: 7.0, 2: 11.5, 3: 11.0}[columns] + 1.8 * chart.shared_legend
    lines = [line for note in chart.notes for line in textwrap.wrap(note, int(width * 17.5))]
    footer = 0.1 + 0.14 * len(lines)
    below = not chart.shared_legend and any(len(p.series) > _MOST_INSIDE for p in chart.panels)
    height = (4.3 + 1.3 * below) * rows + footer
    figure = Figure(figsize=(width, height))
    figure.set_layout_engine("constrained", rect=(0, footer / height, 1, 1 - footer / height))
    prefix = f"Figure {chart.name}. " if chart.name.isdigit() else ""
    figure.suptitle(prefix + chart.title, fontsize=11, wrap=True)
    figure.text(
        0.1 / width, 0.07 / height, "\n".join(lines), fontsize=7, color="#404040", va="bottom"
    )
    for number, panel in enumerate(chart.panels, 1):
        axes = figure.add_subplot(rows, columns, number)
        _draw_panel(axes, panel)
        if not chart.shared_legend:
            _draw_legend(axes, panel)
        elif number == 1:
            figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    return figure


def _draw_legend(axes: Axes, panel: Panel) -> None:
    if len(panel.series) > _MOST_INSIDE:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=2)
    else:
        axes.legend(loc="lower right" if panel.zoom else "best")


def _draw_panel(axes: Axes, panel: Panel) -> None:
    for rank, series in enumerate(panel.series):
        _draw_series(axes, series, zorder=3 + len(panel.series) - rank)
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], integer=panel.zoom))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: _tick(x)))
    curves = [series.curve for series in panel.series if len(series.curve.x)]
    if all(curve.x[0] < 0.5 * axes.get_xlim()[1] for curve in curves[:1]):
        axes.set_xlim(left=0)
    if not curves:
        axes.text(0.5, 0.5, "Too few predictions", ha="center", transform=axes.transAxes)
    elif panel.zoom:
        end = max(curve.x[-1] for curve in curves)
        low = min(np.interp(_ZOOM_FROM * end, curve.x, curve.y) for curve in curves)
        high = max(
            np.fmax(curve.y, curve.high)[curve.x >= _ZOOM_FROM * curve.x[-1]].max()
            for curve in curves
        )
        axes.set_xlim(right=end)
        axes.ticklabel_format(axis="y", useOffset=False)
        if high > low:
            axes.set_ylim(low - 0.15 * (high - low), high + 0.04 * (high - low))


def _tick(x: float) -> str:
    return f"{x / 1000:,.10g}k" if x >= 10_000 else f"{x:,.10g}"


def _draw_series(axes: Axes, series: Series, zorder: int) -> None:
    colour, dashes = _LINES[series.colour]
    x, y, low, high = series.curve
    style = {"linestyle": dashes} | _STYLES.get(series.style or "", {})
    if len(x) == 1:
        style |= {"marker": "o", "markevery": None}
    axes.plot(x, y, color=colour, label=series.label, zorder=zorder, **style)
    axes.fill_between(x, low, high, color=colour, alpha=0.14, linewidth=0)
