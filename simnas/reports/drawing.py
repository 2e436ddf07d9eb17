"""Draws a chart with Matplotlib."""

import textwrap
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import EngFormatter, FuncFormatter, LogFormatter, MaxNLocator

from simnas.reports.palette import STYLES, lines_of
from simnas.reports.parts import Chart, Curve, Panel, Series
from simnas.reports.rank_diagram import diagram_size, draw_diagram

_DOTS_AN_INCH = 200

# Lengths are in inches.
_WIDTH_BY_COLUMNS = {1: 7.0, 2: 11.5, 3: 11.0}
_PANEL_HEIGHT, _LOW_PANEL_HEIGHT = 4.3, 2.7  # Panels are low if there are more than two rows.
_LEGEND_WIDTH_BESIDE, _LEGEND_HEIGHT_BELOW = 1.8, 1.3
_LEGEND_LETTERS, _INCHES_A_LETTER = 30, 0.065  # A longer label widens the figure.
_NOTE_MARGIN, _NOTE_LINE_HEIGHT = 0.1, 0.14
_NOTE_LETTERS_AN_INCH = 17.5

_MOST_LEGEND_ENTRIES_INSIDE = 8
_THOUSANDS_FROM = 10_000  # From here on, a tick is written like 10k.
_FAINT = 0.35  # the opacity of a curve after half of its runs have ended
_BAND, _ALL_WIDE_BANDS = 0.14, 0.45  # the opacity of one band, and the most of overlapping ones
_MOST_ROOM_FOR_BANDS = 0.5  # In a zoomed panel, this is a share of the lines' own height.
_STEEP_START = 0.12  # A zoomed panel cuts off what rises in this share of its width.


def figure_of(chart: Chart) -> Figure:
    """Return the chart, with its title above and its notes below, laid out and ready to save."""
    width, height = diagram_size(chart.diagram) if chart.diagram else _size_of_panels(chart)
    letters = int(width * _NOTE_LETTERS_AN_INCH)
    notes = [line for note in chart.notes for line in textwrap.wrap(note, letters)]
    footer = _NOTE_MARGIN + _NOTE_LINE_HEIGHT * len(notes)
    height += footer
    figure = Figure(figsize=(width, height), dpi=_DOTS_AN_INCH)
    figure.set_layout_engine("none")  # The user's settings may name one.
    FigureCanvasAgg(figure)  # The canvas keeps the sizes of texts from the layout for the PNG.
    prefix = f"Figure {chart.name}. " if chart.name.isdigit() else ""
    figure.suptitle(prefix + chart.title, fontsize=11, wrap=True)
    corner = (_NOTE_MARGIN / width, 0.07 / height)
    figure.text(*corner, "\n".join(notes), fontsize=7, color="#404040", va="bottom")
    if chart.diagram:
        draw_diagram(figure.add_subplot(), chart.diagram)
    else:
        _draw_panels(figure, chart)
    # If the figure kept this engine, it would be drawn once more for each file that it is saved to.
    ConstrainedLayoutEngine(rect=(0, footer / height, 1, 1 - footer / height)).execute(figure)
    return figure


def _rows_and_columns(chart: Chart) -> tuple[int, int]:
    columns = min(len(chart.panels), max(_WIDTH_BY_COLUMNS))
    return ceil(len(chart.panels) / columns), columns


def _size_of_panels(chart: Chart) -> tuple[float, float]:
    rows, columns = _rows_and_columns(chart)
    width = _WIDTH_BY_COLUMNS[columns]
    row_height = _PANEL_HEIGHT if rows <= 2 else _LOW_PANEL_HEIGHT
    if chart.shared_legend:
        letters = max(len(series.label) for series in chart.panels[0].series)
        width += _LEGEND_WIDTH_BESIDE + _INCHES_A_LETTER * max(letters - _LEGEND_LETTERS, 0)
    elif any(map(_has_legend_below, chart.panels)):
        row_height += _LEGEND_HEIGHT_BELOW
    return width, rows * row_height


def _draw_panels(figure: Figure, chart: Chart) -> None:
    lines = lines_of(series.colour for panel in chart.panels for series in panel.series)
    for number, panel in enumerate(chart.panels, 1):
        axes = figure.add_subplot(*_rows_and_columns(chart), number)
        _draw_panel(axes, panel, lines)
        if not chart.shared_legend:
            _draw_legend(axes, panel)
        elif number == 1:
            figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")


def _has_legend_below(panel: Panel) -> bool:
    return len(panel.series) > _MOST_LEGEND_ENTRIES_INSIDE


def _draw_legend(axes: Axes, panel: Panel) -> None:
    if _has_legend_below(panel):
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=2)
    else:
        axes.legend(loc="lower right" if panel.zoom else "best")


def _draw_panel(axes: Axes, panel: Panel, lines: dict[str, tuple[str, Any]]) -> None:
    opacity = min(_BAND, _ALL_WIDE_BANDS / len(panel.series)) if panel.wide_bands else _BAND
    for place, series in enumerate(panel.series):
        colour, dashes = lines[series.colour]
        x, _, low, high = series.curve
        axes.fill_between(x, low, high, color=colour, alpha=opacity, linewidth=0)
        # The first series is the best, and lies on top.
        _draw_line(axes, series, colour, dashes, zorder=3 + len(panel.series) - place)
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
    if panel.scatter:
        _scale_metrics(axes, panel)
    else:
        _scale_curves(axes, panel)


def _scale_metrics(axes: Axes, panel: Panel) -> None:
    axes.set(xscale="log" if panel.log_x else "linear", yscale="log" if panel.log_y else "linear")
    for axis in (axes.xaxis, axes.yaxis):
        is_large = max(axis.get_data_interval()) >= _THOUSANDS_FROM
        plain = FuncFormatter(lambda value, _: _tick(value))
        axis.set_major_formatter(EngFormatter(sep="") if is_large else plain)


def _scale_curves(axes: Axes, panel: Panel) -> None:
    axes.xaxis.set_major_locator(
        MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], integer=panel.zoom or panel.log_y)
    )
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: _tick(x, axes.get_xlim()[1])))
    curves = [series.curve for series in panel.series if len(series.curve.x)]
    _, right = axes.get_xlim()
    if not curves or curves[0].x[0] < right / 2:
        axes.set_xlim(left=0)
    if not curves:
        axes.text(0.5, 0.5, "Too few predictions", ha="center", transform=axes.transAxes)
    elif panel.log_y:
        axes.set(yscale="log", xlim=(0, max(curve.x[-1] for curve in curves)))
        axes.set_ylim(bottom=max(axes.get_ylim()[0], 0.9 * panel.least))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: _tick(y)))
        axes.yaxis.set_minor_formatter(_PlainLogFormatter(minor_thresholds=(1, 0.4)))
    elif panel.zoom:
        _zoom(axes, curves, panel.falls)


def _zoom(axes: Axes, curves: list[Curve], falls: bool) -> None:
    """Fit the vertical axis to what the curves do after their steep start."""
    if falls:
        curves = [Curve(x, -y, -high, -low) for x, y, low, high in curves]
    end = max(curve.x[-1] for curve in curves)
    low = min(np.interp(_STEEP_START * end, curve.x, curve.y) for curve in curves)
    late = [(curve, curve.x >= _STEEP_START * curve.x[-1]) for curve in curves]
    best = max(curve.y[is_late].max() for curve, is_late in late)
    high = max(np.fmax(curve.y, curve.high)[is_late].max() for curve, is_late in late)
    if best > low:  # The wide bands of a few seeds must not flatten the lines.
        high = min(high, best + _MOST_ROOM_FOR_BANDS * (best - low))
    axes.set_xlim(right=end)
    axes.ticklabel_format(axis="y", useOffset=False)
    if high > low:
        bottom, top = low - 0.15 * (high - low), high + 0.04 * (high - low)
        axes.set_ylim((-top, -bottom) if falls else (bottom, top))


def _tick(x: float, end_of_axis: float = 0) -> str:
    """Write a tick. Given the end of its axis, 5,000 is written as 5k if 10k stands beside it."""
    is_in_thousands = x > 0 and max(x, end_of_axis) >= _THOUSANDS_FROM
    return f"{x / 1000:,.10g}k" if is_in_thousands else f"{x:,.10g}"


class _PlainLogFormatter(LogFormatter):
    """Labels the ticks that Matplotlib would, but as 0.2 and not as 2e-01."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return super().__call__(x, pos) and _tick(x)


def _draw_line(axes: Axes, series: Series, colour: str, dashes: Any, zorder: int) -> None:
    x, y, _, _ = series.curve
    style = {"linestyle": dashes} | STYLES.get(series.style or "", {})
    if len(x) == 1 and style["linestyle"]:
        style |= {"marker": "o", "markevery": None}
    style |= {"color": colour, "zorder": zorder}
    if series.half_ended is not None and len(x) > 1:
        mark = min(int(np.searchsorted(x, series.half_ended)), len(x) - 1)
        axes.plot(x[mark:], y[mark:], alpha=_FAINT, **style)
        axes.plot(x[mark], y[mark], "D", color=colour, markersize=4.5, zorder=zorder)
        x, y = x[: mark + 1], y[: mark + 1]
    axes.plot(x, y, label=series.label, **style)
