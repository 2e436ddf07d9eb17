"""Draws a panel's lines, with their markers and intervals.

An interval is a bar at each marker and not a shaded band, since the bands of close lines merge. The
lines take turns along the axis, so that no two bars stand in the same place, unless the lines were
measured at only a few points.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D

from simnas.reports.palette import STYLES, Look
from simnas.reports.parts import Panel, Series
from simnas.reports.scales import STEEP_START
from simnas.support.arrays import Floats

_PALENESS = 0.55  # This share of white is mixed into the faint part of a line.
_BAR_WIDTH = 0.6
_INCHES_BETWEEN_MARKERS, _LEAST_MARKERS, _MOST_MARKERS = 0.075, 3, 6
_STAR_SIZE = 6  # At the usual size, a star looks smaller than the other markers.


def draw_lines(axes: Axes, panel: Panel, looks: dict[str, Look], width: float) -> list[Line2D]:
    """Draw the panel, which is `width` inches wide. Return a sample of each line for a legend."""
    samples = []
    for turn, series in enumerate(panel.series):
        style = _style_of(series, looks[series.colour])
        style["zorder"] = 3 + len(panel.series) - turn  # The first is the best, and lies on top.
        if panel.scatter or not style["linestyle"]:
            axes.plot(series.curve.x, series.curve.y, **style)
        elif len(series.curve.x):
            _draw_curve(axes, series, _marked_positions(panel, turn, width), style)
        samples.append(Line2D([], [], **style))
    return samples


def _style_of(series: Series, look: Look) -> dict[str, Any]:
    style = {
        "color": look.colour,
        "linestyle": look.dashes,
        "marker": look.marker.shape,
        "markerfacecolor": "white" if look.marker.is_hollow else None,
    }
    if look.marker.shape == "*":
        style["markersize"] = _STAR_SIZE
    return style | STYLES.get(series.style or "", {})


def _marked_positions(panel: Panel, turn: int, width: float) -> Floats:
    """Return the x of each marker and bar of the panel's series with the index `turn`."""
    x, count = panel.series[turn].curve.x, len(panel.series)
    if panel.series[turn].style == "points":
        return x
    end = max(series.curve.x.max(initial=0) for series in panel.series)
    start = STEEP_START * end if panel.zoom else 0
    markers = int(np.clip(width / _INCHES_BETWEEN_MARKERS / count, _LEAST_MARKERS, _MOST_MARKERS))
    step = (end - start) / markers
    positions = end - step * (np.arange(markers) + (turn + 0.5) / count)
    reached = positions[(x[0] <= positions) & (positions <= x[-1])]
    return reached if len(reached) else x[-1:]  # Even the shortest line needs a marker.


def _draw_curve(axes: Axes, series: Series, marked: Floats, style: dict[str, Any]) -> None:
    """Draw the line, faint wherever it rests on fewer than half of the runs, and mark it."""
    x, y, low, high = series.curve
    is_firm = np.full(len(x), True) if series.shares is None else series.shares >= 0.5
    if series.half_ended is not None and len(x) > 1:
        last = min(int(np.searchsorted(x, series.half_ended)), len(x) - 1)
        is_firm[last + 1 :] = False
        axes.plot(x[last], y[last], "D", color=style["color"], zorder=style["zorder"])
    # The faint part reaches to the next firm point, so that the line has no gap.
    is_faint = np.convolve(~is_firm, [True, True, True])[1:-1]
    has_firm_marker = np.interp(marked, x, is_firm) == 1
    pale = tuple(part + _PALENESS * (1 - part) for part in to_rgb(style["color"]))
    for colour, is_drawn, positions in (
        (pale, is_faint, marked[~has_firm_marker]),
        (style["color"], is_firm, marked[has_firm_marker]),
    ):
        if not is_drawn.any():
            continue
        line: dict[str, Any] = style | {"color": colour, "marker": ""}
        markers: dict[str, Any] = style | {"color": colour, "linestyle": ""}
        axes.plot(x, np.where(is_drawn, y, np.nan), **line)
        _draw_bars(
            axes, positions, np.interp(positions, x, low), np.interp(positions, x, high), colour
        )
        axes.plot(positions, np.interp(positions, x, y), **markers)


def _draw_bars(axes: Axes, x: Floats, low: Floats, high: Floats, colour: Any) -> None:
    """Draw all bars as one line with gaps, which is much quicker than `errorbar`."""
    ends = np.column_stack([low, high, np.full(len(x), np.nan)]).ravel()
    axes.plot(x.repeat(3), ends, color=colour, linewidth=_BAR_WIDTH, marker="_", markersize=2.5)
